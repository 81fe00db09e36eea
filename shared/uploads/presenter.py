"""Shows a record to a caller or an audience, with fresh read URLs."""

from datetime import UTC, datetime

from shared.events.dispatcher import Event
from shared.events.outbox import MODERATORS, audience_of, space_moderated_by, space_of
from shared.formats.kinds import kind_of
from shared.formats.model import OPAQUE_TYPE
from shared.gateways.blobs import BlobPath, Blobs
from shared.gateways.signing import UrlSigner
from shared.settings import Settings
from shared.timing import Clock
from shared.uploads import access, names, paths, responses, space_cases
from shared.uploads.access import AccessLevel, Caller
from shared.uploads.parts import Parts, read_parts
from shared.uploads.record import Upload
from shared.uploads.reports import ReportRows
from shared.uploads.sections import Original, Preserved, Served
from shared.uploads.states import Visibility
from shared.uploads.views import KeptView

# A read URL stays the same for this share of its life, so that browsers can cache the file.
STABLE_SHARE = 1 / 3


class Presenter:
    def __init__(
        self, blobs: Blobs, signer: UrlSigner, reports: ReportRows, settings: Settings, clock: Clock
    ) -> None:
        self._blobs, self.clock = blobs, clock
        self._reports = reports
        self._signer = signer
        self._settings = settings

    def to_caller(self, caller: Caller, upload: Upload, parts: Parts | None = None) -> responses.Upload:
        level = access.level_of(caller, upload)
        if level is None:
            raise access.not_found()
        return self._show(upload, level, parts, is_owner=caller.id == upload.owner)

    def event(self, upload: Upload, key: str) -> Event:
        """Build the event for an entry of the outbox."""
        audience, now = audience_of(key), self.clock.now()
        level, space = _level_of_audience(upload, audience)
        if level is None:
            data = {"id": upload.id, "version": upload.version, "space": space}
            return Event.of("upload.withdrawn", audience, data, now)
        if key != audience:
            shown = self._show(upload, AccessLevel.RECORD, None).model_dump(mode="json")
            counts = {"report_count": upload.reports.open, "revision": upload.revision}
            return Event.of("upload.reported", audience, shown | counts, now)
        # Version 1 says that the upload was created, which needs no look at storage.
        parts = Parts.among(upload, {}) if upload.version == 1 and not upload.forward else None
        return Event.of(
            "upload.updated", audience, self._show(upload, level, parts).model_dump(mode="json"), now
        )

    def preview_url(self, upload_id: str, name: str | None) -> str:
        extension = names.split_extension(name or "")[1].lower()
        return f"{self._settings.public_base_url}/api/preview/{upload_id}{extension}"

    def file(self, upload: Upload, served: Served) -> responses.File:
        expires_at = self._read_expiry()
        name = upload.name or names.NAMELESS
        cdn = self._settings.public_read_base_url if upload.visibility is Visibility.PUBLIC else None

        def url(path: BlobPath, content_type: str, extension: str | None, *, inline: bool) -> str:
            filename = names.download_name(name, content_type, extension)
            return self._read_url(path, expires_at, content_type, filename, inline=inline, cdn=cdn)

        def webp_url(path: BlobPath) -> str:
            return url(path, "image/webp", ".webp", inline=True)

        main, thumbnail = (
            paths.served(upload.id, served.generation),
            paths.thumbnail(upload.id, served.generation),
        )
        return responses.File(
            url=url(main, served.content_type, served.extension, inline=served.inline),
            thumbnail_url=webp_url(thumbnail) if served.has_thumbnail else None,
            expires_at=expires_at,
            kind=kind_of(served.content_type),
            content_type=served.content_type,
            size=served.size,
            sha256=served.sha256,
            stripped=served.is_stripped,
            width=served.width,
            height=served.height,
            duration=served.duration,
            animated=served.is_animated,
            placeholder=served.placeholder,
            variants={
                variant: responses.Variant(
                    url=webp_url(paths.variant(upload.id, served.generation, variant)),
                    width=width,
                    height=height,
                )
                for variant, (width, height) in served.variants.items()
            },
        )

    def views(self, upload: Upload, original: Original, kept: list[KeptView]) -> list[responses.View]:
        expires_at = self._read_expiry()

        def url(view: KeptView) -> str | None:
            if not (view.blob and view.content_type):
                return None
            path = paths.views(upload.id, original.generation, view.blob)
            return self._read_url(path, expires_at, view.content_type, "view", inline=True)

        return [responses.View(name=view.label, url=url(view), text=view.text, marks=[]) for view in kept]

    def original_url(self, upload: Upload, kept: Preserved) -> str:
        path = paths.original(upload.id, kept.generation)
        return self._read_url(
            path, self._read_expiry(), OPAQUE_TYPE, kept.name or names.NAMELESS, inline=False
        )

    def _show(
        self, upload: Upload, level: AccessLevel, parts: Parts | None, *, is_owner: bool = False
    ) -> responses.Upload:
        parts = parts or read_parts(self._blobs, upload)
        sees_record = level is not AccessLevel.FILE
        verdict = upload.verdict if sees_record else None
        if verdict and level is AccessLevel.SPACE_REVIEW and verdict.is_for_the_site and not is_owner:
            verdict = verdict.model_copy(update={"message": None})
        return responses.Upload(
            id=upload.id,
            version=upload.version,
            status=upload.status,
            owner=upload.owner,
            space=upload.space,
            visibility=upload.visibility,
            document_key=upload.origin.document_key if upload.origin else None,
            copied_from=upload.ancestors[-1] if upload.forward else None,
            name=upload.name,
            size=upload.size,
            sha256=upload.sha256,
            metadata=upload.metadata if sees_record else None,
            preview_url=self.preview_url(upload.id, upload.name),
            progress=progress(upload, parts),
            parts=responses.Parts.model_validate(parts),
            moderation=responses.Moderation.model_validate(verdict) if verdict else None,
            file=self.file(upload, upload.served) if upload.served else None,
            error=responses.UploadError.model_validate(upload.error) if upload.error else None,
            delayed=upload.work.delayed,
            notice=upload.notice if sees_record else None,
            can_appeal=upload.can_appeal,
            own_report=None,
            discard_at=upload.discard_at if sees_record else None,
            created_at=upload.created_at,
            shared_at=upload.shared_at if upload.served else None,
            updated_at=upload.updated_at,
            review=self._review(upload, level),
        )

    def _review(self, upload: Upload, level: AccessLevel) -> responses.Review | None:
        if level not in (AccessLevel.SPACE_REVIEW, AccessLevel.RECORD_AND_REVIEW):
            return None
        for_site, verdict = level is AccessLevel.RECORD_AND_REVIEW, upload.verdict
        can_decide = for_site or not space_cases.is_for_the_site(upload)
        sees_reports = for_site or (can_decide and space_cases.has_own_reports(upload))
        url = content_type = None
        if evidence := can_decide and _evidence(upload, may_be_original=for_site):
            path, content_type = evidence
            name, inline = upload.name or names.NAMELESS, content_type != OPAQUE_TYPE
            url = self._read_url(path, self._read_expiry(), content_type, name, inline=inline)
        space_words = verdict.space_words if can_decide and verdict else []
        reports = self._reports.open_reports(upload) if sees_reports else []
        case = upload.review_listing if for_site or space_cases.waits_in_space(upload) else None
        listing = upload.review_listing or upload.rejection_listing
        return responses.Review(
            since=upload.listed_for_review_at if case else None,
            priority=case.priority if case else None,
            kind=listing.kind if listing else None,
            url=url,
            content_type=content_type,
            reports=[responses.Report.model_validate(report) for report in reports],
            report_count=upload.reports.open if sees_reports else 0,
            appeal=responses.Appeal.model_validate(upload.open_appeal)
            if can_decide and upload.open_appeal
            else None,
            revision=upload.revision,
            views=None,
            block=None,
            resembles=None,
            matches=[*(verdict.matches if for_site and verdict else []), *space_words],
            stripped=upload.evidence.is_stripped,
            can_decide=can_decide,
        )

    def _stable_seconds(self) -> int:
        return max(1, int(self._settings.read_url_seconds * STABLE_SHARE))

    def _read_expiry(self) -> datetime:
        window_start = self.clock.now().timestamp() // self._stable_seconds() * self._stable_seconds()
        return datetime.fromtimestamp(window_start + self._settings.read_url_seconds, UTC)

    def _read_url(
        self,
        path: BlobPath,
        expires_at: datetime,
        content_type: str,
        name: str,
        *,
        inline: bool,
        cdn: str | None = None,
    ) -> str:
        """Return a signed URL. The signature covers `Cache-Control`, so no reader can have a file shared."""
        signed = self._signer.read_url(
            path,
            expires_at,
            content_type=content_type,
            disposition=names.content_disposition(name, inline=inline),
            cache_control=f"{'public' if cdn else 'private'}, max-age={self._stable_seconds()}",
        )
        return f"{cdn}/{path.container}/{path.name}?{signed.partition('?')[2]}" if cdn else signed


