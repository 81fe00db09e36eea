"""The very package that is deployed, under the worker library that Azure runs, with nothing else."""

import base64
import json
import os
import re
import shutil
from datetime import UTC, datetime

import httpx
import pytest
from azure.storage.queue import QueueClient, TextBase64DecodePolicy
from cronsim import CronSim
from starlette.responses import Response

from devkit.cards import card_image, card_phrase, sample_photo
from devkit.clips import still_video
from devkit.serving import BackgroundServer
from shared.resources import Container, Queue
from testkit.builders import saved
from testkit.lettering import chat
from tests.contract.unpacked import BASE_URL, Package
from tests.support import CHECKOUT
from tests.support.stack import EMULATOR_KEY, JWT_SECRET
from tests.support.users import download, http, put_blob
from tests.support.waiting import wait_for

QUEUE_FUNCTIONS = {
    "moderate": Queue.MODERATION,
    "moderate_poison": Queue.MODERATION_POISON,
    "moderate_heavy": Queue.HEAVY,
    "heavy_poison": Queue.HEAVY_POISON,
    "import_link": Queue.IMPORTS,
    "import_poison": Queue.IMPORTS_POISON,
    "deliver_webhook": Queue.WEBHOOKS,
    "webhook_poison": Queue.WEBHOOKS_POISON,
    "run_job": Queue.JOBS,
    "job_poison": Queue.JOBS_POISON,
    "blob_poison": Queue.BLOB_POISON,
}


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    folder = tmp_path_factory.mktemp("package")
    yield Package(folder)
    shutil.rmtree(folder)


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


@pytest.fixture
def settings(storage, emulator):
    return {
        "AzureWebJobsStorage": storage,
        "AUTH_JWT_SECRET": JWT_SECRET,
        "CONTENT_SAFETY_ENDPOINT": emulator.url,
        "CONTENT_SAFETY_KEY": EMULATOR_KEY,
        "PUBLIC_BASE_URL": BASE_URL,
    }


@pytest.fixture
def message_in(storage):
    def receive(queue):
        client = QueueClient.from_connection_string(
            storage, queue, message_decode_policy=TextBase64DecodePolicy()
        )
        return wait_for(client.receive_message, f"a message in {queue}").content

    return receive


def test_it_holds_the_app_and_wheels_for_linux_and_python_313_within_the_limits_of_flex(package):
    own = {name for name in package.sizes if not name.startswith(".python_packages/") and ".pyc" not in name}
    code = {
        path.relative_to(CHECKOUT).as_posix()
        for path in CHECKOUT.glob("shared/**/*.*")
        if path.suffix != ".pyc"
    }
    assert own == code | {"function_app.py", "host.json", "requirements.txt", "LICENSE"}
    assert "shared/__pycache__/wiring.cpython-313.pyc" in package.sizes
    built_for = {tag for name in package.sizes for tag in re.findall(r"\.cpython-([\w-]+)\.so$", name)}
    assert built_for == {"313-x86_64-linux-gnu"}
    # A package may have 1 GB, and a deployment unpacks it on a temporary disk of 0.8 GB.
    assert package.zip.stat().st_size + sum(package.sizes.values()) < 0.8e9
    assert package.zip.stat().st_size <= 250e6


def test_it_indexes_exactly_the_expected_functions_with_no_settings(package):
    with package.worker(BLOB_TRIGGER_SOURCE="EventGrid") as worker:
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


def test_it_invokes_every_function(package, settings, message_in, webhook):
    webhook_url, deliveries = webhook
    photo = sample_photo(1, (320, 240))
    settings |= {
        "WEBHOOK_URL": webhook_url,
        "WEBHOOK_SECRET": "whsec_" + base64.b64encode(os.urandom(24)).decode(),
    }
    with package.worker(**settings) as worker:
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

        erasure = worker.api("POST", "/api/erasures", {"owner": "nobody"})
        worker.invoke("run_job", job := message_in(Queue.JOBS))
        assert worker.api("GET", f"/api/jobs/{erasure['id']}")["status"] == "completed"

        # Late repeats, which must change nothing.
        worker.invoke("moderate_poison", moderation)
        worker.invoke("moderate_heavy", moderation)
        worker.invoke("heavy_poison", moderation)
        worker.invoke("webhook_poison", delivery)
        worker.invoke("import_poison", link)
        worker.invoke("job_poison", job)
        worker.invoke("blob_poison", json.dumps({"Type": "BlobTrigger", **blob}))
        worker.invoke("sweep", {"IsPastDue": False})
        judged = worker.api("GET", f"/api/uploads/{upload['id']}")
    assert (judged["status"], judged["name"]) == ("approved", "图.jpg")
    assert worker.invoked == worker.triggers.keys()
    assert worker.dropped_lines == []


def test_it_judges_a_photo_a_pdf_a_video_and_a_screenshot_and_the_host_keeps_every_log_line(
    package, settings, message_in
):
    files = {
        "photo.jpg": sample_photo(2, (320, 240)),
        "card.pdf": saved(card_image("violence", 6), "PDF"),
        "clip.mp4": still_video(2),
        "chat.png": saved(chat([card_phrase("hate", 6)], size=(900, 200)), "PNG"),
    }
    with package.worker(**settings) as worker:
        paths = []
        for name, content in files.items():
            upload = worker.api("POST", "/api/uploads", {"name": name, "size": len(content)})
            put_blob(upload["target"], content)
            paths.append(f"/api/uploads/{upload['id']}")
            worker.api("POST", f"{paths[-1]}/complete?wait={name != 'clip.mp4'}")
        worker.invoke("moderate", message_in(Queue.MODERATION))
        worker.invoke("moderate_heavy", message_in(Queue.HEAVY))

        def judged():
            uploads = [worker.api("GET", path) for path in paths]
            return all(upload["status"] != "processing" for upload in uploads) and uploads

        photo, pdf, video, screenshot = uploads = wait_for(judged, timeout=60)
        assert [(each["status"], each["moderation"]["reason"]) for each in uploads] == [
            ("approved", None),
            ("rejected", "violence"),
            ("approved", None),
            ("rejected", "hate"),
        ]
        assert (photo["file"]["width"], pdf["moderation"]["view"], video["file"]["width"]) == (
            320,
            "page 1",
            640,
        )
        # The package leaves out most of RapidOCR, and its models must still load.
        assert (photo["moderation"]["unchecked"], screenshot["moderation"]["view"]) == ([], "text in image")
        assert download(photo["file"]["thumbnail_url"]) and download(video["file"]["url"])

        erasure = worker.api("POST", "/api/erasures", {"owner": photo["owner"]})
        worker.invoke("run_job", message_in(Queue.JOBS))
        assert worker.api("GET", f"/api/erasures/{erasure['id']}")["status"] == "completed"

    for upload in uploads:
        changes = [line for line in worker.kept_lines if line.get("upload_id") == upload["id"]]
        assert [line["status"] for line in sorted(changes, key=lambda line: line["version"])] == [
            "pending",
            "processing",
            upload["status"],
            "deleted",
        ]
    assert worker.dropped_lines == []
