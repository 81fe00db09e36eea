"""Tells language, which a classifier can judge, from numbers and stray characters, which only lists can."""

import re
import unicodedata

_LETTER = re.compile(r"[^\W\d_]")
# What stands between the cells of a table, the values of JSON and the fields of a log.
_CELL = re.compile(r'[^\n\r\t,;|"=<>\[\]{}]++')
# An id in hex, or a number, a time, a date or an address.
_NUMBER = re.compile(
    r"((?<![a-z\d])(?=[a-f-]{0,36}+\d)[\da-f]{4,}+(?:-[\da-f]{4,}+)*+(?![a-z])|\d++(?:[.:/-]\d++)*+)",
    re.IGNORECASE,
)
# These count as words, since an age can change what a sentence means.
_SMALL_NUMBERS = frozenset(map(str, range(20)))


def has_language(text: str) -> bool:
    """Tell whether there are three different letters, or two of Chinese, Japanese or Korean.

    The texture of a photo is often read as one character that repeats, such as "III" or "一一".
    """
    letters = [character for character in set(text) if character.isalpha()]
    return len(letters) >= 3 or sum(unicodedata.east_asian_width(each) == "W" for each in letters) >= 2


class DistinctLanguage:
    """Keeps each cell or line of a text that has words which no earlier one had between its numbers."""

    def __init__(self) -> None:
        self.cells: list[str] = []
        self.length = 0
        self._seen: set[int] = set()

    def add(self, text: str) -> None:
        for cell in dict.fromkeys(filter(_LETTER.search, _CELL.findall(text))):
            parts = _NUMBER.split(cell)
            keys = set(map(hash, parts[::2]))
            if not _SMALL_NUMBERS.isdisjoint(parts):
                places = (at for at in range(1, len(parts), 2) if parts[at] in _SMALL_NUMBERS)
                keys.update(hash(tuple(parts[at - 1 : at + 2])) for at in places)
            if not keys <= self._seen:
                self._seen |= keys
                self.cells.append(cell)
                self.length += len(cell) + 1
