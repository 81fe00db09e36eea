"""Text and PDFs."""

import random
import unicodedata
from dataclasses import replace
from io import BytesIO

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pypdf import PdfWriter
from pypdf.constants import UserAccessPermissions

from shared.formats import pdf
from shared.formats.model import Coverage
from shared.formats.pdf import pages
from shared.formats.text import PASSAGE_LENGTH, PASSAGE_OVERLAP, as_text, extraction, passages
from testkit.builders import PHRASE, Pdf, card, saved, scene
from testkit.office_files import PROGRAM, zipped
from testkit.tables import prose
from tests.formats.awkward import ENCODINGS, LIMITS, NOTE, pdf_with_pages
from tests.formats.examine import examine

FEW_VIEWS = replace(LIMITS, max_total_views=4)


@pytest.mark.parametrize("encoding", [*ENCODINGS, "utf-32"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize(
    "text", [NOTE, "姓名,城市\n张三,北京\n", "Café ☕ 🎉 at three. 三点见，别迟到。\n", NOTE * 200], ids=len
)
def test_every_way_of_saving_gives_the_same_passages(text, line_end, encoding):
    assert examine(text.replace("\n", line_end).encode(encoding)).views == passages(text)


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_old_mac_line_ends_give_the_same_passages(encoding):
    assert examine(NOTE.replace("\n", "\r").encode(encoding)).views == passages(NOTE)


@pytest.mark.parametrize(
    "typed",
    ["a\xa0sample  \n", "a\t sam\xadple", "\x1b[32ma\x1b[0m sam\u200bple", "a" + " " * 20_000 + "sample"],
    ids=len,
)
def test_what_a_reader_cannot_see_does_not_split_a_phrase(typed):
    assert [view.content for view in examine(typed.encode()).views] == ["a sample"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
@pytest.mark.parametrize(
    "text", ["Set charset=windows-1252 for the café's old menu.", "ação não é opção", "€;£;¥"], ids=len
)
def test_utf_8_is_never_read_as_anything_else(text, encoding):
    assert examine(f"{text}\n".encode(encoding)).views[0].content == text


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("안녕하세요. 오늘 날씨가 좋습니다.", "euc-kr"),
        ("こんにちは、今日はいい天気ですね。", "shift_jis"),
        ("Привет, мир! Как дела? Это тест.", "cp1251"),
        ("今天下午三點在二樓開會，請各位準時參加。", "big5"),
        ("今天下午三点在二楼开会，请各位准时参加。", "gbk"),
        ("こんにちは、今日はいい天気ですね。", "euc-jp"),
        ("Привет, мир! Как дела? Это тест.", "koi8-r"),
        ("It’s a “quote” from the café.", "cp1252"),
        ("A ~{NpJ)l6HK~} is +ADw-plain+AD4- ASCII.", "ascii"),
    ],
    ids=lambda value: value if len(value) < 10 else "",
)
def test_a_legacy_encoding_is_read_as_its_writer_meant(text, encoding):
    assert examine(f"{text}\n".encode(encoding)).views[0].content == text


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1251", "koi8-r"])
@pytest.mark.parametrize(
    "style",
    [
        "\x02{}\x02\x0304,01{}\x0f",
        "\x01\x1d{}\x1f\x16\x11{}\x03\x01",
        "\x1b[2K\x1b[?25l{}\x1b(B\x1b[m\x0f{}\x07",
        "{}" + "\0" * 4099 + "{}",
    ],
    ids=["IRC colours", "IRC styles", "terminal", "power cut"],
)
def test_a_log_gives_the_same_passages_as_its_words(style, encoding):
    line = "12:00 Сегодня в три часа собрание на втором этаже.\n"
    found = examine((line * 3 + style.format(line[:9], line[9:]) * 3).encode(encoding))
    assert (found.views, found.coverage) == (passages(line * 6), Coverage.COMPLETE)


def test_a_log_may_end_in_nuls():
    assert examine(b"The disk is nearly full.\n" + bytes(100_000)).views == passages(
        "The disk is nearly full."
    )


@pytest.mark.parametrize(
    "content",
    [bytes(5000), b"BLOB" + bytes(500), PROGRAM, b"\x7fELF" + NOTE.encode() + bytes(9), b"\x01\x02\x03" * 99],
    ids=len,
)
def test_binary_data_is_not_taken_for_a_log(content):
    assert examine(content).coverage == Coverage.UNSCANNABLE


@settings(max_examples=100, derandomize=True, deadline=None)
@given(st.integers(0, 2**32), st.integers(1000, 9000))
def test_random_bytes_are_not_taken_for_a_log(seed, length):
    assert as_text(b"#" + random.Random(seed).randbytes(length)) == ""


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.integers(0, 3 * PASSAGE_LENGTH), st.integers(0, PASSAGE_LENGTH))
def test_any_run_as_long_as_the_overlap_is_whole_in_some_passage(before, after):
    run = "🎉" * PASSAGE_OVERLAP
    found = [view.content for view in passages("a" * before + run + "b" * after)]
    assert any(run in passage for passage in found)
    assert max(map(len, found)) <= PASSAGE_LENGTH


