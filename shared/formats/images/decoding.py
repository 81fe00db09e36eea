"""The one gate that every image passes: a list of decoders, the limits, then a reservation of memory."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from io import BytesIO

import pillow_heif
from PIL import AvifImagePlugin, ExifTags, IcoImagePlugin, Image, ImageFile, PngImagePlugin

from shared.formats import images
from shared.formats.images import animations
from shared.formats.images.containers import gif, jpeg, png, webp
from shared.formats.images.containers.parts import Stripped
from shared.formats.model import (
    HEAD_BYTES,
    MIB,
    FileType,
    ImageTooLarge,
    Limits,
    Source,
    Undecodable,
    decoder_errors,
)
from shared.formats.pictures.picture import Size, scaled
from shared.formats.pictures.previews import scale_for_thumbnail
from shared.formats.pictures.profiles import MAX_PROFILE_BYTES, read_profile
from shared.formats.pictures.views import is_within_view_limits, scale_for_judging

# An embedded thumbnail need not match its picture, so none may stand in for it.
pillow_heif.register_heif_opener(thumbnails=False, depth_images=False, aux_images=False)
# The limit is a setting, and is checked here.
Image.MAX_IMAGE_PIXELS = None
PngImagePlugin.MAX_TEXT_CHUNK = MAX_PROFILE_BYTES
# Left alone, it starts a thread for each core of the machine that hosts the instance.
AvifImagePlugin.DEFAULT_MAX_THREADS = 2
# glibc may keep a freed block of up to 32 MiB. Larger ones go straight back to the system.
Image.core.set_block_size(64 * MIB)  # type: ignore[attr-defined]

MAX_SIDE = 1_000_000  # libpng's own limit. Every row has a cost, however narrow.
MAX_ICON_SIDE = 1024  # Pillow decodes an icon as it opens it, before any memory is reserved.
# One decode may take what the costliest common format, HEIC, takes at the default limit of pixels.
_MOST_BYTES_PER_PIXEL, _DEFAULT_MAX_PIXELS = 10, 120_000_000
_WORKING_BYTES_PER_PIXEL, _MOST_WORKING_BYTES = 12, 64 * MIB  # For the views, whatever the format.
_TURNING_WEBP_BYTES_PER_PIXEL = 16  # For the lossless encoder.
# Sets the deadline, with room to spare for the slowest case, which is encoding an animated AVIF.
_SLOWEST_PIXELS_A_SECOND = 1_000_000
# A JPEG shrinks almost for free, but only by halves: better a view a little small than a full decode.
_DRAFT_TOLERANCE = 0.7
_SIZE_PROPERTY = re.compile(rb"\x14ispe\0\0\0\0(....)(....)", re.DOTALL)  # Of HEIC and AVIF.


@dataclass(frozen=True)
class Decoder:
    name: str
    bytes_per_pixel: int
    """The peak while decoding and making the copy to serve."""
    strip: Callable[[bytes], Stripped] | None = None
    """Without one, the copy to serve is encoded afresh from the pixels."""
    bytes_per_animated_pixel: int = 0
    """An animation also needs the frame before, the frame to restore, and the copy being compared."""


DECODERS = {
    images.JPEG: Decoder("JPEG", 4, jpeg.strip_jpeg),
    images.PNG: Decoder("PNG", 4, png.strip_png, 28),
    images.GIF: Decoder("GIF", 20, gif.strip_gif, 24),
    images.WEBP: Decoder("WEBP", 20, webp.strip_webp, 32),
    images.AVIF: Decoder("AVIF", 20, None, 80),
    images.HEIC: Decoder("HEIF", 10),
    images.TIFF: Decoder("TIFF", 10),
    images.BMP: Decoder("BMP", 10),
    images.ICO: Decoder("ICO", 10),
}


@dataclass(frozen=True)
class Opened:
    """An image whose header has been read. Its pixels are decoded by `play`."""

    image: ImageFile.ImageFile
    file_type: FileType
    stripped: bytes | None
    """The file without its metadata, for a format that is served that way."""
    size: Size
    """The size as stored. A JPEG's `image` may be smaller."""
    frames: int
    is_own_view: bool
    is_camera_raw: bool

    def play(self) -> Iterator[Image.Image]:
        """Decode each frame in turn, as a viewer shows it. A frame is valid only until the next is taken."""
        if self.stripped and self.file_type == images.GIF:
            yield from gif.play_gif(self.stripped)
        elif self.stripped and _is_apng(self.image):
            yield from png.play_png(self.stripped)
        else:
            for index in range(self.frames):
                with decoder_errors():
                    if self.frames > 1:  # A HEIC opens at its primary picture, which need not be the first.
                        self.image.seek(index)
                    self.image.load()
                yield self.image


