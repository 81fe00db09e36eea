"""The memory of the host and its children while a very large file goes through."""

import hashlib
import random

from yarl import URL

from benchmarks.harness import Figure, print_figures, run_stack
from benchmarks.harness.member import signed_in
from benchmarks.harness.photos import small_photo
from benchmarks.harness.usage import family_megabytes, peak_megabytes
from devkit.errors import CommandError
from shared.settings import MIB


async def run(quick: bool) -> None:
    size = (64 if quick else 1024) * MIB
    sent, served = hashlib.sha256(), hashlib.sha256()

    def part(offset: int, length: int) -> bytes:
        # Parts are asked for in order.
        sent.update(content := random.Random(offset).randbytes(length))
        return content

    with run_stack() as stack, stack.host(UNSCANNABLE="approve") as host:
        async with signed_in(stack, host) as member:
            # So that a sandbox child is running already.
            await member.hears(await member.by_express(small_photo()))
            before = family_megabytes(host.pid)
            with peak_megabytes(host.pid) as peak:
                upload_id = await member.complete(await member.send_parts(size, part))
                await member.hears(upload_id)
            upload = await member.call("GET", f"/uploads/{upload_id}")
            async with member.http.get(
                URL(upload["file"]["url"], encoded=True), raise_for_status=False
            ) as file:
                async for chunk in file.content.iter_any():
                    served.update(chunk)
    if not sent.hexdigest() == upload["sha256"] == served.hexdigest():
        raise CommandError("The bytes sent, hashed and served are not the same.")
    print_figures(
        [
            Figure("The memory of the host and its children, before", f"{before:.0f} MB"),
            Figure.at_most(
                f"Added at the peak, by a file of {size // MIB:,} MiB", peak() - before, 100, " MB"
            ),
        ]
    )
