"""Decoding a judged file again, for what the pipeline did not keep."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import TypeVar

from shared.errors import FileFault
from shared.formats.model import Coverage
from shared.gateways.blobs import BlobMissing
from shared.pipeline.attempt import Attempt, HeavyWork
from shared.pipeline.extract import Extractor, SandboxJob
from shared.pipeline.seal import Sealer
from shared.records.lease import Lease
from shared.uploads.record import Upload
from shared.uploads.sections import Original
from shared.uploads.store import UploadStore
from shared.uploads.views import KeptView, ViewStore

T = TypeVar("T")


@dataclass(frozen=True)
class Redecoder:
    store: UploadStore
    sealer: Sealer
    extractor: Extractor
    views: ViewStore

    def views_of(self, upload: Upload, original: Original) -> list[KeptView] | None:
        """Return the views that the checks saw, or None if they cannot be made again.

        Few files are ever reported, appealed or moved, so theirs are made only now, and then kept.
        """
        if (kept := self.views.read(upload.id, original.generation)) is not None:
            return kept
        if views := self._decode(upload, lambda job: list(job.view_set().views)):
            # No claim is needed: whoever retires the generation removes it again once this has surely ended.
            return self.views.write(upload.id, original.generation, views)
        return None if upload.moderation and upload.moderation.views.checked else []

    def passages_of(self, upload: Upload) -> list[str] | None:
        """Return the text that the checks read, or None if it cannot be had."""
        if upload.original is None:
            return None
        content_type = upload.original.content_type
        if content_type.startswith("image/") and content_type != "image/svg+xml":
            return []
        views = self.views_of(upload, upload.original)
        return None if views is None else [view.text for view in views if view.text]

    def pdq_of(self, upload: Upload) -> list[str]:
        if upload.original and upload.original.pdq is not None:
            return upload.original.pdq
        return self._decode(upload, lambda job: [picture.orientations[0] for picture in job.hashes()])

    def _decode(self, upload: Upload, take: Callable[[SandboxJob], list[T]]) -> list[T]:
        """Return what `take` gets from the file, or nothing if it is gone, undecodable or heavy.

        No request could wait for a heavy file, which is why the pipeline keeps all that it has of one.
        """
        known = upload.moderation
        if upload.original and not (
            known and known.coverage is Coverage.UNDECODABLE and not known.views.checked
        ):
            with suppress(BlobMissing, FileFault, HeavyWork), Attempt(Lease(self.store, upload)) as attempt:
                return take(self.extractor.extract(attempt, self.sealer.open(attempt)))
        return []
