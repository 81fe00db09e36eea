"""Airlock's own parsers: what each must do with any bytes, and sound files for a fuzzer to start from."""

import gzip
import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, partial
from io import BytesIO

from shared.formats import archives, compound, media, metafiles, rtf, stickers, text
from shared.formats.archives import sequential
from shared.formats.cleaning import clean
from shared.formats.images import TIFF, avif, jxl, sensor_data
from shared.formats.media.blanking import blank_movie
from shared.formats.model import Coverage, ImageTooLarge, Source, Undecodable
from shared.formats.raw.previews import previews_in
from shared.formats.registry import identify
from shared.formats.stickers.lottie import read_lottie
from shared.formats.svg import SVG, markup, references
from shared.formats.text import as_text
from shared.imports import leftovers, links
from testkit import archive_files, binary_office_files, builders, office_files
from testkit.raw_files import dng
from testkit.stickers import square, tgs
from tests.formats import heif_builders
from tests.formats.awkward import LIMITS
from tests.formats.drawing_builders import embedded, emf, emf_record, emf_text, svg, wmf, wmf_record
from tests.formats.examine import examine
from tests.formats.jxl_builders import tagged_jxl
from tests.formats.test_drawing_cleaning import in_emf_plus
from tests.formats.test_media_cleaning import recorded
from tests.formats.test_office_cleaning import PARTS as PARTS_WITH_METADATA
from tests.formats.test_picture_cleaning import PLAIN, WITH_METADATA
from tests.formats.test_stripping import PARSERS as STRIPPERS
from tests.formats.test_stripping import SIGNATURE_BYTES, samples
from tests.imports.test_links import LINKS

FEW_PIXELS = replace(LIMITS, max_image_pixels=10_000)
NEW_ADDRESS = "http://files.test/0123456789abcdef0123456789abcdef.png"


@dataclass(frozen=True)
class Parser:
    check: Callable[[bytes], None]
    """Returns for any bytes, and raises only if the parser is at fault."""
    seeds: Callable[[], Iterable[bytes]]


def picture_parser(format):
    """A stripper also reads the picture's EXIF and its colour profile."""

    def check(content):
        if content[: SIGNATURE_BYTES[format]] != samples(format)[0][: SIGNATURE_BYTES[format]]:
            return
        try:
            copy = STRIPPERS[format](content)
        except Undecodable:
            return
        assert STRIPPERS[format](copy.content) == copy

    return Parser(check, lambda: samples(format))


def check_boxes(content):
    with suppress(Undecodable):
        jxl.colour_tag(content)
    for is_animated in (False, True):
        with suppress(Undecodable):
            properties = avif.properties_of(avif.with_alpha_size(content), is_animated)
            avif.colour_tag(properties)
            avif.crop_box(properties, (16, 16))


def box_seeds():
    picture = builders.scene((16, 16))
    yield heif_builders.with_crop_box(builders.saved(picture, "AVIF"), (16, 16), (2, 2, 10, 10))
    yield heif_builders.without_alpha_size(
        builders.saved(builders.card_only_on("black").resize((16, 16)), "AVIF")
    )
    yield heif_builders.cropped_animation([picture, picture.rotate(90)], (2, 2, 10, 10))
    yield from (tagged_jxl(builders.scene((64, 64)), 9, 16, in_boxes) for in_boxes in (False, True))


def examined_as(format):
    def check(content):
        if identify(content)[0] is format:
            with suppress(ImageTooLarge):
                examine(content, FEW_PIXELS)

    return check


def copied_as(format):
    """The copy of an archive that was judged in full can itself be judged in full."""

    def check(content):
        if identify(content)[0] is format:
            found = examine(content, FEW_PIXELS)
            if found.coverage == Coverage.COMPLETE and (copy := found.rendition.content):
                assert examine(copy, FEW_PIXELS).coverage == Coverage.COMPLETE

    return check


def archive_seeds():
    members = {"a.txt": b"See you at three.", "._a.txt": office_files.APPLE_DOUBLE}
    tar = archive_files.tarred(members | {"é": {"type": b"2", "linkname": "a.txt"}}, uid=501)[:4096]
    yield from (tar, archive_files.seven_zipped(members))
    yield archive_files.rarred(members, record=archive_files.RAR_OWNER, services={"CMT": b"Notes"})
    for pack in archive_files.PACKERS.values():
        yield from (pack(tar), pack(b"See you ") + pack(b"at three.") + b"\n")


def check_office_part(content):
    """The bytes go into a sound ZIP, since a fuzzer cannot keep a checksum right."""
    copied_as(archives.FORMAT)(office_files.zipped({"[Content_Types].xml": b"<Types/>", "a.xml": content}))


def office_part_seeds():
    yield from (re.sub("[«»]", "", part[:400]).encode() for part in PARTS_WITH_METADATA.values())
    yield "<workbook><absPath url='/a'><b/></absPath></workbook>".encode("utf-16")
    yield b'<w:hdr><w:instrText>DOCPROPERTY "a"</w:instrText><b fldCharType="end" instr="AUTHOR"/></w:hdr>'


