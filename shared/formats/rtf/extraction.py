"""Judges and cleans an RTF, by one walk through its groups."""

from shared.formats.cleaning import UNCHANGED
from shared.formats.compound import MAX_BYTES, MEMORY_FOR_EACH_BYTE, TOO_LARGE
from shared.formats.members.cleaner import MemberCleaner
from shared.formats.members.collector import ViewCollector
from shared.formats.model import Cleaned, Coverage, Extraction, Rendition, Source, Undecodable
from shared.formats.office.drawn_content import SHAPES
from shared.formats.office.visitors import HIDDEN_PARTS, Cleaning, Judging
from shared.formats.rtf import RTF
from shared.formats.rtf.document import Document, draws_shapes


def extract(source: Source) -> Extraction:
    if source.size > MAX_BYTES:
        return Extraction.without_views(Coverage.UNSCANNABLE, RTF.content_type, RTF.extension, TOO_LARGE)
    collector = ViewCollector(source)
    collector.is_rewritten = True
    if source.limits.keeps_metadata:
        collector.note_unchecked(HIDDEN_PARTS)
    with collector.budget.holding_memory(source.size * MEMORY_FOR_EACH_BYTE):
        if draws_shapes(source.content):
            collector.note_unchecked(SHAPES)
        document = Document(source.content, Judging(collector))
        for step in (document.read_groups, document.read_text):
            try:
                step()
            except Undecodable as error:
                collector.leave_out(cause=str(error))
    view_set = collector.view_set(Coverage.UNSCANNABLE, RTF.kind)
    return Extraction(view_set, lambda: Rendition(None, RTF.content_type, RTF.extension))


def clean(source: Source) -> Cleaned:
    if source.size > MAX_BYTES:
        return UNCHANGED
    cleaner = MemberCleaner(source)
    with cleaner.budget.holding_memory(source.size * MEMORY_FOR_EACH_BYTE):
        document = Document(source.content, Cleaning(cleaner))
        try:
            document.read_groups()
        except Undecodable:
            # Unless it has passed a limit, the same has happened in judging, and has held the file.
            cleaner.leave_unread()
        if cleaner.budget.is_stopped:
            raise Undecodable(cleaner.budget.stop_cause)
        copy = document.clean_copy()
        return cleaner.result(None if copy == source.content else copy)
