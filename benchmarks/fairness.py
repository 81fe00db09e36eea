"""A photo's time to its verdict while other users keep the host busy, beside its time on an idle host."""

import asyncio
import io
import time
from collections.abc import Sequence
from contextlib import AsyncExitStack
from itertools import cycle
from statistics import median

from PIL import Image, ImageDraw

from benchmarks.harness.member import Member, signed_in
from benchmarks.harness.photos import small_photo
from benchmarks.harness.report import Figure, print_figures
from benchmarks.harness.stack import run_stack
from devkit.clips import sample_video
from devkit.errors import CommandError

VIDEOS, SCREENSHOTS, PHOTOS = 20, 40, 9
MOST_BEHIND_VIDEOS, MOST_BEHIND_A_FLOOD = 2, 2.5
SCREENSHOT_SIZE = (1080, 16_000)


async def behind_videos(quick: bool) -> None:
    videos = [sample_video(seed) for seed in range(VIDEOS // 2 if quick else VIDEOS)]
    # One owner's videos go one at a time, so it takes two to keep the heavy queue's worker full.
    busy, idle = await _times(videos, senders=2, wait=False)
    measure = f"A photo behind {len(videos)} videos / on an idle host, p50"
    print_figures([Figure.ratio(measure, busy, idle, MOST_BEHIND_VIDEOS)])


async def behind_a_flood(quick: bool) -> None:
    screenshots = [_long_screenshot(seed) for seed in range(SCREENSHOTS // 2 if quick else SCREENSHOTS)]
    figures = []
    for path, wait in (("express", True), ("queue", False)):
        busy, idle = await _times(screenshots, senders=1, wait=wait)
        measure = f"A photo behind {len(screenshots)} screenshots on the {path} path / on an idle host, p50"
        figures.append(Figure.ratio(measure, busy, idle, MOST_BEHIND_A_FLOOD))
    print_figures(figures)


async def _times(files: Sequence[bytes], *, senders: int, wait: bool) -> tuple[float, float]:
    """Return a photo's milliseconds while the files are being judged, and before."""
    # Reading the words of the long screenshots would take 20 minutes. The benchmark `reading` has that case.
    with run_stack() as stack, stack.host(READ_PICTURE_TEXT="false") as host:
        async with signed_in(stack, host) as member, AsyncExitStack() as sockets:
            others = [
                await sockets.enter_async_context(signed_in(stack, host, f"sender-{n}"))
                for n in range(senders)
            ]
            idle = await photo_milliseconds(member)
            sent = [(sender, await sender.send(file)) for sender, file in zip(cycle(others), files)]
            completions = asyncio.gather(
                *(sender.complete(upload_id, wait=wait) for sender, upload_id in sent)
            )
            verdicts = [asyncio.create_task(sender.hears(upload_id)) for sender, upload_id in sent]
            await asyncio.wait(verdicts, return_when=asyncio.FIRST_COMPLETED)
            busy = await photo_milliseconds(member)
            if all(verdict.done() for verdict in verdicts):
                raise CommandError("The other files were finished before the photos.")
            await asyncio.gather(completions, *verdicts)
    return busy, idle


async def photo_milliseconds(member: Member) -> float:
    samples = []
    for photo in [small_photo() for _ in range(PHOTOS)]:
        started = time.perf_counter()
        samples.append(await member.hears(await member.by_express(photo)) - started)
    return 1000 * median(samples)


def _long_screenshot(seed: int) -> bytes:
    """Return a chat's screenshot, which is judged as a column of tiles."""
    image, encoded = Image.new("RGB", SCREENSHOT_SIZE, "white"), io.BytesIO()
    pen = ImageDraw.Draw(image)
    for top in range(0, image.height, 160):
        pen.rounded_rectangle((40, top + 10, 1000, top + 130), 30, "#dcf8c6")
        pen.text(
            (70, top + 45), f"Message {top} of the chat {seed}, about the weekend", "black", font_size=40
        )
    image.save(encoded, "PNG", compress_level=1)
    return encoded.getvalue()
