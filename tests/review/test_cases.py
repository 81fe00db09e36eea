"""Nothing escapes a moderator, and nothing is decided unseen."""

import io

import pytest
from PIL import Image

from devkit.cards import card_image, card_phrase, read_image
from shared import wiring
from shared.gateways.blobs import Blobs
from shared.records.store import Store
from shared.review.reporting import Reporting
from testkit.builders import Pdf
from tests.support.users import User, body, card, download, http, photo, problem

pytestmark = pytest.mark.tables("memory")


def report(user, upload, reason="spam"):
    body(user.post(f"/uploads/{upload['id']}/reports", {"reason": reason}), 204)


def appeal(user, upload):
    return body(user.post(f"/uploads/{upload['id']}/appeal", {"message": "It is harmless."}))


def decide_as_seen(moderator, seen, verdict, **fields):
    sent = {"verdict": verdict, "version": seen["version"], "revision": seen["review"]["revision"], **fields}
    return moderator.post(f"/uploads/{seen['id']}/decision", sent)


def listed(moderator, **query):
    return [upload["id"] for upload in body(moderator.get("/reviews", **query))["items"]]


def reasons(upload):
    return [each["reason"] for each in upload["review"]["reports"]]


def test_an_approval_leaves_open_a_report_that_the_moderator_has_not_seen(
    app, moderator, owner, member, space
):
    upload, late = owner.upload(photo(), space=space), User(app, spaces=[space])
    report(member, upload, "seen")
    seen = moderator.read(upload)
    report(late, upload, "unseen")

    assert reasons(body(decide_as_seen(moderator, seen, "approve"))) == ["unseen"]

    assert listed(moderator) == [upload["id"]]
    assert [user.read(upload)["own_report"] for user in (member, late, owner)] == ["reviewed", "open", None]
    body(decide_as_seen(moderator, moderator.read(upload), "approve"))
    assert listed(moderator) == []


def test_a_member_who_reports_again_after_a_restore_can_be_told_that_it_was_reviewed(
    moderator, owner, member, space
):
    upload = owner.upload(photo(), space=space)
    report(member, upload)
    moderator.decide(upload, "reject")
    moderator.decide(upload, "approve")
    report(member, upload)
    assert (member.read(upload)["own_report"], listed(moderator)) == ("reviewed", [])


@pytest.mark.tables("azurite")
def test_many_reports_at_once_all_count_once_and_stay_out_of_the_record(
    start_app, space, backstage, meanwhile
):
    app = start_app(HIDE_AFTER_REPORTS=0)
    moderator = User(app, roles=["moderator"])
    upload, members = (
        User(app, spaces=[space]).upload(photo(), space=space),
        [User(app, spaces=[space]) for _ in range(13)],
    )

    for sent in [meanwhile(report, member, upload, "😀" * 1000) for member in members * 2]:
        sent.result()

    review = moderator.read(upload)["review"]
    assert [each["revision"] for each in review["reports"]] == list(range(1, 14))
    assert (review["report_count"], review["revision"]) == (13, 13)
    assert "😀" not in backstage.record(upload).model_dump_json()


@pytest.mark.tables("azurite")
def test_one_member_s_report_counts_once_though_it_reaches_two_instances(
    moderator, owner, member, space, backstage, gate, meanwhile
):
    upload = owner.upload(photo(), space=space)
    backstage.wait_until_told(upload)
    slow = gate(Store, "update", when=lambda _, record, *__: record.id == upload["id"])
    first = meanwhile(report, member, upload, "first")
    slow.wait_until_reached()

    Reporting(wiring.services().judging.verdicts).report(upload["id"], member.sub, "second")
    slow.open()

    first.result()
    assert reasons(moderator.read(upload)) == ["second"]


