"""Small files that cost far more than their size."""

import struct
import zlib
from functools import cache

from shared.settings import MIB
from testkit import binary_office_files as binary
from testkit.builders import Pdf
from testkit.office_files import parts_of, zipped

TWICE_DEFLATED = b"/Filter [/FlateDecode /FlateDecode]"


def deflated_spaces(mebibytes):
    deflater = zlib.compressobj(wbits=-15)
    # A block that ends in a full flush stands alone, so it can be repeated.
    block = deflater.compress(b" " * MIB) + deflater.flush(zlib.Z_FULL_FLUSH)
    return b"\x78\x9c" + block * mebibytes


@cache
def pdf_of_spaces():
    """Return a few kilobytes whose one page inflates to a gibibyte of spaces."""
    pdf = Pdf()
    return pdf.page_of(pdf.stream(zlib.compress(deflated_spaces(1024)), TWICE_DEFLATED)).write()


def pdf_of_shadings():
    """Return under a kilobyte that paints the whole page 20,000 times."""
    colours = b"<< /FunctionType 2 /Domain [0 1] /C0 [1 0 0] /C1 [0 0 1] /N 1 >>"
    shading = b"/ShadingType 3 /ColorSpace /DeviceRGB /Coords [300 400 0 300 400 900] /Function " + colours
    pdf = Pdf()
    drawing = pdf.stream(zlib.compress(zlib.compress(b"/S sh " * 20_000)), TWICE_DEFLATED)
    return pdf.page_of(drawing, b"/Shading << /S << %s >> >>" % shading).write()


def with_number(content, start, number):
    return content[:start] + struct.pack("<I", number) + content[start + 4 :]


def doc_of_endless_text():
    parts = binary.doc_parts()
    return binary.compound(parts | {"WordDocument": with_number(parts["WordDocument"], 0x4C, 2**31)})


def doc_with_a_stream_of_gigabytes():
    content = binary.doc()
    return with_number(content, content.index(binary.wide("Data\0")) + 120, 2**31)


def ppt_whose_saves_go_round():
    parts = binary.ppt_parts()
    stream = parts["PowerPoint Document"]
    return binary.compound(
        parts | {"PowerPoint Document": with_number(stream, len(stream) - 20, len(stream) - 36)}
    )


def xlsb_of_gigabytes():
    content = binary.xlsb()
    return with_number(content, content.rindex(b"xl/strings.bin") - 22, 2**31)


def pages_of_gigabytes():
    archive = b"\0\x08\0\0" + binary.varint(2**31) + bytes(3)
    return zipped(parts_of(binary.pages()) | {"Index/Document.iwa": archive})


def pictures_in_pictures(count=20_000):
    """Return headers of pictures, each of which takes in all the others."""
    sizes = range(25 * count - 8, 0, -25)
    return b"".join(struct.pack("<HHI17x", 0x6E00, 0xF01E, size) for size in sizes)


# Each asks for gigabytes of memory or for hours.
OFFICE_FILES = {
    "text.doc": doc_of_endless_text,
    "stream.doc": doc_with_a_stream_of_gigabytes,
    "sectors.doc": lambda: with_number(with_number(binary.doc(), 44, 2**31), 72, 2**24),
    "pictures.doc": lambda: binary.doc(drawing=pictures_in_pictures()),
    "drawing.xls": lambda: binary.xls(
        records=binary.biff(0xEC, binary.packed_metafile(deflated_spaces(999), 2**30))
    ),
    "object.ppt": lambda: binary.ppt(objects=[binary.embedded_in_a_deck(deflated_spaces(999), 1000)]),
    "saves.ppt": ppt_whose_saves_go_round,
    "strings.xlsb": xlsb_of_gigabytes,
    "groups.rtf": lambda: binary.rtf(more="{" * 500_000),
    "picture.rtf": lambda: binary.rtf(more=r"{\pict\pngblip\bin2000000000 }"),
    "drawing.msg": lambda: binary.msg(more={"__substg1.0_37090102": pictures_in_pictures()}),
    "text.pages": pages_of_gigabytes,
}
