"""One access rule serves every route, list and channel."""

import time

import jwt
import pytest

from tests.support.users import Caller, User, body, card, photo, problem, unique

pytestmark = pytest.mark.tables("memory")

EVERYONE = {"owner", "member", "stranger", "moderator", "admin", "service", "anonymous"}
STAFF = {"moderator", "admin", "service"}
SEE_AN_APPROVED_FILE = {
    "private": {"owner"} | STAFF,
    "space": {"owner", "member"} | STAFF,
    "public": EVERYONE,
}
OWNERS_ROUTES = [
    ("POST", "/progress", None),
    ("POST", "/pause", None),
    ("POST", "/resume", None),
    ("POST", "/complete", None),
    ("POST", "/appeal", {"message": "Please"}),
    ("PATCH", "", {"visibility": "public"}),
    ("DELETE", "", None),
]


@pytest.fixture
def callers(app, owner, member):
    staff = {role: User(app, roles=[role]) for role in STAFF}
    return {"owner": owner, "member": member, "stranger": User(app, spaces=["elsewhere"]), **staff}


def listed(caller, **query):
    response = caller.get("/uploads", **query)
    return [upload["id"] for upload in response.json()["items"]] if response.is_success else problem(response)


def check_routes(name, caller, upload, sees):
    path = f"/uploads/{upload['id']}"
    read = caller.get(path)
    if sees:
        shown = body(read)
        sees_record = name in {"owner"} | STAFF
        assert (shown["metadata"] is not None) == sees_record
        assert (shown["moderation"] is not None) == (sees_record and upload["moderation"] is not None)
        assert ("review" in shown) == (name == "moderator")
    else:
        assert read.json() == caller.get(f"/uploads/{'0' * 32}").json()
        assert problem(caller.post(f"{path}/reports", {"reason": "Spam"})) == (404, "not_found")
    assert listed(caller, ids=upload["id"]) == ([upload["id"]] if sees else [])
    assert (upload["id"] in listed(caller)) == (name == "owner")
    assert caller.get(f"/preview/{upload['id']}").status_code == (302 if sees and upload["file"] else 404)
    if name != "owner" and upload["status"] in ("pending", "approved"):
        for method, action, sent in OWNERS_ROUTES:
            if (name, method) == ("admin", "DELETE"):
                continue  # An admin may delete any upload: see tests/groups/test_roles.py.
            refused = problem(caller.request(method, path + action, json=sent))
            assert refused == ((403, "forbidden") if sees else (404, "not_found")), (name, method, action)


@pytest.mark.parametrize("visibility", SEE_AN_APPROVED_FILE)
def test_every_caller_on_every_route_and_channel(app, callers, owner, space, listen, backstage, visibility):
    heard = {name: listen(caller) for name, caller in callers.items()}
    fields = {"space": space, "visibility": visibility, "metadata": {"message": "m42"}}
    approved = owner.upload(photo(), **fields)
    hidden = [
        owner.create(5, **fields),
        owner.upload(card("hate", 4), **fields),
        owner.upload(card(), **fields),
    ]
    shown_in_space = [] if visibility == "private" else [approved["id"]]

    for name, caller in callers.items():
        check_routes(name, caller, approved, name in SEE_AN_APPROVED_FILE[visibility])
        for upload in hidden:
            check_routes(name, caller, upload, name in {"owner"} | STAFF)
        assert listed(caller, space=space) == ((403, "forbidden") if name == "stranger" else shown_in_space)
    for upload in (approved, *hidden):
        is_open = upload is approved and visibility == "public"
        assert Caller(app).get(f"/preview/{upload['id']}").status_code == (302 if is_open else 404)
        assert owner.read(upload)["version"] == upload["version"]
        heard["owner"].hears(upload, audience="owner", version=upload["version"])

    heard["moderator"].hears(hidden[1], audience="moderators", status="review")
    for upload in (approved, *hidden[1:]):
        backstage.wait_until_told(upload)
    for name, subscriber in heard.items():
        subscriber.catch_up()
        told = {upload["id"] for upload in (approved, *hidden) if subscriber.about(upload)}
        if name != "owner":
            assert told == set({"member": shown_in_space, "moderator": [hidden[1]["id"]]}.get(name, ()))
    for event in heard["member"].about(approved):
        assert (event["audience"], event["data"]["metadata"], event["data"]["moderation"]) == (
            "space",
            None,
            None,
        )


@pytest.mark.tables("azurite")
def test_no_character_in_an_id_lets_one_user_be_taken_for_another(app, listen, backstage):
    stem = unique("a")
    endings = [
        "",
        " ",
        "A",
        "#b",
        ",b",
        f"#{stem}",
        "/../b",
        "' or '1' eq '1",
        "\x00\n",
        "é",
        "e\u0301",
        "😀" * 200,
    ]
    users = [User(app, stem + ending, spaces=[stem + ending]) for ending in endings]
    heard = [listen(user) for user in users]
    uploads = [user.upload(photo(), space=user.sub) for user in users]

    for upload in uploads:
        backstage.wait_until_told(upload)
    for user, subscriber, own in zip(users, heard, uploads, strict=True):
        assert (own["owner"], own["space"]) == (user.sub, user.sub)
        everything = ",".join(upload["id"] for upload in uploads)
        assert listed(user) == listed(user, space=user.sub) == listed(user, ids=everything) == [own["id"]]
        assert user.quota_used() == own["size"]
        subscriber.hears(own, audience="space")
        subscriber.catch_up()
        assert {event["data"]["id"] for event in subscriber.events} == {own["id"]}


def test_a_realtime_token_can_be_narrowed_but_not_widened(app, listen):
    first, second = unique("space"), unique("space")
    owner, member = User(app, spaces=[first, second]), User(app, spaces=[first, second])
    heard = listen(member, spaces=[second])
    elsewhere, here = (owner.upload(photo(), space=space) for space in (first, second))
    heard.hears(here)
    assert heard.about(elsewhere) == []
    assert problem(member.post("/realtime/token", {"spaces": ["not-mine"]})) == (403, "forbidden")


def test_a_member_of_very_many_spaces_is_asked_to_name_some(app, listen):
    spaces = [unique("space") for _ in range(121)]
    user = User(app, spaces=spaces, roles=["moderator"])
    assert problem(user.post("/realtime/token")) == (422, "invalid_request")
    listen(user, spaces=spaces[:120]).hears(user.upload(photo(), space=spaces[119]), audience="space")


@pytest.mark.parametrize(("asked", "granted"), [(60, 60), (86_400, 3600)])
def test_a_realtime_token_ends_with_the_callers_and_within_the_hour(app, asked, granted):
    grant = body(Caller(app, app.token(seconds=asked)).post("/realtime/token"))
    assert jwt.decode(grant["token"], options={"verify_signature": False})["exp"] <= time.time() + granted
