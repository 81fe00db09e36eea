"""Choose the frames of an animation to judge: every distinct one or, past the limit, the most different."""

import hashlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice

from PIL import Image

from shared.formats.model import Coverage, View, ViewSet
from shared.formats.pixels.picture import Picture
from shared.formats.pixels.views import ViewPlan, flattened
from shared.formats.sampling import Candidate, choose, detour

# A few kilobytes can declare hours of decoding. These allow 8 minutes at 10 frames a second, or 480 frames
# of full HD.
MAX_FRAMES, MAX_TOTAL_PIXELS = 5000, 1_000_000_000

_SKETCH_SIZE = (16, 16)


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
    """Return the indexes of the frames to judge."""
    sketches = [frame.sketch for frame in frames]
    # A frame at either end has one neighbour, which stands in for both.
    padded = [sketches[:2][-1], *sketches, sketches[-2:][0]]
    candidates = [
        Candidate(frame.index, frame.sketch, detour(*padded[position : position + 3]), frame.views)
        for position, frame in enumerate(frames)
    ]
    return {frames[position].index for position in choose(candidates, max_views)}
