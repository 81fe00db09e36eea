"""The SHA-256 of every file inside a file."""

import hashlib
import zipfile
from contextlib import closing
from dataclasses import replace
from io import BytesIO

import pytest

from shared.formats.members import budget, collector
from shared.formats.model import MIB, Coverage
from testkit.builders import Pdf, card, saved, scene
from testkit.office_files import DS_STORE, PROGRAM, letter, zipped
from tests.formats.awkward import LIMITS
from tests.formats.drawing_builders import SCENE, data_address, embedded, svg
from tests.formats.examine import examine

CARD, PHOTO = saved(card(), "PNG"), saved(scene(), "JPEG")


def sha256_of(*contents):
    return [hashlib.sha256(content).hexdigest() for content in contents]


def hashes_in(content, limits=LIMITS):
    return list(examine(content, limits).view_set.member_hashes)


@pytest.mark.parametrize("content", [PHOTO, b"Bring a spade.", svg(), Pdf().page("Hello").write(), PROGRAM])
def test_a_file_with_nothing_inside_has_none(content):
    assert hashes_in(content) == []


@pytest.mark.parametrize(
    "holding",
    [
        pytest.param(lambda file: zipped({"a": file}), id="zip"),
        pytest.param(lambda file: Pdf().page("See").write_with_attachments({"a": file}), id="pdf"),
        pytest.param(lambda file: f"![a]({data_address(file)})".encode(), id="markdown"),
        pytest.param(lambda file: f'<!doctype html><img src="{data_address(file)}">'.encode(), id="html"),
        pytest.param(lambda file: svg(SCENE + embedded(file)), id="svg"),
    ],
)
@pytest.mark.parametrize("member", [CARD, CARD[:200], PROGRAM * 4], ids=["whole", "cut short", "program"])
def test_a_member_is_named_whether_or_not_it_can_be_judged(holding, member):
    outer = holding(member)
    assert hashes_in(outer) == sha256_of(member)
    assert hashes_in(zipped({"outer": outer})) == sha256_of(outer, member)


def test_each_comes_once_in_the_order_in_which_it_was_found():
    inner = zipped({"card": CARD, "photo": PHOTO})
    outer = zipped({"trip/": b"", "photo": PHOTO, "inner": inner, "again": inner, "note": b"Bring a spade."})
    assert hashes_in(outer) == sha256_of(PHOTO, inner, CARD, b"Bring a spade.")


@pytest.mark.parametrize("views", [100, 1])
def test_every_part_of_an_office_file_is_named_even_past_the_limit_on_views(views):
    content = letter(picture=CARD, body="The hedge is to be cut in March. " * 30_000)
    with closing(zipfile.ZipFile(BytesIO(content))) as archive:
        parts = [archive.read(name) for name in archive.namelist()]
    assert set(hashes_in(content, replace(LIMITS, max_total_views=views))) == set(sha256_of(*parts))


def test_a_member_that_needs_no_verdict_is_read_to_its_end():
    large = DS_STORE + bytes(MIB)
    assert hashes_in(zipped({".DS_Store": large, "blank": b"\n"})) == sha256_of(large, b"\n")


def test_a_member_that_lies_too_deep_to_be_judged_is_named():
    layers = [PROGRAM + bytes(MIB)]
    for _ in range(budget.MAX_DEPTH + 1):
        layers.insert(0, zipped({"inner": layers[0]}))
    assert hashes_in(layers[0]) == sha256_of(*layers[1:])


def test_padding_cannot_push_a_member_out_of_the_list_unnoticed(monkeypatch):
    monkeypatch.setattr(collector, "MAX_MEMBER_HASHES", 3)
    padding = {f"{number}/.DS_Store": DS_STORE + bytes(number) for number in range(3)}
    found = examine(zipped(padding | {"card": CARD}))
    assert (len(found.view_set.member_hashes), found.coverage) == (3, Coverage.UNSCANNABLE)
