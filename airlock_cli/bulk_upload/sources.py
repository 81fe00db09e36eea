"""Opens an old file, on this disk or at a URL."""

import mimetypes
import os
import stat
import tempfile
import unicodedata
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from typing import IO

import httpx

from airlock_cli.bulk_upload.rows import Row, RowError
from airlock_client.parts import name_of

DOWNLOAD_TIMEOUT_SECONDS = 60
LONGEST_PATH = 4096


def locate(path: Path) -> Path:
    """Return the regular file at a path, which Windows or macOS may have spelt in its own way."""
    portable = str(path).replace("\\", "/")[:LONGEST_PATH]
    spellings = [str(path), portable, *(unicodedata.normalize(form, portable) for form in ("NFC", "NFD"))]
    # Names on disk are UTF-8 even where the locale is not.
    paths = [Path(os.fsdecode(each.encode(errors="surrogateescape"))) for each in spellings]
    try:
        found = next((each for each in paths if each.exists()), paths[0])
        facts = found.stat()
    except FileNotFoundError:
        raise RowError(f"There is no file {str(path)[:300]}.") from None
    except OSError as error:
        raise RowError(f"{error.strerror}.") from None
    if not stat.S_ISREG(facts.st_mode):
        raise RowError("This is not a regular file.")
    if facts.st_size == 0:
        raise RowError("The file has no bytes.")
    return found


class Sources:
    def __init__(self, largest_bytes: int, check_running: Callable[[], None]) -> None:
        self._largest_bytes, self._check_running = largest_bytes, check_running
        self._http = httpx.Client(follow_redirects=True, timeout=DOWNLOAD_TIMEOUT_SECONDS)

    @contextmanager
    def open(self, row: Row) -> Iterator[tuple[IO[bytes], str]]:
        """Give a row's bytes and its name. A download is kept in a temporary file meanwhile."""
        if isinstance(row.source, Path):
            path = locate(row.source)
            self._check_size(path.stat().st_size)
            with path.open("rb") as file:
                yield file, row.name or name_of(path)
            return
        with tempfile.TemporaryFile() as download:
            try:
                name = row.name or PurePosixPath(httpx.URL(row.source).path).name or "file"
                self._download(row.source, name, download)
            except (httpx.RequestError, httpx.InvalidURL, UnicodeError) as error:
                raise RowError(f"It could not be downloaded ({type(error).__name__}).") from None
            yield download, name

    def close(self) -> None:
        self._http.close()

    def _download(self, url: str, name: str, into: IO[bytes]) -> None:
        with self._http.stream("GET", url) as response:
            if response.status_code != httpx.codes.OK:
                raise RowError(f"Its site answered {response.status_code} {response.reason_phrase}.")
            is_page = response.headers.get("content-type", "").lower().startswith("text/html")
            if is_page and mimetypes.guess_type(name)[0] != "text/html":
                raise RowError("Its site answered with a web page, perhaps one that asks you to sign in.")
            for chunk in response.iter_bytes():
                self._check_running()
                into.write(chunk)
                self._check_size(into.tell())

    def _check_size(self, size: int) -> None:
        if size > self._largest_bytes:
            raise RowError(f"The file is over the app's limit of {self._largest_bytes:,} bytes.")
