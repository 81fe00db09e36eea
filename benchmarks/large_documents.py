"""The host's memory while documents with embedded files are imported, first one and then several at once.

Run it as `python -m benchmarks.large_documents`.
"""

import argparse
import base64
import time
from collections.abc import Iterator

from airlock_client import Client
from benchmarks.harness import Figure, print_figures, run_stack
from benchmarks.harness.usage import megabytes
from devkit.cards import sample_photo
from devkit.errors import CommandError
from shared.settings import MIB
from shared.threads import in_parallel

PICTURES, PICTURE_BYTES, MOST_TIMES_THE_BODY = 31, 2 * MIB, 3
# One emoji makes every character of a Python string four bytes wide.
SENTENCE = "The tide was out, 潮水退了, and we walked to the island 🌊. "


def document(pictures: int, text_bytes: int) -> str:
    prose = (SENTENCE * 8 + "\n\n") * (text_bytes // pictures // (len(SENTENCE.encode()) * 8 + 2))
    photos = (sample_photo(seed, (160, 120)).ljust(PICTURE_BYTES, b"\0") for seed in range(pictures))
    return "".join(
        f"{prose}![](data:image/jpeg;base64,{base64.b64encode(each).decode()})\n" for each in photos
    )


def measure(at_once: int, text_bytes: int) -> Iterator[Figure]:
    markdown = document(PICTURES, text_bytes)
    body = len(markdown.encode()) / MIB
    peaks: list[float] = []
    with run_stack() as stack, stack.host() as host:

        def import_as(owner: str, markdown: str = markdown) -> None:
            with Client(host.api_url, stack.token(owner, roles=["importer"]), attempts=20) as client:
                client.dry_run_document("post", markdown, visibility="public")
                client.put_document("post", markdown, visibility="public")
                peaks.append(mebibytes("VmHWM"))
                client.get_document("post")
                # The list has no texts, so waiting on it spares the machine.
                while (listed := next(iter(client.list_documents())))["status"] != "completed":
                    time.sleep(1)
            counts = listed["counts"]
            if counts["approved"] != counts["total"]:
                raise CommandError(f"Not every link was approved: {counts}")

        def mebibytes(field: str) -> float:
            return megabytes(host.pid, field) * 1e6 / MIB

        import_as("warm-up", document(1, 0))
        before = mebibytes("VmRSS")
        yield Figure("The host's process, before", f"{before:.0f} MiB")
        import_as("alone")
        most = round(MOST_TIMES_THE_BODY * body)
        yield Figure.at_most(
            f"Added by the dry run and the PUT of {body:.0f} MiB", peaks[-1] - before, most, " MiB"
        )
        yield Figure.at_most("The same, with a GET and the import", mebibytes("VmHWM") - before, most, " MiB")
        if at_once:
            in_parallel(import_as, [f"author-{number}" for number in range(at_once)])
            yield Figure(f"The process at its peak, with {at_once} at once", f"{mebibytes('VmHWM'):.0f} MiB")


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.large_documents", description=__doc__)
    parser.add_argument("--at-once", type=int, default=3, help="how many to import together; 0 for none")
    parser.add_argument("--text", type=float, default=4.9, help="MiB of text in each, besides the pictures")
    options = parser.parse_args()
    print_figures(list(measure(options.at_once, int(options.text * MIB))))


if __name__ == "__main__":
    main()
