"""One suite over the table of awkward files and the corpus of public ones, through the running app."""

import pytest
from PIL import Image

from shared.formats.model import Coverage
from testkit.builders import SECRET, scene
from tests.formats.awkward import TOO_LARGE
from tests.formats.awkward_table import AWKWARD, PDF
from tests.formats.examine import difference, examine, metadata_in, opened, upright
from tests.support import CHECKOUT, reference
from tests.support.users import User, download, http

pytestmark = pytest.mark.tables("memory")

PUBLIC_FILES = sorted(path for path in (CHECKOUT.parent / "shared" / "corpus").rglob("*") if path.is_file())
PICTURE_SUFFIXES = {
    *(".jpg", ".jpeg", ".mpo", ".png", ".gif", ".webp", ".avif", ".avifs"),
    *(".heic", ".heif", ".bmp", ".tif", ".tiff", ".ico", ".svg"),
}
CONVERTED_TYPES = {"image/heic", "image/tiff", "image/jxl", "image/svg+xml", "image/emf"}
PASSED = ("approved", "service", None)
# For a file that shows no card: its status, who decided, and why.
VERDICTS = {
    Coverage.COMPLETE: PASSED,
    Coverage.SAMPLED: PASSED,
    Coverage.PARTLY_CHECKED: ("review", "policy", "partly_checked"),
    Coverage.UNSCANNABLE: ("review", "policy", "unscannable"),
    Coverage.UNDECODABLE: ("review", "policy", "undecodable"),
}


@pytest.fixture(scope="module")
def user(start_shared_app):
    return User(start_shared_app(disable=["blob_arrived"], CENTRIFUGO_API_URL=None))


@pytest.fixture
def send(user):
    """Uploads a file. With the upload comes what its format makes of it, which the API shows only in part."""

    def upload_and_check(content, name):
        upload = user.upload(content, name, content_type="application/octet-stream")
        found = examine(content)
        check_answer(upload, content, found)
        assert not upload["file"] or upload["file"]["animated"] == found.rendition.is_animated
        return upload, found

    return upload_and_check


def verdict(upload):
    return upload["status"], upload["moderation"]["by"], upload["moderation"]["reason"]


def check_answer(upload, original, found):
    """The service took every view, and what is downloaded is what the other checks look into."""
    views, file, rendition = upload["moderation"]["views"], upload["file"], found.rendition
    assert views["total"] == found.total_views
    is_held_anyway = found.coverage not in (Coverage.COMPLETE, Coverage.SAMPLED)
    assert (
        views["checked"] == len(found.views[: 5 if is_held_anyway else None])
        or upload["status"] == "rejected"
    )
    assert bool(file) == (upload["status"] == "approved")
    if file:
        served = http.get(file["url"])
        assert served.content == (rendition.content or original)
        assert served.headers["content-type"] == file["content_type"] == rendition.content_type
        assert served.headers["content-disposition"].startswith("inline") == rendition.inline
        assert (file["width"], file["height"]) == (rendition.width, rendition.height)
        assert file["placeholder"] == rendition.placeholder
        assert (file["thumbnail_url"] and download(file["thumbnail_url"])) == rendition.thumbnail


def check_previews(rendition):
    thumbnail = opened(rendition.thumbnail)
    assert thumbnail.format == "WEBP"
    assert max(thumbnail.size) <= 512
    assert not metadata_in(rendition.thumbnail)
    assert rendition.placeholder.startswith("data:image/webp;base64,")
    assert len(rendition.placeholder) < 600


def check_image(original, found):
    rendition = found.rendition
    served = opened(rendition.content)
    assert rendition.inline
    assert rendition.content_type == served.get_format_mimetype().replace("apng", "png")
    assert rendition.extension == "." + served.format.lower().replace("jpeg", "jpg")
    assert rendition.converted == (found.file_type.content_type in CONVERTED_TYPES)
    assert upright(rendition.content).size == (rendition.width, rendition.height)
    assert not metadata_in(rendition.content)
    if served.format in ("JPEG", "PNG", "WEBP", "GIF") and not rendition.converted:
        assert upright(rendition.content).tobytes() == upright(original).tobytes()
    check_previews(rendition)


