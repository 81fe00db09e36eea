"""The files of iWork '09. Each is judged as a plain ZIP, in which one XML file has the authors."""

from functools import partial

from shared.formats.archives.reader import Entry
from shared.formats.archives.zip_copy import ZipCopy
from shared.formats.members.member import Member
from shared.formats.office.xml_edits import Malformed, Removal, XmlPart

_HIDDEN = ("authors", "projects", "keywords", "NSPrinter", "NSPrinterName")


def is_index(member: Member) -> bool:
    return member.name in ("index.xml", "index.apxl") and b"developer.apple.com/namespaces/" in member.head


def clean_index(copy: ZipCopy, entry: Entry, member: Member) -> None:
    xml = XmlPart(member.head, partial(copy.archive.chunks, entry))
    try:
        edits = xml.edits(dict.fromkeys(_HIDDEN, lambda *_: Removal.ELEMENT), copy.cleaner.budget)
    except Malformed:
        copy.cleaner.leave_unread()
        edits = []
    copy.clean(entry, xml.as_member(entry.name, edits), is_edited=bool(edits))
