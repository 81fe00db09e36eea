"""Compares every frame of a video with those around it, and keeps the ones to judge.

Decoding is the main cost, so a video is played only once. A frame that may be wanted is made into a view at
once, and the shortlist is thinned whenever it grows long.
"""

import hashlib
import math
from collections import deque
from dataclasses import dataclass
from typing import NamedTuple

import av
from PIL import Image

from shared.formats.media.appearance import Appearance, Converter
from shared.formats.media.looks import LEVEL, Change, Look, Looker, image_of
from shared.formats.media.timeline import clock
from shared.formats.model import View
from shared.formats.pixels.picture import Picture
from shared.formats.pixels.views import ViewPlan
from shared.formats.sampling import Candidate, choose, detour

# 720p keeps a caption legible, at under half the cost of full HD.
_VIEW_PIXELS, _VIEW_SIDE = 1280 * 720, 2048
# A frame this far from the last on the shortlist shows a new scene, even if no cut led to it.
_NEW_SCENE = 32 * LEVEL
# A change is sudden if it is this many times the second largest of the last few. The largest may be a cut.
_SUDDEN, _RECENT_FRAMES = 2, 8
# For its first two changes, a video is taken to move as a handheld shot does.
_USUAL_CHANGE = 6 * LEVEL
# What comes suddenly and is gone within this time stands out. Only so many such frames are followed at once.
_LONGEST_FLASH_SECONDS, _MOST_FOLLOWED = 1.0, 16
_SHORTEST_STEADY_SECONDS, _SHARE_FOR_STEADY = 2.0, 1 / 4
# A picture is at rest once it has had no large change for this long. A moving pointer is elsewhere by then.
_REST_SECONDS = 0.3


class _Frame(NamedTuple):
    time: float
    pixels: av.VideoFrame
    look: Look


@dataclass
class _Entry:
    time: float
    shot: int
    look: Look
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
        self._looker = Looker()
        self._entries: list[_Entry] = []
        self._previous: _Frame | None = None
        self._recent_changes = deque([_USUAL_CHANGE] * 2 + [0] * (_RECENT_FRAMES - 3), _RECENT_FRAMES)
        self._shot = 0
        # The entry that was last shortlisted or found again, and the latest frame with a large change.
        self._covered: Look | None = None
        self._distinct: Look | None = None
        self._distinct_since = self._steady_due = 0.0
        self._small_change_at = math.inf
        self._distinct_frames = self._listed_frames = 0
        self.has_unlisted_frame = False
        """Whether some frame differs, however slightly, from every one that was shortlisted."""
        self._listed: set[bytes] = set()

    @property
    def distinct_frames(self) -> int:
        """How many views it would take to leave out nothing that the comparison finds new."""
        return max(self._distinct_frames, self._listed_frames)

    def add(self, time: float, pixels: av.VideoFrame) -> None:
        frame, previous = _Frame(time, pixels, self._looker.look_of(pixels)), self._previous
        self._consider(frame, previous or frame)
        self._previous = frame
        # A moving video settles this at its second frame, and a still one repeats its bytes.
        if not (self.has_unlisted_frame or (previous and _is_repeat(pixels, previous.pixels))):
            self.has_unlisted_frame = _digest(self._picture_of(pixels)) not in self._listed

    def _consider(self, frame: _Frame, previous: _Frame) -> None:
        time, _, look = frame
        step, was_at_rest = look.change_from(previous.look), self._is_at_rest(time)
        # What has built up by small steps, such as typing, is judged as it stands before it is wiped away.
        if was_at_rest and (step is Change.LARGE or time - self._small_change_at >= _REST_SECONDS):
            self._cover(previous)
        self._follow_flashes(time, look.sketch)
        distance = math.dist(previous.look.sketch, look.sketch)
        is_sudden = (self._is_sudden(distance) or was_at_rest) and step is Change.LARGE
        self._shot += is_sudden and distance > _NEW_SCENE
        if is_distinct := _change(look, self._distinct) is Change.LARGE:
            self._distinct, self._distinct_since = look, time
        change = _change(look, self._covered)
        if change is Change.NOTHING_NEW:
            self._small_change_at = math.inf
        elif step is Change.SMALL:
            self._small_change_at = min(self._small_change_at, time)
        if change is Change.LARGE:
            drift = math.dist(self._covered.sketch, look.sketch) if self._covered else 0
            is_change = is_sudden or drift > _NEW_SCENE
            if is_change or time >= self._steady_due:
                is_distinct = self._cover(frame, previous.look.sketch if is_change else None)
            self._distinct_frames += is_distinct

    def _is_at_rest(self, time: float) -> bool:
        return self._distinct is not None and time - self._distinct_since >= _REST_SECONDS

    def _cover(self, frame: _Frame, before: bytes | None = None) -> bool:
        """Shortlist a frame, unless it shows nothing that an entry does not. Return whether it was new."""
        self._small_change_at = math.inf
        for known in (self._covered, *(entry.look for entry in reversed(self._entries))):
            if _change(frame.look, known) is Change.NOTHING_NEW:
                self._covered = known
                return False
        self._covered = frame.look
        self._shortlist(
            _Entry(frame.time, self._shot, frame.look, self._view(frame.time, frame.pixels), before)
        )
        return True

    def views(self, end: float) -> list[View]:
        """Return the chosen views, in order of time, once every frame has been added."""
        if self._previous and self._is_at_rest(self._previous.time):
            self._cover(self._previous)
        for entry in self._followed(end):
            # The end of the video cuts a flash off as well as a return to the scene before would.
            entry.detour = max(entry.detour, math.dist(entry.before or entry.look.sketch, entry.look.sketch))
        return [entry.view for entry in self._chosen(self._entries)]

    def _shortlist(self, entry: _Entry) -> None:
        self._steady_due = entry.time + self._steady_seconds
        self._entries.append(entry)
        self._listed_frames += 1
        if len(self._entries) >= 2 * self._max_views + _MOST_FOLLOWED:
            self._entries[:-_MOST_FOLLOWED] = self._chosen(self._entries[:-_MOST_FOLLOWED])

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
        return image_of(self._converter.convert(frame))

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


def _change(look: Look, earlier: Look | None) -> Change:
    return look.change_from(earlier) if earlier else Change.LARGE


def _is_repeat(frame: av.VideoFrame, previous: av.VideoFrame) -> bool:
    if len(frame.planes) != len(previous.planes):
        return False
    return all(bytes(one) == bytes(other) for one, other in zip(frame.planes, previous.planes, strict=True))


def _digest(image: Image.Image) -> bytes:
    return hashlib.sha256(image.tobytes()).digest()
