"""Removes the metadata of a video or a sound file, and keeps its container and its codecs."""

import shutil
from collections.abc import Sequence
from contextlib import suppress

import av

from shared.formats.cleaning import UNCHANGED
from shared.formats.media import extraction
from shared.formats.media.blanking import blank_movie
from shared.formats.media.demuxing import open_media
from shared.formats.media.serving import write_tracks_as_they_are
from shared.formats.media.survey import Unsupported, moving_pictures, survey
from shared.formats.model import MIB, Cleaned, Coverage, Source, Undecodable

_MUXERS = {
    **{".mp4": "mp4", ".m4a": "mp4", ".mov": "mov", ".3gp": "3gp", ".webm": "webm", ".mkv": "matroska"},
    **{".avi": "avi", ".ogg": "ogg", ".mp3": "mp3", ".aac": "adts", ".wav": "wav", ".flac": "flac"},
    **{".amr": "amr", ".caf": "caf", ".aiff": "aiff"},
    **{".flv": "flv", ".asf": "asf", ".mpg": "vob", ".ts": "mpegts"},
}
_MOVIE_MUXERS = ("mp4", "mov", "3gp")
# This sets the deadline. A file of many small packets is the slowest.
_COPIED_BYTES_A_SECOND = MIB // 2


def clean(source: Source) -> Cleaned:
    if source.room <= 0:
        return UNCHANGED
    source.allowance.extend_deadline(source.size / _COPIED_BYTES_A_SECOND)
    muxer = _MUXERS[source.file_type.extension]
    is_movie = muxer in _MOVIE_MUXERS
    # A movie that a moderator approves keeps all its video and sound, even what FFmpeg would skip.
    if not (is_movie and source.is_served):
        if (indexes := _tracks_to_keep(source, is_movie)) and _remuxed(source, indexes, muxer):
            return _result(source, is_stripped=True)
        if not source.is_served and _is_judged(source):
            return Cleaned(is_stripped=False, failure="its tracks cannot be copied without its metadata")
    if not is_movie or source.size > source.room:
        return UNCHANGED
    with source.open() as original, source.open_copy("w+b") as copy:
        shutil.copyfileobj(original, copy)
        is_stripped = blank_movie(copy, source.size)
    return _result(source, is_stripped)


def _tracks_to_keep(source: Source, is_movie: bool) -> list[int]:
    """Return the tracks that are judged, or else all video and sound. A movie is then blanked instead."""
    with suppress(Unsupported, Undecodable, av.FFmpegError):
        found = survey(source)
        return [track.index for track in (found.video, found.sound) if track]
    if not is_movie:
        with suppress(Undecodable), open_media(source) as file:
            return [each.index for each in (*moving_pictures(file), *file.streams.audio)]
    return []


def _remuxed(source: Source, indexes: Sequence[int], muxer: str) -> bool:
    # QuickTime takes the codecs that MP4 lacks, and Matroska those that WebM does.
    for each in (muxer, *{"mp4": ["mov"], "3gp": ["mp4"], "webm": ["matroska"]}.get(muxer, [])):
        # PyAV raises ValueError for a codec that it, or the muxer, does not know.
        with suppress(av.FFmpegError, Undecodable, ValueError):
            if write_tracks_as_they_are(source, indexes, each):
                return True
    # What was written would share a container's room.
    source.open_copy("w+b").close()
    return False


def _is_judged(source: Source) -> bool:
    with suppress(Undecodable):
        return extraction.extract(source).view_set.coverage in (Coverage.COMPLETE, Coverage.SAMPLED)
    return False


def _result(source: Source, is_stripped: bool) -> Cleaned:
    with source.open() as original, source.open_copy("rb") as copy:
        while (chunk := original.read(MIB)) == copy.read(MIB):
            if not chunk:
                return Cleaned(None, is_stripped)
    return Cleaned(source.copy, is_stripped)
