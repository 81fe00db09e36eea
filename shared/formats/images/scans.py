"""A TIFF of several pages, such as a scan or a fax. Every page is judged, and it is served as a PDF."""

import zlib
from collections.abc import Iterable
from io import BytesIO
from itertools import islice
from typing import Any

from PIL import Image
from PIL.PdfParser import PdfDict, PdfName, PdfParser

from shared.formats.images.encoding import JPEG_QUALITY, LONGEST_JPEG_SIDE
from shared.formats.images.tiff import Page, load_page
from shared.formats.model import Coverage, Extraction, Rendition, Source, View, ViewSet
from shared.formats.pdf import PDF
from shared.formats.pixels.display import Display
from shared.formats.pixels.picture import Picture
from shared.formats.pixels.previews import Preview
from shared.formats.pixels.views import ViewPlan, flattened

# Sets the deadline, with room to spare. A page is decoded twice, so that only one is held at a time.
_SLOWEST_PIXELS_A_SECOND = 5_000_000
_POINTS_PER_INCH, _LONGEST_PAGE_POINTS = 72, 14_400  # Acrobat shows no longer page.


def extract_pages(image: Image.Image, pages: list[Page], source: Source) -> Extraction:
    limit = source.limits.max_total_views
    source.allowance.extend_deadline(sum(page.decoded_pixels for page in pages) / _SLOWEST_PIXELS_A_SECOND)
    views: list[View] = []
    previews: list[Preview] = []
    total = len(pages)
    for number, page in enumerate(pages, 1):
        if len(views) >= limit:
            break
        picture = Picture(Display(stretched_size=page.shown_size).show(load_page(image, page)))
        plan = ViewPlan(picture, limit)
        views += islice(plan.views(f"page {number}"), limit - len(views))
        total += len(plan) - 1
        previews = previews or [Preview(picture)]
        del picture, plan

    def render() -> Rendition:
        content = _write_pdf(pages, (load_page(image, page) for page in pages))
        return previews[0].added_to(Rendition(content, PDF.content_type, PDF.extension, converted=True))

    coverage = Coverage.COMPLETE if len(views) == total else Coverage.PARTLY_CHECKED
    return Extraction(ViewSet(views, total, coverage, kind=PDF.kind), render)


def _write_pdf(pages: list[Page], images: Iterable[Image.Image]) -> bytes:
    """Write one picture on each page. Pillow's own PDF plug-in would give them all one resolution."""
    output = BytesIO()
    pdf = PdfParser(f=output, mode="w+b")
    pdf.start_writing()
    pdf.write_header()
    pdf.write_comment("\xe2\xe3\xcf\xd3")  # By custom, this tells other programs that the file is binary.
    pdf.pages += [pdf.next_object_id(0) for _ in pages]
    pdf.write_catalog()
    for reference, page, image in zip(pdf.pages, pages, images, strict=True):
        scale = min(_POINTS_PER_INCH / page.dpi, _LONGEST_PAGE_POINTS / max(page.shown_size))
        width, height = (max(1, round(side * scale, 2)) for side in page.shown_size)
        pdf.write_page(
            reference,
            MediaBox=[0, 0, width, height],
            Resources=PdfDict(XObject=PdfDict(Scan=pdf.write_obj(None, **_picture_object(image)))),
            Contents=pdf.write_obj(None, stream=b"%.2f 0 0 %.2f 0 0 cm /Scan Do" % (width, height)),
        )
    pdf.write_xref_and_trailer()
    return output.getvalue()


def _picture_object(image: Image.Image) -> dict[str, Any]:
    """Keep black and white exactly, and make a JPEG in sRGB of anything else."""
    if image.mode != "1":
        picture = Picture(image)
        image = picture.region(picture.box, picture.size)
        image = picture.profile.to_srgb(image) if picture.profile else image
        image = image if image.mode in ("L", "RGB") else flattened(image, "white")
    if image.mode == "1" or max(image.size) > LONGEST_JPEG_SIDE:
        stream, compression = zlib.compress(image.tobytes()), "FlateDecode"
    else:
        output = BytesIO()
        image.save(output, "JPEG", quality=JPEG_QUALITY, comment=b"", xmp=b"")
        stream, compression = output.getvalue(), "DCTDecode"
    return {
        "stream": stream,
        "Subtype": PdfName("Image"),
        "Width": image.width,
        "Height": image.height,
        "ColorSpace": PdfName("DeviceRGB" if image.mode == "RGB" else "DeviceGray"),
        "BitsPerComponent": 1 if image.mode == "1" else 8,
        "Filter": PdfName(compression),
    }
