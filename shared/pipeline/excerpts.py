"""Shows a moderator a listed word that no view has, since the classifiers get only part of a long table."""

from collections.abc import Collection, Sequence

from shared.checks.model import KnownFile
from shared.checks.words import WordsCheck
from shared.formats.model import View
from shared.uploads.evidence import Extracts

CHARACTERS_ON_EACH_SIDE = 500


def excerpts(words: Sequence[str], extracts: Extracts, shown: Collection[str]) -> list[View]:
    """Return the text around each word that is in none of the passages whose labels are `shown`."""
    findings = WordsCheck(words).match(KnownFile("", [], extracts))
    sought = [WordsCheck([str(each.match)]) for each in findings if each.view not in shown]
    found = []
    # Each piece of a long text is unpacked once, however many words are sought.
    for label, text in extracts.texts() if sought else ():
        for word in [] if label in shown else list(sought):
            if spans := word.spans_in(label, text):
                found.append(View(label, _around(text, *spans[0])))
                sought.remove(word)
    return found


def _around(text: str, start: int, end: int) -> str:
    return text[max(0, start - CHARACTERS_ON_EACH_SIDE) : end + CHARACTERS_ON_EACH_SIDE]
