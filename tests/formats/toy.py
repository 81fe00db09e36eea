"""A toy format, whose files say what the extractor should do. Sandbox children import it."""

import ctypes
import os
import time
from pathlib import Path

from shared.formats.model import (
    MIB,
    Coverage,
    Extraction,
    FileType,
    Format,
    Rendition,
    Undecodable,
    View,
    ViewSet,
)

SIGNATURE = b"TOY\0"
TOY = FileType("application/x-toy", ".toy", "toy")


def toy(text, *, before_views="nothing", before_copy="nothing", argument=""):
    """Return a toy file with one passage. The keywords name what the extractor does at each point."""
    return SIGNATURE + "\n".join([text, before_views, before_copy, str(argument)]).encode()


def extract(source):
    text, before_views, before_copy, argument = source.content.removeprefix(SIGNATURE).decode().split("\n")
    # A child may write only in its own folder.
    actions = ACTIONS | {
        "spin": lambda name: _spin(name and source.folder / name),
        "wait": lambda name: _wait_while_exists(source.folder / name),
        "fill": lambda _: _fill(source.folder / "endless"),
        "find the disk full if exists": lambda path: (
            Path(path).exists() and source.allowance.report_full_disk()
        ),
        "ask for an hour and spin": lambda _: source.allowance.extend_deadline(3600) or _spin(None),
    }

    def render():
        actions[before_copy](argument)
        if before_copy == "serve":
            return Rendition(Path(argument), "text/plain", ".txt")
        return Rendition(f"{text.upper()} {os.getpid()}".encode(), "text/plain", ".txt")

    actions[before_views](argument)
    return Extraction(ViewSet([View("toy passage", text)], 1, Coverage.COMPLETE), render)


def _refuse(_):
    raise Undecodable("the toy is broken")


def _grow(_):
    held = []
    while True:
        held.append(b"x" * MIB)


def _fill(path):
    """Take the disk's room without using the disk."""
    with path.open("wb") as file:
        file.truncate(1024 * MIB)
    _wait_while_exists(path.with_name("pid"))


def _take_for_a_while(size):
    """Hold this many MiB through several of the host's measurements."""
    held, until = b"x" * int(size) * MIB, time.process_time() + 0.2
    while held and time.process_time() < until:
        pass


def _spin(pid_file):
    """Hold the GIL for ever, as a decoder can."""
    if pid_file:
        Path(pid_file).write_text(str(os.getpid()))
    sum(iter(int, 1))


def _wait_while_exists(pid_file):
    Path(pid_file).write_text(str(os.getpid()))
    while Path(pid_file).exists():
        time.sleep(0.01)


ACTIONS = {
    "nothing": lambda _: None,
    "refuse": _refuse,
    "bug": lambda _: 1 / 0,
    "bug if exists": lambda path: Path(path).exists() and 1 / 0,
    "crash": lambda _: ctypes.string_at(0),
    "grow": _grow,
    "take for a while": _take_for_a_while,
    "serve": lambda _: None,
    "babble": lambda _: os.write(3, b"no answer\n"),
    "print": lambda _: os.write(1, b"a library's chatter"),
}

FORMAT = Format(
    lambda head: TOY if head.startswith(SIGNATURE) else None,
    lambda size, _: size,
    f"{__name__}:extract",
    is_streamed=True,
)
