"""DOC, XLS, PPT, XLSB, RTF, Outlook's MSG and Pages, and the objects that any office file may embed."""

import re
import struct
import zlib
from dataclasses import replace

import olefile
import pytest
from cramjam import snappy

from shared.formats.model import MIB, Coverage
from testkit import binary_office_files as binary
from testkit.binary_office_files import NAME, WRITERS, biff, biff_string, compound, record, streams_of, wide
from testkit.builders import PHRASE, SECRET, Pdf, card, saved, scene, with_metadata
from testkit.costly import OFFICE_FILES, with_number
from testkit.office_files import (
    LOGO,
    PROGRAM,
    converted,
    letter,
    parts_of,
    slides,
    with_parts,
    with_related_part,
    workbook,
    zipped,
)
from tests.formats.awkward import LIMITS
from tests.formats.drawing_builders import emf, emf_record
from tests.formats.examine import examine

CARD, PHOTO = saved(card(), "PNG"), with_metadata(scene(), "JPEG")
KEEPING = replace(LIMITS, keeps_metadata=True)
TYPES = {
    "doc": "application/msword",
    "xls": "application/vnd.ms-excel",
    "ppt": "application/vnd.ms-powerpoint",
    "xlsb": "application/vnd.ms-excel.sheet.binary.macroEnabled.12",
    "rtf": "application/rtf",
    "msg": "application/vnd.ms-outlook",
}


def has_secret(content):
    """Look in every stream and part, in both of the usual encodings, in hex, and in what is deflated."""
    if content[:4] == b"\0" + (len(content) - 4).to_bytes(3, "little", signed=True):
        inner = [bytes(snappy.decompress_raw(content[4:]))]
    elif content.startswith(olefile.MAGIC):
        inner = list(streams_of(content).values())
    elif content.startswith(b"PK"):
        inner = parts_of(content).values()
    else:
        inner = [bytes.fromhex(run.decode()) for run in re.findall(rb"(?:[0-9a-f]{2}\n?){40,}", content)]
        starts = re.finditer(rb"(?:\0\xfe|\x11\x10.{8})(?=\x78)", content, re.DOTALL)
        inner += [zlib.decompressobj().decompress(content[start.end() :]) for start in starts]
    return SECRET in content or wide(NAME) in content or any(map(has_secret, inner))


def clean_copy_of(content):
    found = examine(content)
    assert (found.coverage, found.rendition.is_stripped) == (Coverage.COMPLETE, True), found.view_set.cause
    assert has_secret(content) and not has_secret(found.rendition.content)
    again = examine(found.rendition.content)
    assert (again.coverage, again.rendition.content) == (Coverage.COMPLETE, None)
    return found.rendition.content


def judged_text(content):
    found = examine(content)
    assert found.coverage == Coverage.COMPLETE, found.view_set.cause
    return "\n".join(view.content for view in found.views if isinstance(view.content, str))


@pytest.mark.parametrize("extension", TYPES)
def test_it_is_served_as_its_true_type_without_names_paths_or_a_photos_position(extension, flagged):
    content = WRITERS[extension](picture=PHOTO)
    found = examine(content)

    assert (found.view_set.kind, flagged(found.views)) == ("office", [])
    assert (found.rendition.content_type, found.rendition.extension) == (TYPES[extension], f".{extension}")
    copy = clean_copy_of(content)
    assert binary.TEXT in judged_text(copy)
    assert examine(content, KEEPING).rendition.content is None


@pytest.mark.parametrize("extension", WRITERS)
def test_a_card_in_its_text_and_one_in_its_picture_are_both_caught(extension, flagged):
    found = examine(WRITERS[extension](PHRASE, CARD))
    assert found.coverage == Coverage.COMPLETE
    assert sorted(label.rpartition(": ")[2] for label in flagged(found.views)) == ["image", "passage 1"]