PARAGRAPH = '<w:p><w:r><w:t>a_x0041_</w:t><w:tab/></w:r><w:del><f>"b"</f></w:del></w:p><sheet name="c"/>'


SPECK = builders.saved(builders.scene((2, 2)), "PNG")


def stream_parser(parts, name):
    """The bytes stand for one stream of a sound file, so that the fuzzer gets past the container."""

    def check(content):
        if content:
            copied_as(compound.FORMAT)(binary_office_files.compound(parts() | {name: content}))

    return Parser(check, lambda: [bytes(parts()[name])])


def streams_parser(*parsers):
    """The first byte chooses one of several parsers."""

    def check(content):
        parsers[int.from_bytes(content[:1]) % len(parsers)].check(content[1:])

    return Parser(
        check, lambda: [bytes([n]) + seed for n, each in enumerate(parsers) for seed in each.seeds()]
    )


def parts_with(write):
    return cache(lambda: write(picture=SPECK))


def part_parser(write, name):
    """The same for one part of a ZIP."""
    parts = cache(lambda: office_files.parts_of(write(picture=b"")))
    return Parser(
        lambda content: copied_as(archives.FORMAT)(office_files.zipped(parts() | {name: content})),
        lambda: [parts()[name]],
    )


def compound_parser():
    doc, xls = parts_with(binary_office_files.doc_parts), parts_with(binary_office_files.xls_parts)
    ppt, msg = parts_with(binary_office_files.ppt_parts), parts_with(binary_office_files.msg_parts)
    fast_saved = parts_with(binary_office_files.fast_saved_parts)
    fast_saved_95 = parts_with(partial(binary_office_files.fast_saved_parts, is_word_95=True))
    return streams_parser(
        *(stream_parser(fast_saved, name) for name in ("WordDocument", "1Table", "Data")),
        stream_parser(fast_saved_95, "WordDocument"),
        *(stream_parser(doc, name) for name in ("WordDocument", "1Table", "Data", "\x05SummaryInformation")),
        stream_parser(lambda: binary_office_files.streams_of(binary_office_files.word_95()), "WordDocument"),
        stream_parser(xls, "Workbook"),
        *(stream_parser(ppt, name) for name in ("PowerPoint Document", "Current User")),
        stream_parser(msg, "__properties_version1.0"),
        stream_parser(lambda: binary_office_files.package_parts("a.txt", b"Notes"), "\x01Ole10Native"),
        Parser(copied_as(compound.FORMAT), lambda: [binary_office_files.word_95()]),
    )


def rtf_seeds():
    shape = r"{\shp{\*\shpinst{\sp{\sn pibName}{\sv C:\\a\\b}}{\shptxt c\cell\'e9\u233?}}}{\pict\bin2 ab}"
    embedded_object = binary_office_files.object_in_rtf(binary_office_files.packaged("a.txt", b"Notes"))
    return [binary_office_files.rtf(picture=SPECK, more=more) for more in (shape, embedded_object)]


def metafile_seeds():
    picture = builders.scene((2, 2))
    bitmap = builders.saved(picture, "DIB")
    yield emf(picture, emf_text("ab"), emf_record(76, bytes(92)), emf_record(75, bytes(8)))
    records = {0x142: bytes(4) + bitmap, 0x940: bytes(16) + bitmap, 0x61D: bytes(12), 0x6FF: b"", 0x12C: b"a"}
    yield wmf(picture, *(wmf_record(*each) for each in records.items()))


def zip_seeds():
    members = {
        "trip/": b"",
        "trip/notes.txt": b"See you at three.",
        "trip/.DS_Store": office_files.DS_STORE[:64],
    }
    yield from (office_files.zipped(members, **{option: True}) for option in ("descriptors", "zip64"))
    yield office_files.zipped(
        {"inner.zip": office_files.zipped(members, method=0)}, method=0, comment=b"Photos"
    )
    yield office_files.zipped_with_legacy_names({"会议记录.txt": b"Notes"}, "gb18030")
    yield office_files.zipped(
        {
            "[Content_Types].xml": b'<Types><Default Extension="xml" ContentType="application/xml"/></Types>',
            "_rels/.rels": b'<R><Relationship Type="a/officeDocument" Target="word/document.xml"/></R>',
            "word/document.xml": f"<w:document>{PARAGRAPH}</w:document>".encode(),
        },
        method=0,
    )


def check_markup(content):
    if identify(content)[1] != SVG:
        examined_as(text.MARKUP_FORMAT)(content)
        return
    # The renderer is not ours, and is left out.
    with suppress(Undecodable):
        root = markup.parse(as_text(content))
        references.DrawingParts(Source(content, SVG, len(content), FEW_PIXELS)).take_from(root)
        markup.declared_size(root)