def test_text_of_exactly_one_passage_costs_one_call():
    assert [len(passages("a" * length)) for length in (PASSAGE_LENGTH, PASSAGE_LENGTH + 1)] == [1, 2]


@pytest.mark.parametrize("encoding", ENCODINGS)
@pytest.mark.parametrize("shift", range(3))
def test_the_start_of_a_huge_text_is_read_right_wherever_it_is_cut(encoding, shift, monkeypatch):
    monkeypatch.setattr(extraction, "MAX_MARKUP_BYTES", 200_000)
    text = "#" * shift + NOTE + prose(200_000).replace(" ", "，")
    found = examine(text.encode(encoding), FEW_VIEWS)
    assert found.coverage == Coverage.PARTLY_CHECKED
    assert found.views == passages(text)[:4]
    assert "200,000 bytes" in found.view_set.cause


def test_a_long_pdf_shares_its_views_between_pages_and_text():
    found = examine(pdf_with_pages(9), FEW_VIEWS)
    assert [view.label for view in found.views] == ["page 1", "page 2", "page 3", "passage 1"]
    assert (found.coverage, found.total_views) == (Coverage.PARTLY_CHECKED, 10)


def test_a_pdf_that_just_fits_is_complete():
    assert examine(pdf_with_pages(3), FEW_VIEWS).coverage == Coverage.COMPLETE


def report(count, graphics=b"", odd_page=None):
    """Pages of 50 lines of 75 characters, each with these graphics. The last has `odd_page` instead."""
    document = Pdf()
    logo, picture = document.picture(scene()), document.picture(card())
    resources = b"/Font << /F << /Subtype /Type1 /BaseFont /Helvetica >> >> /XObject << /Logo %s /Card %s >>"
    sentences = iter(prose(count * 5000).encode().splitlines())
    for number in range(1, count + 1):
        lines = b"".join(b"(Page %03d %s) ' " % (number, next(sentences)[:66]) for _ in range(50))
        drawing = odd_page if odd_page and number == count else graphics
        stream = document.stream(b"q %s Q BT /F 11 Tf 14 TL 60 790 Td %s ET" % (drawing, lines))
        document.page_of(stream, resources % (logo, picture))
    return document.write()


LETTERHEAD = b"0.9 g 60 500 400 30 re f 0 g 60 60 400 1 re f 0 800 50 42 re f 60 0 0 40 500 790 cm /Logo Do"


def test_a_report_of_200_full_pages_gets_a_verdict(flagged):
    found = examine(report(200, LETTERHEAD))
    pictures = [view for view in found.views if isinstance(view.content, bytes)]
    assert found.coverage == Coverage.COMPLETE
    assert [view.label for view in pictures[:2]] == ["page 1", "pages 2 to 17"]
    assert (len(pictures), pictures[-1].label) == (14, "pages 194 to 200")
    assert all(
        f"Page {number:03}" in "".join(view.content for view in found.views[14:]) for number in (1, 200)
    )
    assert not flagged(pictures)


def bars(draw):
    colours = (b"1 0 1", b"0 1 0", b"1 0 0", b"0 0 0", b"1 0 0", b"1 0 1")
    return b" ".join(b"%s rg %s f" % (colour, draw(60 + 40 * n)) for n, colour in enumerate(colours))