@pytest.mark.parametrize(
    ("extension", "write", "source", "places"),
    [
        ("doc", letter, "docx", "body runs header footer comment table title"),
        ("rtf", letter, "docx", "body runs header footer comment table alternative_text title"),
        ("xls", workbook, "xlsx", "cell runs hidden_sheet sheet_name comment header chart prompt formula"),
        ("ppt", slides, "pptx", "body runs notes table"),
    ],
    ids=["doc", "rtf", "xls", "ppt"],
)
def test_every_place_of_a_file_from_libreoffice_is_judged(
    extension, write, source, places, flagged, tmp_path
):
    texts = {place: f"Words in the {place}" for place in places.split()}
    content = converted({f"a.{source}": write(picture=CARD, **texts)}, extension, tmp_path)["a"]

    judged = judged_text(content)
    assert [text for text in texts.values() if text not in judged] == []
    assert flagged(examine(content).views)


def in_a_theme(text):
    return zipped({"[Content_Types].xml": "<Types/>", "shape.xml": f"<a><t>{text}</t></a>"})


def in_a_deck(content):
    return binary.ppt(objects=[binary.embedded_in_a_deck(zlib.compress(content), len(content))])


def in_a_doc(parts):
    return compound(binary.doc_parts() | {"ObjectPool": {"_1": parts}})


def in_a_docx(parts):
    return with_related_part(letter(), "oleObject", "embeddings/oleObject1.bin", compound(parts))


def equation(text):
    return {"Equation Native": bytes(28) + b"".join(b"\x02\x83" + wide(letter) for letter in text)}


SHOWN = {
    "a DOC's header": lambda: binary.doc(PHRASE, story=2),
    "a DOC's text box": lambda: binary.doc(PHRASE, story=6),
    "a DOC's button": lambda: binary.doc(f"\x13 MACROBUTTON NoMacro {PHRASE}\x15"),
    "a DOC's list of choices": lambda: binary.doc(
        drawing=b"\xff\xff\x01\0\0\0" + binary.counted(wide(PHRASE), "<H", 2)
    ),
    "alternative text": lambda: binary.doc(drawing=binary.shape({0x381: PHRASE})),
    "WordArt": lambda: binary.doc(drawing=binary.shape({0xC0: PHRASE})),
    "a newer form of a shape": lambda: binary.doc(drawing=in_a_theme(PHRASE)),
    "Word 95": lambda: binary.word_95(PHRASE),
    "an XLS's text box": lambda: binary.xls(
        records=biff(0x1B6, struct.pack("<10xH6x", len(PHRASE))) + biff(0x3C, b"\0" + PHRASE.encode())
    ),
    "an XLS's footer": lambda: binary.xls(records=biff(0x15, biff_string(f"&C&B{PHRASE}"))),
    "an XLS's pivot table": lambda: binary.xls(records=biff(0xB2, bytes(6) + biff_string(PHRASE))),
    "an XLSB's header": lambda: binary.xlsb(
        records=binary.xlsb_record(479, bytes(2) + binary.xlsb_string(PHRASE))
    ),
    "a PPT's comment": lambda: binary.ppt(atoms=record(5003, record(12000, record(4026, wide(PHRASE)), 0xF))),
    "an RTF's text box": lambda: binary.rtf(more=rf"{{\shp{{\*\shpinst{{\shptxt {PHRASE}\cell\row}}}}}}"),
    "an RTF's WordArt": lambda: binary.rtf(
        more=rf"{{\*\shpinst{{\sp{{\sn gtextUNICODE}}{{\sv {PHRASE}}}}}}}"
    ),
    "an RTF's note inside a word": lambda: binary.rtf(rf"{PHRASE[:4]}{{\*\annotation a}}{PHRASE[4:]}"),
    "an RTF's group with no star": lambda: binary.rtf(more=rf"{{\rsidtbl {PHRASE}}}"),
    "an RTF's escapes": lambda: binary.rtf(rf"\'61\u105?{PHRASE[2:]}"),
    "a message's subject": lambda: binary.msg(subject=PHRASE),
    "a message's HTML": lambda: binary.msg(more={"__substg1.0_10130102": f"<b>a</b>{PHRASE[1:]}".encode()}),
    "an attached message": lambda: binary.msg(
        more={
            "__attach_version1.0_#1": {
                "__properties_version1.0": bytes(8),
                "__substg1.0_3701000D": binary.msg_parts(PHRASE),
            }
        }
    ),
    "a workbook in a DOC": lambda: in_a_doc(binary.xls_parts(PHRASE)),
    "a DOC in a PPT": lambda: in_a_deck(binary.doc(PHRASE)),
    "a DOC in an RTF": lambda: binary.rtf(more=binary.object_in_rtf(binary.doc(PHRASE))),
    "a workbook in a DOCX": lambda: in_a_docx(binary.xls_parts(PHRASE)),
    "an equation in a DOCX": lambda: in_a_docx(equation(PHRASE)),
    "a PDF in a DOCX": lambda: in_a_docx({"CONTENTS": Pdf().page(PHRASE).write()}),
    "a packaged note": lambda: in_a_docx(binary.package_parts("note.txt", PHRASE.encode())),
    "a cell of iWork '09": lambda: zipped(
        {"index.xml": f'<a xmlns="http://developer.apple.com/namespaces/sf"><ct s="{PHRASE}"/></a>'}
    ),
}


