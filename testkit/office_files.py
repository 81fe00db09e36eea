"""Make ZIPs, and office files by real writers. Nothing here uses shared.formats."""

import base64
import struct
import subprocess
import zipfile
from io import BytesIO, RawIOBase

import docx
import openpyxl
import pptx
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.cell.text import InlineFont
from openpyxl.chart import BarChart, Reference
from openpyxl.comments import Comment
from openpyxl.drawing.image import Image as SheetPicture
from openpyxl.worksheet.datavalidation import DataValidation
from pptx.chart.data import CategoryChartData
from pptx.enum.chart import XL_CHART_TYPE
from pptx.util import Inches

from testkit.builders import saved, scene
from testkit.programs import program

PROGRAM = b"MZ\x90\0\x03\0\0\0\x04\0\0\0\xff\xff\0\0" + bytes(48) + b"This program cannot be run in DOS mode."
OLE = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(16) + b"\x3e\0\x03\0\xfe\xff\x09\0\x06\0" + bytes(478)
EMF = struct.pack("<II32x4sII", 1, 88, b" EMF", 0x10000, 108).ljust(88, b"\0") + struct.pack(
    "<5I", 14, 20, 0, 16, 20
)
FONT = struct.pack(">I4H4s3I", 0x10000, 1, 16, 0, 0, b"cmap", 0, 28, 64) + bytes(range(64))
DS_STORE = struct.pack(">I4s3I", 1, b"Bud1", 4096, 2048, 4096).ljust(6148, b"\0")
APPLE_DOUBLE = struct.pack(">II16sH6I", 0x51607, 0x20000, b"Mac OS X        ", 2, 9, 50, 70, 2, 120, 0).ljust(
    120, b"\0"
)
LOGO = saved(scene((120, 80)), "PNG")


def written(document):
    output = BytesIO()
    document.save(output)
    return output.getvalue()


def in_pieces(text):
    """Cut text in the middle of its words, as spelling checks and corrections do."""
    return [text[start : start + 5] for start in range(0, len(text), 5)]


def letter(*, picture=LOGO, header_picture=LOGO, **texts):
    """A DOCX from python-docx. Each keyword puts a text or a picture in the place that it names."""
    document = docx.Document()
    section = document.sections[0]
    section.header.paragraphs[0].text = texts.pop("header", "Allotment society")
    section.header.paragraphs[0].add_run().add_picture(BytesIO(header_picture), width=Inches(1))
    section.footer.paragraphs[0].text = texts.pop("footer", "Printed on recycled paper")
    document.add_heading("Minutes")
    paragraph = document.add_paragraph(texts.pop("body", "The hedge is to be cut in March."))
    document.add_comment(paragraph.runs, texts.pop("comment", "Is that too late?"), author="Secretary")
    paragraph = document.add_paragraph()
    for number, piece in enumerate(in_pieces(texts.pop("runs", "All were in favour."))):
        paragraph.add_run(piece).bold = number % 2 == 0
    document.add_table(2, 2).cell(1, 1).text = texts.pop("table", "Seeds")
    shape = document.add_picture(BytesIO(picture), width=Inches(3))
    shape._inline.docPr.set("descr", texts.pop("alternative_text", "The plots in spring"))
    document.core_properties.title = texts.pop("title", "Minutes")
    assert not texts
    return written(document)


def workbook(*, picture=LOGO, rows=5, **texts):
    """An XLSX from openpyxl, with a chart."""
    book = openpyxl.Workbook()
    first = book.active
    first.append([texts.pop("cell", "Item"), "Price", "Count", "Sum"])
    for row in range(2, rows + 2):
        first.append([f"Seeds {row % 50}", row * 1.25, row % 7, f"=B{row}*C{row}"])
    first["A1"].comment = Comment(texts.pop("comment", "As ordered"), "Treasurer")
    first.oddHeader.center.text = texts.pop("header", "Accounts")
    chart = BarChart()
    chart.title = texts.pop("chart", "Prices")
    chart.add_data(Reference(first, min_col=2, min_row=2, max_row=6))
    first.add_chart(chart, "F2")
    first.add_data_validation(DataValidation(prompt=texts.pop("prompt", "A number"), sqref="C2"))
    hidden = book.create_sheet("Old")
    hidden.sheet_state, hidden["A1"] = "hidden", texts.pop("hidden_sheet", "Last year")
    last = book.create_sheet(texts.pop("sheet_name", "Notes"))
    last["C9"] = texts.pop("last_sheet", "Paid in full")
    pieces = in_pieces(texts.pop("runs", "Checked twice"))
    last["A1"] = CellRichText([TextBlock(InlineFont(b=n % 2 == 0), piece) for n, piece in enumerate(pieces)])
    last["A2"] = "=" + "&".join(f'"{piece}"' for piece in in_pieces(texts.pop("formula", "Carried over")))
    last.add_image(SheetPicture(BytesIO(picture)), "E5")
    assert not texts
    return written(book)


