"""Small files that cost far more than their size."""

import zlib
from functools import cache

from shared.settings import MIB
from testkit.builders import Pdf

TWICE_DEFLATED = b"/Filter [/FlateDecode /FlateDecode]"


@cache
def pdf_of_spaces():
    """Return a few kilobytes whose one page inflates to a gibibyte of spaces."""
    deflater = zlib.compressobj(wbits=-15)
    # A block that ends in a full flush stands alone, so it can be repeated.
    block = deflater.compress(b" " * MIB) + deflater.flush(zlib.Z_FULL_FLUSH)
    pdf = Pdf()
    return pdf.page_of(pdf.stream(zlib.compress(b"\x78\x9c" + block * 1024), TWICE_DEFLATED)).write()


def pdf_of_shadings():
    """Return under a kilobyte that paints the whole page 20,000 times."""
    colours = b"<< /FunctionType 2 /Domain [0 1] /C0 [1 0 0] /C1 [0 0 1] /N 1 >>"
    shading = b"/ShadingType 3 /ColorSpace /DeviceRGB /Coords [300 400 0 300 400 900] /Function " + colours
    pdf = Pdf()
    drawing = pdf.stream(zlib.compress(zlib.compress(b"/S sh " * 20_000)), TWICE_DEFLATED)
    return pdf.page_of(drawing, b"/Shading << /S << %s >> >>" % shading).write()
