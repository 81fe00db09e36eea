"""Choose which frames of an animation or a video to judge, when there are too many to judge them all."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import cycle

_SHARE_FOR_FLASHES = 1 / 4


@dataclass(frozen=True)
class Candidate:
    time: float
    """In any unit."""
    sketch: bytes
    """The frame at a few hundred pixels, for comparing it with others."""
    detour: float
    """How much it stands out from the frames around it, as `detour` measures that."""
    views: int = 1
    shot: int = 0
    """Frames with no cut between them have the same number."""


def detour(before: bytes, sketch: bytes, after: bytes) -> float:
    """Measure how far a frame lies off the way between two others. Smooth motion and cuts give little."""
    return math.dist(before, sketch) + math.dist(sketch, after) - math.dist(before, after)


def choose(candidates: Sequence[Candidate], max_views: int, steady: int = 0) -> list[int]:
    """Return the positions of the candidates to judge, in order. Up to `steady` are chosen by time alone."""
    if sum(candidate.views for candidate in candidates) <= max_views:
        return list(range(len(candidates)))
    chosen: list[int] = []
    for position in _most_telling_first(candidates, int(max_views * _SHARE_FOR_FLASHES), steady):
        if chosen and candidates[position].views > max_views:
            break
        chosen.append(position)
        max_views -= candidates[position].views
    return sorted(chosen)


def _most_telling_first(candidates: Sequence[Candidate], flashes: int, steady: int) -> Iterator[int]:
    """Yield the first frame, then by turns a flash, the frame least like any so far, and a steady one.

    The second kind covers the scenes. The first catches an odd frame even among many scenes.
    """
    by_detour = sorted(range(1, len(candidates)), key=lambda position: -candidates[position].detour)[:flashes]
    # From each frame that is left to the nearest that is taken.
    distances = dict.fromkeys(range(len(candidates)), math.inf)
    intervals = distances.copy()
    turns = cycle(("flash", "scene", "steady") if steady else ("flash", "scene"))
    position, shots_taken = 0, set()
    while True:
        yield position
        taken = candidates[position]
        shots_taken.add(taken.shot)
        del distances[position], intervals[position]
        if not distances:
            return
        for other in distances:
            distances[other] = min(distances[other], math.dist(taken.sketch, candidates[other].sketch))
            intervals[other] = min(intervals[other], abs(taken.time - candidates[other].time))
        by_detour = [flash for flash in by_detour if flash in distances]
        turn = next(turns)
        if turn == "flash" and by_detour:
            position = by_detour[0]
        elif turn == "steady" and steady:
            position, steady = max(intervals, key=intervals.__getitem__), steady - 1
        else:
            in_new_shots = [other for other in distances if candidates[other].shot not in shots_taken]
            position = max(in_new_shots or distances, key=distances.__getitem__)
