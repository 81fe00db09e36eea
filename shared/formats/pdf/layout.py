"""Looks at the bytes of a PDF that lie around its objects."""

import mmap
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

_OBJECT = rb"\d+\s+\d+\s+obj"
# The header may be followed by a comment of a few bytes that marks the file as binary.
_PLAIN_START = re.compile(rb"%PDF-\d\.\d\s+(?:%[^\r\n]{0,8}\s+)?" + _OBJECT)
_END_OF_AN_OBJECT = re.compile(
    rb"endobj\s*+(" + _OBJECT + rb"|(?:xref[\d\sfn]++trailer[^%]{0,2000}?)?startxref\s+\d+\s+%%EOF\s{0,2}\Z)?"
)


def may_be_signed(file: bytes | Path) -> bool:
    """A signature gives its own place in the file, so it is never compressed."""
    return contains(file, b"/ByteRange")


def contains(file: bytes | Path, wanted: bytes) -> bool:
    with _mapped(file) as content:
        return content.find(wanted) >= 0


def holds_only_objects(file: bytes | Path, count: int) -> bool:
    """Tell whether a file is a header, this many objects and one index, and nothing else."""
    with _mapped(file) as content:
        is_followed_well = [found.lastindex is not None for found in _END_OF_AN_OBJECT.finditer(content)]
        return bool(_PLAIN_START.match(content)) and is_followed_well == [True] * count


@contextmanager
def _mapped(file: bytes | Path) -> Iterator[bytes | mmap.mmap]:
    if isinstance(file, bytes):
        yield file
    else:
        with file.open("rb") as opened, mmap.mmap(opened.fileno(), 0, access=mmap.ACCESS_READ) as content:
            yield content
