"""The in-memory services behave as the real gateways do with servers on loopback ports."""

import base64
from uuid import uuid4

import jwt
import pytest
from pydantic import SecretStr

from devkit.cards import BLOCKLIST_NAME, BLOCKLIST_PHRASE, card_phrase
from shared.errors import InputRefused, Throttled, Unavailable
from shared.gateways.centrifugo import Centrifugo
from shared.gateways.clamd import Clamd
from shared.gateways.content_safety import ContentSafety, Score
from shared.gateways.openai import OpenAiService
from shared.gateways.origin import Body, DownloadError, Origins, PassingError, Redirect
from shared.gateways.webhook import Webhook
from shared.settings import HARM_CATEGORIES, Settings
from shared.timing import Clock
from testkit.clamd import MARKED, SIGNATURE, ClamdServer
from tests.imports.origin import Origin, redirect, reply
from tests.memory.content_safety import ON_BLOCKLIST
from tests.support.receiver import Receiver
from tests.support.stack import EMULATOR_KEY
from tests.support.users import http

CLEAN = dict.fromkeys(HARM_CATEGORIES, 0)
LONGEST_STREAM = 1024
LARGEST_DOWNLOAD = 10


@pytest.fixture(scope="module")
def receiver():
    with Receiver() as running:
        yield running


@pytest.fixture
def push(memory, request):
    """The gateway to Centrifugo, and a function that gives what a channel has been sent."""
    if memory:
        published = memory.centrifugo.published
        return memory.centrifugo, lambda channel: [each.data for each in published if each.channel == channel]
    given = request.getfixturevalue("centrifugo").settings
    url, key = given["CENTRIFUGO_API_URL"], given["CENTRIFUGO_API_KEY"]
    settings = Settings.model_construct(
        centrifugo_api_url=url,
        centrifugo_api_key=SecretStr(key),
        centrifugo_ws_url=given["CENTRIFUGO_WS_URL"],
        centrifugo_token_secret=SecretStr(given["CENTRIFUGO_TOKEN_SECRET"]),
    )

    def history(channel):
        answer = http.post(
            f"{url}/history", json={"channel": channel, "limit": -1}, headers={"X-API-Key": key}
        )
        return [each["data"] for each in answer.json()["result"].get("publications", [])]

    return Centrifugo.configured(settings, Clock()), history


def test_centrifugo_drops_a_repeat_only_under_the_same_key_in_the_same_channel(push):
    (gateway, history), (one, other) = push, (f"airlock:{uuid4().hex}" for _ in range(2))
    for number, key in enumerate(["a", "a", "b", None, None]):
        gateway.publish(one, {"number": number}, idempotency_key=key)
    gateway.publish(other, {"pair": (1, None)}, idempotency_key="a")
    assert [data["number"] for data in history(one)] == [0, 2, 3, 4]
    assert history(other) == [{"pair": [1, None]}]


def test_centrifugo_s_token_names_the_user_the_channels_and_the_expiry(push):
    gateway, _ = push
    claims = jwt.decode(gateway.token("ada", ["airlock:a"], 1234), options={"verify_signature": False})
    assert claims == {"sub": "ada", "channels": ["airlock:a"], "exp": 1234}
    assert gateway.websocket_url.endswith("/connection/websocket")


def test_the_webhook_gets_every_repeat_and_any_other_status_than_2xx_is_an_outage(memory, receiver):
    secret = SecretStr(base64.b64encode(b"a secret for the webhook").decode())
    settings = Settings.model_construct(webhook_url=receiver.url, webhook_secret=secret)
    gateway = memory.webhook if memory else Webhook.configured(settings, Clock())
    forum = memory.webhook if memory else receiver
    receiver.received.clear()
    for forum.status in (200, 202):
        gateway.post("id", '{"a": "é"}')
    for forum.status in (302, 404, 500):
        with pytest.raises(Unavailable, match=f"status {forum.status}"):
            gateway.post("other", "{}")
    if memory:
        accepted = [(each.id, each.body) for each in forum.delivered]
    else:
        accepted = [
            (each.headers["webhook-id"], each.body.decode()) for each in forum.received if each.status < 300
        ]
    assert accepted == [("id", '{"a": "é"}')] * 2


@pytest.fixture
def content_safety(memory, request):
    """The gateway, which knows the test cards, and a function that counts its paid calls."""
    if memory:
        gateway = memory.content_safety
        gateway.blocklists = [BLOCKLIST_NAME]
        for category, severity in (("hate", 2), ("hate", 6), ("sexual", 4)):
            gateway.script(card_phrase(category, severity), {category: severity})
        gateway.script(BLOCKLIST_PHRASE, ON_BLOCKLIST)
        gateway.script(b"No picture", InputRefused())
        return gateway, lambda: len(gateway.paid_calls)
    emulator = request.getfixturevalue("emulator")
    emulator.configure(blocklists=[BLOCKLIST_NAME])
    settings = Settings.model_construct(
        content_safety_key=SecretStr(EMULATOR_KEY), content_safety_blocklists=BLOCKLIST_NAME
    )
    return ContentSafety(emulator.url, settings), lambda: sum(call.status == 200 for call in emulator.calls())


