"""Keeps the data of a text's `data:` addresses out of the text.

The data is most of a large document, and none of it is markup. So the middle of each long run of it, its
*payload*, is replaced by a short *marker* before the request's JSON is parsed. A payload stays where it is,
in the request's body or in a blob, escaped as JSON has it, and is read in pieces when it is needed.
"""

import hashlib
import re
import secrets
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from io import BytesIO
from typing import Annotated, Self

from pydantic import Field, TypeAdapter
from pydantic_core import to_json

from shared.imports.json_strings import end_of_run
from shared.settings import MIB

# Markers are random and are never shown, so no text can hold one by chance or by design.
MARKER = re.compile(rb"zcut[0-9a-f]{60}")
MARKER_BYTES = 64
# So much of an address is shown in a list. Its end stays too, since that may be the `--` of a comment's end.
KEPT_AT_START, _KEPT_AT_END = 200, 16
PIECE_BYTES = MIB

# PHP escapes `/`, .NET `+`, and Gson `=`.
_ESCAPED = rb"\\/|\\u00(?:2[bBfF]|3[dD])"
_DIGIT = rb"[\w+/=%.~-]"
_WRAP = rb"(?:\\r)?\\n(?=[A-Za-z0-9+/]{60}|(?:[A-Za-z0-9+/]|\\/|\\u002[bBfF]){60})"
_START = re.compile(
    rb":(?<=(?i:data):)(?:[\w/+.;=-]|%b){0,200}+,(?:%b|%b|%b){%d}+"
    % (_ESCAPED, _DIGIT, _ESCAPED, _WRAP, KEPT_AT_START)
)
_ON_ONE_LINE = re.compile(rb"(?:%b++|%b)*+" % (_DIGIT, _ESCAPED))
_ON_ANY_LINES = re.compile(rb"(?:%b++|%b|%b)*+" % (_DIGIT, _ESCAPED, _WRAP))
_LINE_END = re.compile(_WRAP)
_ESCAPE_AT_END = re.compile(rb"\\(?:u.{0,3})?\Z")
_LONGEST_ESCAPE = 6
_UTF_8 = TypeAdapter(bytes)

Span = tuple[int, int]
# Takes the start and the length of a range.
Read = Callable[[int, int], bytes]


def _nowhere(start: int, length: int) -> bytes:
    raise ValueError("The payload has not been told where it is.")


@dataclass
class Payload:
    # These two are of the escaped bytes.
    sha256: str
    size: int
    characters: int
    line_ends: int
    read: Annotated[Read, Field(exclude=True)] = field(default=_nowhere, compare=False, repr=False)
    start: Annotated[int, Field(exclude=True)] = field(default=0, compare=False)


@dataclass(frozen=True)
class Text:
    """A text in UTF-8, and the payload of each marker in it."""

    content: bytes
    payloads: Mapping[str, Payload] = field(default_factory=dict)

    @classmethod
    def of(cls, text: str) -> Self:
        json = to_json(text)
        content, payloads = cut(json, payloads_in(json, 0, len(json)), (0, len(json)))
        return cls(_UTF_8.validate_json(content), payloads)

    @classmethod
    def in_json(cls, json: bytes, spans: Iterable[Span], string: Span) -> Self:
        """Return the string that lies between two quotes. Raise `ValueError` if it is malformed."""
        content, payloads = cut(json, spans, (string[0] - 1, string[1] + 1))
        return cls(_UTF_8.validate_json(content), payloads)

    def markers(self) -> Iterator[tuple[re.Match[bytes], str]]:
        found = ((each, each[0].decode()) for each in MARKER.finditer(self.content if self.payloads else b""))
        return ((match, marker) for match, marker in found if marker in self.payloads)

    @property
    def size(self) -> int:
        """The length of the whole text, in bytes."""
        return len(self.content) + sum(
            self.payloads[marker].characters - MARKER_BYTES for _, marker in self.markers()
        )

    @property
    def fingerprint(self) -> bytes:
        """The text with a hash for each marker, which is the same whenever the same request is sent."""
        return self._renamed({marker: payload.sha256 for marker, payload in self.payloads.items()})

    def with_markers_of(self, earlier: Mapping[str, Payload]) -> "Text":
        """Return the same text, in which a payload that is among the earlier ones has its earlier marker."""
        known = {payload.sha256: marker for marker, payload in earlier.items()}
        names = {marker: known.get(payload.sha256, marker) for marker, payload in self.payloads.items()}
        return Text(self._renamed(names), {names[marker]: each for marker, each in self.payloads.items()})

    def pieces(self) -> Iterator[bytes]:
        """Yield the whole text."""
        position = 0
        for match, marker in self.markers():
            yield self.content[position : match.start()]
            yield from _unescaped(piece for _, piece in escaped_pieces({marker: self.payloads[marker]}))
            position = match.end()
        yield self.content[position:]

    def first(self, length: int) -> str:
        """Return the start of the whole text, up to so many characters."""
        start, most_bytes = bytearray(), 4 * length
        for piece in self.pieces():
            start += piece[:most_bytes]
            if len(start) >= most_bytes or len(start.decode(errors="ignore")) >= length:
                break
        return start.decode(errors="ignore")[:length]

    def as_json(self, before: bytes, after: bytes) -> bytes:
        """Return the whole text as a JSON string between two other parts, holding it only once."""
        escaped, result, position = Text(to_json(self.content), self.payloads), BytesIO(), 0
        gaps: dict[str, list[int]] = defaultdict(list)
        parts, offset = [(0, before)], len(before)
        for match, marker in escaped.markers():
            parts.append((offset, escaped.content[position : match.start()]))
            offset += match.start() - position
            gaps[marker].append(offset)
            offset, position = offset + self.payloads[marker].size, match.end()
        parts.append((offset, escaped.content[position:] + after))
        # From the end, so that the buffer gets its full size at once.
        for offset, part in reversed(parts):
            result.seek(offset)
            result.write(part)
        for marker, piece in escaped_pieces(
            {name: each for name, each in self.payloads.items() if name in gaps}
        ):
            for offset in gaps[marker]:
                result.seek(offset)
                result.write(piece)
            gaps[marker] = [offset + len(piece) for offset in gaps[marker]]
        return result.getvalue()

    def _renamed(self, names: Mapping[str, str]) -> bytes:
        return MARKER.sub(
            lambda found: names.get(found[0].decode(), found[0].decode()).encode(), self.content
        )


