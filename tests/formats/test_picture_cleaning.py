"""The clean copy of a picture that is a member of another file, or that is damaged."""

import struct
from dataclasses import replace

import pytest
from PIL import Image, ImageSequence

from shared.formats.cleaning import UNCHANGED, clean
from shared.formats.model import Coverage, Source
from shared.formats.registry import identify
from testkit import builders
from testkit.builders import (
    SECRET,
    XMP,
    camera_exif,
    card,
    noise,
    saved,
    saved_together,
    scene,
    with_metadata,
)
from testkit.office_files import parts_of, zipped
from tests.formats.awkward import LIMITS
from tests.formats.examine import examine, opened
from tests.formats.heif_builders import box, children
from tests.formats.jxl_builders import jxl

KEEPING = replace(LIMITS, keeps_metadata=True)
SMALL = scene((96, 64))
TAIL = zipped({"a.txt": SECRET * 3})


def cleaned(content):
    return clean(Source(content, identify(content)[1], len(content), LIMITS))


def frames_of(content):
    examine(content)  # It registers the decoders.
    return [frame.convert("RGBA").tobytes() for frame in ImageSequence.Iterator(opened(content))]


def boxed_jxl(*boxes):
    start = box(b"JXL ", b"\r\n\x87\n") + box(b"ftyp", b"jxl \0\0\0\0jxl ")
    return start + b"".join(boxes) + box(b"jxlc", jxl(SMALL))


def with_thumbnail(image, thumbnail):
    small = saved(thumbnail, "JPEG")
    directories = struct.pack(
        ">IHIH" + "HHII" * 2 + "I", 8, 0, 14, 2, 513, 4, 1, 44, 514, 4, 1, len(small), 0
    )
    return builders.with_jpeg_segment(saved(image, "JPEG"), 0xE1, b"Exif\0\0MM\0*" + directories + small)


def tagged(format, image=SMALL, **options):
    return saved(image, format, exif=camera_exif(), xmp=XMP, **options)


def translucent():
    image = SMALL.copy()
    image.putalpha(Image.linear_gradient("L").resize(image.size))
    return image


WITH_METADATA = {
    **{
        format: lambda format=format: with_metadata(SMALL, format)
        for format in ("JPEG", "PNG", "GIF", "WEBP")
    },
    "TIFF": lambda: saved(SMALL, "TIFF", exif=camera_exif(), artist=SECRET.decode()),
    "BigTIFF": lambda: saved(SMALL, "TIFF", big_tiff=True, artist=SECRET.decode()),
    "TIFF of JPEG": lambda: saved(SMALL, "TIFF", compression="jpeg", artist=SECRET.decode()),
    "TIFF pages": lambda: saved_together(
        [SMALL, noise((64, 64))], "TIFF", compression="tiff_lzw", artist=SECRET.decode()
    ),
    "HEIC": lambda: tagged("HEIF", thumbnails=[32]),
    "transparent HEIC": lambda: tagged("HEIF", translucent()),
    "transparent AVIF": lambda: tagged("AVIF", translucent()),
    "animated AVIF": lambda: tagged("AVIF", save_all=True, append_images=[noise(SMALL.size)]),
    "JPEG XL": lambda: boxed_jxl(box(b"xml ", XMP)),
    "ICO": lambda: builders.icon(with_metadata(SMALL, "PNG")),
}
PLAIN = {
    **{
        format: lambda format=format: saved(SMALL, format, dpi=(300, 300))
        for format in ("JPEG", "PNG", "TIFF", "BMP")
    },
    **{format: lambda format=format: saved(SMALL, format) for format in ("GIF", "WEBP", "HEIF", "AVIF")},
    "JPEG XL": lambda: jxl(SMALL),
    "JPEG XL in boxes": boxed_jxl,
    "ICO": lambda: saved(scene((64, 64)), "ICO", sizes=[(64, 64)], bitmap_format="bmp"),
}


@pytest.mark.parametrize("case", WITH_METADATA)
def test_a_member_keeps_its_pixels_and_loses_its_metadata(case):
    content = WITH_METADATA[case]()
    found = examine(zipped({"a": content}))
    copy = parts_of(found.rendition.content)["a"]
    assert (found.coverage, found.rendition.is_stripped) == (Coverage.COMPLETE, True)
    assert SECRET in content and SECRET not in copy
    assert frames_of(copy) == frames_of(content)
    assert (cleaned(content).content, cleaned(copy).content) == (copy, None)
    assert examine(zipped({"a": content}), KEEPING).coverage == Coverage.COMPLETE


