"""Writes a child's answer as plain data: a line of JSON, which is its outline, and then its contents.

In the outline, `{"$bytes": 5}`, `{"$str": 5}` and `{"$path": 5}` each stand for the next five bytes of the
contents. So a large picture is never copied or escaped, and an outline is always short.
"""

import json
from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from pathlib import Path
from typing import IO, Any

from shared.formats.sandbox.messages import Answer

# A damaged file's names can hold halves of surrogate pairs.
TEXT_ERRORS = "surrogatepass"


def write_answer(pipe: IO[bytes], answer: Answer) -> None:
    contents: list[bytes] = []
    outline = json.dumps([type(answer).__name__, _outline(answer, contents)], default=_plain_number)
    pipe.writelines([outline.encode(), b"\n", *contents])
    pipe.flush()


def _outline(value: object, contents: list[bytes]) -> object:
    if isinstance(value, bytes):
        contents.append(value)
        return {"$bytes": len(value)}
    if isinstance(value, str | Path):
        contents.append(str(value).encode(errors=TEXT_ERRORS))
        return {"$str" if isinstance(value, str) else "$path": len(contents[-1])}
    if is_dataclass(value):
        return {each.name: _outline(getattr(value, each.name), contents) for each in fields(value)}
    if isinstance(value, Mapping):
        return {key: _outline(item, contents) for key, item in value.items()}
    if isinstance(value, list | tuple | frozenset):
        items = [_outline(item, contents) for item in value]
        return {"$tuple": items} if isinstance(value, tuple) else items
    return value


def _plain_number(value: Any) -> object:
    """Convert one of numpy's."""
    return value.item()
