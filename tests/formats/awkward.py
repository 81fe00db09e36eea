"""Builders of awkward files, and the default limits."""

import io
import zipfile
from collections.abc import Callable

from PIL import Image

from shared.formats.model import Limits
from testkit import builders as make
from testkit.builders import PHRASE, SECRET, Pdf, card, pasted, saved, saved_together, scene

LIMITS = Limits(max_image_pixels=120_000_000, max_views=16, max_total_views=100)


def archive(name="notes.txt", content=SECRET):
    output = io.BytesIO()
    with zipfile.ZipFile(output, "w") as file:
        file.writestr(zipfile.ZipInfo(name), content)
    return output.getvalue()


def half(content):
    return content[: len(content) // 2]


def odd_frame(format, **options):
    frames = list(make.moving_frames(300))
    frames[271] = pasted(frames[271], card((72, 48)), (24, 20))
    return saved_together(frames, format, duration=40, **options)


def long_picture(size, at):
    return pasted(make.screenshot(size), card((360, 240)), at)


def deep_grey():
    rows = [b"".join((x * 1024).to_bytes(2) for x in range(64))] * 64
    return make.raw_png((64, 64), 16, 0, rows)


def hidden_by_profile():
    """Near-uniform grey, unless the profile is applied."""
    image = card().point(lambda level: 130 if level > 127 else 126)
    return saved(image, "PNG", icc_profile=make.step_profile(128))


def hidden_by_gamma():
    image = card().point(lambda level: 255 if level > 127 else 200)
    rows = [image.crop((0, y, 240, y + 1)).tobytes() for y in range(160)]
    return make.raw_png(image.size, 8, 2, rows, make.png_chunk(b"gAMA", (2000).to_bytes(4)))


def pdf_with_pages(count, last_text="The end.", last_picture=None):
    pdf = Pdf()
    for number in range(1, count):
        pdf.page(f"Page {number} of a sample report.", size=(300, 420))
    return pdf.page(last_text, last_picture and pdf.picture(last_picture), size=(360, 420)).write()


def pdf_with_attachment():
    pdf = Pdf().page("See the attached file.")
    file = pdf.add(b"<< /Type /Filespec /F (a.png) /EF << /F %s >> >>" % pdf.stream(saved(card(), "PNG")))
    return pdf.write(b"/Names << /EmbeddedFiles << /Names [(a.png) %s] >> >>" % file)


def pdf_with_form():
    pdf = Pdf()
    look = b"/Subtype /Form /BBox [0 0 240 160] /Resources << /XObject << /P %s >> >>" % pdf.picture(card())
    drawing = pdf.stream(b"240 0 0 160 0 0 cm /P Do", look)
    field = pdf.add(
        b"<< /Subtype /Widget /FT /Tx /T (a) /F 4 /Rect [60 60 300 220] /AP << /N %s >> >>" % drawing
    )
    return pdf.page(annotation=field).write(b"/AcroForm << /Fields [%s] >>" % field)


def pdf_with_annotation(entries):
    return Pdf().page("A sample.", annotation=b"<< /Rect [9 9 29 29] %s >>" % entries).write()


def pdf_with_huge_picture():
    pdf = Pdf()
    return pdf.page("A sample.", pdf.picture(scene(), declared_size=(40_000, 40_000))).write()


ANIMATED = {"GIF": {}, "PNG": {}, "WEBP": {"lossless": True, "method": 0}, "AVIF": {"speed": 10}}
ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "gb18030")
NOTE = f"# 会议记录\n\n今天下午三点在二楼开会，请各位准时参加。\n{PHRASE}\n如果有问题，请联系管理员。\n"
FILLER = "These are sample words that fill a page. " * 250

# Headers that declare 20,000 x 20,000 pixels, with next to nothing behind them.
TOO_LARGE: dict[str, Callable[[], bytes]] = {
    "bomb.png": lambda: make.raw_png((20_000, 20_000), 8, 2, []),
    "bomb.ico": lambda: make.icon(make.raw_png((20_000, 20_000), 8, 2, [])),
    "bomb.jpg": lambda: _declaring("JPEG", b"\0\xa0\0\xf0", b"N N "),
    "bomb.gif": lambda: _declaring("GIF", b",\0\0\0\0\xf0\0\xa0\0", b",\0\0\0\0 N N"),
    "bomb.bmp": lambda: _declaring("BMP", b"\xf0\0\0\0\xa0\0\0\0", b" N\0\0 N\0\0"),
    "bomb.webp": lambda: _declaring("WEBP", b"\xef\0\0\x9f\0\0", b"\x1fN\0\x1fN\0", xmp=make.XMP),
    "bomb.avif": lambda: _declaring("AVIF", b"\0\0\0\xf0\0\0\0\xa0", b"\0\0N \0\0N "),
}


def _declaring(format, true_size, false_size, **options):
    content = saved(Image.new("RGB", (240, 160)), format, **options)
    assert true_size in content
    return content.replace(true_size, false_size, 1)
