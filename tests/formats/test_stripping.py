"""Any bytes give the hand-written parsers a valid copy or a clean refusal, for linear work."""

import struct
import sys
import tracemalloc
from contextlib import suppress
from dataclasses import replace
from functools import cache

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from shared.formats.images.stripping import gif, jpeg, png, webp
from shared.formats.model import ImageTooLarge, Undecodable
from shared.formats.pixels.exif import orientation_in
from testkit import builders as make
from tests.formats.awkward import LIMITS
from tests.formats.examine import examine, metadata_in

pytestmark = pytest.mark.filterwarnings("ignore:::PIL")

PARSERS = {"JPEG": jpeg.strip_jpeg, "PNG": png.strip_png, "GIF": gif.strip_gif, "WEBP": webp.strip_webp}
# The registry has matched this much before a parser sees the file.
SIGNATURE_BYTES = {"JPEG": 3, "PNG": 8, "GIF": 6, "WEBP": 12}
NAMES = [
    *(b"IHDR", b"IDAT", b"IEND", b"PLTE", b"tRNS", b"acTL", b"fcTL", b"fdAT", b"iCCP", b"eXIf"),
    *(b"VP8X", b"VP8 ", b"VP8L", b"ALPH", b"ANIM", b"ANMF", b"ICCP", b"EXIF"),
    *(bytes([0xFF, marker]) for marker in (0xC0, 0xC2, 0xC4, 0xD9, 0xDA, 0xDB, 0xE1, 0xE2, 0xFE)),
    *(b",", b";", b"!\xf9\x04", b"!\xff\x0bNETSCAPE2.0\x03\x01", bytes(4), b"\xff" * 4),
]
FEW_PIXELS = replace(LIMITS, max_image_pixels=100_000)


@cache
def samples(format):
    still = make.scene((8, 8))
    frames = [make.card_only_on("black").resize((8, 8)).rotate(turn) for turn in (0, 90)]
    found = [make.saved(still, format), make.with_metadata(still, format), make.turned(still, 6, format)]
    if format == "JPEG":
        return [*found, make.saved(still, format, progressive=True)]
    animated = make.with_metadata(frames[0], format, save_all=True, append_images=frames[1:])
    return [*found, make.saved(frames[0], format, lossless=True), animated]


@st.composite
def damaged(draw, format):
    """A sound file with some spans replaced by noise, by the names of parts, or by other spans of itself."""
    content, fixed = draw(st.sampled_from(samples(format))), SIGNATURE_BYTES[format]
    for _ in range(draw(st.integers(1, 4))):
        place = st.integers(fixed, len(content))
        start = draw(place)
        span = content[draw(place) :][: draw(st.integers(0, 64))]
        filling = draw(st.binary(max_size=16) | st.sampled_from([span, *NAMES]))
        removed = draw(st.sampled_from([len(filling), len(filling), 0, 1, 12, len(content)]))
        content = content[:start] + filling + content[start + removed :]
    return with_true_length(format, content) if draw(st.booleans()) else content


def with_true_length(format, content):
    return content[:4] + struct.pack("<I", len(content) - 8) + content[8:] if format == "WEBP" else content


def any_bytes(format):
    signature = samples(format)[0][: SIGNATURE_BYTES[format]]
    pieces = st.lists(st.binary(max_size=12) | st.sampled_from(NAMES), max_size=24)
    return damaged(format) | pieces.map(lambda each: with_true_length(format, signature + b"".join(each)))


def work_for(parse, content):
    """The lines of Python that were run, and the most bytes that were allocated."""
    lines = 0

    def count(*_):
        nonlocal lines
        lines += 1
        return count

    tracer = sys.gettrace()
    tracemalloc.start()
    sys.settrace(count)
    try:
        with suppress(Undecodable):
            parse(content)
    finally:
        sys.settrace(tracer)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
    return lines, peak


@pytest.mark.parametrize("format", PARSERS)
@settings(max_examples=400)
@given(data=st.data())
def test_any_bytes_give_a_copy_that_strips_to_itself_or_a_refusal(format, data):
    try:
        copy = PARSERS[format](data.draw(any_bytes(format)))
    except Undecodable:
        return
    assert PARSERS[format](copy.content) == copy


@pytest.mark.parametrize("format", PARSERS)
@settings(max_examples=150)
@given(data=st.data())
def test_a_copy_that_would_be_served_opens_in_pillow_and_holds_no_metadata(format, data):
    try:
        found = examine(data.draw(damaged(format)), FEW_PIXELS)
    except ImageTooLarge:
        return
    if found.rendition.inline:
        assert found.views
        assert not metadata_in(found.rendition.content)
    else:
        assert found.rendition.content_type in ("application/octet-stream", "text/plain")


@pytest.mark.parametrize("format", PARSERS)
@settings(max_examples=25)
@given(data=st.data())
def test_work_grows_no_faster_than_the_file(format, data):
    """Counted and not timed, on a file in which one span is repeated to 20 KB."""
    content = data.draw(st.sampled_from(samples(format)) | damaged(format))
    start = data.draw(st.integers(SIGNATURE_BYTES[format], len(content)))
    span = content[start:][: data.draw(st.integers(1, 400))] or b"\0"
    long = with_true_length(format, content[:start] + span * (20_000 // len(span)) + content[start:])
    with suppress(Undecodable):
        PARSERS[format](long)  # A profile that is seen for the first time has a fixed cost of its own.

    lines, allocated = work_for(PARSERS[format], long)

    assert lines < 20 * len(long)
    assert allocated < 1_000_000 + 10 * len(long)


def test_exif_whose_tags_all_point_at_the_whole_block_costs_no_more_than_its_length():
    count = 5000
    tags = b"".join(struct.pack("<HHII", 1000 + tag, 7, 12 * count, 8) for tag in range(count - 1))
    exif = (
        b"II*\0" + struct.pack("<IH", 8, count) + tags + struct.pack("<HHIHH", 0x112, 3, 1, 6, 0) + bytes(4)
    )

    assert orientation_in(exif) == 6
    assert work_for(orientation_in, exif)[1] < 1_000_000
