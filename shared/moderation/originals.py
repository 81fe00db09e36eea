"""Reading a sealed original: hashed in the stream, with only as much kept as judging it needs."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain
from pkgutil import resolve_name
from tempfile import SpooledTemporaryFile
from typing import IO

from shared.errors import FaultCode, FileFault
from shared.formats.model import Extraction, FileType, Format, Limits, Source, Undecodable
from shared.formats.registry import identify
from shared.gateways.blobs import Blobs
from shared.settings import MIB, Settings
from shared.uploads import paths
from shared.uploads.record import Upload

# A phone's photo stays in memory. Anything larger goes to disk.
SPOOL_BYTES = 8 * MIB


@dataclass(frozen=True)
class Contents:
    start: IO[bytes]
    format: Format
    file_type: FileType
    size: int
    sha256: str
    limits: Limits

    def extract(self) -> Extraction:
        source = Source(self.start.read(), self.file_type, self.size, self.limits)
        try:
            extraction: Extraction = resolve_name(self.format.extractor)(source)
        except Undecodable:
            return Extraction.undecodable(self.file_type)
        return extraction


class Originals:
    def __init__(self, blobs: Blobs, settings: Settings) -> None:
        self._blobs = blobs
        self._limits = Limits(settings.max_image_pixels, settings.max_views, settings.max_document_views)
        self._largest_import = settings.import_max_bytes

    @contextmanager
    def open(self, upload: Upload, generation: str) -> Iterator[Contents]:
        """Until the upload is sealed, this reads every byte and checks the declared digests."""
        chunks = self._blobs.read(paths.original(upload.id, generation))
        first = next(chunks, b"")
        format, file_type = identify(first)
        wanted = format.bytes_needed(upload.size or self._largest_import, self._limits)
        digests = None if upload.original else _Digests(upload)
        with SpooledTemporaryFile(SPOOL_BYTES) as start:
            read = 0
            for chunk in chain([first], chunks):
                if read < wanted:
                    start.write(chunk[: wanted - read])
                read += len(chunk)
                if digests:
                    digests.add(chunk)
                elif read >= wanted:
                    break
            start.seek(0)
            sha256 = digests.verified_sha256() if digests else str(upload.sha256)
            yield Contents(start, format, file_type, upload.size or read, sha256, self._limits)


class _Digests:
    def __init__(self, upload: Upload) -> None:
        transfer = upload.transfer
        self._declared = {"sha256": transfer.declared_sha256 if transfer else None}
        if transfer and transfer.declared_md5:
            self._declared["md5"] = transfer.declared_md5
        self._hashes = {name: hashlib.new(name) for name in self._declared}

    def add(self, chunk: bytes) -> None:
        for running in self._hashes.values():
            running.update(chunk)

    def verified_sha256(self) -> str:
        for name, declared in self._declared.items():
            actual = self._hashes[name].hexdigest()
            if declared and declared != actual:
                raise FileFault(
                    FaultCode.CHECKSUM_MISMATCH, f"The {name} was declared as {declared}, and is {actual}."
                )
        return self._hashes["sha256"].hexdigest()