def open_image(source: Source) -> Opened:
    """Open an image, and reserve the memory and the time to decode it.

    A format that is served stripped is decoded from its stripped copy, which is what a viewer gets.
    """
    file_type, limits, decoder = source.file_type, source.limits, DECODERS[source.file_type]
    stripped = decoder.strip(source.content) if decoder.strip else None
    content = stripped.content if stripped else source.content
    # Some readers allocate, decode or refuse as they open, so what the file declares is checked first.
    for declared in [stripped.size] if stripped else _declared_sizes(content, file_type):
        _check_size(declared, limits)
        if file_type == images.ICO and max(declared) > MAX_ICON_SIDE:
            raise Undecodable("too large for an icon")

    image = png.open_png(content) if file_type == images.PNG else _open(content, decoder.name)
    with decoder_errors():
        # Further pictures in a TIFF, HEIC or icon are no animation, and are neither judged nor served.
        frames = getattr(image, "n_frames", 1) if file_type == images.AVIF else 1
        tiff_tags = dict(image.getexif()) if file_type == images.TIFF else {}
    size, frames = image.size, stripped.frames if stripped else frames
    _check_size(size, limits)
    is_own_view = stripped is not None and _is_own_view(image, stripped)
    if file_type == images.JPEG:
        scale = scale_for_thumbnail(size) if is_own_view else scale_for_judging(size) * _DRAFT_TOLERANCE
        image.draft(None, scaled(size, scale))

    # DNG and its kin are TIFFs that start with a preview. Serving only that would lose the photo.
    is_camera_raw = bool(_number(tiff_tags, ExifTags.Base.NewSubfileType) & 1)
    opened = Opened(image, file_type, content if stripped else None, size, frames, is_own_view, is_camera_raw)
    # A TIFF's tile is decoded whole, and may be declared far larger than the picture.
    tile = _number(tiff_tags, ExifTags.Base.TileWidth) * _number(tiff_tags, ExifTags.Base.TileLength)
    _reserve(source, opened, max(image.width * image.height, tile), stripped.passes if stripped else 1)
    return opened


def _check_size(size: Size, limits: Limits) -> None:
    width, height = size
    if width * height > limits.max_image_pixels:
        raise ImageTooLarge(
            f"The image is {width} x {height}, which is {width * height:,} pixels;"
            f" the limit is {limits.max_image_pixels:,}."
        )
    if max(size) > MAX_SIDE:
        raise Undecodable("a side is too long")


def _open(content: bytes, decoder_name: str) -> ImageFile.ImageFile:
    with decoder_errors():
        return Image.open(BytesIO(content), formats=[decoder_name])


def _number(tags: dict[int, object], tag: int) -> int:
    value = tags.get(tag, 0)
    if not isinstance(value, int):
        raise Undecodable(f"TIFF tag {tag} is not a number")
    return value


def _is_own_view(image: ImageFile.ImageFile, stripped: Stripped) -> bool:
    """Tell whether a classifier can take this file as it is: an upright sRGB JPEG within its limits."""
    if not (stripped.is_common_jpeg and image.mode == "RGB") or "exif" in image.info:
        return False
    profile = read_profile(image.info.get("icc_profile"), "RGB")
    return not (profile and profile.transform) and is_within_view_limits(image.size, len(stripped.content))


def _reserve(source: Source, opened: Opened, decoded_pixels: int, passes: int) -> None:
    image, decoder = opened.image, DECODERS[opened.file_type]
    stored_pixels = opened.size[0] * opened.size[1]
    coefficients = stored_pixels * 2 * len(image.getbands()) if passes > 1 else 0
    animated = opened.frames > 1 or _is_apng(image)
    per_pixel = decoder.bytes_per_animated_pixel if animated else decoder.bytes_per_pixel
    if opened.file_type == images.WEBP and "exif" in image.info:
        per_pixel += _TURNING_WEBP_BYTES_PER_PIXEL
    memory = coefficients + decoded_pixels * per_pixel
    if memory > _MOST_BYTES_PER_PIXEL * max(source.limits.max_image_pixels, _DEFAULT_MAX_PIXELS):
        raise Undecodable("decoding it would take more memory than an instance has")
    working = min(stored_pixels * _WORKING_BYTES_PER_PIXEL, _MOST_WORKING_BYTES)
    source.allowance.reserve_memory(memory + working)
    played = 1 if animations.too_long(opened.size, opened.frames) else opened.frames
    source.allowance.extend_deadline(played * stored_pixels / _SLOWEST_PIXELS_A_SECOND)


def _is_apng(image: ImageFile.ImageFile) -> bool:
    """Tell an APNG from a PNG, even one of a single frame, which need not fill its canvas."""
    return image.get_format_mimetype() == "image/apng"


def _declared_sizes(content: bytes, file_type: FileType) -> Iterator[Size]:
    if file_type in (images.AVIF, images.HEIC):
        for width, height in _SIZE_PROPERTY.findall(content[:HEAD_BYTES]):
            yield int.from_bytes(width), int.from_bytes(height)
    elif file_type == images.ICO:
        # An icon's directory says 256 px at most, but the picture it points at may be of any size.
        with decoder_errors():
            picture = content[IcoImagePlugin.IcoFile(BytesIO(content)).entry[0].offset :]
        if picture.startswith(b"\x89PNG"):
            yield png.strip_png(picture).size
        else:
            width, height_with_mask = _open(picture, "DIB").size
            yield width, height_with_mask // 2
