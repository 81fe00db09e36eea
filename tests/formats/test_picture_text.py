"""The real models find the words and the QR codes in a file's views."""

from io import BytesIO

import numpy as np
import pikepdf
import pytest
from PIL import Image, ImageOps

from shared.formats.model import View
from shared.formats.picture_text import Models
from shared.formats.picture_text.reading import read_picture
from shared.formats.sandbox.failures import JobStopped
from shared.formats.text.language import has_language
from shared.readers import pictures
from shared.readers.model import Material
from shared.readers.pictures import PictureReader
from testkit import lettering
from testkit.builders import noise, pasted, saved, saved_together
from testkit.programs import chinese_font
from tests.formats.examine import examine

ADVERT, ADDRESS = "Try our casino today", "https://casino.example/join"
PHOTO = lettering.landscape()


class InProcess:
    def __init__(self, models):
        self.models, self.lines = models, []

    def read(self, job, owner, check_wanted):
        text = read_picture(job)
        self.lines += text.lines
        return text


@pytest.fixture
def pool():
    return InProcess(Models())


@pytest.fixture
def read(pool):
    def read(content):
        views = examine(content).views
        images, passages = (
            [each for each in views if isinstance(each.content, kind)] for kind in (bytes, str)
        )
        return PictureReader(pool).read(Material(images, passages, "ada", lambda: None))

    return read


def found(reading):
    return {passage.label: passage.content for passage in reading.passages}


def pdf_of(*streams, picture=None, encoding=pikepdf.Name.WinAnsiEncoding):
    """Pages that write in /F, and may draw the picture /P."""
    with pikepdf.new() as pdf:
        font = pikepdf.Dictionary(Type=pikepdf.Name.Font, Subtype=pikepdf.Name.Type1, Encoding=encoding)
        font.BaseFont = pikepdf.Name.Helvetica
        resources = pikepdf.Dictionary(Font={"/F": font})
        if picture:
            drawn = pdf.make_stream(saved(picture, "JPEG"), Subtype=pikepdf.Name.Image, BitsPerComponent=8)
            drawn.Width, drawn.Height = picture.size
            drawn.ColorSpace, drawn.Filter = pikepdf.Name.DeviceRGB, pikepdf.Name.DCTDecode
            resources.XObject = {"/P": drawn}
        for stream in streams:
            page = pdf.add_blank_page()
            page.Resources, page.Contents = resources, pdf.make_stream(stream.encode())
        pdf.save(output := BytesIO())
    return output.getvalue()


def written(text, mode=0):
    return f"BT {mode} Tr /F 14 Tf 72 720 Td ({text}) Tj ET "


@pytest.mark.parametrize(
    "picture",
    [
        pytest.param(lambda: lettering.chat([ADVERT]), id="light chat"),
        pytest.param(lambda: lettering.chat([ADVERT], is_dark=True), id="dark chat"),
        pytest.param(lambda: lettering.chat([ADVERT], size=(1920, 1080), letters=14), id="desktop"),
        pytest.param(lambda: lettering.captioned(PHOTO, ADVERT), id="32 px in a corner"),
        pytest.param(lambda: lettering.captioned(PHOTO, ADVERT, lettering.POSTER, letters=150), id="meme"),
        pytest.param(lambda: lettering.scan([ADVERT], tilt=7), id="tilted"),
        pytest.param(lambda: lettering.scan([ADVERT], tilt=180), id="upside down"),
        pytest.param(lambda: lettering.chat([ADVERT]).rotate(90, expand=True), id="on its side"),
    ],
)
def test_a_line_is_read_wherever_it_stands(read, picture):
    reading = read(saved(picture(), "JPEG", quality=50))
    assert ADVERT in found(reading)["text in image"].splitlines() and reading.is_whole


def test_chinese_and_japanese_are_read(read):
    lines = ["需要代开发票请加微信", "線上賭場歡迎光臨", "今すぐカジノに登録"]
    assert found(read(saved(lettering.chat(lines, chinese_font()), "PNG"))) == {
        "text in image": "\n".join(lines)
    }


def test_words_that_show_only_on_a_dark_page_are_read(read):
    letters = ImageOps.invert(lettering.scan([ADVERT]).crop((100, 100, 600, 250)).convert("L"))
    sticker = Image.new("RGBA", letters.size, "white")
    sticker.putalpha(letters.point(lambda grey: 0 if grey < 40 else grey))
    assert found(read(saved(sticker, "PNG"))) == {"text in image on black": ADVERT}


def test_each_line_of_a_long_screenshot_is_read_and_few_are_read_twice(read, pool):
    lines = [f"Line-{number}" for number in range(26)]
    reading = read(saved(lettering.chat(lines, size=(1080, 4100)), "PNG"))
    assert set(lines) <= {line for text in found(reading).values() for line in text.splitlines()}
    assert len(pool.lines) <= 1.25 * len(lines)