@pytest.mark.parametrize("case", PLAIN)
def test_a_plain_picture_is_unchanged_and_a_tail_is_dropped_or_holds_the_container(case):
    content = PLAIN[case]()
    assert (cleaned(content).content, cleaned(content).is_stripped) == (None, True)
    assert cleaned(content + TAIL).content == content
    assert examine(zipped({"a": content + TAIL}), KEEPING).coverage == Coverage.UNSCANNABLE


@pytest.mark.parametrize(
    "build",
    [
        lambda: saved_together([SMALL, card()], "MPO"),
        lambda: saved_together([SMALL, card()], "HEIF"),
        lambda: builders.icon(saved(SMALL, "PNG"), saved(card((48, 32)), "PNG")),
        lambda: with_thumbnail(SMALL, card()),
    ],
    ids=["MPO", "HEIC", "ICO", "another picture as the thumbnail"],
)
def test_a_further_picture_is_dropped_or_holds_the_container(build):
    content = build()
    assert examine(zipped({"a": content}), KEEPING).coverage == Coverage.UNSCANNABLE
    found = examine(zipped({"a": content}))
    copy = parts_of(found.rendition.content)["a"]
    assert found.coverage == Coverage.COMPLETE and frames_of(copy) == frames_of(content)[:1]
    assert examine(zipped({"a": copy}), KEEPING).coverage == Coverage.COMPLETE


def test_a_cameras_thumbnail_and_padding_do_not_hold_a_container_that_is_served_unchanged():
    between_bars = builders.pasted(Image.new("RGB", (160, 120)), scene((160, 106)), (0, 7))
    found = examine(zipped({"a": with_thumbnail(scene(), between_bars) + bytes(500)}), KEEPING)
    assert (found.coverage, found.rendition.content) == (Coverage.COMPLETE, None)


def test_an_avif_with_a_list_of_properties_for_each_item_keeps_its_transparency():
    plain = tagged("AVIF", translucent())
    meta = dict(children(dict(children(plain))[b"meta"][4:]))
    iprp = dict(children(meta[b"iprp"]))
    rows, cut = iprp[b"ipma"][8:], 3 + iprp[b"ipma"][10]
    lists = b"".join(box(b"ipma", (1).to_bytes(8) + row) for row in (rows[:cut], rows[cut:]))
    meta[b"iprp"] = box(b"ipco", iprp[b"ipco"]) + lists
    header = box(b"meta", bytes(4) + b"".join(box(*each) for each in meta.items()))
    content = plain.replace(b"meta", b"free", 1) + header

    assert examine(content).views == examine(plain).views
    assert examine(cleaned(content).content).views == examine(plain).views


def test_a_resolution_in_exif_stays():
    exif = Image.Exif()
    exif.update({282: 300.0, 283: 300.0, 296: 2, 315: SECRET.decode()})
    copy = cleaned(saved(SMALL, "JPEG", exif=exif)).content
    assert opened(copy).info["dpi"] == (300, 300) and SECRET not in copy
    assert cleaned(copy).content is None


def test_a_picture_that_is_judged_and_cannot_be_cleaned_holds_the_container():
    without_lengths = saved(SMALL, "TIFF").replace(struct.pack("<HH", 279, 4), struct.pack("<HH", 288, 4))
    assert "where its pixels end" in examine(zipped({"a": without_lengths})).rendition.cleaning_failure


@pytest.mark.parametrize("format", ["JPEG", "PNG", "GIF", "WEBP", "HEIF", "AVIF", "TIFF"])
def test_a_photo_that_is_cut_short_loses_its_metadata(format):
    image = noise((128, 128))
    content = tagged(format, image) if format in ("HEIF", "AVIF", "TIFF") else with_metadata(image, format)
    found = examine(content[: -40 if format == "WEBP" else len(content) * 2 // 3])
    assert (found.coverage, found.rendition.is_stripped) == (Coverage.UNDECODABLE, True)
    assert SECRET not in (found.rendition.content or content[: len(content) * 2 // 3])


def test_a_photo_whose_container_cannot_be_read_is_not_called_stripped():
    assert cleaned(tagged("HEIF")[:60]) == UNCHANGED
