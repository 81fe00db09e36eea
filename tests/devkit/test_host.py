"""The local host keeps the real one's rules."""

import base64
import json
import shutil
import sys
from datetime import UTC, datetime
from pathlib import Path

import pytest
from azure.storage.blob import ContainerClient
from azure.storage.queue import QueueClient

from devkit.errors import CommandError
from devkit.host import Host, blobs, queues
from devkit.host.config import QueueConfig
from devkit.host.worker import FunctionError
from devkit.terminal import redacted
from tests.devkit import probe
from tests.support.users import http
from tests.support.waiting import wait_for

FUNCTIONS = {"echo", "work", "poisoned", "arrived", "tick"}
PAGE = "http://localhost:5173"


@pytest.fixture
def host(tmp_path, storage, monkeypatch):
    """A host that runs only the named functions."""
    shutil.copy(Path(__file__).with_name("probe_app.py"), tmp_path / "function_app.py")
    (tmp_path / "host.json").write_text('{"extensions": {"queues": {"maxPollingInterval": "00:00:00.1"}}}')
    monkeypatch.setenv("AzureWebJobsStorage", storage)
    monkeypatch.setattr(blobs, "SCAN_SECONDS", 0.1)
    monkeypatch.setattr("sys.path", list(sys.path))
    probe.calls.clear()
    probe.gate.clear()

    def make(*enabled, **queue_settings):
        for name in FUNCTIONS:
            monkeypatch.setenv(f"AzureWebJobs.{name}.Disabled", str(name not in enabled))
        return Host(root=tmp_path, cors=[PAGE], host_json={"extensions": {"queues": queue_settings}})

    yield make
    probe.gate.set()


@pytest.fixture
def queue(storage):
    return lambda name="moderation": QueueClient.from_connection_string(storage, name)


@pytest.fixture
def incoming(storage):
    return ContainerClient.from_connection_string(storage, "incoming")


def encoded(text):
    return base64.b64encode(text.encode()).decode()


def length(queue):
    return queue.get_queue_properties().approximate_message_count


def test_a_request_arrives_with_its_address_and_body_as_sent(host):
    with host("echo") as running:
        url = f"{running.api_url}/a%3Fb%0A/%E5%9B%BE?x=1%262"
        seen = http.put(url, content="text").json()
    assert (seen["url"], seen["body"], seen["name"]) == (url, "text", "echo")


def test_requests_meet_the_platforms_limits(host, monkeypatch):
    monkeypatch.setenv("FUNCTIONS_REQUEST_BODY_SIZE_LIMIT", "7")
    with host("echo") as running:
        assert http.post(f"{running.api_url}/x", content=iter([b"chun", b"ked"])).json()["body"] == "chunked"
        for too_large in (b"one more", iter([b"one ", b"more"])):
            assert http.post(f"{running.api_url}/x", content=too_large).status_code == 500
        assert http.get(f"{running.api_url}/x?{'q' * 4097}").status_code == 414
        assert http.get(f"{running.url}/elsewhere").status_code == 404
        failed = http.get(f"{running.api_url}/fail")
        assert (failed.status_code, failed.content) == (500, b"")


def test_the_host_answers_cors_itself_and_exposes_no_headers(host):
    asking = {"Access-Control-Request-Method": "PATCH", "Access-Control-Request-Headers": "authorization"}
    with host("echo") as running:
        url = f"{running.api_url}/x"
        preflight = http.options(url, headers={"Origin": PAGE, **asking})
        assert probe.calls == []
        allowed = http.get(url, headers={"Origin": PAGE})
        foreign = http.get(url, headers={"Origin": "http://localhost:1"})
    assert preflight.headers["access-control-allow-origin"] == PAGE
    assert allowed.headers["access-control-allow-origin"] == PAGE
    assert "access-control-expose-headers" not in allowed.headers
    assert "access-control-allow-origin" not in foreign.headers


