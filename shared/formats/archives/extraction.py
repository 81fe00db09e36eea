"""Judges each member of a ZIP by its own format, or the ZIP as the office file or the photo that it is."""

import stat

from shared.formats.archives import TOO_LARGE, ZIP, bytes_needed
from shared.formats.archives.links import Links
from shared.formats.archives.live_photo import extract_live_photo
from shared.formats.archives.reader import ZipReader
from shared.formats.members.collector import ViewCollector
from shared.formats.members.member import label_of
from shared.formats.model import Coverage, Extraction, Rendition, Source, Undecodable
from shared.formats.office import iwork
from shared.formats.office.package import Package, is_package

_DEVICES = (stat.S_IFBLK, stat.S_IFCHR)


def extract(source: Source) -> Extraction:
    if not bytes_needed(source.size, source.limits):
        return Extraction.without_views(Coverage.UNSCANNABLE, ZIP.content_type, cause=TOO_LARGE)
    collector = ViewCollector(source)
    with source.open() as file:
        try:
            archive = ZipReader(file, collector.budget)
        except Undecodable as error:
            return Extraction.without_views(Coverage.UNSCANNABLE, ZIP.content_type, cause=str(error))
        if photo := extract_live_photo(archive, source):
            return photo
        collector.is_rewritten = not archive.is_signed
        if is_package(archive):
            file_type = Package(archive, collector).read() or ZIP
        else:
            file_type = ZIP
            for member in archive.members(archive.entries, collector):
                if not iwork.read(member, collector):
                    collector.add_archive_member(member)
        _check_entries(archive, collector)
    # Nobody sees the names of an office file's parts.
    names = _names_in(archive) if file_type == ZIP else []
    collector.add_text("\n".join([*names, *archive.comments]))
    text_name = "" if is_package(archive) else "file names"
    return Extraction(
        collector.view_set(Coverage.UNSCANNABLE, file_type.kind, text_name),
        lambda: Rendition(None, file_type.content_type, file_type.extension or None),
    )


def _names_in(archive: ZipReader) -> list[str]:
    return [
        name
        for entry in archive.entries
        for name in dict.fromkeys([entry.name, *entry.extra.texts, *entry.local_extra.texts])
    ]


def _check_entries(archive: ZipReader, collector: ViewCollector) -> None:
    links = Links()
    for entry in archive.entries:
        if entry.unix_type in _DEVICES:
            collector.leave_out(cause=f"{label_of(entry.name)} is a device")
        elif entry.unix_type == stat.S_IFLNK and archive.admit(entry):
            links.add(entry.name, next(archive.chunks(entry), b"").decode(errors="replace"))
    links.report_to(collector)
    archive.remarks.report_to(collector)
    if archive.repeated_name is not None:
        collector.leave_out(cause=f"two members are named {label_of(archive.repeated_name)}")
