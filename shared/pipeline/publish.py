"""The publish step: write a file's copies, and then the verdict that makes them reachable.

The worker, a moderator's approval, a restore and a forwarded copy all end here.
"""

from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta
from functools import partial

from shared.errors import Unavailable
from shared.formats.model import Coverage, Rendition, Undecodable
from shared.gateways.blobs import Blobs
from shared.pipeline.attempt import Attempt
from shared.pipeline.extract import Rendered, SandboxJob
from shared.pipeline.seal import SealedFile
from shared.records.lease import Lease
from shared.resources import Container
from shared.threads import Once, in_parallel
from shared.uploads import paths, transitions
from shared.uploads.record import Status, Upload
from shared.uploads.sections import Preview, Served
from shared.uploads.transitions import Verdict
from shared.uploads.views import ViewStore

_DECODED = (Coverage.COMPLETE, Coverage.SAMPLED, Coverage.PARTLY_CHECKED)


class NoSafeCopy(Exception):
    """A file that was decoded once has failed in the sandbox now. Its original must not be served instead."""


class Copies:
    """The blobs that one claim writes from a rendition, under a generation that no record names yet."""

    def __init__(
        self, blobs: Blobs, lease: Lease[Upload], original: SealedFile, extraction: SandboxJob
    ) -> None:
        self.lease, self.original = lease, original
        self.served = Once(self._write_served)
        self._blobs, self._extraction = blobs, extraction
        self._upload_id, self._generation = lease.record.id, lease.token
        self._has_written = False

    def write_early(self, rendered: Future[Rendered]) -> None:
        """Write the served copy while the checks are still out. If that fails, `publish` tries again."""
        if not (rendered.exception() or rendered.result().failure):
            with suppress(Unavailable):
                self.served()

    def discard_served(self) -> None:
        self._extraction.close()
        if self._has_written:
            with suppress(Unavailable):  # The verdict retires the generation, so the sweep removes it.
                in_parallel(
                    self._blobs.delete,
                    paths.in_generation(self.lease.record, Container.SERVED, self._generation),
                )
            self.served.cache_clear()

    def preview(self, *, always: bool) -> Preview | None:
        """Keep a copy for moderators, if browsers cannot show the original and the file has been decoded."""
        original, rendered = self.lease.record.original, self._extraction.finished()
        if original and original.preview:
            return original.preview
        rendition = rendered.rendition if rendered else None
        if not (rendition and (always or rendition.converted) and rendition.content):
            return None
        path = paths.preview(self._upload_id, self._generation)
        self._blobs.write(path, rendition.content, rendition.content_type)
        return Preview(generation=self._generation, content_type=rendition.content_type)

    def keep_views(self) -> None:
        original = self.lease.record.original
        generation = original.generation if original else self._generation
        ViewStore(self._blobs).write(self._upload_id, generation, self._extraction.checked_views)

    def pdq(self) -> list[str] | None:
        """Return the hashes of the pictures, if the file has been decoded."""
        if not (self._extraction.checked_views or self._extraction.finished()):
            return None
        return sorted({picture.orientations[0] for picture in self._extraction.hashes()})

    @property
    def copy_sha256(self) -> str | None:
        rendered = self._extraction.finished()
        return rendered.sha256 if rendered else None

    def _write_served(self) -> Served:
        rendition, self._has_written = self._safe_rendition(), True
        pictures = {
            paths.variant(self._upload_id, self._generation, name): variant.content
            for name, variant in rendition.variants.items()
        }
        if thumbnail := rendition.thumbnail:
            pictures[paths.thumbnail(self._upload_id, self._generation)] = thumbnail
        writes = [partial(self._write_file, rendition)]
        writes += [partial(self._blobs.write, *picture, "image/webp") for picture in pictures.items()]
        in_parallel(lambda write: write(), writes)
        return Served(
            generation=self._generation,
            content_type=rendition.content_type,
            extension=rendition.extension,
            inline=rendition.inline,
            size=rendition.size or self.original.size,
            width=rendition.width,
            height=rendition.height,
            duration=rendition.duration,
            has_thumbnail=bool(thumbnail),
            placeholder=rendition.placeholder,
            variants={name: (each.width, each.height) for name, each in rendition.variants.items()},
        )

    def _safe_rendition(self) -> Rendition:
        rendered, moderation = self._extraction.result(), self.lease.record.moderation
        was_accident = rendered.failure and not isinstance(rendered.failure, Undecodable)
        if was_accident and moderation and moderation.coverage in _DECODED:
            raise NoSafeCopy
        return rendered.rendition

    def _write_file(self, rendition: Rendition) -> None:
        target = paths.served(self._upload_id, self._generation)
        if (content := rendition.content or self.original.content) is not None:
            self._blobs.write(target, content, rendition.content_type)
        else:
            self._blobs.copy(self.original.path, target)
            self._blobs.reset_headers(target, rendition.content_type)


@dataclass(frozen=True)
class Publisher:
    blobs: Blobs
    retention: timedelta

    def prepare(
        self, attempt: Attempt, original: SealedFile, extraction: SandboxJob, *, early: bool = False
    ) -> Copies:
        """Plan the copies. With `early`, the served one is written as soon as the rendition exists."""
        copies = Copies(self.blobs, attempt.lease, original, extraction)
        if early:
            extraction.rendered.add_done_callback(copies.write_early)
        return copies

    def publish(
        self, copies: Copies, verdict: Verdict, also: Callable[[Upload], object] = lambda _: None
    ) -> Upload:
        """Record the verdict, if the claim still holds. The same write first applies the edit `also`."""
        served, pdq = None, copies.pdq()
        if verdict.status is Status.APPROVED:
            served = copies.served()
        else:
            copies.discard_served()
        # An approved picture gets one too, since it can be taken down and appealed. A video is too large.
        is_heavy = copies.lease.record.work.is_heavy
        preview = None if is_heavy and served else copies.preview(always=is_heavy)
        if verdict.step.action == "judged" and (is_heavy or verdict.status is Status.REVIEW):
            copies.keep_views()
        copies.original.wait_until_stored()

        def note_copies(draft: Upload) -> None:
            if draft.original:
                draft.original.preview = preview
                draft.original.pdq = draft.original.pdq if pdq is None else pdq
                draft.original.copy_sha256 = copies.copy_sha256 or draft.original.copy_sha256
            also(draft)

        return self.record(copies.lease, verdict, served, note_copies)

    def record(
        self, lease: Lease[Upload], verdict: Verdict, served: Served | None, also: Callable[[Upload], object]
    ) -> Upload:
        """Write the verdict of an upload whose blobs are in place."""

        def record_verdict(draft: Upload) -> None:
            also(draft)
            transitions.conclude(draft, verdict, served, self.retention, lease.clock.now())

        return lease.write(record_verdict).after
