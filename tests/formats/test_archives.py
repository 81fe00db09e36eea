"""ZIP archives, and the budget that every file shares with its members."""

import struct
import subprocess
import zipfile
import zlib
from contextlib import closing
from dataclasses import replace
from types import SimpleNamespace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from shared.formats import archives, registry
from shared.formats.members import budget, collector
from shared.formats.model import MIB, Coverage, Extraction, FileType, Format, View, ViewSet
from shared.formats.sandbox.messages import Job
from shared.formats.sandbox.pool import Sandbox
from shared.formats.svg import extraction as drawings
from testkit import builders
from testkit.builders import PHRASE, Pdf, card, saved, scene
from testkit.office_files import (
    APPLE_DOUBLE,
    DS_STORE,
    OLE,
    PROGRAM,
    letter,
    parts_of,
    zipped,
    zipped_with_legacy_names,
)
from testkit.programs import program
from tests.formats import ordinary
from tests.formats.awkward import LIMITS, TOO_LARGE, pdf_with_pages
from tests.formats.drawing_builders import svg
from tests.formats.examine import examine

CARD, PHOTO = saved(card(), "PNG"), saved(scene(), "JPEG")
NOTE = b"Bring a spade. " * 10
DEFLATE_64 = 9


def labels(found):
    return [view.label for view in found.views]


def nested(content, depth):
    for _ in range(depth):
        content = zipped({"inner": content})
    return content


def one_member(data, size, checksum, flags=0, method=zipfile.ZIP_DEFLATED):
    """A ZIP whose headers say what they are told to about one deflated member."""
    fields = struct.pack("<3H4x3IH2x", 20, flags, method, checksum, len(data), size, 1)
    body, directory = b"PK\x03\x04" + fields + b"a" + data, b"PK\x01\x02\x14\0" + fields + bytes(14) + b"a"
    return body + directory + struct.pack("<4s4x2H2I2x", b"PK\x05\x06", 1, 1, len(directory), len(body))


def deflated(content):
    return zlib.compress(content, wbits=-zlib.MAX_WBITS)


def with_unlisted_member():
    content = zipped({"a.jpg": PHOTO, "b.png": CARD})
    first, second, end = content.index(b"PK\x01\x02"), content.rindex(b"PK\x01\x02"), content[-22:]
    return content[:second] + end[:8] + struct.pack("<2HI", 1, 1, second - first) + end[16:]


def with_repeated_name(second):
    return zipped({"one.jpg": PHOTO, "two.jpg": second}).replace(b"two.jpg", b"one.jpg")


@pytest.mark.parametrize(
    ("name", "build", "label"),
    [
        ("photos/a.png", lambda: CARD, "photos/a.png: image"),
        ("named.txt", lambda: CARD, "named.txt: image"),
        ("notes.txt", lambda: PHRASE.encode("utf-16"), "notes.txt: passage 1"),
        ("a.pdf", lambda: pdf_with_pages(3, last_picture=card()), "a.pdf: page 3"),
        ("a.docx", lambda: letter(picture=CARD), "a.docx: word/media/image2.png: image"),
        ("more.zip", lambda: nested(CARD, 2), "more.zip: inner: inner: image"),
        ("__MACOSX/._a.jpg", lambda: CARD, "__MACOSX/._a.jpg: image"),
        (".DS_Store", lambda: CARD, ".DS_Store: image"),
        ("folder/", lambda: CARD, "folder/: image"),
        (f"{PHRASE}.txt", lambda: b"", "file names: passage 1"),
        ("a\n\u202egnp.exe", lambda: CARD, "a  gnp.exe: image"),
        ("x" * 500 + ".png", lambda: CARD, "…" + "x" * 115 + ".png: image"),
    ],
    ids=lambda value: ascii(value[:20]) if isinstance(value, str) else "",
)
def test_a_card_is_caught_in_any_member_and_the_label_names_it(name, build, label, flagged):
    found = examine(zipped({"first.jpg": PHOTO, name: build()}))
    assert (flagged(found.views), found.coverage) == ([label], Coverage.COMPLETE)