def payloads_in(json: bytes, start: int, end: int) -> Iterator[Span]:
    """Find the payloads in a JSON string. Wrapped data keeps a line end, which may decide what it is."""
    while found := _START.search(json, start, end):
        runs = [(found.end(), end_of_run(_ON_ONE_LINE, json, found.end(), end))]
        if line_end := _LINE_END.match(json, runs[0][1], end):
            runs.append((line_end.end(), end_of_run(_ON_ANY_LINES, json, line_end.end(), end)))
        for first, last in runs:
            if last - first > 2 * MARKER_BYTES:
                yield first, _before_any_escape(json, last - _KEPT_AT_END)
        # The run may end in the name of the next address's scheme, which is among the bytes that are kept.
        start = runs[-1][1]


def cut(
    json: bytes, spans: Iterable[Span], within: Span, read: Read | None = None
) -> tuple[bytes, dict[str, Payload]]:
    """Return a range of some JSON with a marker for each span, and the payloads.

    These are read from the JSON itself, unless `read` gives it from elsewhere.
    """
    view, result, position = memoryview(json), BytesIO(), within[0]
    read = read or (lambda start, length: json[start : start + length])
    markers: dict[str, str] = {}
    payloads: dict[str, Payload] = {}
    for start, end in spans:
        sha256 = hashlib.sha256(view[start:end]).hexdigest()
        if sha256 not in markers:
            markers[sha256] = f"zcut{secrets.token_hex(30)}"
            size, line_ends = end - start, json.count(b"\\n", start, end)
            characters = unescaped_length(json, start, end)
            payloads[markers[sha256]] = Payload(sha256, size, characters, line_ends, read, start)
        result.write(view[position:start])
        result.write(markers[sha256].encode())
        position = end
    result.write(view[position : within[1]])
    return result.getvalue(), payloads


def unescaped_length(json: bytes, start: int, end: int) -> int:
    """Return the length of a payload. For any other part of a string, this may be too low."""
    if json.find(b"\\", start, end) < 0:
        return end - start
    return end - start - json.count(b"\\", start, end) - 4 * json.count(b"\\u", start, end)


def escaped_pieces(payloads: Mapping[str, Payload]) -> Iterator[tuple[str, bytes]]:
    """Yield each payload in turn, with its marker. Those that lie together are fetched in one call."""
    ends: dict[Read, int] = defaultdict(int)
    for payload in payloads.values():
        ends[payload.read] = max(ends[payload.read], payload.start + payload.size)
    fetched: dict[Read, tuple[int, bytes]] = {}
    for marker, payload in payloads.items():
        position, end = payload.start, payload.start + payload.size
        while position < end:
            start, content = fetched.get(payload.read, (0, b""))
            if not start <= position < start + len(content):
                start = position
                content = payload.read(start, min(PIECE_BYTES, ends[payload.read] - start))
                fetched[payload.read] = start, content
            piece = content[position - start : end - start]
            position += len(piece)
            yield marker, piece


def _unescaped(pieces: Iterable[bytes]) -> Iterator[bytes]:
    rest = b""
    for piece in pieces:
        escaped = rest + piece
        end = _before_any_escape(escaped, len(escaped))
        yield _UTF_8.validate_json(b'"%b"' % escaped[:end])
        rest = escaped[end:]


def _before_any_escape(json: bytes, end: int) -> int:
    """Move the end of a part of a payload back, if it would split an escape."""
    split = _ESCAPE_AT_END.search(json, max(0, end - _LONGEST_ESCAPE), end)
    return split.start() if split else end
