"""The answers that Azure Speech's API description allows, and how the gateways to such services sign in."""

from types import SimpleNamespace

import pytest
from azure.core.exceptions import ClientAuthenticationError
from pydantic import SecretStr

from shared.errors import InputRefused, Throttled, Unavailable
from shared.gateways import storage
from shared.gateways.ai_service import TOKEN_SCOPE
from shared.gateways.openai import sign_in_at
from shared.gateways.speech import Speech
from shared.settings import Settings
from tests.support.receiver import Receiver

KEY = SecretStr("a-key\n")


def error(code):
    return {"code": "UnprocessableEntity", "innerError": {"code": code, "message": "A sentence."}}


@pytest.fixture(scope="module")
def server():
    with Receiver() as running:
        yield running


@pytest.fixture(autouse=True)
def identity(monkeypatch):
    """Takes the managed identity's place, so that no test asks for a real one."""
    fake = SimpleNamespace(get_token=lambda scope: SimpleNamespace(token=f"token for {scope}"))
    monkeypatch.setattr(storage, "managed_identity", lambda client_id: fake)
    return fake


@pytest.fixture
def transcribe(server):
    def call(status, answer, **settings):
        server.status, server.answer = status, answer
        given = Settings.model_construct(**{"speech_key": KEY} | settings)
        return Speech(server.url, given).transcribe(b"OggS")

    return call


def test_a_request_has_its_key_its_locales_and_no_masking(server, transcribe):
    answer = {"combinedPhrases": [{"text": "Hello."}, {"text": "你好。"}]}
    assert transcribe(200, answer, speech_locales="ru-RU, en-US") == "Hello. 你好。"
    request = server.received[-1]
    assert request.headers["ocp-apim-subscription-key"] == "a-key" and "authorization" not in request.headers
    assert b'{"profanityFilterMode": "None", "locales": ["ru-RU", "en-US"]}' in request.body
    assert b'name="audio"' in request.body and b'name="definition"' in request.body


def test_without_a_key_it_sends_the_identity_s_token_and_waits_if_there_is_none(server, transcribe, identity):
    transcribe(200, {"combinedPhrases": []}, speech_key=None)
    assert server.received[-1].headers["authorization"] == f"Bearer token for {TOKEN_SCOPE}"

    def refuse(_):
        raise ClientAuthenticationError("A secret detail")

    identity.get_token = refuse
    with pytest.raises(Unavailable, match=r"ClientAuthenticationError$"):
        transcribe(200, {"combinedPhrases": []}, speech_key=None)


@pytest.mark.parametrize(
    ("status", "answer"),
    [
        (200, {"combinedPhrases": [], "phrases": []}),
        (200, {"combinedPhrases": [{"text": ""}]}),
        (422, error("NoLanguageIdentified")),
        (400, {"error": {"innererror": {"code": "NoLanguageIdentified"}}}),
    ],
)
def test_music_and_silence_are_no_speech(transcribe, status, answer):
    assert transcribe(status, answer) == ""


@pytest.mark.parametrize(
    ("status", "answer", "expected"),
    [
        (422, error("MultipleLanguagesIdentified"), InputRefused),
        (422, error("InvalidAudioFormat"), InputRefused),
        (422, "Only a sentence", InputRefused),
        (400, error("InvalidLocale"), Unavailable),
        (401, {"error": {"code": "PermissionDenied"}}, Unavailable),
        (429, {}, Throttled),
        (500, error("NoLanguageIdentified"), Unavailable),
        (200, {}, Unavailable),
        (200, {"combinedPhrases": [{}]}, Unavailable),
    ],
)
def test_no_other_answer_passes_for_no_speech(transcribe, status, answer, expected):
    with pytest.raises(expected):
        transcribe(status, answer)


@pytest.mark.parametrize(
    ("url", "key", "headers"),
    [
        (
            "https://sample.openai.azure.com/openai/v1",
            None,
            {"Authorization": f"Bearer token for {TOKEN_SCOPE}"},
        ),
        (
            "https://sample.openai.azure.com/openai/v1",
            KEY,
            {"Authorization": "Bearer a-key", "api-key": "a-key"},
        ),
        ("https://models.example/v1", KEY, {"Authorization": "Bearer a-key", "api-key": "a-key"}),
        ("https://models.example/v1", None, {}),
        ("https://sample.eastus.cloudapp.azure.com/v1", None, {}),
        ("http://sample.openai.azure.com/openai/v1", None, {}),
    ],
)
def test_only_azure_s_own_services_get_the_identity_s_token_on_openai_s_protocol(url, key, headers):
    assert sign_in_at(url, key, None)() == headers


@pytest.mark.parametrize(("header", "value"), [("X-Api-Key", "a-key"), ("authorization", "Bearer a-key")])
def test_a_setting_names_the_one_header_that_takes_the_key(header, value):
    assert sign_in_at("https://models.example/v1", KEY, None, header)() == {header: value}
