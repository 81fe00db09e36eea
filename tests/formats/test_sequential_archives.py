"""tar, 7z, RAR, and files that gzip, bzip2, xz or zstd has packed: how each is judged and cleaned."""

import gzip
import struct
import tarfile
import time
import zipfile
from dataclasses import replace
from io import BytesIO

import pytest

from shared.formats.archives.sequential import reader
from shared.formats.kinds import kind_of
from shared.formats.model import MIB, Coverage
from testkit.archive_files import (
    LOCKED_SEVEN_ZIPS,
    MODIFIED,
    PACKERS,
    RAR_OWNER,
    RAR_PASSWORD,
    UNPACKERS,
    rarred,
    seven_zipped,
    tarred,
)
from testkit.builders import PHRASE, SECRET, card, noise, saved, scene, with_metadata
from testkit.office_files import APPLE_DOUBLE, PROGRAM, parts_of, zipped
from tests.formats.awkward import LIMITS
from tests.formats.examine import examine, metadata_in

CARD, PHOTO, NOTE = saved(card(), "PNG"), with_metadata(scene(), "JPEG"), b"Bring a spade. " * 10
KEEPING = replace(LIMITS, keeps_metadata=True)
TARS = {"tar": tarred} | {
    f"tar.{name}": lambda members, pack=pack, **fields: pack(tarred(members, **fields))
    for name, pack in PACKERS.items()
}
KINDS = TARS | {"7z": seven_zipped, "rar": rarred}


def listed(content, kind="tar"):
    content = UNPACKERS[kind.removeprefix("tar.")](content) if kind != "tar" else content
    with tarfile.open(fileobj=BytesIO(content)) as archive:
        return {each.name: (each, each.isreg() and archive.extractfile(each).read()) for each in archive}


@pytest.mark.parametrize("kind", KINDS)
def test_a_card_is_caught_in_a_text_a_picture_and_a_name(kind, flagged):
    found = examine(KINDS[kind]({"a.txt": PHRASE.encode(), "照片/b.png": CARD, PHRASE: b""}))

    assert flagged(found.views) == ["a.txt: passage 1", "照片/b.png: image", "file names: passage 1"]
    assert (found.coverage, found.view_set.kind) == (Coverage.COMPLETE, "archive")
    assert kind_of(found.rendition.content_type) == "archive"


@pytest.mark.parametrize("kind", PACKERS)
def test_a_packed_file_is_judged_by_its_content_through_all_its_streams(kind, flagged):
    found = examine(PACKERS[kind](b"line 1\n") + PACKERS[kind](PHRASE.encode()))
    assert (flagged(found.views), found.coverage) == (["content: passage 1"], Coverage.COMPLETE)
    assert found.rendition.content is None


@pytest.mark.parametrize("kind", KINDS)
def test_an_archive_with_nothing_to_remove_is_served_as_it_came(kind):
    served = examine(KINDS[kind]({"a.txt": NOTE, "empty": b""})).rendition
    assert (served.content, served.is_stripped) == (None, True)


@pytest.mark.parametrize("kind", TARS)
def test_a_tar_keeps_its_form_names_order_and_dates_and_loses_the_rest(kind):
    members = {
        "trip": {"type": tarfile.DIRTYPE},
        "trip/z.txt": NOTE,
        "trip/._a.jpg": APPLE_DOUBLE,
        f"trip/{'é' * 120}.jpg": PHOTO,
        "trip/latest": {"type": tarfile.SYMTYPE, "linkname": "../trip/z.txt"},
    }
    owner = {"uid": 501, "uname": SECRET.decode(), "pax_headers": {"SCHILY.xattr.from": SECRET.decode()}}
    content = TARS[kind](members, mode=0o750, **owner)

    found = examine(content)

    served = listed(found.rendition.content, kind)
    assert (found.coverage, found.rendition.is_stripped) == (Coverage.COMPLETE, True)
    assert list(served) == [name for name in members if "._" not in name]
    assert {(each.uid, each.uname, each.mtime, each.mode) for each, _ in served.values()} == {
        (0, "", MODIFIED, 0o750)
    }
    assert not any(SECRET.decode() in each.pax_headers.values() for each, _ in served.values())
    assert (served["trip/z.txt"][1], served["trip/latest"][0].linkname) == (NOTE, "../trip/z.txt")
    assert not metadata_in(served[f"trip/{'é' * 120}.jpg"][1])
    assert examine(content).rendition.content == found.rendition.content
    assert examine(found.rendition.content).rendition.content is None


