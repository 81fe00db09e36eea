"""A PDF's clean copy."""

import base64
import zlib
from dataclasses import replace
from io import BytesIO

import pikepdf
import pypdfium2
import pytest
from pikepdf import Dictionary, Name

from shared.formats.model import Coverage
from shared.formats.pdf import cleaning
from testkit.builders import PHRASE, SECRET, Pdf, saved, scene
from testkit.office_files import parts_of, zipped
from tests.formats.awkward import LIMITS
from tests.formats.examine import examine
from tests.formats.test_real_documents import FOLDER

PHOTO = saved(scene(), "JPEG", comment=SECRET)
JPEG_2000 = saved(scene(), "JPEG2000", comment=SECRET) + b"\0\0\0%cxml %s" % (len(SECRET) + 8, SECRET)
AUTHOR = b"/Info << /Author (%s) >>" % SECRET
XMP = b"""<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
<rdf:Description rdf:about="" xmlns:dc="http://purl.org/dc/elements/1.1/"><dc:title><rdf:Alt>
<rdf:li xml:lang="x-default">%s</rdf:li></rdf:Alt></dc:title></rdf:Description></rdf:RDF></x:xmpmeta>"""


def note():
    return Pdf().page("Minutes", size=(300, 300))


def with_picture(content, entries, is_drawn=True):
    pdf = Pdf()
    look = b"/Subtype /Image /Width %d /Height %d /ColorSpace /DeviceRGB /BitsPerComponent 8 " % scene().size
    resources = b"/XObject << /P %s >>" % pdf.stream(content, look + entries)
    drawing = pdf.stream(b"240 0 0 160 0 0 cm /P Do" if is_drawn else b"0 0 9 9 re f")
    return pdf.page_of(drawing, resources, size=(300, 300)).write()


def with_stream(entry):
    pdf = note()
    return pdf.write(entry % pdf.stream(SECRET))


def with_title(title):
    pdf = note()
    return pdf.write(trailer=b"/Info %s" % pdf.add(b"<< /Title (%s) >>" % title.encode()))


def with_revision():
    first = Pdf().page(SECRET.decode(), size=(300, 300)).write()
    index = b"xref\n3 1\n%010d 00000 n \ntrailer\n<< /Size 5 /Root 1 0 R /Prev %s >>\n" % (
        len(first),
        first.split()[-2],
    )
    update = b"3 0 obj\n<< /Length 12 >>\nstream\n0 0 9 9 re f\nendstream\nendobj\n"
    return first + update + index + b"startxref\n%d\n%%%%EOF\n" % (len(first) + len(update))


def pixels(content):
    return [page.render().to_pil().tobytes() for page in pypdfium2.PdfDocument(content)]


def all_bytes(content):
    """The file, and each of its objects as it is once unpacked."""
    found = [content]
    with pikepdf.open(BytesIO(content)) as pdf:
        for each in pdf.objects:
            if isinstance(each, pikepdf.Stream):
                found.append(
                    each.read_bytes() if each.get("/Filter") == Name.FlateDecode else each.read_raw_bytes()
                )
            elif isinstance(each, pikepdf.Object):
                found.append(each.unparse(resolved=True))
    return b"".join(found)


def copy_of(content):
    rendition = examine(content).rendition
    assert (rendition.cleaning_failure, rendition.is_stripped) == (None, True)
    return rendition.content


