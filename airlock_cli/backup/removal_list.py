"""The file that `restore --without` reads: ids to leave out, and lines that say what else has changed."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self, TypeVar, cast

from pydantic import ValidationError

from devkit.errors import CommandError
from shared.formats.text import as_text
from shared.uploads.restrictions import KINDS, PREFIX, Restriction

R = TypeVar("R", bound=Restriction)

_ID = re.compile(r"\b(?:[0-9a-f]{32}){1,2}\b")
_RESTRICTION = re.compile(
    rf"{PREFIX}({'|'.join(each.word for each in KINDS)}|\w+ id=)((?: +\w+=[\w.:%~-]*)*)"
)
_KIND_OF_WORD = {each.word: each for each in KINDS}
_LONGEST_BYTE_ORDER_MARK = 4


@dataclass
class RemovalList:
    """The order of its lines means nothing, so several lists can be joined."""

    ids: set[str] = field(default_factory=set)
    _restrictions: dict[type[Restriction], list[Restriction]] = field(
        default_factory=lambda: defaultdict(list)
    )

    @classmethod
    def read(cls, file: Path) -> Self:
        """Read a text file, whatever stands around the ids and the lines, so that an exported log will do."""
        content, listed = file.read_bytes(), cls()
        text = as_text(content)
        if not text and len(content) > _LONGEST_BYTE_ORDER_MARK:
            raise CommandError(f"{file} is not text. Save it as CSV, or with one id on each line.")
        for number, line in enumerate(text.splitlines(), 1):
            try:
                for word, fields in _RESTRICTION.findall(line):
                    listed.add(_KIND_OF_WORD[word].parse(fields))
            except (KeyError, ValidationError):
                raise CommandError(
                    f"Line {number} of {file} is cut short, edited, or from a newer release. Make the list "
                    "again, and leave its lines as they are."
                ) from None
            # The ids in a restriction are not those of removed files.
            listed.ids.update(_ID.findall(_RESTRICTION.sub(" ", line).lower()))
        return listed

    def add(self, *restrictions: Restriction) -> None:
        for each in restrictions:
            self._restrictions[type(each)].append(each)

    def every(self, kind: type[R]) -> list[R]:
        return cast("list[R]", self._restrictions[kind])

    def latest(
        self,
        kind: type[R],
        order: Callable[[R], Any],
        subject: Callable[[R], Hashable] = lambda each: each.id,
    ) -> dict[Hashable, R]:
        """Return the last line of this kind about each subject."""
        return {subject(each): each for each in sorted(self.every(kind), key=order)}

    def lines(self) -> list[str]:
        return sorted({*self.ids, *(str(each) for kind in KINDS for each in self.every(kind))})

    def digest(self) -> str:
        return hashlib.sha256("\n".join(self.lines()).encode()).hexdigest()
