"""Finds the samples of a fragmented MP4, which has a small index before each few seconds of them."""

from collections.abc import Iterable, Iterator
from itertools import accumulate, pairwise

from shared.formats.images.boxes import PlacedBox, Readable
from shared.formats.images.movie_boxes import MAX_SAMPLES, children
from shared.formats.images.parts import unpack
from shared.formats.images.ranges import Range
from shared.formats.model import MIB, Undecodable

# The flags of a `tfhd` box, which heads one track's part of a fragment.
_HAS_BASE, _HAS_DESCRIPTION, _HAS_USUAL_DURATION, _HAS_USUAL_SIZE, _BASE_IS_FRAGMENT = 1, 2, 8, 0x10, 0x20000
# Those of a `trun` box, which lists samples that follow each other. Each of the last four adds a column.
_HAS_OFFSET, _HAS_FIRST_FLAGS, _HAS_DURATIONS, _HAS_SIZES, _COLUMNS = 1, 4, 0x100, 0x200, 0xF00
_LARGEST_BOX = 8 * MIB


def sample_runs(
    data: Readable, movie: PlacedBox, fragments: Iterable[PlacedBox]
) -> Iterator[tuple[int, list[Range]]]:
    """Yield the places of each run of samples, after the id of their track."""
    usual_sizes: dict[int, int] = dict(
        unpack(">4xI8xI", defaults)
        for extension in children(data, movie)
        if extension.name == b"mvex"
        for defaults in _payloads(data, extension, b"trex")
    )
    samples_left = MAX_SAMPLES
    for fragment in fragments:
        position = fragment.start
        for part in (box for box in children(data, fragment) if box.name == b"traf"):
            header = next(_payloads(data, part, b"tfhd"), b"")
            flags, track = unpack(">II", header)
            if flags & _HAS_BASE:
                (position,) = unpack(">8xQ", header)
            elif flags & _BASE_IS_FRAGMENT:
                position = fragment.start
            base, usual_size = position, usual_sizes.get(track, 0)
            if flags & _HAS_USUAL_SIZE:
                skipped = 8 * (flags & _HAS_BASE) + 4 * _count(flags, _HAS_DESCRIPTION | _HAS_USUAL_DURATION)
                (usual_size,) = unpack(">I", header, 8 + skipped)
            for run in _payloads(data, part, b"trun"):
                flags, count = unpack(">II", run)
                if (samples_left := samples_left - count) < 0:
                    raise Undecodable("its fragments have too many samples")
                if flags & _HAS_OFFSET:
                    position = base + unpack(">8xi", run)[0]
                if position < 0:
                    raise Undecodable("a fragment points outside the file")
                edges = list(accumulate(_sizes(run, flags, count, usual_size), initial=position))
                position = edges[-1]
                yield track, list(pairwise(edges))


def _sizes(run: bytes, flags: int, count: int, usual_size: int) -> Iterable[int]:
    if not flags & _HAS_SIZES:
        return [usual_size] * count
    columns = _count(flags, _COLUMNS)
    table = unpack(f">{count * columns}I", run, 8 + 4 * _count(flags, _HAS_OFFSET | _HAS_FIRST_FLAGS))
    return table[_count(flags, _HAS_DURATIONS) :: columns]


def _count(flags: int, among: int) -> int:
    return (flags & among).bit_count()


def _payloads(data: Readable, parent: PlacedBox, name: bytes) -> Iterator[bytes]:
    for box in children(data, parent):
        if box.name == name:
            yield bytes(data[box.body : min(box.end, box.body + _LARGEST_BOX)])
