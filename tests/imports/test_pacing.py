"""A migration is gentle with other people's servers, and gives way to live uploads."""

import time
from concurrent.futures import ThreadPoolExecutor

import httpx
from azure.data.tables import TableClient

from shared.gateways.tables import TableGateway
from shared.imports.pacing import Pacer
from shared.resources import Table
from shared.timing import Clock
from tests.imports.authors import Author, images, statuses
from tests.imports.origin import held, reply
from tests.support.users import User, photo
from tests.support.waiting import wait_for


def test_instances_share_one_rate(storage):
    rate, turns = 40, 48
    table = TableGateway(TableClient.from_connection_string(storage, Table.PACING))
    instances = [Pacer(table, rate, concurrency=4, clock=Clock()) for _ in range(3)]

    def take_turn(number):
        with instances[number % 3].turn():
            return time.monotonic()

    started = time.monotonic()
    with ThreadPoolExecutor(turns) as threads:
        times = sorted(threads.map(take_turn, range(turns)))

    # A busy machine can only make a turn later, so this holds on any.
    assert all(at - started >= number / rate for number, at in enumerate(times))


def test_slots_that_pass_unused_are_not_made_up_for(storage):
    table = TableGateway(TableClient.from_connection_string(storage, Table.PACING))
    pacer = Pacer(table, rate=20, concurrency=4, clock=Clock())
    with pacer.turn():
        stalled_until = time.monotonic() + 0.4
        wait_for(lambda: time.monotonic() > stalled_until, "the slots in hand to pass")

    for _ in range(4):
        with pacer.turn():
            pass

    assert time.monotonic() - stalled_until >= 3 / 20


def test_retries_count_against_the_rate(start_importing, origin, no_delays):
    author = Author(start_importing(IMPORT_RATE=8))
    origin.otherwise = reply(status=503)
    started = time.monotonic()

    author.imported(images("a", "b", "c"))

    assert len(origin.asked) == 12
    assert all(at - started >= number / 8 for number, at in enumerate(origin.times()))


def test_a_backlog_takes_four_connections_and_holds_up_no_live_upload(
    author, origin, release, backstage, monkeypatch
):
    # On a slow machine the held requests would time out, and be made again.
    monkeypatch.setattr("shared.gateways.origin._SILENCE", httpx.Timeout(None))
    origin.otherwise = held(release, reply(status=404))
    author.start(images(*range(30)))
    wait_for(lambda: len(origin.asked) == 4 and backstage.queue_length("imports") == 30)

    live = author.outcome(author.complete(author.send(photo())))

    assert (live["status"], len(origin.asked)) == ("approved", 4)
    # Without their document the links need no turn at the origin, which ends the test sooner.
    author.delete("/documents/post")


def test_imports_give_way_once_a_live_upload_is_throttled(app, author, origin, backstage):
    origin.otherwise = reply(photo(1))
    app.emulator.fail(429, times=1, retry_after=1)
    live = User(app)
    throttled = live.complete(live.send(photo(2)), wait=True)

    [link] = author.start(images("a"))["links"]
    wait_for(lambda: backstage.record({"id": link["upload_id"]}).work.setbacks, "the import to step back")

    assert live.outcome(throttled)["status"] == "approved"
    assert len(app.emulator.calls()) == 2
    assert statuses(author.document()) == ["pending"]
