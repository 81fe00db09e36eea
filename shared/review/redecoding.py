"""Decoding a judged file again, for what the pipeline did not keep."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import TypeVar

from shared.errors import FileFault
from shared.formats.model import Coverage, View
from shared.gateways.blobs import BlobMissing
from shared.pipeline.attempt import Attempt, HeavyWork
from shared.pipeline.extract import Extractor, SandboxJob
from shared.pipeline.seal import Sealer
from shared.records.lease import Lease
from shared.uploads.record import Upload
from shared.uploads.store import UploadStore

T = TypeVar("T")


@dataclass(frozen=True)
class Redecoder:
    store: UploadStore
    sealer: Sealer
    extractor: Extractor

    def views_of(self, upload: Upload) -> list[View]:
        return self._decode(upload, lambda job: list(job.view_set().views))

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
