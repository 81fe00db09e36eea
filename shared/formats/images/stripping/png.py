"""Strips and plays a PNG or an APNG."""

import re
import struct
import zlib
from collections.abc import Iterator
from io import BytesIO
from itertools import chain

from PIL import Image, ImageFile

from shared.formats.images.parts import (
    Removed,
    Stripped,
    colours_only,
    not_too_many,
    orientation_only,
    take,
    unpack,
)
from shared.formats.images.playback import Cleanup, Layer, composite
from shared.formats.model import Undecodable, decoder_errors
from shared.formats.pixels.colour_tags import ColourTag
from shared.formats.pixels.picture import Picture
from shared.formats.pixels.profiles import MAX_PROFILE_BYTES

_SIGNATURE, _END = b"\x89PNG\r\n\x1a\n", b"\0\0\0\0IEND\xaeB`\x82"
# gAMA and cHRM are left out on purpose. Viewers differ on them, and an extreme gamma is the
# classic way to show one picture in a preview and another in a browser.
_HEADERS = {b"IHDR", b"PLTE", b"tRNS", b"acTL", b"iCCP", b"cICP"}
# Primaries, a transfer curve, no matrix, and the full range of levels.
_COLOUR_TAG = re.compile(rb"..\0\x01", re.DOTALL)
# The resolution, and the chunks that say no more than that the colours are sRGB.
_LAYOUT = re.compile(rb"pHYs.{9}|sRGB.|gAMA\0\0\xb1[\x8e\x8f]", re.DOTALL)
_HEADER_BYTES, _ANIMATION_HEADER_BYTES, _FRAME_CONTROL_BYTES = 13, 8, 26
_GREY, _TRUE_COLOUR, _PALETTE, _GREY_ALPHA = 0, 2, 3, 4
_DISPOSALS: dict[int, Cleanup] = {1: "clear", 2: "restore"}


def strip_png(data: bytes, keeps_layout: bool = False) -> Stripped:
    """With `keeps_layout` its resolution stays, from which a document may take its size."""
    layout: dict[bytes, bytes] = {}
    places: dict[bytes, int] = {}
    dropped, end = BytesIO(), len(_SIGNATURE)
    headers: dict[bytes, bytes] = {}
    body, exif, frames, has_pixels, hidden_default = BytesIO(), None, 0, False, False
    for name, payload, whole in not_too_many(_chunks(data)):
        places.setdefault(name, end)
        end += len(whole)
        if name == b"IDAT":
            hidden_default |= not frames
            has_pixels = True
            body.write(whole)
        elif name in (b"fcTL", b"fdAT") and b"acTL" in headers:
            if name == b"fcTL" and len(payload) != _FRAME_CONTROL_BYTES:
                raise Undecodable("a frame's header has the wrong length")
            frames += name == b"fcTL"
            body.write(whole)
        elif name == b"eXIf":
            exif = exif or bytes(payload)
            dropped.write(payload)
        elif name in _HEADERS and not has_pixels:
            headers.setdefault(name, bytes(payload))
        elif keeps_layout and _LAYOUT.fullmatch(whole[4:-4]):
            layout.setdefault(name, bytes(payload))
        else:
            dropped.write(payload)

    if len(headers.get(b"IHDR", b"")) != _HEADER_BYTES or not has_pixels:
        raise Undecodable("the file lacks its header or its pixels")
    width, height, depth, colour_type = unpack(">IIBB", headers[b"IHDR"])
    if b"acTL" in headers and frames != unpack(">I4x", headers[b"acTL"])[0]:
        raise Undecodable("the animation does not hold the frames that it declares")
    # Pillow reads 16-bit colour as 8-bit, so it cannot tell which pixels a colour key would hide.
    keyed = colour_type in (_GREY, _PALETTE) or (colour_type == _TRUE_COLOUR and depth == 8)
    grey = colour_type in (_GREY, _GREY_ALPHA)
    # Grey that is animated, or of 16 bits with alpha, is decoded as colour, where its profile cannot apply.
    read_as_colour = grey and (frames or (colour_type, depth) == (_GREY_ALPHA, 16))
    profile = None if read_as_colour else headers.get(b"iCCP")
    profile = _profile(profile, "L" if grey else "RGB")
    tag = ColourTag(*stated[:2]) if _COLOUR_TAG.fullmatch(stated := headers.get(b"cICP", b"")) else None
    tag = tag if tag and tag.needs_converting(has_profile=bool(profile)) else None
    kept = {
        b"IHDR": headers[b"IHDR"],
        b"cICP": stated if tag else None,
        b"iCCP": profile,
        b"eXIf": orientation_only(exif),
        b"PLTE": headers.get(b"PLTE") if colour_type == _PALETTE else None,
        b"tRNS": headers.get(b"tRNS") if keyed else None,
        b"acTL": headers.get(b"acTL", b"")[:_ANIMATION_HEADER_BYTES],
    }
    if keeps_layout:
        # In their own order, so that a file with nothing to remove stays as it is.
        places[b"IHDR"] = 0
        kept = dict(sorted((kept | layout).items(), key=lambda chunk: places.get(chunk[0], 0)))
    head = [_chunk(name, payload) for name, payload in kept.items() if payload]
    content = b"".join([_SIGNATURE, *head, body.getbuffer(), _END])
    removed = Removed(dropped.getvalue(), data[end:].removeprefix(_END))
    return Stripped(content, (width, height), frames + hidden_default, colour_tag=tag, removed=removed)


