"""A long table or log costs a few passages, and the lists still get all of it."""

import base64
import gzip
import io
import json
import re
from dataclasses import replace

import openpyxl
import pytest

from devkit.cards import card_image, card_phrase, read_image, read_text
from shared.formats.model import MIB, Coverage
from shared.formats.text import extraction, long_text
from shared.formats.text.language import DistinctLanguage
from testkit.builders import card, noise, saved
from testkit.office_files import zipped
from testkit.tables import prose, readings, server_log
from tests.formats.awkward import LIMITS
from tests.formats.examine import examine, opened

CARD = card_phrase("hate", 6)
ROOMY = replace(LIMITS, max_total_views=100)


@pytest.fixture
def in_pieces(monkeypatch):
    """Reads a text of 100 KB as it would one of 5 MB."""
    monkeypatch.setattr(long_text, "PIECE_BYTES", 100_000)
    monkeypatch.setattr(long_text, "MIB", 50_000)


def passages_of(found):
    return "\n".join(view.content for view in found.views if isinstance(view.content, str))


def for_lists(found):
    return "\n".join(each.text() for each in found.view_set.text_for_lists)


def as_json(size):
    return json.dumps(
        [dict(zip("abcdefg", row.split(","), strict=False)) for row in readings(size).splitlines()]
    )


@pytest.mark.parametrize("make", [readings, server_log, as_json])
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_a_sentence_in_the_last_row_is_judged_and_every_number_meets_the_lists(in_pieces, make, pack):
    text = make(400_000) + f'13800138000,"{CARD}"\n'
    found = examine(pack(text.encode()), ROOMY)
    assert (found.coverage, found.rendition.is_stripped) == (Coverage.COMPLETE, True)
    assert len(found.views) <= 4 and read_text(passages_of(found)) == {"hate": 6}
    whole = for_lists(found)
    assert "13800138000" in whole and all(line in whole for line in text.splitlines()[1:-1:97])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "gb18030"])
def test_a_long_table_is_read_in_the_encoding_that_its_last_rows_show(in_pieces, encoding):
    remark = "这是最后一行的备注，需要代开发票的请联系我们的客服人员，谢谢大家的支持。"
    assert remark in passages_of(examine((readings(150_000) + f"{remark}\n" * 3).encode(encoding), ROOMY))


def test_no_word_is_lost_between_two_pieces(in_pieces):
    text = "1," * 24_997 + CARD + ",2" * 40_000
    found = examine(text.encode(), ROOMY)
    assert CARD in passages_of(found) and CARD in for_lists(found)
    assert set(re.findall("[a-z]+", for_lists(found))) == set(CARD.split()[:-1])


def test_a_picture_late_in_a_long_text_is_judged(in_pieces):
    address = "data:image/png;base64," + base64.b64encode(saved(card(), "PNG")).decode()
    found = examine((readings(150_000) + f"![chart]({address})\n").encode(), ROOMY)
    assert any(read_image(opened(view.content)) for view in found.views if isinstance(view.content, bytes))


def test_binary_data_late_in_a_long_text_holds_it(in_pieces):
    found = examine(readings(150_000).encode() + noise((200, 200)).tobytes(), ROOMY)
    assert found.coverage is Coverage.PARTLY_CHECKED and "binary data" in found.view_set.cause


def test_a_text_past_the_limit_says_so(in_pieces, monkeypatch):
    monkeypatch.setattr(extraction, "MAX_INSPECTED_BYTES", 120_000)
    assert "120,000 bytes" in examine(readings(150_000).encode(), ROOMY).view_set.cause


def test_prose_is_sent_as_it_stands():
    text = prose(80_000)
    found = examine(text.encode(), ROOMY)
    assert (found.views[0].content, len(found.views), for_lists(found)) == (text[:10_000], 9, "")


