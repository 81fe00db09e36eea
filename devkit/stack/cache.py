"""The cache that all stacks on a machine share."""

import os
import tempfile
from collections.abc import Callable
from pathlib import Path

from filelock import FileLock

from devkit.stack.progress import announced


def cache_folder() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "airlock"


def tool_folder(name: str, version: str) -> Path:
    """Return a tool's folder, which appears only when its installation has finished."""
    return cache_folder().resolve() / f"{name.lower()}-{version}"


def install_once(name: str, version: str, install: Callable[[Path], None]) -> Path:
    """Return a tool's folder, after installing it or waiting for another process to do so."""
    folder = tool_folder(name, version)
    if not folder.exists():
        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{folder}.lock"), tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
            if not folder.exists():
                with announced(name, folder):
                    draft = Path(scratch) / folder.name
                    draft.mkdir()
                    install(draft)
                    draft.rename(folder)
    return folder
