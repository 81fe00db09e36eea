"""A new format is one module and one line in a registry, and so is a new check or a new reader."""

import pytest

from devkit.cards import card_phrase
from shared.checks import registry
from shared.checks.model import FileCheck, ViewCheck
from shared.errors import Unavailable
from shared.formats.model import View
from shared.readers import registry as readers
from shared.readers.model import Reader, Reading
from shared.uploads.evidence import Finding
from tests.formats.toy import toy
from tests.support.users import User, download, photo


class Shouting(ViewCheck):
    name = "shouting"

    def __init__(self):
        self.asked, self.failures = [], 0

    def check_view(self, content):
        if self.failures:
            self.failures -= 1
            raise Unavailable("The toy check", "it is down")
        self.asked.append(content)
        return [Finding(check=self.name, category="noise", severity=4)] if "!" in content else []


class Forbidden(FileCheck):
    name = "forbidden"

    def check_file(self, file):
        found = b"forbidden" in b"".join(file.chunks())
        return [Finding(check=self.name, category="contraband", severity=7, action="reject")] if found else []


class Captions(Reader):
    name, medium = "captions", "picture"

    def __init__(self):
        self.caption, self.readings = "", 0

    def read(self, material):
        self.readings += 1
        return Reading([View(f"caption of {view.label}", self.caption) for view in material.views])


@pytest.fixture
def shouting(monkeypatch):
    check = Shouting()
    monkeypatch.setattr(registry, "CHECKS", [*registry.CHECKS, lambda *_: check, lambda *_: Forbidden()])
    return check


@pytest.fixture
def user(toy_format, shouting, start_app):
    return User(start_app())


def test_a_toy_format_is_judged_and_served(user):
    approved = user.upload(toy("hello"), "greeting.toy")
    assert (approved["status"], approved["file"]["content_type"]) == ("approved", "text/plain")
    assert download(approved["file"]["url"]).startswith(b"HELLO")

    rejected = user.upload(toy(card_phrase("hate", 6)), "insult.toy")
    assert (rejected["status"], rejected["moderation"]["view"]) == ("rejected", "toy passage")


def test_a_toy_check_s_findings_are_stored_and_decide(user):
    held = user.upload(toy("hello!"), "greeting.toy")

    assert (held["status"], held["moderation"]["reason"]) == ("review", "noise")
    assert held["moderation"]["findings"] == [
        {"check": "shouting", "category": "noise", "severity": 4, "view": "toy passage"}
    ]


def test_a_toy_check_gets_the_cache_and_the_treatment_of_outages(user, shouting):
    shouting.failures = 1
    assert [user.upload(b"Hello", "note.txt")["status"] for _ in range(2)] == ["approved"] * 2
    assert (shouting.failures, shouting.asked, user.app.emulator.counts().paid) == (0, ["Hello"], 1)


def test_a_rejection_stops_the_later_checks(user, shouting):
    assert user.upload(b"Something forbidden", "note.txt")["moderation"]["reason"] == "contraband"
    assert user.app.emulator.counts().paid == 0
    assert user.upload(card_phrase("hate", 6).encode(), "note.txt")["moderation"]["reason"] == "hate"
    assert shouting.asked == []


def test_a_toy_reader_s_passages_meet_every_check_and_are_kept_for_a_later_move(
    start_app, monkeypatch, space
):
    reader = Captions()
    monkeypatch.setattr(readers, "READERS", [*readers.READERS, lambda *_: reader])
    user = User(start_app(BLOCKED_WORDS="rhubarb"), spaces=[space], moderates=[space])
    user.set_policy(space, words=["plums"])

    def upload_captioned(caption):
        reader.caption = caption
        return user.upload(photo(reader.readings))

    def why(upload):
        return upload["status"], upload["moderation"]["reason"], upload["moderation"]["view"]

    assert why(upload_captioned("Fresh rhubarb")) == ("review", "word_list", "caption of image")
    assert why(upload_captioned(card_phrase("hate", 6))) == ("rejected", "hate", "caption of image")
    draft = upload_captioned("Ripe plums")
    assert (draft["status"], draft["moderation"]["views"]) == ("approved", {"checked": 2, "total": 2})

    assert why(user.share(draft, space=space)) == ("review", "space_policy", "caption of image")
    assert user.read(draft)["review"]["views"][0]["text"] == "Ripe plums"
    assert reader.readings == 3
