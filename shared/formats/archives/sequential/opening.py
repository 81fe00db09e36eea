"""Chooses the reader for an archive."""

from shared.formats.archives.sequential import RAR, SEVEN_ZIP
from shared.formats.archives.sequential.reader import Reader
from shared.formats.archives.sequential.streams import StreamReader
from shared.formats.members.budget import MemberBudget
from shared.formats.model import Source


def open_archive(source: Source, budget: MemberBudget) -> Reader:
    if source.file_type not in (SEVEN_ZIP, RAR):
        return StreamReader(source, budget)
    # Every sandbox child loads this module, and few ever get one of these.
    from shared.formats.archives.sequential.packed import PackedReader

    return PackedReader(source, budget)
