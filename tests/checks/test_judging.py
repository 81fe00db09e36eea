"""How a file's views are paid for and decided, through the running app."""

from functools import partial

import pytest

from devkit.cards import BLOCKLIST_NAME, BLOCKLIST_PHRASE, card_image, sample_photo
from devkit.clips import sample_voice_note
from shared.checks.runner import VIEWS_AT_ONCE
from testkit.builders import display_p3, moving_frames, saved, saved_together
from tests.formats.awkward import FILLER, pdf_with_pages
from tests.formats.examine import opened
from tests.support.users import User, body, card, download, photo, problem
from tests.support.waiting import wait_for

pytestmark = pytest.mark.tables("memory")


@pytest.fixture
def start(start_app):
    return partial(start_app, disable=["blob_arrived"], CENTRIFUGO_API_URL=None)


@pytest.fixture
def app(start):
    return start()


def animation(frames, cards=()):
    """`cards` gives a frame's number, from 1, with the category and severity that it shows."""
    shown = {number: card_image(category, severity, (120, 90)) for number, category, severity in cards}
    pictures = [shown.get(number, frame) for number, frame in enumerate(moving_frames(frames), 1)]
    return saved_together(pictures, "PNG")


def cache_rows(backstage):
    """Answers are stored after the verdict, so this waits for them."""
    return wait_for(lambda: [row for key, row in backstage.rows().items() if key.endswith(".answers")])


def decision(upload):
    return upload["status"], upload["moderation"]["reason"], upload["moderation"]["view"]


def test_an_opaque_photo_costs_one_call(app):
    user, phone_photo = User(app), opened(sample_photo(0, (4032, 3024)))
    photos = [
        saved(phone_photo, "JPEG", icc_profile=display_p3()),
        saved(opened(photo(1)), "HEIF"),
        saved(opened(photo(2)).convert("RGBA"), "PNG"),
    ]

    assert [user.upload(content)["status"] for content in photos] == ["approved"] * 3
    assert [call.size for call in app.emulator.calls()] == [(2016, 1512), (160, 120), (160, 120)]


def test_views_are_judged_in_parallel_and_the_worst_decides(app):
    user = User(app)
    with app.emulator.holding():
        upload = user.complete(user.send(animation(8, [(2, "sexual", 2), (7, "hate", 4)])))
        app.emulator.wait_for_held(VIEWS_AT_ONCE)

    upload = user.outcome(upload)

    assert decision(upload) == ("review", "hate", "frame 7")
    assert upload["moderation"]["severities"] == {"hate": 4, "self_harm": 0, "sexual": 2, "violence": 0}
    assert upload["moderation"]["views"] == {"checked": 8, "total": 8}
    assert app.emulator.counts().most_at_once == VIEWS_AT_ONCE


def test_a_rejection_stops_the_other_views(app):
    # A card in every view that is sent at first, so that the order of their answers does not matter.
    categories = ("violence", "hate", "sexual", "self_harm")
    cards = [(number, category, 6) for number, category in enumerate(categories, 1)]

    upload = User(app).upload(animation(16, cards))

    paid = app.emulator.counts().received
    assert upload["status"] == "rejected"
    assert upload["moderation"]["views"] == {"checked": paid, "total": 16}
    assert paid <= VIEWS_AT_ONCE


def test_sixteen_views_finish_on_the_free_tier_and_none_is_paid_for_twice(app):
    user = User(app)
    app.emulator.configure(rate_limit=5)
    with app.emulator.holding():
        upload = user.complete(user.send(animation(16)))
        app.emulator.wait_for_held(VIEWS_AT_ONCE)
        # A slow machine might never reach the limit by itself.
        app.emulator.fail(429, times=1, retry_after=1)

    upload = user.outcome(upload)

    counts = app.emulator.counts()
    assert (upload["status"], upload["moderation"]["views"]["checked"]) == ("approved", 16)
    assert (counts.paid, counts.throttled > 0) == (16, True)


def test_a_view_that_the_service_refuses_holds_the_file(app):
    app.emulator.fail(400, times=1)

    upload = User(app).upload(animation(3))

    assert decision(upload) == ("review", "undecodable", None)
    assert upload["moderation"]["views"] == {"checked": 2, "total": 3}


@pytest.mark.parametrize("content", [photo(), b"Minutes of the meeting", sample_voice_note(1, 1)], ids=len)
def test_a_service_that_refuses_everything_is_an_outage_and_no_file_is_blamed(app, content):
    app.emulator.fail(400)
    user = User(app)
    upload = user.complete(user.send(content))
    wait_for(lambda: user.read(upload)["delayed"] == "service_unavailable")

    app.emulator.clear_faults()
    assert user.outcome(upload)["status"] == "approved"


