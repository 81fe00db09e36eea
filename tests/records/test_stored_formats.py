"""What a release has stored opens, whole, in every later one.

Each `format-N.json` is a storage account as format N left it, with what the API then said about it. Raising
`FORMAT` makes this test write the next file. Never edit an older one: write a migration.
"""

import base64
from pathlib import Path

import pytest

from shared.records.record import FORMAT
from shared.records.store import Store
from shared.timing import Clock
from shared.uploads.record import Upload
from tests.records import samples
from tests.support.users import User, body, card, download, put_blob
from tests.support.waiting import wait_for

FOLDER = Path(__file__).parent
# The samples hold the answer of /limits, from when this was its default.
SETTINGS = {
    "enable": ["import_link"],
    "PUBLIC_BASE_URL": "https://files.example.org",
    "MAX_VIDEO_SECONDS": 600,
}
PAGES = ["/uploads", "/uploads?space=garden", "/uploads?status=deleted", "/reviews", "/blocklist", "/limits"]
NOTE = b"Water the roses."


def ada(app):
    return User(app, "ada", spaces=["garden"], roles=["moderator", "admin", "importer"])


def use_every_kind_of_record(user):
    """Return the paths that show it all."""
    approved = user.upload(NOTE, "rosés.txt", space="garden", metadata={"message": "m42"})
    user.post(f"/uploads/{approved['id']}/reports", {"reason": "Off topic"})
    appealed = user.upload(card(side=64), "card.png")
    user.post(f"/uploads/{appealed['id']}/appeal", {"message": "It is a painting"})
    user.decide(user.upload(b"Spam, spam", "spam.txt"), "reject", block=True, note="Spam")
    user.upload(NOTE, "torn.txt", md5="0" * 32)
    user.delete(f"/uploads/{user.create(1)['id']}")
    user.post("/uploads", {"name": "later.txt", "size": len(NOTE)}, headers={"Idempotency-Key": "k"})
    picture = base64.b64encode(card("hate", 0, side=64)).decode()
    body(
        user.put(
            "/documents/post-1", {"markdown": f"![](data:image/png;base64,{picture})", "space": "garden"}
        )
    )
    wait_for(lambda: body(user.get("/documents/post-1"))["status"] == "completed")
    erasure = f"/erasures/{body(user.post('/erasures', {'owner': 'nobody'}), 202)['id']}"
    wait_for(lambda: body(user.get(erasure))["status"] == "completed")
    user.set_policy("shed", review_severity={"hate": 2}, words=["roses"])
    neighbour = User(user.app, "bob", spaces=["shed"], moderates=["shed"])
    neighbour.decide(
        neighbour.forward(User(user.app, "bob").upload(NOTE, visibility="public"), space="shed"), "approve"
    )
    neighbour.upload(card("hate", 0, side=80), variants=["avatar"])
    of_groups = ["/policy?space=shed", "/uploads?owner=bob", *use_accounts_and_words(user)]
    return [*PAGES, "/documents/post-1", f"/uploads/{appealed['id']}/history", erasure, *of_groups]


def use_accounts_and_words(user):
    spammer = User(user.app, "eve")
    body(user.put("/words", {"words": ["代开发票"]}))
    body(user.put("/hold?owner=eve", {"note": "Case 12"}))
    spammer.delete(f"/uploads/{spammer.upload(b'Deleted under a hold', 'kept.txt')['id']}")
    spammer.upload(b"Cheap pills", "pills.txt")
    body(user.put("/suspension?owner=eve", {"reason": "spam", "message": "No adverts"}))
    job = f"/jobs/{body(user.post('/takedowns', {'owner': 'eve', 'reason': 'spam'}), 202)['id']}"
    wait_for(lambda: body(user.get(job))["status"] == "completed")
    return [
        "/words",
        job,
        *(f"/{path}?owner=eve" for path in ("account", "takedowns", "uploads", "originals")),
    ]


def test_the_present_format_has_its_sample(request):
    sample = FOLDER / f"format-{FORMAT}.json"
    if sample.exists():
        assert samples.formats_in(sample) == {FORMAT}
        return
    app, backstage = request.getfixturevalue("start_app")(**SETTINGS), request.getfixturevalue("backstage")
    answers = {
        path: samples.without_signed_urls(body(ada(app).get(path)))
        for path in use_every_kind_of_record(ada(app))
    }
    app.stop()
    samples.save(sample, backstage, answers=answers)
    pytest.fail(f"Wrote {sample.name}. Commit it.")


