"""A backup's folder: its catalog, and one file for each distinct content, named by its SHA-256."""

import hashlib
import os
import secrets
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from airlock_cli.backup.catalog import Catalog, CopiedBlob
from devkit.errors import CommandError


class Folder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._catalog, self._draft = path / "catalog.sqlite", path / "unfinished.sqlite"
        self._contents = path / "contents"

    @property
    def has_backup(self) -> bool:
        return self._catalog.exists()

    def read(self) -> "closing[Catalog]":
        """Return a temporary copy of the catalog of the last finished backup."""
        if not self.has_backup:
            raise CommandError(f"{self.path} holds no finished backup.")
        return closing(Catalog.copy_of(self._catalog))

    @contextmanager
    def updating(self) -> Iterator[Catalog]:
        """Give a draft of the catalog. The last backup stays whole until the block has ended without error.

        The draft of a backup that was interrupted is taken up again, with the blobs that it had copied.
        """
        if self._contents.exists() and not (self.has_backup or self._draft.exists()):
            raise CommandError(f"{self._contents} is not part of a backup. Choose an empty folder.")
        self.path.mkdir(mode=0o700, parents=True, exist_ok=True)
        with self._locked():
            is_copy_needed = self.has_backup and not self._draft.exists()
            draft = Catalog.copy_of(self._catalog, self._draft) if is_copy_needed else Catalog(self._draft)
            self._draft.chmod(0o600)
            self._contents.mkdir(mode=0o700, exist_ok=True)
            with closing(draft):
                try:
                    yield draft
                finally:
                    draft.commit()
            self._draft.replace(self._catalog)
            self._remove_unused_contents()

    def store(self, chunks: Iterable[bytes]) -> str:
        """Keep these bytes, and return their SHA-256."""
        digest, partial = hashlib.sha256(), self._contents / f"partial-{secrets.token_hex(8)}"
        with partial.open("wb") as file:
            for chunk in chunks:
                digest.update(chunk)
                file.write(chunk)
            file.flush()
            os.fsync(file.fileno())
        target = self._file(digest.hexdigest())
        target.parent.mkdir(exist_ok=True)
        partial.replace(target)
        return digest.hexdigest()

    def holds(self, blob: CopiedBlob) -> bool:
        with suppress(FileNotFoundError):
            return self._file(blob.sha256).stat().st_size == blob.size
        return False

    def verified_file(self, blob: CopiedBlob) -> Path | None:
        """Return the file with this blob's bytes, or None if it is missing or damaged."""
        path = self._file(blob.sha256)
        with suppress(FileNotFoundError), path.open("rb") as file:
            if hashlib.file_digest(file, "sha256").hexdigest() == blob.sha256:
                return path
        return None

    @contextmanager
    def _locked(self) -> Iterator[None]:
        try:
            held = FileLock(self.path / "lock").acquire(blocking=False)
        except Timeout:
            raise CommandError(f"Another backup is writing to {self.path}.") from None
        with held:
            yield

    def _remove_unused_contents(self) -> None:
        with closing(Catalog(self._catalog)) as catalog:
            for path in self._contents.rglob("*"):
                if path.is_file() and not catalog.uses_content(path.name):
                    path.unlink()

    def _file(self, sha256: str) -> Path:
        return self._contents / sha256[:2] / sha256
