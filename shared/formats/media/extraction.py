"""Turns a video or a sound file into views, pieces of sound, and the copy to serve."""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from io import BytesIO
from itertools import islice
from typing import NamedTuple
from zipfile import is_zipfile

import av
from PIL import Image, ImageStat

from shared.formats.media.decoding import Frames, VideoReader
from shared.formats.media.demuxing import ffmpeg_errors
from shared.formats.media.frames import FrameSampler
from shared.formats.media.recording import Recording
from shared.formats.media.serving import must_encode_video, write_copy
from shared.formats.media.sound import listen
from shared.formats.media.stills import stills_of
from shared.formats.media.survey import Unsupported
from shared.formats.media.workload import packets_to_decode
from shared.formats.model import (
    MIB,
    Coverage,
    Extraction,
    Rendition,
    Source,
    Undecodable,
    View,
    ViewSet,
)
from shared.formats.pixels.picture import Picture
from shared.formats.pixels.previews import Preview
from shared.formats.stickers.webm import extract_sticker

# A file is read several times over, and a larger one could not be within the function's timeout.
MAX_JUDGED_BYTES = 4096 * MIB
_UNREADABLE = "its packets are damaged, so they cannot be read or copied"
_TOO_MANY_PIXELS = "more pixels than the limit of 10 minutes of 1080p at 60 frames a second"
# A clip that was cut to the limit runs over it by a frame or an encoder's padding.
_GRACE_SECONDS = 0.5
# A frame whose brightness deviates less than this, of 255, is blank, as at the start of a fade.
_LEAST_POSTER_CONTRAST = 10


class _Watched(NamedTuple):
    views: list[View]
    distinct_frames: int
    has_unlisted_frame: bool = False
    copy: Rendition | None = None


def extract(source: Source) -> Extraction:
    try:
        with ffmpeg_errors(_UNREADABLE):
            return _extract(source)
    except Unsupported as cause:
        stills = _for_moderators(source)
        view_set = ViewSet(stills, len(stills), Coverage.UNSCANNABLE, cause=str(cause))
        return Extraction(view_set, lambda: Rendition(None, source.file_type.content_type, None))
    except Undecodable as damage:
        damage.views = _for_moderators(source)
        raise


def _extract(source: Source) -> Extraction:
    if source.size > MAX_JUDGED_BYTES:
        raise Unsupported(f"it is larger than the limit of {MAX_JUDGED_BYTES // MIB:,} MiB")
    recording = Recording(source)
    if cause := _limit_passed(recording):
        stills, has_sound = _for_moderators(source), recording.sound is not None
        view_set = ViewSet(stills, len(stills), Coverage.UNSCANNABLE, recording.kind, has_sound, cause=cause)
        return Extraction(view_set, partial(_render, recording, stills, None))
    return extract_sticker(recording) or _judged(recording)


def _for_moderators(source: Source) -> list[View]:
    return stills_of(source) if source.is_served else []


def _limit_passed(recording: Recording) -> str | None:
    if recording.seconds > (limit := recording.source.limits.max_video_seconds) + _GRACE_SECONDS:
        return f"it lasts {recording.seconds:.0f} seconds, and the limit is {limit}"
    if recording.has_too_many_pixels:
        if not recording.source.is_served:
            return f"it has {_TOO_MANY_PIXELS}"
        if must_encode_video(recording):
            return f"its video must be converted for browsers, and has {_TOO_MANY_PIXELS}"
    return None


def _judged(recording: Recording) -> Extraction:
    pieces: list[View] = []
    has_sound = False
    # The sound comes first, because hearing it shows whether the copy can keep it as it is.
    if recording.sound:
        recording.reserve_for_sound()
        is_audible, pieces = listen(recording.sound.frames(), recording.source.limits.wants_sound)
        # Screen recorders and GIF converters add a track of silence, which is not worth a transcriber's call.
        has_sound = is_audible or not recording.video
    watched = _watch(recording, recording.video) if recording.video else _Watched([], 0)
    views, total, is_member = watched.views, watched.distinct_frames, not recording.source.is_served
    # A member is not encoded afresh, so it keeps what its edit list hides.
    hides_frames = is_member and bool(recording.video and recording.video.track.has_hidden_part)
    hides_sound = is_member and bool(recording.sound and recording.sound.track.has_hidden_part)
    is_sampled = len(views) < total or watched.has_unlisted_frame or hides_frames
    # Decoding may have shown that the video cannot be copied after all.
    cause = _limit_passed(recording)
    coverage = Coverage.UNSCANNABLE if cause else Coverage.SAMPLED if is_sampled else Coverage.COMPLETE
    view_set = ViewSet(
        views,
        total,
        coverage,
        recording.kind,
        has_sound=has_sound,
        sound=pieces if has_sound else (),
        sampled_video=is_sampled,
        has_sound_file=has_sound and total <= 1,
        drops_parts=recording.drops_tracks or (is_member and _ends_in_an_archive(recording.source)),
        cause=cause,
        unchecked=frozenset(["sound"] if hides_sound else []),
    )
    return Extraction(view_set, partial(_render, recording, views, watched.copy))


def _ends_in_an_archive(source: Source) -> bool:
    with source.open() as file:
        return is_zipfile(file)


def _watch(recording: Recording, video: VideoReader) -> _Watched:
    """Decode the video for its views. One that must be encoded gets its copy from the same decoding."""
    recording.reserve_for_decoding()
    if recording.source.is_served and must_encode_video(recording):
        # If there can be no copy, the views are still wanted, since they may reject the file.
        with suppress(Undecodable, av.FFmpegError):
            sampler = _new_sampler(recording)
            copy = write_copy(recording, _shown_to(sampler, video.frames()))
            return _Watched(
                sampler.views(recording.seconds), sampler.distinct_frames, sampler.has_unlisted_frame, copy
            )
        recording.reserve_for_decoding()
    wanted = packets_to_decode(video.track.groups, video.track.pixels)
    watched = _sample(recording, video.frames(wanted))
    return watched if all(wanted) else watched._replace(has_unlisted_frame=True)


def _sample(recording: Recording, frames: Frames) -> _Watched:
    sampler = _new_sampler(recording)
    for time, frame in frames:
        sampler.add(time, frame)
    return _Watched(sampler.views(recording.seconds), sampler.distinct_frames, sampler.has_unlisted_frame)


def _new_sampler(recording: Recording) -> FrameSampler:
    return FrameSampler(recording.appearance, recording.seconds, recording.source.limits.max_video_views)


def _shown_to(sampler: FrameSampler, frames: Frames) -> Frames:
    for time, frame in frames:
        sampler.add(time, frame)
        yield time, frame


@ffmpeg_errors(_UNREADABLE)
def _render(recording: Recording, views: Sequence[View], copy: Rendition | None) -> Rendition:
    if not recording.video:
        return write_copy(recording)
    views = views or _sample(recording, islice(recording.video.frames(), 1)).views
    return Preview(Picture(_poster(views))).added_to(copy or write_copy(recording))


def _poster(views: Sequence[View]) -> Image.Image:
    """Return the first view that is not blank. So a poster is always a frame that was judged."""
    images = [view.content for view in views if isinstance(view.content, bytes)]
    for content in images:
        image = Image.open(BytesIO(content))
        if ImageStat.Stat(image.convert("L")).stddev[0] >= _LEAST_POSTER_CONTRAST:
            return image
    return Image.open(BytesIO(images[0]))
