"""The clean copy of a ZIP, and what holds one that is served unchanged."""

import stat
import struct
import zipfile
from dataclasses import replace
from io import BytesIO

import pytest

from shared.formats import registry
from shared.formats.cleaning import UNCHANGED
from shared.formats.model import MIB, Coverage, Extraction, FileType, Format, ViewSet
from shared.formats.sandbox import messages
from testkit import builders
from testkit.builders import PHRASE, SECRET, card, saved, scene, with_metadata
from testkit.office_files import APPLE_DOUBLE, DS_STORE, OLE, PROGRAM, letter, parts_of, with_parts, zipped
from tests.formats.awkward import LIMITS
from tests.formats.examine import examine, metadata_in, opened

CARD, PHOTO, NOTE = saved(card(), "PNG"), with_metadata(scene(), "JPEG"), b"Bring a spade. " * 10
MOTION_PHOTO = saved(scene(), "JPEG") + zipped({"a.png": CARD}, method=zipfile.ZIP_STORED)
THUMBNAILS = zipped({"Thumbs.db": OLE})
KEEPING = replace(LIMITS, keeps_metadata=True)
SIGNATURE = {"META-INF/documentsignatures.xml": b"<?xml version='1.0'?><a>" + b"Signed. " * 40 + b"</a>"}
MOVIE = b"\0\0\0\x14ftypqt  \0\0\0\0qt  \0\0\0\x08wide" + SECRET


def with_fields(members, **fields):
    output = BytesIO()
    with zipfile.ZipFile(output, "w") as archive:
        archive.comment = b"Our trip"
        for number, (name, content) in enumerate(members.items()):
            info = zipfile.ZipInfo(name, (2021, 3, 4, 5, 6, 2 * number))
            for field, value in fields.items():
                setattr(info, field, value)
            archive.writestr(info, content, zipfile.ZIP_DEFLATED, 1)
    return output.getvalue()


def field(kind, value):
    return struct.pack("<HH", kind, len(value)) + value


def described(content):
    with zipfile.ZipFile(BytesIO(content)) as archive:
        entries = [(each.filename, each.date_time, each.external_attr) for each in archive.infolist()]
        return archive.comment, entries


@pytest.mark.parametrize("options", [{}, {"descriptors": True}, {"zip64": True}], ids=str)
def test_a_zip_with_nothing_to_remove_is_served_as_it_came(options):
    served = examine(zipped({"trip/": b"", "a.txt": NOTE}, **options)).rendition
    assert (served.content, served.is_stripped) == (None, True)


def test_the_copy_has_the_same_names_order_and_dates_and_the_other_members_compressed_bytes():
    content = with_fields({"z.txt": NOTE, "é.jpg": PHOTO, "folder/": b""}, external_attr=0o100755 << 16)
    first_entry = content[: content.index(b"PK\x03\x04", 1)]

    served = examine(content).rendition

    assert served.is_stripped and served.content.startswith(first_entry)
    assert described(served.content) == described(content)
    photo = parts_of(served.content)["é.jpg"]
    assert not metadata_in(photo) and opened(photo).tobytes() == opened(PHOTO).tobytes()
    assert examine(content).rendition.content == served.content
    again = examine(served.content)
    assert (again.coverage, again.rendition.content) == (Coverage.COMPLETE, None)


@pytest.mark.parametrize(
    "options",
    [{"descriptors": True, "zip64": True}, {"method": zipfile.ZIP_BZIP2}, {"method": zipfile.ZIP_LZMA}],
    ids=str,
)
def test_any_way_of_storing_members_is_judged_and_copied(options, flagged):
    found = examine(zipped({"a.txt": PHRASE, "b.jpg": PHOTO}, **options))
    assert (found.coverage, flagged(found.views)) == (Coverage.COMPLETE, ["a.txt: passage 1"])
    assert parts_of(found.rendition.content)["a.txt"] == PHRASE.encode()
    assert examine(found.rendition.content).coverage == Coverage.COMPLETE


def test_owners_and_unknown_fields_go_and_times_stay():
    times, owner = field(0x5455, b"\x01abcd"), field(0x7875, struct.pack("<BBIBI", 1, 4, 501, 4, 20))
    extra = times + owner + field(0x5855, b"abcdefgh" + SECRET) + field(0x4242, SECRET)
    served = examine(with_fields({"a.txt": NOTE}, extra=extra)).rendition.content
    assert served == with_fields({"a.txt": NOTE}, extra=times + field(0x5855, b"abcdefgh"))


def test_a_second_name_in_an_extra_field_is_judged(flagged):
    content = with_fields({"a.txt": NOTE}, extra=field(0x7075, b"\x01abcd" + PHRASE.encode()))
    assert flagged(examine(content).views) == ["file names: passage 1"]


def test_system_files_are_not_served():
    system = {"__MACOSX/": b"", "__MACOSX/._a.txt": APPLE_DOUBLE, ".DS_Store": DS_STORE, "Thumbs.db": OLE}
    assert parts_of(examine(zipped({"a.txt": NOTE} | system)).rendition.content) == {"a.txt": NOTE}


@pytest.mark.parametrize("padding", [b"\n", b"\r\n", bytes(MIB)], ids=len)
def test_padding_gets_a_verdict_and_is_not_served(padding):
    content = with_fields({"a.txt": NOTE})
    found = examine(content + padding)
    assert (found.coverage, found.rendition.content) == (Coverage.COMPLETE, content)


def test_other_bytes_after_the_end_are_not_served_even_if_a_moderator_approves():
    content = with_fields({"a.txt": NOTE})
    found = examine(content + CARD)
    assert (found.coverage, found.rendition.content) == (Coverage.UNSCANNABLE, content)


