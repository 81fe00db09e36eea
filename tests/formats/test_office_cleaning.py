"""The clean copy of an office file, and the content that is reported as not drawn."""

import html
import re
import zipfile
from dataclasses import replace
from functools import cache
from io import BytesIO

import docx
import openpyxl
import pytest

from shared.formats.model import Coverage
from testkit.builders import SECRET, noise, saved, scene, with_metadata
from testkit.office_files import (
    EMF,
    FONT,
    edited,
    letter,
    parts_of,
    slides,
    with_parts,
    with_related_part,
    workbook,
    zipped,
)
from tests.formats.awkward import LIMITS
from tests.formats.examine import examine, metadata_in

NAME, PHOTO = SECRET.decode(), with_metadata(scene(), "JPEG")
RELATED = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
KEEPING = replace(LIMITS, keeps_metadata=True)


def related(use, target, external=False):
    mode = ' TargetMode="External"' if external else ""
    relationship = f'<Relationship Id="r9" Type="{RELATED}/{use}" Target="{target}"{mode}/>'
    return f"<Relationships>{relationship}</Relationships>"


def package(parts):
    return zipped({"[Content_Types].xml": "<Types/>"} | parts)


def cleaned_parts(content):
    found = examine(content)
    assert (found.coverage, found.rendition.is_stripped) == (Coverage.COMPLETE, True)
    assert examine(found.rendition.content).rendition.content is None
    return parts_of(found.rendition.content)


@cache
def authored_letter():
    content = edited(letter(picture=PHOTO), "docProps/core.xml", ">python-docx<", f">{NAME}<")
    return with_related_part(content, "printerSettings", "printer.bin", NAME.encode("utf-16-le") + bytes(900))


def test_a_letter_loses_its_author_its_printer_and_its_photos_position_and_keeps_its_content():
    served = examine(authored_letter()).rendition
    before, after = parts_of(authored_letter()), parts_of(served.content)

    assert served.is_stripped and not any(SECRET in part for part in after.values())
    assert before.keys() - after.keys() == {"word/printer.bin", "docProps/thumbnail.jpeg"}
    assert list(after) == [name for name in before if name in after]
    assert not metadata_in(next(after[name] for name in after if name.endswith(".jpg")))
    assert after["word/document.xml"] == before["word/document.xml"]
    opened = docx.Document(BytesIO(served.content))
    assert (opened.core_properties.title, opened.core_properties.author) == ("Minutes", "")
    assert [comment.author for comment in opened.comments] == ["Secretary"]


def test_the_workbook_behind_a_chart_is_cleaned():
    deck = slides(count=1)
    name = next(name for name in parts_of(deck) if name.endswith(".xlsx"))
    book = edited(workbook(), "docProps/core.xml", ">openpyxl<", f">{NAME}<")
    served = cleaned_parts(with_parts(deck, {name: book}))[name]
    assert not any(SECRET in part for part in parts_of(served).values())
    assert openpyxl.load_workbook(BytesIO(served)).active["A1"].value == "Item"


# What is between « and » is hidden.
PARTS = {
    "core": "<coreProperties><title>T</title>«<dc:creator>N</dc:creator><lastModifiedBy/>»</coreProperties>",
    "app": "<Properties>«<Template/><Company>N</Company><Manager/>»<Pages>1</Pages></Properties>",
    "custom": '<Properties>«<property name="Checked by"><vt:lpwstr>N</vt:lpwstr></property>»</Properties>',
    "SharePoint": "<p:properties><documentManagement>«<A><b>N</b></A>»</documentManagement></p:properties>",
    "mail merge": '<w:settings>«<w:mailMerge> <w:query w:val="a > N"/></w:mailMerge>»<w:zoom/></w:settings>',
    "absPath": '<workbook><fileSharing« userName="N"» a="1"/>«<x:absPath url="/Users/N/"/>»</workbook>',
    "pivot table": "<pivotCacheDefinition« refreshedBy='N'» a='1'/>",
    "connection": '<connections><dbPr connection="DBQ=«C:\\N\\»a.mdb;UID=«N»;PWD=«N»"/></connections>',
    "alternative text": '<sld><p:cNvPr descr="«C:\\Users\\N N\\»a.jpg"/><t>C:\\Users\\a.jpg</t></sld>',
    "a Mac's path": '<w:hdr><wp:docPr descr="«Macintosh HD:Users:N:»a.jpg" title="At 3:30"/></w:hdr>',
    "presence": '<w:people><w:person w:author="A">«<w:presenceInfo w:userId="N"/>»</w:person></w:people>',
    "no comments": '<p:cmAuthorLst>«<p:cmAuthor id="0" name="N"/>»</p:cmAuthorLst>',
    "ODF": "<document-meta><office:meta>«<initial-creator>N</initial-creator>»</office:meta></document-meta>",
    "printer": '<document-settings>«<config-item name="PrinterName">N</config-item>»</document-settings>',
    "ODF's link": "<document-content><c formula=\"['file:///«home/N/»a.ods'#$S.A1]\"/>"
    '<table-source href="file:///«home/N/»a.ods"/><a href="file:///home/b"/></document-content>',
    "a long part": "<workbook>" + "<a/><!-- <absPath/> -->«<absPath> </absPath>»" * 8000 + "</workbook>",
}


