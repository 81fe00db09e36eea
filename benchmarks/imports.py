"""The rate at which imports ask their origin, and how their cost grows: `python -m benchmarks.imports`."""

import threading
import time
from bisect import bisect_left
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from fastapi import FastAPI, Response

from airlock_client import Client
from benchmarks.harness import Figure, Server, Stack, print_figures, print_table, run_stack, storage_work
from benchmarks.harness.usage import cpu_seconds, services
from devkit.cards import sample_photo
from devkit.errors import CommandError
from devkit.serving import BackgroundServer

# A small machine runs out of CPU below the default rate. At the low one, it is the limit that sets the pace.
DEFAULT_RATE, LOW_RATE = 20, 5
PACED_SECONDS, JITTER, LEAST_SHARE = 20, 1.1, 0.8
FEW_LINKS, MANY_LINKS, MOST_GROWTH = 200, 2000, 12
WARM_UP_LINKS = 24
# At the default rate, ten times the links take ten times as long whatever they cost.
UNPACED = "1000"
PATIENCE_SECONDS = 1800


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

    @app.get("/static/{name}")
    async def file(name: str) -> Response:
        with site.asked:
            site.asked_at.append(time.perf_counter())
            site.asked.notify()
        return Response(photo + name.encode(), media_type="image/jpeg")

    with BackgroundServer(app) as server:
        site.url = server.url
        yield site


def import_links(stack: Stack, host: Server, site: Site, count: int) -> float:
    """Seconds from the PUT of a new document until it is rewritten."""
    key = str(count)
    markdown = "\n\n".join(f"![Figure {number}](/static/{count}-{number}.jpg)" for number in range(count))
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


def pace(site: Site, rate: int) -> Iterator[Figure]:
    settings = {"DOC_CONVERT_BASE_URL": site.url, "IMPORT_RATE": str(rate)}
    links, used = rate * PACED_SECONDS, dict[str, float]()
    with (
        run_stack() as stack,
        stack.host(metered=False, **settings) as first,
        stack.host(metered=False, **settings) as second,
        cpu_seconds({"Both hosts": [first.pid, second.pid], **services(stack)}, used),
    ):
        import_links(stack, first, site, links)
    each = (f"{1000 * seconds / links:.0f}" for seconds in used.values())
    print_table([f"At a limit of {rate}", *used], [["CPU ms for a link", *each]])
    times = site.asked_at
    busiest = max(bisect_left(times, at + 1) - position for position, at in enumerate(times))
    sustained, least = (len(times) - 1) / (times[-1] - times[0]), rate * LEAST_SHARE
    measure = f"{links} links at a limit of {rate}"
    yield Figure.at_most(f"{measure}: requests in the busiest second", busiest, round(rate * JITTER))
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


def main() -> None:
    with run_site() as site:
        print_figures([*pace(site, DEFAULT_RATE), *pace(site, LOW_RATE), *growth(site)])


if __name__ == "__main__":
    main()
