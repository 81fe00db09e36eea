"""Flex Consumption has 1,000 threads and a small disk, and stops an instance that has no invocation."""

import asyncio
import base64
import threading
from concurrent.futures import ThreadPoolExecutor, wait
from datetime import timedelta

from devkit.host import APP_ROOT
from devkit.host.worker import Function, Worker
from shared import threads
from shared.formats.model import (
    DISK_BYTES,
    DISK_BYTES_FOR_ONE_JOB,
    MAX_INSPECTED_BYTES,
    MAX_STREAMED_BYTES,
    room_for,
)
from shared.gateways.centrifugo import Centrifugo
from shared.timing import Clock
from tests.imports.authors import Author
from tests.support.users import User, body, photo
from tests.support.waiting import wait_for


def test_the_local_host_lets_hundreds_of_handlers_run_at_once():
    together = threading.Barrier(300, timeout=30)
    function = Function("meet", lambda req: together.wait(), {"name": "req", "type": "httpTrigger"})
    worker = Worker(APP_ROOT, timedelta(minutes=1))

    async def invoke_all():
        worker.loop = asyncio.get_running_loop()
        return await asyncio.gather(*(worker.invoke(function, None) for _ in range(together.parties)))

    assert sorted(asyncio.run(invoke_all())) == list(range(together.parties))
    worker.close()


def test_the_largest_file_and_its_copy_fit_the_budget_and_the_budget_fits_the_disk():
    assert DISK_BYTES_FOR_ONE_JOB <= DISK_BYTES < 0.8e9
    for size in (1, MAX_INSPECTED_BYTES, MAX_STREAMED_BYTES):
        assert size < room_for(size) <= DISK_BYTES_FOR_ONE_JOB - size


def test_the_wait_for_background_work_covers_what_that_starts_and_has_an_end():
    done, never = [], threading.Event()
    with ThreadPoolExecutor(1) as executor:
        with threads.awaiting_background_work(Clock(), 30):
            threads.in_background(executor, lambda: threads.in_background(executor, lambda: done.append(1)))
        assert done
        with threads.awaiting_background_work(Clock(), 0.05):
            stuck = threads.in_background(executor, never.wait)
        assert not stuck.done()
        never.set()


def test_a_queue_function_ends_only_once_its_events_are_sent(
    start_app, backstage, gate, meanwhile, monkeypatch
):
    app = start_app(disable=["moderate", "blob_arrived"])
    owner = User(app)
    owner.complete(owner.send(b"A note"))
    monkeypatch.setitem(app.host._functions["moderate"].handler.__globals__, "BACKGROUND_WORK_SECONDS", 30)
    (message,) = backstage.take_messages("moderation")
    sending = gate(
        Centrifugo, "publish", when=lambda _, channel, event: event["data"]["status"] == "approved"
    )

    invocation = meanwhile(app.host.run, "moderate", message)
    sending.wait_until_reached()
    wait_for(lambda: backstage.blobs("incoming") == [], "the worker's last step")
    assert not wait([invocation], 0.2).done
    sending.open()
    invocation.result()


def test_the_sweep_makes_good_all_that_was_left_running_behind_an_answer(
    start_app, backstage, listen, monkeypatch
):
    app = start_app(enable=["import_link"], disable=["blob_arrived"])
    author, leaver, admin = Author(app), User(app), User(app, roles=["admin"])
    subscriber, gone = listen(author), leaver.upload(b"Goodbye")
    with monkeypatch.context() as stopped_instance:
        stopped_instance.setattr(threads, "_log_failure", lambda _: None)
        upload = author.upload(b"A note")
        author.start(f"![](data:image/jpeg;base64,{base64.b64encode(photo()).decode()})")
        author.document_when(lambda document: document["counts"]["approved"] == 1)
        erasure = f"/erasures/{body(admin.post('/erasures', {'owner': leaver.sub}), 202)['id']}"
        assert (subscriber.events, body(admin.get(erasure))["status"]) == ([], "running")

    backstage.let_pass(minutes=2)
    app.sweep()

    assert subscriber.hears(upload, status="approved")
    assert author.completed()["counts"]["approved"] == 1
    # The sweep only wakes a job, and the queue runs it.
    wait_for(lambda: body(admin.get(erasure))["status"] == "completed", "the erasure")
    assert backstage.blobs("originals", gone) == []
