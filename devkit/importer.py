"""Takes one Markdown file through the API's import, and back to disk."""

import hashlib
import os
import re
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

import webencodings

from devkit.client import ApiError, Client, Json
from devkit.errors import CommandError
from devkit.local_files import Disk, LocalFile, NotSendable

# 5 MiB of text, and 64 MiB of files in base64, as UTF-16. The API has the last word; this only spares
# sending it a film.
LARGEST_FILE_BYTES = 2 * (5 + 86) * 1024**2
FILES_AT_ONCE = 4
FIRST_PAUSE_SECONDS, LONGEST_PAUSE_SECONDS = 0.2, 2


class DocumentError(CommandError):
    """Trouble with one document, which need not stop the others."""


@dataclass(frozen=True)
class MarkdownFile:
    path: Path
    # With its byte order mark and its line ends, so that it encodes to the same bytes again.
    text: str
    codec: str

    @classmethod
    def read(cls, path: Path, encoding: str) -> "MarkdownFile":
        if path.exists() and not path.is_file():
            raise DocumentError(
                "This is not a regular file. For a folder's documents, pass --local or FOLDER/*.md."
            )
        if path.stat().st_size > LARGEST_FILE_BYTES:
            raise DocumentError("The file is over the limit of 5 MiB, plus 64 MiB of embedded files.")
        content = path.read_bytes()
        codec = webencodings.decode(content, encoding)[1].codec_info.name
        advice = "name its encoding with --encoding, such as cp1252, gb18030 or utf-16le."
        try:
            text = content.decode(codec)
        except UnicodeDecodeError as error:
            line = content.count(b"\n", 0, error.start) + 1
            raise DocumentError(f"Line {line} is not {codec}. Save it as UTF-8, or {advice}") from None
        if "\0" in text:
            line = text.count("\n", 0, text.index("\0")) + 1
            raise DocumentError(f"Line {line} has a zero byte. Remove that, or {advice}")
        return cls(path, text, codec)

    @property
    def key(self) -> str:
        """By the whole path: two conversions' `index.md` may both link to a `/static/1.png` of their own."""
        place = hashlib.sha256(os.fsencode(self.path.resolve())).hexdigest()[:16]
        return "-".join([*re.findall("[A-Za-z0-9]+", self.path.resolve().stem[:100]), place])

    def is_at(self, path: Path) -> bool:
        return path.exists() and path.samefile(self.path)

    def write_rewritten(self, markdown: str, target: Path) -> None:
        """All or nothing, since the target may be the only copy."""
        if self.is_at(target) and self.path.read_bytes().decode(self.codec, "replace") != self.text:
            raise DocumentError("It was edited during the import, so it was not overwritten.")
        target = target.resolve()
        target.parent.mkdir(parents=True, exist_ok=True)
        draft = target.with_name(f".{self.key}.tmp")
        try:
            draft.write_bytes(markdown.encode(self.codec))
            if target.is_file():
                draft.chmod(target.stat().st_mode)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)


@dataclass
class Job:
    """One document's PUT, with the files that go before it."""

    file: MarkdownFile
    body: Json
    local_files: list[LocalFile] = field(default_factory=list)
    # By path: why a file that the document names stays behind.
    unsendable: dict[str, str] = field(default_factory=dict)
    files_sent: int = 0


@dataclass(frozen=True)
class Importer:
    """Keeps no state of its own: the same file has the same key, and the API knows how far it is."""

    client: Client
    fields: Json
    patience_seconds: float
    # None unless the files beside a document are to be sent.
    disk: Disk | None = None
    _stopping: threading.Event = field(default_factory=threading.Event)

    def prepare(self, file: MarkdownFile) -> Job:
        job = Job(file, {"markdown": file.text, **self.fields})
        # Only a new document is public by default. Forgetting an option must not widen an earlier choice.
        if "visibility" not in job.body and not self._find(file):
            job.body["visibility"] = "public"
        if self.disk:
            # The API reads the Markdown. Given nothing to import them from, it names every path.
            skipped = self._request("POST", file, "/dry-run", job.body | {"files": [], "base": None})[
                "skipped"
            ]
            for path in dict.fromkeys(each["path"] for each in skipped if each["path"]):
                try:
                    job.local_files.append(self.disk.file_beside(file.path, path))
                except NotSendable as cause:
                    job.unsendable[path] = str(cause)
            job.body["files"] = [each.declared for each in job.local_files]
        return job

    def dry_run(self, job: Job) -> Json:
        return self._request("POST", job.file, "/dry-run", job.body)

    def run(self, job: Job, show_progress: Callable[[int, int], None]) -> Json:
        """Return the document once it is completed, or as it stands when its links have stopped moving."""
        self._send_files(job, show_progress)
        document = self._request("PUT", job.file, "", job.body)
        pause, pending, moved_at = FIRST_PAUSE_SECONDS, None, 0.0
        while document["status"] == "importing":
            counts = document["counts"]
            show_progress(counts["total"] - counts["pending"], counts["total"])
            if counts["pending"] != pending:
                pending, moved_at = counts["pending"], time.monotonic()
            if time.monotonic() - moved_at >= self.patience_seconds or self._stopping.wait(pause):
                break
            pause = min(pause * 1.3, LONGEST_PAUSE_SECONDS)
            if not (latest := self._find(job.file)):
                raise DocumentError("It was deleted during the import.")
            document = latest
        return document

    def stop(self) -> None:
        self._stopping.set()

    def _send_files(self, job: Job, show_progress: Callable[[int, int], None]) -> None:
        """Send those that the API asks for. If their URLs expire on the way, ask for new ones."""
        unsent = {each.declared["sha256"]: each for each in job.local_files}

        def send(sha256: str, target: Json) -> bool:
            if self._stopping.is_set():
                raise DocumentError("It was interrupted.")
            return self.client.send_whole(target, unsent[sha256].location.read_bytes())

        while unsent:
            offer = {"files": [each.declared for each in unsent.values()]}
            targets = self._request("POST", job.file, "/files", offer)["targets"]
            total, refused = job.files_sent + len(targets), []
            with ThreadPoolExecutor(FILES_AT_ONCE) as pool:
                for sha256, arrived in zip(targets, pool.map(send, targets, targets.values()), strict=True):
                    job.files_sent += arrived
                    refused += [] if arrived else [sha256]
                    show_progress(job.files_sent, total)
            if refused and len(refused) == len(targets):
                raise DocumentError("Blob Storage refused its files. Run `airlock doctor` to find out why.")
            unsent = {sha256: unsent[sha256] for sha256 in refused}

    def _find(self, file: MarkdownFile) -> Json | None:
        try:
            return self.client.get(f"/documents/{file.key}")
        except ApiError as error:
            if error.code != "not_found":
                raise
            return None

    def _request(self, method: str, file: MarkdownFile, action: str, body: Json) -> Json:
        try:
            return self.client.request(method, f"/documents/{file.key}{action}", body)
        except ApiError as error:
            if error.code in ("too_large", "internal_error"):
                raise DocumentError(str(error)) from None
            raise
