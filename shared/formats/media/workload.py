"""Chooses which packets of a video to decode, so that even the longest ends within the function's timeout.

The choice follows from the packets' sizes and never from a clock, so a file always gives the same views.
"""

from collections.abc import Sequence
from dataclasses import dataclass

# Two heavy files share an instance's one core, and each has its sound and its copy to see to as well.
MAX_DECODING_SECONDS = 480
# What one core takes to decode H.264, and to compare each frame with the last.
_SECONDS_FOR_A_FRAME, _PIXELS_A_SECOND, _BYTES_A_SECOND = 0.0007, 1.5e9, 5e6
_SHARE_FOR_KEYFRAMES = 1 / 3
# This keeps the groups few in a video that has nothing but keyframes.
_SHORTEST_GROUP = 12


@dataclass(slots=True)
class Group:
    """A keyframe, and the packets that cannot be decoded without it."""

    keyframe_bytes: int
    packets: int = 1
    other_bytes: int = 0
    largest_other: int = 0

    @property
    def is_long_enough(self) -> bool:
        return self.packets >= _SHORTEST_GROUP

    @property
    def surprise(self) -> float:
        """How far its largest change stands out. Whatever comes into the picture takes bytes to describe."""
        return self.largest_other - self.other_bytes / self.packets

    def add(self, size: int) -> None:
        self.packets += 1
        self.other_bytes += size
        self.largest_other = max(self.largest_other, size)


def packets_to_decode(groups: Sequence[Group], pixels: int) -> bytes:
    """Return a byte for each packet, which is 1 if it is to be decoded. That is all of them, as a rule.

    Past the limit it is keyframes from the whole length, and the groups with the most surprising changes.
    """

    def seconds(packets: int, size: int) -> float:
        return packets * (_SECONDS_FOR_A_FRAME + pixels / _PIXELS_A_SECOND) + size / _BYTES_A_SECOND

    for_keyframe = [seconds(1, group.keyframe_bytes) for group in groups]
    for_rest = [seconds(group.packets - 1, group.other_bytes) for group in groups]
    if sum(for_keyframe) + sum(for_rest) <= MAX_DECODING_SECONDS:
        return b"\1" * sum(group.packets for group in groups)

    step = 1 + int(sum(for_keyframe) / (MAX_DECODING_SECONDS * _SHARE_FOR_KEYFRAMES))
    counts = [int(number % step == 0) for number in range(len(groups))]
    left = MAX_DECODING_SECONDS - sum(for_keyframe[::step])
    for number in sorted(range(len(groups)), key=lambda each: -groups[each].surprise):
        cost = for_rest[number] + (0 if counts[number] else for_keyframe[number])
        if cost <= left:
            counts[number], left = groups[number].packets, left - cost
    return b"".join(
        (b"\1" * count).ljust(group.packets, b"\0") for count, group in zip(counts, groups, strict=True)
    )
