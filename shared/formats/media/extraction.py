"""Turns a video or a sound file into views, pieces of sound, and the copy to serve."""

from collections.abc import Iterable, Sequence
from functools import partial
from io import BytesIO
from itertools import islice

import av
from PIL import Image, ImageStat

from shared.formats.media.demuxing import ffmpeg_errors
from shared.formats.media.frames import FrameSampler
from shared.formats.media.recording import Recording
from shared.formats.media.serving import write_copy
from shared.formats.media.sound import listen
from shared.formats.media.survey import Unsupported
from shared.formats.model import (
    MAX_STREAMED_BYTES,
    MIB,
    Coverage,
    Extraction,
    Rendition,
    Source,
    View,
    ViewSet,
)
from shared.formats.pictures.picture import Picture
from shared.formats.pictures.previews import Preview

# A clip that was cut to the limit runs over it by a frame or an encoder's padding.
_GRACE_SECONDS = 0.5
# A frame whose brightness deviates less than this, of 255, is blank, as at the start of a fade.
_LEAST_POSTER_CONTRAST = 10


@ffmpeg_errors()
def extract(source: Source) -> Extraction:
    if source.size > MAX_STREAMED_BYTES:
        return _left_unchanged(source, f"it is larger than {MAX_STREAMED_BYTES // MIB} MiB")
    try:
        recording = Recording(source)
    except Unsupported:
        return _left_unchanged(source, "its codec, its frame size or its number of packets is not supported")
    if cause := _limit_passed(recording):
        has_sound = recording.sound is not None
        view_set = ViewSet((), 0, Coverage.UNSCANNABLE, recording.kind, has_sound, cause=cause)
    else:
        view_set = _judged(recording)
    return Extraction(view_set, partial(_render, recording, view_set.views))


def _left_unchanged(source: Source, cause: str) -> Extraction:
    return Extraction.without_views(Coverage.UNSCANNABLE, source.file_type.content_type, cause=cause)


def _limit_passed(recording: Recording) -> str | None:
    if recording.seconds > (limit := recording.source.limits.max_video_seconds) + _GRACE_SECONDS:
        return f"it lasts {recording.seconds:.0f} seconds, and the limit is {limit}"
    return "its frames have too many pixels in all" if recording.has_too_many_pixels else None


def _judged(recording: Recording) -> ViewSet:
    views: list[View] = []
    pieces: list[View] = []
    total, has_sound = 0, False
    if recording.video:
        recording.reserve_for_decoding()
        views, total = _sample(recording, recording.video.frames())
    if recording.sound:
        recording.reserve_for_sound()
        is_audible, pieces = listen(recording.sound.frames(), recording.source.limits.wants_sound)
        # Screen recorders and GIF converters add a track of silence, which is not worth a transcriber's call.
        has_sound = is_audible or not recording.video
    is_sampled = len(views) < total
    coverage = Coverage.SAMPLED if is_sampled else Coverage.COMPLETE
    return ViewSet(
        views,
        total,
        coverage,
        recording.kind,
        has_sound=has_sound,
        sound=pieces if has_sound else (),
        sampled_video=is_sampled,
        drops_parts=recording.drops_tracks,
    )


def _sample(recording: Recording, frames: Iterable[tuple[float, av.VideoFrame]]) -> tuple[list[View], int]:
    """Return the views of the chosen frames, and how many frames are distinct."""
    sampler = FrameSampler(recording.appearance, recording.seconds, recording.source.limits.max_video_views)
    for time, frame in frames:
        sampler.add(time, frame)
    return sampler.views(recording.seconds), sampler.distinct_frames


@ffmpeg_errors()
def _render(recording: Recording, views: Sequence[View]) -> Rendition:
    if not recording.video:
        return write_copy(recording)
    views = views or _sample(recording, islice(recording.video.frames(), 1))[0]
    return Preview(Picture(_poster(views))).added_to(write_copy(recording))


def _poster(views: Sequence[View]) -> Image.Image:
    """Return the first view that is not blank. So a poster is always a frame that was judged."""
    images = [view.content for view in views if isinstance(view.content, bytes)]
    for content in images:
        image = Image.open(BytesIO(content))
        if ImageStat.Stat(image.convert("L")).stddev[0] >= _LEAST_POSTER_CONTRAST:
            return image
    return Image.open(BytesIO(images[0]))
