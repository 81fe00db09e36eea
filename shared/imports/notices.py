"""What an import tells its caller besides the links: the addresses that it left alone, and its warnings."""

import re
from array import array
from bisect import bisect_right
from enum import StrEnum
from functools import cached_property
from itertools import accumulate

from shared.imports.embedded import Text
from shared.records.record import Stored

# Of each sort. A text within its limit can name 700,000 pictures, and nobody would read that list.
MOST_NOTICES = 10_000
_LINE_END = re.compile(rb"\r\n?|\n")


class SkipCode(StrEnum):
    RELATIVE_ADDRESS = "relative_address"
    OTHER_SITE = "other_site"
    OUTSIDE_PREFIX = "outside_prefix"
    NO_CONVERTER = "no_converter"
    WEB_PAGE = "web_page"
    EMBEDDED_DOWNLOAD = "embedded_download"
    UNKNOWN_SCHEME = "unknown_scheme"
    NOT_A_LINK = "not_a_link"
    INDENTED = "indented"


class WarningCode(StrEnum):
    ALIGNED_TABLE = "aligned_table"
    DEAD_LINK = "dead_link"
    TOO_MANY = "too_many"


REASONS = {
    SkipCode.RELATIVE_ADDRESS: (
        "The address is relative. Send the file with the document, or give the document's folder on the "
        "converter as base."
    ),
    SkipCode.OTHER_SITE: "It is on another site, and stays hot-linked, unjudged. Set remote to import it.",
    SkipCode.OUTSIDE_PREFIX: (
        "The address is outside the converter's folder for this document. Send the file with the document, "
        "or correct the address."
    ),
    SkipCode.NO_CONVERTER: (
        "This app has no converter to fetch it from. Send the file with the document, or set "
        "DOC_CONVERT_BASE_URL."
    ),
    SkipCode.WEB_PAGE: (
        "It leads to a page, which would not open as an imported file. Publish the page, and link to that."
    ),
    SkipCode.EMBEDDED_DOWNLOAD: (
        "A data: address is imported only as a picture, a video or a sound. Save the file, and link to that."
    ),
    SkipCode.UNKNOWN_SCHEME: "Airlock cannot fetch this sort of address. Save the file, and link to that.",
    SkipCode.NOT_A_LINK: (
        "It is not written as a link, or its address is in doubt. To import it, write ![text](<address>)."
    ),
    SkipCode.INDENTED: (
        "It is indented by four spaces, which makes it code, so it stays as it is. pandoc does that under "
        "lettered steps and definitions. To import it, convert with --to gfm, or remove the indent."
    ),
}
MISALIGNED = (
    "This table is aligned by column, and a new address pushes this row out of line. Convert the document "
    "with pipe tables, as pandoc does with --to gfm, and import that."
)
DEAD = (
    "{address} leads to a file that cannot be copied: it is deleted, not approved, or not shared with "
    "you. Put the original address back, and import again."
)


class Skipped(Stored):
    source: str
    line: int
    code: SkipCode
    path: str | None = None

    @property
    def reason(self) -> str:
        return REASONS[self.code]


class LineWarning(Stored):
    line: int
    code: WarningCode
    message: str


class Notices:
    """Collects the notices about one text. An address is named once, at the first place where it is used."""

    def __init__(self, text: Text) -> None:
        self._text = text
        self._skipped: dict[tuple[str, SkipCode], Skipped] = {}
        self._warnings: dict[tuple[int, WarningCode, str], LineWarning] = {}
        self._overflow: LineWarning | None = None

    @property
    def skipped(self) -> list[Skipped]:
        return sorted(self._skipped.values(), key=lambda each: each.line)

    @property
    def warnings(self) -> list[LineWarning]:
        return sorted(filter(None, [*self._warnings.values(), self._overflow]), key=lambda each: each.line)

    def skip(self, offset: int, source: str, code: SkipCode, path: str | None = None) -> None:
        if len(self._skipped) >= MOST_NOTICES:
            self._cut_short(offset)
        elif (source, code) not in self._skipped:
            self._skipped[source, code] = Skipped(
                source=source, line=self._line(offset), code=code, path=path
            )

    def warn(self, offset: int, code: WarningCode, message: str) -> None:
        if len(self._warnings) >= MOST_NOTICES:
            self._cut_short(offset)
        else:
            line = self._line(offset)
            self._warnings[line, code, message] = LineWarning(line=line, code=code, message=message)

    def _cut_short(self, offset: int) -> None:
        message = "There is too much to report, so the lists are incomplete from here on. Split the document."
        self._overflow = self._overflow or LineWarning(
            line=self._line(offset), code=WarningCode.TOO_MANY, message=message
        )

    def _line(self, offset: int) -> int:
        markers, line_ends_in_payloads = self._payloads
        return (
            bisect_right(self._line_ends, offset) + line_ends_in_payloads[bisect_right(markers, offset)] + 1
        )

    @cached_property
    def _payloads(self) -> tuple[list[int], list[int]]:
        """Return where each marker ends, and how many line ends the first so many of them stand for."""
        markers = list(self._text.markers())
        line_ends = (self._text.payloads[marker].line_ends for _, marker in markers)
        return [match.end() for match, _ in markers], list(accumulate(line_ends, initial=0))

    @cached_property
    def _line_ends(self) -> "array[int]":
        return array("L", (end.end() for end in _LINE_END.finditer(self._text.content)))
