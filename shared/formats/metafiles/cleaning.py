"""Overwrites the descriptions and comments of an EMF or a WMF, and the metadata of the pictures in it."""

import re
import struct
from contextlib import suppress
from io import BytesIO

from shared.formats.cleaning import UNCHANGED
from shared.formats.images.parts import Removed, take, unpack
from shared.formats.images.stripping import blanking, gif, jpeg, png, tiff
from shared.formats.model import Cleaned, Source, Undecodable

_EMF_END, _EMF_COMMENT, _WMF_END, _WMF_ESCAPE = 14, 70, 0, 0x0626
# The escapes of a comment, which may hold a whole EMF, and of PostScript. The converter draws none of them.
_WMF_HIDDEN_ESCAPES = (15, 19, 37, 38, 4115, 4116, 4118)
_PLACEABLE, _PLACEABLE_BYTES, _WMF_HEADER_BYTES = b"\xd7\xcd\xc6\x9a", 22, 18
_PLUS_COMMENT, _PLUS_OBJECT, _BRUSH, _IMAGE, _CONTINUED = 0x4003, 0x4008, 1, 5, 0x8000
_MAX_DEPTH = 4
# A picture starts within this many bytes of the record or the object that holds it.
_PICTURE_WITHIN = 256
_BITMAP_OF_A_FILE = re.compile(rb"[\x28\x6c\x7c]\0\0\0.{8}\x01\0\0\0[\x04\x05]\0\0\0", re.DOTALL)
_PICTURE = re.compile(
    rb"(?P<jpeg>\xff\xd8\xff)|(?P<png>\x89PNG)|(?P<gif>GIF8[79]a)|(?P<tiff>II\*\0|MM\0\*)"
    rb"|\x01\0\0\0.{36} EMF|\xd7\xcd\xc6\x9a",
    re.DOTALL,
)


def clean(source: Source) -> Cleaned:
    if len(source.content) < source.size:
        return UNCHANGED
    content, _, is_read = blanked(source.content)
    failure = None if is_read else "one of its records cannot be read, so its metadata may be left"
    return Cleaned(None if content == source.content else content, is_read, failure)


def blanked(content: bytes) -> tuple[bytes, Removed, bool]:
    """Return the copy, what it lacks, and whether all of the file could be read."""
    copy, blanker = bytearray(content), _Blanker()
    end, is_read = len(copy), False
    with suppress(Undecodable):
        end, is_read = blanker.blank(memoryview(copy)), True
    return bytes(copy[:end]), Removed(blanker.dropped.getvalue(), content[end:]), is_read


class _Blanker:
    def __init__(self) -> None:
        self.dropped = BytesIO()
        self._depth = 0

    def blank(self, data: memoryview) -> int:
        """Return where the drawing ends."""
        self._depth += 1
        if self._depth > _MAX_DEPTH:
            raise Undecodable("its drawings are nested too deeply")
        end = self._blank_emf(data) if bytes(data[40:44]) == b" EMF" else self._blank_wmf(data)
        self._depth -= 1
        return end

    def _blank_emf(self, data: memoryview) -> int:
        position, letters, start = unpack("<4xI52xII", data)
        if 88 <= start <= position - 2 * letters:
            self._zero(data[start : start + 2 * letters])
        pieces: list[memoryview] = []
        kind = 0
        while kind != _EMF_END and position < len(data):
            kind, length = unpack("<II", data, position)
            body, position = take(data, position + 8, length - 8), position + length
            if kind != _EMF_COMMENT:
                self._blank_bitmap(body)
            elif bytes(body[4:8]) == b"EMF+":
                self._blank_plus(body[8 : 4 + unpack("<I", body)[0]], pieces)
            else:
                self._zero(body[4:])
        self._blank_object(pieces)
        return int(position)

    def _blank_plus(self, data: memoryview, pieces: list[memoryview]) -> None:
        """A large object comes in pieces, over several records. `pieces` has those that have come so far."""
        position = 0
        while position + 12 <= len(data):
            kind, flags, length = unpack("<HHI", data, position)
            body, position = take(data, position + 12, length - 12), position + length
            if kind == _PLUS_COMMENT:
                self._zero(body)
            elif kind == _PLUS_OBJECT and flags >> 8 & 0x7F in (_BRUSH, _IMAGE):
                pieces.append(body[4:] if flags & _CONTINUED else body)
                # Every piece but the last is as long as the first.
                if (
                    not flags & _CONTINUED
                    or len(pieces[0]) * (len(pieces) - 1) + len(pieces[-1]) >= unpack("<I", body)[0]
                ):
                    self._blank_object(pieces)

    def _blank_object(self, pieces: list[memoryview]) -> None:
        whole = memoryview(bytearray().join(pieces))
        # Bare pixels may look like a signature. The number 1 before a picture says that it is a file.
        found = _PICTURE.search(whole, 0, _PICTURE_WITHIN)
        if found and (found.lastgroup is None or bytes(whole[: found.start()][-4:]) == b"\x01\0\0\0"):
            self._blank_picture(whole[found.start() :], found.lastgroup)
            for piece in pieces:
                piece[:], whole = whole[: len(piece)], whole[len(piece) :]
        pieces.clear()

    def _blank_wmf(self, data: memoryview) -> int:
        position = _PLACEABLE_BYTES if bytes(data[:4]) == _PLACEABLE else 0
        # Inside EMF+, the first header is padded.
        position += _WMF_HEADER_BYTES + (2 if bytes(data[position + 4 : position + 6]) == b"\x09\0" else 0)
        kind = None
        while kind != _WMF_END and position < len(data):
            words, kind = unpack("<IH", data, position)
            body, position = take(data, position + 6, 2 * words - 6), position + 2 * words
            if kind != _WMF_ESCAPE:
                self._blank_bitmap(body)
            elif int.from_bytes(body[:2], "little") in _WMF_HIDDEN_ESCAPES:
                self._zero(body[4:])
        return position

    def _blank_bitmap(self, record: memoryview) -> None:
        header = _BITMAP_OF_A_FILE.search(record, 0, _PICTURE_WITHIN)
        if header and (found := _PICTURE.search(record, header.end(), header.end() + _PICTURE_WITHIN)):
            (length,) = struct.unpack_from("<I", bytes(record[header.end() :][:4]).ljust(4, b"\0"))
            self._blank_picture(record[found.start() :][: length or None], found.lastgroup)

    def _blank_picture(self, data: memoryview, format: str | None) -> None:
        if format is None:
            end = self.blank(data)
        elif format in ("jpeg", "png"):
            with suppress(Undecodable):
                strip = jpeg.strip_jpeg if format == "jpeg" else png.strip_png
                self.dropped.write(strip(bytes(data)).removed.inside)
            end = (blanking.blank_jpeg if format == "jpeg" else blanking.blank_png)(data)
        else:
            copy = gif.strip_gif(bytes(data)).content if format == "gif" else tiff.strip_tiff(bytes(data))[0]
            take(data, 0, end := len(copy))[:] = copy
        self._zero(data[end:])

    def _zero(self, data: memoryview) -> None:
        self.dropped.write(bytes(data).rstrip(b"\0"))
        data[:] = bytes(len(data))
