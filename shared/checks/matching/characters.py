"""What each character stands for when words are matched, and how it joins its neighbours."""

import re
import unicodedata
from enum import IntEnum, auto
from functools import cache
from itertools import chain

# A few signs stand for a whole phrase, which would let a short text grow many times over.
LONGEST_EXPANSION = 4

# Each is how the Unicode names of a script's letters begin.
_IDEOGRAPHIC_SCRIPTS = ("CJK", "HIRAGANA", "KATAKANA", "COMBINING KATAKANA")
_SYLLABIC_SCRIPTS = ("HANGUL", "THAI", "LAO", "KHMER", "MYANMAR", "TIBETAN")
# These only choose how a character is drawn, or strike it through or underline it.
_DECORATION = re.compile(r"VARIATION SELECTOR|COMBINING (GRAPHEME JOINER|ENCLOSING|.*OVERLAY|.*LOW LINE)")
# Unicode gives small capitals and the letters among emoji no plain form, but names it.
_STYLED_LETTER = re.compile(r"(?:LETTER SMALL CAPITAL|(?:CIRCLED|SQUARED) LATIN CAPITAL LETTER) ([A-Z])$")
# Case folding leaves a dot over the Turkish capital, phones type a curly apostrophe, and a filler is blank.
_SAME_AS = {"İ": "i", "’": "'", "\u3164": " "}
_STOPS = frozenset(",;:!?…。、،؛؟।")
# The letters below this, such as the Turkish dotless i, tell everyday words apart.
_FIRST_LOOK_ALIKE = "\u0180"
_IDEOGRAPHS = (range(0x3400, 0xA000), range(0x20000, 0x323B0))


class Kind(IntEnum):
    """The first three are separators, which a word may be broken up with."""

    SPACE = auto()
    SYMBOL = auto()
    DOT = auto()
    STOP = auto()
    """Ends a sentence or a clause."""
    LETTER = auto()
    DIGIT = auto()
    MARK = auto()
    """Changes the ideograph or the syllable before it into another."""
    IDEOGRAPH = auto()
    """A word may begin or end at any of them, and a line may break between any two."""
    SYLLABLE = auto()
    """A word may begin or end at any of them, but has no space inside."""


def kind_of(folded: str) -> Kind:
    category, name = unicodedata.category(folded), unicodedata.name(folded, "")
    # A file's name has underscores and hyphens where prose has spaces.
    if folded.isspace() or category in ("Pc", "Pd"):
        return Kind.SPACE
    if category[0] == "N":
        return Kind.DIGIT
    if category[0] not in "LM":
        return Kind.DOT if folded == "." else Kind.STOP if folded in _STOPS else Kind.SYMBOL
    if not name.startswith((*_IDEOGRAPHIC_SCRIPTS, *_SYLLABIC_SCRIPTS)):
        return Kind.LETTER
    if category[0] == "M":
        return Kind.MARK
    return Kind.IDEOGRAPH if name.startswith(_IDEOGRAPHIC_SCRIPTS) else Kind.SYLLABLE


def fold(character: str, *, by_capitals: bool) -> str:
    """Remove the differences of case, width, style and form.

    A capital may resemble another Latin letter than its small form does, as the Greek nu is like N and v.
    `by_capitals` says which of the two counts.
    """
    if character.isascii():
        return character.lower()
    category, name = unicodedata.category(character), unicodedata.name(character, "")
    if category in ("Cf", "Cs") or _DECORATION.match(name):
        return ""
    if character in _SAME_AS:
        return _SAME_AS[character]
    if styled := _STYLED_LETTER.search(name):
        return styled[1].lower()
    parts = unicodedata.normalize("NFKD", character)
    # A Korean syllable would fall into letters that others begin with, and ™ would lengthen its word.
    if name.startswith("HANGUL SYLLABLE") or len(parts) > (1 if category[0] in "PS" else LONGEST_EXPANSION):
        return character
    if by_capitals:
        parts = "".join(map(_latin_look_alike, parts))
    parts = "".join(map(_latin_look_alike, unicodedata.normalize("NFKD", parts.casefold())))
    return parts.translate(_simplified_forms()) if name.startswith(("CJK", "KANGXI")) else parts


def _latin_look_alike(letter: str) -> str:
    if letter < _FIRST_LOOK_ALIKE or unicodedata.category(letter) not in ("Lu", "Ll"):
        return letter
    # This is Unicode's table of confusable characters.
    from confusable_homoglyphs.confusables import confusables_data  # type: ignore[import-untyped]

    for entry in confusables_data.get(letter, ()):
        if re.fullmatch("[A-Za-z]", latin := str(entry["c"])):
            # The table has l for every upright stroke.
            return "i" if latin == "l" and letter.isupper() else latin.lower()
    return letter


@cache
def _simplified_forms() -> dict[int, str]:
    """Convert each character alone, so that a word has the same form whatever surrounds it."""
    from opencc import OpenCC

    converted = every = "\n".join(map(chr, chain(*_IDEOGRAPHS)))
    # Taiwan's comes twice, since a few of its results are themselves variants in Taiwan.
    for conversion in ("tw2s", "hk2s", "tw2s"):
        converted = OpenCC(conversion).convert(converted)
    return {ord(old): new for old, new in zip(every, converted, strict=True) if old != new}