HIDING = {
    "Info": lambda: note().write(trailer=AUTHOR),
    "identifier": lambda: note().write(trailer=b"/ID [(%s) (%s)]" % (SECRET, SECRET)),
    "XMP": lambda: with_stream(b"/Metadata %s"),
    "XMP deep inside": lambda: with_stream(b"/Private [<< /Metadata %s >>]"),
    "PieceInfo": lambda: with_stream(b"/PieceInfo << /Editor %s >>"),
    "web capture": lambda: with_stream(b"/SpiderInfo << /C %s >>"),
    "unreferenced object": lambda: with_stream(b"%.0s"),
    "earlier revision": with_revision,
    "before the header": lambda: SECRET + b"\n" + note().write(),
    "after the end": lambda: note().write() + SECRET,
    "JPEG": lambda: with_picture(PHOTO, b"/Filter /DCTDecode"),
    "packed JPEG": lambda: with_picture(zlib.compress(PHOTO), b"/Filter [/FlateDecode /DCTDecode]"),
    "JPEG 2000": lambda: with_picture(JPEG_2000, b"/Filter /JPXDecode"),
    "picture that no page draws": lambda: with_picture(SECRET, b"", is_drawn=False),
    "attachment": lambda: note().write_with_attachments({"a.jpg": PHOTO}),
    "attachment's path": lambda: note().write_with_attachments({f"/home/{SECRET.decode()}/a": b"A note."}),
}


@pytest.mark.parametrize("case", HIDING)
def test_a_copy_lacks_what_was_hidden_and_shows_the_same(case):
    original = HIDING[case]()
    copy = copy_of(original)

    assert SECRET not in all_bytes(copy)
    assert pixels(copy) == pixels(original)
    assert copy_of(copy) is None


def test_a_pdf_with_nothing_to_remove_is_served_as_it_is():
    assert copy_of(with_title("Minutes")) is None


def test_a_signed_pdf_and_one_whose_sender_asked_are_unchanged():
    signature = b"/AcroForm << /Fields [<< /FT /Sig /V << /ByteRange [0 1 2 3] /Contents <00> >> >>] >>"
    asked = examine(note().write(trailer=AUTHOR), replace(LIMITS, keeps_metadata=True))
    for found in (examine(note().write(signature, AUTHOR)), asked):
        assert (found.coverage, found.rendition.cleaning_failure) == (Coverage.COMPLETE, None)
        assert (found.rendition.content, found.rendition.is_stripped) == (None, False)
        assert found.view_set.unchecked == {"hidden_parts"}


@pytest.mark.parametrize("revision", [None, 3, 4, 6])
def test_a_copy_keeps_what_a_reader_uses_and_is_always_the_same(revision):
    pdf, output = pikepdf.open(BytesIO(note().write())), BytesIO()
    link = Dictionary(Subtype=Name.Link, Rect=[0, 0, 9, 9], A=Dictionary(S=Name.URI, URI="https://a.test/"))
    field = pdf.make_indirect(
        Dictionary(Subtype=Name.Widget, Rect=[9, 9, 99, 29], FT=Name.Tx, T="a", V="Ann")
    )
    pdf.pages[0].Annots = [link, field, Dictionary(Subtype=Name.Text, Rect=[0, 0, 9, 9], Contents="Agreed")]
    pdf.Root.AcroForm = Dictionary(Fields=[field])
    pdf.docinfo.Title, pdf.docinfo.Author, pdf.attachments["a.txt"] = "Plan é", SECRET.decode(), b"A note."
    with pdf.open_outline() as outline:
        outline.root.append(pikepdf.OutlineItem("Start", 0))
    allowed, has_aes = pikepdf.Permissions(extract=False), revision != 3
    lock = revision and pikepdf.Encryption(
        owner="owner", R=revision, allow=allowed, aes=has_aes, metadata=has_aes
    )
    pdf.save(output, encryption=lock, object_stream_mode=pikepdf.ObjectStreamMode.generate)

    content = copy_of(output.getvalue())

    assert content == copy_of(output.getvalue()) and copy_of(content) is None
    with pikepdf.open(BytesIO(content), password="owner" if revision else "") as copy:
        assert dict(copy.docinfo) == {"/Title": "Plan é"}
        assert [copy.pages[0].Annots[0].A.URI, copy.pages[0].Annots[2].Contents] == [
            "https://a.test/",
            "Agreed",
        ]
        assert (copy.Root.AcroForm.Fields[0].V, copy.Root.Outlines.First.Title) == ("Ann", "Start")
        assert copy.attachments["a.txt"].get_file().read_bytes() == b"A note."
        assert (copy.is_encrypted and copy.encryption.R, copy.allow.extract) == (
            revision or False,
            not revision,
        )


