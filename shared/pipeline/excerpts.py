"""Shows a moderator a listed word that no view has, since the classifiers get only part of a long table."""

from collections.abc import Collection, Sequence

from shared.checks.words import WordsCheck
from shared.formats.model import View
from shared.uploads.evidence import Extracts

CHARACTERS_ON_EACH_SIDE = 500


def excerpts(words: Sequence[str], extracts: Extracts, shown: Collection[str]) -> list[View]:
    """Return the text around each word that is in none of the passages whose labels are `shown`."""
    check, sought, found = WordsCheck(words), set(words), list[View]()
    for label, text in extracts.texts():
        if not sought:
            break
        here = [word for word in check.words_in(text) if word in sought]
        sought.difference_update(here)
        if label not in shown:
            spans = sorted(span for word in here for span in WordsCheck([word]).spans_in(label, text)[:1])
            found += [View(label, _around(text, start, end)) for start, end in spans]
    return found


def _around(text: str, start: int, end: int) -> str:
    return text[max(0, start - CHARACTERS_ON_EACH_SIDE) : end + CHARACTERS_ON_EACH_SIDE]
