"""Choose the frames of an animation to judge: every distinct one or, past the limit, the most different."""

import hashlib
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice

from PIL import Image

from shared.formats.model import Coverage, View, ViewSet
from shared.formats.pictures.picture import Picture
from shared.formats.pictures.views import ViewPlan, flattened

# A few kilobytes can declare hours of decoding. These allow 8 minutes at 10 frames a second, or 480 frames
# of full HD.
MAX_FRAMES, MAX_TOTAL_PIXELS = 5000, 1_000_000_000

_SKETCH_SIZE = (16, 16)
_SHARE_FOR_FLASHES = 1 / 4


@dataclass(frozen=True)
class _Frame:
    index: int
    views: int
    sketch: bytes


def too_long(size: tuple[int, int], frames: int) -> bool:
    return frames > MAX_FRAMES or frames * size[0] * size[1] > MAX_TOTAL_PIXELS


def sample_frames(play: Callable[[], Iterator[Image.Image]], max_views: int) -> tuple[ViewSet, list[int]]:
    """Return the views of the chosen frames, and every frame's duration in milliseconds.

    The animation is played twice, to compare and then to encode, so that one frame is held at a time.
    """
    distinct: dict[bytes, _Frame] = {}
    durations = []
    for index, image in enumerate(play()):
        durations.append(image.info.get("duration", 0))
        digest = hashlib.sha256(image.convert("RGBA").tobytes()).digest()
        if digest not in distinct:
            picture = Picture(image)
            distinct[digest] = _Frame(index, len(ViewPlan(picture, max_views)), _sketch(picture))

    chosen = _choose(list(distinct.values()), max_views)
    views: list[View] = []
    for index, image in enumerate(islice(play(), max(chosen) + 1)):
        if index in chosen:
            views += islice(ViewPlan(Picture(image), max_views).views(f"frame {index + 1}"), max_views)

    total = sum(frame.views for frame in distinct.values())
    if any(frame.views > max_views for frame in distinct.values()):
        coverage = Coverage.PARTLY_CHECKED
    else:
        coverage = Coverage.COMPLETE if len(views) == total else Coverage.SAMPLED
    return ViewSet(views, total, coverage), durations


def _sketch(picture: Picture) -> bytes:
    small = picture.region(picture.box, _SKETCH_SIZE)
    if picture.profile:
        small = picture.profile.to_srgb(small)
    return flattened(small, "white").tobytes() + flattened(small, "black").tobytes()


def _choose(frames: list[_Frame], max_views: int) -> set[int]:
    if sum(frame.views for frame in frames) <= max_views:
        return {frame.index for frame in frames}
    chosen: set[int] = set()
    for frame in _most_different_first(frames, flashes=int(max_views * _SHARE_FOR_FLASHES)):
        if chosen and frame.views > max_views:
            break
        chosen.add(frame.index)
        max_views -= frame.views
    return chosen


def _most_different_first(frames: list[_Frame], flashes: int) -> Iterator[_Frame]:
    """Yield the first frame, and then by turns a flash and the frame least like any so far.

    The second kind covers the scenes. The first catches an odd frame even among many scenes.
    """
    by_flash = sorted(range(1, len(frames)), key=lambda position: -_detour(frames, position))[:flashes]
    distances = dict.fromkeys(range(len(frames)), math.inf)
    position, flash_next = 0, True
    while True:
        yield frames[position]
        del distances[position]
        if not distances:
            return
        for other, distance in distances.items():
            distances[other] = min(distance, math.dist(frames[position].sketch, frames[other].sketch))
        by_flash = [flash for flash in by_flash if flash in distances]
        position = by_flash[0] if flash_next and by_flash else max(distances, key=distances.__getitem__)
        flash_next = not flash_next


def _detour(frames: list[_Frame], position: int) -> float:
    """Measure how far a frame lies off the way between its neighbours. Smooth motion and cuts give little."""
    before, frame = frames[position - 1].sketch, frames[position].sketch
    after = frames[position + 1].sketch if position + 1 < len(frames) else before
    return math.dist(before, frame) + math.dist(frame, after) - math.dist(before, after)
