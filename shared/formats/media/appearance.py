"""How a video looks to a viewer, and the filters that give its frames that look."""

import math
import struct
from dataclasses import dataclass
from fractions import Fraction
from typing import Self

import av
from av.video.reformatter import ColorTrc

from shared.formats.media.colours import tone_mapping
from shared.formats.pixels.picture import Size, scaled

# These curves are so alike that it matters little which of them a browser applies.
_SDR = (
    *(ColorTrc.UNSPECIFIED, ColorTrc.BT709, ColorTrc.SMPTE170M, ColorTrc.SMPTE240M),
    *(ColorTrc.GAMMA22, ColorTrc.GAMMA28, ColorTrc.IEC61966_2_1),
)
# The filters that apply a display matrix, by the signs of its four entries that turn and mirror.
_UPRIGHT: dict[tuple[int, ...], tuple[str, ...]] = {
    (1, 0, 0, 1): (),
    (0, 1, -1, 0): ("transpose=clock",),
    (0, -1, 1, 0): ("transpose=cclock",),
    (-1, 0, 0, -1): ("hflip", "vflip"),
    (-1, 0, 0, 1): ("hflip",),
    (1, 0, 0, -1): ("vflip",),
    (0, 1, 1, 0): ("transpose=cclock_flip",),
    (0, -1, -1, 0): ("transpose=clock_flip",),
}
_UNTURNED = (1, 0, 0, 1)
BT709, _UNTAGGED = 1, 2  # As ITU-T H.273 numbers them.
_LEAST_HD_SIDE = 720
_WIDEST_PIXEL = 4  # Anamorphic film has 2.


def shape_of(frame: av.VideoFrame) -> tuple[object, ...]:
    """Return what a filter must be set up for. Any of it can change in the middle of a stream."""
    colours = frame.colorspace, frame.color_range, frame.color_trc, frame.color_primaries
    return frame.width, frame.height, frame.format.name, *colours


@dataclass(frozen=True)
class Appearance:
    turn: tuple[int, ...]
    pixel_aspect: float
    stored_size: Size
    has_common_colours: bool
    """Whether it is 8-bit 4:2:0 SDR, which is all that every browser decodes."""

    @classmethod
    def of(cls, first: av.VideoFrame, pixel_aspect: Fraction | None) -> Self:
        turn: tuple[int, ...] = _UNTURNED
        if matrix := first.side_data.get("DISPLAYMATRIX"):
            a, b, _, c, d, *_ = struct.unpack("9i", bytes(matrix))
            turn = tuple((entry > 0) - (entry < 0) for entry in (a, b, c, d))
        return cls(
            turn,
            min(max(float(pixel_aspect or 1), 1 / _WIDEST_PIXEL), _WIDEST_PIXEL),
            (first.width, first.height),
            first.format.name in ("yuv420p", "yuvj420p") and first.color_trc in _SDR,
        )

    @property
    def is_turned(self) -> bool:
        return self.turn != _UNTURNED

    @property
    def is_only_rotated(self) -> bool:
        """Whether it is turned by right angles, if at all. Browsers differ on mirrors and other angles."""
        a, b, c, d = self.turn
        return self.turn in _UPRIGHT and a * d - b * c > 0

    @property
    def size(self) -> Size:
        """As displayed."""
        return self.turned(self.with_square_pixels(self.stored_size))

    def turned(self, size: Size) -> Size:
        return (size[1], size[0]) if self.turn in _UPRIGHT and self.turn[1] else size

    def with_square_pixels(self, size: Size) -> Size:
        """Stretch one side, as browsers do. Neither shrinks."""
        width, height = size
        return round(width * max(1, self.pixel_aspect)), round(height / min(1, self.pixel_aspect))

    def size_within(self, pixels: int, longest_side: int) -> Size:
        """Return the displayed size, shrunk to these limits, with the even sides that 4:2:0 needs."""
        scale = min(1, math.sqrt(pixels / math.prod(self.size)), longest_side / max(self.size))
        return _even(scaled(self.size, scale))


class Converter:
    """Gives each frame of a video one size and one pixel format, upright and in BT.709."""

    def __init__(self, appearance: Appearance, size: Size, pixel_format: str) -> None:
        self._appearance, self._size, self._pixel_format = appearance, size, pixel_format
        self._shape: tuple[object, ...] = ()
        self._graph = av.filter.Graph()

    def convert(self, frame: av.VideoFrame) -> av.VideoFrame:
        # Players take untagged HD for BT.709, where FFmpeg would take it for BT.601.
        if frame.colorspace == _UNTAGGED and min(frame.width, frame.height) >= _LEAST_HD_SIDE:
            frame.colorspace = BT709
        if shape_of(frame) != self._shape:
            self._shape, self._graph = shape_of(frame), self._graph_for(frame)
        self._graph.vpush(frame)
        return self._graph.vpull()

    def _graph_for(self, frame: av.VideoFrame) -> av.filter.Graph:
        graph = av.filter.Graph()
        graph.threads = 1
        source = graph.add(
            "buffer",
            video_size=f"{frame.width}x{frame.height}",
            pix_fmt=frame.format.name,
            time_base=str(frame.time_base),
            colorspace=str(frame.colorspace),
            range=str(frame.color_range),
        )
        filters = (graph.add(*each.split("=", 1)) for each in self._filters_for(frame))
        graph.link_nodes(source, *filters, graph.add("buffersink")).configure()
        return graph

    def _filters_for(self, frame: av.VideoFrame) -> list[str]:
        appearance = self._appearance
        canvas = width, height = appearance.turned(self._size)
        # A phone that is turned during a call changes its frames' shape. Those get bars, not a squeeze.
        if (frame.width, frame.height) != appearance.stored_size:
            own = appearance.with_square_pixels((frame.width, frame.height))
            width, height = _even(scaled(own, min(canvas[0] / own[0], canvas[1] / own[1])))
        scale = f"scale={width}:{height}:flags=bilinear"
        matrix = "" if self._pixel_format == "rgb24" else ":out_color_matrix=bt709:out_range=tv"
        colours = [scale, *mapping] if (mapping := tone_mapping(frame)) else []
        colours += [scale + matrix, f"format={self._pixel_format}"]
        bars = [] if (width, height) == canvas else [f"pad={canvas[0]}:{canvas[1]}:-1:-1"]
        return [*colours, *bars, *_UPRIGHT.get(appearance.turn, ())]


def _even(size: Size) -> Size:
    return max(2, size[0] & ~1), max(2, size[1] & ~1)
