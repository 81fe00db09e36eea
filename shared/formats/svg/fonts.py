"""The fonts for a drawing's text. One comes with the app, since an instance may have none of its own."""

import unicodedata
from contextlib import suppress
from functools import cache
from importlib.resources import files
from pathlib import Path

from PIL import ImageFont

# Its letters are as wide as Arial's and Helvetica's, so most labels fit the boxes that were drawn for them.
DEFAULT_FAMILY = "Arimo"
# Further scripts come from the app's own folder `fonts`, and from the machine.
FOLDERS = (Path(str(files("fontpkg_arimo"))), Path(__file__).parents[3] / "fonts", Path("/usr/share/fonts"))

_NO_CHARACTER = "\U0010ffff"
_SAMPLE_SIZE = 24
# The categories of spaces, controls and marks, none of which is drawn by itself.
_SHAPELESS = {"Zs", "Zl", "Zp", "Cc", "Cf", "Mn"}


@cache
def font_files() -> list[str]:
    paths = (path for folder in FOLDERS for path in sorted(folder.rglob("*")))
    return [str(path) for path in paths if path.suffix.lower() in (".ttf", ".otf", ".ttc")]


def can_write(text: str) -> bool:
    """Tell whether some font has each character. One that none has would be drawn as an empty box."""
    missing = {character for character in set(text) if unicodedata.category(character) not in _SHAPELESS}
    for path in font_files():
        if not missing:
            break
        with suppress(OSError):  # A font of bitmaps has only its own sizes.
            font = ImageFont.truetype(path, _SAMPLE_SIZE, layout_engine=ImageFont.Layout.BASIC)
            empty_box = bytes(font.getmask(_NO_CHARACTER))
            missing = {character for character in missing if bytes(font.getmask(character)) == empty_box}
    return not missing
