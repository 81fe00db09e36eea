"""Judges each member of an archive by its own format, and its names as text."""

from collections import deque

from shared.formats.archives import TOO_LARGE, bytes_needed
from shared.formats.archives.links import Links
from shared.formats.archives.sequential.opening import open_archive
from shared.formats.archives.sequential.streams import NAMELESS
from shared.formats.members.collector import ViewCollector
from shared.formats.members.member import label_of
from shared.formats.model import Coverage, Extraction, Rendition, Source
from shared.formats.text import encoding_of


def extract(source: Source) -> Extraction:
    content_type = source.file_type.content_type
    if not bytes_needed(source.size, source.limits):
        return Extraction.without_views(Coverage.UNSCANNABLE, content_type, cause=TOO_LARGE)
    collector, links, names = ViewCollector(source), Links(), list[str]()
    collector.is_rewritten = True
    archive = open_archive(source, collector.budget)
    for header, chunks in archive.items():
        names += [header.name, header.linkname]
        if header.issym() or header.islnk():
            links.add(header.name, header.linkname, is_hard=header.islnk())
        elif not (header.isreg() or header.isdir()):
            collector.leave_out(cause=f"{label_of(header.name)} is a device")
        elif member := collector.open_member(header.name, header.size, chunks):
            collector.add_archive_member(member)
            deque(member.chunks, maxlen=0)
        elif header.size:
            break  # The budget is spent, and going on would mean unpacking the rest for nothing.
    archive.remarks.report_to(collector)
    links.report_to(collector)
    # A name that is not in UTF-8 has kept its bytes.
    shown = (name for name in (*names, archive.comment) if name not in ("", NAMELESS))
    listing = "\n".join(shown).encode(errors="surrogateescape")
    collector.add_text(listing.decode(encoding_of(listing), "replace"))
    return Extraction(
        collector.view_set(Coverage.UNSCANNABLE, "archive", "file names"),
        lambda: Rendition(None, content_type, None),
    )
