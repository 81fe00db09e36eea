"""Judges a sticker's frames as those of any animation, and encodes them as WebP."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from io import BytesIO
from itertools import pairwise

from PIL import Image

from shared.formats.images import WEBP, animations
from shared.formats.model import Extraction, Rendition, Source
from shared.formats.pixels.picture import Picture
from shared.formats.pixels.previews import Preview

# All the frames are held in memory. Telegram allows 3 s of 512 x 512, which is 24 million at 30 a second.
MAX_TOTAL_PIXELS, MAX_FRAMES = 64_000_000, 1000
_HAS_ALPHA = 0x10
_BYTES_PER_PIXEL, _PIXELS_A_SECOND = 4, 1_000_000
# With `kmax` at 0 the encoder tries each frame only as a change to the last, which halves its work.
_WEBP_OPTIONS = {"quality": 80, "method": 1, "kmin": 0, "kmax": 0, "loop": 0, "background": (0, 0, 0, 0)}


def collected(frames: Iterable[Image.Image], total_pixels: int, source: Source) -> list[Image.Image]:
    """Draw the frames. Each earns its time only once it is finished, so one that hangs is stopped soon."""
    source.allowance.reserve_memory(total_pixels * _BYTES_PER_PIXEL)
    drawn = []
    for frame in frames:
        drawn.append(frame)
        source.allowance.extend_deadline(frame.width * frame.height / _PIXELS_A_SECOND)
    return drawn


def as_animation(frames: Sequence[Image.Image], times: Sequence[float], source: Source) -> Extraction:
    """`times` has the second at which each frame appears, and then the end."""
    view_set, _ = animations.sample_frames(lambda: iter(frames), source.limits.max_views)

    def render() -> Rendition:
        first, *rest = frames
        durations = [max(1, round(1000 * end) - round(1000 * start)) for start, end in pairwise(times)]
        output = BytesIO()
        first.save(output, "WEBP", save_all=True, append_images=rest, duration=durations, **_WEBP_OPTIONS)
        rendition = Rendition(
            _declaring_alpha(output.getvalue()),
            WEBP.content_type,
            WEBP.extension,
            inline=True,
            converted=True,
            width=first.width,
            height=first.height,
            is_animated=any(frame != first for frame in rest),
        )
        # Many stickers grow out of nothing.
        return Preview(Picture(next((frame for frame in frames if frame.getbbox()), first))).added_to(
            rendition
        )

    return Extraction(replace(view_set, kind="image"), render)


def _declaring_alpha(webp: bytes) -> bytes:
    """Set the flag that the encoder omits if it can crop each frame to an opaque rectangle."""
    if webp[12:16] != b"VP8X":
        return webp
    return webp[:20] + bytes([webp[20] | _HAS_ALPHA]) + webp[21:]