def test_a_member_loses_its_tail_at_any_depth():
    found = examine(zipped({"inner.zip": zipped({"a.jpg": MOTION_PHOTO})}))
    assert found.coverage == Coverage.COMPLETE
    assert CARD not in parts_of(parts_of(found.rendition.content)["inner.zip"])["a.jpg"]


@pytest.mark.parametrize(
    ("members", "limits"),
    [
        ({"a.jpg": MOTION_PHOTO}, KEEPING),
        ({"Thumbs.db": OLE}, KEEPING),
        ({"Thumbs.db": OLE} | SIGNATURE, LIMITS),
        ({"a.zip": THUMBNAILS} | SIGNATURE, LIMITS),
        ({"a.zip": THUMBNAILS, "signed.zip": zipped({"a.zip": THUMBNAILS} | SIGNATURE)}, LIMITS),
    ],
    ids=["motion photo", "thumbnails", "signed", "deep in a signed one", "seen before"],
)
def test_an_unjudged_part_holds_a_file_that_is_served_unchanged(members, limits):
    found = examine(zipped(members), limits)
    assert found.coverage == Coverage.UNSCANNABLE
    assert found.view_set.cause.endswith("the file is served unchanged")


def extract_clip(_):
    return Extraction(ViewSet((), 0, Coverage.COMPLETE, drops_parts=True), None)


def leave_unchanged(_):
    return UNCHANGED


def test_a_member_whose_cleaner_cannot_drop_its_unjudged_part_holds_the_file(monkeypatch):
    clip = Format(
        lambda head: FileType("video/x-clip", "", "video") if head.startswith(b"CLIP") else None,
        lambda size, _: size,
        f"{__name__}:extract_clip",
        cleaner=f"{__name__}:leave_unchanged",
    )
    monkeypatch.setattr(registry, "FORMATS", [clip, *registry.FORMATS])
    failure = examine(zipped({"a": b"CLIP"})).rendition.cleaning_failure
    assert failure == "a is written in a way that cannot be cleaned"


def test_a_signed_member_excuses_only_itself():
    signed = zipped({"a.jpg": PHOTO} | SIGNATURE)
    broken = with_parts(letter(), {"word/a.vml": '<xml><v:imagedata o:title="C:\\a\\b"><br></xml>'})
    alone, beside = (examine(zipped({"a.odt": signed} | more)) for more in ({}, {"b.docx": broken}))

    assert (alone.rendition.is_stripped, alone.rendition.cleaning_failure) == (False, None)
    assert beside.coverage == Coverage.COMPLETE
    assert beside.rendition.cleaning_failure.startswith("b.docx: word/a.vml is written in a way")


def android_signed(content):
    start, block = content.index(b"PK\x01\x02"), bytes(16) + b"APK Sig Block 42"
    return content[:start] + block + content[start:-6] + struct.pack("<I2x", start + len(block))


@pytest.mark.parametrize(
    "content",
    [
        zipped({"a.jpg": PHOTO} | SIGNATURE),
        zipped({"a.jpg": PHOTO, "META-INF/CERT.RSA": bytes(900)}),
        zipped({"a.jpg": PHOTO, "_xmlsignatures/sig1.xml": NOTE * 3}),
        android_signed(zipped({"a.jpg": PHOTO})),
    ],
    ids=["OpenDocument", "JAR", "Office", "APK"],
)
def test_a_signed_file_is_unchanged_and_says_so(content):
    served = examine(content).rendition
    assert (served.content, served.is_stripped, served.cleaning_failure) == (None, False, None)


def test_a_member_that_cannot_be_read_stays_and_the_rest_is_cleaned():
    served = examine(zipped({"setup.exe": PROGRAM, "a.jpg": PHOTO})).rendition
    assert (served.is_stripped, served.cleaning_failure) == (False, None)
    assert parts_of(served.content)["setup.exe"] == PROGRAM
    assert not metadata_in(parts_of(served.content)["a.jpg"])


def test_a_copy_that_does_not_fit_on_the_disk_holds_the_file(monkeypatch):
    monkeypatch.setattr(messages, "room_for", lambda size, _: size // 4)
    served = examine(zipped({"a.jpg": PHOTO})).rendition
    assert (served.content, served.cleaning_failure) == (None, "there is no room on the disk for its copy")


@pytest.mark.parametrize(
    ("kind", "content", "cause"),
    [
        (stat.S_IFLNK, b"../../b", "a/b is a link that leads out of the archive"),
        (stat.S_IFLNK, b"../b", None),
        (stat.S_IFBLK, b"", "a/b is a device"),
    ],
)
def test_a_link_out_of_the_archive_or_a_device_holds_it(kind, content, cause):
    found = examine(with_fields({"a/b": content}, create_system=3, external_attr=kind << 16))
    assert found.view_set.cause == cause


def test_a_live_photo_is_shown_as_its_photo(flagged):
    heic = saved(card(), "HEIF", exif=builders.camera_exif())
    found = examine(zipped({"IMG_1.HEIC.heic": heic, "IMG_1.HEIC.mov": MOVIE}))

    assert (found.view_set.kind, flagged(found.views)) == ("image", ["image"])
    assert found.rendition == examine(heic).rendition
    assert len(found.view_set.member_hashes) == 2


@pytest.mark.parametrize(("name", "limits"), [("IMG_2.mov", LIMITS), ("IMG_1.mov", KEEPING)])
def test_an_unrelated_video_or_a_file_that_is_kept_stays_an_archive(name, limits):
    found = examine(zipped({"IMG_1.heic": saved(scene(), "HEIF"), name: MOVIE}), limits)
    assert (found.view_set.kind, found.coverage) == ("archive", Coverage.UNSCANNABLE)