@pytest.mark.parametrize(
    ("drawing", "label"),
    [
        (b"60 0 0 40 500 790 cm /Card Do", "page 38"),
        (bars(lambda left: b"%d 10 40 60 re" % left), "page 38"),
        (
            bars(lambda left: b" f ".join(b"%d %d 40 3 re" % (left, y) for y in range(10, 70))),
            "pages 34 to 38",
        ),
    ],
    ids=["a picture in the logo's place", "shapes", "thin rules"],
)
def test_a_card_deep_in_a_long_report_is_caught(drawing, label, flagged):
    found = examine(report(38, LETTERHEAD, drawing))
    assert flagged(view for view in found.views if "38" in view.label) == [label]


@pytest.mark.parametrize("algorithm", ["RC4-128", "AES-128", "AES-256"])
@pytest.mark.parametrize("password", ["", "needed"])
def test_an_encrypted_pdf_is_judged_if_it_opens_without_a_prompt(algorithm, password, flagged):
    plain = Pdf().page(PHRASE).write_with_attachments({"a.png": saved(card(), "PNG")})
    writer, output = PdfWriter(clone_from=BytesIO(plain)), BytesIO()
    writer.encrypt(password, "owner", permissions_flag=UserAccessPermissions(0), algorithm=algorithm)
    writer.write(output)

    found = examine(output.getvalue())

    expected = (Coverage.UNSCANNABLE, []) if password else (Coverage.COMPLETE, ["a.png: image", "passage 1"])
    assert (found.coverage, flagged(found.views)) == expected


@pytest.mark.parametrize(
    ("content", "coverage", "caught"),
    [
        (b"<?xml version='1.0'?><Invoice><Sum>12.50</Sum></Invoice>", Coverage.COMPLETE, []),
        (f"<?xml version='1.0'?><Invoice>{PHRASE}</Invoice>".encode(), Coverage.COMPLETE, ["a: passage 1"]),
        (zipped({"b.png": saved(card(), "PNG")}), Coverage.COMPLETE, ["a: b.png: image"]),
        (PROGRAM, Coverage.PARTLY_CHECKED, []),
    ],
    ids=["invoice", "phrase", "ZIP", "program"],
)
@pytest.mark.parametrize("is_pinned", [False, True])
def test_an_attachment_is_judged_as_a_member(content, coverage, caught, is_pinned, flagged):
    document = Pdf()
    if is_pinned:
        pin = b"<< /Subtype /FileAttachment /Rect [9 9 29 29] /FS %s >>" % document.attachment("a", content)
        found = examine(document.page("An invoice", annotation=pin).write())
    else:
        found = examine(document.page("An invoice").write_with_attachments({"a": content}))
    assert (found.coverage, flagged(found.views)) == (coverage, caught)


def test_a_long_pdf_page_is_tiled(flagged):
    document = Pdf()
    found = examine(document.page(PHRASE, document.picture(card()), size=(600, 2000)).write())
    assert {"page 1 tile 3", "passage 1"} <= set(flagged(found.views))


@pytest.mark.parametrize(
    ("module", "limit", "value"), [(pdf, "MAX_INSPECTED_BYTES", 100), (pages, "MAX_CPU_SECONDS", -1)]
)
def test_a_pdf_that_is_too_large_or_too_slow_is_never_called_safe(module, limit, value, monkeypatch):
    monkeypatch.setattr(module, limit, value)
    found = examine(pdf_with_pages(2))
    assert (found.coverage, found.rendition.content_type) == (Coverage.PARTLY_CHECKED, "application/pdf")


@pytest.mark.parametrize("marks", ["\u0301\u0316", "\u0f73\u0f71", "\U0001d16d\u0345\u0334"], ids=ascii)
def test_a_run_of_combining_marks_is_normalised_in_short_pieces(marks, monkeypatch):
    """Normalising sorts a run of marks, in quadratic time."""
    lengths, normalize = [], unicodedata.normalize
    monkeypatch.setattr(
        unicodedata, "normalize", lambda form, text: lengths.append(len(text)) or normalize(form, text)
    )

    found = examine(("a" + "".join(mark * 30_000 for mark in marks)).encode())

    assert found.coverage == Coverage.COMPLETE
    assert 0 < max(lengths) <= 30


def test_accents_give_the_same_passages_however_they_are_composed():
    text = "Việt Nam, 한국어, がっこう, café. " * 500
    assert passages(unicodedata.normalize("NFD", text)) == passages(unicodedata.normalize("NFC", text))
