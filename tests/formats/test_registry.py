import subprocess
import sys

import pytest

from shared.formats import raw, registry, unscannable
from shared.formats.registry import identify
from tests.formats.awkward import LIMITS
from tests.formats.awkward_table import AWKWARD

FILES = {case.name: case for case in AWKWARD}


@pytest.mark.parametrize(
    ("name", "content_type", "extension", "kind", "inline"),
    [
        ("no-extension", "image/png", ".png", "image", True),
        ("heic-named.jpg", "image/heic", ".heic", "image", False),
        ("card.avif", "image/avif", ".avif", "image", True),
        ("card.tiff", "image/tiff", ".tiff", "image", False),
        ("svg-named.png", "image/svg+xml", ".svg", "image", False),
        ("drawing.svg", "image/svg+xml", ".svg", "image", False),
        ("page.html", "text/html", ".html", "text", False),
        ("utf-16.html", "text/html", ".html", "text", False),
        ("starts-tag.md", "text/plain", "", "text", False),
        ("report.pdf", "application/pdf", ".pdf", "pdf", False),
        ("letter.docx", "application/zip", "", "archive", False),
    ],
)
def test_the_bytes_decide(name, content_type, extension, kind, inline):
    _, found = identify(FILES[name].content)
    assert (found.content_type, found.extension, found.kind) == (content_type, extension, kind)
    assert found.inline == inline


def test_nothing_at_all_is_no_known_type():
    assert identify(b"")[1].content_type == "application/octet-stream"


@pytest.mark.parametrize(
    ("name", "needed"),
    [("report.pdf", 0), ("card.png", 128 * 1024**2), ("coloured.log", 4 * 1024**2)],
)
def test_little_of_a_huge_file_is_needed(name, needed):
    assert identify(FILES[name].content)[0].bytes_needed(4 * 1024**3, LIMITS) == needed


def test_the_registry_loads_no_imaging_library():
    decoders = {"PIL", "pillow_heif", "pypdfium2", "pikepdf"}
    program = f"import sys, shared.formats.registry; print({decoders} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "set()"


def test_every_format_that_can_be_approved_in_its_own_form_has_a_cleaner():
    """A raw file is served as a JPEG, unless its sender keeps it as it is."""
    lacking = [each for each in registry.FORMATS if each.cleaner is None]
    assert lacking == [unscannable.KNOWN_SIGNATURES, raw.FORMAT]
