"""Finds the documents in a folder, and the files that lie beside a document."""

import hashlib
import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from airlock_client import models
from devkit.errors import CommandError

DOCUMENT_ENDINGS = (".md", ".markdown")
# Besides hidden folders. The first is what macOS adds to a ZIP.
_FOLDERS_OF_OTHERS = ("__MACOSX", "node_modules")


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
        for parent, folders, names in os.walk(folder, onerror=_refuse_folder):
            folders[:] = sorted(
                name
                for name in folders
                if not (
                    name.startswith(".") or name in _FOLDERS_OF_OTHERS or _real(parent, name) == _real(out)
                )
            )
            for name in sorted(names):
                if name.lower().endswith(DOCUMENT_ENDINGS) and not name.startswith("."):
                    yield Path(parent, name)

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


def _refuse_folder(error: OSError) -> None:
    """Stop the search, since its documents would otherwise be left out in silence."""
    raise CommandError(f"{error.filename} cannot be read: {error.strerror}.")


def _real(*parts: str | Path) -> Path:
    """Follow every link. Unlike `Path.resolve`, this raises nothing for a loop of links."""
    return Path(os.path.realpath(Path(*parts)))