@pytest.mark.parametrize(("verdict", "status"), [("reject", 200), ("approve", 409)])
def test_an_owner_s_sharing_stalls_no_takedown(moderator, owner, space, verdict, status):
    upload = owner.upload(photo(), space=space)
    seen = moderator.read(upload)
    for visibility in ("public", "private", "space"):
        body(owner.patch(f"/uploads/{upload['id']}", {"visibility": visibility}))
    assert decide_as_seen(moderator, seen, verdict).status_code == status


def test_sharing_hides_no_colleague_s_decision(moderator, owner, space):
    upload = owner.upload(card("hate", 4), space=space)
    seen = moderator.read(upload)
    moderator.decide(upload, "approve")
    body(owner.patch(f"/uploads/{upload['id']}", {"visibility": "public"}))
    assert problem(decide_as_seen(moderator, seen, "reject")) == (409, "stale_version")


@pytest.mark.tables("azurite")
def test_identical_changes_of_sharing_move_the_copy_once(owner, space, meanwhile, monkeypatch):
    upload, copied, copy = owner.upload(photo(), space=space), [], Blobs.copy
    monkeypatch.setattr(Blobs, "copy", lambda *arguments: copied.append(arguments) or copy(*arguments))

    sent = [meanwhile(owner.patch, f"/uploads/{upload['id']}", {"visibility": "private"}) for _ in range(8)]

    assert {body(answer.result())["version"] for answer in sent} == {upload["version"] + 1}
    assert len(copied) == 2, "the file and its thumbnail"


@pytest.mark.parametrize("verdict", ["approve", "reject"])
@pytest.mark.parametrize("case", ["held", "reported"])
def test_a_deleted_file_s_case_stays_until_it_is_closed(
    moderator, owner, member, space, listen, case, verdict
):
    data, heard = card("hate", 4) if case == "held" else photo(), listen(moderator)
    upload = owner.upload(data, space=space)
    if case == "reported":
        report(member, upload)
    body(owner.delete(f"/uploads/{upload['id']}"), 204)
    seen = moderator.read(upload)
    assert (listed(moderator), download(seen["review"]["url"])) == ([upload["id"]], data)
    assert seen["review"]["views"]

    closed = body(decide_as_seen(moderator, seen, verdict, block=verdict == "reject"))

    assert (closed["status"], closed["file"], listed(moderator)) == ("deleted", None, [])
    assert (
        heard.hears(upload, version=closed["version"], audience="moderators")["data"]["review"]["since"]
        is None
    )
    expected = "rejected" if verdict == "reject" else upload["status"]
    assert member.upload(data)["status"] == expected


def test_deleting_stalls_no_block(moderator, owner):
    upload = owner.upload(card("hate", 4))
    seen = moderator.read(upload)
    body(owner.delete(f"/uploads/{upload['id']}"), 204)
    body(decide_as_seen(moderator, seen, "reject", block=True))
    assert len(body(moderator.get("/blocklist"))["items"]) == 1


def test_a_deleted_file_s_case_and_views_go_with_its_evidence(app, moderator, owner, backstage):
    upload = owner.upload(card("hate", 4))
    body(owner.delete(f"/uploads/{upload['id']}"), 204)
    assert backstage.blobs("views")
    backstage.let_pass(days=30)
    app.sweep()
    assert (listed(moderator), backstage.blobs("views")) == ([], [])


def test_an_appeal_is_shown_only_while_it_is_open(moderator, owner, member, space):
    upload = owner.upload(card(), space=space)
    assert moderator.read(appeal(owner, upload))["review"]["revision"] == 1
    moderator.decide(upload, "approve")
    report(member, upload, "later")
    seen = moderator.read(upload)
    assert (seen["review"]["appeal"], reasons(seen)) == (None, ["later"])
    assert reasons(body(decide_as_seen(moderator, seen, "approve"))) == []


def test_a_refused_appeal_keeps_the_reason_and_cannot_be_repeated(moderator, owner):
    upload = owner.upload(card("hate", 6))
    assert (upload["can_appeal"], appeal(owner, upload)["can_appeal"]) == (True, False)
    moderator.decide(upload, "reject")
    refused = owner.read(upload)
    assert (refused["moderation"]["reason"], refused["can_appeal"]) == ("hate", False)


