"""Plays a metafile's records into metafile-render's drawing commands.

The library skips several records that most clip art has. Those are played here, on its own state.
"""

import struct
from contextlib import suppress
from dataclasses import dataclass, field, replace

from metafile_render import MetafileError
from metafile_render.backends.bitmap import _decode_image_payload
from metafile_render.binary import BoundedReader
from metafile_render.commands import DibPayload, DrawCommand, DrawImageCommand, MetafileDocument
from metafile_render.context import ReplayContext
from metafile_render.gdi.bitmap import _dib_bits_offset, _handle_wmf_stretchdib
from metafile_render.gdi.emf import _handle_emf_record
from metafile_render.gdi.playback import _Playback
from metafile_render.gdi.wmf import _handle_wmf_record
from metafile_render.geometry import rectangle_path
from metafile_render.headers import _HeaderInfo
from metafile_render.parser import _play_emf, prepare_metafile
from metafile_render.primitives import Brush, Color, Matrix, Rect
from metafile_render.records import iter_records
from PIL import Image

_DPI = 144  # Small print is legible at this resolution.
_UNDECLARED_LENGTH = 1024
_PLACEABLE, _PLACEABLE_BYTES, _WMF_HEADER_BYTES = b"\xd7\xcd\xc6\x9a", 22, 18
_SCALED_TO_FIT, _COPY = 8, 0xCC0020
# The library's codes for what it does not draw at all. Its others are for what it approximates.
_SKIPPED = {
    *("unsupported_wmf_record", "unsupported_wmf_dib_record", "unsupported_emf_record", "glyph_index_text"),
    *(
        "emfplus_drawing_skipped",
        "emfplus_object_skipped",
        "emfplus_text_skipped",
        "emfplus_state_unsupported",
    ),
}
# These set the output's own scale, palette, layout or spacing, which are the player's to choose.
_IGNORED_IN_WMF = {0x103, 0x105, 0x149, 0x20D, 0x20E, 0x211, 0x412, 0x220}
_IGNORED_IN_EMF = {102, 103, 105, 106, 110, 120, 121, 122}
_NO_DRAWING = Brush(kind="null", hatch=-1)


@dataclass
class Played:
    document: MetafileDocument | None = None
    """None if it draws nothing."""
    further_commands: list[DrawCommand] = field(default_factory=list)
    """Those of its brushes' bitmaps, and of a second version of the drawing that some readers prefer."""
    is_whole: bool = True
    is_exact: bool = True


class _Context(ReplayContext):
    def __init__(self, played: Played) -> None:
        super().__init__()
        self._played = played

    def warn(self, code: str, message: str, *, partial: bool = True) -> None:
        self._played.is_whole &= code not in _SKIPPED
        self._played.is_exact &= not partial


def play(content: bytes) -> Played:
    played = Played()
    player = _EmfPlayer(content, played) if content[40:44] == b" EMF" else _WmfPlayer(content, played)
    player.play()
    if player.playback.commands:
        played.document = player.playback.finalize(None)
    return played


def bitmap_of(command: DrawImageCommand) -> Image.Image:
    return _decode_image_payload(command)


class _Player:
    def __init__(self, content: bytes, header: _HeaderInfo, played: Played) -> None:
        self.playback = _Playback(header, _Context(played))
        self._content, self._header, self._played = content, header, played

    def _fill(self, left: int, top: int, width: int, height: int, operation: int) -> None:
        """Paint a rectangle with the brush, by an operation that is written for three operands."""
        state, table = self.playback.state, operation >> 16
        earlier, state.rop2 = state.rop2, (table >> 2 & 0xC | table & 3) + 1
        if state.rop2 != 11:  # That one leaves each pixel as it is.
            path = rectangle_path(Rect(left, top, left + width, top + height).normalized())
            self.playback.emit_logical_path(path, stroke=False, fill=True)
        state.rop2 = earlier

    def _patterned_brush(self, header: bytes, bits: bytes) -> Brush:
        """Return a brush of the pattern's mean colour. The pattern is judged as a picture of its own."""
        corner = (0.0, 0.0)
        command = DrawImageCommand(DibPayload(header, bits), (corner,) * 4, None, _COPY)
        self.playback.context.validate_command(command)
        self._played.further_commands.append(command)
        self._played.is_exact = False
        mean = bitmap_of(command).resize((1, 1), Image.Resampling.BOX).tobytes()
        return Brush(color=Color(*mean[:3]))


