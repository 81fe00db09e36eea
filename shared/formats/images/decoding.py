"""The one gate that every image passes: a list of decoders, the limits, then a reservation of memory."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from io import BytesIO

import pillow_heif
from PIL import AvifImagePlugin, IcoImagePlugin, Image, ImageFile, PngImagePlugin

from shared.formats import images
from shared.formats.images import animations, avif, jpeg_ending, jxl, tiff
from shared.formats.images.parts import Removed, Stripped
from shared.formats.images.stripping import gif, jpeg, png, webp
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
from shared.formats.pixels.colour_tags import ColourTag
from shared.formats.pixels.display import Display
from shared.formats.pixels.picture import Size, scaled
from shared.formats.pixels.previews import scale_for_thumbnail
from shared.formats.pixels.profiles import MAX_PROFILE_BYTES, read_profile
from shared.formats.pixels.views import is_within_view_limits, scale_for_judging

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
    images.JXL: Decoder("JXL", 20),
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
    is_unscannable: bool
    """Whether the decoder would give only a part of it: a TIFF's preview, a JPEG XL's first frame."""
    display: Display
    pages: list[tiff.Page]
    """Only a TIFF has any."""
    removed: Removed | None
    """What the stripped copy lacks."""

    def play(self) -> Iterator[Image.Image]:
        """Decode each frame in turn, as a viewer shows it. A frame is valid only until the next is taken."""
        if self.stripped and self.file_type == images.GIF:
            yield from gif.play_gif(self.stripped)
        elif self.stripped and _is_apng(self.image):
            yield from map(self.display.show, png.play_png(self.stripped))
        else:
            for index in range(self.frames):
                with decoder_errors():
                    if self.frames > 1:  # A HEIC opens at its primary picture, which need not be the first.
                        self.image.seek(index)
                    self.image.load()
                yield self.display.show(self.image)


def open_image(source: Source, least_scale: Callable[[Size], float] | None = None) -> Opened:
    """Open an image, and reserve the memory and the time to decode it.

    A format that is served stripped is decoded from its stripped copy, which is what a viewer gets.
    `least_scale` says how far a JPEG may be shrunk as it is decoded, if it is not for views.
    """
    file_type, limits, decoder = source.file_type, source.limits, DECODERS[source.file_type]
    stripped = decoder.strip(source.content) if decoder.strip else None
    content = stripped.content if stripped else source.content
    # Some readers allocate, decode or refuse as they open, so what the file declares is checked first.
    for declared in [stripped.size] if stripped else _declared_sizes(content, file_type):
        _check_size(declared, file_type, limits)
        if file_type == images.ICO and max(declared) > MAX_ICON_SIDE:
            raise Undecodable(f"it is an icon of over {MAX_ICON_SIDE:,} px")

    image = _open_as(file_type, content)
    with decoder_errors():
        # Further pictures in a HEIC or an icon are no animation, and are neither judged nor served.
        frames = getattr(image, "n_frames", 1) if file_type == images.AVIF else 1
    size, frames = image.size, stripped.frames if stripped else frames
    pages = tiff.list_pages(image) if file_type == images.TIFF else []
    for shown in [size, *(page.shown_size for page in pages)]:
        _check_size(shown, file_type, limits)
    is_own_view = stripped is not None and _is_own_view(image, stripped)
    if file_type == images.JPEG:
        scale = scale_for_thumbnail(size) if is_own_view else scale_for_judging(size) * _DRAFT_TOLERANCE
        image.draft(None, scaled(size, least_scale(size) if least_scale else scale))

    is_only_a_preview = file_type == images.TIFF and not pages
    is_unscannable = is_only_a_preview or (file_type == images.JXL and getattr(image, "is_animated", False))
    if stripped:
        display = Display(colour_tag=stripped.colour_tag)
    else:
        display = Display(stretched_size=pages[0].shown_size) if pages else _display(image, content, frames)
    kept = content if stripped else None
    removed = stripped.removed if stripped else None
    opened = Opened(
        image, file_type, kept, size, frames, is_own_view, is_unscannable, display, pages, removed
    )
    _reserve(source, opened, stripped.passes if stripped else 1)
    if stripped and stripped.lacked_end:
        # Finding the end takes decoding, so it waits for the reservation.
        closed = jpeg_ending.without_trailer(content, size)
        tail = content[len(closed) - len(jpeg.END_MARKER) : -len(jpeg.END_MARKER)] + stripped.removed.tail
        return replace(opened, stripped=closed, removed=replace(stripped.removed, tail=tail))
    return opened


def _check_size(size: Size, file_type: FileType, limits: Limits) -> None:
    width, height = size
    is_phone_photo = file_type == images.JPEG and width * height <= limits.max_jpeg_pixels
    if width * height > limits.max_image_pixels and not is_phone_photo:
        raise ImageTooLarge(
            f"The image is {width} x {height}, which is {width * height:,} pixels;"
            f" the limit is {limits.max_image_pixels:,}."
        )
    if max(size) > MAX_SIDE:
        raise Undecodable(f"a side is longer than {MAX_SIDE:,} px")


def _open_as(file_type: FileType, content: bytes) -> ImageFile.ImageFile:
    if file_type == images.PNG:
        return png.open_png(content)
    if file_type == images.AVIF:
        content = avif.with_alpha_size(content)
    if file_type == images.JXL:
        import pylibjxl  # It brings numpy, which most files never need.

        pylibjxl.register_pillow()
    return _open(content, DECODERS[file_type].name)


def _open(content: bytes, decoder_name: str) -> ImageFile.ImageFile:
    with decoder_errors():
        return Image.open(BytesIO(content), formats=[decoder_name])


def _display(image: ImageFile.ImageFile, content: bytes, frames: int) -> Display:
    if image.format == "AVIF":
        properties = avif.properties_of(content, is_animated=frames > 1)
        return Display(avif.crop_box(properties, image.size), avif.colour_tag(properties))
    if image.format == "JXL":
        return Display(colour_tag=jxl.colour_tag(content))
    # libheif crops a HEIC itself.
    if tag := image.info.get("nclx_profile"):
        return Display(colour_tag=ColourTag(tag["color_primaries"], tag["transfer_characteristics"]))
    return Display()


def _is_own_view(image: ImageFile.ImageFile, stripped: Stripped) -> bool:
    """Tell whether a classifier can take this file as it is: an upright sRGB JPEG within its limits."""
    if not (stripped.is_common_jpeg and image.mode == "RGB") or "exif" in image.info or stripped.lacked_end:
        return False
    profile = read_profile(image.info.get("icc_profile"), "RGB")
    return not (profile and profile.transform) and is_within_view_limits(image.size, len(stripped.content))


def _reserve(source: Source, opened: Opened, passes: int) -> None:
    image, decoder = opened.image, DECODERS[opened.file_type]
    stored_pixels = opened.size[0] * opened.size[1]
    decoded_pixels = max((page.decoded_pixels for page in opened.pages), default=image.width * image.height)
    coefficients = round(stored_pixels * 2 * _samples_per_pixel(image)) if passes > 1 else 0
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


def _samples_per_pixel(image: ImageFile.ImageFile) -> float:
    """Count a JPEG's channels, each by its resolution. The usual one has colour at a quarter, so 1.5."""
    samples: list[int] = [across * down for _, across, down, _ in getattr(image, "layer", ())]
    return sum(samples) / max(1, *samples)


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
