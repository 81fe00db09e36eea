"""Finds the documents in a folder, and the files that lie beside a document."""

import hashlib
import os
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

from airlock_cli.folders import SYSTEM_NAMES
from airlock_client import models
from devkit.errors import CommandError

DOCUMENT_ENDINGS = (".md", ".markdown")
# Besides hidden files and folders.
_NOT_CONTENT = {*SYSTEM_NAMES, "node_modules"}


class NotSendable(Exception):
    """Its message says why, and what to do about it."""


@dataclass(frozen=True)
class LocalFile:
    location: Path
    # What the API is told: the path as the document names it, the size and the SHA-256.
    declared: models.LocalFile


@dataclass(frozen=True)
class Disk:
    """Reads nothing outside a document's own folder, except inside `root`."""

    root: Path | None = None

    def documents_in(self, folder: Path, out: Path) -> Iterator[Path]:
        """Yield the documents at any depth, but not those that an earlier run has written under `out`."""
        found = _files_in(folder, out, _refuse_folder)
        return (path for path in found if path.name.lower().endswith(DOCUMENT_ENDINGS))

    def other_files(self, folders: Iterable[Path], used: Iterable[Path], out: Path) -> Iterator[Path]:
        """Yield the folders' files that are not among the `used`, and then any folder that cannot be read."""
        seen = set(map(_real, used))
        errors: list[OSError] = []
        files = chain.from_iterable(_files_in(folder, out, errors.append) for folder in folders)
        for path in chain(files, (Path(error.filename) for error in errors)):
            if (real := _real(path)) not in seen:
                seen.add(real)
                yield path

    def may_read(self, folder: Path, location: Path) -> bool:
        """Return whether a file is inside the folder or the root, once every link has been followed."""
        return any(_real(location).is_relative_to(_real(each)) for each in (folder, self.root) if each)

    def file_beside(self, document: Path, path: str) -> LocalFile:
        if "\0" in path:
            raise NotSendable("No file can have this name. Correct the address.")
        location = document.parent / path
        if self.root and path.startswith("/") and not self.may_read(document.parent, location):
            location = self.root / path.lstrip("/")  # As on a site, whose addresses start at its top.
        if not self.may_read(document.parent, location):
            raise NotSendable(
                "It is outside the document's folder, so it was not read. Allow it with --root."
            )
        try:
            if not location.is_file():
                raise NotSendable("There is no such file. Put it there, or correct the address.")
            with location.open("rb") as file:
                sha256 = hashlib.file_digest(file, "sha256").hexdigest()
                return LocalFile(_real(location), {"path": path, "size": file.tell(), "sha256": sha256})
        except OSError as error:
            raise NotSendable(f"It cannot be read: {error.strerror}.") from None


def _files_in(folder: Path, out: Path, on_error: Callable[[OSError], object]) -> Iterator[Path]:
    def content(names: list[str]) -> list[str]:
        return sorted(name for name in names if not (name.startswith(".") or name.lower() in _NOT_CONTENT))

    for parent, folders, names in os.walk(folder, onerror=on_error):
        folders[:] = [name for name in content(folders) if _real(parent, name) != _real(out)]
        yield from (Path(parent, name) for name in content(names))


def _refuse_folder(error: OSError) -> None:
    """Stop the search, since its documents would otherwise be left out in silence."""
    raise CommandError(f"{error.filename} cannot be read: {error.strerror}.")


def _real(*parts: str | Path) -> Path:
    """Follow every link. Unlike `Path.resolve`, this raises nothing for a loop of links."""
    return Path(os.path.realpath(Path(*parts)))