def test_the_title_and_the_outline_are_judged():
    looped = note()
    item = looped.add(b"<< /Title (%s) /Next 5 0 R >>" % PHRASE.encode())
    for content in (
        looped.write(b"/Outlines << /First %s >>" % item),
        with_title(PHRASE),
    ):
        assert PHRASE in examine(content).views[-1].content


def test_a_title_that_is_only_in_xmp_is_judged_and_kept():
    pdf = note()
    found = examine(pdf.write(b"/Metadata %s" % pdf.stream(XMP % PHRASE.encode())))
    assert PHRASE in found.views[-1].content
    assert pypdfium2.PdfDocument(found.rendition.content).get_metadata_value("Title") == PHRASE


@pytest.mark.parametrize("change", [b"0 0 2 2 re f", b"BT 3 Tr /F 9 Tf (Unseen) Tj ET"])
def test_a_copy_that_differs_from_what_was_judged_is_refused(change, monkeypatch):
    def write_otherwise(pdf, copy, write=cleaning.write):
        pdf.pages[0].contents_add(change)
        write(pdf, copy)

    monkeypatch.setattr(cleaning, "write", write_otherwise)
    rendition = examine(note().write(trailer=AUTHOR)).rendition
    assert rendition.content is None and "two ways" in rendition.cleaning_failure


@pytest.mark.parametrize("place", ["page", "two streams", "form"])
@pytest.mark.parametrize(
    "data",
    [b"/F /DCT ID " + PHOTO, b"/Filter [/A85 /DCTDecode] ID " + base64.a85encode(PHOTO) + b"~>"],
    ids=["binary", "ASCII"],
)
def test_a_picture_among_a_pages_operators_is_stripped(place, data):
    pdf, resources = Pdf(), b""
    start, picture = b"240 0 0 160 0 0 cm", b"BI /W 240 /H 160 /CS /RGB /BPC 8 %s\nEI" % data
    if place == "form":
        form = pdf.stream(picture, b"/Subtype /Form /BBox [0 0 1 1]")
        contents, resources = pdf.stream(start + b" /F Do"), b"/XObject << /F %s >>" % form
    elif place == "page":
        contents = pdf.stream(start + b" " + picture)
    else:
        contents = b"[%s %s]" % (pdf.stream(start), pdf.stream(picture))
    original = pdf.page_of(contents, resources, size=(300, 300)).write()

    copy = copy_of(original)

    served = bytes(next(pypdfium2.PdfDocument(copy)[0].get_objects(filter=[3])).get_data(decode_simple=True))
    assert served.startswith(b"\xff\xd8") and SECRET not in served + all_bytes(copy)
    assert pixels(copy) == pixels(original)


def test_a_pdf_with_a_broken_index_is_cleaned():
    broken = note().write(trailer=AUTHOR).replace(b"startxref\n", b"startxref\n1")
    assert SECRET not in all_bytes(copy_of(broken))


def test_an_attachment_that_was_not_judged_holds_the_file():
    pdf = note()
    found = examine(pdf.write(b"/AF [%s]" % pdf.attachment("a", PHRASE.encode())))
    assert "was not judged" in found.rendition.cleaning_failure


def test_a_pdf_in_an_archive_is_cleaned_as_it_is_on_its_own():
    original = note().write(trailer=AUTHOR)
    assert parts_of(copy_of(zipped({"a.pdf": original})))["a.pdf"] == copy_of(original)


def test_a_held_pdf_has_a_cause():
    script = b"/Names << /JavaScript << /Names [(a) << /S /JavaScript /JS (1) >>] >> >>"
    assert "scripts" in examine(note().write(script)).view_set.cause
    assert "password" in examine(note().write_locked()).view_set.cause


@pytest.mark.parametrize("path", sorted(FOLDER.glob("*/*.pdf")), ids=lambda path: path.name)
def test_the_copy_of_a_real_pdf_renders_the_same_pixels(path):
    copy = copy_of(path.read_bytes())
    assert pixels(copy) == pixels(path.read_bytes())
