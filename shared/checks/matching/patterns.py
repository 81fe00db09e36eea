"""The strings that stand for a listed word in canonical text."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from itertools import accumulate

from shared.checks.matching.canonical import STOP, canonical_forms

# Two letters apart are often initials, and two ideographs with a stop between them are two sentences.
FEWEST_SPELLED_OUT = 3
# A table may well have a few columns of single letters.
FEWEST_LETTERS_WITH_STOPS = 5
# Nobody spells out a sentence, and its patterns would take the most memory.
MOST_SPELLED_OUT = 32
_WORDS_AT_ONCE = 2000
_WITH_ITS_ACCENTS = re.compile(r"\S[\u0300-\u036f\u3099\u309a]*")


def canonical_words(words: Sequence[str], *, keeps_signs: bool) -> dict[str, str]:
    """Return the listed words by their canonical forms."""
    # In capitals a word can lose a distinction, as the Turkish dotless i does.
    spellings = [
        (unicodedata.normalize("NFC", spelling), word)
        for word in words
        for spelling in ((word,) if word.upper().lower() == word.lower() else (word, word.upper()))
    ]
    found: dict[str, str] = {}
    for first in range(0, len(spellings), _WORDS_AT_ONCE):
        texts, listed = zip(*spellings[first : first + _WORDS_AT_ONCE], strict=True)
        starts = list(accumulate((len(text) + 1 for text in texts[:-1]), initial=0))
        forms = canonical_forms(" ".join(texts) + " ", keeps_signs=keeps_signs)[0].split_at(starts)
        for form, word in zip(forms, listed, strict=True):
            found.setdefault(form.strip(), word)
    found.pop("", None)
    return found


def spelled_out(form: str) -> Iterator[str]:
    """Yield the forms of a word that has a separator, or else a stop, between every two characters."""
    characters = _WITH_ITS_ACCENTS.findall(form)
    if not FEWEST_SPELLED_OUT <= len(characters) <= MOST_SPELLED_OUT or "".join(characters).isdigit():
        return
    yield " ".join(characters)
    if len(characters) >= FEWEST_LETTERS_WITH_STOPS or characters == form.split():
        yield f" {STOP} ".join(characters)
