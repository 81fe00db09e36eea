"""The verdicts of real files, and their text and their clean copies as exiftool and LibreOffice see them."""

import hashlib
import json
import os
import re
import subprocess
import tarfile
import zipfile
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path
from xml.etree import ElementTree

import olefile
import pypdfium2
import pytest

from devkit.stack.cache import cache_folder
from shared.formats.model import Coverage
from shared.formats.registry import identify
from testkit.binary_office_files import streams_of
from testkit.office_files import converted, parts_of
from testkit.programs import program
from tests.formats.examine import examine

# The files are other people's, so they are kept outside the project.
FOLDER = Path(os.environ.get("AIRLOCK_REAL_DOCUMENTS", Path(__file__).parents[3] / "shared" / "documents"))
PROPERTY_PART = re.compile(r"docProps/.*|meta\.xml|index\.xml")
FILE_IN_A_STREAM = re.compile(rb"\xff\xd8\xff[\xe0-\xef]|\x89PNG|^%PDF|^PK\x03\x04")
LONGEST_HEADER = 256 * 1024  # A picture's metadata comes before its pixels.
# In XML, a tag's name starts with those of the elements around it.
PERSONAL = re.compile(
    r"(?:Creator|Author|AuthorsStringString|Artist|By-line|OwnerName|Last(?:Modified|Saved)By|CurrentUser"
    r"|Company|Manager|GPS(?:Latitude|Longitude|Position|Coordinates)|SerialNumber)$",
    re.IGNORECASE,
)
# A web page's author is in its source, and a colour profile's creator is the firm that made it.
NOT_METADATA = ("HTML", "ICC")
DECKS = (".pptx", ".ppt", ".odp")
# LibreOffice opens neither.
UNCONVERTED = (".msg", ".pages")
# What LibreOffice writes by itself: an empty layout's prompts, a chart's unnamed series, and errors in cells.
OWN_WORDS = """click to edit the title outline notes text format move slide second third fourth fifth sixth
    seventh level number chart column row page ref value name div err"""


@dataclass
class Served:
    original: bytes
    copy: bytes
    kind: str
    text: str
    is_stripped: bool


@pytest.fixture(scope="module")
def outcomes():
    """What is served of each file, or the cause for which it is held."""
    if not FOLDER.is_dir():
        pytest.skip("Needs real files: set AIRLOCK_REAL_DOCUMENTS to a folder of folders of them")
    outcomes = {}
    for path in sorted(FOLDER.glob("*/*")):
        found = examine(original := path.read_bytes())
        text = "\n".join(view.content for view in found.views if isinstance(view.content, str))
        if found.coverage in (Coverage.COMPLETE, Coverage.SAMPLED) and not found.rendition.cleaning_failure:
            outcomes[path.name] = Served(
                original,
                found.rendition.content or original,
                found.view_set.kind,
                text,
                found.rendition.is_stripped,
            )
        else:
            outcomes[path.name] = found.view_set.cause or found.rendition.cleaning_failure or ""
    return outcomes


@pytest.fixture(scope="module")
def served(outcomes):
    return {name: each for name, each in outcomes.items() if isinstance(each, Served)}


def test_a_file_is_held_only_for_an_object_of_another_program(outcomes):
    held = {name: each for name, each in outcomes.items() if isinstance(each, str)}
    assert len(held) <= 2
    assert all(re.search("object.* that cannot be judged", cause, re.IGNORECASE) for cause in held.values())


def test_every_approved_file_is_served_without_hidden_metadata(served):
    assert [name for name, each in served.items() if not each.is_stripped] == []


def with_members(name, content):
    """Yield a file and the files inside it. Without a further Perl module, exiftool opens no ZIP itself."""
    yield name, content
    members = {}
    if content.startswith(b"PK") and zipfile.is_zipfile(BytesIO(content)):
        members = parts_of(content)
    elif content.startswith(olefile.MAGIC):
        # exiftool reads a compound file's own properties, and not its pictures or its objects' files.
        members = {
            f"{inner} at {start.start()}": stream[start.start() :][:LONGEST_HEADER]
            if start.start()
            else stream
            for inner, stream in streams_of(content).items()
            for start in FILE_IN_A_STREAM.finditer(stream)
        }
    elif identify(content)[1].kind == "archive" and tarfile.is_tarfile(BytesIO(content)):
        with tarfile.open(fileobj=BytesIO(content)) as archive:
            members = {each.name: archive.extractfile(each).read() for each in archive if each.isreg()}
    for inner, member in members.items():
        if member and (PROPERTY_PART.fullmatch(inner) or not inner.endswith((".xml", ".rels"))):
            yield from with_members(f"{name}: {inner}", member)