def test_the_comment_is_judged(flagged):
    assert flagged(examine(zipped({"a.jpg": PHOTO}, comment=PHRASE.encode())).views)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"method": zipfile.ZIP_STORED},
        {"descriptors": True},
        {"zip64": True},
        {"descriptors": True, "zip64": True},
    ],
    ids=str,
)
def test_what_macos_and_windows_add_to_a_folder_is_not_held(options):
    members = {
        "trip/": b"",
        "trip/a.jpg": PHOTO,
        "trip/.DS_Store": DS_STORE,
        "__MACOSX/trip/._a.jpg": APPLE_DOUBLE,
        "trip/Thumbs.db": OLE,
        "trip/empty.txt": b"",
        "trip/blank.txt": b"\xef\xbb\xbf\r\n",
    }
    found = examine(zipped(members, **options))

    assert (found.coverage, labels(found)) == (
        Coverage.COMPLETE,
        ["trip/a.jpg: image", "file names: passage 1"],
    )
    assert (found.view_set.kind, found.total_views) == ("archive", 2)
    served = found.rendition
    assert (served.content_type, served.extension) == ("application/zip", None)
    assert list(parts_of(served.content)) == ["trip/", "trip/a.jpg", "trip/empty.txt", "trip/blank.txt"]


@pytest.mark.parametrize("arguments", [["a.zip"], ["-fz", "a.zip"], ["-fd", "a.zip"], ["-"]], ids=" ".join)
def test_what_info_zip_writes_is_not_held(arguments, tmp_path):
    (tmp_path / "trip").mkdir()
    for name, content in {"café.jpg": PHOTO, "notes.txt": NOTE, "empty": b""}.items():
        (tmp_path / "trip" / name).write_bytes(content)
    piped = subprocess.check_output([program("zip"), "-qr", *arguments, "trip"], cwd=tmp_path)

    found = examine(piped or (tmp_path / "a.zip").read_bytes())

    assert (found.coverage, found.total_views) == (Coverage.COMPLETE, 3)
    assert "trip/café.jpg: image" in labels(found)


@pytest.mark.parametrize(
    ("name", "encoding"),
    [("照片/会议记录.png", "gbk"), ("写真/会議の記録.png", "cp932"), ("照片/café.png", "utf-8")],
)
def test_names_in_an_undeclared_encoding_are_read(name, encoding, flagged):
    assert flagged(examine(zipped_with_legacy_names({name: CARD}, encoding)).views) == [f"{name}: image"]


@pytest.mark.parametrize("name", ["../escaped.jpg", "../../escaped.jpg", "{folder}/escaped.jpg"])
def test_the_sandbox_writes_nothing_where_a_name_says(name, tmp_path):
    folder, name = tmp_path / "one" / "two", name.format(folder=tmp_path)
    folder.mkdir(parents=True)
    content, view_sets = zipped({name: PHOTO}), []

    with closing(Sandbox()) as sandbox:
        job = Job(archives.FORMAT.extractor, content, archives.ZIP, len(content), LIMITS, folder)
        sandbox.run(job, "ada", view_sets.append, lambda: None)

    assert view_sets[0].views[0].label.endswith("escaped.jpg: image")
    assert sorted(tmp_path.rglob("*")) == [folder.parent, folder]


UNSCANNABLE = {
    "a program": lambda: zipped({"setup.exe": PROGRAM}),
    "a program named as a system file": lambda: zipped({"__MACOSX/._a": PROGRAM}),
    "a program in an inner ZIP": lambda: nested(PROGRAM, 2),
    "a damaged DOC": lambda: zipped({"a.doc": OLE}),
    "a damaged picture": lambda: zipped({"a.jpg": PHOTO[:300]}),
    "an encrypted member": lambda: one_member(deflated(NOTE), len(NOTE), zlib.crc32(NOTE), flags=1),
    "another method": lambda: one_member(NOTE, len(NOTE), zlib.crc32(NOTE), method=DEFLATE_64),
    "two members of one name": lambda: with_repeated_name(NOTE),
    "a member that the directory omits": with_unlisted_member,
    "bytes after the end": lambda: zipped({"a.jpg": PHOTO}) + CARD,
    "two ZIPs in a row": lambda: zipped({"a.png": CARD}) + zipped({"a.jpg": PHOTO}),
    "bytes after a member's stream": lambda: one_member(deflated(NOTE) + CARD, len(NOTE), zlib.crc32(NOTE)),
    "a header with another name": lambda: zipped({"one.jpg": PHOTO}).replace(b"one.jpg", b"one.exe", 1),
    "a wrong checksum": lambda: one_member(deflated(NOTE), len(NOTE), 0),
    "no directory": lambda: zipped({"a.jpg": PHOTO})[:-30],
    "a huge directory": lambda: zipped({f"{number:0200}": b"" for number in range(5000)}),
}


