"""Makes an SVG self-contained. The renderer opens any path that it finds, so none may reach it."""

import base64
import binascii
import hashlib
import re
from dataclasses import dataclass, replace
from io import BytesIO
from itertools import islice
from urllib.parse import unquote_to_bytes
from xml.etree.ElementTree import Element, tostring

from shared.formats import images, svg
from shared.formats.images.cleaning import drops_parts
from shared.formats.images.decoding import open_image
from shared.formats.images.encoding import JPEG_QUALITY
from shared.formats.model import HEAD_BYTES, FileType, ImageTooLarge, Source, Undecodable, View
from shared.formats.pixels.picture import Picture, Size, scaled
from shared.formats.pixels.views import ViewPlan, scale_for_judging
from shared.formats.svg import markup
from shared.formats.svg.active_content import has_own_font, remove_active_content
from shared.formats.text import as_text

MAX_NESTED_DRAWINGS = 20  # Each may expand its own entities, or hold further ones.

# The renderer tries an unknown id as a file's name, so one that could lead to another folder is dropped.
_OWN_ELEMENT = re.compile(r"#[^/\\]+")
_PICTURE_ELEMENTS = (markup.NAMESPACE + "image", markup.NAMESPACE + "feImage")


@dataclass(frozen=True)
class _Embedded:
    address: str
    size: Size | None = None
    """The size of a raster picture before it was shrunk."""


class DrawingParts:
    """What a drawing holds besides its shapes: text, and embedded pictures, which may be drawings too."""

    def __init__(self, source: Source) -> None:
        self.text = self.tooltips = ""
        self.views: list[View] = []
        """Each embedded picture is judged by itself too, since the drawing may shrink it or cover it."""
        self.total_views = 0
        self.hashes: list[str] = []
        self.cause: str | None = None
        """Says, for people, why it cannot be drawn in full."""
        self.drops_parts = self.has_own_font = False
        self._source = source
        self._pixels_left = source.limits.max_image_pixels
        self._embedded: dict[str, _Embedded | None] = {}
        self._pictures = self._drawings = 0

    def take_from(self, root: Element) -> None:
        """Note a drawing's contents. Leave it no reference but to its own elements and checked pictures."""
        self.text += markup.text_in(root)
        if markup.has_html(root):
            self.cause = self.cause or "a part of it is HTML, which cannot be drawn"
        if not self._source.is_served:
            # A member stays an SVG, so its reader also gets its tooltips and its fonts.
            self.tooltips += "".join(f"\n{each.text or ''}" for each in root.iter(markup.NAMESPACE + "title"))
            self.drops_parts |= remove_active_content(root)
            self.has_own_font |= has_own_font(root)
        for element in root.iter():
            # A plain `href` overrides `xlink:href`, and sorts before it.
            names = sorted(name for name in element.attrib if name.rpartition("}")[2] == "href")
            addresses = [element.attrib.pop(name).strip() for name in names]
            address = addresses[0] if addresses else ""
            if _OWN_ELEMENT.fullmatch(address):
                element.set("href", address)
            elif element.tag in _PICTURE_ELEMENTS and address[:5].lower() == "data:":
                self._embed(element, address)

    def _embed(self, element: Element, address: str) -> None:
        if address not in self._embedded:
            try:
                self._embedded[address] = self._read(content_of(address))
            except (Undecodable, ImageTooLarge):
                self._embedded[address] = None
                self.cause = self.cause or "a picture in it is damaged, too large, or of an unknown kind"
        if embedded := self._embedded[address]:
            element.set("href", embedded.address)
            if embedded.size and not element.attrib.keys() & {"width", "height"}:
                element.attrib |= {"width": str(embedded.size[0]), "height": str(embedded.size[1])}

    def _read(self, content: bytes) -> _Embedded:
        self.hashes.append(hashlib.sha256(content).hexdigest() if content else "")
        if file_type := images.FORMAT.recognise(content[:HEAD_BYTES]):
            return self._read_picture(content, file_type)
        self._drawings += 1
        if not svg.recognise(content[:HEAD_BYTES]) or self._drawings > MAX_NESTED_DRAWINGS:
            raise Undecodable("an embedded file is no picture, or one drawing too many")
        root = markup.parse(as_text(content))
        self.take_from(root)
        return _Embedded(address_of(svg.SVG, tostring(root)))

    def _read_picture(self, content: bytes, file_type: FileType) -> _Embedded:
        """Decode a picture within the limits, and give the renderer a plain copy in its place."""
        limits = replace(self._source.limits, max_image_pixels=self._pixels_left, max_jpeg_pixels=0)
        source = Source(content, file_type, len(content), limits, self._source.allowance)
        opened = open_image(source)
        if not self._source.is_served:
            self.drops_parts |= drops_parts(source, opened)
            if opened.frames > 1 or len(opened.pages) > 1:
                self.cause = self.cause or "a picture in it has further frames or pages, which are not judged"
        self._pixels_left -= opened.size[0] * opened.size[1]
        picture = Picture(next(opened.play()))
        plan, self._pictures = ViewPlan(picture, limits.max_views), self._pictures + 1
        room = limits.max_total_views - len(self.views)
        self.views += islice(plan.views(f"picture {self._pictures}"), room)
        self.total_views += len(plan)

        image = picture.region(picture.box, scaled(picture.size, scale_for_judging(picture.size)))
        image = picture.profile.to_srgb(image) if picture.profile else image
        image = image.convert("RGBA" if picture.transparent else "RGB")
        image.info, output = {}, BytesIO()
        if file_type == images.JPEG:
            image.save(output, "JPEG", quality=JPEG_QUALITY)
            return _Embedded(address_of(images.JPEG, output.getvalue()), picture.turned(opened.size))
        image.save(output, "PNG", compress_level=1)
        return _Embedded(address_of(images.PNG, output.getvalue()), picture.size)


def content_of(address: str) -> bytes:
    header, _, escaped = address.partition(",")
    content = unquote_to_bytes(escaped)
    if not header.rstrip().lower().endswith("base64"):
        return content
    try:
        return base64.b64decode(content + b"==")  # Browsers do not insist on padding.
    except binascii.Error as error:
        raise Undecodable("an embedded picture is not valid base64") from error


def address_of(file_type: FileType, content: bytes) -> str:
    return f"data:{file_type.content_type};base64,{base64.b64encode(content).decode()}"