def test_each_start_reads_the_environment_again(host, monkeypatch):
    for value in ("first", "second"):
        monkeypatch.setenv("PROBE_SETTING", value)
        with host("echo") as running:
            assert http.get(f"{running.api_url}/x").json()["setting"] == value


def test_a_message_is_leased_for_ten_minutes_and_deleted_on_success(host, queue):
    queue().send_message(encoded("block 图"))
    with host("work", visibilityTimeout="00:00:01"):
        [call] = wait_for(lambda: probe.calls)
        assert call.text == "block 图"
        assert 500 < (call.message.time_next_visible - datetime.now(UTC)).total_seconds() <= 600
        assert length(queue()) == 1
        probe.gate.set()
        wait_for(lambda: length(queue()) == 0)


def test_a_lease_is_renewed_while_the_function_runs(host, queue, monkeypatch):
    monkeypatch.setattr(queues, "LEASE_SECONDS", 2)
    queue().send_message(encoded("block"))
    with host("work"):
        [call] = wait_for(lambda: probe.calls)
        wait_for(lambda: (datetime.now(UTC) - call.message.time_next_visible).total_seconds() > 1.2)
        assert len(probe.calls) == 1
        probe.gate.set()
        wait_for(lambda: length(queue()) == 0)


def test_the_fifth_failure_moves_the_body_to_poison_where_a_failure_waits_out_its_lease(host, queue):
    queue().send_message(encoded("fail"))
    with host("work", "poisoned"):
        wait_for(lambda: probe.calls_to("poisoned"))
    assert [call.attempt for call in probe.calls_to("work")] == [1, 2, 3, 4, 5]
    assert [(call.text, call.attempt) for call in probe.calls_to("poisoned")] == [("fail", 1)]
    assert (length(queue()), length(queue("moderation-poison"))) == (0, 1)
    assert queue("moderation-poison").peek_messages() == []


def test_a_failed_message_waits_for_the_visibility_timeout(host, queue):
    queue().send_message(encoded("fail"))
    with host("work", visibilityTimeout="00:01:00"):
        wait_for(lambda: probe.calls)
    assert (len(probe.calls), length(queue()), queue().peek_messages()) == (1, 1, [])


def test_a_message_past_its_count_or_not_in_base64_is_poisoned_unread(host, queue):
    queue().send_message(encoded("its worker crashed"))
    queue().update_message(queue().receive_message(), visibility_timeout=0)
    queue().send_message('{"plain": "text"}')
    with host("work", maxDequeueCount=1):
        wait_for(lambda: length(queue("moderation-poison")) == 2)
    assert probe.calls == []
    moved = {message.content for message in queue("moderation-poison").peek_messages(2)}
    assert moved == {encoded("its worker crashed"), '{"plain": "text"}'}


def test_no_batch_is_received_until_work_falls_to_the_threshold(host, queue):
    for _ in range(7):
        queue().send_message(encoded("block"))
    with host("work", batchSize=2, newBatchThreshold=2):
        wait_for(lambda: len(probe.calls) == 4)
        assert len(queue().peek_messages(32)) == 3
        probe.gate.set()
        wait_for(lambda: length(queue()) == 0)
    assert len(probe.calls) == 7


def test_empty_polls_double_up_to_the_ceiling_and_a_message_resets_them(storage, queue):
    config = QueueConfig.model_validate({"maxPollingInterval": "00:00:00.5"})
    listener = queues.QueueListener("missing", storage, config, lambda message: None, probe.gate)
    assert [listener.step() for _ in range(5)] == [0.1, 0.2, 0.4, 0.5, 0.5]
    queues.send(queue("missing"), encoded("hello"))
    assert [listener.step() for _ in range(2)] == [0, 0.1]