def test_a_long_text_that_is_read_only_in_part_is_copied_whole():
    text = NOTE * 5000
    found = examine(tarred({"a.log": text}, uid=501), replace(LIMITS, max_total_views=2))
    assert listed(found.rendition.content)["a.log"][1] == text


def test_a_gzip_keeps_its_name_and_date():
    packed = BytesIO()
    with gzip.GzipFile("a.jpg", "wb", fileobj=packed, mtime=MODIFIED) as file:
        file.write(PHOTO)
    served = examine(packed.getvalue()).rendition.content
    assert (served[4:8], served[10:16]) == (struct.pack("<I", MODIFIED), b"a.jpg\0")
    assert not metadata_in(gzip.decompress(served))


@pytest.mark.parametrize("kind", ["7z", "rar"])
def test_a_7z_or_a_rar_with_something_to_remove_becomes_a_zip(kind):
    served = examine(KINDS[kind]({"z.txt": NOTE, "照片/a.jpg": PHOTO})).rendition

    assert (served.content_type, served.extension, served.is_stripped) == ("application/zip", ".zip", True)
    with zipfile.ZipFile(BytesIO(served.content)) as archive:
        assert archive.namelist() == ["z.txt", "照片/a.jpg"]
        assert {info.date_time for info in archive.infolist()} == {time.gmtime(MODIFIED)[:6]}
        assert archive.read("z.txt") == NOTE
        assert not metadata_in(archive.read("照片/a.jpg"))


def test_a_rar_loses_its_owner_and_its_comment_is_judged_and_kept(flagged):
    found = examine(rarred({"a.txt": NOTE}, record=RAR_OWNER, services={"CMT": PHRASE.encode()}))
    assert flagged(found.views) == ["file names: passage 1"]
    assert zipfile.ZipFile(BytesIO(found.rendition.content)).comment == PHRASE.encode()


def with_gzip_comment(packed):
    return packed[:3] + b"\x10" + packed[4:10] + SECRET + b"\0" + packed[10:]


@pytest.mark.parametrize(
    "content",
    [rarred({"a.txt": NOTE}, services={"STM": SECRET}), with_gzip_comment(PACKERS["gz"](NOTE))],
    ids=["a RAR's further stream", "a gzip's comment"],
)
def test_what_is_not_judged_is_dropped_or_else_holds_the_file(content):
    found = examine(content)
    assert found.coverage == Coverage.COMPLETE
    assert SECRET not in found.rendition.content
    assert examine(content, KEEPING).coverage == Coverage.UNSCANNABLE


@pytest.mark.parametrize("kind", KINDS)
def test_padding_is_dropped_and_anything_else_after_the_end_holds_the_file(kind):
    content = KINDS[kind]({"a.txt": NOTE})
    padded, followed = examine(content + b"\r\n"), examine(content + CARD)
    assert padded.coverage == Coverage.COMPLETE
    assert followed.view_set.cause == "it has more than padding after its end"
    assert padded.rendition.content == followed.rendition.content
    assert CARD not in followed.rendition.content


def link(target, kind=tarfile.SYMTYPE):
    return {"type": kind, "linkname": target}


def flipped(content, offset):
    return content[:offset] + bytes([content[offset] ^ 1]) + content[offset + 1 :]


