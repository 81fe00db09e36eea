"""Tells writing from noise, since a legacy encoding gives characters for nearly any bytes."""

import re
import unicodedata
from functools import lru_cache

_SAMPLE_LENGTH = 2000
# Noise has an oddity in every three characters, and writing hardly any.
_LEAST_TEXT_FOR_AN_ODDITY = 8
_LEAST_TEXT_FOR_A_SIGN = 4
_PUNCTUATION = """.,;:!?'"()-/<>|=_*[]{}%&+#‘’“”„«»–—…،؛؟"""
_ODDITY = re.compile(
    r"!"  # A control code.
    r"|[aAlL](?=[xX])|[xX](?=[aAlLc])|c(?=[xXlL]|[aA][aA.0]?c)"  # Two scripts in a word.
    r"|[lx](?=[ALX])|a(?=[LX])"  # A capital after a small letter.
    r"|[lL](?=[lL]{2})"  # Three accented letters in a row.
    r"|[lLxX](?=[0$])|[0$](?=[lLxX])|[aAlLxXc$](?=\?)|\?(?=[aAlLxXc$])|c(?=\$)|\$(?=c)"  # A sign in a word.
)
_WORD = re.compile(r"[^ .?$]+")
_PLAIN_WORD = re.compile(r"[AL]?[al]+|[AL]+|X?x+|X+|c+|0+[aA]*")


def is_noise(text: str) -> bool:
    shape = _shape_of(text)
    # Only a log has control codes, and a log has words and lines.
    if "!" in shape and not ("\n" in text and " " in text):
        return True
    oddities = len(_ODDITY.findall(shape))
    return oddities > 1 and oddities * _LEAST_TEXT_FOR_AN_ODDITY > len(shape)


def is_odd(text: str) -> bool:
    """Tell whether a text has even one oddity, or many signs."""
    shape = _shape_of(text)
    return bool(_ODDITY.search(shape)) or _has_many_signs(shape)


def has_plain_words(text: str) -> bool:
    """Tell whether it has few signs, and 3 words in 4 are numbers or have one script and no inner capital."""
    words = _WORD.findall(shape := _shape_of(text))
    mixed = [word for word in words if not _PLAIN_WORD.fullmatch(word)]
    return 4 * len(mixed) <= len(words) and not _has_many_signs(shape)


def has_one_script(text: str) -> bool:
    """Tell whether that is so apart from ASCII, and from the letters that Japanese adds to Chinese."""
    letters = (each for each in text[:_SAMPLE_LENGTH] if each.isalpha() and not each.isascii())
    scripts = {unicodedata.name(each, "").partition(" ")[0] for each in letters}
    return len(scripts - {"HIRAGANA", "KATAKANA", "KATAKANA-HIRAGANA", "FULLWIDTH"}) <= 1


def _has_many_signs(shape: str) -> bool:
    return sum(map(shape.count, ".?$")) * _LEAST_TEXT_FOR_A_SIGN > len(shape)


def _shape_of(text: str) -> str:
    return "".join(map(_class_of, text[:_SAMPLE_LENGTH]))


@lru_cache(maxsize=4096)
def _class_of(character: str) -> str:
    """Return a, l or x for an ASCII, a Latin or another letter, in its case, and c for a wide character.

    A digit is 0, punctuation is a full stop, a control code is !, and another sign is $ in ASCII, or else ?.
    """
    category = unicodedata.category(character)
    if character in " \t\r\n\xa0":
        return " "
    if category[0] == "C":
        return "!"
    if character in _PUNCTUATION or category[0] == "M":
        return "."
    if unicodedata.east_asian_width(character) in ("W", "F"):
        return "c"
    if category[0] == "L":
        is_latin = unicodedata.name(character, "").startswith("LATIN")
        letter = "a" if character.isascii() else "l" if is_latin else "x"
        return letter.upper() if character.isupper() else letter
    return "0" if category == "Nd" else "$" if character.isascii() else "?"
