"""The app under the worker library that Azure runs, with only what requirements.txt installs."""

import base64
import json
import os
import re
import shutil
import subprocess
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path

import httpx
import pytest
from azure.storage.queue import QueueClient, TextBase64DecodePolicy
from cronsim import CronSim
from starlette.responses import Response

from devkit.cards import sample_photo
from devkit.serving import BackgroundServer
from devkit.tokens import mint_token
from shared.resources import Container, Queue
from tests.support import CHECKOUT
from tests.support.stack import EMULATOR_KEY, JWT_SECRET, clean_environment
from tests.support.users import http
from tests.support.waiting import wait_for

PYTHON = CHECKOUT / ".venv-3.13" / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
BASE_URL = "http://127.0.0.1:7071"
QUEUE_FUNCTIONS = {
    "moderate": Queue.MODERATION,
    "moderate_poison": Queue.MODERATION_POISON,
    "moderate_heavy": Queue.HEAVY,
    "heavy_poison": Queue.HEAVY_POISON,
    "import_link": Queue.IMPORTS,
    "import_poison": Queue.IMPORTS_POISON,
    "deliver_webhook": Queue.WEBHOOKS,
    "webhook_poison": Queue.WEBHOOKS_POISON,
    "blob_poison": Queue.BLOB_POISON,
}


class Worker:
    def __init__(self, process):
        self._process = process
        self.triggers = self._answer()
        self.invoked = set()

    def invoke(self, name, value):
        print(json.dumps([name, value]), file=self._process.stdin, flush=True)
        answer = self._answer()
        assert "failure" not in answer, answer
        self.invoked.add(name)
        return answer

    def api(self, method, path, body=None):
        token = mint_token({"AUTH_JWT_SECRET": JWT_SECRET}, "sample-user", roles=["importer"])
        headers = {"authorization": f"Bearer {token}", "content-type": "application/json"}
        text = json.dumps(body) if body else ""
        answer = self.invoke(
            "api", {"method": method, "url": BASE_URL + path, "headers": headers, "body": text}
        )
        assert answer["status"] < 300, answer
        return json.loads(answer["body"])

    def _answer(self):
        line = self._process.stdout.readline()
        assert line, "The worker ended: see its captured stderr"
        return json.loads(line)


@pytest.fixture
def start_worker(tmp_path):
    if not PYTHON.exists():
        pytest.skip("Needs Python 3.13: put python3.13 on PATH, and run `make setup`")
    # Only what is deployed, so that an import of the devkit would fail.
    shutil.copytree(CHECKOUT / "shared", tmp_path / "shared", ignore=shutil.ignore_patterns("__pycache__"))
    shutil.copy(CHECKOUT / "function_app.py", tmp_path)

    @contextmanager
    def start(**settings):
        command = [PYTHON, "-I", Path(__file__).with_name("worker.py"), tmp_path]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        with subprocess.Popen(command, env=clean_environment() | settings, **pipes) as process:
            try:
                yield Worker(process)
            finally:
                process.kill()

    return start


@pytest.fixture
def webhook():
    """The address of a receiver, and the bodies that it has received."""
    received = []

    async def receiver(scope, receive, send):
        if scope["type"] == "http":
            received.append(json.loads((await receive())["body"]))
            await Response(status_code=204)(scope, receive, send)

    with BackgroundServer(receiver) as server:
        yield server.url, received


def test_it_indexes_exactly_the_expected_functions_with_no_settings(start_worker):
    with start_worker(BLOB_TRIGGER_SOURCE="EventGrid") as worker:
        triggers = worker.triggers
    assert {name: trigger["type"] for name, trigger in triggers.items()} == {
        "api": "httpTrigger",
        "blob_arrived": "blobTrigger",
        "sweep": "timerTrigger",
        **dict.fromkeys(QUEUE_FUNCTIONS, "queueTrigger"),
    }
    # The library checks none of what follows, and the host would find out only on Azure.
    assert {name: triggers[name]["queueName"] for name in QUEUE_FUNCTIONS} == QUEUE_FUNCTIONS
    blob = triggers["blob_arrived"]
    assert (blob["path"], blob["source"]) == (f"{Container.INCOMING}/{{name}}", "EventGrid")
    assert blob["properties"]["SupportsDeferredBinding"], "The worker would load the whole blob"
    assert re.fullmatch(r"(\S+ ){5}\S+", triggers["sweep"]["schedule"])
    times = CronSim(triggers["sweep"]["schedule"], datetime.now(UTC))
    first, second = next(times), next(times)
    assert (second - first).total_seconds() == 30


def test_it_invokes_every_function(start_worker, storage, emulator, webhook):
    def message_in(queue):
        client = QueueClient.from_connection_string(
            storage, queue, message_decode_policy=TextBase64DecodePolicy()
        )
        return wait_for(client.receive_message, f"a message in {queue}").content

    webhook_url, deliveries = webhook
    photo = sample_photo(1, (320, 240))
    settings = {
        "AzureWebJobsStorage": storage,
        "AUTH_JWT_SECRET": JWT_SECRET,
        "CONTENT_SAFETY_ENDPOINT": emulator.url,
        "CONTENT_SAFETY_KEY": EMULATOR_KEY,
        "PUBLIC_BASE_URL": BASE_URL,
        "WEBHOOK_URL": webhook_url,
        "WEBHOOK_SECRET": "whsec_" + base64.b64encode(os.urandom(24)).decode(),
    }
    with start_worker(**settings) as worker:
        upload = worker.api("POST", "/api/uploads", {"name": "图.jpg", "size": len(photo)})
        target = upload["target"]
        http.put(target["url"], content=photo, headers=target["headers"]).raise_for_status()
        name = httpx.URL(target["url"]).path.partition(f"/{Container.INCOMING}/")[2]
        blob = {"ContainerName": Container.INCOMING, "BlobName": name}
        worker.invoke("blob_arrived", {"Connection": "AzureWebJobsStorage", **blob})
        worker.invoke("moderate", moderation := message_in(Queue.MODERATION))
        worker.invoke("deliver_webhook", delivery := message_in(Queue.WEBHOOKS))
        assert [(event["data"]["id"], event["data"]["status"]) for event in deliveries] == [
            (upload["id"], "approved")
        ]

        markdown = f"![](data:image/jpeg;base64,{base64.b64encode(photo).decode()})"
        worker.api("PUT", "/api/documents/post", {"markdown": markdown, "visibility": "public"})
        while worker.api("GET", "/api/documents/post")["counts"]["approved"] == 0:
            worker.invoke("import_link", link := message_in(Queue.IMPORTS))

        # Late repeats, which must change nothing.
        worker.invoke("moderate_poison", moderation)
        worker.invoke("moderate_heavy", moderation)
        worker.invoke("heavy_poison", moderation)
        worker.invoke("webhook_poison", delivery)
        worker.invoke("import_poison", link)
        worker.invoke("blob_poison", json.dumps({"Type": "BlobTrigger", **blob}))
        worker.invoke("sweep", {"IsPastDue": False})
        judged = worker.api("GET", f"/api/uploads/{upload['id']}")
    assert (judged["status"], judged["name"]) == ("approved", "图.jpg")
    assert worker.invoked == worker.triggers.keys()