@pytest.mark.parametrize("case", PARTS)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_only_what_is_hidden_is_taken_out_of_a_part(case, encoding):
    marked = f'<?xml version="1.0" encoding="{encoding}"?>{PARTS[case]}'
    served = cleaned_parts(package({"a.xml": re.sub("[«»]", "", marked).encode(encoding)}))
    assert served["a.xml"] == re.sub("«.*?»", "", marked).encode(encoding)


@pytest.mark.parametrize(
    "page",
    [
        '<w:document><w:fldSimple w:instr=" AUTHOR \\* Upper"/></w:document>',
        "<w:ftr><instrText> DOCPROPERTY Au</instrText><instrText>thor</instrText><a fldCharType=''/></w:ftr>",
        '<w:document><w:dataBinding w:xpath="/ns1:coreProperties[1]/ns0:creator[1]"/></w:document>',
        "<office:document-content><text:creator>A</text:creator></office:document-content>",
    ],
    ids=["simple field", "field in runs", "content control", "OpenDocument"],
)
def test_a_property_that_a_page_shows_stays(page):
    core = "<coreProperties><dc:creator>A</dc:creator>{}</coreProperties>"
    served = cleaned_parts(package({"core.xml": core.format("<lastModifiedBy/>"), "page.xml": page}))
    assert served["core.xml"].decode() == core.format("")


def test_a_commenter_keeps_the_name_and_loses_the_account():
    people = '<personList><person displayName="Ada" id="{{1}}" userId="{}" providerId="{}"/></personList>'
    comments = '<ThreadedComments><threadedComment personId="{1}"/></ThreadedComments>'
    served = cleaned_parts(package({"a.xml": people.format("S::ada@example.com", "AD"), "b.xml": comments}))
    assert served["a.xml"].decode() == people.format("Ada", "None")


@pytest.mark.parametrize(
    ("use", "target", "served"),
    [
        ("externalLinkPath", "file:///C:\\Users\\N\\a.xlsx", "a.xlsx"),
        ("externalLinkPath", "https://example.com/personal/N/a.xlsx", "a.xlsx"),
        ("oleObject", "file:///C:\\N\\a.xlsx!Sheet1!R1C1:R2C2", "a.xlsx!Sheet1!R1C1:R2C2"),
        ("video", "/Users/N/a.mov", "a.mov"),
    ],
)
def test_a_linked_file_keeps_only_its_name(use, target, served):
    parts = cleaned_parts(package({"_rels/a.xml.rels": related(use, target, external=True)}))
    assert parts["_rels/a.xml.rels"].decode() == related(use, served, external=True)


@pytest.mark.parametrize(
    ("use", "target", "reference", "left"),
    [
        ("printerSettings", "b.bin", '<pageSetup scale="9" r:id="r9"/>', '<pageSetup scale="9"/>'),
        ("hdphoto", "b.bin", '<imgLayer r:embed="r9"><a/></imgLayer>', "<imgLayer><a/></imgLayer>"),
        ("oleObject", "https://example.com/N/a.xlsx", '<externalData r:id="r9"><a/></externalData>', ""),
    ],
    ids=lambda value: value[:9],
)
def test_nothing_refers_to_what_was_dropped(use, target, reference, left):
    content = package(
        {
            "[Content_Types].xml": '<Types><Override PartName="/x/charts/b.bin"/></Types>',
            "x/charts/a.xml": f"<a>{reference}</a>",
            "x/charts/_rels/a.xml.rels": related(use, target, external=target != "b.bin"),
        }
        | ({"x/charts/b.bin": noise((32, 32)).tobytes()} if target == "b.bin" else {})
    )
    served = cleaned_parts(content)
    assert served.pop("x/charts/a.xml").decode() == f"<a>{left}</a>"
    assert not any(target.encode() in part for part in served.values())
    assert len(served) == 2


def test_removing_an_element_never_joins_the_text_around_it():
    served = examine(
        package({"a.xml": "<workbook><t>cas<absPath>tle ch</absPath>ino</t></workbook>"})
    ).rendition
    assert served.cleaning_failure == "a.xml: it is mixed with text that a page may show"


@pytest.mark.parametrize(
    ("thumbnail", "coverage"),
    [(saved(scene(), "JPEG"), Coverage.COMPLETE), (EMF, Coverage.UNSCANNABLE)],
    ids=len,
)
def test_a_thumbnail_that_is_kept_must_be_judged(thumbnail, coverage):
    content = package({"_rels/.rels": related("thumbnail", "a"), "a": thumbnail})
    assert "a" not in cleaned_parts(content)
    assert examine(content, KEEPING).coverage == coverage