def markup_seeds():
    picture = builders.saved(builders.scene((4, 4)), "PNG")
    address = office_files.data_address(picture)
    yield svg(
        embedded(picture) + '<text y="1">a<tspan x="2">bc</tspan></text>', 'viewBox="0 0 9 9" width="1in"'
    )
    yield svg(embedded(svg("")) + '<switch><foreignObject><p/></foreignObject><use href="#a"/></switch>')
    yield (
        f'<!DOCTYPE html><title>a</title><style>p {{ background: url("data:,b") }}</style><!-- c --><![if d]>'
        f'<p>e&amp;<b>f</b><img alt="g" src="{address}"><svg viewBox="0 0 1 1"><text>h</text></svg><script>i'
    ).encode()
    prologue = '<?xml version="1.0"?><!DOCTYPE a [<!ENTITY b "c">]>'
    yield f'{prologue}<a title="&b;" d="{address}">{PARAGRAPH}</a>'.encode()


def check_cleaner(content):
    """The first bytes choose the cleaner. Of video and sound, only the blanking of a movie is our own."""
    format, file_type = identify(content)
    if file_type.kind == "image":
        clean(Source(content, file_type, len(content), FEW_PIXELS))
    elif format is media.FORMAT:
        blank_movie(file := BytesIO(content), len(content))
        assert len(file.getvalue()) == len(content)


def cleaner_seeds():
    yield from (build() for build in (*WITH_METADATA.values(), *PLAIN.values()))
    picture = builders.scene((4, 4))
    photo = builders.with_metadata(picture, "PNG")
    yield from (emf(picture, *in_emf_plus(photo)), wmf(picture), svg(embedded(photo) + "<style>@a</style>"))
    yield recorded("mov", "libx264", "aac", [builders.scene((16, 16))], movflags="+faststart")


def check_fragments(content):
    blank_movie(file := BytesIO(content), len(content))
    assert len(file.getvalue()) == len(content)


def fragment_seeds():
    for flags in ("", "+default_base_moof", "+omit_tfhd_offset"):
        pictures = [builders.scene((16, 16))] * 2
        yield recorded("mp4", "libx264", None, pictures, movflags=f"+frag_every_frame+empty_moov{flags}")


def check_raw(content):
    """LibRaw is not ours, and is left out."""
    sensor_data.is_camera_raw(content)
    with suppress(Undecodable):
        list(previews_in(Source(content, TIFF, len(content), FEW_PIXELS)))


def check_lottie(content):
    """The bytes go into a sound gzip file. The renderer is not ours, and is left out."""
    stickers.recognise(packed := gzip.compress(content, 1))
    if found := read_lottie(BytesIO(packed)):
        assert read_lottie(BytesIO(gzip.compress(found.content, 1))).content == found.content


def check_markdown(content):
    markdown = content.decode(errors="ignore")
    found = links.scan(markdown)
    places = sorted({(link.start, link.end) for link in found.links})
    edges = [edge for place in places for edge in place]
    assert edges == sorted(edges)
    rewritten = links.rewrite(markdown, [(link, NEW_ADDRESS) for link in found.links])
    assert rewritten.count(NEW_ADDRESS) >= len(places)
    list(leftovers.addresses_in(found.rest, found.tables.grids, ["/static/"]))
    for start, _ in places:
        found.tables.must_keep_its_width(start)


def markdown_seeds():
    yield from (form.format(written).encode() for form, written, _ in LINKS)
    yield b'---\ncover: /static/a.png\nmore: ["b.png", c.jpg]\n---\n![d](e f.png =1x2) ![[g.png]] url(h.png)'
    yield b"+---+---+\n| ![a](b) | c |\n+---+---+\n\n  a   b\n  --- ---\n    ![c](d)  e\n"
    yield b"| a |\n|-|\n| [b](c) |"


PARSERS = {
    **{format.lower(): picture_parser(format) for format in STRIPPERS},
    "boxes": Parser(check_boxes, box_seeds),
    "cleaners": Parser(check_cleaner, cleaner_seeds),
    "fragments": Parser(check_fragments, fragment_seeds),
    "raw": Parser(check_raw, lambda: [dng(builders.scene((16, 16)), builders.scene((8, 8)))]),
    "lottie": Parser(check_lottie, lambda: [gzip.decompress(tgs(square(), assets=[{"p": "a.png"}]))]),
    "zip": Parser(copied_as(archives.FORMAT), zip_seeds),
    "archive": Parser(copied_as(sequential.FORMAT), archive_seeds),
    "office": Parser(check_office_part, office_part_seeds),
    "compound": compound_parser(),
    "rtf": Parser(copied_as(rtf.FORMAT), rtf_seeds),
    "records": streams_parser(
        *(part_parser(binary_office_files.xlsb, f"xl/{name}.bin") for name in ("workbook", "sheet")),
        part_parser(binary_office_files.pages, "Index/Document.iwa"),
        part_parser(binary_office_files.pages, "Index/Metadata.iwa"),
        part_parser(binary_office_files.pages, "Metadata/Properties.plist"),
    ),
    "metafile": Parser(examined_as(metafiles.FORMAT), metafile_seeds),
    "markup": Parser(check_markup, markup_seeds),
    "markdown": Parser(check_markdown, markdown_seeds),
}
