"""An archive on its way through the app: what is served, and what the upload says about it."""

import hashlib

from testkit.builders import SECRET, scene, with_metadata
from testkit.office_files import OLE, edited, letter, parts_of, zipped
from tests.support.users import download


def archive_with_a_letter():
    content = letter(picture=with_metadata(scene(), "JPEG"))
    content = edited(content, "docProps/core.xml", ">python-docx<", f">{SECRET.decode()}<")
    return zipped(
        {"minutes.docx": edited(content, "word/document.xml", "<w:body>", "<w:body><w:p><oval/></w:p>")}
    )


def test_a_letter_in_a_zip_is_served_without_its_author_and_its_photos_position(owner):
    upload = owner.upload(archive_with_a_letter(), "minutes.zip")

    served = download(upload["file"]["url"])
    assert (upload["file"]["stripped"], upload["moderation"]["unchecked"]) == (
        True,
        ["picture_text", "shapes"],
    )
    assert upload["file"]["sha256"] == hashlib.sha256(served).hexdigest()
    assert not any(SECRET in part for part in parts_of(parts_of(served)["minutes.docx"]).values())


def test_keep_metadata_serves_it_byte_for_byte_unless_a_part_is_unjudged(owner):
    content = archive_with_a_letter()
    kept = owner.upload(content, "minutes.zip", keep_metadata=True)
    held = owner.upload(zipped({"Thumbs.db": OLE}), "thumbnails.zip", keep_metadata=True)

    assert (download(kept["file"]["url"]), kept["file"]["stripped"]) == (content, False)
    assert (held["status"], held["moderation"]["cause"]) == (
        "review",
        "Thumbs.db may hold thumbnails that are not judged, and the file is served unchanged",
    )
