"""The clean copy of an SVG, an EMF or a WMF that is a member of another file."""

import struct

import pytest

from shared.formats.metafiles.cleaning import blanked
from shared.formats.model import Coverage
from shared.formats.svg import markup
from shared.formats.svg.references import content_of
from testkit.builders import PHRASE, SECRET, noise, scene, with_metadata
from testkit.office_files import parts_of, zipped
from tests.formats.drawing_builders import SCENE, embedded, emf, emf_record, svg, wmf
from tests.formats.examine import examine, opened
from tests.formats.test_picture_cleaning import KEEPING, TAIL

NOTE = SECRET.decode()
PHOTO = with_metadata(noise((48, 32)), "JPEG")


def copy_of(content):
    found = examine(zipped({"a": content}))
    assert (found.coverage, found.rendition.is_stripped) == (Coverage.COMPLETE, True)
    return found.rendition.content and parts_of(found.rendition.content)["a"]


def comment(content):
    return emf_record(70, struct.pack("<I", len(content)) + content)


def in_emf_plus(picture, piece_bytes=400):
    whole = struct.pack("<7I", 0xDBC01002, 1, 0, 0, 0, 0, 1) + picture + bytes(-len(picture) % 4)
    for start in range(0, len(whole), piece_bytes):
        piece = struct.pack("<I", len(whole)) + whole[start : start + piece_bytes]
        yield comment(b"EMF+" + struct.pack("<HHII", 0x4008, 0x8500, 12 + len(piece), len(piece)) + piece)


def test_an_svg_loses_its_notes_and_its_photos_metadata_and_looks_the_same():
    editor = f'<g xmlns:e="urn:editor" e:path="/home/{NOTE}"><e:view>{NOTE}</e:view></g>'
    content = svg(f"<!-- {NOTE} --><metadata>{NOTE}</metadata>{editor}{SCENE}{embedded(PHOTO)}")
    copy = copy_of(content)
    (address,) = (value for name, value in markup.parse(copy.decode())[-1].items() if name.endswith("href"))
    assert SECRET not in copy and SECRET not in content_of(address)
    assert examine(copy).views == examine(content).views
    assert copy_of(copy) is None
    assert examine(zipped({"a": content}), KEEPING).coverage == Coverage.COMPLETE


@pytest.mark.parametrize(
    ("part", "word"),
    [
        ("<script>alert(1)</script>", b"alert"),
        ('<g onload="alert(1)"/>', b"alert"),
        ('<a href="javascript:alert(1)"/>', b"alert"),
        ('<set attributeName="opacity" to="0" begin="2s"/>', b"begin"),
        (r"<style>@\6b eyframes a { to { opacity: 0 } }</style>", b"eyframes"),
        ('<image href="file:///home/ada/a.png"/>', b"ada"),
        ("<switch><foreignObject><p>other</p></foreignObject><g/></switch>", b"other"),
    ],
)
def test_what_an_svg_would_run_move_or_fetch_is_dropped_or_holds_the_container(part, word):
    content = svg(SCENE + part)
    assert word not in (copy := copy_of(content)) and copy_of(copy) is None
    assert examine(zipped({"a": content}), KEEPING).coverage == Coverage.UNSCANNABLE


def test_a_members_tooltip_is_judged(flagged):
    assert flagged(examine(zipped({"a": svg(f"<title>{PHRASE}</title>{SCENE}")})).views) == ["a: passage 1"]


@pytest.mark.parametrize(
    "build", [svg, lambda: emf(scene()), lambda: wmf(scene())], ids=["SVG", "EMF", "WMF"]
)
def test_a_plain_drawing_is_unchanged(build):
    assert copy_of(build()) is None


@pytest.mark.parametrize("build", [emf, wmf])
def test_a_metafiles_tail_is_dropped_or_holds_the_container(build):
    assert copy_of(build(scene()) + TAIL) == build(scene())
    assert examine(zipped({"a": build(scene()) + TAIL}), KEEPING).coverage == Coverage.UNSCANNABLE


def test_an_emf_loses_its_description_and_its_comments():
    plain, description = emf(scene(), comment(SECRET)), "private!".encode("utf-16-le")
    header = bytearray(plain[:88] + description)
    struct.pack_into("<I", header, 4, len(header))
    struct.pack_into("<I", header, 48, len(plain) + len(description))
    struct.pack_into("<II", header, 60, 8, 88)
    copy = copy_of(bytes(header) + plain[88:])
    assert SECRET not in copy and description not in copy
    assert examine(copy).views == examine(plain).views


def test_a_photo_in_an_emf_loses_its_metadata_in_place():
    bitmap = struct.pack("<IiiHHII16x", 40, 48, 32, 1, 0, 4, len(PHOTO))
    content = emf(scene((8, 8)), emf_record(81, bytes(72) + bitmap + PHOTO), *in_emf_plus(PHOTO))
    copy, _, is_read = blanked(content)
    assert is_read and len(copy) == len(content) and SECRET not in copy and b"xmpmeta" not in copy
    assert opened(copy[copy.index(b"\xff\xd8\xff") :]).tobytes() == opened(PHOTO).tobytes()


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (svg("<g>"), "its markup is not well-formed, at line 1"),
        (svg(""), "it is blank when it is drawn"),
        (emf(scene())[:60], "it is damaged, or in a form that cannot be decoded"),
    ],
    ids=["damaged SVG", "blank SVG", "damaged EMF"],
)
def test_a_drawing_that_is_held_has_a_plain_cause(content, cause):
    assert examine(content).view_set.cause == cause
