"""Compares every frame of a video with those around it, and keeps the ones to judge.

Decoding is the main cost, so a video is played only once. A frame that may be wanted is made into a view at
once, and the shortlist is thinned whenever it grows long.
"""

import hashlib
import math
from collections import deque
from dataclasses import dataclass

import av
import numpy as np
from av.video.reformatter import Interpolation, VideoReformatter
from numpy.typing import NDArray
from PIL import Image

from shared.formats.media.appearance import Appearance, Converter
from shared.formats.media.timeline import clock
from shared.formats.model import View
from shared.formats.pixels.picture import Picture
from shared.formats.pixels.views import ViewPlan
from shared.formats.sampling import Candidate, choose, detour

# 720p keeps a caption legible, at under half the cost of full HD.
_VIEW_PIXELS, _VIEW_SIDE = 1280 * 720, 2048
# A frame is read at 256 x 256 points. They are averaged into 64 x 64 cells of grey, and 16 x 16 of colour.
_POINTS, _CELLS, _SKETCH = 256, 64, 16
# Frames are alike if no cell differs by more than this, of 255. Grain and compression stay under it.
_ALIKE = 12
# The distance between two sketches that differ all over by one level.
_LEVEL = math.sqrt(3 * _SKETCH**2)
# A frame this far from the last on the shortlist shows a new scene, even if no cut led to it.
_NEW_SCENE = 32 * _LEVEL
# A change is sudden if it is this many times the second largest of the last few. The largest may be a cut.
_SUDDEN, _RECENT_FRAMES = 2, 8
# For its first two changes, a video is taken to move as a handheld shot does.
_USUAL_CHANGE = 6 * _LEVEL
# What comes suddenly and is gone within this time stands out. Only so many such frames are followed at once.
_LONGEST_FLASH_SECONDS, _MOST_FOLLOWED = 1.0, 16
_SHORTEST_STEADY_SECONDS, _SHARE_FOR_STEADY = 2.0, 1 / 4


@dataclass(frozen=True)
class _Look:
    detail: NDArray[np.int16]
    sketch: bytes

    def is_like(self, other: "_Look") -> bool:
        return bool(np.abs(self.detail - other.detail).max() <= _ALIKE)


@dataclass
class _Entry:
    time: float
    shot: int
    look: _Look
    view: View
    before: bytes | None
    """The sketch of the frame before, if this one is here because the picture changed."""
    detour: float = 0


