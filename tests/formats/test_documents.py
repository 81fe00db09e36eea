"""Text and PDFs."""

import unicodedata
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from shared.formats import pdf
from shared.formats.model import Coverage
from shared.formats.pdf import pages
from shared.formats.text import PASSAGE_LENGTH, PASSAGE_OVERLAP, passages
from tests.formats.awkward import ENCODINGS, LIMITS, NOTE, pdf_with_pages
from tests.formats.builders import PHRASE, Pdf, card
from tests.formats.examine import examine

FEW_VIEWS = replace(LIMITS, max_document_views=4)


@pytest.mark.parametrize("encoding", [*ENCODINGS, "utf-32"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize(
    "text", [NOTE, "姓名,城市\n张三,北京\n", "Café ☕ 🎉 at three.\n", NOTE * 200], ids=len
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
        ("It’s a “quote” from the café.", "cp1252"),
        ("A ~{NpJ)l6HK~} is +ADw-plain+AD4- ASCII.", "ascii"),
    ],
    ids=lambda value: value if len(value) < 10 else "",
)
def test_a_legacy_encoding_is_read_as_its_writer_meant(text, encoding):
    assert examine(f"{text}\n".encode(encoding)).views[0].content == text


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
def test_the_start_of_a_huge_text_is_read_right_wherever_it_is_cut(encoding, shift):
    text = "#" * shift + NOTE * 3000
    found = examine(text.encode(encoding), FEW_VIEWS)
    assert found.coverage == Coverage.PARTLY_CHECKED
    assert found.views == passages(text)[:4]
    assert found.total_views == pytest.approx(len(passages(text)), rel=0.15)


def test_a_long_pdf_shares_its_views_between_pages_and_text():
    found = examine(pdf_with_pages(9), FEW_VIEWS)
    assert [view.label for view in found.views] == ["page 1", "page 2", "page 3", "passage 1"]
    assert (found.coverage, found.total_views) == (Coverage.PARTLY_CHECKED, 10)


def test_a_pdf_that_just_fits_is_complete():
    assert examine(pdf_with_pages(3), FEW_VIEWS).coverage == Coverage.COMPLETE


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