def open_png(data: bytes) -> ImageFile.ImageFile:
    """Open a PNG without decoding it."""
    with decoder_errors():
        image = Image.open(BytesIO(data), formats=["PNG"])
    # Pillow stretches grey of 2 or 4 bits to 8, but leaves the level that means transparent as it was.
    brightest = {"L;2": 3, "L;4": 15}.get(str(image.tile[0].args))
    if brightest and "transparency" in image.info:
        image.info["transparency"] = (image.info["transparency"] & brightest) * 255 // brightest
    return image


def play_png(data: bytes) -> Iterator[Image.Image]:
    """Yield the frames of a stripped APNG, after its fallback picture if it has one."""
    with open_png(data) as image:
        size, info = image.size, image.info
    for frame in composite(size, _layers(data)):
        frame.info = {"icc_profile": info.get("icc_profile"), "exif": info.get("exif")}
        yield frame


def _layers(data: bytes) -> Iterator[Layer]:
    header, colours, control, pixels = b"", b"", b"", []
    for name, payload, whole in chain(_chunks(data), [(b"fcTL", memoryview(b""), memoryview(b""))]):
        if name == b"IHDR":
            header = bytes(payload)
        elif name in (b"PLTE", b"tRNS"):
            colours += whole
        elif name in (b"IDAT", b"fdAT"):
            pixels.append(payload if name == b"IDAT" else payload[4:])
        elif name == b"fcTL":
            if pixels or control:
                yield _layer(header, colours, control, b"".join(pixels))
            control, pixels = bytes(payload), []


def _layer(header: bytes, colours: bytes, control: bytes, pixels: bytes) -> Layer:
    # The fallback picture has no control chunk. It fills the canvas, and is gone before the first frame.
    control = control or bytes(4) + header[:8] + bytes(12) + b"\x01\0"
    size, left, top, disposal, blend = struct.unpack(">4x8sII4xBB", control)
    width, height = struct.unpack(">II", size)
    alone = [_SIGNATURE, _chunk(b"IHDR", size + header[8:]), colours, _chunk(b"IDAT", pixels), _END]

    def draw() -> Image.Image:
        picture = Picture(open_png(b"".join(alone)))
        return picture.region(picture.box, picture.size)

    return Layer((left, top, left + width, top + height), draw, _DISPOSALS.get(disposal, "keep"), bool(blend))


def _chunks(data: bytes) -> Iterator[tuple[bytes, memoryview, memoryview]]:
    view, position, name = memoryview(data), 8, b""
    # Browsers show a PNG that lacks its last chunk. If pixels are missing too, the decoder says so.
    while not (name == b"IDAT" and len(view) - position < len(_END)):
        length, name = unpack(">I4s", view, position)
        if name == b"IEND":
            return
        whole = take(view, position, length + 12)
        yield name, whole[8:-4], whole
        position += len(whole)


def _chunk(name: bytes, payload: bytes) -> bytes:
    return struct.pack(">I", len(payload)) + name + payload + struct.pack(">I", zlib.crc32(name + payload))


def _profile(chunk: bytes | None, mode: str) -> bytes:
    _name, _, compressed = (chunk or b"").partition(b"\0")
    try:
        profile = colours_only(zlib.decompressobj().decompress(compressed[1:], MAX_PROFILE_BYTES), mode)
    except zlib.error:
        return b""
    return profile and b"ICC\0\0" + zlib.compress(profile)
