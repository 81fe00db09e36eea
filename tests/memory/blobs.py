"""The blobs of every container, and the blocks that clients have staged."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import count
from pathlib import Path
from typing import IO

from shared.gateways.blobs import BlobChanged, BlobFacts, BlobMissing, BlobPath
from shared.gateways.storage import CHUNK_BYTES
from tests.memory.calls import Calls, MemoryGateway, hooked


@dataclass(frozen=True)
class Blob:
    content: bytes = field(repr=False)
    etag: str
    content_type: str
    is_block_blob: bool
    blocks: dict[str, bytes] = field(default_factory=dict, repr=False)


class MemoryBlobs(MemoryGateway):
    def __init__(self, calls: Calls) -> None:
        super().__init__("blobs", calls)
        self.committed: dict[BlobPath, Blob] = {}
        self.staged: dict[BlobPath, dict[str, bytes]] = {}
        self._etags = (f'"{number}"' for number in count(1))

    @hooked
    def facts(self, path: BlobPath) -> BlobFacts | None:
        blob = self.committed.get(path)
        return BlobFacts(len(blob.content), blob.etag, blob.is_block_blob) if blob else None

    @hooked
    def peek(self, path: BlobPath, most_bytes: int) -> BlobFacts | None:
        if (blob := self.committed.get(path)) is None:
            return None
        is_fetched = blob.is_block_blob and 0 < len(blob.content) <= most_bytes
        return BlobFacts(
            len(blob.content), blob.etag, blob.is_block_blob, blob.content if is_fetched else None
        )

    @hooked
    def under(self, prefix: BlobPath) -> list[BlobPath]:
        found = [
            path
            for path in self.committed
            if path.container == prefix.container and path.name.startswith(prefix.name)
        ]
        return sorted(found, key=lambda path: path.name)

    @hooked
    def staged_blocks(self, path: BlobPath) -> dict[str, int]:
        return {block_id: len(content) for block_id, content in self.staged.get(path, {}).items()}

    @hooked
    def commit_blocks(self, path: BlobPath, block_ids: Sequence[str]) -> bool:
        staged = self.staged.get(path, {})
        if path in self.committed or not staged.keys() >= set(block_ids):
            return False
        self.put(path, b"".join(staged[block_id] for block_id in block_ids))
        return True

    def read(self, path: BlobPath) -> Iterator[bytes]:
        # Like the real one, it calls storage only when the first chunk is wanted.
        content = self._read(path)
        for start in range(0, len(content), CHUNK_BYTES):
            yield content[start : start + CHUNK_BYTES]

    @hooked
    def _read(self, path: BlobPath) -> bytes:
        return self._existing(path).content

    @hooked
    def read_range(self, path: BlobPath, start: int, length: int) -> bytes:
        if not (content := self._existing(path).content[start : start + length]):
            raise BlobChanged
        return content

    @hooked
    def stage_block(self, path: BlobPath, block_id: str, content: bytes) -> None:
        self.stage(path, block_id, content)

    @hooked
    def write_blocks(self, path: BlobPath, block_ids: Sequence[str], content_type: str | None = None) -> None:
        latest = (self.committed[path].blocks if path in self.committed else {}) | self.staged.get(path, {})
        if not latest.keys() >= set(block_ids):
            raise BlobChanged
        self.put(path, b"".join(latest[block_id] for block_id in block_ids), content_type)
        self.committed[path] = replace(
            self.committed[path], blocks={each: latest[each] for each in block_ids}
        )

    @hooked
    def write(
        self, path: BlobPath, content: bytes | IO[bytes] | Path, content_type: str | None = None
    ) -> None:
        if isinstance(content, Path):
            content = content.read_bytes()
        self.put(path, content if isinstance(content, bytes) else content.read(), content_type)

    @hooked
    def copy(self, source: BlobPath, target: BlobPath, *, source_etag: str | None = None) -> None:
        blob = self._existing(source)
        if source_etag and source_etag != blob.etag:
            raise BlobChanged
        self.put(target, blob.content, blob.content_type, is_block_blob=blob.is_block_blob)

    @hooked
    def reset_headers(self, path: BlobPath, content_type: str) -> None:
        blob = self._existing(path)
        self.committed[path] = Blob(blob.content, next(self._etags), content_type, blob.is_block_blob)

    @hooked
    def delete(self, path: BlobPath) -> None:
        self.committed.pop(path, None)
        self.staged.pop(path, None)

    def put(
        self, path: BlobPath, content: bytes, content_type: str | None = None, *, is_block_blob: bool = True
    ) -> None:
        """Commit a blob, which drops its staged blocks."""
        content_type = content_type or "application/octet-stream"
        self.committed[path] = Blob(content, next(self._etags), content_type, is_block_blob)
        self.staged.pop(path, None)

    def stage(self, path: BlobPath, block_id: str, content: bytes) -> None:
        self.staged.setdefault(path, {})[block_id] = content

    def _existing(self, path: BlobPath) -> Blob:
        if path not in self.committed:
            raise BlobMissing
        return self.committed[path]
