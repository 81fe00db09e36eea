"""The rate at which imports ask their origin, and how their cost grows: `python -m benchmarks.imports`."""

import argparse
import threading
import time
from bisect import bisect_left
from collections.abc import Iterator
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
    usage,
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
FEW_LINKS, MANY_LINKS, MOST_GROWTH = 200, 2000, 12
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
    settings = {"DOC_CONVERT_BASE_URL": site.url, "IMPORT_RATE": str(rate)}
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
        stack.host(metered=True, DOC_CONVERT_BASE_URL=site.url, IMPORT_RATE=UNPACED) as host,
    ):
        import_links(stack, host, site, WARM_UP_LINKS)
        with stack.meter.recording() as calls:
            seconds = import_links(stack, host, site, count)
    return seconds, len(storage_work(calls))


def growth(site: Site) -> Iterator[Figure]:
    few_seconds, few_calls = cost(site, FEW_LINKS)
    seconds, calls = cost(site, MANY_LINKS)
    measure = f"{MANY_LINKS:,} links against {FEW_LINKS}"
    yield Figure.ratio(f"{measure}: time", seconds, few_seconds, MOST_GROWTH, " s")
    yield Figure.ratio(f"{measure}: storage calls", calls, few_calls, MOST_GROWTH, "")
    yield Figure(f"{MANY_LINKS:,} links: storage calls for each", f"{calls / MANY_LINKS:.1f}")


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.imports", description="See docs/performance.md.")
    parser.add_argument("--quick", action="store_true", help="only the default rate, for half as long")
    parser.add_argument("--rate-only", action="store_true", help="leave out the large document")
    parser.add_argument("--profile", action="store_true", help="also sample one host with py-spy")
    options = parser.parse_args()
    usage.profiling = options.profile
    with run_site() as site:
        figures = [*pace(site, DEFAULT_RATE, PACED_SECONDS // 2 if options.quick else PACED_SECONDS)]
        if not options.quick:
            figures += pace(site, LOW_RATE, PACED_SECONDS)
        if not (options.quick or options.rate_only):
            figures += growth(site)
    print_figures(figures)


if __name__ == "__main__":
    main()
