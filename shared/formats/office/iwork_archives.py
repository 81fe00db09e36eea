"""Reads and writes the archives of iWork since 2013: messages of Protocol Buffers, packed by Snappy."""

import re
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from cramjam import snappy

from shared.formats.members.budget import MemberBudget
from shared.formats.model import MIB, Undecodable, decoder_errors
from shared.formats.office.varints import from_varint, varint

LARGEST_ARCHIVE = 32 * MIB

_BLOCK_BYTES = 64 * 1024
_VARINT = re.compile(rb"[\x80-\xff]{0,9}[\0-\x7f]")
_FIXED_BYTES, _NUMBER, _BYTES = {1: 8, 5: 4}, 0, 2
# The fields of an object's header, and those of each message that it lists.
_IDENTIFIER, _LISTED_MESSAGE, _TYPE, _LENGTH = 1, 2, 1, 3


class Field(NamedTuple):
    number: int
    value: int | bytes | None
    written: bytes


class Message(NamedTuple):
    identifier: int
    """That of its object, by which other messages refer to it."""
    type: int
    content: bytes


def unpacked(chunks: Iterable[bytes], budget: MemberBudget) -> bytes:
    content, data, position = b"".join(chunks), bytearray(), 0
    while position < len(content):
        start = position + 4
        position = start + int.from_bytes(content[position + 1 : start], "little")
        size = _number_at(content, start)[0]
        if len(data) + size > LARGEST_ARCHIVE or not budget.take_bytes(size):
            raise Undecodable("it unpacks past the limit for one part of an iWork file")
        with decoder_errors():
            data += bytes(snappy.decompress_raw(content[start:position]))
    return bytes(data)


def packed(data: bytes) -> Iterator[bytes]:
    for start in range(0, len(data), _BLOCK_BYTES):
        block = bytes(snappy.compress_raw(data[start : start + _BLOCK_BYTES]))
        yield b"\0" + len(block).to_bytes(3, "little") + block


def messages(data: bytes, budget: MemberBudget) -> Iterator[Message]:
    return (message for _, each in _objects(data, budget) for message in each)


def edited(data: bytes, change: Callable[[Message], bytes], budget: MemberBudget) -> bytes:
    """Return an unpacked archive in which each message is what `change` makes of it."""
    copy = bytearray()
    for header, old in _objects(data, budget):
        new = list(map(change, old))
        if new != [each.content for each in old]:
            header = _with_lengths(header, map(len, new))
        copy += varint(len(header)) + header + b"".join(new)
    return bytes(copy)


def fields(message: bytes) -> Iterator[Field]:
    end = 0
    while (start := end) < len(message):
        key, end = _number_at(message, start)
        value: int | bytes | None = None
        if key & 7 == _NUMBER:
            value, end = _number_at(message, end)
        elif key & 7 == _BYTES:
            length, at = _number_at(message, end)
            value = message[at : (end := at + length)]
        else:
            end += _FIXED_BYTES.get(key & 7, len(message) + 1)
        if end > len(message):
            raise Undecodable("it is damaged")
        yield Field(key >> 3, value, message[start:end])


def number_in(message: bytes, number: int) -> int:
    """Return the last value of a field, which is the one that counts, or 0."""
    values = [each.value for each in fields(message) if each.number == number]
    return values[-1] if values and isinstance(values[-1], int) else 0


def parts_in(message: bytes, number: int) -> Iterator[bytes]:
    return (each.value for each in fields(message) if each.number == number and isinstance(each.value, bytes))


def replaced(message: bytes, number: int, change: Callable[[bytes], bytes]) -> bytes:
    """Return a message in which the text or the inner message of a field is what `change` makes of it."""

    def written(field: Field) -> bytes:
        if field.number != number or not isinstance(field.value, bytes):
            return field.written
        value = change(field.value)
        return varint(number << 3 | _BYTES) + varint(len(value)) + value

    return b"".join(map(written, fields(message)))


def without(message: bytes, *numbers: int) -> bytes:
    return b"".join(each.written for each in fields(message) if each.number not in numbers)


def _objects(data: bytes, budget: MemberBudget) -> Iterator[tuple[bytes, list[Message]]]:
    """Yield each header, and the messages that follow it."""
    position = 0
    while position < len(data):
        if not budget.begin_step():
            raise Undecodable("it takes too long to read")
        length, start = _number_at(data, position)
        header, found = data[start : (position := start + length)], []
        identifier = number_in(header, _IDENTIFIER)
        for listed in parts_in(header, _LISTED_MESSAGE):
            start, position = position, position + number_in(listed, _LENGTH)
            found.append(Message(identifier, number_in(listed, _TYPE), data[start:position]))
        yield header, found


def _with_lengths(header: bytes, lengths: Iterator[int]) -> bytes:
    key = varint(_LENGTH << 3 | _NUMBER)
    return replaced(header, _LISTED_MESSAGE, lambda old: without(old, _LENGTH) + key + varint(next(lengths)))


def _number_at(data: bytes, start: int) -> tuple[int, int]:
    """Return a number, and where it ends."""
    if not (digits := _VARINT.match(data, start)):
        raise Undecodable("it is damaged")
    return from_varint(digits[0]), digits.end()
