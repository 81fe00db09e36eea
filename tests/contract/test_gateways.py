"""The answers that OpenAI, clamd and Centrifugo can give, and what the gateways make of them."""

import socket
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest
from azure.core.rest import HttpRequest
from pydantic import SecretStr
from requests.structures import CaseInsensitiveDict

from devkit.serving import LOOPBACK, free_ports, local_url
from shared.checks.malware import MalwareCheck
from shared.errors import InputRefused, Throttled, Unavailable
from shared.gateways.centrifugo import Centrifugo
from shared.gateways.clamd import Clamd
from shared.gateways.openai import OpenAiService
from shared.gateways.refusals import LONGEST_RETRY_AFTER_SECONDS, refusal_for
from shared.gateways.sessions import sdk_transport
from shared.settings import Settings
from shared.timing import Clock
from testkit.clamd import MARKED, SIGNATURE, ClamdServer
from testkit.office_files import zipped
from tests.support.receiver import Receiver


@pytest.fixture(scope="module")
def server():
    with Receiver() as running:
        yield running


@pytest.fixture
def answering(server):
    def service(status, answer):
        server.status, server.answer = status, answer
        return OpenAiService("sample", server.url, None, "a-model")

    return service


@pytest.mark.parametrize(
    ("status", "error", "expected"),
    [
        (400, {"param": "model", "code": None}, Unavailable),
        (400, {"param": None, "code": "model_not_found"}, Unavailable),
        (404, {"code": "DeploymentNotFound"}, Unavailable),
        (429, {"code": "insufficient_quota"}, Throttled),
        (408, {}, Unavailable),
        (400, {"param": "file", "code": "invalid_value"}, InputRefused),
        (400, "Only a sentence", InputRefused),
        (413, None, InputRefused),
    ],
)
def test_only_a_refusal_of_the_file_itself_holds_it(answering, status, error, expected):
    service = answering(status, {"error": error})
    for call in (lambda: service.moderate("Hello"), lambda: service.transcribe(b"OggS")):
        with pytest.raises(expected):
            call()


def test_an_empty_transcript_is_an_answer_and_a_missing_one_is_not(answering):
    assert answering(200, {"text": "", "languages": []}).transcribe(b"OggS") == ""
    for incomplete in ({}, {"text": None}, None, "Plain text"):
        with pytest.raises(Unavailable, match="incomplete"):
            answering(200, incomplete).transcribe(b"OggS")


@pytest.mark.parametrize(
    ("headers", "seconds"),
    [
        ({"Retry-After": "7"}, 7),
        ({"retry-after": "0.4"}, 1),
        ({"Retry-After-Ms": "1500", "Retry-After": "9"}, 2),
        ({"Retry-After": "inf"}, LONGEST_RETRY_AFTER_SECONDS),
        *(({"Retry-After": each}, None) for each in ("-1", "nan", "Wed, 21 Oct 2026 07:28:00 GMT")),
        ({}, None),
    ],
)
def test_the_wait_that_a_service_asks_for(headers, seconds):
    assert refusal_for("sample", 429, CaseInsensitiveDict(headers)).retry_after == seconds


def test_only_the_first_answer_of_clamd_counts():
    with socket.create_server((LOOPBACK, 0)) as listening, ThreadPoolExecutor() as aside:
        scan = aside.submit(Clamd(f"{LOOPBACK}:{listening.getsockname()[1]}").scan, [])
        with listening.accept()[0] as connection:
            connection.sendall(b"stream: First FOUND\0stream: Second FOUND\0")
            assert scan.result() == "First"


def test_clamd_on_an_empty_file_an_empty_chunk_and_too_many_members(tmp_path):
    archive = zipped({f"{number}.txt": f"Member number {number}".encode() for number in range(5)})
    with ClamdServer(tmp_path, "MaxFiles 2", "AlertExceedsMax yes") as scanner:
        assert Clamd(scanner.address).scan([]) is None
        # To clamd, a chunk of no length ends the stream.
        assert Clamd(scanner.address).scan([b"A start. ", b"", MARKED]) == SIGNATURE
        file = SimpleNamespace(size=len(archive), chunks=lambda: [archive])
        (finding,) = MalwareCheck(Clamd(scanner.address), len(archive)).check_file(file)
    assert (finding.category, finding.action) == ("not_scanned", "review")


def publisher(settings, **changes):
    values = {name.lower(): value for name, value in (settings | changes).items()}
    secrets = {name: SecretStr(values[name]) for name in ("centrifugo_api_key", "centrifugo_token_secret")}
    return Centrifugo.configured(Settings.model_construct(**values | secrets), Clock())


def test_only_a_result_from_centrifugo_counts_as_published(centrifugo, server):
    publisher(centrifugo.settings).publish("anyone", {"text": "你好"})
    with pytest.raises(Unavailable, match="unknown channel"):
        publisher(centrifugo.settings).publish("no-such-namespace:anyone", {})
    with pytest.raises(Unavailable, match="status 401"):
        publisher(centrifugo.settings, CENTRIFUGO_API_KEY="wrong").publish("anyone", {})
    server.status, server.answer = 200, "A proxy's own page"
    with pytest.raises(Unavailable, match="own page"):
        publisher(centrifugo.settings, CENTRIFUGO_API_URL=server.url).publish("anyone", {})


def test_the_sdks_use_the_proxy_that_the_environment_names(server, monkeypatch):
    server.status, server.answer = 200, "By proxy"
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("http_proxy", server.url)
    unused = local_url(free_ports(1)[0])
    assert sdk_transport(5).send(HttpRequest("PUT", unused, content=b"Sent")).json() == "By proxy"
    assert server.received[-1].body == b"Sent"
