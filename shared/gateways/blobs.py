"""Blobs: reading, writing, copying and removing them."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any

from azure.core import MatchConditions
from azure.core.exceptions import HttpResponseError
from azure.storage.blob import (
    BlobBlock,
    BlobClient,
    BlobLeaseClient,
    BlobServiceClient,
    BlobType,
    ContentSettings,
)

from shared.errors import Unavailable
from shared.gateways.storage import error_code, storage_errors
from shared.resources import Container

# Within the 230 s that Azure gives an HTTP request, since narrowing who may see a file copies it.
LONGEST_COPY_SECONDS = 180
COPY_POLL_SECONDS = 0.25


class BlobMissing(Exception):
    pass


class BlobChanged(Exception):
    """The blob is no longer the one that was looked at."""


@dataclass(frozen=True)
class BlobPath:
    container: Container
    name: str


@dataclass(frozen=True)
class BlobFacts:
    size: int
    etag: str
    # Whoever holds a SAS can also make page, append and archived blobs, and one under a key of their own.
    is_readable_block_blob: bool
    # Set by `Blobs.peek`, if the whole blob fitted.
    content: bytes | None = field(default=None, repr=False)


class Blobs:
    def __init__(self, service: BlobServiceClient) -> None:
        self._service = service

    def facts(self, path: BlobPath) -> BlobFacts | None:
        """Describe a blob, or return None if none is committed."""
        try:
            with _blob_errors():
                found = self._client(path).get_blob_properties()
        except BlobMissing:
            return None
        except BlobChanged:
            # Without its uploader's key, Azure tells nothing of an encrypted blob but that it exists.
            return BlobFacts(0, "", is_readable_block_blob=False)
        return BlobFacts(
            found.size, found.etag, found.blob_type == BlobType.BLOCKBLOB and found.blob_tier != "Archive"
        )

    def peek(self, path: BlobPath, most_bytes: int) -> BlobFacts | None:
        """Describe a blob as `facts` does and, if it is no longer than this, fetch it in the same call."""
        with suppress(BlobMissing):
            with suppress(BlobChanged), _blob_errors():
                start = self._client(path).download_blob(0, most_bytes, decompress=False)
                found = start.properties
                if found.blob_type == BlobType.BLOCKBLOB:
                    size = int(str(found.content_range).rpartition("/")[2])
                    return BlobFacts(size, found.etag, True, start.readall() if size <= most_bytes else None)
            # It is empty, archived, encrypted or of another type.
            return self.facts(path)
        return None

    def under(self, prefix: BlobPath) -> list[BlobPath]:
        """List the committed blobs whose names start with this one."""
        with _blob_errors():
            container = self._service.get_container_client(prefix.container)
            return [
                BlobPath(prefix.container, name)
                for name in container.list_blob_names(name_starts_with=prefix.name)
            ]

    def staged_blocks(self, path: BlobPath) -> dict[str, int]:
        """Return the length of each uncommitted block, by its decoded id."""
        with suppress(BlobMissing, BlobChanged), _blob_errors():
            _, staged = self._client(path).get_block_list("uncommitted")
            return {block.id: block.size for block in staged}
        return {}

    def commit_blocks(self, path: BlobPath, block_ids: Sequence[str]) -> bool:
        """Commit the blocks. Return False instead if someone else has committed the blob meanwhile."""
        with suppress(BlobChanged), _blob_errors():
            self._client(path).commit_block_list(
                [BlobBlock(block_id) for block_id in block_ids], match_condition=MatchConditions.IfMissing
            )
            return True
        return False

    def read(self, path: BlobPath) -> Iterator[bytes]:
        """Yield the stored bytes in chunks, never inflated, whatever the blob says of its encoding."""
        with _blob_errors():
            yield from self._client(path).download_blob(decompress=False).chunks()

    def read_range(self, path: BlobPath, start: int, length: int) -> bytes:
        """Return as much of this range as the blob has. It must start inside the blob."""
        with _blob_errors():
            return self._client(path).download_blob(start, length, decompress=False).readall()

    def stage_block(self, path: BlobPath, block_id: str, content: bytes) -> None:
        with _blob_errors():
            self._client(path).stage_block(block_id, content)

    def write_blocks(self, path: BlobPath, block_ids: Sequence[str], content_type: str | None = None) -> None:
        """Make the blob consist of these blocks: each as it was staged, or else as it is committed."""
        with _blob_errors():
            self._client(path).commit_block_list(
                [BlobBlock(block_id) for block_id in block_ids], ContentSettings(content_type=content_type)
            )

    def write(
        self, path: BlobPath, content: bytes | IO[bytes] | Path, content_type: str | None = None
    ) -> None:
        with (
            content.open("rb") if isinstance(content, Path) else nullcontext(content) as data,
            _blob_errors(),
        ):
            self._client(path).upload_blob(
                data, overwrite=True, content_settings=ContentSettings(content_type=content_type)
            )

    def copy(self, source: BlobPath, target: BlobPath, *, source_etag: str | None = None) -> None:
        """Copy inside storage, headers included, and wait for the end."""
        pinned: dict[str, Any] = {}
        if source_etag:
            pinned = {"source_etag": source_etag, "source_match_condition": MatchConditions.IfNotModified}
        client = self._client(target)
        deadline = time.monotonic() + LONGEST_COPY_SECONDS
        with _blob_errors():
            # Naming any metadata keeps the source's from being copied.
            started = client.start_copy_from_url(self._client(source).url, {"by": "airlock"}, **pinned)
            status = str(started["copy_status"])
            while status == "pending":
                if time.monotonic() > deadline:
                    raise Unavailable("Storage", "a copy did not end in time")
                time.sleep(COPY_POLL_SECONDS)
                status = str(client.get_blob_properties().copy.status)
        if status != "success":
            raise BlobChanged

    def reset_headers(self, path: BlobPath, content_type: str) -> None:
        """Replace every header that the uploader chose, such as `Content-Encoding`."""
        with _blob_errors():
            self._client(path).set_http_headers(ContentSettings(content_type=content_type))

    def delete(self, path: BlobPath) -> None:
        """Remove the blob if there is one, with its uncommitted blocks, snapshots and lease."""
        client = self._client(path)
        with suppress(BlobMissing), _blob_errors():
            try:
                client.delete_blob(delete_snapshots="include")
            except HttpResponseError as error:
                if error_code(error) != "LeaseIdMissing":
                    raise
                BlobLeaseClient(client).break_lease(0)
                client.delete_blob(delete_snapshots="include")

    def _client(self, path: BlobPath) -> BlobClient:
        return self._service.get_blob_client(path.container, path.name)


@contextmanager
def _blob_errors() -> Iterator[None]:
    with storage_errors():
        try:
            yield
        except HttpResponseError as error:
            code = error_code(error)
            if error.status_code == 404 and code != "ContainerNotFound":
                raise BlobMissing from None
            if error.status_code == 412 or code in _CHANGED_BY_THE_UPLOADER:
                raise BlobChanged from None
            raise


_CHANGED_BY_THE_UPLOADER = {
    "BlobAlreadyExists",
    "BlobArchived",
    "BlobBeingRehydrated",
    "BlobUsesCustomerSpecifiedEncryption",
    "InvalidBlobType",
    "InvalidBlockList",
    "InvalidRange",
}
