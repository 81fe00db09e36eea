"""A compiled list of words, and the search for them, whose time is linear in the text."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from ahocorasick_rs import AhoCorasick, Implementation

from shared.checks.matching.canonical import Canonical, canonical_forms, signs_among
from shared.checks.matching.patterns import canonical_words, spelled_out

# Text is rewritten a block at a time, which bounds the memory.
BLOCK_LENGTH, BLOCK_OVERLAP = 65_536, 1024
# It is searched a window at a time, which bounds the matches that one call returns.
WINDOW_LENGTH = 4096
# A shorter word is too easily made from two others, as "as set" makes "asset".
SHORTEST_MISSPACED_WORD = 6
MOST_MISSPACED_PIECES = 6
_TOKEN = re.compile("[^ ]+")


class _Automaton:
    def __init__(self, words_by_form: Mapping[str, str]) -> None:
        self._words_by_form, self.words = words_by_form, list(words_by_form.values())
        patterns = [f" {form} " for form in words_by_form]
        self.longest = max(map(len, patterns), default=0)
        self._automaton = AhoCorasick(
            patterns, store_patterns=False, implementation=Implementation.ContiguousNFA
        )

    def find(self, text: str) -> list[tuple[int, int, int]]:
        return self._automaton.find_matches_as_indexes(text, overlapping=True)

    def without(self, words: set[str]) -> "_Automaton":
        return _Automaton({form: word for form, word in self._words_by_form.items() if word not in words})


@dataclass(frozen=True)
class Matches:
    """Those in one stretch of a text."""

    found: Sequence[tuple[int, int, int]]
    """The number of each word, and its span from `start` on in the canonical form."""
    listed: Sequence[str]
    form: Canonical
    start: int
    origin: int
    """Where the form's original begins in the text."""

    def words(self) -> list[str]:
        return [self.listed[number] for number in dict.fromkeys([match[0] for match in self.found])]

    def spans(self) -> Iterator[tuple[int, int]]:
        for _, start, end in self.found:
            first, past = self.form.original_span(self.start + start, self.start + end)
            yield self.origin + first, self.origin + past


class Matcher:
    def __init__(self, words: Sequence[str]) -> None:
        # A word such as "c++" or an emoji needs its signs, which for any other word are separators.
        signs = signs_among(set("".join(words)))
        plain = canonical_words([each for each in words if signs.isdisjoint(each)], keeps_signs=False)
        signed = canonical_words([each for each in words if not signs.isdisjoint(each)], keeps_signs=True)
        spelled = {each: word for form, word in plain.items() for each in spelled_out(form)}
        forms = {False: spelled | plain, True: signed}
        self.automata = {keeps_signs: _Automaton(each) for keeps_signs, each in forms.items() if each}
        unspaced = ((form.replace(" ", ""), word) for form, word in plain.items())
        self.unspaced = {form: word for form, word in unspaced if len(form) >= SHORTEST_MISSPACED_WORD}


class Search:
    """One search through any number of texts. It finds each word at least once, but not always again."""

    def __init__(self, matcher: Matcher) -> None:
        self._automata, self._unspaced = dict(matcher.automata), matcher.unspaced

    def matches_in(self, text: str, *, may_be_misspaced: bool = False) -> Iterator[Matches]:
        for origin in range(0, len(text), BLOCK_LENGTH):
            end = origin + BLOCK_LENGTH + BLOCK_OVERLAP
            opening = "" if origin else " "
            block = opening + text[origin:end] + ("" if end < len(text) else " ")
            for keeps_signs in self._automata:
                for form in canonical_forms(block, keeps_signs=keeps_signs):
                    yield from self._exact(form, origin - len(opening), keeps_signs)
                    if may_be_misspaced and not keeps_signs:
                        yield self._misspaced(form, origin - len(opening))

    def _exact(self, form: Canonical, origin: int, keeps_signs: bool) -> Iterator[Matches]:
        for start in range(0, len(form.text), WINDOW_LENGTH):
            automaton = self._automata[keeps_signs]
            if found := automaton.find(form.text[start : start + WINDOW_LENGTH + automaton.longest]):
                yield (matches := Matches(found, automaton.words, form, start, origin))
                # Words that end one another, such as "a", "a a" and "a a a", can all match at every token.
                if len(found) > WINDOW_LENGTH:
                    self._automata[keeps_signs] = automaton.without(set(matches.words()))

    def _misspaced(self, form: Canonical, origin: int) -> Matches:
        """Find the long words that whole tokens make when they are joined."""
        tokens, found, words = list(_TOKEN.finditer(form.text)), list[tuple[int, int, int]](), list[str]()
        for number, first in enumerate(tokens):
            joined = ""
            for last in tokens[number : number + MOST_MISSPACED_PIECES]:
                if word := self._unspaced.get(joined := joined + last[0]):
                    found.append((len(words), first.start(), last.end()))
                    words.append(word)
        return Matches(found, words, form, 0, origin)
