"""Runs a file on this machine through the same sandbox as an upload."""

from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from airlock_cli.inspection import metadata
from shared.formats.model import (
    HEAD_BYTES,
    MAX_INSPECTED_BYTES,
    Coverage,
    Extraction,
    FileType,
    Limits,
    Rendition,
    StoredCopy,
    Undecodable,
    ViewSet,
)
from shared.formats.registry import identify
from shared.formats.sandbox.failures import JobStopped
from shared.formats.sandbox.messages import FormatBug, Job
from shared.formats.sandbox.pool import Sandbox
from shared.formats.sandbox.stored import BLOCK_BYTES, Which

_OWNER = "inspect"


@dataclass(frozen=True)
class Decoded:
    file_type: FileType
    view_set: ViewSet
    rendition: Rendition
    removed: list[str]
    """The metadata that the file has and its copy lacks, as far as `metadata` knows of it."""

    @classmethod
    def of(cls, path: Path, limits: Limits, folder: Path) -> Self:
        """Decode a file, with this folder for its copy. This raises `ImageTooLarge`."""
        with closing(Sandbox()) as sandbox:
            job, files = _job_for(path, limits, folder), _LocalFiles(path, folder / "served")
            view_set, rendition = _run(sandbox, job, files)
            if isinstance(rendition.content, bytes):
                files.copy.write_bytes(rendition.content)
            copy = rendition.content if isinstance(rendition.content, Path) else files.copy
            removed: list[str] = []
            if rendition.content is not None:
                before, after = (_metadata_in(sandbox, job, each, folder) for each in (path, copy))
                removed = [line for line in before if line not in after]
            return cls(job.file_type, view_set, replace(rendition, content=_sized(rendition)), removed)


@dataclass(frozen=True)
class _LocalFiles:
    """Takes the place of Blob Storage, for a format that reads and writes in blocks."""

    original: Path
    copy: Path

    def read_block(self, file: Which, number: int) -> bytes:
        with (self.original if file == "original" else self.copy).open("rb") as opened:
            opened.seek(number * BLOCK_BYTES)
            return opened.read(BLOCK_BYTES)

    def write_block(self, number: int, content: bytes) -> None:
        self.copy.touch()
        with self.copy.open("r+b") as opened:
            opened.seek(number * BLOCK_BYTES)
            opened.write(content)


def _job_for(path: Path, limits: Limits, folder: Path) -> Job:
    size = path.stat().st_size
    with path.open("rb") as file:
        file_format, file_type = identify(file.read(HEAD_BYTES))
        if file_format.stays_in_storage:
            return Job(file_format.extractor, b"", file_type, size, limits, is_stored=True)
        needed = file_format.bytes_needed(size, limits)
        file.seek(0)
        start = path.resolve() if needed >= size > BLOCK_BYTES else file.read(needed)
    return Job(
        file_format.extractor, start, file_type, size, limits, folder if file_format.is_streamed else None
    )


def _run(sandbox: Sandbox, job: Job, files: _LocalFiles | None = None) -> tuple[ViewSet, Rendition]:
    view_sets: list[ViewSet] = []
    try:
        rendition = sandbox.run(
            job, _OWNER, view_sets.append, lambda: None, storage=files if job.is_stored else None
        )
    except (Undecodable, JobStopped, FormatBug) as failure:
        views, salvaged = (
            (failure.views, failure.rendition) if isinstance(failure, Undecodable) else ((), None)
        )
        # The last line of a traceback says what went wrong.
        cause = failure.cause if isinstance(failure, JobStopped) else str(failure).strip().splitlines()[-1]
        view_set = ViewSet(views, len(views), Coverage.UNDECODABLE, cause=cause)
        return view_set, salvaged or Extraction.undecodable(job.file_type).render()
    return view_sets[0], rendition


def _metadata_in(sandbox: Sandbox, like: Job, path: Path, folder: Path) -> list[str]:
    size = min(path.stat().st_size, MAX_INSPECTED_BYTES)
    job = Job(f"{metadata.__name__}:extract", path.resolve(), like.file_type, size, like.limits, folder)
    return [str(view.content) for view in _run(sandbox, job)[0].views]


def _sized(rendition: Rendition) -> StoredCopy | None:
    """Return only the copy's size, which outlasts its folder."""
    return None if rendition.size is None else StoredCopy(rendition.size)