@pytest.mark.parametrize("case", UNSCANNABLE)
def test_a_zip_with_something_unjudged_is_unscannable(case):
    found = examine(UNSCANNABLE[case]())
    assert (found.coverage, found.rendition.content_type) == (Coverage.UNSCANNABLE, "application/zip")
    assert found.view_set.cause not in (None, collector.SOME_PART)


def test_the_hand_made_zip_of_these_tests_is_sound():
    assert examine(one_member(deflated(NOTE), len(NOTE), zlib.crc32(NOTE))).coverage == Coverage.COMPLETE


@pytest.mark.parametrize(
    "build",
    [
        lambda: zipped({"setup.exe": PROGRAM, "a.png": CARD}),
        lambda: zipped({"zeros": bytes(20 * MIB), "a.png": CARD}),
        lambda: zipped({"a.png": CARD}) + b"more",
        lambda: with_repeated_name(CARD),
    ],
)
def test_the_other_members_are_still_judged(build, flagged):
    found = examine(build())
    assert found.coverage != Coverage.COMPLETE
    assert len(flagged(found.views)) == 1


def with_shared_bytes():
    content = zipped({"a.txt": NOTE, "b.txt": NOTE})
    offset = content.rindex(b"PK\x01\x02") + 42
    return content[:offset] + bytes(4) + content[offset + 4 :]


STOPPED = {
    "a thousandfold": lambda: zipped({"a.txt": b"a" * 20 * MIB}),
    "a thousandfold over many members": lambda: zipped({f"{n}.bin": bytes(MIB) for n in range(20)}),
    "a thousandfold over inner ZIPs": lambda: zipped(
        {f"{n}.zip": zipped({str(n): bytes(5 * MIB)}) for n in range(4)}
    ),
    "a size that lies": lambda: one_member(deflated(NOTE + bytes(20 * MIB)), len(NOTE), zlib.crc32(NOTE)),
    "members that share bytes": with_shared_bytes,
    "four deep": lambda: nested(PHOTO, 4),
    "a picture that inflates": lambda: zipped({"a.png": TOO_LARGE["bomb.png"]()}),
    "a PDF's attachment": lambda: Pdf().page("A").write_with_attachments({"a.txt": b"a" * 20 * MIB}),
}


@pytest.mark.parametrize("case", STOPPED)
def test_a_file_past_a_limit_is_held_whatever_unscannable_says(case):
    found = examine(STOPPED[case]())
    assert found.coverage == Coverage.PARTLY_CHECKED
    assert found.view_set.cause not in (None, collector.SOME_LIMIT)


def test_a_repeated_picture_is_judged_once():
    with_comment = builders.with_jpeg_segment(PHOTO, 0xFE, b"a copy")
    found = examine(zipped({"a.jpg": PHOTO, "b.jpg": with_comment, "c.zip": zipped({"c.jpg": PHOTO})}))
    assert [view.label for view in found.views if isinstance(view.content, bytes)] == ["a.jpg: image"]
    assert (found.coverage, found.total_views) == (Coverage.COMPLETE, len(found.views))


@pytest.mark.parametrize(("limit", "coverage"), [(9, Coverage.COMPLETE), (8, Coverage.UNSCANNABLE)])
def test_inner_archives_share_the_views(limit, coverage):
    inner = {
        f"{name}.zip": zipped({f"{name}{n}": f"Note {name}{n} " * 700 for n in range(3)}) for name in "ab"
    }
    found = examine(zipped(inner), replace(LIMITS, max_total_views=limit))
    assert (found.coverage, len(found.views), found.total_views) == (coverage, limit, 9)


@pytest.mark.parametrize(("count", "coverage"), [(499, Coverage.COMPLETE), (500, Coverage.UNSCANNABLE)])
def test_inner_archives_share_the_thousand_members(count, coverage):
    inner = {f"{name}.zip": zipped({f"{name}{n}": NOTE for n in range(count)}) for name in "ab"}
    assert examine(zipped(inner)).coverage == coverage


@pytest.mark.parametrize(("module", "limit"), [(archives, "MAX_STREAMED_BYTES"), (budget, "MAX_CPU_SECONDS")])
def test_a_zip_that_is_too_large_or_too_slow_is_unscannable(module, limit, monkeypatch):
    monkeypatch.setattr(module, limit, -1)
    assert examine(zipped({"a.jpg": PHOTO})).coverage == Coverage.UNSCANNABLE


