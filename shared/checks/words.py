"""Holds a file whose name or text has one of the words that the site or a space lists."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import chain, islice, pairwise
from typing import TYPE_CHECKING

from shared.checks.model import KnownFile, ListCheck
from shared.formats.text import PASSAGE_OVERLAP
from shared.threads import Once
from shared.uploads.evidence import HIGHEST_SEVERITY, Finding

if TYPE_CHECKING:
    from shared.checks.matching.matcher import Matcher, Search

MOST_MARKS_IN_A_VIEW = 200
# The label of what was read in a picture, where a space may be missed or imagined.
_READ_IN_A_PICTURE = "text in "
_PART_OF_A_WORD = re.compile(r"\w{0,100}")


class WordsCheck(ListCheck):
    """One list of words. It is compiled when it is first searched for, and threads may share it."""

    name = "words"

    def __init__(self, words: Iterable[str]) -> None:
        self._words = list(words)
        self._matcher = Once(self._compile)

    @property
    def is_empty(self) -> bool:
        return not self._words

    def match(self, file: KnownFile) -> list[Finding]:
        """Return one finding for each word, in the first view that has it."""
        if file.is_trusted:
            return []
        # A Mac sends a file's name decomposed.
        name = ("name", unicodedata.normalize("NFC", file.name))
        return [
            Finding(
                check=self.name,
                category="word_list",
                severity=HIGHEST_SEVERITY,
                view=view,
                action="review",
                match=word,
            )
            for word, view in self._first_views(chain([name], file.extracts.texts())).items()
        ]

    def spans_in(self, view: str, text: str) -> list[tuple[int, int]]:
        """Return where the words stand in a passage, in order, as ranges that do not overlap."""
        if self.is_empty:
            return []
        matches = self._search().matches_in(text, may_be_misspaced=view.startswith(_READ_IN_A_PICTURE))
        merged: list[tuple[int, int]] = []
        for start, end in sorted(islice((s for each in matches for s in each.spans()), MOST_MARKS_IN_A_VIEW)):
            if merged and start < merged[-1][1]:
                start, end = merged[-1][0], max(end, merged.pop()[1])
            merged.append((start, end))
        return merged

    def _first_views(self, passages: Iterable[tuple[str, str]]) -> dict[str, str]:
        if self.is_empty:
            return {}
        search, views = self._search(), dict[str, str]()
        for view, text in _without_cut_words(passages):
            for matches in search.matches_in(text, may_be_misspaced=view.startswith(_READ_IN_A_PICTURE)):
                for word in matches.words():
                    views.setdefault(word, view)
        return views

    def _search(self) -> "Search":
        from shared.checks.matching.matcher import Search

        return Search(self._matcher())

    def _compile(self) -> "Matcher":
        from shared.checks.matching.matcher import Matcher

        return Matcher(self._words)


@lru_cache(maxsize=32)
def reused_check(words: tuple[str, ...]) -> WordsCheck:
    """Return the check for a short list, such as a space's, which is compiled once for many verdicts."""
    return WordsCheck(words)


def _without_cut_words(passages: Iterable[tuple[str, str]]) -> Iterator[tuple[str, str]]:
    """Drop the part of a word that is left where a text was split. The other passage has the whole word."""
    is_cut_before = False
    for (view, text), (_, following) in pairwise(chain(passages, [("", "")])):
        is_cut_after = len(following) > PASSAGE_OVERLAP and text.endswith(following[:PASSAGE_OVERLAP])
        start = _length_of_first_word(text) if is_cut_before else 0
        end = len(text) - (_length_of_first_word(text[::-1]) if is_cut_after else 0)
        yield view, text[start:end]
        is_cut_before = is_cut_after


def _length_of_first_word(text: str) -> int:
    return found.end() if (found := _PART_OF_A_WORD.match(text)) else 0
