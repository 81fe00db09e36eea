"""A space's list can be ordered by when its members could first see each file."""

from tests.simulation.model.people import ANN, BOB, PRIVATE, Place
from tests.support.in_memory import HIKING
from tests.support.users import User, body, card, photo, problem


def test_a_file_that_is_approved_late_is_first_and_one_that_is_moved_in_keeps_its_date(
    owner, member, moderator, admin, space
):
    held = owner.upload(card("hate", 4), space=space)
    newer = owner.upload(photo(1), space=space)
    old = admin.upload(photo(2), space=space, created_at="2020-01-01T00:00:00Z")
    assert (held["shared_at"], old["shared_at"]) == (None, "2020-01-01T00:00:00Z")
    moderator.decide(held, "approve")
    owner.wait_until(held, "approved")

    def listed(**order):
        return [each["id"] for each in body(member.get("/uploads", space=space, **order))["items"]]

    assert listed(order="shared") == [held["id"], newer["id"], old["id"]]
    assert listed() == [newer["id"], held["id"], old["id"]]
    assert problem(member.get("/uploads", order="shared")) == (422, "invalid_request")


def test_a_file_of_an_earlier_release_is_listed_before_the_migration_has_reached_it(
    start_app, backstage, space
):
    owner = User(start_app(disable=["run_job"]), spaces=[space])
    old, new = (owner.upload(photo(seed), space=space) for seed in (1, 2))
    backstage.store_as_format_2(old)

    listed = body(owner.get("/uploads", space=space, order="shared"))["items"]
    assert [(each["id"], each["shared_at"]) for each in listed] == [
        (new["id"], new["shared_at"]),
        (old["id"], old["created_at"]),
    ]


def test_only_a_new_audience_gives_a_new_date(forum):
    upload = forum.upload(ANN, "beach", PRIVATE)
    dates = [upload["shared_at"], forum.move(ANN, upload, HIKING)["shared_at"]]
    forum.report(BOB, upload)
    forum.decide(upload, "reject")
    forum.decide(upload, "approve")
    forum.settle()
    dates.append(forum.latest(upload)["shared_at"])
    dates += [forum.move(ANN, upload, place)["shared_at"] for place in (Place("public", "hiking"), HIKING)]

    assert dates[0] < dates[1] == dates[2] < dates[3] == dates[4]
