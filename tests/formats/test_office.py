"""Office files and e-books, as python-docx, openpyxl, python-pptx and LibreOffice write them."""

import base64
import struct
from dataclasses import replace
from functools import cache

import pytest

from shared.formats.model import Coverage
from testkit.builders import PHRASE, SECRET, card, noise, saved
from testkit.office_files import (
    EMF,
    FONT,
    OLE,
    PROGRAM,
    converted,
    edited,
    letter,
    parts_of,
    slides,
    with_parts,
    with_related_part,
    workbook,
)
from tests.formats.awkward import FILLER, LIMITS
from tests.formats.examine import examine

CARD, SCRAMBLED = saved(card(), "PNG"), noise((32, 32)).tobytes()
UNKNOWN_PICTURE = saved(card(), "JPEG2000")
OOXML, ODF = "application/vnd.openxmlformats-officedocument", "application/vnd.oasis.opendocument"
TYPES = {
    "docx": f"{OOXML}.wordprocessingml.document",
    "xlsx": f"{OOXML}.spreadsheetml.sheet",
    "pptx": f"{OOXML}.presentationml.presentation",
    "odt": f"{ODF}.text",
    "ods": f"{ODF}.spreadsheet",
    "odp": f"{ODF}.presentation",
    "epub": "application/epub+zip",
}
WRITERS = {"docx": letter, "xlsx": workbook, "pptx": slides}
PLACES = {
    "docx": (
        "body",
        "runs",
        "header",
        "footer",
        "comment",
        "table",
        "alternative_text",
        "title",
        "picture",
        "header_picture",
    ),
    "xlsx": (
        "cell",
        "runs",
        "last_sheet",
        "hidden_sheet",
        "sheet_name",
        "comment",
        "header",
        "chart",
        "prompt",
        "formula",
        "picture",
    ),
    "pptx": ("body", "runs", "notes", "table", "chart", "picture"),
}
# What LibreOffice is given for each format that it saves, and the places that it keeps.
RESAVED = {
    "odt": ("docx", ("runs", "header", "comment", "table", "picture")),
    "ods": ("xlsx", ("runs", "hidden_sheet", "sheet_name", "comment", "header", "chart", "picture")),
    "odp": ("pptx", ("runs", "notes", "chart", "picture")),
    "epub": ("docx", ("runs", "picture")),
    "docx": ("docx", ("runs",)),
    "xlsx": ("xlsx", ("runs",)),
    "pptx": ("pptx", ("runs",)),
}


@cache
def sample(extension, place="nowhere"):
    hidden = {} if place == "nowhere" else {place: CARD if place.endswith("picture") else PHRASE}
    return WRITERS[extension](**hidden)


@pytest.fixture(scope="module")
def resaved(tmp_path_factory):
    """Gives the samples that LibreOffice has saved in a format, by the place of their card."""
    folder = tmp_path_factory.mktemp("libreoffice")

    @cache
    def save_as(extension):
        source, places = RESAVED[extension]
        files = {f"{place}.{source}": sample(source, place) for place in ("nowhere", *places)}
        return converted(files, extension, folder)

    return save_as


def check_ordinary(content, extension, flagged):
    found = examine(content)
    assert (found.coverage, found.view_set.kind) == (Coverage.COMPLETE, "office")
    assert not flagged(found.views)
    served = found.rendition
    assert (served.content_type, served.extension) == (TYPES[extension], f".{extension}")
    assert served.is_stripped
    assert not served.inline


def check_caught(content, place, flagged):
    found = examine(content)
    assert found.coverage == Coverage.COMPLETE, place
    ending = ".png: image" if place.endswith("picture") else "passage 1"
    assert any(label.endswith(ending) for label in flagged(found.views)), place


@pytest.mark.parametrize("extension", WRITERS)
def test_an_ordinary_file_is_judged_in_full_and_keeps_its_true_type(extension, flagged):
    check_ordinary(sample(extension), extension, flagged)


@pytest.mark.parametrize(("extension", "place"), [(each, place) for each in PLACES for place in PLACES[each]])
def test_a_card_is_caught_wherever_it_is(extension, place, flagged):
    check_caught(sample(extension, place), place, flagged)


@pytest.mark.parametrize("extension", RESAVED)
def test_the_same_holds_for_what_libreoffice_saves(extension, resaved, flagged):
    check_ordinary(resaved(extension)["nowhere"], extension, flagged)
    for place in RESAVED[extension][1]:
        check_caught(resaved(extension)[place], place, flagged)


