"""The older office formats, RTF, Outlook's messages and Pages on their way through the app."""

import pytest

from testkit.binary_office_files import WRITERS, doc, streams_of
from testkit.builders import PHRASE, SECRET, card, saved, scene, with_metadata
from tests.support.users import download

pytestmark = pytest.mark.tables("memory")


@pytest.mark.parametrize("extension", WRITERS)
def test_a_card_in_a_text_or_in_a_picture_rejects_the_file(extension, owner):
    write = WRITERS[extension]
    for content, view in ((write(PHRASE), "passage 1"), (write(picture=saved(card(), "PNG")), "image")):
        upload = owner.upload(content, f"minutes.{extension}")
        assert (upload["status"], upload["moderation"]["reason"]) == ("rejected", "violence")
        assert upload["moderation"]["view"].endswith(view)


def test_a_doc_is_served_without_its_author_and_its_photos_position(owner):
    upload = owner.upload(doc(picture=with_metadata(scene(), "JPEG")), "minutes.wps")

    file = upload["file"]
    assert (file["kind"], file["content_type"], file["stripped"]) == ("office", "application/msword", True)
    assert "shapes" in upload["moderation"]["unchecked"]
    assert not any(SECRET in stream for stream in streams_of(download(file["url"])).values())
