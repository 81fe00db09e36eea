"""Strips the JPEG and JPEG 2000 pictures in a PDF, leaving their compressed pixels untouched."""

import struct
from typing import Any

import pikepdf
from pikepdf import Array, Name, Object, Stream

from shared.formats.images.parts import MAX_PARTS, take, unpack
from shared.formats.images.stripping.jpeg import strip_jpeg
from shared.formats.model import Undecodable

_CODESTREAM_START, _COMMENT, _FIRST_TILE = b"\xff\x4f", 0xFF64, 0xFF90
_BOXES_THAT_ARE_DRAWN = {b"jP  ", b"ftyp", b"rreq", b"jp2h", b"jpch", b"jplh", b"cgrp", b"comp", b"jp2c"}
_SIGNS_OF_METADATA = (b"Exif\0\0", b"ns.adobe.com", b"Photoshop 3.0", b"\xff\xfe", b"uuid", b"xml ")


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
