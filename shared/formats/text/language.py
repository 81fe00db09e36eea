"""Tells language, which a classifier can judge, from numbers and stray characters, which only lists can."""

import re

_LETTER = r"[^\W\d_]"
_WIDE_LETTER = rf"(?=[\u2e80-\ud7ff\U00020000-\U0003ffff]){_LETTER}"
# The texture of a photo is often read as one character that repeats, such as "III" or "一一".
_WORD = re.compile(rf"({_LETTER})(?!\1\1){_LETTER}{{2}}|({_WIDE_LETTER})(?!\2){_WIDE_LETTER}")


def has_language(text: str) -> bool:
    """Tell whether there are three letters in a row, or two of Chinese, Japanese or Korean."""
    return _WORD.search(text) is not None
