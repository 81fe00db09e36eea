"""How fast imports are, how well they keep to their limit, and how their cost grows.

Every link is another small JPEG, which is fetched, judged and published. Rates against a limit are taken at
the server that holds the files, while two hosts share one import.
"""

import threading
import time
from bisect import bisect_left
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from azure.storage.queue import QueueClient
from fastapi import FastAPI, Response

from airlock_client import Client
from benchmarks.harness import (
    Figure,
    Server,
    Stack,
    print_figures,
    print_table,
    run_stack,
    storage_work,
)
from benchmarks.harness.usage import cpu_seconds, profiled, services
from devkit.cards import sample_photo
from devkit.errors import CommandError
from devkit.serving import BackgroundServer
from shared.imports.expansion import FEWEST_LINKS_QUEUED, SECONDS_OF_WORK_QUEUED
from shared.resources import Queue

# A small machine runs out of CPU below the default rate. At the low one, it is the limit that sets the pace.
DEFAULT_RATE, LOW_RATE = 20, 5
PACED_SECONDS, JITTER, LEAST_SHARE = 20, 1.1, 0.8
FEW_LINKS, GROWTH, MOST_GROWTH = 200, 10, 12
LEAST_ON_ONE_HOST = 16
UNREAD = {"READ_PICTURE_TEXT": "false"}
WARM_UP_LINKS = 24
# At the default rate, ten times the links take ten times as long whatever they cost.
UNPACED = "1000"
PATIENCE_SECONDS = 1800
QUEUE_SAMPLE_SECONDS = 0.5


@dataclass
class Site:
    """A converter that notes when it is asked. Each file has other bytes, so none has remembered scores."""

    url: str = ""
    asked_at: list[float] = field(default_factory=list)
    asked: threading.Condition = field(default_factory=threading.Condition)

    def wait_for_requests(self, count: int) -> None:
        with self.asked:
            if not self.asked.wait_for(lambda: len(self.asked_at) >= count, PATIENCE_SECONDS):
                raise CommandError(f"The import stopped after {len(self.asked_at)} of {count} links.")


@contextmanager
def run_site() -> Iterator[Site]:
    site, app, photo = Site(), FastAPI(), sample_photo(0, (160, 120))

    @app.get("/static/{folder}/{name}")
    async def file(folder: str, name: str) -> Response:
        with site.asked:
            site.asked_at.append(time.perf_counter())
            site.asked.notify()
        return Response(photo + f"{folder}/{name}".encode(), media_type="image/jpeg")

    with BackgroundServer(app) as server:
        site.url = server.url
        yield site


def import_links(stack: Stack, host: Server, site: Site, count: int, folder: str = "figures") -> float:
    """Seconds from the PUT of a new document until it is rewritten."""
    key = f"{folder}-{count}"
    markdown = "\n\n".join(
        f"![Figure {number}](/static/{folder}/{count}-{number}.jpg)" for number in range(count)
    )
    site.asked_at.clear()
    with Client(host.api_url, stack.token("author", roles=["importer"])) as client:
        started = time.perf_counter()
        client.put_document(key, markdown, visibility="public")
        # Polling from the start would add storage calls of its own.
        site.wait_for_requests(count)
        while (document := client.get_document(key))["status"] != "completed":
            time.sleep(0.25)
        seconds = time.perf_counter() - started
    if document["counts"]["approved"] != count:
        raise CommandError(f"Not every link was approved: {document['counts']}")
    return seconds


@contextmanager
def queue_lengths(stack: Stack) -> Iterator[list[int]]:
    """Sample the length of the imports queue, by which Flex adds instances."""
    lengths, done = [0], threading.Event()
    queue = QueueClient.from_connection_string(
        stack.info.settings["AzureWebJobsStorage"], Queue.IMPORTS.value
    )

    def sample() -> None:
        while not done.wait(QUEUE_SAMPLE_SECONDS):
            lengths.append(queue.get_queue_properties().approximate_message_count or 0)

    sampler = threading.Thread(target=sample)
    sampler.start()
    try:
        yield lengths
    finally:
        done.set()
        sampler.join()