def _level_of_audience(upload: Upload, audience: str) -> tuple[AccessLevel | None, str | None]:
    """Return how much an audience sees of the upload, and the space that it belongs to."""
    if (space := space_of(audience)) is not None:
        return AccessLevel.FILE if space == upload.shown_in_space else None, space
    if (space := space_moderated_by(audience)) is not None:
        return AccessLevel.SPACE_REVIEW if space == upload.moderated_in and not upload.erased else None, space
    return AccessLevel.RECORD_AND_REVIEW if audience == MODERATORS else AccessLevel.RECORD, None


def _evidence(upload: Upload, *, may_be_original: bool) -> tuple[BlobPath, str] | None:
    """Return the blob that a moderator may open, and a type that is safe for it."""
    original, served = upload.original, upload.served
    if original is None:
        return None
    if preview := original.preview:
        return paths.preview(upload.id, preview.generation), preview.content_type
    if served and (not may_be_original or (served.inline and not original.inline)):
        content_type = served.content_type if served.inline else OPAQUE_TYPE
        return paths.served(upload.id, served.generation), content_type
    if not may_be_original:
        return None
    is_safe = original.inline or original.content_type.startswith(("video/", "audio/"))
    return paths.original(upload.id, original.generation), original.content_type if is_safe else OPAQUE_TYPE


def progress(upload: Upload, parts: Parts) -> responses.Progress:
    percent = 100 * parts.bytes_received // upload.size if upload.size else 0
    return responses.Progress(bytes=parts.bytes_received, percent=percent)