def test_a_small_zip_of_slow_drawings_gets_only_the_time_that_its_size_earns(monkeypatch):
    drawn = []
    monkeypatch.setattr(budget, "time", SimpleNamespace(process_time=lambda: 4.0 * len(drawn)))
    monkeypatch.setattr(
        drawings, "draw", lambda *_: drawn.append(1) or Image.new("RGB", (64, 64), len(drawn))
    )
    clouds = '<filter id="f"><feTurbulence seed="{}"/></filter><rect width="9" height="9" filter="url(#f)"/>'
    content = zipped({f"{number}.svg": svg(clouds.format(number)) for number in range(90)})

    found = examine(content, replace(LIMITS, max_total_views=100))

    assert found.view_set.cause == "6.svg lies past the limit of 21 s of work"
    assert len(content) < 30_000 and len(drawn) == 6


def test_time_that_members_ask_for_does_not_add_up():
    granted = []
    allowance = budget.Allowance()
    allowance.extend_deadline = granted.append
    shared = budget.MemberBudget(0, allowance)
    for _ in range(100):
        shared.begin_step()
        shared.extend_deadline(50)
    assert 50 <= sum(granted) < 60


def extract_clip(source):
    """A streamed format whose file is "CLIP", a NUL and its kind. It has no `render`."""
    (source.folder / "scratch").write_bytes(source.start.read_bytes())
    assert source.room > 0
    kind = source.content[5:].decode()
    sound = [View("sound 1", b"Ogg")] if source.limits.wants_sound else []
    frames = [View("frame 1", PHOTO)] if kind == "video" else []
    coverage = Coverage.SAMPLED if frames else Coverage.COMPLETE
    return Extraction(
        ViewSet(frames, len(frames), coverage, kind, has_sound=True, sound=sound, sampled_video=bool(frames)),
        None,
    )


@pytest.mark.parametrize(
    ("kind", "wants_sound", "coverage"),
    [
        ("video", False, Coverage.SAMPLED),
        ("video", True, Coverage.SAMPLED),
        ("audio", True, Coverage.COMPLETE),
        ("audio", False, Coverage.COMPLETE),
    ],
)
def test_a_members_sound_and_sampling_are_carried_up(kind, wants_sound, coverage, monkeypatch):
    clip = Format(
        lambda head: FileType("video/x-clip", "", "video") if head.startswith(b"CLIP\0") else None,
        lambda size, _: size,
        f"{__name__}:extract_clip",
        is_streamed=True,
    )
    monkeypatch.setattr(registry, "FORMATS", [clip, *registry.FORMATS])

    found = examine(nested(f"CLIP\0{kind}", 2), replace(LIMITS, wants_sound=wants_sound)).view_set

    assert (found.coverage, found.kind) == (coverage, "archive")
    assert found.has_sound
    assert (found.sampled_video, found.has_sound_file) == (kind == "video", kind == "audio")
    assert [piece.label for piece in found.sound] == ["inner: inner: sound 1"] * wants_sound


SMALL = zipped({"a/é.txt": NOTE, "b.xml": "<?xml version='1.0'?><a>b</a>"}, zip64=True, comment=b"c")


@settings(max_examples=100, derandomize=True, deadline=None)
@given(st.integers(4, len(SMALL) - 1), st.binary(min_size=1, max_size=4))
def test_a_damaged_zip_is_never_complete_with_other_content(offset, damage):
    found = examine(SMALL[:offset] + damage + SMALL[offset + len(damage) :])
    if found.coverage == Coverage.COMPLETE and found.views:
        assert found.views[:2] == examine(SMALL).views[:2]


@pytest.mark.parametrize(("size", "is_heavy"), [(200_000, False), (20 * MIB, True)])
def test_only_a_large_archive_is_heavy_work(size, is_heavy):
    for content in (SMALL, pdf_with_pages(1), b"<html></html>"):
        assert registry.identify(content)[0].is_heavy(size) == is_heavy


def test_no_ordinary_file_is_left_unjudged(flagged):
    for name, content in ordinary.mix(len(ordinary.MAKERS)):
        found = examine(content)
        assert found.coverage in (Coverage.COMPLETE, Coverage.SAMPLED), name
        assert found.views, name
        assert not flagged(found.views), name