class FrameSampler:
    """Shortlists the first frame, sudden changes, new scenes and a steady sample, but no two alike."""

    def __init__(self, appearance: Appearance, seconds: float, max_views: int) -> None:
        self._max_views = max_views
        self._steady_seconds = max(_SHORTEST_STEADY_SECONDS, seconds / max_views)
        self._converter = Converter(appearance, appearance.size_within(_VIEW_PIXELS, _VIEW_SIDE), "rgb24")
        self._to_points, self._to_cells = VideoReformatter(), VideoReformatter()
        self._entries: list[_Entry] = []
        self._previous: _Look | None = None
        self._recent_changes = deque([_USUAL_CHANGE] * 2 + [0] * (_RECENT_FRAMES - 3), _RECENT_FRAMES)
        self._shot = 0
        # The latest frame that was shortlisted or found to be there already, and the latest distinct one.
        self._covered: _Look | None = None
        self._distinct: _Look | None = None
        self._steady_due = 0.0
        self.distinct_frames = 0
        """How many views it would take to leave out no change that the comparison sees."""
        self.has_unlisted_frame = False
        """Whether some frame differs, however slightly, from every one that was shortlisted."""
        self._listed: set[bytes] = set()
        self._previous_frame: av.VideoFrame | None = None

    def add(self, time: float, frame: av.VideoFrame) -> None:
        self._consider(time, frame)
        # A moving video settles this at its second frame, and a still one repeats its bytes.
        if not (self.has_unlisted_frame or _is_repeat(frame, self._previous_frame)):
            self.has_unlisted_frame = _digest(self._picture_of(frame)) not in self._listed
        self._previous_frame = None if self.has_unlisted_frame else frame

    def _consider(self, time: float, frame: av.VideoFrame) -> None:
        look = self._look_of(frame)
        previous, self._previous = self._previous or look, look
        self._follow_flashes(time, look.sketch)
        change = math.dist(previous.sketch, look.sketch)
        is_sudden = self._is_sudden(change)
        self._shot += is_sudden and change > _NEW_SCENE
        if self._covered and look.is_like(self._covered):
            return
        is_distinct = not (self._distinct and look.is_like(self._distinct))
        drift = math.dist(self._covered.sketch, look.sketch) if self._covered else 0
        is_change = is_sudden or drift > _NEW_SCENE
        if is_change or time >= self._steady_due:
            self._covered = self._distinct = look
            if any(look.is_like(entry.look) for entry in self._entries):
                return
            before = previous.sketch if is_change else None
            self._shortlist(_Entry(time, self._shot, look, self._view(time, frame), before))
        if is_distinct:
            self._distinct, self.distinct_frames = look, self.distinct_frames + 1

    def views(self, end: float) -> list[View]:
        """Return the chosen views, in order of time, once every frame has been added."""
        for entry in self._followed(end):
            # The end of the video cuts a flash off as well as a return to the scene before would.
            entry.detour = max(entry.detour, math.dist(entry.before or entry.look.sketch, entry.look.sketch))
        return [entry.view for entry in self._chosen(self._entries)]

    def _shortlist(self, entry: _Entry) -> None:
        self._steady_due = entry.time + self._steady_seconds
        self._entries.append(entry)
        if len(self._entries) >= 2 * self._max_views + _MOST_FOLLOWED:
            self._entries[:-_MOST_FOLLOWED] = self._chosen(self._entries[:-_MOST_FOLLOWED])

    def _look_of(self, frame: av.VideoFrame) -> _Look:
        points = self._to_points.reformat(
            frame, _POINTS, _POINTS, interpolation=Interpolation.POINT, threads=1
        )
        small = self._to_cells.reformat(
            points, _CELLS, _CELLS, "rgb24", interpolation=Interpolation.AREA, threads=1
        )
        cells = _image_of(small)
        sketch = cells.reduce(_CELLS // _SKETCH).tobytes()
        return _Look(np.frombuffer(cells.convert("L").tobytes() + sketch, np.uint8).astype(np.int16), sketch)

    def _is_sudden(self, change: float) -> bool:
        usual = sorted(self._recent_changes)[-2]
        self._recent_changes.append(change)
        return change > _SUDDEN * usual

    def _followed(self, time: float) -> list[_Entry]:
        return [
            entry for entry in self._entries[-_MOST_FOLLOWED:] if time - entry.time <= _LONGEST_FLASH_SECONDS
        ]

    def _follow_flashes(self, time: float, sketch: bytes) -> None:
        for entry in self._followed(time):
            if entry.before:
                entry.detour = max(entry.detour, detour(entry.before, entry.look.sketch, sketch))

    def _picture_of(self, frame: av.VideoFrame) -> Image.Image:
        return _image_of(self._converter.convert(frame))

    def _view(self, time: float, frame: av.VideoFrame) -> View:
        image = self._picture_of(frame)
        if not self.has_unlisted_frame:
            self._listed.add(_digest(image))
        picture = Picture(image)
        shares_its_tenth = bool(self._entries) and clock(self._entries[-1].time) == clock(time)
        label = f"frame at {clock(time, decimals=3 if shares_its_tenth else 1)}"
        return next(ViewPlan(picture, max_views=1).views(label))

    def _chosen(self, entries: list[_Entry]) -> list[_Entry]:
        candidates = [
            Candidate(entry.time, entry.look.sketch, entry.detour, shot=entry.shot) for entry in entries
        ]
        steady = int(self._max_views * _SHARE_FOR_STEADY)
        return [entries[position] for position in choose(candidates, self._max_views, steady)]


def _is_repeat(frame: av.VideoFrame, previous: av.VideoFrame | None) -> bool:
    if previous is None or len(frame.planes) != len(previous.planes):
        return False
    return all(bytes(one) == bytes(other) for one, other in zip(frame.planes, previous.planes, strict=True))


def _digest(image: Image.Image) -> bytes:
    return hashlib.sha256(image.tobytes()).digest()


def _image_of(rgb: av.VideoFrame) -> Image.Image:
    plane = rgb.planes[0]
    upwards = plane.line_size < 0  # As `vflip` leaves it.
    size, stride = (rgb.width, rgb.height), abs(plane.line_size)
    return Image.frombytes("RGB", size, memoryview(plane), "raw", "RGB", stride, -1 if upwards else 1)
