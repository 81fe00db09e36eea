"""Draws what a page shows besides its text layer. Only that is read as a picture, which takes far longer."""

import unicodedata
from contextlib import closing

import pypdfium2 as pdfium  # type: ignore[import-untyped]
from pypdfium2 import raw

from shared.formats.pixels.picture import Picture
from shared.formats.pixels.views import ViewPlan

_CHARACTERS_SAMPLED = 100
# A page of mathematics has a few glyphs that stand for no character.
_MOST_UNKNOWN_SHARE = 0.2
_MOST_TILES = 16


def has_text_layer(text: pdfium.PdfTextPage) -> bool:
    """Tell whether a page has text, in fonts that say which characters their glyphs stand for."""
    count = text.count_chars()
    sample = range(0, count, count // _CHARACTERS_SAMPLED + 1)
    return sum(_is_unknown(text, index) for index in sample) < _MOST_UNKNOWN_SHARE * len(sample)


def pictures_to_read(page: pdfium.PdfPage, scale: float, *, without_text: bool) -> list[bytes]:
    """Render a page for the reader of pictures. Any later rendering of it lacks the text too."""
    for item in page.get_objects(filter=[raw.FPDF_PAGEOBJ_TEXT]) if without_text else ():
        # Glyphs that clip a picture are what makes it visible.
        if raw.FPDFTextObj_GetTextRenderMode(item) < raw.FPDF_TEXTRENDERMODE_FILL_CLIP:
            raw.FPDFPageObj_SetIsActive(item, False)
    with closing(page.render(scale=scale)) as bitmap:
        views = ViewPlan(Picture(bitmap.to_pil()), _MOST_TILES).views()
        return [picture for view in views for picture in view.pictures_to_read]


def _is_unknown(text: pdfium.PdfTextPage, index: int) -> bool:
    character = chr(min(raw.FPDFText_GetUnicode(text, index), 0x10FFFF))
    is_code = unicodedata.category(character) in ("Cc", "Co", "Cn") and not character.isspace()
    return is_code or raw.FPDFText_HasUnicodeMapError(text, index) == 1
