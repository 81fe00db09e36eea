"""`MODERATION_URL`, beside Content Safety and in place of it, and `CLASSIFIER=none`."""

import asyncio
import base64
import io
import json

import pytest
from PIL import Image

from devkit.serving import free_ports, local_url
from shared.gateways import openai, probes
from shared.timing import Breaker
from tests.support.receiver import Receiver
from tests.support.users import User, card, download, photo

pytestmark = pytest.mark.tables("memory")

FOR_PICTURES = ["self-harm", "self-harm/intent", "sexual", "violence", "violence/graphic"]
FOR_TEXT = [*FOR_PICTURES, "harassment", "hate", "illicit", "sexual/minors"]
ALONE = {"CONTENT_SAFETY_ENDPOINT": None, "CONTENT_SAFETY_KEY": None}


def answer(scores=None, for_pictures=FOR_PICTURES):
    scores = dict.fromkeys(FOR_TEXT, 0.001) | (scores or {})
    result = {
        "flagged": max(scores.values()) >= 0.5,
        "categories": {name: score >= 0.5 for name, score in scores.items()},
        "category_scores": scores,
        "category_applied_input_types": {
            name: ["text", "image"] if name in for_pictures else ["text"] for name in scores
        },
    }
    return {"id": "modr-1", "model": "a-model", "results": [result]}


class Service(Receiver):
    is_stalled = False

    async def __call__(self, scope, receive, send):
        self.path = scope.get("path")
        while self.is_stalled:
            await asyncio.sleep(0.05)
        await super().__call__(scope, receive, send)


@pytest.fixture
def service():
    with Service(answer()) as running:
        yield running


@pytest.fixture
def start(start_app, service):
    return lambda **settings: User(start_app(**{"MODERATION_URL": f"{service.url}/v1/"} | settings))


def verdict(upload):
    return upload["status"], upload["moderation"]["reason"]


def test_it_is_sent_pictures_and_passages_once_each(start, service):
    user = start(**ALONE, MODERATION_KEY="a-key\n", MODERATION_MODEL="a-model")
    uploads = [user.upload(content) for content in (photo(), "Grüße".encode(), photo())]

    assert [upload["status"] for upload in uploads] == ["approved"] * 3
    picture, passage = (json.loads(request.body) for request in service.received)
    assert passage == {"model": "a-model", "input": "Grüße"}
    (part,) = picture["input"]
    start_of_url, _, encoded = part["image_url"]["url"].partition(",")
    assert (part["type"], start_of_url) == ("image_url", "data:image/jpeg;base64")
    assert Image.open(io.BytesIO(base64.b64decode(encoded))).size == (160, 120)
    assert (service.path, service.received[0].headers["authorization"]) == ("/v1/moderations", "Bearer a-key")
    assert user.app.emulator.calls() == []


def test_every_category_is_a_finding_under_the_site_s_thresholds(start, service):
    user = start(**ALONE, REJECT_SEVERITY_VIOLENCE=4)
    cases = [
        ({"illicit": 0.49}, ("approved", None), 2),
        ({"illicit": 0.5}, ("review", "illicit"), 4),
        ({"illicit": 0.9}, ("rejected", "illicit"), 6),
        ({"self-harm/intent": 0.6}, ("review", "self_harm/intent"), 4),
        ({"violence/graphic": 0.6}, ("rejected", "violence/graphic"), 4),
        ({"Spam": 0.6}, ("review", "spam"), 4),
    ]
    for scores, expected, severity in cases:
        service.answer = answer(scores)
        upload = user.upload(str(scores).encode(), "note.txt")
        (finding,) = upload["moderation"]["findings"]
        assert (verdict(upload), finding["check"], finding["severity"]) == (expected, "moderations", severity)


def test_beside_content_safety_the_graver_answer_counts(start, service):
    user = start()
    assert verdict(user.upload(card("hate", 6))) == ("rejected", "hate")
    service.answer = answer({"sexual": 0.6})
    held = user.upload(card("violence", 2))

    assert verdict(held) == ("review", "sexual")
    assert [each["check"] for each in held["moderation"]["findings"]] == ["moderations", "content_safety"]
    assert held["moderation"]["views"] == {"checked": 1, "total": 1}


@pytest.mark.parametrize(
    ("settings", "status"), [({}, "approved"), (ALONE, "review")], ids=["beside", "alone"]
)
def test_a_model_for_text_leaves_a_picture_unjudged(start, service, settings, status):
    service.answer = answer(for_pictures=[])
    assert start(**settings, UNSCANNABLE="approve").upload(photo())["status"] == status


def test_a_view_that_it_refuses_is_held_though_content_safety_passes_it(start, service):
    service.status, service.always_takes = 400, base64.b64encode(probes.PICTURE)
    assert verdict(start().upload(photo())) == ("review", "undecodable")


@pytest.mark.parametrize("settings", [{}, ALONE], ids=["beside", "alone"])
def test_a_slow_absent_or_incomplete_answer_never_approves(start, service, attempt, monkeypatch, settings):
    # The breaker would otherwise answer for the service.
    monkeypatch.setattr(Breaker, "check", lambda _: None)
    settings = settings | {"disable": ["moderate", "blob_arrived"]}
    user = start(**settings, MODERATION_URL=local_url(free_ports(1)[0]))
    upload = user.complete(user.send(photo()))
    assert attempt(user, upload)["delayed"] == "service_unavailable"

    user.app = start(**settings).app
    (result,) = answer()["results"]
    scores = [
        {},
        {"sexual": None},
        {"sexual": 0.0},
        *(result["category_scores"] | {"hate": x} for x in (2, "?")),
    ]
    spoilt = [(200, {"results": [result | {"category_scores": each}]}) for each in scores]
    spoilt += [(200, each) for each in (None, {}, {"results": []}, {"results": [{"flagged": False}]})]
    spoilt += [(status, answer()) for status in (302, 401, 404, 429, 500)]
    for count, (service.status, service.answer) in enumerate(spoilt, 1):
        assert (attempt(user, upload)["status"], len(service.received)) == ("processing", count), (
            service.answer
        )

    service.status, service.answer, service.is_stalled = 200, answer(), True
    with monkeypatch.context() as impatient:
        impatient.setattr(openai, "MODERATION_SECONDS", 0.2)
        assert attempt(user, upload)["status"] == "processing"
    service.is_stalled = False
    assert attempt(user, upload)["status"] == "approved"


@pytest.mark.parametrize("services", [ALONE, {}], ids=["no service", "a service that is set"])
def test_with_no_classifier_a_moderator_judges_every_file(start_app, services):
    app = start_app(**services, CLASSIFIER="none", UNSCANNABLE="approve", BLOCKED_WORDS="rhubarb")
    user, moderator = User(app), User(app, roles=["moderator"])
    held = [user.upload(content) for content in (photo(), b"Hello", b"\0\1\2")]

    assert list(map(verdict, held)) == [("review", "held_for_review")] * 3
    assert verdict(user.upload(b"Hello, rhubarb")) == ("review", "word_list")
    assert [view["text"] for view in moderator.read(held[1])["review"]["views"]] == ["Hello"]
    assert download(moderator.decide(held[0], "approve")["file"]["url"])
    assert verdict(user.upload(photo())) == ("approved", "approved_before")
    assert app.emulator.calls() == []
