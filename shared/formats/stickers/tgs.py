"""Has ThorVG draw a .tgs sticker. What turns out to be no sticker is judged as the gzip file that it is."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pkgutil import resolve_name

from PIL import Image

from shared.formats.archives import sequential
from shared.formats.model import Cleaned, Coverage, Extraction, Source, Undecodable
from shared.formats.pixels.picture import Size
from shared.formats.stickers.animation import as_animation, collected
from shared.formats.stickers.lottie import Lottie, read_lottie

# Telegram allows 3 s. Past 4 s the frames come less often, down to 10 a second.
MAX_SECONDS, _MOST_FRAMES, _MOST_FRAMES_A_SECOND, _LONGEST_SIDE = 12, 120, 30, 512
_LACKS_PARTS = "it has a picture or a text inside it, which a sticker may not have and which is not drawn"


def extract(source: Source) -> Extraction:
    with source.open() as file:
        lottie = read_lottie(file)
    if lottie and source.is_served:
        return _drawn(lottie, source)
    # A member is served as it is, so whoever unpacks it can read its JSON too.
    packed: Extraction = resolve_name(sequential.FORMAT.extractor)(_as_gzip(source))
    if lottie is None:
        return packed
    return replace(packed, view_set=packed.view_set.joined(_drawn(lottie, source).view_set))


def clean(source: Source) -> Cleaned:
    cleaned: Cleaned = resolve_name(str(sequential.FORMAT.cleaner))(_as_gzip(source))
    return cleaned


def _as_gzip(source: Source) -> Source:
    return replace(source, file_type=sequential.GZIP)


def _drawn(lottie: Lottie, source: Source) -> Extraction:
    seconds = lottie.frames / lottie.rate
    shown, cause = min(seconds, MAX_SECONDS), _LACKS_PARTS if lottie.lacks_parts else None
    count = max(1, min(_MOST_FRAMES, math.floor(shown * min(lottie.rate, _MOST_FRAMES_A_SECOND))))
    if seconds > MAX_SECONDS:
        count, cause = 2, f"it is a sticker that lasts {seconds:,.0f} seconds, and the limit is {MAX_SECONDS}"
    scale = min(1, _LONGEST_SIDE / max(lottie.width, lottie.height))
    width, height = (max(1, round(side * scale)) for side in (lottie.width, lottie.height))
    times = [shown * number / count for number in range(count + 1)]
    frames = collected(_frames(lottie, (width, height), times[:-1]), count * width * height, source)
    if not any(frame.getbbox() for frame in frames):
        cause = cause or "it is a sticker that shows nothing, or only what cannot be drawn"
    found = as_animation(frames, times, source)
    if cause is None:
        return found
    view_set = replace(found.view_set, coverage=Coverage.UNSCANNABLE, cause=cause)
    # A drawing that lacks a part is no copy of it, so once approved it is served as it came.
    return Extraction(view_set, Extraction.without_views(Coverage.UNSCANNABLE).render)


def _frames(lottie: Lottie, size: Size, times: Sequence[float]) -> Iterator[Image.Image]:
    # A gzip file that turns out to be no sticker needs no renderer.
    import thorvg_cython as thorvg  # type: ignore[import-untyped]

    with thorvg.Engine(threads=0):
        animation = thorvg.Animation()
        picture = animation.get_picture()
        canvas = thorvg.SwCanvas(*size, thorvg.Colorspace.ABGR8888S, engine_option=0)
        try:
            if picture.load_data(lottie.content, "lot") != thorvg.Result.SUCCESS:
                raise Undecodable("it is a sticker whose animation is damaged")
            picture.set_size(*size)
            canvas.add(picture)
            for time in times:
                animation.set_frame(time * lottie.rate)
                canvas.update()
                canvas.draw(clear=True)
                canvas.sync()
                yield Image.frombytes("RGBA", size, bytes(canvas))
        finally:
            # The engine must outlast all that it has made.
            del canvas, picture, animation