@pytest.mark.parametrize("place", SHOWN)
def test_text_is_judged_wherever_a_reader_may_see_it(place):
    assert PHRASE in judged_text(SHOWN[place]())


def test_the_numbers_in_a_workbook_are_given_to_the_lists():
    double, short = struct.pack("<d", 13800138000), struct.pack("<I", 55501 << 2 | 3)
    old = binary.xls(records=biff(0x203, bytes(6) + double) + biff(0xBD, bytes(6) + short + bytes(2)))
    new = binary.xlsb(
        records=binary.xlsb_record(5, bytes(8) + double) + binary.xlsb_record(2, bytes(8) + short)
    )
    for content in (old, new):
        assert [each.text().split() for each in examine(content).view_set.text_for_lists] == [
            ["13800138000", "555.01"]
        ]


def test_a_doc_is_read_in_its_true_encoding_whatever_its_language():
    russian = "Собрание садового товарищества состоится в субботу, приходите все."
    assert russian in judged_text(binary.word_95(russian, "cp1251"))
    parts = binary.doc_parts("abc")
    main = parts["WordDocument"][:1024].replace(b"\x09\x04", b"\x11\x04") + b"\x93Quoted\x94".ljust(200)
    table = parts["1Table"].replace(struct.pack("<I", 1024), struct.pack("<I", 2048 | 1 << 30))
    assert "“Quoted”" in judged_text(compound(parts | {"WordDocument": main, "1Table": table}))


def from_photo_editor(image):
    image = image.quantize()
    header = struct.pack("<3H12x", 2, *image.size) + bytes(image.getpalette()).ljust(804, b"\0")
    return {"CONTENTS": header + image.tobytes(), "CONTENTSV30": bytes(20)}


PICTURES = {
    "a metafile": lambda: binary.doc(picture=emf(card())),
    "a bitmap": lambda: binary.doc(drawing=record(0xF01F, bytes(17) + saved(card(), "DIB"), 0x7A80)),
    "a sheet's background": lambda: binary.xls(
        records=biff(0xE9, struct.pack("<H6x", 9) + saved(card(), "DIB"))
    ),
    "an object's preview": lambda: in_a_doc({"\x03EPRINT": emf(card()), **equation("x")}),
    "a picture from Paint": lambda: in_a_docx({"\x01Ole10Native": binary.counted(saved(card(), "BMP"))}),
    "a picture from Photo Editor": lambda: in_a_docx(from_photo_editor(card())),
    "a picture in WPS's cell": lambda: compound(
        binary.xls_parts() | {"ETCellImageData": zipped({"a.png": CARD})}
    ),
    "a binary picture": lambda: binary.rtf()[:-1] + rb"{\pict\pngblip\bin%d %s}}" % (len(CARD), CARD),
}


@pytest.mark.parametrize("kind", PICTURES)
def test_each_kind_of_picture_is_judged(kind, flagged):
    found = examine(PICTURES[kind]())
    assert found.coverage == Coverage.COMPLETE and flagged(found.views)


