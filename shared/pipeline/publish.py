"""The publish step's blobs. They are written under a generation that no record names before the verdict."""

from concurrent.futures import Future
from contextlib import suppress
from datetime import datetime
from functools import partial
from pathlib import Path

from shared.errors import Unavailable
from shared.gateways.blobs import BlobPath, Blobs
from shared.pipeline.attempt import Attempt
from shared.pipeline.examination import Examination
from shared.pipeline.excerpts import excerpts
from shared.pipeline.extract import Rendered
from shared.resources import Container
from shared.threads import Once, in_parallel
from shared.uploads import paths, transitions
from shared.uploads.record import Upload
from shared.uploads.sections import Preview, Served, Step
from shared.uploads.states import Status
from shared.uploads.verdict import Verdict
from shared.uploads.views import ViewStore


class Publisher:
    def __init__(self, blobs: Blobs, attempt: Attempt, examination: Examination) -> None:
        self._blobs, self._attempt = blobs, attempt
        self._upload, self._generation = attempt.upload, attempt.lease.token
        self._examination, self._extraction = examination, examination.extraction
        self._served, self._preview = Once(self._write_served), Once(self._write_preview)
        self._has_views = False
        self._is_heavy, self._has_written = attempt.is_heavy, False

    def write_early(self, rendered: Future[Rendered]) -> None:
        """Write the served copy while the checks are still out. If that fails, it is tried again later."""
        if not (rendered.exception() or rendered.result().failure):
            with suppress(Unavailable):
                self._served()

    def write_blobs(self, draft: Upload, verdict: Verdict | None) -> None:
        """Write the served copy if the verdict is an approval, and what moderators may need in any case."""
        if verdict and verdict.status is Status.APPROVED:
            draft.served = self._served()
        else:
            self._discard_served()
        self.write_for_moderators(draft, verdict, has_case=draft.served is None or draft.awaits_moderator)

    def replace_unclean_copy(self, draft: Upload, now: datetime) -> None:
        """Serve the clean copy in place of one that an earlier release made with its metadata."""
        rendered = self._extraction.finished()
        if not (draft.served and rendered) or rendered.failure:
            return
        draft.served.is_animated = rendered.rendition.is_animated
        if draft.served.is_stripped:
            return
        if rendered.sha256 in (None, draft.served.sha256):
            draft.served.is_stripped = rendered.rendition.is_stripped
        else:
            draft.served = self._served()
            transitions.move(draft, draft.status, Step(action="cleaned"), now)

    def write_for_moderators(self, draft: Upload, verdict: Verdict | None = None, *, has_case: bool) -> None:
        if not (draft.original and self._examination.is_decoded):
            return
        # An approved picture keeps a preview, as it can be taken down and appealed. A video is too large.
        draft.original.preview = (
            None if self._is_heavy and draft.served else self._preview() or draft.original.preview
        )
        # Few files are ever reported, so a light file's views are made again if it is.
        if has_case or self._is_heavy:
            self._write_views(verdict or draft.verdict)
            draft.original.has_views = True

    def _discard_served(self) -> None:
        self._extraction.close()
        if self._has_written:
            with suppress(Unavailable):  # The verdict retires the generation, so the sweep removes it.
                in_parallel(
                    self._blobs.delete, paths.in_generation(self._upload, Container.SERVED, self._generation)
                )
            self._served.cache_clear()

    def _write_preview(self) -> Preview | None:
        """Keep a copy for moderators, if browsers cannot show the original."""
        rendered = self._extraction.finished()
        if not (rendered and rendered.content) or rendered.failure:
            return None
        rendition, is_media = rendered.rendition, self._examination.evidence.kind in ("video", "audio")
        if not (rendition.converted or (self._is_heavy and is_media)):
            return None
        self._write(
            paths.preview(self._upload.id, self._generation), rendered.content, rendition.content_type
        )
        return Preview(generation=self._generation, content_type=rendition.content_type)

    def _write_views(self, verdict: Verdict | None) -> None:
        if self._has_views:
            return
        original, views, extracts = (
            self._attempt.upload.original,
            self._examination.views,
            self._examination.extracts,
        )
        assert original
        # A very long text is not stored, so this is the only chance to cut its listed words out of it.
        words = [*verdict.matches, *verdict.space_words] if verdict and extracts.long_text else []
        cut_out = excerpts(words, extracts, {view.label for view in views})
        ViewStore(self._blobs).write(self._upload.id, original.generation, [*views, *cut_out])
        self._has_views = True

    def _write_served(self) -> Served:
        rendered, original, self._has_written = self._extraction.result(), self._examination.original, True
        rendition = rendered.rendition
        pictures = {
            paths.variant(self._upload.id, self._generation, name): variant.content
            for name, variant in rendition.variants.items()
        }
        if thumbnail := rendition.thumbnail:
            pictures[paths.thumbnail(self._upload.id, self._generation)] = thumbnail
        writes = [partial(self._write_file, rendered)]
        writes += [partial(self._blobs.write, *picture, "image/webp") for picture in pictures.items()]
        in_parallel(lambda write: write(), writes)
        return Served(
            generation=self._generation,
            content_type=rendition.content_type,
            extension=rendition.extension,
            inline=rendition.inline,
            size=rendition.size or original.size,
            sha256=rendered.sha256 or original.sha256,
            is_stripped=rendition.is_stripped,
            width=rendition.width,
            height=rendition.height,
            duration=rendition.duration,
            is_animated=rendition.is_animated,
            has_thumbnail=bool(thumbnail),
            placeholder=rendition.placeholder,
            variants={name: (each.width, each.height) for name, each in rendition.variants.items()},
        )

    def _write_file(self, rendered: Rendered) -> None:
        original = self._examination.original
        content = rendered.content or original.content
        self._write(
            paths.served(self._upload.id, self._generation),
            original.path if content is None else content,
            rendered.rendition.content_type,
        )

    def _write(self, target: BlobPath, content: bytes | Path | BlobPath, content_type: str) -> None:
        if isinstance(content, BlobPath):
            self._blobs.copy(content, target)
            self._blobs.reset_headers(target, content_type)
        else:
            self._blobs.write(target, content, content_type)
