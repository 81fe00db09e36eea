"""Turn any picture into views that Content Safety takes, and that cover all a viewer may see."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from io import BytesIO

from PIL import Image

from shared.formats.model import View
from shared.formats.pixels.picture import Box, Picture, Size, scaled, size_of

# Content Safety's limits. Its documentation allows 7,200 px, but its API description only 2,048.
SHORTEST_SIDE, LONGEST_SIDE, MAX_VIEW_BYTES = 50, 2048, 4_000_000

_LONGEST_UNTILED_SHAPE = 2.5  # A phone's screen is about 2.2 to 1, and should cost one call.
_TILE_BREADTH = 1080  # A phone's screenshot stays at its own size, so its text stays legible.
_LEAST_OVERLAP = 1 / 8  # Of a tile.
_LARGEST_WITH_FULL_COLOUR = 512  # JPEG's usual halving of colour detail would blur a smaller picture.
_QUALITIES = (85, 60, 30)  # Only noise needs more than the first.


def is_within_view_limits(size: Size, length: int) -> bool:
    return min(size) >= SHORTEST_SIDE and max(size) <= LONGEST_SIDE and length <= MAX_VIEW_BYTES


def scale_for_judging(size: Size) -> float:
    """Return how far a picture may be shrunk without losing detail that a classifier could use."""
    if max(size) > _LONGEST_UNTILED_SHAPE * min(size):
        return min(1, _TILE_BREADTH / min(size))
    return min(1, LONGEST_SIDE / max(size))


@dataclass(frozen=True)
class _Area:
    name: str
    box: Box
    transparent: bool
    rows_read: int = 0
    """How many of its first rows need not be read for words, since other views show them better."""


class ViewPlan:
    """The views that a picture needs: the whole and, if it is long, tiles; each in every look it can have."""

    def __init__(self, picture: Picture, max_views: int) -> None:
        self._picture = picture
        self._two_colourings = bool(picture.profile and picture.profile.drastic)
        for boxes in _tilings(picture.size, max_views):
            # A wide picture's lines can be longer than a tile, so it is read as a whole too.
            is_tall = bool(boxes) and picture.size[1] > picture.size[0]
            self._areas = [_Area("", picture.box, picture.transparent, picture.size[1] if is_tall else 0)]
            for number, box in enumerate(boxes, 1):
                rows_read = _rows_read_in(boxes[number - 2], box) if is_tall and number > 1 else 0
                self._areas.append(_Area(f"tile {number}", box, picture.transparent_within(box), rows_read))
            if len(self) <= max_views:
                break

    def __len__(self) -> int:
        return sum(1 + area.transparent for area in self._areas) * (1 + self._two_colourings)

    def views(self, name: str = "") -> Iterator[View]:
        """Encode each view in turn. `name` tells which frame or page the picture is."""
        for area in self._areas:
            size = size_of(area.box)
            image = self._picture.region(area.box, scaled(size, min(1, LONGEST_SIDE / max(size))))
            label = f"{name} {area.name}".strip() or "image"
            for colouring, coloured in self._colourings(image):
                for backdrop in ("white", "black") if area.transparent else ("",):
                    look = flattened(coloured, backdrop) if backdrop else coloured
                    on_backdrop = backdrop and f" on {backdrop}"
                    yield View(label + on_backdrop + colouring, encode(look), _left_to_read(look, area))

    def _colourings(self, image: Image.Image) -> Iterator[tuple[str, Image.Image]]:
        profile = self._picture.profile
        yield "", profile.to_srgb(image) if profile else image
        if self._two_colourings:
            yield " without its colour profile", image


def flattened(image: Image.Image, backdrop: str) -> Image.Image:
    flat = Image.new("RGB", image.size, backdrop)
    flat.paste(image, mask=image if image.mode in ("RGBA", "LA") else None)
    return flat


def _tilings(size: Size, max_views: int) -> Iterator[list[Box]]:
    """Yield the ways to tile a picture, from the widest overlap to the least. Only a long one has tiles."""
    length, breadth = max(size), min(size)
    tile = math.floor(LONGEST_SIDE / scale_for_judging(size))
    if length <= _LONGEST_UNTILED_SHAPE * breadth or length <= tile:
        yield []
        return

    def count_with(overlap: float) -> int:
        return math.ceil((length - overlap) / (tile - overlap))

    fewest = count_with(tile * _LEAST_OVERLAP)
    # With this overlap, a square as broad as the picture is whole in some tile, wherever it lies.
    ideal = count_with(breadth)
    for count in range(max(fewest, min(ideal, max_views)), fewest - 1, -1):
        starts = [(length - tile) * index // (count - 1) for index in range(count)]
        if size[1] > size[0]:
            yield [(0, start, breadth, start + tile) for start in starts]
        else:
            yield [(start, 0, start + tile, breadth) for start in starts]


def _rows_read_in(above: Box, tile: Box) -> int:
    """Return the overlap of two tiles, less enough for a line that the upper one cuts to be whole."""
    return max(0, above[3] - tile[1] - math.ceil(size_of(tile)[1] * _LEAST_OVERLAP))


def _left_to_read(image: Image.Image, area: _Area) -> list[bytes] | None:
    if not (top := image.height * area.rows_read // size_of(area.box)[1]):
        return None
    return [encode(image.crop((0, top, *image.size)))] if top < image.height else []


def encode(image: Image.Image) -> bytes:
    image = _large_enough(image if image.mode == "RGB" else image.convert("RGB"))
    colour_detail = "4:4:4" if max(image.size) <= _LARGEST_WITH_FULL_COLOUR else "4:2:0"
    for quality in _QUALITIES:
        output = BytesIO()
        image.save(output, "JPEG", quality=quality, subsampling=colour_detail, comment=b"")
        if output.tell() <= MAX_VIEW_BYTES:
            break
    return output.getvalue()


def _large_enough(image: Image.Image) -> Image.Image:
    """Enlarge a small picture as far as its length allows, and pad what is still missing."""
    if min(image.size) >= SHORTEST_SIDE:
        return image
    factor = min(math.ceil(SHORTEST_SIDE / min(image.size)), LONGEST_SIDE // max(image.size))
    image = image.resize(scaled(image.size, factor), Image.Resampling.NEAREST)
    padded = Image.new("RGB", (max(image.width, SHORTEST_SIDE), max(image.height, SHORTEST_SIDE)), "grey")
    padded.paste(image, ((padded.width - image.width) // 2, (padded.height - image.height) // 2))
    return padded