WITH_METADATA = {
    "a DOC in a PPT": lambda: in_a_deck(binary.doc(picture=PHOTO)),
    "a workbook in a DOCX": lambda: in_a_docx(binary.xls_parts(picture=PHOTO)),
    "a packaged photo": lambda: in_a_doc(binary.package_parts("a.jpg", PHOTO)),
    "a packaged photo in an RTF": lambda: binary.rtf(
        more=binary.object_in_rtf(binary.packaged("a.jpg", PHOTO))
    ),
    "a metafile's comment": lambda: binary.doc(picture=emf(scene(), emf_record(70, binary.counted(SECRET)))),
    "an editor's own stream": lambda: compound(binary.doc_parts() | {"WpsCustomData": SECRET}),
    "those who saved a file of Word 95": binary.word_95,
    "free sectors": lambda: binary.doc() + SECRET.ljust(512),
    "alternative text": lambda: binary.doc(drawing=binary.shape({0x381: binary.PATH})),
    "a linked movie": lambda: binary.ppt(atoms=record(4101, record(4026, wide(binary.PATH)), 0xF)),
    "a reviewer with no comment": lambda: binary.ppt(atoms=record(12004, record(4026, wide(NAME)), 0xF)),
    "a database's login": lambda: binary.xls(records=biff(0xCD, biff_string(f"DSN=a;PWD={NAME}"))),
    "an RTF's template": lambda: binary.rtf(more=rf"{{\*\template {NAME}}}{{\*\userprops {NAME}}}"),
}


@pytest.mark.parametrize("case", WITH_METADATA)
def test_hidden_metadata_is_removed_at_any_depth(case):
    clean_copy_of(WITH_METADATA[case]())


def test_the_title_stays_and_so_does_an_author_whom_a_field_shows():
    def read(content):
        found = olefile.OleFileIO(examine(content).rendition.content).get_metadata()
        return found.title, found.author

    assert read(binary.doc()) == (b"Minutes", None)
    assert read(binary.doc("\x13 AUTHOR \x14Ada\x15")) == (b"Minutes", SECRET)
    assert SECRET in examine(binary.rtf(more=r"{\field{\*\fldinst AUTHOR}}")).rendition.content


def test_a_message_lists_the_new_size_of_its_attachment():
    streams = streams_of(clean_copy_of(binary.msg(picture=PHOTO)))
    attachment = "__attach_version1.0_#00000000/"
    size = len(streams[attachment + "__substg1.0_37010102"])
    assert streams[attachment + "__properties_version1.0"][16:20] == struct.pack("<I", size) and size < len(
        PHOTO
    )
    assert streams["__properties_version1.0"] == bytes(32)


def test_a_signed_file_is_unchanged():
    signed = examine(compound(binary.doc_parts() | {"_signatures": b"a"}))
    assert (signed.coverage, signed.rendition.content) == (Coverage.COMPLETE, None)
    assert not signed.rendition.is_stripped and "hidden_parts" in signed.view_set.unchecked


@pytest.mark.parametrize("is_word_95", [False, True])
def test_a_fast_saved_doc_loses_all_that_was_deleted_and_nothing_else(is_word_95, flagged):
    content = compound(binary.fast_saved_parts(picture=CARD, is_word_95=is_word_95))
    copy = clean_copy_of(content)
    streams = streams_of(copy)
    left = b"".join(streams.values())

    assert binary.TEXT in judged_text(copy) and 'hedge.png"' in judged_text(copy)
    assert b"Users" not in left and "ObjectPool/_1/\x01Ole10Native" in streams
    assert b"SECTION" in left and (is_word_95 or wide("LEVEL") in left)
    assert left.count(b"\x89PNG") == (1 if is_word_95 else 2) and flagged(examine(copy).views)
    assert examine(content, KEEPING).view_set.cause.endswith("and the file is served unchanged")


@pytest.mark.parametrize("is_word_95", [False, True])
def test_the_author_of_a_tracked_change_is_judged_and_stays(is_word_95):
    content = compound(binary.fast_saved_parts(is_word_95=is_word_95, tracks_changes=True))
    assert NAME in judged_text(examine(content).rendition.content)


