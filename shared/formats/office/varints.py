"""Numbers that are written with seven bits to a byte, lowest first, as in XLSB and Protocol Buffers."""


def from_varint(digits: bytes) -> int:
    return digits[0] if len(digits) == 1 else digits[0] & 0x7F | from_varint(digits[1:]) << 7


def varint(number: int) -> bytes:
    return bytes([number]) if number < 0x80 else bytes([number & 0x7F | 0x80]) + varint(number >> 7)
