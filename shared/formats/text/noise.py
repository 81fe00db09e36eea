"""Tells writing from noise, since a legacy encoding gives characters for nearly any bytes."""

import re
import unicodedata
from functools import lru_cache

_SAMPLE_LENGTH = 2000
# Noise has an oddity in every three characters, and writing hardly any.
_LEAST_TEXT_FOR_AN_ODDITY = 8
_PUNCTUATION = """.,;:!?'"()-/<>|=_*[]{}%&+#‘’“”„«»–—…،؛؟"""
_ODDITY = re.compile(
    r"!"  # A control code.
    r"|[aAlL](?=[xX])|[xX](?=[aAlLc])|c(?=[xXlL]|[aA][aA.0]?c)"  # Two scripts in a word.
    r"|[lx](?=[ALX])|a(?=[LX])"  # A capital after a small letter.
    r"|[lL](?=[lL]{2})"  # Three accented letters in a row.
    r"|[lLxX](?=[0$])|[0$](?=[lLxX])|[aAlLxXc$](?=\?)|\?(?=[aAlLxXc$])|c(?=\$)|\$(?=c)"  # A sign in a word.
)


def is_noise(text: str) -> bool:
    shape = "".join(map(_class_of, text[:_SAMPLE_LENGTH]))
    # Only a log has control codes, and a log has words and lines.
    if "!" in shape and not ("\n" in text and " " in text):
        return True
    oddities = len(_ODDITY.findall(shape))
    return oddities > 1 and oddities * _LEAST_TEXT_FOR_AN_ODDITY > len(shape)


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