def test_the_same_bytes_are_appealed_once_though_they_are_deleted_and_sent_again(moderator, owner, member):
    lost = moderator.decide(appeal(owner, owner.upload(card())), "reject")
    body(owner.delete(f"/uploads/{lost['id']}"), 204)

    again = owner.upload(card())

    assert (again["status"], again["can_appeal"]) == ("rejected", False)
    refused = owner.post(f"/uploads/{again['id']}/appeal", {"message": "Once more."})
    assert problem(refused) == (409, "wrong_status")
    assert appeal(member, member.upload(card()))["status"] == "review"


def test_recent_rejections_are_listed_newest_first_until_they_are_restored(moderator, owner):
    first, second = (moderator.decide(owner.upload(photo(seed)), "reject") for seed in range(2))
    assert listed(moderator, status="rejected") == [second["id"], first["id"]]
    moderator.decide(second, "approve")
    assert listed(moderator, status="rejected") == [first["id"]]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_the_deciding_passage_of_a_long_text_comes_first(moderator, owner, encoding):
    text = "".join(f"A harmless line, number {number}.\n" for number in range(5000)) + card_phrase("hate", 4)
    seen = moderator.read(owner.upload(text.encode(encoding), "minutes.txt"))
    deciding, *others = seen["review"]["views"]
    assert (deciding["name"], deciding["url"]) == (seen["moderation"]["view"], None)
    assert deciding["text"].endswith(card_phrase("hate", 4))
    assert len(others) + 1 == seen["moderation"]["views"]["total"]


def test_the_deciding_page_comes_first_as_the_check_saw_it(moderator, owner):
    pdf = Pdf().page("One").page("Two")
    pdf.page("Three", pdf.picture(card_image("hate", 4)))
    deciding = moderator.read(owner.upload(pdf.write(), "report.pdf"))["review"]["views"][0]
    opened = http.get(deciding["url"])
    assert (deciding["name"], opened.headers["content-type"][:6]) == ("page 3", "image/")
    assert read_image(Image.open(io.BytesIO(opened.content)))["hate"] == 4


def test_the_views_of_a_reported_file_are_made_only_once_it_has_a_case(
    app, moderator, owner, member, space, backstage
):
    transparent = io.BytesIO()
    Image.new("RGBA", (80, 80), (200, 0, 0, 100)).save(transparent, "PNG")
    upload = owner.upload(transparent.getvalue(), space=space)
    assert backstage.blobs("views") == []
    report(member, upload)
    assert body(moderator.get("/reviews"))["items"][0]["review"]["views"] is None

    views = moderator.read(upload)["review"]["views"]

    assert [view["name"] for view in views if download(view["url"])] == ["image on white", "image on black"]
    assert app.emulator.counts().paid == 2
    moderator.decide(upload, "approve")
    body(owner.delete(f"/uploads/{upload['id']}"), 204)
    assert backstage.blobs("views") == []


def test_the_owner_is_told_of_a_delay_and_of_its_end(app, owner, listen):
    heard = listen(owner)
    app.emulator.fail(503, times=1)
    upload = owner.complete(owner.send(photo()))
    delayed = heard.hears(upload, delayed="service_unavailable")["data"]
    assert (delayed["status"], delayed["version"]) == ("processing", upload["version"])
    assert heard.hears(upload, status="approved")["data"]["delayed"] is None


def test_a_cancel_can_ask_to_spare_a_published_file(owner):
    published, unfinished = owner.upload(photo()), owner.create(5)
    assert problem(owner.delete(f"/uploads/{published['id']}?unless_published=true")) == (409, "wrong_status")
    body(owner.delete(f"/uploads/{unfinished['id']}?unless_published=true"), 204)
    assert [owner.read(each)["status"] for each in (published, unfinished)] == ["approved", "deleted"]
