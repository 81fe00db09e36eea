"""Reads what `answers` writes, from a child that a file may have taken over."""

import json
import math
from functools import cache
from pathlib import Path
from typing import IO, Any, get_args

from pydantic import TypeAdapter, ValidationError

from shared.formats.model import MIB
from shared.formats.sandbox.answers import TEXT_ERRORS
from shared.formats.sandbox.failures import BadAnswer
from shared.formats.sandbox.messages import Answer

# The hashes of 20,000 members take 280 KB of it, and those of a picture 250 bytes.
LONGEST_OUTLINE = MIB
_LARGEST_NUMBER = 2**63

_KINDS = {kind.__name__: kind for kind in get_args(Answer)}


class AnswerReader:
    def __init__(self, pipe: IO[bytes]) -> None:
        self._pipe, self._most_bytes = pipe, 0
        self.length = 0
        """That of the answer's contents, as far as they have been announced."""

    def read(self, most_bytes: int) -> Answer:
        """Return the next answer. This raises `BadAnswer`, or `EOFError` if the child has gone."""
        self._most_bytes, self.length = most_bytes, 0
        outline = self._pipe.readline(LONGEST_OUTLINE)
        if not outline.endswith(b"\n"):
            raise BadAnswer("its outline is too long") if len(outline) == LONGEST_OUTLINE else EOFError
        try:
            name, values = json.loads(
                outline,
                object_hook=self._filled_in,
                parse_int=lambda text: int(_checked(int(text))),
                parse_float=lambda text: _checked(float(text)),
                parse_constant=lambda _: _checked(math.nan),
            )
            answer: Answer = _schema_of(_KINDS[name]).validate_python(values)
        except ValidationError as error:
            raise BadAnswer(f"it is no {error.title}") from None
        except (ValueError, TypeError, KeyError, RecursionError):
            raise BadAnswer("it is not an answer") from None
        return answer

    def _filled_in(self, values: dict[str, Any]) -> object:
        match values:
            case {"$bytes": int(length)}:
                return self._take(length)
            case {"$str": int(length)}:
                return self._take(length).decode(errors=TEXT_ERRORS)
            case {"$path": int(length)}:
                return Path(self._take(length).decode(errors=TEXT_ERRORS))
            case {"$tuple": list(items)}:
                return tuple(items)
        return values

    def _take(self, length: int) -> bytes:
        if self.length + length > self._most_bytes:
            raise BadAnswer("it is too large")
        self.length += length
        if len(content := self._pipe.read(length)) < length:
            raise EOFError
        return content


def _checked(number: float) -> float:
    """No count, size or duration is negative, or too large to store."""
    if not 0 <= number < _LARGEST_NUMBER:
        raise ValueError
    return number


@cache
def _schema_of(kind: type) -> TypeAdapter[Any]:
    return TypeAdapter(kind)
