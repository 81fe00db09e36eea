"""What a file tells its viewer to do with the decoded pixels, and Pillow leaves undone."""

from dataclasses import dataclass
from typing import NamedTuple

from PIL import Image

from shared.formats.pictures.picture import TURNED_BY_READER, Box, Picture, Size

# The numbers are those of ITU-T H.273.
BT709, BT2020, DCI_P3, DISPLAY_P3 = 1, 9, 11, 12
LINEAR, PQ, HLG = 8, 16, 18


class ColourTag(NamedTuple):
    primaries: int
    transfer: int

    @property
    def is_hdr(self) -> bool:
        return self.transfer in (PQ, HLG)

    @property
    def is_wide(self) -> bool:
        return self.primaries in (BT2020, DCI_P3, DISPLAY_P3)

    def needs_converting(self, has_profile: bool) -> bool:
        """A profile describes wide colours better than a tag does, but is not trusted with these curves."""
        return self.is_hdr or self.transfer == LINEAR or (self.is_wide and not has_profile)


@dataclass(frozen=True)
class Display:
    crop_box: Box | None = None
    colour_tag: ColourTag | None = None
    stretched_size: Size | None = None
    """The size at which the pixels are square."""

    def show(self, stored: Image.Image) -> Image.Image:
        """Return the pixels as they are displayed, but for their orientation and their colour profile."""
        image, info = stored, dict(stored.info)
        if self.crop_box:
            image = image.crop(self.crop_box)
        if self.stretched_size and self.stretched_size != image.size:
            picture = Picture(image)
            image = picture.region(picture.box, self.stretched_size)
        if (tag := self.colour_tag) and tag.needs_converting(bool(info.get("icc_profile"))):
            from shared.formats.images import tone_mapping  # It brings numpy, which most files never need.

            image = tone_mapping.to_srgb(image, tag)
            info.pop("icc_profile", None)
        if image is not stored:
            if stored.format in TURNED_BY_READER:
                info.pop("exif", None)
            info.pop("transparency", None)
            image.info = info
        return image