def test_a_book_keeps_its_author_and_its_first_entry():
    book = {
        "mimetype": b"application/epub+zip",
        "META-INF/container.xml": b"<container/>",
        "book.opf": b'<?xml version="1.0"?><package><dc:creator>Ada</dc:creator></package>',
    }
    content = zipped(book | {"iTunesMetadata.plist": SECRET, "a.jpg": PHOTO}, method=zipfile.ZIP_STORED)
    served = examine(content).rendition.content
    assert served[30:58] == b"mimetypeapplication/epub+zip"
    assert book.items() <= parts_of(served).items() and SECRET not in served


def test_an_iwork_file_loses_its_authors():
    index = '<?xml version="1.0"?><a xmlns:sf="http://developer.apple.com/namespaces/sf">{}<p>Text</p></a>'
    content = zipped({"index.xml": index.format('<sf:authors><sf:string string="N"/></sf:authors>')})
    assert cleaned_parts(content) == {"index.xml": index.format("").encode()}


def test_opendocuments_earlier_versions_are_dropped():
    manifest = '<manifest><file-entry full-path="/"/>{}</manifest>'
    entry = '<file-entry full-path="Versions/Version1"/>'
    content = zipped({"META-INF/manifest.xml": manifest.format(entry), "Versions/Version1": package({})})
    assert cleaned_parts(content) == {"META-INF/manifest.xml": manifest.format("").encode()}


@pytest.mark.parametrize(
    ("part", "is_drawn"),
    [
        ('<p:sp><p:spPr><a:prstGeom prst="heart"/></p:spPr></p:sp>', True),
        ('<p:sp><p:cNvSpPr txBox="1"/><a:prstGeom/><a:solidFill/></p:sp>', True),
        ('<draw:path svg:d="M0 0"/>', True),
        ('<patternFill patternType="solid"/>', True),
        ('<w:shd w:fill="FF0000"/>', True),
        ('<p:sp><p:cNvSpPr txBox="1"/><a:prstGeom/><p:txBody><a:solidFill/></p:txBody></p:sp>', False),
        ("<p:sp><p:ph/><a:prstGeom/></p:sp>", False),
        ('<w:shd w:fill="auto"/>', False),
    ],
)
def test_shapes_and_coloured_cells_are_reported_even_from_a_member(part, is_drawn):
    found = examine(zipped({"a.docx": package({"a.xml": part})}))
    assert (found.coverage, found.view_set.unchecked) == (
        Coverage.COMPLETE,
        {"shapes"} if is_drawn else set(),
    )


def test_text_pictures_and_plain_tables_are_not_reported_but_an_embedded_font_is():
    assert not examine(authored_letter()).view_set.unchecked
    assert examine(package({"a.ttf": FONT})).view_set.unchecked == {"shapes"}


def with_field(*runs):
    code = "".join(f"<w:r><w:instrText>{run}</w:instrText></w:r>" for run in runs)
    return package({"word/document.xml": f'<w:document>{code}<w:fldChar w:fldCharType="end"/></w:document>'})


@pytest.mark.parametrize(
    ("runs", "left"),
    [
        ([rf' INCLUDEPICTURE "C:\\{NAME}\\a.png" \* MERGEFORMAT'], r' INCLUDEPICTURE "a.png" \* MERGEFORMAT'),
        (
            ["INCLUDE", f"TEXT &quot;/Users/{NAME[:9]}", f"{NAME[9:]}/é.doc&quot;"],
            'INCLUDETEXT "é.doc"',
        ),
        (
            [rf"LINK Excel.Sheet.8 \\\\{NAME}\\a.xls Sheet1!R1C1 \a"],
            r"LINK Excel.Sheet.8 a.xls Sheet1!R1C1 \a",
        ),
        ([f'INCLUDEPICTURE "https://example.com/{NAME}/a.png"'], 'INCLUDEPICTURE "a.png"'),
    ],
)
def test_a_field_that_links_to_a_file_keeps_only_its_name(runs, left):
    part = cleaned_parts(with_field(*runs))["word/document.xml"].decode()
    assert html.unescape(re.sub("<[^>]*>", "", part)) == left


def test_a_simple_field_loses_its_folders_and_a_hyperlink_keeps_them():
    fields = (
        f"""<w:hdr><w:f w:instr='RD "/home/{NAME}/a.doc"'/><w:f w:instr="HYPERLINK /home/b/c"/></w:hdr>"""
    )
    part = cleaned_parts(package({"word/header.xml": fields}))["word/header.xml"]
    assert SECRET not in part and b"RD &quot;a.doc" in part and b"/home/b/c" in part


@pytest.mark.parametrize(
    ("code", "limits", "cause"),
    [
        ("DDEAUTO Excel a.xls R1C1", LIMITS, "has a field that starts a program"),
        (r'INCLUDEPICTURE "https://example.com/a.png" \d', LIMITS, "shows a picture from the network"),
        (
            'INCLUDEPICTURE "https://example.com/a.png"',
            KEEPING,
            "has a field that links to a file on the network",
        ),
    ],
)
def test_a_field_that_runs_or_fetches_something_holds_the_file(code, limits, cause):
    assert examine(with_field(code), limits).view_set.cause.startswith(f"word/document.xml {cause}")
