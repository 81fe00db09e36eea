"""A TIFF of several pages is judged page by page and served as a PDF. A fax keeps its shape."""

from dataclasses import replace
from io import BytesIO

import pypdfium2 as pdfium
import pytest
from PIL import Image, ImageDraw, TiffImagePlugin

from shared.formats.images import tiff
from shared.formats.model import Coverage, ImageTooLarge
from testkit import builders as make
from testkit.builders import SECRET, card, saved, saved_together, scene
from tests.formats.awkward import LIMITS
from tests.formats.examine import difference, examine, opened

NEW_SUBFILE_TYPE, ORIENTATION = 254, 274
FAX = {"compression": "group3", "dpi": (204, 98)}


def tiff_of(*pages):
    """Each page is a picture with options of its own."""
    output = BytesIO()
    with TiffImagePlugin.AppendingTiffWriter(output) as file:
        for image, options in pages:
            image.save(file, "TIFF", **options)
            file.newFrame()
    return output.getvalue()


def pages_of(found):
    """The size of each served page in points, and how it looks."""
    with pdfium.PdfDocument(found.rendition.content) as document:
        return [(page.get_size(), page.render().to_pil().copy()) for page in document]


def fax_page():
    """A disc one inch across, on a page 11 inches long."""
    page = Image.new("1", (1728, 1078), 1)
    ImageDraw.Draw(page).ellipse((204, 98, 407, 195), fill=0)
    return page


def size_of_ink(image):
    left, top, right, bottom = image.convert("L").point(lambda level: 255 * (level < 128)).getbbox()
    return right - left, bottom - top


def test_every_page_is_judged_and_served(flagged):
    pages = [scene(), scene((160, 240)).rotate(180), card()]
    found = examine(tiff_of(*((page, {"dpi": (144, 144), "description": SECRET}) for page in pages)))
    rendition = found.rendition

    assert (found.coverage, found.view_set.kind) == (Coverage.COMPLETE, "pdf")
    assert [view.label for view in found.views] == ["page 1", "page 2", "page 3"]
    assert flagged(found.views) == ["page 3"]
    assert (rendition.content_type, rendition.extension) == ("application/pdf", ".pdf")
    assert (rendition.converted, rendition.inline) == (True, False)
    assert SECRET not in rendition.content
    assert difference(opened(rendition.thumbnail), scene()) < 4
    sizes, looks = zip(*pages_of(found), strict=True)
    assert sizes == ((120, 80), (80, 120), (120, 80))
    assert max(map(difference, looks, pages)) < 6


def test_each_page_has_its_own_colours_and_orientation():
    flat = Image.new("RGB", (240, 160), (200, 80, 60))
    pages = [
        (flat, {"icc_profile": make.display_p3()}, Image.new("RGB", flat.size, (216, 69, 50))),
        (flat, {}, flat),
        (scene().transpose(Image.Transpose.ROTATE_90), {"tiffinfo": {ORIENTATION: 6}}, scene()),
        (scene().convert("CMYK"), {}, scene()),
        (scene().quantize(), {"compression": "tiff_lzw"}, scene()),
        (scene(), {"compression": "jpeg"}, scene()),
        (Image.new("I;16", flat.size, 0x4000), {}, Image.new("L", flat.size, 64)),
        (scene().convert("LA"), {}, scene().convert("L")),
    ]
    found = examine(tiff_of(*(page[:2] for page in pages)))

    for view, (size, look), (*_, expected) in zip(found.views, pages_of(found), pages, strict=True):
        assert size == (180, 120), view.label
        assert max(difference(opened(view.content), expected), difference(look, expected)) < 5, view.label


def test_a_fax_of_several_pages_keeps_its_shape():
    found = examine(saved_together([fax_page()] * 2, "TIFF", **FAX))

    for view, (size, look) in zip(found.views, pages_of(found), strict=True):
        assert size == pytest.approx((610, 792), abs=1)
        assert size_of_ink(look) == pytest.approx((72, 72), abs=2)
        assert size_of_ink(opened(view.content)) == pytest.approx((186, 186), abs=2)
    assert len(found.rendition.content) < 20_000


@pytest.mark.parametrize(("orientation", "size"), [(1, (1728, 2244)), (6, (2244, 1728))])
def test_a_fax_of_one_page_keeps_its_shape(orientation, size):
    rendition = examine(saved(fax_page(), "TIFF", tiffinfo={ORIENTATION: orientation}, **FAX)).rendition

    assert (rendition.content_type, rendition.width, rendition.height) == ("image/png", *size)
    assert size_of_ink(opened(rendition.content)) == pytest.approx((204, 204), abs=2)


@pytest.mark.parametrize("dpi", [(0, 0), (72, 0), (1, 100_000), (300, 301)])
def test_a_resolution_that_cannot_be_meant_changes_no_shape(dpi):
    assert opened(examine(saved(scene(), "TIFF", dpi=dpi)).rendition.content).size == (240, 160)


@pytest.mark.parametrize("kind", [1, 4], ids=["preview", "mask"])
def test_a_preview_or_a_mask_is_no_page(kind, flagged):
    found = examine(tiff_of((scene(), {}), (card(), {"tiffinfo": {NEW_SUBFILE_TYPE: kind}})))
    assert (found.rendition.content_type, flagged(found.views)) == ("image/png", [])


def test_pages_past_the_limit_of_views_hold_the_file_and_are_not_lost():
    found = examine(saved_together([scene()] * 5, "TIFF"), replace(LIMITS, max_total_views=3))

    assert (found.coverage, len(found.views), found.total_views) == (Coverage.PARTLY_CHECKED, 3, 5)
    assert len(pages_of(found)) == 5


def test_a_later_page_is_held_to_the_limit_of_pixels():
    with pytest.raises(ImageTooLarge):
        examine(saved_together([scene((9, 9)), scene()], "TIFF"), replace(LIMITS, max_image_pixels=1000))


@pytest.mark.filterwarnings("ignore:::PIL")
def test_a_scan_that_is_cut_short_is_held():
    content = saved_together([scene()] * 3, "TIFF")
    for length in (len(content) // 2, len(content) * 2 // 3, len(content) - 1000):
        assert examine(content[:length]).coverage == Coverage.UNDECODABLE


@pytest.mark.parametrize(("limit", "value"), [("MAX_PAGES", 2), ("MAX_TOTAL_PIXELS", 2 * 240 * 160)])
def test_a_scan_that_asks_for_too_much_work_is_not_decoded(limit, value, monkeypatch):
    monkeypatch.setattr(tiff, limit, value)
    assert examine(saved_together([scene()] * 2, "TIFF")).coverage == Coverage.COMPLETE
    assert examine(saved_together([scene()] * 3, "TIFF")).coverage == Coverage.UNDECODABLE
