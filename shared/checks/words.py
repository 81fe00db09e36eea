"""Holds a file whose name or text has one of the words that the site or a space lists."""

import unicodedata
from collections.abc import Iterable
from functools import lru_cache
from itertools import pairwise

from shared.checks.model import KnownFile, ListCheck
from shared.uploads.evidence import HIGHEST_SEVERITY, Finding

# These put no space between words or, as Korean does, join particles to them. Each is how the Unicode names
# of the script's letters begin.
_IDEOGRAPHIC_SCRIPTS = ("CJK", "HIRAGANA", "KATAKANA", "COMBINING KATAKANA")
_UNSPACED_SCRIPTS = (*_IDEOGRAPHIC_SCRIPTS, "HANGUL", "THAI", "LAO", "KHMER", "MYANMAR", "TIBETAN")
# These choose how a character is drawn. Keyboards add one to many emoji.
_SELECTORS = ("VARIATION SELECTOR", "COMBINING GRAPHEME JOINER")
# Case folding leaves a dot over the Turkish capital, and phones type a curly apostrophe.
_SAME_AS = {"İ": "i", "’": "'"}


class WordsCheck(ListCheck):
    name = "words"

    def __init__(self, words: Iterable[str]) -> None:
        # In capitals a word can lose a distinction, as the Turkish dotless i does.
        forms = ((_composed(form), word) for word in words for form in (word.upper(), word))
        self._words = {folded: word for form, word in forms if (folded := _fold(form))}

    @property
    def is_empty(self) -> bool:
        return not self._words

    def match(self, file: KnownFile) -> list[Finding]:
        if self.is_empty or file.is_trusted:
            return []
        texts = [("name", _composed(file.name)), *file.extracts.passages]
        return [finding for view, text in texts for finding in self._findings(text, view)]

    def _findings(self, text: str, view: str) -> list[Finding]:
        text = _fold(text)
        found = dict.fromkeys(word for folded, word in self._words.items() if _has_word(text, folded))
        return [
            Finding(
                check=self.name,
                category="word_list",
                severity=HIGHEST_SEVERITY,
                view=view,
                action="review",
                match=word,
            )
            for word in found
        ]


def _composed(short_text: str) -> str:
    """Compose letters, as they are in a passage. A Mac sends a file's name decomposed."""
    return unicodedata.normalize("NFC", short_text)


def _fold(text: str) -> str:
    """Remove the differences of case, width and spacing.

    Each character is folded alone, because normalising a whole text can take quadratic time.
    """
    pieces = "".join(map(_fold_character, text)).split()
    # A line of Chinese or Japanese may break inside a word.
    spaced = (
        piece if _is_ideographic(previous[-1]) and _is_ideographic(piece[0]) else f" {piece}"
        for previous, piece in pairwise([" ", *pieces])
    )
    return "".join(spaced).lstrip()


@lru_cache(maxsize=8192)
def _fold_character(character: str) -> str:
    category = unicodedata.category(character)
    if category == "Cf" or unicodedata.name(character, "").startswith(_SELECTORS):
        return ""
    if character in _SAME_AS:
        return _SAME_AS[character]
    # A file's name has underscores and hyphens where prose has spaces.
    if category in ("Pc", "Pd"):
        return " "
    if "\uac00" <= character <= "\ud7a3":  # A Korean syllable would fall into letters that others begin with.
        return character
    return unicodedata.normalize("NFKD", unicodedata.normalize("NFKD", character).casefold())


def _has_word(text: str, word: str) -> bool:
    start = text.find(word)
    while start >= 0:
        end = start + len(word)
        before, after = text[max(0, start - 1) : start], text[end : end + 1]
        # A mark after the word changes its last letter into another.
        changes_letter = bool(after) and unicodedata.combining(after) > 0
        if not (_joins(before, word[0]) or _joins(after, word[-1]) or changes_letter):
            return True
        start = text.find(word, start + 1)
    return False


def _joins(neighbour: str, edge: str) -> bool:
    """Return whether two adjacent characters belong to one word, or to one number."""
    pair = (neighbour, edge)
    return bool(neighbour) and (all(map(_is_spaced_letter, pair)) or all(map(str.isdecimal, pair)))


@lru_cache(maxsize=8192)
def _is_ideographic(character: str) -> bool:
    return unicodedata.name(character, "").startswith(_IDEOGRAPHIC_SCRIPTS)


@lru_cache(maxsize=8192)
def _is_spaced_letter(character: str) -> bool:
    is_letter = unicodedata.category(character)[0] in "LM"
    return is_letter and not unicodedata.name(character, "").startswith(_UNSPACED_SCRIPTS)