def test_a_shared_iwork_file_is_held_unless_its_sender_keeps_its_metadata():
    content = binary.pages(objects={7: (286, {1: SECRET})})
    assert examine(content).view_set.cause.startswith("it keeps a history of who edited it")
    assert examine(content, KEEPING).coverage == Coverage.COMPLETE


def test_a_field_is_read_across_the_pieces_of_a_doc():
    parts = binary.fast_saved_parts()
    main = parts["WordDocument"].replace(b'INCLUDEPICTURE "' + binary.PATH[:14].encode(), b"DD".rjust(30))
    main = main.replace(binary.PATH[14:].encode(), b"E a b".ljust(len(binary.PATH) - 14))
    assert "starts a program" in examine(compound(parts | {"WordDocument": main})).view_set.cause


def test_an_iwork_file_loses_its_printer_accounts_paths_and_identifiers():
    parts = parts_of(copy := clean_copy_of(binary.pages(picture=PHOTO)))
    file = {1: 9, 3: b"hedge.png", 10: {100: {2: 1}}}

    assert parts["Index/AnnotationAuthorStorage.iwa"] == binary.iwork_archive(
        {4: (212, {1: b"Ada"}), 5: (212, {})}
    )
    assert parts["Index/Metadata.iwa"] == binary.iwork_archive({6: (11006, {1: 9, 4: file})})
    assert binary.DOCUMENT_UUID.encode() not in b"".join(parts.values())
    assert parts["Metadata/DocumentIdentifier"] in parts["Metadata/Properties.plist"]
    assert binary.TEXT in judged_text(copy)


LISTING_PEOPLE = {
    "a shared workbook's users": lambda: compound(
        binary.xls_parts() | {"User Names": biff(0x193, bytes(28) + biff_string(NAME))}
    ),
    "a workbook's tracked changes": lambda: compound(
        binary.xls_parts() | {"Revision Log": biff(0x138, bytes(28) + biff_string(NAME))}
    ),
    "a workbook's XML maps": lambda: compound(binary.xls_parts() | {"XML": SECRET}),
    "a deck's routing slip": lambda: binary.ppt(atoms=record(1030, SECRET)),
    "a deck's envelope": lambda: binary.ppt(atoms=record(5003, record(6021, wide(NAME)))),
    "a deck in a ZIP": lambda: zipped({"a.ppt": binary.ppt(atoms=record(1030, SECRET))}),
}


@pytest.mark.parametrize("case", LISTING_PEOPLE)
def test_people_who_cannot_be_removed_hold_a_file_unless_its_sender_keeps_them(case):
    found, kept = (examine(LISTING_PEOPLE[case](), limits) for limits in (LIMITS, KEEPING))

    assert found.coverage == Coverage.UNSCANNABLE and not found.rendition.is_stripped
    assert found.view_set.cause.endswith("which cannot be removed")
    assert (kept.coverage, kept.rendition.content) == (Coverage.COMPLETE, None)
    assert "hidden_parts" in kept.view_set.unchecked


@pytest.mark.parametrize("stream", ["User Names", "Revision Log"])
def test_what_a_shared_workbook_can_show_is_judged_under_keep_metadata(stream, flagged):
    records = biff(0x13B, bytes(30) + biff_string(PHRASE), limit=40)
    assert flagged(examine(compound(binary.xls_parts() | {stream: records}), KEEPING).views)


