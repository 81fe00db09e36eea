"""The seal step: put the bytes in `originals`, out of the client's reach, and record their hash."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import chain
from pathlib import Path

from shared.errors import Code, FaultCode, FileFault, Refusal
from shared.formats.model import FileType, Format, Limits, room_for
from shared.formats.registry import identify
from shared.formats.sandbox.disk import waiting_if_full
from shared.formats.sandbox.pool import Sandbox
from shared.gateways.blobs import BlobPath, Blobs
from shared.pipeline.attempt import Attempt
from shared.pipeline.intake import IN_MEMORY_BYTES, Intake
from shared.uploads import claims, paths
from shared.uploads.record import Upload
from shared.uploads.sections import Original


@dataclass(frozen=True)
class SealedFile:
    path: BlobPath
    format: Format
    file_type: FileType
    size: int
    sha256: str
    start: bytes | Path = field(repr=False)
    """As many leading bytes as the format needs, or a temporary file that holds them."""
    content: bytes | None = field(repr=False)
    """All the bytes, if the file is small."""
    fits_the_disk: bool = True
    """False if the file and its copy could never both be on this instance's disk. `start` is then empty."""


@dataclass(frozen=True)
class Sealer:
    blobs: Blobs
    sandbox: Sandbox
    limits: Limits

    def seal(self, attempt: Attempt, intake: Intake) -> SealedFile:
        """Return the upload's original. Unless it is sealed already, it is stored while it is checked."""
        upload, lease = attempt.upload, attempt.lease
        if upload.original:
            return self.open(attempt)
        path, digests = paths.original(upload.id, lease.token), _Digests(upload)
        content = intake.take(upload, lease.token)
        chunks = self.blobs.read(path) if content is None else iter([content])
        size = (upload.size or 0) if content is None else len(content)
        file = self._read(attempt, path, size, digests.fed_by(chunks))
        file = replace(file, sha256=digests.verified_sha256())
        kind = file.file_type
        original = Original(generation=lease.token, content_type=kind.content_type, inline=kind.inline)

        def store() -> None:
            if content is not None:
                self.blobs.write(path, content)
            try:
                lease.write(claims.seal, original, file.size, file.sha256)
            except Refusal as refusal:
                code = FaultCode.SUSPENDED if refusal.code is Code.SUSPENDED else FaultCode.QUOTA_EXCEEDED
                raise FileFault(code, refusal.detail) from None

        attempt.start_sealing(store)
        # Only an import is charged this late, and its quota must hold before any check is paid for.
        if upload.origin:
            attempt.wait_for_seal()
        return file

    def open(self, attempt: Attempt) -> SealedFile:
        """Return the original of an upload that is sealed already."""
        upload = attempt.upload
        if upload.original is None or upload.sha256 is None:
            raise ValueError("The upload is not sealed.")
        path = paths.original(upload.id, upload.original.generation)
        return replace(
            self._read(attempt, path, upload.size or 0, self.blobs.read(path)), sha256=upload.sha256
        )

    def _read(self, attempt: Attempt, path: BlobPath, size: int, chunks: Iterator[bytes]) -> SealedFile:
        """Identify a file, and keep as much of it as its format needs. The caller adds the hash."""
        first = next(chunks, b"")
        file_format, file_type = identify(first)
        needed = (
            0
            if file_format.stays_in_storage or is_for_heavy_queue(attempt, file_format, size)
            else file_format.bytes_needed(size, self.limits)
        )
        most_disk = self.sandbox.disk_for_one_job
        if not (fits := not file_format.is_streamed or needed < room_for(needed, most_disk)):
            needed = 0
        start: bytes | Path = first[:needed]
        disk = (needed if needed > len(first) else 0) + (
            room_for(needed, most_disk) if needed and file_format.is_streamed else 0
        )
        owner, is_heavy = attempt.upload.owner, attempt.is_heavy
        attempt.enter_context(self.sandbox.reserve_disk(disk, owner, attempt.lease.check, is_heavy=is_heavy))
        if needed > len(first):
            start = attempt.enter_context(self.sandbox.temporary_folder()) / "start"
            _write_start(start, chain([first], chunks), needed)
        content = first if len(first) == size <= IN_MEMORY_BYTES else None
        return SealedFile(path, file_format, file_type, size, "", start, content, fits)


def is_for_heavy_queue(attempt: Attempt, file_format: Format, size: int) -> bool:
    """Return whether this attempt must leave the file to the heavy queue."""
    return file_format.is_heavy(size) and not attempt.is_heavy


def _write_start(target: Path, chunks: Iterator[bytes], length: int) -> None:
    with waiting_if_full(), target.open("wb") as file:
        while (missing := length - file.tell()) and (chunk := next(chunks, None)) is not None:
            file.write(chunk[:missing])


class _Digests:
    """The hashes of a stream: SHA-256, and any other that the client has declared."""

    def __init__(self, upload: Upload) -> None:
        transfer = upload.transfer
        self._declared = {"sha256": transfer.declared_sha256 if transfer else None}
        if transfer and transfer.declared_md5:
            self._declared["md5"] = transfer.declared_md5
        self._hashes = {name: hashlib.new(name) for name in self._declared}
        self._stream: Iterator[bytes] = iter(())

    def fed_by(self, chunks: Iterator[bytes]) -> Iterator[bytes]:
        self._stream = map(self._add, chunks)
        return self._stream

    def verified_sha256(self) -> str:
        """Read the rest of the stream, and compare each hash with what was declared."""
        for _ in self._stream:
            pass
        for name, declared in self._declared.items():
            actual = self._hashes[name].hexdigest()
            if declared and declared != actual:
                raise FileFault(
                    FaultCode.CHECKSUM_MISMATCH, f"The {name} was declared as {declared}, and is {actual}."
                )
        return self._hashes["sha256"].hexdigest()

    def _add(self, chunk: bytes) -> bytes:
        for running in self._hashes.values():
            running.update(chunk)
        return chunk
