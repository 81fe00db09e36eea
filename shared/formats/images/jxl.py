"""Reads a JPEG XL's colour tag, which pylibjxl does not report. ISO/IEC 18181-1 describes the header."""

from shared.formats.images.boxes import payload_of
from shared.formats.pixels.colour_tags import BT709, LINEAR, ColourTag

_SIGNATURE = b"\xff\x0a"
_HEADER_BYTES = 4096  # The tag comes within 20 bytes, unless there are many channels with long names.
_ALPHA, _SPOT_COLOUR, _SENSOR = 0, 2, 5  # Types of channel.
_RGB, _CUSTOM = 0, 2


class _Bits:
    """Reads the header's fields, lowest bit first. Past the end, all bits are 0."""

    def __init__(self, content: bytes | memoryview) -> None:
        self._rest = int.from_bytes(content, "little")

    def read(self, count: int = 1) -> int:
        value = self._rest & ((1 << count) - 1)
        self._rest >>= count
        return value

    def number(self, lengths: tuple[int, ...], offsets: tuple[int, ...] = (0, 0, 0, 0)) -> int:
        """Read a number whose first two bits choose its length, and an offset to add."""
        choice = self.read(2)
        return offsets[choice] + self.read(lengths[choice])

    def choice(self) -> int:
        return self.number((0, 0, 4, 6), (0, 1, 2, 18))


def colour_tag(content: bytes) -> ColourTag | None:
    """Return the tag of a still picture's decoded pixels, or None if they need none."""
    bits = _Bits(_codestream(content)[len(_SIGNATURE) : _HEADER_BYTES])
    _skip_size(bits)
    if bits.read():  # All is as usual.
        return None
    if bits.read():
        bits.read(3)  # The orientation.
        if bits.read():  # A size to display at.
            _skip_size(bits)
        if bits.read():  # A preview.
            _skip_size(bits, in_eighths=(0, 0, 5, 9), in_pixels=(6, 8, 10, 12))
        if bits.read():  # An animation.
            return None
    _skip_depth(bits)
    bits.read()  # Whether 16 bits suffice for decoding.
    for _ in range(bits.number((0, 0, 4, 12), (0, 1, 2, 1))):
        _skip_channel(bits)
    is_xyb = bits.read()
    return _read_colours(bits, is_xyb)


def _read_colours(bits: _Bits, is_xyb: int) -> ColourTag | None:
    if bits.read():  # The usual sRGB.
        return None
    if bits.read():
        # The file has a profile. libjxl decodes XYB, its lossy colour space, to linear sRGB all the same.
        return ColourTag(BT709, LINEAR) if is_xyb else None
    if bits.choice() != _RGB:
        return None
    if bits.choice() == _CUSTOM:  # The white point.
        _skip_coordinates(bits, 2)
    if (primaries := bits.choice()) == _CUSTOM:
        _skip_coordinates(bits, 6)
    has_plain_gamma = bits.read()
    return ColourTag(primaries, 0 if has_plain_gamma else bits.choice())


def _codestream(content: bytes) -> memoryview:
    if content.startswith(_SIGNATURE):
        return memoryview(content)
    # It may be split over several boxes, each of which starts with its number.
    return payload_of(content, b"jxlc") or payload_of(content, b"jxlp")[4:]


def _skip_size(
    bits: _Bits, in_eighths: tuple[int, ...] = (), in_pixels: tuple[int, ...] = (9, 13, 18, 30)
) -> None:
    lengths = in_eighths if bits.read() else in_pixels

    def side() -> int:
        return bits.number(lengths) if lengths else bits.read(5)

    side()
    if not bits.read(3):  # A common shape needs no width.
        side()


def _skip_depth(bits: _Bits) -> None:
    is_float = bits.read()
    bits.number((0, 0, 0, 6))
    bits.read(4 * is_float)


def _skip_channel(bits: _Bits) -> None:
    if bits.read():  # The usual alpha.
        return
    kind = bits.choice()
    _skip_depth(bits)
    bits.number((0, 0, 0, 3))  # Its scale.
    bits.read(8 * bits.number((0, 4, 5, 10), (0, 0, 16, 48)))  # Its name.
    bits.read({_ALPHA: 1, _SPOT_COLOUR: 64}.get(kind, 0))
    if kind == _SENSOR:
        bits.number((0, 2, 4, 8))


def _skip_coordinates(bits: _Bits, count: int) -> None:
    for _ in range(count):
        bits.number((19, 19, 20, 21))