def test_each_version_of_a_blob_fires_once_across_hosts_and_restarts(host, incoming):
    incoming.upload_blob("a b/图", b"1")
    with host("arrived"), host("arrived"):
        wait_for(lambda: probe.calls)
        incoming.upload_blob("a b/图", b"2", overwrite=True)
        wait_for(lambda: len(probe.calls) == 2)
    with host("arrived"):
        incoming.upload_blob("z", b"3")
        wait_for(lambda: probe.calls[-1].text == "z")
    assert [call.text for call in probe.calls] == ["a b/图", "a b/图", "z"]
    assert probe.calls[-1].blob.download_blob().readall() == b"3"


def test_a_long_listing_is_scanned_less_often(host, incoming, monkeypatch):
    monkeypatch.setattr(blobs, "BLOBS_IN_SHORT_SCAN", 2)
    [scanner] = [each for each in host("arrived")._listeners if isinstance(each, blobs.BlobScanner)]
    rests = []
    for name in "abcd":
        incoming.upload_blob(name, b"x")
        rests.append(scanner.step())
    assert rests == pytest.approx([0.1, 0.1, 0.15, 0.2])


def test_a_blob_that_fails_five_times_is_reported_as_poison(host, incoming, queue):
    etag = incoming.get_blob_client("fail").upload_blob(b"x")["etag"]
    with host("arrived", maxDequeueCount=2):
        [message] = wait_for(queue("webjobs-blobtrigger-poison").peek_messages)
    assert len(probe.calls) == 5
    assert json.loads(base64.b64decode(message.content)) == {
        "Type": "BlobTrigger",
        "FunctionId": "Host.Functions.arrived",
        "BlobType": "BlockBlob",
        "ContainerName": "incoming",
        "BlobName": "fail",
        "ETag": etag,
    }


def test_a_timer_fires_on_one_host_for_each_occurrence(host):
    with host("tick"), host("tick"):
        first = wait_for(lambda: probe.calls)[0]
        wait_for(lambda: len(probe.calls) >= 4)
    # Were both hosts firing, four calls would span two occurrences.
    assert probe.calls[3].at - first.at > 1.5


def test_a_disabled_function_runs_only_by_hand(host, queue):
    queue().send_message(encoded("waits"))
    with host() as running:
        admin = f"{running.url}/admin/functions"
        assert http.get(f"{running.api_url}/x").status_code == 404
        assert http.post(f"{admin}/tick", json={}).status_code == 202
        wait_for(lambda: probe.calls)
        assert http.post(f"{admin}/work?wait=true", json={"input": "fail"}).status_code == 500
        assert http.post(f"{admin}/unknown", json={}).status_code == 404
        assert http.post(f"{admin}/tick", content="{}").status_code == 415
        assert http.post(f"{admin}/tick", json=[]).status_code == 400
        with pytest.raises(FunctionError):
            running.run("arrived", "incoming/fail")
    assert [call.function for call in probe.calls] == ["tick", "work", "arrived"]
    assert length(queue()) == 1


@pytest.mark.parametrize(
    ("old", "new", "complaint"),
    [
        ("def work(message", "def work(msg", "named as its binding"),
        ("STORAGE =", "twin = app\nSTORAGE =", "has 2"),
    ],
)
def test_an_app_that_azure_would_unload_does_not_start(host, tmp_path, old, new, complaint):
    source = tmp_path / "function_app.py"
    source.write_text(source.read_text().replace(old, new))
    with pytest.raises(CommandError, match=complaint):
        host()


def test_polling_cannot_be_set_faster_than_azure_allows(host):
    with pytest.raises(CommandError, match="maxPollingInterval"):
        host(maxPollingInterval="00:00:00.01")


@pytest.mark.parametrize(
    "line",
    [
        "PUT /a?sp=w&sig=SECRET%3D&x=1",
        "AccountKey=SECRET==;Blob",
        "'Bearer SECRET'",
        "eyJhbGc.eyJzdWI.SECRET",
    ],
)
def test_the_log_drops_secrets(line):
    assert "SECRET" not in redacted(line)
