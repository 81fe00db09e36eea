"""Makes the clean copy of a tar, a packed file, a 7z or a RAR."""

from collections import deque
from contextlib import closing
from dataclasses import replace

from shared.formats.archives import ZIP
from shared.formats.archives.sequential.opening import open_archive
from shared.formats.archives.sequential.reader import Reader
from shared.formats.archives.sequential.streams import StreamReader
from shared.formats.archives.sequential.writers import stream_writer, zip_writer
from shared.formats.cleaning import UNCHANGED
from shared.formats.members.cleaner import MemberCleaner
from shared.formats.members.member import Member
from shared.formats.members.unseen import is_system_file
from shared.formats.model import Cleaned, Source, Undecodable


def clean(source: Source) -> Cleaned:
    cleaner = MemberCleaner(source)
    archive = open_archive(source, cleaner.budget)
    # Packing is slow, and most archives that need it show that in their first member.
    with cleaner.budget.without_counting():
        has_surplus = _has_something_to_remove(archive, cleaner)
    cleaned = (
        _copy(archive, cleaner) if has_surplus and not archive.remarks.unreadable else cleaner.result(None)
    )
    if cause := cleaner.budget.stop_cause or (cleaner.budget.is_out_of_time and "it takes too long to copy"):
        raise Undecodable(cause)
    return UNCHANGED if archive.remarks.unreadable else cleaned


def _has_something_to_remove(archive: Reader, cleaner: MemberCleaner) -> bool:
    with closing(archive.items()) as items:
        for header, chunks in items:
            member = Member(header.name, header.size, chunks)
            if archive.remarks.has_surplus or is_system_file(member):
                return True
            with cleaner.replacement(member) as replacement:
                if replacement.is_changed:
                    return True
            deque(member.chunks, maxlen=0)
    return archive.remarks.has_surplus


def _copy(archive: Reader, cleaner: MemberCleaner) -> Cleaned:
    with cleaner.open_copy() as file:
        if isinstance(archive, StreamReader):
            writer, file_type = stream_writer(archive, file), None
        else:
            writer, file_type = zip_writer(archive, file), replace(ZIP, extension=".zip")
        with writer as add:
            for header, chunks in archive.items():
                member = Member(header.name, header.size, chunks)
                if not is_system_file(member):
                    with cleaner.replacement(member) as replacement:
                        add(header, member, replacement)
                deque(member.chunks, maxlen=0)
    return cleaner.result(file.path, file_type)