def test_content_safety_gives_the_highest_severity_of_all_four_categories(content_safety):
    gateway, paid_calls = content_safety
    cards = ". ".join([card_phrase("hate", 6), card_phrase("sexual", 4), card_phrase("hate", 2)])
    assert gateway.score("Roses") == Score(severities=CLEAN)
    assert gateway.score(cards) == Score(severities=CLEAN | {"hate": 6, "sexual": 4})
    assert gateway.score(f"An {BLOCKLIST_PHRASE}") == Score(severities=CLEAN, on_blocklist=True)
    with pytest.raises(InputRefused):
        gateway.score(b"No picture")
    assert (gateway.blocklists, paid_calls()) == ([BLOCKLIST_NAME], 3)


def test_the_services_of_openai_s_kind_give_scores_words_and_refusals(memory, receiver):
    def service(name, scripted, status, answer):
        if memory:
            getattr(memory, name).script("Hello", scripted)
            return getattr(memory, name)
        receiver.status, receiver.answer = status, answer
        return OpenAiService(name, receiver.url, None, "a-model")

    scores = {"hate": 0.9, "violence": 0.0}
    result = {"category_scores": scores}
    assert service("moderation", scores, 200, {"results": [result]}).moderate("Hello") == scores
    result["category_applied_input_types"] = {category: ["image"] for category in scores}
    assert service("moderation", {}, 200, {"results": [result]}).moderate("Hello") == {}
    assert service("transcription", "Words", 200, {"text": "Words"}).transcribe(b"Hello") == "Words"
    for error, status in ((InputRefused(), 400), (Throttled("A service", "status 429"), 429)):
        with pytest.raises(type(error)):
            service("moderation", error, status, {}).moderate("Hello")
        with pytest.raises(type(error)):
            service("transcription", error, status, {}).transcribe(b"Hello")


@pytest.fixture
def clamd(memory, tmp_path):
    if memory:
        memory.clamd.longest_stream = LONGEST_STREAM
        memory.clamd.script(MARKED, SIGNATURE)
        yield memory.clamd
    else:
        with ClamdServer(tmp_path, f"StreamMaxLength {LONGEST_STREAM}") as server:
            yield Clamd(server.address)


def test_clamd_finds_a_signature_across_chunks_and_refuses_a_long_stream(clamd):
    assert clamd.scan([]) is clamd.scan([b"x" * LONGEST_STREAM]) is None
    assert clamd.scan(iter([b"A start. ", MARKED[:9], b"", MARKED[9:]])) == SIGNATURE
    with pytest.raises(InputRefused):
        clamd.scan([b"x" * (LONGEST_STREAM + 1)])


@pytest.fixture(scope="module")
def origin():
    with Origin() as running:
        yield running


@pytest.fixture
def fetch(memory, origin):
    """Serves one reply at a private address, given for memory and for the real server, and fetches it."""
    url = f"{origin.url}/file"
    origins = memory.origins(LARGEST_DOWNLOAD) if memory else Origins(LARGEST_DOWNLOAD)

    def serve_and_get(in_memory, real, may_be_private=True, seconds=20):
        if memory:
            memory.web.serve(url, in_memory, is_private=True)
        origin.serve("/file", real)
        return origins.get(url, may_be_private=may_be_private, seconds=seconds)

    return serve_and_get


def test_an_origin_gives_a_body_or_a_redirect(fetch):
    largest, picture = b"x" * LARGEST_DOWNLOAD, Body(b"file", "image/png")
    assert fetch(largest, largest) == Body(largest, None)
    assert fetch(picture, reply(b"file", Content_Type="image/png")) == picture
    assert fetch(Redirect("../other"), redirect("../other")) == Redirect("../other")


@pytest.mark.parametrize(
    ("status", "kind", "words"),
    [
        (404, DownloadError, "404 Not Found"),
        (429, PassingError, "429 Too Many Requests"),
        (503, PassingError, "503 Service Unavailable"),
    ],
)
def test_only_some_of_an_origin_s_errors_may_pass(fetch, status, kind, words):
    with pytest.raises(DownloadError) as raised:
        fetch(status, reply(status=status))
    assert (raised.type, str(raised.value)) == (kind, f"The server answered {words}.")


def test_a_download_is_limited_in_size_address_and_time(fetch):
    too_large = b"x" * (LARGEST_DOWNLOAD + 1)
    with pytest.raises(DownloadError, match=f"over the limit of {LARGEST_DOWNLOAD} bytes"):
        fetch(too_large, too_large)
    with pytest.raises(DownloadError, match="not a plain, public"):
        fetch(b"file", b"file", may_be_private=False)
    with pytest.raises(TimeoutError):
        fetch(b"file", b"file", seconds=0)
