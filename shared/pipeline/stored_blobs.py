"""The host's side of a file that stays in storage while it is decoded: it fetches and stores the blocks."""

import hashlib
import math
from contextlib import suppress

from shared.errors import Unavailable
from shared.formats.sandbox.failures import JobStopped
from shared.formats.sandbox.stored import BLOCK_BYTES, Which, stored_room_for
from shared.gateways.blobs import BlobPath, Blobs

# An ordinary video is read four times, and its copy is written twice. An index could send a reader to
# another block for each of a million packets.
_MOST_PASSES = 8


class StoredBlobs:
    """Gives a job one blob to read, and one to write its copy to."""

    def __init__(self, blobs: Blobs, original: BlobPath, size: int, copy: BlobPath) -> None:
        self._blobs, self._original, self.copy = blobs, original, copy
        self._calls_left = _MOST_PASSES * math.ceil((size + stored_room_for(size)) / BLOCK_BYTES)
        # The length of each block, by its number.
        self._staged: dict[int, int] = {}
        self._committed: dict[int, int] = {}
        self._has_written = False

    def read_block(self, file: Which, number: int) -> bytes:
        self._count_call()
        if file == "original":
            return self._blobs.read_range(self._original, number * BLOCK_BYTES, BLOCK_BYTES)
        # Storage cannot read a block that is only staged.
        if number in self._staged:
            self._commit(self._committed | self._staged)
        start = sum(length for earlier, length in self._committed.items() if earlier < number)
        return self._blobs.read_range(self.copy, start, self._committed[number])

    def write_block(self, number: int, content: bytes) -> None:
        self._count_call()
        self._has_written = True
        self._blobs.stage_block(self.copy, _block_id(number), content)
        self._staged[number] = len(content)

    def finish(self, size: int, content_type: str) -> str:
        """Commit the copy, and return its SHA-256. A muxer writes the start last, so it is read again."""
        lengths = self._committed | self._staged
        self._commit(
            {number: lengths[number] for number in range(math.ceil(size / BLOCK_BYTES))}, content_type
        )
        digest = hashlib.sha256()
        for chunk in self._blobs.read(self.copy):
            digest.update(chunk)
        return digest.hexdigest()

    def close(self) -> None:
        """Remove the copy. If that fails, the sweep does, since its generation ends with the claim."""
        if self._has_written:
            with suppress(Unavailable):
                self._blobs.delete(self.copy)

    def _commit(self, lengths: dict[int, int], content_type: str | None = None) -> None:
        self._blobs.write_blocks(self.copy, [_block_id(number) for number in sorted(lengths)], content_type)
        self._committed, self._staged = lengths, {}

    def _count_call(self) -> None:
        self._calls_left -= 1
        if self._calls_left < 0:
            raise JobStopped(f"its parts lie so scattered that they take over {_MOST_PASSES} readings")


def _block_id(number: int) -> str:
    # All the ids of a blob must have the same length.
    return f"{number:06}"
