"""Strips the JPEG and JPEG 2000 pictures in a PDF, leaving their compressed pixels untouched."""

import re
import struct
from typing import Any

import pikepdf
from pikepdf import Array, Dictionary, Name, Object, Stream

from shared.formats.images.parts import MAX_PARTS, take, unpack
from shared.formats.images.stripping.jpeg import strip_jpeg
from shared.formats.model import Undecodable

_CODESTREAM_START, _COMMENT, _FIRST_TILE = b"\xff\x4f", 0xFF64, 0xFF90
_BOXES_THAT_ARE_DRAWN = {b"jP  ", b"ftyp", b"rreq", b"jp2h", b"jpch", b"jplh", b"cgrp", b"comp", b"jp2c"}
_SIGNS_OF_METADATA = (b"Exif\0\0", b"ns.adobe.com", b"Photoshop 3.0", b"\xff\xfe", b"uuid", b"xml ")
# A name may be written with escapes.
_MAY_HAVE_A_JPEG = re.compile(rb"/(?:D|#44)(?:C|#43)(?:T|#54)")
_INLINE_PICTURE = re.compile(rb"BI\s(.*?)\sID\s(.*)EI\s*", re.DOTALL)
_KEYS_OF_THE_DATA = (("/F", "/Filter"), ("/DP", "/DecodeParms"), ("/L", "/Length"))


def strip_picture(stream: Object, pdf: pikepdf.Pdf) -> bool:
    """Strip a stream if it is such a picture. Return whether it has changed."""
    filters, parameters = _listed(stream.get("/Filter")), _listed(stream.get("/DecodeParms"))
    if not filters or filters[-1] not in (Name.DCTDecode, Name.DCT, Name.JPXDecode):
        return False
    content = stream.read_raw_bytes()
    parameters += [None] * (len(filters) - len(parameters))
    if len(filters) > 1:
        wrapped = Stream(pdf, content, Filter=Array(filters[:-1]), DecodeParms=Array(parameters[:-1]))
        content = wrapped.read_bytes(pikepdf.StreamDecodeLevel.specialized)
    try:
        stripped = _strip_jpeg_2000(content) if filters[-1] == Name.JPXDecode else strip_jpeg(content).content
    except Undecodable:
        if any(sign in content for sign in _SIGNS_OF_METADATA):
            raise Undecodable("a picture in it is damaged, so its metadata cannot be removed") from None
        return False
    if stripped != content:
        stream.write(stripped, filter=filters[-1], decode_parms=parameters[len(filters) - 1])
    return stripped != content


def strip_inline_pictures(owner: Object, keys: set[str], pdf: pikepdf.Pdf) -> bool:
    """Strip those that lie among the operators of a page, a form, a pattern or a font's glyphs.

    Return whether any has changed.
    """
    drawings: list[list[Any]]
    if isinstance(owner, Stream):
        drawings = [[owner]] if "/BBox" in keys else []
    elif "/CharProcs" in keys and isinstance(owner.CharProcs, Dictionary):
        drawings = [[glyph] for _, glyph in owner.CharProcs.items()]
    else:
        drawings = [_listed(owner.Contents)] if "/Contents" in keys else []
    is_changed = False
    for streams in ([each for each in drawing if isinstance(each, Stream)] for drawing in drawings):
        if (content := _with_stripped_pictures(streams, pdf)) is None:
            continue
        if len(streams) == 1:
            streams[0].write(content)
        else:
            # A picture may start in one of a page's streams and end in the next, and pages may share one.
            owner.Contents = Stream(pdf, content)
        is_changed = True
    return is_changed


def _with_stripped_pictures(streams: list[Stream], pdf: pikepdf.Pdf) -> bytes | None:
    operators = b"\n".join(each.read_bytes(pikepdf.StreamDecodeLevel.specialized) for each in streams)
    if not _MAY_HAVE_A_JPEG.search(operators):
        return None
    steps = pikepdf.parse_content_stream(Stream(pdf, operators))
    written = [pikepdf.unparse_content_stream([step]) for step in steps]
    copy = [_stripped_inline(each, pdf) if each.startswith(b"BI") else each for each in written]
    return None if copy == written else b"\n".join(copy)


def _stripped_inline(picture: bytes, pdf: pikepdf.Pdf) -> bytes:
    if not (parts := _INLINE_PICTURE.fullmatch(picture)):
        return picture
    entries = Object.parse(b"<<%s>>" % parts[1])
    # A PDF may shorten these keys and the names of filters. Its length would no longer be true.
    filters, parameters, _ = (_taken(entries, keys) for keys in _KEYS_OF_THE_DATA)
    stream = Stream(pdf, parts[2], Filter=Array(_listed(filters)), DecodeParms=Array(_listed(parameters)))
    if not strip_picture(stream, pdf):
        return picture
    # In hex, no bytes of the picture can be taken for the operator that ends it.
    entries.F, entries.DP = Array([Name.AHx, Name.DCT]), Array([None, stream.get("/DecodeParms")])
    digits = stream.read_raw_bytes().hex("\n", -64).encode()
    return b"BI %s ID %s> EI" % (entries.unparse()[2:-2], digits)


def _taken(entries: Object, keys: tuple[str, str]) -> Object | None:
    values = [entries[key] for key in keys if key in entries]
    for key in set(keys) & set(entries.keys()):
        del entries[key]
    return values[0] if values else None


def _listed(value: Object | None) -> list[Any]:
    return list(value) if isinstance(value, Array) else [] if value is None else [value]


def _strip_jpeg_2000(content: bytes) -> bytes:
    view = memoryview(content)
    if content.startswith(_CODESTREAM_START):
        return _without_comments(view)
    kept: list[bytes] = []
    position = 0
    for _ in range(MAX_PARTS):
        if len(content) - position < 8:
            return b"".join(kept)
        (length, kind), header = unpack(">I4s", view, position), 8
        if length == 1:
            (length,), header = unpack(">Q", view, position + 8), 16
        length = length or len(content) - position
        body = take(view, position + header, length - header)
        if kind in _BOXES_THAT_ARE_DRAWN:
            payload = _without_comments(body) if kind == b"jp2c" else bytes(body)
            kept += [struct.pack(">I4s", len(payload) + 8, kind), payload]
        position += length
    raise Undecodable("the picture has too many parts")


def _without_comments(codestream: memoryview) -> bytes:
    kept, position = [codestream[:2]], 2
    for _ in range(MAX_PARTS):
        marker, length = unpack(">HH", codestream, position)
        if marker == _FIRST_TILE:
            return b"".join([*kept, codestream[position:]])
        if marker != _COMMENT:
            kept.append(take(codestream, position, length + 2))
        position += length + 2
    raise Undecodable("the picture has too many parts")
