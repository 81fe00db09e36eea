"""Each user's limits: bytes, open uploads, and creating only once."""

import threading
from collections import Counter
from itertools import cycle

import pytest

from shared.threads import KeyedLocks
from tests.support.users import User, body, card, photo, problem, put_blob

pytestmark = pytest.mark.tables("memory")

EXCEEDED = 403, "quota_exceeded"


def create(user, size, key=None, **fields):
    headers = {"Idempotency-Key": key} if key else {}
    return user.post("/uploads", {"name": "a.jpg", "size": size, **fields}, headers=headers)


@pytest.fixture
def instances(monkeypatch):
    """As if there were four. Each queues its own writers, and only the ETag stands between them."""
    turns = cycle([threading.Lock() for _ in range(4)])
    monkeypatch.setattr(KeyedLocks, "holding", lambda *_: next(turns))


@pytest.mark.usefixtures("instances")
@pytest.mark.tables("azurite")
def test_the_quota_is_exact_when_fifty_creates_arrive_at_once(start_app, meanwhile):
    user = User(start_app(QUOTA_BYTES=4050))
    racing = [meanwhile(create, user, 100) for _ in range(50)]
    answers = Counter(201 if each.result().is_success else problem(each.result()) for each in racing)
    assert answers == {201: 40, EXCEEDED: 10}
    assert body(user.get("/limits"))["quota"] == {"limit": 4050, "used": 4000}
    assert len(body(user.get("/uploads"))["items"]) == 40
    assert "50 of the quota of 4050 are left" in create(user, 51).json()["detail"]
    body(create(user, 50), 201)
    body(create(User(user.app), 4050), 201)


def test_the_quota_is_returned_once_on_every_path_that_frees_it(app, owner, moderator, backstage):
    kept = owner.upload(photo())

    def delete(upload):
        body(owner.delete(f"/uploads/{upload['id']}"), 204)
        return upload

    def send_too_little():
        put_blob((created := owner.create(99))["target"], b"short")
        return owner.outcome(owner.complete(created))

    def abandon():
        created = owner.create(99)
        backstage.let_pass(days=4)
        app.sweep()
        return created

    for free in (
        lambda: delete(owner.create(99)),
        lambda: delete(owner.upload(photo(1))),
        lambda: delete(owner.upload(card("hate", 4))),
        lambda: owner.upload(card()),
        lambda: moderator.decide(owner.upload(photo(2)), "reject"),
        lambda: owner.upload(photo(3), md5="0" * 32),
        send_too_little,
        abandon,
    ):
        freed = free()
        assert owner.quota_used() == kept["size"]
        delete(freed)
        assert owner.quota_used() == kept["size"]


def test_a_restore_is_charged_again_even_past_the_limit(start_app):
    app = start_app(QUOTA_BYTES=10_000)
    owner, moderator = User(app), User(app, roles=["moderator"])
    rejected = owner.upload(card())
    owner.create(10_000)
    assert moderator.decide(rejected, "approve")["status"] == "approved"
    assert owner.quota_used() == 10_000 + rejected["size"]
    assert problem(create(owner, 1)) == EXCEEDED


def test_files_that_a_space_keeps_back_count_against_the_quota(start_app, space):
    note = b"A note of 25 characters.\n"
    owner = User(start_app(QUOTA_BYTES=2 * len(note)), spaces=[space], moderates=[space])
    owner.set_policy(space, kinds=["pdf"])
    kept_back = [owner.upload(note, "note.txt", space=space) for _ in range(2)]
    assert {upload["moderation"]["reason"] for upload in kept_back} == {"space_policy"}

    assert problem(create(owner, len(note), space=space)) == EXCEEDED

    private = [owner.outcome(owner.share(upload, visibility="private")) for upload in kept_back]
    assert ({upload["status"] for upload in private}, owner.quota_used()) == ({"approved"}, 2 * len(note))


def test_a_move_restores_what_the_site_no_longer_rejects_only_if_its_owner_has_room(start_app, space):
    owner = User(start_app(QUOTA_BYTES=10_000), spaces=[space])
    rejected, filling = owner.upload(card()), owner.create(10_000)
    owner = User(start_app(QUOTA_BYTES=10_000, REVIEW_SEVERITY=8, REJECT_SEVERITY=8), owner.sub, [space])

    moved = owner.share(rejected, space=space)
    assert (moved["status"], moved["space"], owner.quota_used()) == ("rejected", space, 10_000)

    body(owner.delete(f"/uploads/{filling['id']}"), 204)
    assert owner.outcome(owner.share(rejected, visibility="private"))["status"] == "approved"
    assert owner.quota_used() == rejected["size"]


def test_open_uploads_are_limited_until_one_is_finished_or_cancelled(start_app):
    user = User(start_app(MAX_OPEN_UPLOADS=2))
    finished, cancelled = user.create(len(photo())), user.create(1)
    assert problem(create(user, 1)) == EXCEEDED
    put_blob(finished["target"], photo())
    user.complete(finished)
    body(user.delete(f"/uploads/{cancelled['id']}"), 204)
    assert [create(user, 1).status_code for _ in range(3)] == [201, 201, 403]


def test_the_limits_in_force_are_published(start_app):
    user = User(start_app(MAX_UPLOAD_BYTES=1000))
    assert body(user.get("/limits")) == {
        "thresholds": None,
        "max_upload_bytes": 1000,
        "max_open_uploads": 1000,
        "max_metadata_bytes": 4096,
        "max_image_pixels": 120_000_000,
        "upload_url_seconds": 900,
        "read_url_seconds": 900,
        "upload_expiry_seconds": 3 * 86_400,
        "max_video_seconds": 3600,
        "checks_per_hour": 3000,
        "budget_is_nearly_used": None,
        "variants": ["avatar", "medium", "large"],
        "scans_for_malware": False,
        "kinds": ["image", "video", "audio", "text", "pdf", "office", "archive", "other"],
        "quota": {"limit": 10 * 2**30, "used": 0},
    }
    assert [create(user, size).status_code for size in (1000, 1001)] == [201, 413]


@pytest.mark.usefixtures("instances")
@pytest.mark.tables("azurite")
def test_a_repeated_key_gives_the_same_upload_and_is_charged_once(start_app, meanwhile):
    user, size = User(start_app(QUOTA_BYTES=len(photo()))), len(photo())
    racing = [meanwhile(create, user, size, "draft/#1?") for _ in range(8)]
    created = [body(each.result(), 201) for each in racing]
    assert len({upload["id"] for upload in created}) == 1
    assert user.quota_used() == size

    put_blob(created[-1]["target"], photo())
    user.complete(created[0], wait=True)
    assert body(create(user, size, "draft/#1?"), 201)["status"] == "approved"
    assert problem(create(user, size, "draft/#1?", visibility="public")) == (409, "key_reused")
    assert body(create(User(user.app), size, "draft/#1?"), 201)["id"] != created[0]["id"]


def test_the_order_of_a_bodys_fields_does_not_make_it_another_body(owner):
    first = body(create(owner, 1, "k", metadata={"a": 1, "b": 2}), 201)
    assert body(create(owner, 1, "k", metadata={"b": 2, "a": 1}, space=None), 201)["id"] == first["id"]
