"""A compound file as a tree of streams in memory. olefile reads it, and Aspose's CFB writer writes it."""

from dataclasses import dataclass, field
from typing import IO
from uuid import UUID

import olefile  # type: ignore[import-untyped]
from aspose.email_foss import cfb  # type: ignore[import-untyped]

from shared.formats.images.parts import unpack
from shared.formats.model import Undecodable, decoder_errors

_DAMAGED = "its list of streams is damaged"
_SMALLEST_SECTOR, _SECTOR_SHIFTS = 512, ((9, 6), (12, 6))
# A message in a message, with a document that has an object, lies half as deep.
_DEEPEST_STORAGE = 12


@dataclass
class Storage:
    """Its parts are listed under their names in lower case, since readers ignore the case."""

    streams: dict[str, bytearray] = field(default_factory=dict)
    storages: dict[str, "Storage"] = field(default_factory=dict)
    names: dict[str, str] = field(default_factory=dict)
    """The name of each part, as it is written."""
    class_id: bytes = bytes(16)


def read_storage(file: IO[bytes], size: int) -> Storage:
    header = file.read(_SMALLEST_SECTOR)
    # olefile trusts these counts, and follows a chain of sectors that leads back to itself.
    shifts, table_sectors = unpack("<30x2H", header), unpack("<44xI16xI4xI", header)
    if shifts not in _SECTOR_SHIFTS or max(table_sectors) << shifts[0] > size:
        raise Undecodable(_DAMAGED)
    try:
        with decoder_errors():
            opened = olefile.OleFileIO(file)
    except Undecodable as error:
        raise Undecodable(_DAMAGED) from error
    streams = [each for each in opened.direntries if each and each.entry_type == olefile.STGTY_STREAM]
    if max(opened.root.size, sum(each.size for each in streams)) > size:
        raise Undecodable("its streams share their bytes, or are longer than the file")
    return _read(opened, opened.root, [])


def written(root: Storage) -> bytes:
    """Return a file that has these streams and nothing else, such as what lay in sectors that were freed."""
    with decoder_errors():
        return bytes(cfb.CFBWriter.to_bytes(cfb.CFBDocument(_as_node("Root Entry", root))))


def _read(opened: olefile.OleFileIO, entry: olefile.olefile.OleDirectoryEntry, path: list[str]) -> Storage:
    if len(path) > _DEEPEST_STORAGE:
        raise Undecodable("its objects are nested too deeply")
    storage = Storage(class_id=UUID(entry.clsid).bytes_le if entry.clsid else bytes(16))
    for child in entry.kids:
        if (key := child.name.lower()) in storage.names:
            raise Undecodable("two of its streams have one name")
        storage.names[key] = child.name
        if child.entry_type == olefile.STGTY_STORAGE:
            storage.storages[key] = _read(opened, child, [*path, child.name])
        else:
            with decoder_errors():
                storage.streams[key] = bytearray(opened.openstream([*path, child.name]).getbuffer())
    return storage


def _as_node(name: str, storage: Storage) -> cfb.CFBStorage:
    streams = [cfb.CFBStream(storage.names[key], data) for key, data in storage.streams.items()]
    storages = [_as_node(storage.names[key], child) for key, child in storage.storages.items()]
    return cfb.CFBStorage(name, storage.class_id, children=[*streams, *storages])
