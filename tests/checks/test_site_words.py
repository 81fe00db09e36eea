"""Moderators edit the site's words, and a back end has its own texts checked against them."""

import json
import random
from concurrent.futures import ThreadPoolExecutor

import pytest

from devkit.cards import card_phrase
from shared.api.words import MOST_WORDS
from shared.checks.site_words import SiteWordsCheck, WordStore
from testkit.words import words_in
from tests.support.backstage import Backstage
from tests.support.users import User, body, problem


@pytest.fixture(scope="module")
def app(start_shared_app):
    return start_shared_app(disable=["blob_arrived"], BLOCKED_WORDS="fixed", CENTRIFUGO_API_URL=None)


@pytest.fixture
def check_text(app):
    def check(text, **space):
        answer = body(User(app, roles=["service"]).post("/text-checks", {"text": text, **space}))
        return answer["verdict"], answer["reason"], [each["category"] for each in answer["findings"]]

    return check


def marked(moderator, upload):
    views = moderator.read(upload)["review"]["views"]
    return [view["text"][mark["start"] : mark["end"]] for view in views for mark in view["marks"]]


def test_a_saved_word_applies_at_once_beside_the_fixed_ones_and_can_be_removed(owner, moderator):
    assert body(moderator.get("/words")) == {"words": [], "version": 0}
    saved = body(moderator.put("/words", {"words": [" 代开发票 ", "plum\npie", "plum pie"], "version": 0}))
    assert saved == body(moderator.get("/words")) == {"words": ["代开发票", "plum pie"], "version": 1}

    held = owner.upload("Fixed price: 代.開.發.票".encode(), "offer.txt")
    assert (held["status"], held["moderation"]["reason"]) == ("review", "word_list")
    assert marked(moderator, held) == ["Fixed", "代.開.發.票"]

    body(moderator.put("/words", {"words": []}))
    assert owner.upload("代開發票".encode(), "offer.txt")["status"] == "approved"


def test_another_instance_reads_the_list_once_for_each_change(moderator, other_instance, monkeypatch):
    lookup, reads, get = other_instance.judging.lookup, [], WordStore.get
    [check] = [each for each in lookup.lists if isinstance(each, SiteWordsCheck)]
    for word in ("quince", "medlar"):
        body(moderator.put("/words", {"words": [word]}))
        with monkeypatch.context() as patch:
            patch.setattr(WordStore, "get", lambda self: reads.append(self) or get(self))
            for _ in range(3):
                lookup.block_index.refresh()
                assert words_in(check.current(), "quince and medlar") == [word]
    assert len(reads) == 2


def test_of_several_saves_of_one_version_one_wins_and_may_be_repeated(moderator):
    version = body(moderator.get("/words"))["version"]
    saves = [{"words": [f"word {number}"], "version": version} for number in range(6)]
    with ThreadPoolExecutor(6) as pool:
        answers = list(pool.map(lambda save: moderator.put("/words", save), saves))

    [winner] = [answer.json() for answer in answers if answer.is_success]
    assert {problem(answer) for answer in answers if not answer.is_success} == {(409, "stale_version")}
    assert body(moderator.put("/words", winner | {"version": version})) == winner
    assert body(moderator.get("/words")) == winner and winner["version"] == version + 1


def test_the_longest_list_is_stored_and_applied_and_a_longer_one_is_refused(moderator, check_text):
    chance, ideographs = random.Random(0), [chr(code) for code in range(0x4E00, 0x4E00 + 3000)]
    words = ["".join(chance.choices(ideographs, k=9)) for _ in range(MOST_WORDS)]

    def put(words):
        # As Python's own encoder sends it, with every character escaped.
        headers = {"Content-Type": "application/json"}
        return moderator.request("PUT", "/words", headers, content=json.dumps({"words": words}))

    assert body(put(words))["words"] == words
    assert check_text(words[-1])[0] == "review"
    assert problem(put([*words, "a"])) == problem(put(["\x1c"])) == (422, "invalid_request")
    assert problem(put([word + word[:3:-1] for word in words])) == (413, "too_large")
    body(put([]))


def test_a_text_meets_the_words_and_the_thresholds_of_the_site_and_its_space(moderator, space, check_text):
    body(moderator.put("/words", {"words": ["casino"]}))
    rules = {"words": ["spoiler"], "reject_severity": {"hate": 2}}
    moderator.set_policy(space, **rules, hold_all=True, kinds=["image"], max_bytes=1)

    for harmless in ("A spoiler", " ", "88"):
        assert check_text(harmless) == ("approved", None, [])
    assert check_text("Hello", space=space) == ("approved", None, [])
    assert check_text("My c a s i n o") == ("review", "word_list", ["word_list"])
    assert check_text("A spoiler", space=space) == ("review", "space_policy", ["word_list"])
    assert check_text(card_phrase("hate", 2)) == ("approved", None, ["hate"])
    assert check_text(card_phrase("hate", 2), space=space) == ("rejected", "space_policy", ["hate"])
    assert check_text(card_phrase("violence", 4)) == ("review", "violence", ["violence"])
    assert check_text("Filler. " * 8000 + card_phrase("hate", 6)) == ("rejected", "hate", ["hate"])


def test_a_space_s_moderator_sees_only_the_space_s_words_marked(app, owner, moderator, space):
    moderator.set_policy(space, words=["spoiler"])
    held = owner.upload(b"A fixed spoiler", "post.txt", space=space)
    assert marked(moderator, held) == ["fixed", "spoiler"]
    assert marked(User(app, moderates=[space]), held) == ["spoiler"]


def test_a_text_check_stores_nothing_and_an_outage_approves_nothing(app, check_text):
    backstage = Backstage(app.settings["AzureWebJobsStorage"])
    before = set(backstage.rows())
    assert check_text("A post that nobody has sent before")[0] == "approved"
    assert not [key for key in set(backstage.rows()) - before if "answers" in key or "upload." in key]

    app.emulator.fail(500, times=1)
    answer = User(app, roles=["service"]).post("/text-checks", {"text": "Hello"})
    assert problem(answer) == (503, "unavailable")