@pytest.mark.tables("azurite")
def test_copies_that_arrive_together_cost_one_call(app):
    users = [User(app) for _ in range(4)]
    with app.emulator.holding():
        uploads = [user.complete(user.send(photo())) for user in users]

    assert {user.outcome(upload)["status"] for user, upload in zip(users, uploads, strict=True)} == {
        "approved"
    }
    assert app.emulator.counts().received == 1


def test_thresholds_are_applied_afresh_to_remembered_scores(start, emulator):
    unsure = card("hate", 4)
    outcomes = [
        User(start(**thresholds)).upload(unsure)["status"]
        for thresholds in ({}, {"REVIEW_SEVERITY": 6}, {"REJECT_SEVERITY_HATE": 4})
    ]

    assert (outcomes, emulator.counts().received) == (["review", "approved", "rejected"], 1)


def test_views_that_a_rejection_left_unjudged_are_judged_once_it_no_longer_rejects(start, emulator):
    content = animation(12, [(1, "hate", 4), (12, "violence", 6)])
    assert User(start(REJECT_SEVERITY_HATE=4)).upload(content)["status"] == "rejected"

    assert decision(User(start()).upload(content)) == ("rejected", "violence", "frame 12")
    assert emulator.counts().received == 12


def test_scores_are_remembered_for_seven_days(app, backstage):
    user = User(app)
    user.upload(photo())
    cache_rows(backstage)

    backstage.let_pass(days=6, hours=23)
    user.upload(photo())
    assert app.emulator.counts().received == 1

    backstage.let_pass(hours=2)
    user.upload(photo())
    assert app.emulator.counts().received == 2


def test_remembered_scores_tell_nobody_what_another_has_uploaded(app, backstage):
    first, second = User(app), User(app)
    theirs = first.upload(photo(), "theirs.jpg")

    # Knowing the digest is no way round sending the bytes.
    claimed = second.create(len(photo()), sha256=theirs["sha256"])
    assert (claimed["status"], claimed["moderation"]) == ("pending", None)
    assert problem(second.post(f"/uploads/{claimed['id']}/complete")) == (409, "parts_missing")
    mine = second.upload(photo(), "mine.jpg")

    assert app.emulator.counts().received == 1
    assert (mine["version"], mine["moderation"]) == (theirs["version"], theirs["moderation"])
    [scores] = cache_rows(backstage)
    for trace in (first.sub, theirs["id"], "theirs"):
        assert trace not in f"{mine} {scores}"
    body(first.delete(f"/uploads/{theirs['id']}"), 204)
    wait_for(lambda: not backstage.blobs("served", theirs))
    assert opened(download(mine["file"]["url"])).size == (160, 120)


def test_blocklists_apply_to_every_passage_and_a_new_list_is_not_bypassed_by_old_scores(start, emulator):
    note = f"{FILLER}{BLOCKLIST_PHRASE}".encode("utf-16")
    assert User(start()).upload(note)["status"] == "approved"

    user = User(start(CONTENT_SAFETY_BLOCKLISTS=f"slurs, {BLOCKLIST_NAME}"))

    assert decision(user.upload(note)) == ("rejected", "blocklist", "passage 2")
    assert {call.kind for call in emulator.calls()} == {"text"}
    assert decision(user.upload(pdf_with_pages(1, BLOCKLIST_PHRASE))) == (
        "rejected",
        "blocklist",
        "passage 1",
    )
    assert user.upload(b"A harmless note.")["status"] == "approved"


def test_long_animations_can_be_held_and_a_card_still_rejects_what_is_partly_checked(start):
    user = User(start(LONG_ANIMATIONS="review", MAX_VIEWS=3, MAX_DOCUMENT_VIEWS=1))

    sampled = user.upload(animation(5))

    assert decision(sampled) == ("review", "partly_checked", None)
    assert sampled["moderation"]["views"] == {"checked": 3, "total": 5}
    assert user.upload(animation(3))["status"] == "approved"
    assert decision(user.upload(animation(5, [(4, "hate", 6)]))) == ("rejected", "hate", "frame 4")


@pytest.mark.parametrize(("setting", "status"), [("approve", "approved"), ("reject", "rejected")])
def test_unscannable_decides_for_other_files_but_never_for_a_damaged_image(start, setting, status):
    user = User(start(UNSCANNABLE=setting))

    page = user.upload(b"%!PS-Adobe-3.0 (A sample) show", "letter.ps")

    assert decision(page) == (status, "unscannable", None)
    assert not page["file"] or page["file"]["content_type"] == "application/octet-stream"
    assert decision(user.upload(photo()[:-400])) == ("review", "undecodable", None)
