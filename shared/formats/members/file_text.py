"""Gathers one file's text. The lists get all of it, and the classifiers what is worth paying for."""

import math
from typing import NamedTuple

from shared.formats.members.budget import MemberBudget
from shared.formats.model import MIB, CompressedText, Limits, View
from shared.formats.text import (
    PASSAGE_LENGTH,
    PASSAGE_OVERLAP,
    longest_text,
    normalised,
    passages,
    without_invisibles,
)
from shared.formats.text.language import DistinctLanguage

# Up to this, a text costs so little that it is sent as it stands.
LONGEST_TEXT_SENT_WHOLE = 5 * PASSAGE_LENGTH
# Prose has few repeats, and is better judged with each sentence in its place.
_MOST_DISTINCT_SHARE = 0.5
# It shows a moderator what kind of table this is, and gives even one of bare numbers a view.
_OPENING_LENGTH = 1000


class GatheredText(NamedTuple):
    passages: list[View]
    passages_left_out: int
    for_lists: list[CompressedText]


class _Buffer:
    def __init__(self) -> None:
        self._lines: list[str] = []
        self.length = 0

    def add(self, text: str) -> None:
        self._lines.append(text)
        self.length += len(text) + 1

    def take(self) -> str:
        text, self._lines, self.length = "\n".join(self._lines), [], 0
        return text


class FileText:
    def __init__(self, limits: Limits, budget: MemberBudget) -> None:
        self._longest, self._budget = longest_text(limits), budget
        self._new, self._new_numbers, self._start = _Buffer(), _Buffer(), _Buffer()
        self._distinct = DistinctLanguage()
        self._whole: list[CompressedText] = []
        self._numbers: list[CompressedText] = []
        self._length = self._left_out = 0
        self._end_of_last_piece = ""

    @property
    def is_full(self) -> bool:
        return self._distinct.length > self._longest or self._budget.text_left < 0

    def add(self, text: str) -> None:
        if self.is_full:
            self._left_out += len(text)
        elif text:
            self._new.add(text)
            if self._new.length >= MIB:
                self._take_piece()

    def add_number(self, number: str) -> None:
        if self.is_full:
            self._left_out += len(number)
        else:
            self._new_numbers.add(number)
            if self._new_numbers.length >= MIB:
                self._take_numbers()

    def gathered(self) -> GatheredText:
        self._take_numbers()
        if self._length + self._new.length <= LONGEST_TEXT_SENT_WHOLE:
            return GatheredText(passages(self._new.take()), _passages_in(self._left_out), self._numbers)
        self._take_piece()
        start = self._start.take()
        if self._distinct.length > _MOST_DISTINCT_SHARE * self._length:
            left_out = self._left_out + max(0, self._length - len(start))
            return GatheredText(passages(start), _passages_in(left_out), self._numbers)
        distinct = passages("\n".join([start[:_OPENING_LENGTH], *self._distinct.cells]))
        return GatheredText(distinct, _passages_in(self._left_out), self._whole + self._numbers)

    def _take_piece(self) -> None:
        piece = without_invisibles(self._new.take())
        self._length += len(piece)
        self._distinct.add(piece)
        if self._start.length <= self._longest:
            self._start.add(piece)
        # A listed phrase may run on from one line to the next.
        piece = self._end_of_last_piece + normalised(piece) + "\n"
        self._whole.append(self._compressed("whole text", piece))
        self._end_of_last_piece = piece[-PASSAGE_OVERLAP:]

    def _take_numbers(self) -> None:
        if self._new_numbers.length:
            self._numbers.append(self._compressed("numbers", self._new_numbers.take()))

    def _compressed(self, label: str, text: str) -> CompressedText:
        compressed = CompressedText.of(label, text)
        self._budget.text_left -= len(text)
        # It is copied once more on its way to the host.
        self._budget.hold_memory(2 * len(compressed.content))
        self._budget.reserve_memory(0)
        return compressed


def _passages_in(characters: int) -> int:
    return math.ceil(characters / PASSAGE_LENGTH)
