"""The clean copies of real files, as exiftool and LibreOffice see them."""

import json
import os
import re
import subprocess
import tarfile
import zipfile
from io import BytesIO
from pathlib import Path
from xml.etree import ElementTree

import pypdfium2
import pytest

from shared.formats.model import Coverage
from shared.formats.registry import identify
from testkit.office_files import converted, parts_of
from testkit.programs import program
from tests.formats.examine import examine

# The files are other people's, so they are kept outside the project.
FOLDER = Path(os.environ.get("AIRLOCK_REAL_DOCUMENTS", Path(__file__).parents[3] / "shared" / "documents"))
PROPERTY_PART = re.compile(r"docProps/.*|meta\.xml|index\.xml")
# In XML, a tag's name starts with those of the elements around it.
PERSONAL = re.compile(
    r"(?:Creator|Author|AuthorsStringString|Artist|By-line|OwnerName|Last(?:Modified|Saved)By|CurrentUser"
    r"|Company|Manager|GPS(?:Latitude|Longitude|Position|Coordinates)|SerialNumber)$",
    re.IGNORECASE,
)
# A web page's author is in its source, and a colour profile's creator is the firm that made it.
NOT_METADATA = ("HTML", "ICC")
DECKS = (".pptx", ".odp")


@pytest.fixture(scope="module")
def served():
    """The original and the served bytes of each file that can be approved."""
    if not FOLDER.is_dir():
        pytest.skip("Needs real files: set AIRLOCK_REAL_DOCUMENTS to a folder of folders of them")
    copies = {}
    for path in sorted(FOLDER.glob("*/*")):
        found = examine(original := path.read_bytes())
        if found.coverage in (Coverage.COMPLETE, Coverage.SAMPLED) and not found.rendition.cleaning_failure:
            copies[path.name] = original, found.rendition.content or original, found.view_set.kind
    return copies


def with_members(name, content):
    """Yield a file and the files inside it. Without a further Perl module, exiftool opens no ZIP itself."""
    yield name, content
    members = {}
    if content.startswith(b"PK") and zipfile.is_zipfile(BytesIO(content)):
        members = parts_of(content)
    elif identify(content)[1].kind == "archive" and tarfile.is_tarfile(BytesIO(content)):
        with tarfile.open(fileobj=BytesIO(content)) as archive:
            members = {each.name: archive.extractfile(each).read() for each in archive if each.isreg()}
    for inner, member in members.items():
        if member and (PROPERTY_PART.fullmatch(inner) or not inner.endswith((".xml", ".rels"))):
            yield from with_members(f"{name}: {inner}", member)


def personal_tags(files, folder):
    folder.mkdir()
    names = {}
    for number, (name, content) in enumerate(each for file in files for each in with_members(*file)):
        names[path := folder / f"{number}{Path(name).suffix}"] = name
        path.write_bytes(content)
    command = [program("exiftool"), "-json", "-duplicates", "-extractEmbedded", "-G1:4", *names]
    # It fails if it does not know one of the files, and still reports on the rest.
    reports = json.loads(subprocess.run(command, capture_output=True, check=False, timeout=300).stdout)
    return {
        f"{names[Path(report['SourceFile'])]}: {tag}"
        for report in reports
        for tag, value in report.items()
        if PERSONAL.search(tag) and str(value).strip() and not tag.startswith(NOT_METADATA)
    }


def test_exiftool_finds_no_person_position_or_serial_number_in_a_served_copy(served, tmp_path):
    program("exiftool")
    sample = [(name, original) for name, (original, _, _) in served.items() if name.endswith(".docx")]
    assert personal_tags(sample, tmp_path / "before")
    assert personal_tags([(name, copy) for name, (_, copy, _) in served.items()], tmp_path / "after") == set()


def pages_of(pdf):
    return [page.get_textpage().get_text_range() for page in pypdfium2.PdfDocument(pdf)]


def slides_of(deck):
    slides = ElementTree.fromstring(parts_of(deck)["content.xml"]).iterfind(".//{*}page")
    return [["".join(line.itertext()) for line in slide.iterfind(".//{*}p")] for slide in slides]


# A deck's pages are its slides, and drawing those of one sample into a PDF takes a minute.
@pytest.mark.parametrize(
    ("extension", "read"), [("pdf", pages_of), ("odp", slides_of)], ids=["pages", "slides"]
)
def test_each_cleaned_office_file_has_the_same_text_and_pages_in_libreoffice(
    extension, read, served, tmp_path
):
    program("soffice")
    pairs = {
        name: (original, copy)
        for name, (original, copy, kind) in served.items()
        if kind == "office" and copy != original and name.endswith(DECKS) == (extension == "odp")
    }
    files = {
        f"{number}-{side}{Path(name).suffix}": content
        for number, (name, pair) in enumerate(pairs.items())
        for side, content in enumerate(pair)
    }
    saved = converted(files, extension, tmp_path)

    assert pairs
    for number, name in enumerate(pairs):
        assert read(saved[f"{number}-1"]) == read(saved[f"{number}-0"]) != [], name