@pytest.mark.parametrize("sample", sorted(FOLDER.glob("format-*.json")), ids=lambda path: path.stem)
def test_a_stored_account_opens_whole_and_work_goes_on(sample, start_app, storage, caplog):
    stored = samples.load(sample, storage)
    app = start_app(**SETTINGS)
    user = ada(app)

    for path, then in stored["answers"].items():
        assert samples.shared_part(body(user.get(path)), then) == then, path

    by_name = {upload["name"]: upload for upload in body(user.get("/uploads"))["items"]}
    assert download(by_name["rosés.txt"]["file"]["url"]) == NOTE
    assert user.read(by_name["rosés.txt"])["own_report"] == "open"
    assert user.decide(by_name["rosés.txt"], "approve")["review"]["reports"] == []
    assert [view["name"] for view in user.read(by_name["card.png"])["review"]["views"]] == ["image"]
    assert user.decide(by_name["card.png"], "approve")["file"]["width"] == 64
    assert user.upload(b"Spam, spam", "again.txt")["moderation"]["by"] == "blocklist"
    again = user.post("/uploads", {"name": "later.txt", "size": len(NOTE)}, headers={"Idempotency-Key": "k"})
    put_blob(body(again, 201)["target"], NOTE)
    assert user.outcome(by_name["later.txt"])["status"] == "approved"
    body(user.delete("/documents/post-1"), 204)
    app.sweep()
    assert "sweep.failed" not in caplog.text
    rejections = body(user.get("/reviews", status="rejected", owner="ada"))["items"]
    assert [upload["name"] for upload in rejections] == ["again.txt", "spam.txt"]
    for takedown in body(user.get("/takedowns", owner="eve"))["items"]:
        body(user.delete(f"/takedowns/{takedown['id']}"), 202)
        restored, deleted = body(user.get("/originals", owner="eve"))["items"]
        assert download(user.wait_until(restored, "approved")["file"]["url"]) == b"Cheap pills"
        assert download(deleted["originals"][0]["url"]) == b"Deleted under a hold"


def test_uploads_of_format_1_join_the_lists_of_their_space_and_can_be_forwarded_and_erased(
    start_app, storage
):
    samples.load(FOLDER / "format-1.json", storage)
    app = start_app(**SETTINGS)
    user, leader = ada(app), User(app, spaces=["shed"], moderates=["garden", "shed"])
    app.sweep()

    assert [each["key"] for each in body(user.get("/documents"))["items"]] == ["post-1"]
    (reported,) = body(leader.get("/reviews", space="garden"))["items"]
    assert [report["reason"] for report in reported["review"]["reports"]] == ["Off topic"]
    assert body(User(app, roles=["service"]).get("/uploads", owner="ada"))["items"]
    (picture,) = (
        each for each in body(user.get("/uploads", space="garden"))["items"] if each["document_key"]
    )
    copy = leader.forward(picture, space="shed")
    leader.set_policy("shed", words=["roses"], kinds=["text"])
    assert leader.outcome(leader.forward(reported, space="shed"))["status"] == "review"
    user.decide(copy, "reject", block=True)
    assert user.read(picture)["status"] == "rejected"

    erasure = f"/erasures/{body(user.post('/erasures', {'space': 'garden'}), 202)['id']}"
    wait_for(lambda: body(user.get(erasure))["status"] == "completed")
    assert "garden" not in user.get("/uploads").text and user.get("/documents/post-1").status_code == 404


def test_fields_of_a_later_release_survive_this_one_s_writes_but_not_an_erasure(app, backstage, admin):
    user = User(app)
    upload = user.upload(NOTE, "note.txt")

    def add_fields(draft, _):
        draft.colour, draft.served.bitrate = "a later field", 3

    Store(backstage.table, Upload, Clock()).update(backstage.record(upload), add_fields)

    body(user.patch(f"/uploads/{upload['id']}", {"visibility": "public"}))
    record = backstage.record(upload)
    assert (record.visibility, record.colour, record.served.bitrate) == ("public", "a later field", 3)
    body(admin.post("/erasures", {"owner": user.sub}), 202)
    wait_for(lambda: "a later field" not in str(backstage.rows()))