HELD = {
    "it has a macro": lambda: compound(binary.doc_parts() | {"Macros": {"VBA": {"dir": b"a"}}}),
    "it has a macro ": lambda: binary.xls(sheet_type=0x40),
    "object 1: it has a macro": lambda: in_a_deck(compound({"VBA": {"dir": b"a"}})),
    "xl/vbaProject.bin is a macro": lambda: with_parts(binary.xlsb(), {"xl/vbaProject.bin": PROGRAM}),
    "it has a macro  ": lambda: binary.word_95(commands=b"\xff\x01\x01\0"),
    "it is a template whose AutoText": lambda: compound(
        binary.doc_parts() | {"WordDocument": with_number(binary.doc_parts()["WordDocument"], 8, 0x2010002)}
    ),
    "it keeps earlier versions": lambda: compound(binary.fast_saved_parts(tables={77: b"a"})),
    "it was fast-saved": lambda: compound(binary.fast_saved_parts(tables={61: b"\0\0\x01\0"})),
    "it was fast-saved ": lambda: compound(binary.fast_saved_parts(tables={13: bytes(12)})),  # In the header.
    "it needs a password": lambda: binary.doc(flags=0x300),
    "it needs a password ": lambda: binary.xls(records=biff(0x2F, bytes(6))),
    "it needs a password  ": lambda: compound({"EncryptionInfo": b"a", "EncryptedPackage": b"b"}),
    "it has a control": lambda: compound(binary.xls_parts() | {"Ctls": b"a"}),
    "it has a control ": lambda: binary.rtf(more=r"{\object\objocx}"),
    "it has a control or a button": lambda: binary.ppt(atoms=record(4083, struct.pack("<8xB7x", 2))),
    "it has a field that starts a program": lambda: binary.doc("\x13 DDEAUTO a b\x15"),
    "it has a link that starts a program": lambda: binary.xls(
        records=biff(0x1AE, bytes(2) + biff_string("a\x03b"))
    ),
    "it shows a picture from the network": lambda: binary.doc(
        drawing=binary.shape({0x105: "https://example.com/a"})
    ),
    "object 1: setup.exe is a packaged program": lambda: in_a_doc(binary.package_parts("setup.exe", PROGRAM)),
    "word/embeddings/oleObject1.bin: a.bat is a packaged": lambda: in_a_docx(
        binary.package_parts("a.bat", b"dir")
    ),
    "object 1: a.txt: it is a program": lambda: in_a_doc(binary.package_parts("a.txt", PROGRAM)),
    "hedge.png: it is a program": lambda: binary.msg(picture=PROGRAM),
    "object 1: it is a program, or of the kind 'Visio'": lambda: in_a_doc(
        {"\x01CompObj": bytes(32) + b"Visio\0", "VisioDocument": b"a"}
    ),
    "it is a program, or of a kind": lambda: compound({"䡀㼿䕷": PROGRAM}),
    "it holds documents of two formats": lambda: compound(binary.doc_parts() | binary.xls_parts()),
    "it is in the format of Excel 95": lambda: compound({"Book": biff(0x809, b"\0\x05\x05\0")}),
    "picture 2: it is in the Macintosh PICT": lambda: binary.rtf(more=r"{\pict\macpict 00}"),
    "it has a picture or an archive that is stored in a way": lambda: binary.doc(drawing=LOGO),
    "it has binary data after its end": lambda: binary.rtf() + LOGO,
    "one of its sheets is missing": lambda: binary.xls(records=biff(0x85, b"\x07\0\0\0\0\0\0\0")),
}


@pytest.mark.parametrize("cause", HELD)
def test_what_cannot_be_judged_holds_the_file_with_its_cause(cause):
    found = examine(HELD[cause]())
    assert found.coverage == Coverage.UNSCANNABLE
    assert found.view_set.cause.startswith(cause.strip())


def test_a_file_with_a_macro_is_still_read_for_the_moderator_and_cleaned(flagged):
    found = examine(compound(binary.doc_parts(PHRASE, CARD) | {"Macros": {"VBA": {"dir": b"a"}}}))
    assert len(flagged(found.views)) == 2
    assert not has_secret(found.rendition.content) and not found.rendition.is_stripped
    assert streams_of(found.rendition.content)["Macros/VBA/dir"] == b"a"


@pytest.mark.parametrize("name", OFFICE_FILES)
def test_a_small_file_that_asks_for_gigabytes_or_hours_is_held(name):
    found = examine(content := OFFICE_FILES[name]())
    assert len(content) < 2 * MIB
    assert found.coverage in (Coverage.UNSCANNABLE, Coverage.PARTLY_CHECKED) and found.view_set.cause