def test_too_much_language_is_partly_checked():
    found = examine(prose(MIB).encode(), ROOMY)
    assert found.coverage is Coverage.PARTLY_CHECKED and "limit of 100 views" in found.view_set.cause


@pytest.mark.parametrize(
    ("earlier", "cell", "is_new"),
    [
        ("took 250 ms", "took 731 ms", False),
        ("order 3fa85f64-5717-4562 paid", "order c9bf9e57-1685-4c89 paid", False),
        ("she is 25 and single", "she is 12 and single", True),
        (card_phrase("hate", 0), CARD, True),
        ("user 70 left", "user 70 l e f t", True),
        ("a dead cafe", "a bad cafe", True),
        ("订单123已发货", "订单456已退款", True),
    ],
)
def test_a_cell_is_sent_if_more_than_its_large_numbers_is_new(earlier, cell, is_new):
    distinct = DistinctLanguage()
    distinct.add(f"{earlier},1.5\n{cell},2.5")
    assert distinct.cells == [earlier, cell][: 1 + is_new]


def test_the_numbers_of_a_workbook_meet_the_lists_and_cost_nothing():
    book, content = openpyxl.Workbook(), io.BytesIO()
    for number in range(700):
        book.active.append([f"name {number}", 13800138000 + number])
    book.save(content)
    found = examine(content.getvalue(), ROOMY)
    assert "13800138699" in for_lists(found).split() and "13800138699" not in passages_of(found)
    # That is only where "name 654" stands among the workbook's strings.
    assert "654" not in for_lists(found).split()


def test_small_texts_in_an_archive_share_passages():
    files = {
        f"src/module_{n}.py": f"def handler_{n}(request):\n    return render(request)\n" for n in range(300)
    }
    found = examine(zipped(files | {"src/zz.py": f"# {CARD}"}), ROOMY)
    assert found.coverage is Coverage.COMPLETE and len(found.views) <= 9
    assert all(f"def handler_{n}(" in passages_of(found) for n in range(300))
    (last,) = (view for view in found.views if CARD in view.content)
    assert (
        last.label.endswith(" to src/zz.py: passage 1")
        and f"[src/zz.py: passage 1]\n# {CARD}" in last.content
    )


@pytest.mark.parametrize(
    "icon",
    [
        '<svg class="icon" viewBox="0 0 24 24" fill="none"><path d="M4 12h16M12 4v16"/></svg>',
        '<svg style="display:none"><symbol id="a"><circle cx="4" cy="4" r="3"/></symbol></svg>',
    ],
)
def test_an_icon_that_only_its_page_colours_is_judged_by_its_outline(icon):
    found = examine(f"<!doctype html><style>.icon {{ stroke: red }}</style><p>Menu {icon}".encode(), ROOMY)
    assert found.coverage is Coverage.COMPLETE
    assert any(
        opened(view.content).convert("L").getextrema()[0] < 99
        for view in found.views
        if "on white" in view.label
    )


def test_many_icons_share_a_picture_in_which_each_is_judged():
    dots = [f'<svg viewBox="0 0 24 24"><circle cx="12" cy="12" r="{1 + n / 4}"/></svg>' for n in range(20)]
    colours = card_image("hate", 6, (60, 10))
    bars = "".join(
        f'<rect x="{x}" width="10" height="60" fill="rgb{colours.getpixel((x + 5, 5))}"/>'
        for x in range(0, 60, 10)
    )
    cover = '<svg viewBox="0 0 1 1" style="overflow:visible"><circle r="9" fill="white"/></svg>'
    found = examine(f'<html>{"".join(dots)}<svg viewBox="0 0 60 60">{bars}</svg>{cover}'.encode(), ROOMY)
    pictures = [opened(view.content) for view in found.views if isinstance(view.content, bytes)]
    # Two dots have a picture each, and look the same on black.
    assert (found.coverage, len(pictures)) == (Coverage.COMPLETE, 5)
    assert read_image(pictures[-1]) == {"hate": 6}
