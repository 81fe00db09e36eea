"""Make the smallest DOC, XLS, PPT, XLSB, RTF, MSG and Pages files that hold a text and a picture.

Nothing here uses shared.formats. Each has `SECRET` wherever its format names a person or a folder.
"""

import plistlib
import struct
import zlib

import compressed_rtf
import olefile
from aspose.email_foss import cfb
from cramjam import snappy

from testkit.builders import SECRET
from testkit.office_files import LOGO, zipped

TEXT, NAME = "The hedge is to be cut in March.", SECRET.decode()
PATH = rf"C:\Users\{NAME}\hedge.png"
DOCUMENT_UUID = "6F1C0B52-3D4E-4A7B-9C8D-2E5F7A9B1C3D"
RELATED = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"


def wide(text):
    return text.encode("utf-16-le")


def counted(content, layout="<I", unit=1):
    return struct.pack(layout, len(content) // unit) + content


def compound(parts):
    """A compound file of `{name: content}`, in which a dictionary is a storage."""

    def node(name, content):
        if isinstance(content, dict):
            return cfb.CFBStorage(name, children=[node(*each) for each in content.items()])
        return cfb.CFBStream(name, content)

    return cfb.CFBWriter.to_bytes(cfb.CFBDocument(node("Root Entry", parts)))


def streams_of(content):
    opened = olefile.OleFileIO(content)
    return {"/".join(path): opened.openstream(path).read() for path in opened.listdir()}


def properties(title="Minutes", author=NAME):
    values = [struct.pack("<IH2x", 2, 1252)]
    values += [struct.pack("<I", 0x1E) + counted(each.encode().ljust(64, b"\0")) for each in (title, author)]
    section = struct.pack("<8I", 184, 3, 1, 32, 2, 40, 4, 112) + b"".join(values)
    identifier = bytes.fromhex("e0859ff2f94f6810ab9108002b27b3d9")
    return {"\x05SummaryInformation": struct.pack("<H22xI16sI", 0xFFFE, 1, identifier, 48) + section}


def record(kind, body=b"", flags=0):
    """One of OfficeArt's or PowerPoint's."""
    return struct.pack("<HH", flags, kind) + counted(body)


def stored_picture(content):
    if content.startswith((b"\x89PNG", b"\xff\xd8")):
        kind, flags = (0xF01E, 0x6E00) if content.startswith(b"\x89PNG") else (0xF01D, 0x46A0)
        return record(kind, bytes(17) + content, flags)
    return packed_metafile(zlib.compress(content), len(content))


def packed_metafile(packed, size):
    return record(0xF01A, struct.pack("<16xI24xIBB", size, len(packed), 0, 0xFE) + packed, 0x3D40)


def shape(strings):
    """A shape's properties, from `{id: text}`."""
    values = [wide(text + "\0") for text in strings.values()]
    table = b"".join(
        struct.pack("<HI", key | 0x8000, len(each)) for key, each in zip(strings, values, strict=True)
    )
    return record(0xF00B, table + b"".join(values), len(values) << 4 | 3)


def doc_parts(text=TEXT, picture=LOGO, *, story=0, flags=0x200, drawing=b""):
    """`story` 0 is the body, 2 the headers, 4 the comments and 6 the text boxes."""
    text = f'Minutes\r\x13 INCLUDEPICTURE "{PATH}" \x14\x01\x15\r{text}\r'
    lengths = [8, *[0] * 7]
    lengths[story] += len(text) - 8
    pieces = b"\x02" + counted(struct.pack("<2I2xI2x", 0, len(text), 1024))
    header = bytearray(struct.pack("<HH2xH2xH", 0xA5EC, 0xC1, 0x409, flags).ljust(1024, b"\0"))
    struct.pack_into("<8I", header, 0x4C, *lengths)
    struct.pack_into("<H", header, 0x98, 93)
    struct.pack_into("<II", header, 0x9A + 8 * 33, 0, len(pieces))
    struct.pack_into("<II", header, 0x9A + 8 * 71, len(pieces), len(wide(NAME)))  # Who has saved it.
    data = shape({0x105: PATH}) + drawing + stored_picture(picture)
    return {"WordDocument": header + wide(text), "1Table": pieces + wide(NAME), "Data": data, **properties()}


def doc(*arguments, **options):
    return compound(doc_parts(*arguments, **options))


def word_95(text=TEXT, encoding="cp1252", commands=b"\xff\x40"):
    letters = f"{text}\r".encode(encoding)
    header = bytearray(
        struct.pack("<HH2xH16xII", 0xA5DC, 0x68, 0x409, 768, 768 + len(letters)).ljust(768, b"\0")
    )
    struct.pack_into("<I", header, 0x34, len(letters))
    struct.pack_into("<II", header, 0x118, 768 + len(letters), len(commands))
    struct.pack_into("<II", header, 0x29A, 768 + len(letters + commands), len(SECRET))  # Who has saved it.
    return compound({"WordDocument": header + letters + commands + SECRET, **properties()})


def fast_saved_parts(text=TEXT, picture=LOGO, *, is_word_95=False, tracks_changes=False, tables=None):
    """A DOC in which `SECRET` is the deleted text, pictures and object, and lies in every earlier table.

    `picture` is in its text and, from Word 97 on, also floats. A field's path is cut between two pieces.
    """
    main = bytearray(1024)
    table, data = (main, main) if is_word_95 else (bytearray(), bytearray())

    def append(stream, content):
        stream += content
        return len(stream) - len(content)

    def pointer_at(content):
        header = struct.pack("<IH62x", 68 + len(content), 58 if is_word_95 else 68)
        return pointer(append(data, header + content))

    def pointer(number):
        return (b"\x44\x04" if is_word_95 else b"\x03\x6a") + struct.pack("<I", number)

    def floating(content, uses):
        place = struct.pack("<24xII4x", uses, append(main, content))
        return record(0xF007, place, 0x62)

    first, second = 'Minutes\r\x01\x13 INCLUDEPICTURE "' + PATH[:14], PATH[14:] + f'" \x14\x01\x15\r{text}\r'
    starts = [append(main, each.encode()) for each in (first, f"\x01{NAME}", second)]
    change = (b"\x45\x01\0" if is_word_95 else b"\x04\x48\x01\0") * tracks_changes
    runs = [pointer_at(stored_picture(picture)), pointer_at(SECRET) + pointer(2), pointer(1) + change]
    page = struct.pack("<4I3B", *starts, starts[2] + len(second), 100, 110, 120) + SECRET
    page = page.ljust(200, b"\0") + b"".join(counted(each, "<B").ljust(20, b"\0") for each in runs)
    main += SECRET + bytes(-len(main + SECRET) % 512)
    page_number = append(main, page.ljust(511, b"\0") + b"\x03") // 512
    section = append(main, counted(b"SECTION", "<H"))
    places = (each if is_word_95 else 2 * each | 1 << 30 for each in starts[::2])
    listed = {
        6: struct.pack("<2I2xI6x", 0, len(first + second), section),
        12: struct.pack("<2IH" if is_word_95 else "<3I", 0, 1 << 20, page_number),
        33: b"\x02" + counted(struct.pack("<3I2xI4xI2x", 0, len(first), len(first + second), *places)),
        51: b"\0\0" + counted(SECRET, "<B") if is_word_95 else bytes(6) + counted(wide(NAME), "<H", 2),
        **(tables or {}),
    }
    if not is_word_95:
        listed[50] = floating(stored_picture(picture), 1) + floating(record(0xF01E, SECRET), 0)
        listed[73] = struct.pack("<H26xBx", 1, 1)
    for number, content in listed.items():
        table += SECRET
        at = 0x58 + 8 * number + 10 * (number > 37) if is_word_95 else 0x9A + 8 * number
        struct.pack_into("<II", main, at, append(table, content), len(content))
    if not is_word_95:
        table += bytes(28) + counted(wide("LEVEL"), "<H", 2) + SECRET
        struct.pack_into("<H", main, 0x98, 93)
    struct.pack_into("<2H2xH2xH", main, 0, 0xA5EC, 0x68 if is_word_95 else 0xC1, 0x409, 0x204)
    struct.pack_into("<I", main, 0x34 if is_word_95 else 0x4C, len(first + second))
    objects = {"_1": package_parts("a.txt", b"Notes"), "_2": package_parts("b.txt", SECRET)}
    streams = {} if is_word_95 else {"1Table": table, "0Table": SECRET, "Data": data}
    return {"WordDocument": main, "ObjectPool": objects, **streams}


def biff(kind, body=b"", limit=8224):
    """One of Excel's records, and those that continue it."""
    pieces = [body[start : start + limit] for start in range(0, len(body) or 1, limit)]
    return b"".join(
        struct.pack("<H", 0x3C if n else kind) + counted(each, "<H") for n, each in enumerate(pieces)
    )


def biff_string(text, layout="<H"):
    return struct.pack(layout, len(text)) + b"\x01" + wide(text)


def xls_parts(text=TEXT, picture=LOGO, *, records=b"", sheet_type=0x10):
    def start(kind):
        return biff(0x809, struct.pack("<HH12x", 0x600, kind))

    # The shared string is cut in two, and goes on in the other encoding.
    strings = biff(0xFC, struct.pack("<8xHB", len(text), 1) + wide(text[:9])) + biff(
        0x3C, b"\0" + text[9:].encode()
    )
    book = (
        start(5)
        + biff(0x5C, biff_string(NAME).ljust(112))
        + biff(0xEB, stored_picture(picture), 300)
        + strings
    )
    book += biff(0x1AE, b"\x01\0" + biff_string(f"\x01\x01C\x03{NAME}\x03Seeds.xls") + biff_string("Sheet1"))
    sheet = b"\0\0" + biff_string("Beds", "<B")
    book += biff(0x85, struct.pack("<I", len(book) + len(sheet) + 12) + sheet) + biff(0x0A)
    printer = biff(
        0x4D, b"\0\0" + wide(NAME).ljust(68, b"\0") + struct.pack("<H", 220).ljust(152, b"\0") + SECRET
    )
    return {"Workbook": book + start(sheet_type) + printer + records + biff(0x0A), **properties()}


def xls(*arguments, **options):
    return compound(xls_parts(*arguments, **options))


def embedded_in_a_deck(packed, size):
    return record(4113, struct.pack("<I", size) + packed, 0x10)


def ppt_parts(text=TEXT, picture=LOGO, *, atoms=b"", objects=()):
    """It has been saved twice, and its first slide is `SECRET`."""
    stream, edit = b"", 0
    for slide in (record(4000, wide(NAME)), record(0xF00D, record(4000, wide(text)), 0xF) + atoms):
        starts = []
        for each in (record(1006, slide, 0xF), *objects):
            starts.append(len(stream))
            stream += each
        directory = len(stream)
        stream += record(6002, struct.pack(f"<{1 + len(starts)}I", len(starts) << 20 | 1, *starts))
        edit, stream = len(stream), stream + record(4085, struct.pack("<8xII12x", edit, directory))
    user = struct.pack("<3I2H2BH", 20, 0xE391C05F, edit, len(SECRET), 0x3F4, 3, 0, 0) + SECRET + b"\x08\0\0\0"
    streams = {"PowerPoint Document": stream, "Current User": record(4086, user)}
    return {**streams, "Pictures": stored_picture(picture), **properties()}


def ppt(*arguments, **options):
    return compound(ppt_parts(*arguments, **options))


def packaged(name, content):
    """The data of an object that holds a file."""
    path = rf"C:\Users\{NAME}\{name}".encode() + b"\0"
    return b"\x02\0%s\0%s\0\0\x03\0" % (name.encode(), path) + counted(path) + counted(content)


def package_parts(name, content):
    return {"\x01Ole10Native": counted(packaged(name, content))}


def rtf(text=TEXT, picture=LOGO, more=""):
    path = PATH.replace("\\", "\\" * 4)
    return (
        rf"{{\rtf1\ansi{{\fonttbl{{\f0 Arial;}}}}{{\info{{\title Minutes}}{{\author {NAME}}}}}{text}\par"
        rf'{{\field{{\*\fldinst{{ INCLUDE}}{{\b PICTURE "{path}" }}}}{{\fldrslt'
        rf"{{\pict\pngblip\picw9 {picture.hex()}}}}}}}{more}}}"
    ).encode()


def object_in_rtf(native):
    data = struct.pack("<II", 0x501, 2) + counted(b"Package\0") + bytes(8) + counted(native) + bytes(8)
    return rf"{{\object\objemb{{\*\objdata {data.hex()}}}}}"


def msg_parts(text=TEXT, picture=LOGO, *, subject="Minutes", more=None):
    """Its text is in its RTF body."""
    listed = struct.pack("<HH4xI4x", 0x102, 0x3701, len(picture))
    attachment = {
        "__properties_version1.0": bytes(8) + listed,
        "__substg1.0_37010102": picture,
        "__substg1.0_3707001F": wide("hedge.png"),
        "__substg1.0_370D001F": wide(PATH),
    }
    return {
        "__properties_version1.0": bytes(32) + struct.pack("<HH8x4x", 0x1F, 0x3FFA),
        "__substg1.0_0037001F": wide(subject),
        "__substg1.0_3FFA001F": wide(NAME),
        "__substg1.0_10090102": compressed_rtf.compress(rb"{\rtf1 %s}" % text.encode()),
        "__attach_version1.0_#00000000": attachment,
        **(more or {}),
    }


def msg(*arguments, **options):
    return compound(msg_parts(*arguments, **options))


def varint(number):
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def xlsb_record(kind, body=b""):
    return varint(kind) + varint(len(body)) + body


def xlsb_string(text):
    return counted(wide(text), unit=2)


def xlsb(text=TEXT, picture=LOGO, *, records=b""):
    def related(**targets):
        each = (
            f'<Relationship Id="{use}" Type="{RELATED}/{use}" Target="{to}"/>' for use, to in targets.items()
        )
        return f"<Relationships>{''.join(each)}</Relationships>"

    content_type = "application/vnd.ms-excel.sheet.binary.macroEnabled.main"
    page_setup = xlsb_record(478, bytes(34) + xlsb_string("printerSettings"))
    return zipped(
        {
            "[Content_Types].xml": f'<Types><Default Extension="bin" ContentType="{content_type}"/></Types>',
            "_rels/.rels": related(officeDocument="xl/workbook.bin"),
            "xl/_rels/workbook.bin.rels": related(worksheet="sheet.bin", sharedStrings="strings.bin"),
            "xl/_rels/sheet.bin.rels": related(image="hedge.png", printerSettings="printer.bin"),
            "xl/workbook.bin": xlsb_record(131) + xlsb_record(2071, xlsb_string(PATH)),
            "xl/strings.bin": xlsb_record(19, b"\0" + xlsb_string(text)),
            "xl/sheet.bin": xlsb_record(7, bytes(12)) + page_setup + records,
            "xl/printer.bin": wide(NAME) + bytes(900),
            "xl/hedge.png": picture,
        }
    )


def message(fields):
    """One of Protocol Buffers, from `{number: value}`. A dictionary is an inner message."""

    def field(number, value):
        if isinstance(value, int):
            return varint(number << 3) + varint(value)
        content = message(value) if isinstance(value, dict) else value
        return varint(number << 3 | 2) + varint(len(content)) + content

    return b"".join(field(*each) for each in fields.items())


def iwork_archive(objects):
    """An archive of `{identifier: (type, fields)}`."""
    data = b""
    for identifier, (kind, fields) in objects.items():
        header = message({1: identifier, 2: {1: kind, 3: len(message(fields))}})
        data += varint(len(header)) + header + message(fields)
    packed = bytes(snappy.compress_raw(data))
    return b"\0" + len(packed).to_bytes(3, "little") + packed


def pages(text=TEXT, picture=LOGO, *, objects=None):
    """It has a comment by Ada, and an author who has written none."""
    document = {1: (10000, {43: SECRET}), 2: (2001, {1: {1: 5}, 3: text.encode()}), 3: (3056, {3: {1: 4}})}
    authors = {4: (212, {1: b"Ada", 3: SECRET, 5: SECRET}), 5: (212, {1: SECRET})}
    file = {1: 9, 3: b"hedge.png", 6: SECRET, 7: SECRET, 10: {100: {2: 1, 4: SECRET}}, 99: PATH.encode()}
    properties = {"documentUUID": DOCUMENT_UUID, "shareUUID": NAME, "isMultiPage": True}
    return zipped(
        {
            "Index/AnnotationAuthorStorage.iwa": iwork_archive(authors),
            "Index/Document.iwa": iwork_archive(document | (objects or {})),
            "Index/Metadata.iwa": iwork_archive({6: (11006, {1: 9, 4: file})}),
            "Metadata/Properties.plist": plistlib.dumps(properties, fmt=plistlib.FMT_BINARY),
            "Metadata/BuildVersionHistory.plist": plistlib.dumps(["M14.1"], fmt=plistlib.FMT_BINARY),
            "Metadata/DocumentIdentifier": DOCUMENT_UUID,
            "Data/hedge.png": picture,
        }
    )


WRITERS = {"doc": doc, "xls": xls, "ppt": ppt, "xlsb": xlsb, "rtf": rtf, "msg": msg, "pages": pages}
