"""Judges each member of a ZIP by its own format, or the ZIP as the office file that it is."""

from shared.formats.archives import ZIP
from shared.formats.archives.reader import ZipReader
from shared.formats.members.collector import ViewCollector
from shared.formats.members.unseen import is_system_file
from shared.formats.model import Coverage, Extraction, Rendition, Source, Undecodable
from shared.formats.office.package import Package, is_package


def extract(source: Source) -> Extraction:
    collector = ViewCollector(source)
    with source.open() as file:
        try:
            archive = ZipReader(file, collector)
        except Undecodable:
            return Extraction.without_views(Coverage.UNSCANNABLE, ZIP.content_type)
        if is_package(archive):
            file_type = Package(archive, collector).read() or ZIP
        else:
            file_type = ZIP
            for member in archive.members(archive.entries):
                if not is_system_file(member):
                    collector.add_member(member)
    # Nobody sees the names of an office file's parts.
    names = [entry.name for entry in archive.entries] if file_type == ZIP else []
    collector.add_text("\n".join([*names, *archive.comments]))
    text_name = "" if is_package(archive) else "file names"
    return Extraction(
        collector.view_set(Coverage.UNSCANNABLE, file_type.kind, text_name),
        lambda: Rendition(None, file_type.content_type, file_type.extension or None),
    )