def slides(*, picture=LOGO, count=3, **texts):
    """A PPTX from python-pptx, with a logo on every slide, and a chart that embeds its workbook."""
    deck = pptx.Presentation()
    for number in range(count):
        slide = deck.slides.add_slide(deck.slide_layouts[1])
        slide.shapes.title.text = f"Part {number + 1}"
        slide.shapes.add_picture(BytesIO(LOGO), 0, 0, Inches(1))
    slide.placeholders[1].text = texts.pop("body", "What we grew")
    paragraph = slide.placeholders[1].text_frame.add_paragraph()
    for number, piece in enumerate(in_pieces(texts.pop("runs", "And what we ate"))):
        run = paragraph.add_run()
        run.text, run.font.bold = piece, number % 2 == 0
    slide.notes_slide.notes_text_frame.text = texts.pop("notes", "Speak slowly")
    table = slide.shapes.add_table(2, 2, Inches(1), Inches(6), Inches(4), Inches(1)).table
    table.cell(1, 1).text = texts.pop("table", "Beans")
    data = CategoryChartData()
    data.categories = ["May", texts.pop("chart", "June")]
    data.add_series("Harvest", (3, 5))
    slide.shapes.add_chart(XL_CHART_TYPE.COLUMN_CLUSTERED, Inches(5), Inches(3), Inches(4), Inches(3), data)
    slide.shapes.add_picture(BytesIO(picture), Inches(1), Inches(3), Inches(3))
    assert not texts
    return written(deck)


def converted(files, extension, folder):
    """Have LibreOffice save each of `{name: content}` in a format. Return the results by their stems."""
    for name, content in files.items():
        (folder / name).write_bytes(content)
    profile = f"-env:UserInstallation={(folder / 'profile').as_uri()}"
    command = [
        program("soffice"),
        profile,
        "--headless",
        "--convert-to",
        extension,
        "--outdir",
        "saved",
        *files,
    ]
    subprocess.run(command, cwd=folder, check=True, capture_output=True, timeout=300)
    stems = [name.partition(".")[0] for name in files]
    return {stem: (folder / "saved" / f"{stem}.{extension}").read_bytes() for stem in stems}


class _Pipe(RawIOBase):
    """Cannot seek, so that `zipfile` puts each member's sizes after its data, as macOS and Java do."""

    def __init__(self, target):
        self.write = target.write


def zipped(members, *, method=zipfile.ZIP_DEFLATED, descriptors=False, zip64=False, comment=b""):
    """A ZIP of `{name: content}`, or of pairs of them."""
    output = BytesIO()
    with zipfile.ZipFile(_Pipe(output) if descriptors else output, "w") as archive:
        archive.comment = comment
        for name, content in members.items() if isinstance(members, dict) else members:
            info = zipfile.ZipInfo(name)
            info.compress_type = method
            with archive.open(info, "w", force_zip64=zip64) as member:
                member.write(content.encode() if isinstance(content, str) else content)
    return output.getvalue()


def zipped_with_legacy_names(members, encoding):
    """A ZIP whose names are in a code page that it does not declare, as Windows writes one."""
    names = [name.encode(encoding) for name in members]
    stand_ins = [chr(ord("A") + number) * len(name) for number, name in enumerate(names)]
    content = zipped(zip(stand_ins, members.values(), strict=True))
    for stand_in, name in zip(stand_ins, names, strict=True):
        content = content.replace(stand_in.encode(), name)
    return content


def parts_of(package):
    with zipfile.ZipFile(BytesIO(package)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def with_parts(package, parts):
    return zipped(parts_of(package) | parts)


def edited(package, name, old, new):
    part = parts_of(package)[name].decode()
    assert old in part
    return with_parts(package, {name: part.replace(old, new, 1)})


def with_related_part(letter, use, name, content=None):
    """Add a relationship to a DOCX, and its part. One without content leads outside the file."""
    mode = "" if content else ' TargetMode="External"'
    kind = f"http://schemas.openxmlformats.org/officeDocument/2006/relationships/{use}"
    relationship = f'<Relationship Id="{use}" Type="{kind}" Target="{name}"{mode}/></Relationships>'
    letter = edited(letter, "word/_rels/document.xml.rels", "</Relationships>", relationship)
    return with_parts(letter, {f"word/{name}": content}) if content else letter


def data_address(content, content_type="image/png"):
    return f"data:{content_type};base64,{base64.b64encode(content).decode()}"