def pace(site: Site, rate: int, seconds: int) -> Iterator[Figure]:
    settings = {"DOC_CONVERT_BASE_URL": site.url, "IMPORT_RATE": str(rate), **UNREAD}
    links, used = rate * seconds, dict[str, float]()
    measure = f"{links} links at a limit of {rate}"
    with (
        run_stack() as stack,
        stack.host(metered=False, **settings) as first,
        stack.host(metered=False, **settings) as second,
    ):
        # Enough for both hosts to get some, and so to load their decoders.
        import_links(stack, first, site, 2 * WARM_UP_LINKS, "warm-up")
        processes = {"Both hosts": [first.pid, second.pid], **services(stack)}
        with cpu_seconds(processes, used), queue_lengths(stack) as lengths, profiled(first.pid):
            import_links(stack, first, site, links)
        yield from rates(measure, site.asked_at, rate)
        most_queued = max(FEWEST_LINKS_QUEUED, rate * SECONDS_OF_WORK_QUEUED)
        yield Figure.at_most(f"{measure}: the longest queue", max(lengths), most_queued)
    each = (f"{1000 * spent / links:.0f}" for spent in used.values())
    print_table([f"At a limit of {rate}", *used], [["CPU ms for a link", *each]])


def rates(measure: str, times: list[float], limit: int) -> Iterator[Figure]:
    busiest = max(bisect_left(times, at + 1) - position for position, at in enumerate(times))
    sustained, least = (len(times) - 1) / (times[-1] - times[0]), limit * LEAST_SHARE
    yield Figure.at_most(f"{measure}: requests in the busiest second", busiest, round(limit * JITTER))
    yield Figure(
        f"{measure}: requests a second, first to last",
        f"{sustained:.1f}",
        f"at least {least:.0f}",
        sustained >= least,
    )


def cost(site: Site, count: int) -> tuple[float, int]:
    """Seconds and storage calls, on a stack of its own. Both sizes pay for the meter, so ratios hold."""
    with (
        run_stack() as stack,
        stack.host(
            metered=True, DOC_CONVERT_BASE_URL=site.url, IMPORT_RATE=UNPACED, READ_PICTURE_TEXT="false"
        ) as host,
    ):
        import_links(stack, host, site, WARM_UP_LINKS)
        with stack.meter.recording() as calls:
            seconds = import_links(stack, host, site, count)
    return seconds, len(storage_work(calls))


def growth(site: Site, few: int) -> Iterator[Figure]:
    many = GROWTH * few
    few_seconds, few_calls = cost(site, few)
    seconds, calls = cost(site, many)
    measure = f"{many:,} links against {few}"
    yield Figure.ratio(f"{measure}: time", seconds, few_seconds, MOST_GROWTH, " s")
    yield Figure.ratio(f"{measure}: storage calls", calls, few_calls, MOST_GROWTH, "")
    yield Figure(f"{many:,} links: storage calls for each", f"{calls / many:.1f}")


def on_one_host(site: Site, make_host: Callable[..., Server], links: int) -> tuple[float, dict[str, float]]:
    """Return the links a second with no limit on their rate, and the CPU seconds that they took."""
    settings, used = {"DOC_CONVERT_BASE_URL": site.url, "IMPORT_RATE": UNPACED}, dict[str, float]()
    with run_stack() as stack, make_host(stack, **settings, **UNREAD) as host:
        import_links(stack, host, site, WARM_UP_LINKS, "warm-up")
        with cpu_seconds({"App": [host.pid], **services(stack)}, used), profiled(host.pid):
            return links / import_links(stack, host, site, links), used


async def run(quick: bool) -> None:
    links = 100 if quick else 400
    with run_site() as site:
        hosts: dict[str, Callable[..., Server]] = {
            "Earlier commit": Stack.earlier_host,
            "Airlock": Stack.host,
        }
        results = {name: on_one_host(site, make_host, links) for name, make_host in hosts.items()}
    rate, used = results["Airlock"]
    print_table(
        ["", "Links a second", *(f"{name}, CPU ms" for name in used)],
        [
            [name, f"{each:.1f}", *(f"{1000 * seconds / links:.0f}" for seconds in spent.values())]
            for name, (each, spent) in results.items()
        ],
    )
    target = f"at least {LEAST_ON_ONE_HOST}"
    print_figures([Figure("Links a second on one host", f"{rate:.1f}", target, rate >= LEAST_ON_ONE_HOST)])


async def keep_the_pace(quick: bool) -> None:
    seconds = PACED_SECONDS // 2 if quick else PACED_SECONDS
    with run_site() as site:
        print_figures([*pace(site, DEFAULT_RATE, seconds), *pace(site, LOW_RATE, seconds)])


async def grow(quick: bool) -> None:
    with run_site() as site:
        print_figures([*growth(site, FEW_LINKS // 5 if quick else FEW_LINKS)])
