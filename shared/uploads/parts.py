"""Parts. Storage is the truth about them, so a part costs no table write."""

from collections.abc import Mapping
from dataclasses import dataclass

from shared.gateways.blobs import BlobFacts, Blobs
from shared.settings import MIB
from shared.uploads import paths
from shared.uploads.record import Upload

# Small enough to repeat cheaply on a bad connection.
PART_BYTES = 4 * MIB
# Azure commits no more blocks than this.
MOST_PARTS = 50_000


def part_size_for(size: int) -> int:
    return PART_BYTES * -(-size // (PART_BYTES * MOST_PARTS))


def block_id(part: int) -> str:
    return f"{part:06}"


@dataclass(frozen=True)
class Parts:
    size: int
    count: int
    missing: list[int]
    bytes_received: int
    blob: BlobFacts | None = None

    @classmethod
    def among(cls, upload: Upload, blocks: Mapping[str, int]) -> "Parts":
        """Find the parts among these blocks. One with a wrong length or an unknown id is no part."""
        total, size, count = _layout(upload)
        lengths = [min(size, total - part * size) for part in range(count)]
        missing = [part for part, length in enumerate(lengths) if blocks.get(block_id(part)) != length]
        return cls(size, count, missing, total - sum(lengths[part] for part in missing))

    @classmethod
    def whole(cls, upload: Upload, blob: BlobFacts | None = None) -> "Parts":
        total, size, count = _layout(upload)
        return cls(size, count, [], total, blob)


def read_parts(blobs: Blobs, upload: Upload) -> Parts:
    if not upload.awaits_client:
        return Parts.whole(upload) if upload.work.wake else Parts.among(upload, {})
    path = paths.incoming(upload.id)
    if blob := blobs.facts(path):
        return Parts.whole(upload, blob)
    return Parts.among(upload, blobs.staged_blocks(path))


def _layout(upload: Upload) -> tuple[int, int, int]:
    total = upload.size or 0
    size = upload.transfer.part_size if upload.transfer else PART_BYTES
    return total, size, -(-total // size)
