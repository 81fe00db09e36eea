"""Reads a file, and sends its missing parts straight to Blob Storage."""

import base64
import hashlib
import io
import os
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import IO

import httpx

from airlock_client.connection import Connection
from airlock_client.errors import AirlockError
from airlock_client.models import UploadWithTarget

PROGRESS_REPORT_SECONDS = 2
# A refusal usually means that the URL has expired. One that outlives this many fresh URLs does not.
RENEWALS_FOR_A_PART = 3
HASHED_AT_ONCE = 1024**2

# A path, the bytes themselves, or a binary file that can seek. A file is sent from its start.
Source = str | os.PathLike[str] | bytes | IO[bytes]
# It is given the bytes that storage has, and the file's size.
ProgressHandler = Callable[[int, int], object]


@contextmanager
def opened(source: Source) -> Iterator[IO[bytes]]:
    if isinstance(source, str | os.PathLike):
        with Path(source).open("rb") as file:
            yield file
    else:
        yield io.BytesIO(source) if isinstance(source, bytes) else source


def name_of(source: Source) -> str:
    path = source if isinstance(source, str | os.PathLike) else getattr(source, "name", None)
    if not isinstance(path, str | os.PathLike):
        raise ValueError("These bytes have no name of their own, so pass name=.")
    return os.fsencode(Path(path).name).decode(errors="replace")


def sha256_of(file: IO[bytes]) -> str:
    digest = hashlib.sha256()
    file.seek(0)
    while chunk := file.read(HASHED_AT_ONCE):
        digest.update(chunk)
    return digest.hexdigest()


class PartSender:
    def __init__(
        self,
        connection: Connection,
        upload: UploadWithTarget,
        file: IO[bytes],
        on_progress: ProgressHandler | None,
    ) -> None:
        self._connection, self._file, self._on_progress = connection, file, on_progress
        self._path, self._url = f"/uploads/{upload['id']}", upload["target"]["url"]
        self._size, self._parts = upload["size"] or 0, upload["parts"]
        self._stored = self._size - sum(map(self._length, self._parts["missing"]))
        self._reported_at = time.monotonic()
        self._reading, self._counting = threading.Lock(), threading.Lock()

    async def send(self, parallel: int) -> None:
        self._count(0)
        await self._connection.transport.for_each(self._parts["missing"], self._send_part, parallel)

    async def _send_part(self, index: int) -> None:
        part, md5 = await self._connection.transport.call(partial(self._read, index))
        for renewals_left in reversed(range(1 + RENEWALS_FOR_A_PART)):
            url = self._url
            address = f"{url}&comp=block&blockid={_base64(b'%06d' % index)}"
            try:
                await self._connection.to_storage(
                    partial(httpx.Request, "PUT", address, content=part, headers={"Content-MD5": md5})
                )
                break
            except AirlockError as error:
                if error.status != httpx.codes.FORBIDDEN or not renewals_left:
                    raise
            # Another part may have renewed it meanwhile.
            if self._url == url:
                self._url = (await self._connection.json("POST", f"{self._path}/resume"))["target"]["url"]
        self._count(len(part))
        if self._stored < self._size and time.monotonic() - self._reported_at > PROGRESS_REPORT_SECONDS:
            self._reported_at = time.monotonic()
            await self._connection.json("POST", f"{self._path}/progress")

    def _read(self, index: int) -> tuple[bytes, str]:
        """Return a part and its MD5."""
        with self._reading:
            self._file.seek(index * self._parts["size"])
            part = self._file.read(self._length(index))
        if len(part) != self._length(index):
            raise AirlockError("file_changed", "The file changed while it was being sent.", 409)
        return part, _base64(hashlib.md5(part, usedforsecurity=False).digest())

    def _length(self, index: int) -> int:
        return min(self._parts["size"], self._size - index * self._parts["size"])

    def _count(self, length: int) -> None:
        with self._counting:
            self._stored += length
            if self._on_progress:
                self._on_progress(self._stored, self._size)


def _base64(raw: bytes) -> str:
    return base64.b64encode(raw).decode()
