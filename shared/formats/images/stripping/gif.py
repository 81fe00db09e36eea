"""Strips and plays a GIF, still or animated."""

import struct
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from io import BytesIO

from PIL import Image

from shared.formats.images.parts import Removed, Stripped, not_too_many, unpack
from shared.formats.images.playback import Cleanup, Layer, composite
from shared.formats.model import Undecodable, decoder_errors
from shared.formats.pixels.picture import Box, size_of

_FRAME, _EXTENSION, _END = b",!;"
_LONGEST_SIDE = 0xFFFF
_FRAME_CONTROL = b"!\xf9\x04"
_LOOP_COUNT = b"!\xff\x0bNETSCAPE2.0\x03\x01"
# 4 is not in the standard, but browsers take it.
_DISPOSALS: dict[int, Cleanup] = {2: "clear", 3: "restore", 4: "restore"}


@dataclass(frozen=True)
class _Frame:
    control: bytes
    box: Box
    pixels: bytes
    """From the descriptor's flags to the end of the frame."""

    @property
    def disposal(self) -> Cleanup:
        code = self.control[3] >> 2 & 7 if self.control else 0
        return _DISPOSALS.get(code, "keep")

    def encoded(self, left: int, top: int) -> bytes:
        return self.control + struct.pack("<B4H", _FRAME, left, top, *size_of(self.box)) + self.pixels


def strip_gif(data: bytes) -> Stripped:
    width, height = unpack("<HH3x", data, 6)
    body, loop, frames = BytesIO(), b"", 0
    dropped, end = BytesIO(), 0
    for block, position in not_too_many(_blocks(data)):
        if isinstance(block, _Frame):
            # Viewers differ on a frame that overflows the canvas, so the canvas is made to hold them all.
            width, height = max(width, block.box[2]), max(height, block.box[3])
            body.write(block.encoded(*block.box[:2]))
            frames += 1
        elif block.startswith(_LOOP_COUNT):
            loop = block[: len(_LOOP_COUNT) + 2] + b"\0"
        elif not block.startswith(_FRAME_CONTROL):
            dropped.write(block)
        end = position
    if not frames:
        raise Undecodable("the file has no frames")
    if max(width, height) > _LONGEST_SIDE:
        raise Undecodable("a frame lies beyond the largest canvas")
    content = b"".join([_header(data, (width, height)), loop, body.getbuffer(), b";"])
    return Stripped(content, (width, height), frames, removed=Removed(dropped.getvalue(), data[end + 1 :]))


def play_gif(data: bytes) -> Iterator[Image.Image]:
    """Yield the frames of a stripped GIF."""

    def draw(frame: _Frame) -> Image.Image:
        alone = _header(data, size_of(frame.box)) + frame.encoded(0, 0) + b";"
        with decoder_errors():
            image = Image.open(BytesIO(alone), formats=["GIF"])
            image.load()
        return image

    frames = (block for block, _ in _blocks(data) if isinstance(block, _Frame))
    layers = (Layer(frame.box, partial(draw, frame), frame.disposal) for frame in frames)
    return composite(unpack("<HH", data, 6), layers)


def _blocks(data: bytes) -> Iterator[tuple[_Frame | bytes, int]]:
    """Yield each frame, other block or stray byte, and where it ends."""
    position, control = 13 + _palette_bytes(data[10]), b""
    # Some encoders leave out the final byte, and viewers do not mind.
    while position < len(data) and data[position] != _END:
        start = position
        if data[start] == _FRAME:
            left, top, width, height, flags = unpack("<4HB", data, start + 1)
            position = _after_pieces(data, start + 11 + _palette_bytes(flags))
            yield (
                _Frame(control, (left, top, left + width, top + height), data[start + 9 : position]),
                position,
            )
            control = b""
        elif data[start] == _EXTENSION:
            position = _after_pieces(data, start + 2)
            if data.startswith(_FRAME_CONTROL, start):
                control = data[start : start + len(_FRAME_CONTROL) + 4] + b"\0"
            yield data[start:position], position
        else:
            position += 1
            yield data[start:position], position


def _header(data: bytes, size: tuple[int, int]) -> bytes:
    return data[:6] + struct.pack("<HH", *size) + data[10 : 13 + _palette_bytes(data[10])]


def _palette_bytes(flags: int) -> int:
    return 3 * 2 ** ((flags & 7) + 1) if flags & 0x80 else 0


def _after_pieces(data: bytes, position: int) -> int:
    while position < len(data) and data[position]:
        position += data[position] + 1
    if position >= len(data):
        raise Undecodable("the file is cut short")
    return position + 1