def test_a_line_that_stays_in_an_animation_is_read_once(read, pool):
    backgrounds = [pasted(PHOTO.resize((640, 480)), noise((200, 200), seed), (20, 20)) for seed in range(3)]
    frames = [lettering.captioned(each, ADVERT) for each in backgrounds]
    reading = read(saved_together(frames, "WEBP", duration=500, quality=95))
    assert (list(found(reading).values()), pool.lines) == ([ADVERT], [ADVERT])


def test_a_photo_without_words_gives_nothing(read):
    assert found(read(saved(PHOTO, "JPEG"))) == {}


@pytest.mark.parametrize("text", ["I", "1 11", "III", "一一", "二", "138 0013 8000", "H i", "。，"])
def test_stray_characters_and_numbers_are_not_language(text):
    assert not has_language(text)


@pytest.mark.parametrize("text", ["kys", "笨蛋", "ばか", "바보", "aaargh", "12 дурак"])
def test_the_shortest_words_are_language(text):
    assert has_language(text)


def test_a_scanned_page_is_read(read):
    assert found(read(saved(lettering.scan([ADVERT]), "PDF", resolution=150))) == {"text in page 1": ADVERT}


def test_only_what_a_text_layer_lacks_is_read(read, pool):
    banner = lettering.captioned(PHOTO.resize((800, 300)), ADVERT, letters=48)
    pages = written("Minutes of the meeting") + "400 0 0 150 72 400 cm /P Do", written("Any other business")
    assert found(read(pdf_of(*pages, picture=banner))) == {"text in page 1": ADVERT}
    assert pool.lines == [ADVERT]


@pytest.mark.parametrize(("layer", "passages"), [(ADVERT, []), ("Try our casino todays", [ADVERT])])
def test_a_scan_is_not_paid_for_again_if_its_hidden_text_layer_agrees(read, layer, passages):
    page = written(layer, mode=3) + "612 0 0 792 0 0 cm /P Do"
    assert list(found(read(pdf_of(page, picture=lettering.scan([ADVERT])))).values()) == passages


@pytest.mark.parametrize("other_pages", [0, 12], ids=["alone", "on a sheet"])
def test_a_page_whose_font_hides_its_characters_is_read_as_a_picture(read, other_pages):
    with pikepdf.open(BytesIO(pdf_of(*[""] * other_pages, written(ADVERT)))) as pdf:
        mapping = (
            b"1 begincodespacerange <00> <FF> endcodespacerange 1 beginbfrange <21> <7E> <E000> endbfrange"
        )
        pdf.pages[-1].Resources.Font.F.ToUnicode = pdf.make_stream(mapping)
        pdf.save(output := BytesIO())
    assert list(found(read(output.getvalue())).values()) == [ADVERT]


@pytest.mark.parametrize(
    "picture",
    [
        pytest.param(lambda: lettering.qr_code(ADDRESS), id="alone"),
        pytest.param(lambda: pasted(PHOTO, lettering.qr_code(ADDRESS, 3), (1400, 1000)), id="small"),
        pytest.param(lambda: ImageOps.invert(lettering.qr_code(ADDRESS)), id="inverted"),
    ],
)
@pytest.mark.parametrize("models", [Models(), None], ids=["with models", "with reading off"])
def test_a_qr_code_is_read(read, pool, picture, models):
    pool.models = models
    reading = read(saved(picture(), "JPEG"))
    assert found(reading)[reading.qr_code] == ADDRESS
    assert (reading.qr_code, reading.is_whole, reading.cause) == ("QR code in image", bool(models), None)


def test_a_qr_code_of_small_squares_is_read_deep_in_a_long_pdf(read):
    rows, columns = np.nonzero(np.asarray(lettering.qr_code(ADDRESS, 1).convert("L")) == 0)
    squares = "".join(f"{72 + 2 * x} {500 - 2 * y} 2 2 re f " for x, y in zip(columns, rows, strict=True))
    reading = read(pdf_of(*[written("Chapter")] * 12, written("Scan me") + squares))
    assert found(reading)["QR code in page 13"] == ADDRESS


def test_past_the_budget_words_are_reported_as_unread_and_qr_codes_still_read(read, monkeypatch):
    monkeypatch.setattr(pictures, "CPU_SECONDS_FOR_ONE_FILE", 0)
    pages = [
        lettering.scan([ADVERT]),
        pasted(lettering.scan([ADVERT]), lettering.qr_code(ADDRESS), (400, 600)),
    ]
    reading = read(saved_together(pages, "PDF", resolution=150))
    assert (found(reading), reading.is_whole) == ({"QR code in page 2": ADDRESS}, False)
    assert "limit of 0 s" in reading.cause


def test_a_picture_that_stops_the_models_still_gives_its_qr_code(pool, monkeypatch):
    def read_without_models(job, *_):
        if job.models:
            raise JobStopped("it passed its memory cap")
        return read_picture(job)

    monkeypatch.setattr(pool, "read", read_without_models)
    view = View("image", saved(lettering.qr_code(ADDRESS), "JPEG"))
    reading = PictureReader(pool).read(Material([view], [], "ada", lambda: None))
    assert (found(reading), reading.is_whole) == ({"QR code in image": ADDRESS}, False)
    assert "was stopped" in reading.cause