class _WmfPlayer(_Player):
    def __init__(self, content: bytes, played: Played) -> None:
        is_placed = content.startswith(_PLACEABLE)
        start = _WMF_HEADER_BYTES + _PLACEABLE_BYTES * is_placed
        records = iter_records(content, start, len(content), "wmf")
        extent = next(
            ((each.data.i16(8), each.data.i16(6)) for each in records if each.kind == 0x20C), (0, 0)
        )
        origin, scale = (0, 0), min(1, _UNDECLARED_LENGTH / max(1, *map(abs, extent)))
        if is_placed:
            left, top, right, bottom, units = struct.unpack_from("<6x4hH", content)
            if left != right and top != bottom and units:
                origin, extent, scale = (left, top), (right - left, bottom - top), _DPI / units
        width, height = (max(1, round(abs(each) * scale)) for each in extent)
        bounds, size = (Rect(0, 0, width, height), (width, height)) if all(extent) else (None, None)
        super().__init__(content, _HeaderInfo("wmf", start, len(content), bounds, size), played)
        if size:
            # A player fits the window that the drawing sets into the place that it has for it.
            state = self.playback.state
            state.map_mode, state.window_origin, state.window_extent = _SCALED_TO_FIT, origin, extent
            state.viewport_extent = size

    def play(self) -> None:
        for record in iter_records(self._content, self._header.record_start, len(self._content), "wmf"):
            if record.kind not in _IGNORED_IN_WMF:
                self._play(record.kind, record.data.subreader(6, len(record.data) - 6))

    def _play(self, kind: int, body: BoundedReader) -> None:
        playback, data = self.playback, bytes(body.data)
        if kind in (0x0F7, 0x6FF):  # A palette and a region take a place in the table of objects.
            playback.create_wmf_object(_NO_DRAWING)
        elif kind == 0x12C or (kind == 0x12D and self._is_region(body.u16(0))):
            # A region is in the pixels of the device that it was recorded for, so nothing is clipped.
            self._played.is_exact &= not self._is_region(body.u16(0))
            playback.reset_clip()
        elif kind == 0x142 and data[4:8] == b"\x28\0\0\0":
            start = 4 + _dib_bits_offset(data[4:])
            playback.create_wmf_object(self._patterned_brush(data[4:start], data[start:]))
        elif kind == 0x61D or (kind in (0x940, 0xB41) and len(data) == 2 * (kind >> 8)):  # With no bitmap.
            height, width, top, left = struct.unpack_from("<4h", data, len(data) - 8)
            self._fill(left, top, width, height, body.u32(0))
        elif kind in (0x940, 0xB41, 0xD33):
            _handle_wmf_stretchdib(BoundedReader(_as_stretched(kind, data)), playback)
        else:
            _handle_wmf_record(kind, body, playback)

    def _is_region(self, handle: int) -> bool:
        return self.playback.wmf_objects[handle : handle + 1] == [_NO_DRAWING]


def _as_stretched(kind: int, data: bytes) -> bytes:
    """Rewrite a record that copies a bitmap as the one of its kind that the library plays."""
    if kind == 0xB41:
        return data[:4] + bytes(2) + data[4:]
    operation, data = (data[:4], data[4:]) if kind == 0x940 else (struct.pack("<I", _COPY), data[6:])
    source, size = data[:4], data[4:8]
    return operation + bytes(2) + size + source + data[4:]


class _EmfPlayer(_Player):
    def __init__(self, content: bytes, played: Played) -> None:
        super().__init__(content, prepare_metafile(content, dpi=_DPI, size_hint=None), played)

    def play(self) -> None:
        if self._header.emfplus_mode == "only":
            _play_emf(self._content, self._header, self.playback)
            return
        for record in iter_records(self._content, 0, self._header.record_end, "emf"):
            if record.kind not in _IGNORED_IN_EMF:
                self._play(record.kind, record.data)
        if self._header.emfplus_mode == "dual":
            # Office shows the same drawing from its EMF+ records, whose words and bitmaps could be others.
            second = _Playback(header := replace(self._header, emfplus_mode="only"))
            with suppress(MetafileError):
                _play_emf(self._content, header, second)
            self._played.further_commands += second.commands
            self._played.is_exact = False

    def _play(self, kind: int, record: BoundedReader) -> None:
        playback, state = self.playback, self.playback.state
        if kind in (76, 77) and not record.u32(88):  # A copy with no bitmap.
            self._fill(record.i32(24), record.i32(28), record.i32(32), record.i32(36), record.u32(40))
        elif kind in (93, 94):
            header, bits = (record.bytes(record.u32(at), record.u32(at + 4)) for at in (16, 24))
            playback.emf_objects[record.u32(8)] = self._patterned_brush(header, bits)
        elif kind == 75:
            # A clipping region is in the device's pixels, which the library takes for the drawing's units.
            playback.state = replace(
                state, world_transform=Matrix(), map_mode=1, window_origin=(0, 0), viewport_origin=(0, 0)
            )
            _handle_emf_record(kind, record, playback)
            playback.state = replace(state, clip=playback.state.clip)
        elif kind == 116:  # A copy that leaves out one colour is laid out as one that stretches.
            data = bytes(record.data)
            _handle_emf_record(77, BoundedReader(data[:40] + struct.pack("<I", _COPY) + data[44:]), playback)
            self._played.is_exact = False
        else:
            _handle_emf_record(kind, record, playback)
