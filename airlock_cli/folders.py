"""Finds the files in a folder that a person would call its contents."""

import os
from collections.abc import Callable, Iterator
from pathlib import Path

# What Windows and macOS leave in a folder, besides names that start with a dot.
SYSTEM_NAMES = {"thumbs.db", "desktop.ini", "__macosx"}


def files_in(folder: Path, on_error: Callable[[Path, str], object]) -> Iterator[Path]:
    """Yield the files at any depth, in the order of their names, less hidden ones and the system's own.

    `on_error` is given each path that is left out for another cause, and that cause.
    """
    try:
        with os.scandir(folder) as entries:
            names = sorted(entry.name for entry in entries)
    except OSError as error:
        on_error(folder, str(error.strerror))
        return
    for name in names:
        path = folder / name
        if name.startswith(".") or name.lower() in SYSTEM_NAMES:
            continue
        if path.is_symlink():
            on_error(path, "This is a symbolic link, which could lead out of the folder.")
        elif path.is_dir():
            yield from files_in(path, on_error)
        else:
            yield path
