"""Takes one Markdown file through the API's import, and back to disk."""

import hashlib
import os
import re
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import webencodings

from airlock_cli.local_files import Disk, LocalFile, NotSendable
from airlock_client import AirlockError, ApiError, Client, Document
from airlock_client.models import DocumentOptions, DryRun, Target
from devkit.errors import CommandError

# 5 MiB of text, and 64 MiB of files in base64, as UTF-16. The API has the last word; this only spares
# sending it a film.
LARGEST_FILE_BYTES = 2 * (5 + 86) * 1024**2
FILES_AT_ONCE = 4
UNCONVERTED_ENDINGS = (".doc", ".docx", ".epub", ".odt", ".pdf", ".pptx", ".rtf")
HOW_TO_CONVERT = (
    "Convert it first, as with `pandoc FILE --to gfm --extract-media . --output doc.md`, or with marker or "
    "Docling for a PDF, and import the result with --local."
)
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
        if path.is_file() and path.suffix.lower() in UNCONVERTED_ENDINGS:
            raise DocumentError(f"This is not Markdown. {HOW_TO_CONVERT}")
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
    options: DocumentOptions
    local_files: list[LocalFile] = field(default_factory=list)
    # By path: why a file that the document names stays behind.
    unsendable: dict[str, str] = field(default_factory=dict)
    files_sent: int = 0


@dataclass(frozen=True)
class Importer:
    """Keeps no state of its own: the same file has the same key, and the API knows how far it is."""

    client: Client
    fields: DocumentOptions
    patience_seconds: float
    # None unless the files beside a document are to be sent.
    disk: Disk | None = None
    _stopping: threading.Event = field(default_factory=threading.Event)

    def prepare(self, file: MarkdownFile) -> Job:
        job = Job(file, self.fields.copy())
        # Only a new document is public by default. Forgetting an option must not widen an earlier choice.
        if "visibility" not in job.options and not self._find(file):
            job.options["visibility"] = "public"
        if self.disk:
            # The API reads the Markdown. Given nothing to import them from, it names every path.
            skipped = self.dry_run(Job(file, {**job.options, "files": [], "base": None}))["skipped"]
            for path in dict.fromkeys(each["path"] for each in skipped if each["path"]):
                try:
                    job.local_files.append(self.disk.file_beside(file.path, path))
                except NotSendable as cause:
                    job.unsendable[path] = str(cause)
            job.options["files"] = [each.declared for each in job.local_files]
        return job

    def dry_run(self, job: Job) -> DryRun:
        with _blaming_the_document():
            return self.client.dry_run_document(job.file.key, job.file.text, **job.options)

    def run(
        self, job: Job, show_progress: Callable[[int, int], None], tell_delay: Callable[[str], None]
    ) -> Document:
        """Return the document once it is completed, or as it stands when its links have stopped moving.

        `tell_delay` is given each cause for which a link's verdict is put off, once.
        """
        self._send_files(job, show_progress)
        with _blaming_the_document():
            document = self.client.put_document(job.file.key, job.file.text, **job.options)
        pause, pending, moved_at = FIRST_PAUSE_SECONDS, None, 0.0
        told: set[str] = set()
        while document["status"] == "importing":
            counts = document["counts"]
            show_progress(counts["total"] - counts["pending"], counts["total"])
            for delay in {link["delayed"] for link in document["links"] if link["delayed"]} - told:
                told.add(delay)
                tell_delay(delay)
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

        def send(sha256: str, target: Target) -> bool:
            if self._stopping.is_set():
                raise DocumentError("It was interrupted.")
            try:
                self.client.send_whole(target, unsent[sha256].location.read_bytes())
            except AirlockError as error:
                if error.code != "storage_refused":
                    raise
                return False
            return True

        while unsent:
            with _blaming_the_document():
                offer = [each.declared for each in unsent.values()]
                targets = self.client.offer_document_files(job.file.key, offer)
            total, refused = job.files_sent + len(targets), []
            with ThreadPoolExecutor(FILES_AT_ONCE) as pool:
                for sha256, arrived in zip(targets, pool.map(send, targets, targets.values()), strict=True):
                    job.files_sent += arrived
                    refused += [] if arrived else [sha256]
                    show_progress(job.files_sent, total)
            if refused and len(refused) == len(targets):
                raise DocumentError("Blob Storage refused its files. Run `airlock doctor` to find out why.")
            unsent = {sha256: unsent[sha256] for sha256 in refused}

    def _find(self, file: MarkdownFile) -> Document | None:
        try:
            return self.client.get_document(file.key)
        except ApiError as error:
            if error.code != "not_found":
                raise
            return None


@contextmanager
def _blaming_the_document() -> Iterator[None]:
    """Turn a refusal that concerns only one document into a `DocumentError`."""
    try:
        yield
    except ApiError as error:
        if error.code in ("too_large", "internal_error"):
            raise DocumentError(str(error)) from None
        raise
