"""Judges and cleans a compound file, by one walk through its streams."""

from shared.formats.cleaning import SIGNED, UNCHANGED
from shared.formats.compound import MAX_BYTES, MEMORY_FOR_EACH_BYTE, TOO_LARGE
from shared.formats.compound.contents import is_signed, read_contents, type_of
from shared.formats.compound.storage import Storage, read_storage, written
from shared.formats.members.cleaner import MemberCleaner
from shared.formats.members.collector import ViewCollector
from shared.formats.model import Cleaned, Coverage, Extraction, Rendition, Source, Undecodable
from shared.formats.office.drawn_content import SHAPES
from shared.formats.office.visitors import HIDDEN_PARTS, Cleaning, Judging
from shared.formats.unscannable import UNKNOWN


def extract(source: Source) -> Extraction:
    collector, file_type = ViewCollector(source), UNKNOWN
    visitor = Judging(collector)
    with collector.budget.holding_memory(min(source.size, MAX_BYTES) * MEMORY_FOR_EACH_BYTE):
        try:
            root = _root_of(source)
            file_type, collector.is_rewritten = type_of(root), not is_signed(root)
            if source.limits.keeps_metadata or not collector.is_rewritten:
                # It keeps its thumbnail, its earlier revisions, and whatever lies in its free sectors.
                collector.note_unchecked(HIDDEN_PARTS)
            if file_type.extension in (".doc", ".xls", ".ppt"):
                collector.note_unchecked(SHAPES)
            read_contents(root, visitor)
        except Undecodable as error:
            collector.leave_out(cause=str(error))
    return Extraction(
        collector.view_set(Coverage.UNSCANNABLE, file_type.kind),
        lambda: Rendition(None, file_type.content_type, file_type.extension or None),
    )


def clean(source: Source) -> Cleaned:
    cleaner = MemberCleaner(source)
    with cleaner.budget.holding_memory(min(source.size, MAX_BYTES) * MEMORY_FOR_EACH_BYTE):
        try:
            if is_signed(root := _root_of(source)):
                return SIGNED
            read_contents(root, Cleaning(cleaner))
        except Undecodable:
            # Unless it has passed a limit, the same has happened in judging, and has held the file.
            if not cleaner.budget.is_stopped:
                return UNCHANGED
        if cleaner.budget.is_stopped:
            raise Undecodable(cleaner.budget.stop_cause)
        copy = written(root)
        return cleaner.result(None if len(copy) == source.size and copy == source.content else copy)


def _root_of(source: Source) -> Storage:
    if source.size > MAX_BYTES:
        raise Undecodable(TOO_LARGE)
    with source.open() as file:
        return read_storage(file, source.size)