LEADS_OUT = "is a link that leads out of the archive"
HELD = {
    "an absolute link": (lambda: tarred({"a": link("/etc/passwd")}), f"a {LEADS_OUT}"),
    "a link upwards": (lambda: tarred({"a/b": link("../../c")}), f"a/b {LEADS_OUT}"),
    "a hard link": (lambda: tarred({"a/b": link("../c", tarfile.LNKTYPE)}), f"a/b {LEADS_OUT}"),
    "a link inside a link": (lambda: tarred({"a/b": link(".."), "a/b/c": link("..")}), f"a/b/c {LEADS_OUT}"),
    "a link by way of a link": (lambda: tarred({"a": link("."), "b": link("a/..")}), f"b {LEADS_OUT}"),
    "a link in a 7z": (lambda: seven_zipped({"a": "../b"}), f"a {LEADS_OUT}"),
    "a device": (lambda: tarred({"a": {"type": tarfile.CHRTYPE}}), "a is a device"),
    "a 7z's password": (lambda: LOCKED_SEVEN_ZIPS[0], "it needs a password"),
    "a 7z's hidden names": (lambda: LOCKED_SEVEN_ZIPS[1], "it needs a password"),
    "a RAR's password": (lambda: rarred({"a": NOTE}, record=RAR_PASSWORD), "it needs a password"),
    "a program": (lambda: PACKERS["gz"](tarred({"setup.exe": PROGRAM})), "setup.exe: it is a program"),
    "a cut gzip": (lambda: PACKERS["gz"](NOTE)[:-4], "it is damaged"),
    "a cut tar": (lambda: tarred({"a": NOTE * 9})[:1024], "it is damaged"),
    "a damaged 7z": (lambda: flipped(seven_zipped({"a": NOTE}), 40), "it is damaged"),
    "a damaged RAR": (lambda: flipped(rarred({"a": NOTE}), -20), "it is damaged"),
    "a damaged header": (lambda: flipped(tarred({"a": b"", "b": CARD}), 513), "it has more than padding"),
    "two tars in a row": (lambda: tarred({"a": NOTE}) + tarred({"b": CARD}), "it has more than padding"),
    "a huge header": (lambda: tarred({"a" * 2 * MIB: b""}), "a member's header is too large"),
}


@pytest.mark.parametrize("case", HELD)
def test_what_cannot_be_judged_holds_the_archive_with_its_cause(case):
    build, cause = HELD[case]
    found = examine(build())
    assert (found.coverage, found.view_set.cause[: len(cause)]) == (Coverage.UNSCANNABLE, cause)


def test_an_archive_that_cannot_be_read_is_not_called_stripped():
    served = examine(LOCKED_SEVEN_ZIPS[0]).rendition
    assert (served.content, served.is_stripped, served.cleaning_failure) == (None, False, None)


def sparse_terabyte():
    records = {"GNU.sparse.map": "0,1", "GNU.sparse.size": str(2**40), "GNU.sparse.numblocks": "1"}
    return tarred({"a": b"a"}, pax_headers=records)


BOMBS = {name: lambda pack=pack: pack(bytes(4 * MIB)) * 100 for name, pack in PACKERS.items() if name != "gz"}
BOMBS |= {
    "gz": lambda: PACKERS["gz"](bytes(4 * MIB)) * 50,
    "7z": lambda: seven_zipped({"a": bytes(12 * MIB)}),
    "a sparse tar": sparse_terabyte,
    "a gzip in a ZIP": lambda: zipped({"a": PACKERS["gz"](bytes(12 * MIB))}),
}


@pytest.mark.parametrize("case", BOMBS)
def test_a_small_file_that_unpacks_to_far_more_is_stopped_at_the_limit(case):
    found = examine(BOMBS[case]())
    assert found.coverage == Coverage.PARTLY_CHECKED
    assert "unpacks past the upload's limit of" in found.view_set.cause
    assert (found.rendition.content, found.rendition.is_stripped) == (None, False)


def test_folders_count_against_a_limit_too(monkeypatch):
    monkeypatch.setattr(reader, "MAX_ITEMS", 2)
    found = examine(tarred({name: {"type": tarfile.DIRTYPE} for name in "abc"}))
    assert (found.coverage, found.view_set.cause) == (Coverage.UNSCANNABLE, reader.TOO_MANY_ITEMS)


def test_members_are_cleaned_through_archives_of_every_kind():
    large = with_metadata(noise((900, 900)), "JPEG")
    served = examine(zipped({"a.tgz": TARS["tar.gz"]({"b.7z": seven_zipped({"c.jpg": large})})})).rendition
    inner = listed(parts_of(served.content)["a.tgz"], "tar.gz")["b.7z"][1]
    assert not metadata_in(parts_of(inner)["c.jpg"])
