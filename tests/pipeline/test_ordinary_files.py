"""A moderator's list holds doubtful content, and none of what a group really shares."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.formats import ordinary
from tests.support.users import User

pytestmark = pytest.mark.tables("memory")


def test_none_of_100_harmless_files_of_a_group_chat_is_held(app):
    files = dict(ordinary.mix(100))

    with ThreadPoolExecutor(2) as members:
        uploads = list(members.map(lambda name: User(app).upload(files[name], name), files))

    assert {each["name"]: each["moderation"] for each in uploads if each["status"] != "approved"} == {}
    assert len(uploads) == 100
    assert {each["file"]["kind"] for each in uploads} >= {
        "image",
        "video",
        "pdf",
        "office",
        "archive",
        "text",
    }
