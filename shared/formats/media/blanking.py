"""Overwrites the metadata of an MP4 or a QuickTime file in place. It needs no decoder, and no whole file."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice, pairwise
from typing import IO

from shared.formats.images.boxes import PlacedBox, placed_boxes
from shared.formats.images.movie_boxes import (
    MovieTrack,
    blank_box,
    blank_descriptions,
    tracks_in,
    zero,
)
from shared.formats.images.parts import MAX_PARTS
from shared.formats.images.ranges import Range, gaps_between
from shared.formats.media.fragments import sample_runs
from shared.formats.model import Undecodable

_NEEDED = (b"ftyp", b"moov", b"mdat", b"moof", b"mfra", b"sidx", b"styp")
_PLAYED = (b"vide", b"soun")
# For each codec: where its header gives the size of a unit's length, how a unit's first byte gives its type,
# the types that carry notes, and a first byte that decoders pass over.
_UNITS = {b"avcC": (4, 0, 0x1F, (6,), 31), b"hvcC": (21, 1, 0x3F, (39, 40), 56 << 1)}
_MOST_UNITS_IN_A_FRAME = 64


class _OnDisk:
    """A file that is read and written by slices."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file

    def __getitem__(self, place: slice, /) -> bytes:
        self._file.seek(place.start)
        return self._file.read(max(0, place.stop - place.start))

    def __setitem__(self, place: slice, content: bytes, /) -> None:
        self._file.seek(place.start)
        self._file.write(content)


def blank_movie(file: IO[bytes], size: int) -> bool:
    """Return whether the file is now known to hold no metadata."""
    data = _OnDisk(file)
    boxes = list(islice(placed_boxes(data, 0, size), MAX_PARTS))
    movies = [box for box in boxes if box.name == b"moov"]
    # Without its index, a timed track of positions cannot be told from the frames around it.
    is_stripped = bool(movies) and boxes[-1].end == size
    # A fragment whose index is cut short has no samples left.
    boxes = [box._replace(name=b"free") if box.name == b"moof" and box.is_cut_short else box for box in boxes]
    for box in boxes:
        if box.name not in _NEEDED:
            blank_box(data, box)
    for movie in movies:
        try:
            is_whole = blank_descriptions(data, movie) and not movie.is_cut_short and len(movies) == 1
            is_stripped &= _blank_samples(data, movie, boxes, size, is_whole)
        except Undecodable:
            is_stripped = False
    return is_stripped


def _blank_samples(
    data: _OnDisk, movie: PlacedBox, boxes: list[PlacedBox], size: int, is_whole: bool
) -> bool:
    """Overwrite all but the video and the sound. Dashcams write positions between them, outside any track."""
    tracks = list(tracks_in(data, movie))
    played = [track for track in tracks if track.handler in _PLAYED]
    if not (is_whole and played):
        for track in tracks:
            if track.handler and track.handler not in _PLAYED:
                _blank_track(data, track, size)
        return False
    starts = sorted({size, *(start for track in tracks for start in track.chunk_starts())})
    following = dict(pairwise(starts))
    kept: list[Range] = []
    for track in played:
        # In QuickTime's older index of sound, a sample's size says nothing of its bytes.
        if track.table(b"stsz")[4:8] == (1).to_bytes(4):
            kept += ((start, following.get(start, start)) for start in track.chunk_starts())
        else:
            kept += ((chunk[0][0], chunk[-1][1]) for chunk in track.chunks() if chunk)
            _blank_notes(data, track.table(b"stsd"), chain.from_iterable(track.chunks()), size)
    fragments = [box for box in boxes if box.name == b"moof"]
    descriptions = {track.id: track.table(b"stsd") for track in played}
    for track_id, samples in sample_runs(data, movie, _blanked(data, fragments)):
        if samples and track_id in descriptions:
            kept.append((samples[0][0], samples[-1][1]))
            _blank_notes(data, descriptions[track_id], samples, size)
    kept += ((box.start, box.body if box.name == b"mdat" else box.end) for box in boxes)
    for start, end in gaps_between(kept, 0, boxes[-1].end):
        zero(data, start, end)
    # A fragment's part may be found from the end of another track's, so there each track has to stay.
    for track in tracks:
        if track.handler not in _PLAYED and not fragments:
            blank_box(data, track.box)
    return True


def _blanked(data: _OnDisk, fragments: Iterable[PlacedBox]) -> Iterator[PlacedBox]:
    for fragment in fragments:
        if not blank_descriptions(data, fragment):
            raise Undecodable("the index of a fragment is damaged")
        yield fragment


def _blank_track(data: _OnDisk, track: MovieTrack, size: int) -> None:
    """Overwrite the samples that a track's own index lists, if that can be read."""
    with suppress(Undecodable):
        others = gaps_between(((chunk[0][0], chunk[-1][1]) for chunk in track.chunks() if chunk), 0, size)
        for start, end in gaps_between(others, 0, size):
            zero(data, start, end)


def _blank_notes(data: _OnDisk, description: bytes, samples: Iterable[Range], size: int) -> None:
    """Overwrite the units of H.264 and HEVC in which a device writes about itself."""
    if not (name := next((name for name in _UNITS if name in description), None)):
        return
    place, shift, mask, notes, ignored = _UNITS[name]
    width = (int.from_bytes(description.partition(name)[2][place : place + 1]) & 3) + 1
    for start, end in samples:
        for _ in range(_MOST_UNITS_IN_A_FRAME):
            if start + width >= min(end, size):
                break
            header = data[start : start + width + 1]
            body, start = start + width, start + width + int.from_bytes(header[:width])
            if header[-1] >> shift & mask in notes and body + 2 < start <= end:
                filler = bytes([ignored, 1]).ljust(start - body, b"\xff")
                data[body:start] = filler[: size - body]
