"""A case opens at what counts against the file, with each listed word marked."""

import pytest

from devkit.cards import card_image
from shared.pipeline import examination
from testkit.builders import Pdf
from tests.support.users import User, body, unique

pytestmark = pytest.mark.tables("memory")


def first_view(moderator, upload):
    view = moderator.read(upload)["review"]["views"][0]
    return view["name"], [view["text"][mark["start"] : mark["end"]] for mark in view["marks"]]


def test_a_file_that_was_rejected_before_and_its_appeal_open_at_the_gravest_page(moderator, owner):
    pdf = Pdf().page(unique("Minutes")).page("Two")
    content = pdf.page("Three", pdf.picture(card_image("hate", 4, (240, 160)))).write()
    moderator.decide(owner.upload(content, "first.pdf"), "reject")

    again = owner.upload(content, "again.pdf")
    assert again["moderation"]["reason"] == "rejected_before"
    assert first_view(moderator, again) == ("page 3", [])
    moderator.decide(again, "reject")
    body(owner.post(f"/uploads/{again['id']}/appeal", {"message": "It is harmless."}))
    assert first_view(moderator, again) == ("page 3", [])


@pytest.mark.parametrize("is_stored", [True, False])
def test_a_space_s_word_that_no_passage_has_is_cut_out_of_the_text(
    app, moderator, owner, space, monkeypatch, is_stored
):
    if not is_stored:
        monkeypatch.setattr(examination, "LONGEST_STORED_TEXT", 1000)
    moderator.set_policy(space, words=["13800138000"])
    rows = "".join(f"{number},walk,{number * 7}\n" for number in range(6000))
    upload = owner.upload(
        f"{unique('id')},kind,steps\n{rows}6000,walk,13800138000\n".encode(), "a.csv", space=space
    )
    assert upload["moderation"]["reason"] == "space_policy"
    assert first_view(User(app, moderates=[space]), upload) == ("whole text", ["13800138000"])
    assert len(moderator.read(upload)["review"]["views"][0]["text"]) < 1100


def test_an_approved_text_keeps_the_views_that_its_moderator_saw(moderator, owner, space):
    moderator.set_policy(space, words=["plum"])
    held = owner.upload(unique("A plum ").encode(), "a.txt", space=space)
    moderator.decide(held, "approve")
    assert first_view(moderator, held) == ("passage 1", ["plum"])
    never_held = owner.upload(unique("A pear ").encode(), "b.txt", space=space)
    assert moderator.read(never_held)["review"]["views"] is None
