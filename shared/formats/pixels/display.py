"""What a file tells its viewer to do with the decoded pixels, and Pillow leaves undone."""

from dataclasses import dataclass

from PIL import Image

from shared.formats.pixels.colour_tags import ColourTag
from shared.formats.pixels.picture import TURNED_BY_READER, Box, Picture, Size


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
            from shared.formats.pixels import tone_mapping  # It brings numpy, which most files never need.

            image = tone_mapping.to_srgb(image, tag)
            info.pop("icc_profile", None)
        if image is not stored:
            if stored.format in TURNED_BY_READER:
                info.pop("exif", None)
            info.pop("transparency", None)
            image.info = info
        return image
