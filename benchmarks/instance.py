"""A mixed burst of large files on one host that has an instance's disk. It needs ffmpeg and `unshare`."""

import asyncio
import shutil
import time
from collections.abc import Iterator
from contextlib import AsyncExitStack
from dataclasses import dataclass
from io import BytesIO
from itertools import cycle
from pathlib import Path

import pillow_heif
from PIL import Image

from benchmarks.harness.member import Member, signed_in
from benchmarks.harness.photos import phone_photo
from benchmarks.harness.report import Figure, print_figures
from benchmarks.harness.stack import Server, Stack, python, run_stack
from benchmarks.harness.usage import cpu_seconds, peak_megabytes
from benchmarks.media import FAST_HEIF, PHOTO
from benchmarks.video import ffmpeg
from devkit.cards import card_image, card_phrase, sample_photo
from devkit.serving import free_ports
from shared.formats.model import MIB
from shared.formats.sandbox.memory import INSTANCE_MEMORY
from testkit import lettering
from testkit.builders import noise, saved, saved_together
from testkit.costly import pdf_of_spaces
from testkit.office_files import letter, workbook, zipped

# Flex Consumption's, with the unpacked package on it, which is the worse of the two possible cases.
DISK_BYTES, PACKAGE_BYTES = 800_000_000, 533_000_000
SENDERS, LONGEST_WAIT_SECONDS, SAMPLE_SECONDS = 12, 900, 0.1
_ON_A_SMALL_DISK = (
    f'mount -t tmpfs -o size={DISK_BYTES} tmpfs "$TMPDIR"'
    f' && fallocate -l {PACKAGE_BYTES} "$TMPDIR/package" && exec "$@"'
)


@dataclass(frozen=True)
class Sample:
    content: bytes
    status: str = "approved"


async def run(quick: bool) -> None:
    with run_stack() as stack:
        samples = list(_samples(stack.folder, copies=1 if quick else 2))
        used, disk = dict[str, float](), list[int]()
        with _host_on_a_small_disk(stack, temporary := stack.folder / "temporary") as host:
            async with AsyncExitStack() as sockets:
                members = [
                    await sockets.enter_async_context(signed_in(stack, host, f"sender-{number}"))
                    for number in range(SENDERS)
                ]
                sent = [
                    (member, await _send(member, each), each) for each, member in zip(samples, cycle(members))
                ]
                measuring = asyncio.create_task(_measure(Path(f"/proc/{host.pid}/root{temporary}"), disk))
                with peak_megabytes(host.pid) as peak, cpu_seconds({"app": [host.pid]}, used):
                    started = time.perf_counter()
                    await asyncio.gather(*(_judge(*each) for each in sent))
                    seconds = time.perf_counter() - started
                measuring.cancel()
        assert host.log
        postponed = host.log.read_text().count("work.postponed")
    size = sum(len(each.content) for each in samples) / 1e6
    print_figures(
        [
            Figure(f"{len(samples)} files of {size:,.0f} MB, each to its right verdict", f"{seconds:.0f} s"),
            Figure("CPU time of the host and its children", f"{used['app']:.0f} s"),
            Figure("Times that a file went back to its queue", str(postponed)),
            Figure.at_most(
                "Peak memory of the host and its children", peak() * 1e6 / MIB, INSTANCE_MEMORY // MIB, " MiB"
            ),
            Figure.at_most("Peak of the disk, with the package", max(disk) / 1e6, DISK_BYTES / 1e6, " MB"),
        ]
    )


def _host_on_a_small_disk(stack: Stack, temporary: Path) -> Server:
    temporary.mkdir()
    port = free_ports(1)[0]
    command = ["unshare", "--map-root-user", "--mount", "sh", "-c", _ON_A_SMALL_DISK, "sh"]
    return stack.server("host", command + python("devkit.host", port), port, {"TMPDIR": str(temporary)})


async def _send(member: Member, sample: Sample) -> str:
    if len(sample.content) <= 4 * MIB:
        return await member.send(sample.content)
    return await member.send_parts(len(sample.content), lambda at, count: sample.content[at : at + count])


async def _judge(member: Member, upload_id: str, sample: Sample) -> None:
    await member.hears(await member.complete(upload_id, wait=True), sample.status, LONGEST_WAIT_SECONDS)


async def _measure(folder: Path, used: list[int]) -> None:
    while True:
        used.append(shutil.disk_usage(folder).used)
        await asyncio.sleep(SAMPLE_SECONDS)


def _samples(folder: Path, copies: int) -> Iterator[Sample]:
    """Yield harmless files, but for two with a test card and one that inflates without end."""
    pillow_heif.register_heif_opener()
    scene = Image.open(BytesIO(sample_photo(0)))

    def enlarged(*size: int) -> Image.Image:
        return scene.resize((size[0], size[1]), Image.Resampling.NEAREST)

    def filmed(size: str, seconds: float, codec: str) -> bytes:
        ffmpeg(
            f"-f lavfi -i testsrc2=s={size}:r=30:d={seconds} -c:v {codec} -preset ultrafast -y v.mp4", folder
        )
        return (folder / "v.mp4").read_bytes()

    lines = [f"Message {number}, about the weekend" for number in range(8)]
    harmless = [
        saved(enlarged(8000, 6000), "WEBP", method=0),
        saved(enlarged(16_320, 12_240), "JPEG", progressive=True),
        saved(noise((5000, 4000)), "PNG", compress_level=0),
        *[saved(enlarged(*PHOTO), "HEIF", **FAST_HEIF)] * 2,
        *(phone_photo() for _ in range(4)),
        saved(lettering.chat(lines), "PNG"),
        saved(lettering.chat(lines, size=(2560, 1440), letters=14), "PNG"),
        filmed("1920x1080", 1.5, "libx265 -x265-params log-level=error"),
        filmed("3840x2160", 0.5, "libx264"),
        zipped({f"{number}.jpg": phone_photo() for number in range(20)}, method=0),
        saved_together([lettering.scan(lines[:3])] * 3, "PDF", resolution=150),
        letter(picture=phone_photo()),
        workbook(rows=20_000),
    ]
    yield from map(Sample, harmless * copies)
    yield Sample(saved(card_image("violence", 6).resize(PHOTO), "JPEG"), "rejected")
    yield Sample(zipped({"a.jpg": phone_photo(), "note.txt": card_phrase("hate", 6)}), "rejected")
    yield Sample(pdf_of_spaces(), "review")
