"""ICC profiles: keep what describes colour, drop what describes people and devices, and convert to sRGB."""

import struct
from dataclasses import dataclass
from functools import lru_cache
from io import BytesIO
from itertools import chain, product

from PIL import Image, ImageChops, ImageCms

MAX_PROFILE_BYTES = 4 * 1024**2  # Press profiles, the largest in use, are under 3 MB.

_SPACES = {b"RGB ": "RGB", b"GRAY": "L", b"CMYK": "CMYK"}
_HEADER_BYTES = 128
_WHITE_POINT_TAGS = (b"wtpt", b"chad")
# A profile may describe its colours in several ways that disagree, and viewers differ in which they
# believe. Only the first complete description is kept, so that all of them see what was judged.
_DESCRIPTIONS = (
    (b"rXYZ", b"gXYZ", b"bXYZ", b"rTRC", b"gTRC", b"bTRC"),
    (b"A2B0",),
    (b"kTRC",),
)
_NAME = b"desc" + struct.pack(">4xI", 7) + b"Colour\0" + bytes(78)  # The standard requires one.

_UNNOTICEABLE_CHANGE = 2  # Of 255, in any channel.
_DRASTIC_CHANGE = 80  # Of 255, in brightness. Display P3 and Adobe RGB stay well under it.


@dataclass(frozen=True)
class Profile:
    content: bytes
    """The cleaned profile, to put in a served copy."""
    transform: ImageCms.ImageCmsTransform | None
    """None when the profile is sRGB in effect."""
    drastic: bool
    """A viewer that ignores the profile may see another picture."""

    def to_srgb(self, image: Image.Image) -> Image.Image:
        if self.transform is None:
            return image
        if not image.has_transparency_data:
            return self.transform.apply(image)
        converted = self.transform.apply(image.convert(self.transform.input_mode))
        converted.putalpha(image.getchannel("A"))
        return converted


def read_profile(content: bytes | None, mode: str) -> Profile | None:
    """Read a profile for pixels of the mode "RGB", "L" or "CMYK". Return None if it does not fit."""
    if not content or len(content) > MAX_PROFILE_BYTES or _SPACES.get(content[16:20]) != mode:
        return None
    try:
        return _load(_cleaned(content), mode)
    except (ValueError, OSError, struct.error, ImageCms.PyCMSError):
        return None


def _cleaned(content: bytes) -> bytes:
    (count,) = struct.unpack_from(">I", content, _HEADER_BYTES)
    table = content[_HEADER_BYTES + 4 :][: 12 * count]
    places = {name: slice(start, start + size) for name, start, size in struct.iter_unpack(">4sII", table)}
    description = next((names for names in _DESCRIPTIONS if set(names) <= places.keys()), None)
    if description is None:
        raise ValueError("the profile describes no colours")
    tags = {name: content[places[name]] for name in (*_WHITE_POINT_TAGS, *description) if name in places}
    tags[b"desc"] = _NAME

    index, body = struct.pack(">I", len(tags)), b""
    body_start = _HEADER_BYTES + 4 + 12 * len(tags)
    for name, value in tags.items():
        index += struct.pack(">4sII", name, body_start + len(body), len(value))
        body += value + bytes(-len(value) % 4)
    # Of the header, only the version, class, colour spaces and illuminant stay: no date, maker or model.
    header = struct.pack(
        ">I4x16s12x4s28x12s48x", body_start + len(body), content[8:24], b"acsp", content[68:80]
    )
    return header + index + body


@lru_cache(maxsize=8)
def _load(content: bytes, mode: str) -> Profile:
    source = ImageCms.ImageCmsProfile(BytesIO(content))
    transform = ImageCms.buildTransform(source, ImageCms.createProfile("sRGB"), mode, "RGB")
    chart = _colour_chart(mode)
    ignored, applied = chart.convert("RGB"), transform.apply(chart)
    noticeable = max(ImageChops.difference(ignored, applied).tobytes()) > _UNNOTICEABLE_CHANGE
    brightness_change = max(ImageChops.difference(ignored.convert("L"), applied.convert("L")).tobytes())
    # A look-up table could change only the colours that the chart lacks, so it is always applied.
    needed = noticeable or b"A2B0" in content
    return Profile(content, transform if needed else None, brightness_change > _DRASTIC_CHANGE)


def _colour_chart(mode: str) -> Image.Image:
    """Draw every grey, and a grid of colours."""
    channels = Image.getmodebands(mode)
    colours = [*((level,) * channels for level in range(256)), *product(range(0, 256, 51), repeat=channels)]
    return Image.frombytes(mode, (len(colours), 1), bytes(chain.from_iterable(colours)))