def personal_tags(files, folder):
    folder.mkdir()
    names = {}
    distinct = {content: name for file in files for name, content in with_members(*file)}
    for number, (content, name) in enumerate(distinct.items()):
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
    samples = [(name, each.original) for name, each in served.items() if name.endswith((".docx", ".doc"))]
    assert {tag.partition(":")[0] for tag in personal_tags(samples, tmp_path / "before")} > {"test.doc"}
    assert personal_tags([(name, each.copy) for name, each in served.items()], tmp_path / "after") == set()


def pages_of(pdf):
    return [page.get_textpage().get_text_range() for page in pypdfium2.PdfDocument(pdf)]


def slides_of(deck):
    slides = ElementTree.fromstring(parts_of(deck)["content.xml"]).iterfind(".//{*}page")
    return ["\n".join(map(text_in, slide.iterfind(".//{*}p"))) for slide in slides]


def text_in(element):
    """A space, a tab and a line break are elements too."""
    inner = ((text_in(child) or " ") + (child.tail or "") for child in element)
    return (element.text or "") + "".join(inner)


# A deck's pages are its slides, and drawing those of one sample into a PDF takes a minute.
@pytest.fixture(scope="module", params=[("pdf", pages_of), ("odp", slides_of)], ids=["pages", "slides"])
def in_libreoffice(request, served, tmp_path_factory):
    """The text on each page of each office file and of its copy.

    Opening them all takes LibreOffice a minute, so what it makes of a pair is kept until the bytes of either
    file, or LibreOffice itself, change. The other pairs are converted in one run.
    """
    extension, read = request.param
    version = subprocess.check_output([program("soffice"), "--version"])
    pairs = {
        name: (each.original, each.copy)
        for name, each in served.items()
        if each.kind == "office"
        and not name.endswith(UNCONVERTED)
        and name.endswith(DECKS) == (read is slides_of)
    }
    keys = {name: hashlib.sha256(b"".join([version, *pair])).hexdigest() for name, pair in pairs.items()}
    (kept := cache_folder() / "libreoffice").mkdir(parents=True, exist_ok=True)
    new = [name for name in pairs if not (kept / f"{keys[name]}-1.{extension}").exists()]
    if files := {
        f"{keys[name]}-{side}{Path(name).suffix}": pairs[name][side] for name in new for side in (0, 1)
    }:
        for stem, content in converted(files, extension, tmp_path_factory.mktemp(extension)).items():
            (unfinished := kept / f"{stem}.{os.getpid()}").write_bytes(content)
            unfinished.replace(kept / f"{stem}.{extension}")
    assert pairs
    return {
        name: [read((kept / f"{key}-{side}.{extension}").read_bytes()) for side in (0, 1)]
        for name, key in keys.items()
    }


def test_each_cleaned_office_file_has_the_same_text_and_pages_in_libreoffice(in_libreoffice):
    for name, (original, copy) in in_libreoffice.items():
        assert copy == original != [], name


def test_every_word_that_libreoffice_shows_is_judged(in_libreoffice, served):
    unjudged = {}
    for name, (pages, _) in in_libreoffice.items():
        # A page may break a word over two lines. A sheet may cut one short, and run it into the next cell's.
        judged = "".join(served[name].text.lower().split())
        shown = set(re.findall(r"[^\W\d_]{3,}", "\n".join(pages).lower())) - set(OWN_WORDS.split())
        cuts = range(0, 99 if ".xls" in name else 1)
        if missing := [w for w in shown if not any(w[:n] in judged and w[n:] in judged for n in cuts)]:
            unjudged[name] = sorted(missing)
    assert unjudged == {}
