"""Where an upload's bytes come from. A client's are in `incoming`, and `imports/` fetches a link's."""

from dataclasses import dataclass
from typing import Protocol

from shared.errors import FaultCode, FileFault, Unavailable
from shared.gateways.blobs import BlobChanged, BlobFacts, BlobMissing, Blobs
from shared.settings import MIB
from shared.uploads import paths
from shared.uploads.record import Upload

# A file up to this size is read in one call and kept in memory. A larger one is copied inside storage.
IN_MEMORY_BYTES = 4 * MIB
# A client that keeps overwriting its blob only delays its own verdict.
MOST_RESTARTS = 3


class Intake(Protocol):
    def take(self, upload: Upload, generation: str) -> bytes | None:
        """Return the upload's bytes. Or write them as this generation's original, and return None.

        Raise `FileFault` if they can never be had, and `Unavailable` if they cannot be had now.
        """


@dataclass(frozen=True)
class FromIncoming:
    blobs: Blobs
    # What the caller has just seen of the blob, to save looking again.
    seen: BlobFacts | None = None

    def take(self, upload: Upload, generation: str) -> bytes | None:
        source, facts = paths.incoming(upload.id), self.seen
        for _ in range(MOST_RESTARTS):
            facts = _checked(facts or self._look(upload), upload)
            if facts.content is not None:
                return facts.content
            try:
                # Pinned to the ETag whose size was checked, since the client can overwrite the blob.
                self.blobs.copy(source, paths.original(upload.id, generation), source_etag=facts.etag)
            except (BlobChanged, BlobMissing):
                facts = None
            else:
                return None
        raise Unavailable("The uploaded blob", "it keeps changing")

    def _look(self, upload: Upload) -> BlobFacts | None:
        path, size = paths.incoming(upload.id), upload.size or 0
        return self.blobs.peek(path, size) if size <= IN_MEMORY_BYTES else self.blobs.facts(path)


def _checked(facts: BlobFacts | None, upload: Upload) -> BlobFacts:
    if facts is None:
        raise FileFault(FaultCode.INVALID_BLOB, "The blob was gone before it could be read.")
    if not facts.is_readable_block_blob:
        raise FileFault(
            FaultCode.INVALID_BLOB,
            "The blob must be a block blob, neither archived nor under a key of its sender's.",
        )
    if facts.size != upload.size:
        raise FileFault(
            FaultCode.SIZE_MISMATCH, f"{upload.size} bytes were declared, and the blob has {facts.size}."
        )
    return facts