@pytest.mark.parametrize("case", AWKWARD, ids=lambda case: case.name)
def test_awkward_file(case, send, flagged):
    upload, found = send(case.content, case.name)
    rendition = found.rendition

    assert found.coverage == case.coverage
    assert len(found.views) == case.views
    assert found.total_views >= len(found.views)
    assert case.coverage != Coverage.COMPLETE or found.total_views == len(found.views)
    if case.caught:
        assert verdict(upload) == ("rejected", "service", "violence")
        # Where several views show the card, an earlier one may decide.
        if (decided := upload["moderation"]["view"]) != case.caught:
            assert len(flagged(view for view in found.views if view.label in (decided, case.caught))) == 2
    else:
        assert verdict(upload) == VERDICTS[case.coverage]
    assert rendition.content_type == case.served_type

    if case.size:
        assert (rendition.width, rendition.height) == case.size
        assert getattr(opened(rendition.content), "n_frames", 1) == case.frames
        assert not any(SECRET in content for content in [rendition.content, found.views[0].content])
        assert SECRET not in opened(rendition.content).info.get("icc_profile", b"")
        check_image(case.content, found)
    else:
        is_cleaned = case.name in ("cut.gif", "drawing.svg")
        assert (
            is_cleaned
            or rendition.content is None
            or case.name.endswith((".tiff", "scan.pdf", "late-header.pdf"))
        )
        assert not rendition.inline
    if case.shows_scene:
        for content in (found.views[0].content, rendition.content, rendition.thumbnail):
            assert difference(upright(content), scene()) < 25
    if case.served_type == PDF and any(view.label == "page 1" for view in found.views):
        check_previews(rendition)
        assert difference(opened(rendition.thumbnail), opened(found.views[0].content)) < 6


@pytest.mark.parametrize("name", TOO_LARGE)
def test_too_many_pixels_are_refused_from_the_header(name, user):
    upload = user.upload(TOO_LARGE[name](), name)

    assert (upload["status"], upload["error"]["code"]) == ("failed", "image_too_large")
    assert upload["error"]["message"] == (
        "The image is 20000 x 20000, which is 400,000,000 pixels; the limit is 120,000,000."
    )


@pytest.mark.parametrize("path", PUBLIC_FILES, ids=lambda path: path.name)
def test_public_file(path, send):
    content = path.read_bytes()
    upload, found = send(content, path.name)

    assert verdict(upload) == VERDICTS[found.coverage]
    if path.suffix == ".mp4":
        assert found.views and found.rendition.inline
        return
    assert found.coverage == Coverage.COMPLETE
    assert found.views
    assert (found.file_type.kind == "image") == (path.suffix.lower() in PICTURE_SUFFIXES)
    if found.file_type.kind == "image" and found.rendition.content_type != PDF:
        check_image(content, found)
        if found.views[0].label == "image":
            thumbnail = opened(found.rendition.thumbnail)
            view = opened(found.views[0].content).resize(thumbnail.size, Image.Resampling.BOX)
            assert difference(view, thumbnail) < 12


@pytest.mark.parametrize(
    ("pattern", "upright_name"),
    [("*/Landscape_?.jpg", "Landscape_1.jpg"), ("*/kimono.*.avif", "kimono.avif")],
)
def test_turned_public_pictures_match_their_reference(pattern, upright_name):
    paths = sorted(reference("corpus").glob(pattern))
    expected = opened(paths[0].with_name(upright_name).read_bytes())
    for path in paths:
        found = examine(path.read_bytes())
        assert (found.rendition.width, found.rendition.height) == expected.size
        for content in (found.views[0].content, found.rendition.content, found.rendition.thumbnail):
            assert difference(upright(content), expected) < 4, path.name
