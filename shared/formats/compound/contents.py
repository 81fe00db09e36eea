"""Tells what a storage holds by the names of its streams, and walks through it and the objects inside it."""

import re
from collections.abc import Callable, Collection
from dataclasses import dataclass

from shared.formats.compound import excel, objects, outlook, powerpoint, word
from shared.formats.compound.properties import SET_NAMES, clean_properties
from shared.formats.compound.storage import Storage
from shared.formats.model import FileType, Undecodable
from shared.formats.office.visitors import Visitor
from shared.formats.unscannable import UNKNOWN

# Word and Excel put their objects in these, and Outlook an attached message or object.
_OBJECT = re.compile(r"mbd\w+|lnk\w+|__substg1\.0_3701000d")
_FOLDER_OF_OBJECTS = "objectpool"
_MACROS = {"macros", "_vba_project_cur", "_vba_project", "vba"}
_CONTROLS = {"ctls", "\x03ocxname", "\x03ocxdata"}
_SIGNATURES = {"_signatures", "_xmlsignatures", "\x05digitalsignature"}
_ENCRYPTED = {"encryptedpackage", "encryptedsummary", "\x06dataspaces"}


@dataclass(frozen=True)
class _Kind:
    file_type: FileType
    read: Callable[[Storage, Visitor], Collection[str] | None]
    """Walks through the storage's own parts. It may return the names of the properties that are shown."""
    own_parts: re.Pattern[str]


def _office(content_type: str, extension: str) -> FileType:
    return FileType(f"application/{content_type}", extension, "office")


# Each kind is known by one stream.
_KINDS = {
    word.MAIN_STREAM: _Kind(_office("msword", ".doc"), word.read, word.OWN_PARTS),
    **dict.fromkeys(excel.MAIN_STREAMS, _Kind(_office("vnd.ms-excel", ".xls"), excel.read, excel.OWN_PARTS)),
    powerpoint.MAIN_STREAM: _Kind(
        _office("vnd.ms-powerpoint", ".ppt"), powerpoint.read, powerpoint.OWN_PARTS
    ),
    outlook.MAIN_STREAM: _Kind(_office("vnd.ms-outlook", ".msg"), outlook.read, outlook.OWN_PARTS),
}


def type_of(storage: Storage) -> FileType:
    return kind.file_type if (kind := _kind_of(storage)) else UNKNOWN


def is_signed(storage: Storage) -> bool:
    return not _SIGNATURES.isdisjoint(storage.names)


def read_contents(storage: Storage, visitor: Visitor) -> None:
    if _ENCRYPTED & storage.names.keys():
        raise Undecodable("it needs a password")
    if _MACROS & storage.names.keys():
        visitor.leave_out("it has a macro")
    if _CONTROLS & storage.names.keys():
        visitor.leave_out("it has a control, which is a program")
    if len({_KINDS[name].file_type for name in _KINDS.keys() & storage.streams.keys()}) > 1:
        raise Undecodable("it holds documents of two formats at once")
    objects.read_previews(storage, visitor)
    shown = None
    if kind := _kind_of(storage):
        shown = kind.read(storage, visitor)
        _drop_unknown_parts(storage, kind)
        _read_objects(storage, visitor)
    else:
        objects.read(storage, visitor)
    clean_properties(storage, shown or (), visitor)


def _kind_of(storage: Storage) -> _Kind | None:
    return next((kind for name, kind in _KINDS.items() if name in storage.streams), None)


def _drop_unknown_parts(storage: Storage, kind: _Kind) -> None:
    """Drop what no page shows, such as an editor's toolbars, SharePoint's columns and WPS's own notes."""
    for parts in (storage.streams, storage.storages):
        for name in list(parts):
            is_needed = name in (*SET_NAMES, *_MACROS, *_CONTROLS, _FOLDER_OF_OBJECTS)
            is_needed |= bool(objects.COMMON_STREAMS.fullmatch(name) or _OBJECT.fullmatch(name))
            if not (is_needed or kind.own_parts.fullmatch(name)):
                del parts[name]


def _read_objects(storage: Storage, visitor: Visitor, *, is_a_folder: bool = False) -> None:
    for name, child in storage.storages.items():
        if is_a_folder or _OBJECT.fullmatch(name):
            with visitor.inside(visitor.next_name("object")):
                read_contents(child, visitor)
        else:
            _read_objects(child, visitor, is_a_folder=name == _FOLDER_OF_OBJECTS)
    if is_a_folder:
        storage.streams.clear()