def in_body(xml):
    return edited(sample("docx"), "word/document.xml", "<w:body>", f"<w:body><w:p>{xml}</w:p>")


def run(text):
    return f'<w:r><w:t xml:space="preserve">{text}</w:t></w:r>'


@pytest.mark.parametrize(
    "between",
    [
        '<w:proofErr w:type="spellStart"/><w:bookmarkStart w:id="0" w:name="_GoBack"/>',
        "<w:del><w:r><w:delText>struck out</w:delText></w:r></w:del>",
        "<w:r><w:instrText>PAGEREF top</w:instrText></w:r>",
        f"<w:r><w:pict><w:txbxContent><w:p>{run('A text box')}</w:p></w:txbxContent></w:pict></w:r>",
        "\n    ",
    ],
    ids=["marks", "deletion", "field", "text box", "indentation"],
)
def test_what_word_puts_between_runs_does_not_split_a_phrase(between, flagged):
    assert flagged(examine(in_body(run(PHRASE[:4]) + between + run(PHRASE[4:]))).views) == ["passage 1"]


def test_a_tab_or_a_line_break_separates_words(flagged):
    words = "<w:r><w:tab/><w:br/></w:r>".join(map(run, PHRASE.split()))
    assert flagged(examine(in_body(words)).views) == ["passage 1"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_a_footnote_is_judged_whatever_its_part_is_called(encoding, flagged):
    notes = f'<?xml version="1.0"?><w:footnotes xmlns:w="w"><w:p>{run(PHRASE)}</w:p></w:footnotes>'
    found = examine(with_related_part(sample("docx"), "footnotes", "a.bin", notes.encode(encoding)))
    assert (flagged(found.views), found.coverage) == (["passage 1"], Coverage.COMPLETE)


def test_a_picture_that_is_stored_in_the_xml_is_judged(flagged):
    found = examine(in_body(f"<w:binData>{base64.encodebytes(CARD).decode()}</w:binData>"))
    assert (flagged(found.views), found.coverage) == (["embedded file 1: image"], Coverage.COMPLETE)


def test_a_picture_that_is_stored_in_the_xml_is_cleaned():
    digits = base64.encodebytes(saved(card(), "JPEG", comment=SECRET)).decode()
    served = examine(in_body(f"<w:binData>{digits}</w:binData>")).rendition
    stored = parts_of(served.content)["word/document.xml"].split(b"w:binData>")[1][:-2]
    assert served.is_stripped and SECRET not in base64.b64decode(stored)


def test_a_charts_workbook_is_judged(flagged):
    name = next(name for name in parts_of(sample("pptx")) if name.endswith(".xlsx"))
    found = examine(with_parts(sample("pptx"), {name: sample("xlsx", "last_sheet")}))
    assert flagged(found.views) == [f"{name}: passage 1"]


def test_a_long_deck_with_a_logo_on_every_slide_costs_what_a_short_one_does():
    found = examine(slides(count=120))
    assert (found.coverage, found.total_views) == (Coverage.COMPLETE, examine(sample("pptx")).total_views)


def test_numbers_formulas_and_repeated_cells_cost_no_views():
    assert examine(workbook(rows=5000)).total_views == examine(sample("xlsx")).total_views


@pytest.mark.parametrize(
    ("use", "name", "content"),
    [
        ("font", "fonts/font1.odttf", SCRAMBLED),
        (
            "printerSettings",
            "printerSettings/printerSettings1.bin",
            "Printer".encode("utf-16-le") + bytes(900),
        ),
        ("thumbnail", "thumbnail.emf", EMF),
        ("thumbnail", "thumbnail.png", CARD[:100]),
        ("hdphoto", "media/hdphoto1.wdp", b"II\xbc\x01" + SCRAMBLED),
        (
            "vmlDrawing",
            "drawing1.vml",
            b"<xml xmlns:v='v'><![if gte mso 9]><div>A<br>note</div><![endif]></xml>",
        ),
        ("attachedTemplate", "file:///C:/Templates/Normal.dotm", None),
        ("hyperlink", "https://example.com/", None),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_office_stores_beside_a_document_is_not_held(use, name, content):
    assert examine(with_related_part(sample("docx"), use, name, content)).coverage == Coverage.COMPLETE


@pytest.mark.parametrize("use", ["font", "printerSettings", "thumbnail"])
def test_a_picture_is_judged_whatever_it_is_said_to_be(use, flagged):
    assert flagged(examine(with_related_part(sample("docx"), use, "a.bin", CARD)).views) == [
        "word/a.bin: image"
    ]


@pytest.mark.parametrize(
    ("use", "name", "content"),
    [
        ("vbaProject", "vbaProject.bin", OLE),
        ("xlMacrosheet", "sheet9.xml", b"<macrosheet><f>HALT()</f></macrosheet>"),
        ("oleObject", "embeddings/oleObject1.bin", OLE),
        ("package", "embeddings/setup.exe", PROGRAM),
        ("image", "media/image9.jp2", UNKNOWN_PICTURE),
        ("image", "printerSettings/printerSettings1.bin", UNKNOWN_PICTURE),
        ("image", "https://example.com/a.png", None),
        ("attachedTemplate", r"\\example.com\share\a.dotm", None),
        ("aFChunk", "chunk.mht", b"MIME-Version: 1.0\n\nA page"),
        ("footnotes", "footnotes.xml", b"<?xml version='1.0'?><footnotes><p>cut"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_part_that_is_shown_or_run_but_not_judged_makes_it_unscannable(use, name, content, flagged):
    found = examine(with_related_part(sample("docx", "body"), use, name, content))
    assert (found.coverage, flagged(found.views)) == (Coverage.UNSCANNABLE, ["passage 1"])
    assert found.view_set.cause.startswith("word/")


def test_a_part_that_is_both_a_font_and_a_picture_is_not_passed_over():
    font = with_related_part(sample("docx"), "font", "a", UNKNOWN_PICTURE)
    both = with_related_part(font, "image", "a", UNKNOWN_PICTURE)
    assert examine(both).coverage == Coverage.UNSCANNABLE


def test_a_thumbnail_does_not_excuse_the_same_picture_on_a_page():
    thumbnail = with_related_part(sample("docx"), "thumbnail", "a", CARD[:100])
    assert examine(with_related_part(thumbnail, "image", "b", CARD[:100])).coverage == Coverage.UNSCANNABLE


def test_a_file_that_allows_macros_is_not_served_as_one_that_does_not():
    macro_enabled = "application/vnd.ms-word.document.macroEnabled"
    found = examine(edited(sample("docx"), "[Content_Types].xml", TYPES["docx"], macro_enabled))
    assert (found.coverage, found.rendition.extension) == (Coverage.UNSCANNABLE, ".docm")


METAFILE_WITH_BITMAP = b"VCLMTF" + struct.pack("<HI49xHHI", 1, 49, 116, 1, 4) + b"BM\0\0"


@pytest.mark.parametrize(
    ("extension", "name", "content", "coverage"),
    [
        ("odt", "Fonts/Font_Sample_1.ttf", FONT, Coverage.COMPLETE),
        ("epub", "OEBPS/fonts/a.otf", SCRAMBLED, Coverage.COMPLETE),
        (
            "odt",
            "Basic/Standard/Module1.xml",
            b"<script:module>Sub Main</script:module>",
            Coverage.UNSCANNABLE,
        ),
        ("odt", "Scripts/python/a.py", b"print(1)", Coverage.UNSCANNABLE),
        ("odt", "content.xml", SCRAMBLED, Coverage.UNSCANNABLE),  # As a password leaves it.
        ("odt", "a.xml", b'<draw:image xlink:href="https://example.com/a.png"/>', Coverage.UNSCANNABLE),
        ("ods", "ObjectReplacements/Object 1", METAFILE_WITH_BITMAP, Coverage.UNSCANNABLE),
        ("epub", "OEBPS/sections/section0001.xhtml", SCRAMBLED, Coverage.UNSCANNABLE),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_further_parts_of_opendocument_and_epub(extension, name, content, coverage, resaved):
    assert examine(with_parts(resaved(extension)["nowhere"], {name: content})).coverage == coverage


def test_a_compound_file_that_cannot_be_opened_is_unscannable():
    found = examine(OLE + FILLER.encode("utf-16-le"))
    assert (found.coverage, found.rendition.content_type) == (
        Coverage.UNSCANNABLE,
        "application/octet-stream",
    )


def test_a_document_with_too_much_text_is_unscannable():
    found = examine(letter(body=FILLER * 30), replace(LIMITS, max_total_views=4))
    assert (found.coverage, len(found.views)) == (Coverage.UNSCANNABLE, 4)
    assert found.total_views > 30


def test_expanding_entities_hold_a_document_whatever_unscannable_says():
    bomb = '<?xml version="1.0"?><!DOCTYPE a [<!ENTITY a "aaaa"><!ENTITY b "&a;&a;">]><a>&b;</a>'
    assert (
        examine(with_parts(sample("docx"), {"word/document.xml": bomb})).coverage == Coverage.PARTLY_CHECKED
    )
