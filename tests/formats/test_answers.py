"""The host takes a child's answer as plain data, and only if a format could have given it."""

import pickle
from contextlib import suppress
from dataclasses import replace
from io import BytesIO
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from shared.formats import images
from shared.formats.model import (
    CompressedText,
    Coverage,
    PictureHash,
    Rendition,
    StoredCopy,
    Variant,
    View,
    ViewSet,
)
from shared.formats.picture_text import PictureText
from shared.formats.sandbox.answer_rules import AnswerRules
from shared.formats.sandbox.answers import write_answer
from shared.formats.sandbox.failures import BadAnswer
from shared.formats.sandbox.messages import Block, BlockWanted, Damaged, Hashed, Job
from shared.formats.sandbox.parsing import LONGEST_OUTLINE, AnswerReader
from tests.formats.awkward import LIMITS

VIEWS = ViewSet([View("half \ud83d", "a passage"), View("image", b"\xff\n", [b""])], 2, Coverage.SAMPLED)
SERVED = Rendition(b"copy", "image/png", ".png", inline=True)
JOB = Job("any", b"", images.PNG, 10, LIMITS, is_stored=True)


def written(answer):
    write_answer(pipe := BytesIO(), answer)
    return pipe.getvalue()


def read(content, most_bytes=1000):
    return AnswerReader(BytesIO(content)).read(most_bytes)


@pytest.mark.parametrize(
    "answer",
    [
        replace(VIEWS, unchecked=frozenset(["shapes"]), members=[("a", "b/c")]),
        replace(SERVED, content=Path("/a/copy"), duration=1.5, variants={"small": Variant(b"webp", 1, 2)}),
        Damaged("it is cut short", None, (), replace(SERVED, content=StoredCopy(7))),
        PictureText(["a code"], ["一行"], 0.25),
    ],
    ids=lambda answer: type(answer).__name__,
)
def test_an_answer_arrives_as_it_was(answer):
    assert read(written(answer)) == answer


def test_a_pickle_runs_nothing(tmp_path):
    class Touches:
        def __reduce__(self):
            return Path.touch, (tmp_path / "touched",)

    with pytest.raises(BadAnswer):
        read(pickle.dumps(Touches()) + b"\n")
    assert not (tmp_path / "touched").exists()


@pytest.mark.parametrize(
    "outline",
    [
        b'["Job", {}]',
        b'["ViewSet", {"views": [7], "total": 1, "coverage": "complete"}]',
        b'["ViewSet", {"views": [], "total": 1, "coverage": "approved"}]',
        *(b'["TimeWanted", {"seconds": %s}]' % each for each in (b"-1", b"NaN", b"1e999", b"9" * 30)),
        b'["Block", {"number": 0, "content": {"$bytes": 1001}}]',
        pytest.param(b"[" * 100_000, id="deep"),
        pytest.param(b" " * LONGEST_OUTLINE + b'["Started", {}]', id="long"),
    ],
)
def test_what_breaks_the_schema_or_a_limit_is_refused(outline):
    with pytest.raises(BadAnswer):
        read(outline + b"\n" + bytes(2000))


@given(st.integers(0, len(written(VIEWS)) - 1), st.binary(max_size=3))
def test_a_damaged_answer_raises_nothing_else(place, damage):
    whole = written(VIEWS)
    with suppress(BadAnswer, EOFError):
        assert isinstance(read(whole[:place] + damage + whole[place + 1 :]), ViewSet)


@pytest.mark.parametrize(
    "answers",
    [
        [SERVED],
        [VIEWS, VIEWS],
        [replace(VIEWS, member_hashes=["a row's/key"])],
        [replace(VIEWS, kind="<b>")],
        [replace(VIEWS, text_for_lists=[CompressedText("text", b"", 10**12)])],
        [VIEWS, Hashed([PictureHash("image", ("0" * 63,) * 8)])],
        [VIEWS, Hashed([PictureHash("image", (), ("AAAA",))])],
        *(
            [VIEWS, Hashed([]), replace(SERVED, **change)]
            for change in (
                {"content_type": "text/html"},
                {"content_type": "image/svg+xml"},
                {"content_type": "a/b\r\nSet-Cookie: a", "inline": False},
                {"extension": "/../a"},
                {"placeholder": "https://example.test/pixel"},
                {"variants": {"../../another/file": Variant(b"", 1, 1)}},
            )
        ),
        [Damaged("", None, (), replace(SERVED, content_type="text/html"))],
        [BlockWanted("original", 1)],
        [BlockWanted("copy", 0)],
        [Block(10**6, b"a")],
    ],
)
def test_what_no_format_would_say_is_refused(answers):
    rules = AnswerRules(JOB)
    for answer in answers[:-1]:
        rules.check(answer)
    with pytest.raises(BadAnswer):
        rules.check(answers[-1])


def test_only_a_file_that_the_child_wrote_can_be_its_copy(tmp_path):
    (folder := tmp_path / "job").mkdir()
    for file in (secret := tmp_path / "secret", folder / "copy"):
        file.write_text("bytes")
    (folder / "soft").symlink_to(secret)
    (folder / "hard").hardlink_to(secret)
    rules = AnswerRules(replace(JOB, folder=folder))

    rules.check_copy(replace(SERVED, content=folder / "copy"))
    for content in (secret, *(folder / name for name in ("soft", "hard", "..", "../secret")), StoredCopy(1)):
        with pytest.raises(BadAnswer):
            rules.check_copy(replace(SERVED, content=content))


def test_text_is_unpacked_no_further_than_its_length():
    assert len(replace(CompressedText.of("text", "a" * 10**6), length=10).text()) < 50
