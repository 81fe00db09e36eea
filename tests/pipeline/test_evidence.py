"""What was taken from a file is kept for as long as the file, so that no request decodes it again."""

import hashlib

import pytest

from devkit.cards import card_phrase
from shared.formats.sandbox.pool import Sandbox
from shared.resources import Container, Queue
from shared.review import cases
from testkit.office_files import zipped
from tests.support.users import User, body, photo
from tests.support.waiting import wait_for

pytestmark = pytest.mark.tables("memory")

MEMBERS = {"Private diary.txt": b"We picked rhubarb today.", "Private view.jpg": photo()}


@pytest.fixture
def app(start_app):
    """An app in which only requests do any work on a file."""
    return start_app(disable=["moderate", "blob_arrived"], CENTRIFUGO_API_URL=None)


def everything_in(backstage):
    """Every row and every blob, as one text."""
    blobs = [backstage.blob(place, name) for place in Container for name in backstage.blobs(place)]
    return f"{backstage.rows()} {[blob.download_blob().readall() for blob in blobs]}"


def erase(admin, owner):
    erasure = body(admin.post("/erasures", {"owner": owner.sub}), 202)
    wait_for(lambda: body(admin.get(f"/erasures/{erasure['id']}"))["status"] == "completed")


@pytest.mark.parametrize("how", ["deleted", "erased"])
def test_a_file_s_text_and_its_members_hashes_are_kept_and_go_with_it(owner, admin, backstage, how):
    traces = ["We picked rhubarb", *(hashlib.sha256(each).hexdigest() for each in MEMBERS.values())]
    upload = owner.upload(archive := zipped(MEMBERS), "notes.zip")
    assert upload["status"] == "approved" and b"rhubarb" not in archive
    wait_for(lambda: not backstage.blobs("incoming"))
    stored = everything_in(backstage)
    assert [trace for trace in traces if trace not in stored] == []

    if how == "deleted":
        body(owner.delete(f"/uploads/{upload['id']}"), 204)
    else:
        erase(admin, owner)

    stored = everything_in(backstage)
    assert [trace for trace in traces if trace in stored] == []


def test_an_approval_outlasts_an_erasure_and_keeps_no_member_s_name(
    owner, member, moderator, admin, backstage
):
    archive = zipped(MEMBERS | {"Private insult.txt": card_phrase("hate", 4).encode()})
    held = owner.upload(archive, "notes.zip")
    assert held["status"] == "review" and "Private insult" in held["moderation"]["view"]
    moderator.decide(held, "approve")

    erase(admin, owner)

    stored = everything_in(backstage)
    assert "Private" not in stored and owner.sub not in stored
    assert member.upload(archive, "notes.zip")["moderation"]["reason"] == "approved_before"


def test_no_request_decodes_a_file_to_move_it_forward_it_or_show_its_case(
    app, owner, moderator, space, backstage, monkeypatch
):
    User(app, moderates=[space]).set_policy(space, words=["rhubarb"])
    upload, decoded, run = owner.upload(zipped(MEMBERS), "notes.zip"), [], Sandbox.run
    monkeypatch.setattr(Sandbox, "run", lambda *arguments: decoded.append(arguments) or run(*arguments))
    monkeypatch.setattr(cases, "LONGEST_WAIT_FOR_VIEWS_SECONDS", 0.1)

    held = [owner.forward(upload, space=space), owner.share(upload, space=space)]

    for each in held:
        review = moderator.read(each)["review"]
        assert (each["status"], review["matches"], review["views"]) == ("review", ["rhubarb"], None)
    assert decoded == []

    for message in backstage.take_messages(Queue.MODERATION):
        app.host.run("moderate", message)

    assert all("rhubarb" in moderator.read(each)["review"]["views"][0]["text"] for each in held)
    assert len(decoded) == len(held)


def test_a_later_decoding_replaces_the_preview_so_that_no_old_extracts_stay_beside_it(
    app, backstage, moderator
):
    drawing = b'<svg xmlns="http://www.w3.org/2000/svg" width="90" height="90"><text y="40">Moss</text></svg>'
    upload = User(app).upload(drawing, "drawing.svg")
    moderator.decide(upload, "reject")
    moderator.decide(upload, "approve")

    record = backstage.record(upload)
    assert (
        record.original.preview.generation
        == record.evidence.extracts_generation
        != record.original.generation
    )
