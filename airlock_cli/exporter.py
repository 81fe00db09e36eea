"""Writes one user's served files or their originals, and an index of all their uploads, into a ZIP."""

import json
import re
import shutil
import tempfile
import zipfile
from collections import Counter
from collections.abc import Callable, Iterator
from datetime import datetime
from email.message import Message
from functools import partial
from itertools import chain
from pathlib import Path, PurePosixPath
from typing import IO

import httpx

from airlock_client import AirlockError, Client, Json
from airlock_client.errors import UNREACHABLE

INDEX = "index.json"
# What the owner may see of an upload, less the addresses that expire and the state of its transfer.
INDEXED_FIELDS = (
    *("id", "name", "status", "created_at", "updated_at", "space", "visibility", "size", "sha256"),
    *("metadata", "moderation", "error", "copied_from", "document_key", "preview_url"),
)
# A file system allows a name 255 bytes.
LONGEST_STEM_BYTES, LONGEST_EXTENSION = 150, 12
_FORBIDDEN_ON_WINDOWS = re.compile(r'[<>:"/\\|?*\x00-\x1f]')
_EARLIEST_IN_A_ZIP = (1980, 1, 1, 0, 0, 0)

OnUpload = Callable[[str, AirlockError | None], object]


def export_owner(
    client: Client, owner: str, target: Path, on_upload: OnUpload, *, originals: bool = False
) -> Counter[str]:
    """Write the ZIP, all or nothing, and return how many uploads have each status.

    `on_upload` is given each upload's id, and the error if its file could not be read.
    """
    statuses: Counter[str] = Counter()
    draft = target.with_name(f".{target.name}.tmp")
    try:
        draft.touch(mode=0o600)
        with zipfile.ZipFile(draft, "w") as archive, tempfile.TemporaryFile() as index:
            index.write(b"[")
            files = _Files(client, archive)
            for entry in files.originals_of(owner) if originals else files.served_copies_of(owner):
                text = json.dumps(entry, ensure_ascii=False, indent=2)
                index.write(f"{',' if statuses else ''}\n{text}".encode())
                statuses[entry["status"]] += 1
                on_upload(entry["id"], files.failures.pop(entry["id"], None))
            index.write(b"\n]\n")
            _add(archive, INDEX, datetime.now().astimezone(), index, zipfile.ZIP_DEFLATED)
        if statuses:
            draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
    return statuses


class _Files:
    """Adds each upload's file to the archive, and yields its entry for the index."""

    def __init__(self, client: Client, archive: zipfile.ZipFile) -> None:
        self._client, self._archive = client, archive
        self.failures: dict[str, AirlockError] = {}

    def served_copies_of(self, owner: str) -> Iterator[Json]:
        client = self._client
        # The first list leaves out deleted uploads, whose records remain.
        for upload in chain(
            client.list_uploads(owner=owner), client.list_uploads(owner=owner, status="deleted")
        ):
            fields: Json = dict(upload)
            # The URL in the list may have expired while earlier files were being read.
            member = self._add(fields, partial(client.read_url, upload["id"])) if upload["file"] else None
            yield {name: fields[name] for name in INDEXED_FIELDS} | {"file": member}

    def originals_of(self, owner: str) -> Iterator[Json]:
        uploads, cursor = self._client.list_originals(owner), None
        while True:
            # One at a time, so that no URL expires while an earlier file is being read.
            page = uploads.page(cursor, limit=1)
            for upload in page["items"]:
                originals: list[Json] = [dict(each) for each in upload["originals"]]
                for number, original in enumerate(originals):
                    original["file"] = self._add(dict(upload), partial(original.pop, "url"), "+" * number)
                yield {**upload, "originals": originals}
            if not (cursor := page["next_cursor"]):
                return

    def _add(self, upload: Json, read_url: Callable[[], str], suffix: str = "") -> str | None:
        # A member cannot be taken out again, so the download must be whole first.
        with tempfile.TemporaryFile() as file:
            try:
                self._client.download(url := read_url(), file)
            except AirlockError as error:
                if error.code in (UNREACHABLE, "unauthorized"):
                    raise
                self.failures[upload["id"]] = error
                return None
            member = _member_name(upload, url, suffix)
            _add(
                self._archive, member, datetime.fromisoformat(upload["created_at"]), file, zipfile.ZIP_STORED
            )
        return member


def _add(archive: zipfile.ZipFile, name: str, date: datetime, file: IO[bytes], compression: int) -> None:
    info = zipfile.ZipInfo(name, max(date.timetuple()[:6], _EARLIEST_IN_A_ZIP))
    info.file_size, info.compress_type, info.external_attr = file.tell(), compression, 0o644 << 16
    file.seek(0)
    with archive.open(info, "w") as member:
        shutil.copyfileobj(file, member)


def _member_name(upload: Json, read_url: str, suffix: str) -> str:
    """Return a name that any system can unpack, and that no other upload has."""
    # The URL holds the name that a browser would save it under, whose extension fits what is served.
    disposition = Message()
    disposition["Content-Disposition"] = httpx.URL(read_url).params.get("rscd", "")
    served_name = disposition.get_filename() or upload.get("name") or ""
    name = PurePosixPath(_FORBIDDEN_ON_WINDOWS.sub("_", served_name).rstrip(". ") or "file")
    stem, extension = (name.stem, name.suffix) if len(name.suffix) <= LONGEST_EXTENSION else (name.name, "")
    stem = stem.encode()[:LONGEST_STEM_BYTES].decode(errors="ignore")
    return f"files/{upload['created_at'][:10]} {stem} {upload['id'][:12]}{suffix}{extension}"
