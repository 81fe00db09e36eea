"""Shows a record to a caller or an audience, with fresh read URLs."""

from datetime import UTC, datetime

from shared.events.dispatcher import Event
from shared.events.outbox import MODERATORS, space_of
from shared.formats.kinds import kind_of
from shared.formats.model import OPAQUE_TYPE
from shared.gateways.blobs import BlobPath, Blobs
from shared.gateways.signing import UrlSigner
from shared.settings import Settings
from shared.timing import now
from shared.uploads import access, names, paths, responses
from shared.uploads.access import AccessLevel, Caller
from shared.uploads.parts import Parts, read_parts
from shared.uploads.record import Original, Served, Upload
from shared.uploads.reports import ReportRows
from shared.uploads.views import KeptView

# A read URL stays the same for this share of its life, so that browsers can cache the file.
STABLE_SHARE = 1 / 3


class Presenter:
    def __init__(self, blobs: Blobs, signer: UrlSigner, reports: ReportRows, settings: Settings) -> None:
        self._blobs = blobs
        self._reports = reports
        self._signer = signer
        self._settings = settings

    def to_caller(self, caller: Caller, upload: Upload, parts: Parts | None = None) -> responses.Upload:
        level = access.level_of(caller, upload)
        if level is None:
            raise access.not_found()
        return self._show(upload, level, parts)

    def event(self, upload: Upload, audience: str) -> Event:
        space = space_of(audience)
        if space is None:
            level = AccessLevel.RECORD_AND_REVIEW if audience == MODERATORS else AccessLevel.RECORD
        elif space == upload.shown_in_space:
            level = AccessLevel.FILE
        else:
            withdrawn = {"id": upload.id, "version": upload.version, "space": space}
            return Event.of("upload.withdrawn", audience, withdrawn)
        # Version 1 says that the upload was created, which needs no look at storage.
        parts = Parts.among(upload, {}) if upload.version == 1 else None
        return Event.of("upload.updated", audience, self._show(upload, level, parts).model_dump(mode="json"))

    def preview_url(self, upload_id: str, name: str | None) -> str:
        extension = names.split_extension(name or "")[1].lower()
        return f"{self._settings.public_base_url}/api/preview/{upload_id}{extension}"

    def file(self, upload: Upload, served: Served) -> responses.File:
        expires_at = self._read_expiry()
        name = upload.name or names.NAMELESS

        def url(path: BlobPath, content_type: str, extension: str | None, *, inline: bool) -> str:
            filename = names.download_name(name, content_type, extension)
            return self._read_url(path, expires_at, content_type, filename, inline=inline)

        main, thumbnail = (
            paths.served(upload.id, served.generation),
            paths.thumbnail(upload.id, served.generation),
        )
        return responses.File(
            url=url(main, served.content_type, served.extension, inline=served.inline),
            thumbnail_url=url(thumbnail, "image/webp", ".webp", inline=True)
            if served.has_thumbnail
            else None,
            expires_at=expires_at,
            kind=kind_of(served.content_type),
            content_type=served.content_type,
            size=served.size,
            width=served.width,
            height=served.height,
            duration=served.duration,
            placeholder=served.placeholder,
        )

    def views(self, upload: Upload, original: Original, kept: list[KeptView]) -> list[responses.View]:
        """Show the views, the deciding one first."""
        deciding, expires_at = upload.moderation and upload.moderation.view, self._read_expiry()

        def url(view: KeptView) -> str | None:
            if not (view.blob and view.content_type):
                return None
            path = paths.views(upload.id, original.generation, view.blob)
            return self._read_url(path, expires_at, view.content_type, "view", inline=True)

        ordered = sorted(kept, key=lambda view: view.label != deciding)
        return [responses.View(name=view.label, url=url(view), text=view.text) for view in ordered]

    def _show(self, upload: Upload, level: AccessLevel, parts: Parts | None) -> responses.Upload:
        parts = parts or read_parts(self._blobs, upload)
        sees_record = level is not AccessLevel.FILE
        moderation = upload.moderation if sees_record else None
        return responses.Upload(
            id=upload.id,
            version=upload.version,
            status=upload.status,
            owner=upload.owner,
            space=upload.space,
            visibility=upload.visibility,
            document_key=upload.origin.document_key if upload.origin else None,
            name=upload.name,
            size=upload.size,
            sha256=upload.sha256,
            metadata=upload.metadata if sees_record else None,
            preview_url=self.preview_url(upload.id, upload.name),
            progress=progress(upload, parts),
            parts=responses.Parts.model_validate(parts),
            moderation=responses.Moderation.model_validate(moderation) if moderation else None,
            file=self.file(upload, upload.served) if upload.served else None,
            error=responses.UploadError.model_validate(upload.error) if upload.error else None,
            delayed="service_unavailable" if upload.work.is_delayed else None,
            can_appeal=upload.can_appeal,
            own_report=None,
            created_at=upload.created_at,
            updated_at=upload.updated_at,
            review=self._review(upload) if level is AccessLevel.RECORD_AND_REVIEW else None,
        )

    def _review(self, upload: Upload) -> responses.Review:
        url = content_type = None
        if original := upload.original:
            path = paths.original(upload.id, original.generation)
            is_safe = original.inline or original.content_type.startswith(("video/", "audio/"))
            content_type = original.content_type if is_safe else OPAQUE_TYPE
            if preview := original.preview:
                path, content_type = paths.preview(upload.id, preview.generation), preview.content_type
            elif (served := upload.served) and served.inline and not original.inline:
                path, content_type = paths.served(upload.id, served.generation), served.content_type
            name, inline = upload.name or names.NAMELESS, content_type != OPAQUE_TYPE
            url = self._read_url(path, self._read_expiry(), content_type, name, inline=inline)
        return responses.Review(
            since=upload.listed_for_review_at,
            url=url,
            content_type=content_type,
            reports=[
                responses.Report.model_validate(report) for report in self._reports.open_reports(upload)
            ],
            report_count=upload.reports.open,
            appeal=responses.Appeal.model_validate(upload.open_appeal) if upload.open_appeal else None,
            revision=upload.revision,
            views=None,
            block=None,
            resembles=None,
            matches=upload.moderation.matches if upload.moderation else [],
        )

    def _stable_seconds(self) -> int:
        return max(1, int(self._settings.read_url_seconds * STABLE_SHARE))

    def _read_expiry(self) -> datetime:
        window_start = now().timestamp() // self._stable_seconds() * self._stable_seconds()
        return datetime.fromtimestamp(window_start + self._settings.read_url_seconds, UTC)

    def _read_url(
        self, path: BlobPath, expires_at: datetime, content_type: str, name: str, *, inline: bool
    ) -> str:
        return self._signer.read_url(
            path,
            expires_at,
            content_type=content_type,
            disposition=names.content_disposition(name, inline=inline),
            cache_control=f"private, max-age={self._stable_seconds()}",
        )


def progress(upload: Upload, parts: Parts) -> responses.Progress:
    percent = 100 * parts.bytes_received // upload.size if upload.size else 0
    return responses.Progress(bytes=parts.bytes_received, percent=percent)
