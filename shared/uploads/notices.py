"""An upload's notice: whether its owner has yet to be told what has become of it, on any device."""

from datetime import datetime

from shared.uploads.record import Upload
from shared.uploads.states import OUTCOMES, Status


def note_notice(before: Upload, after: Upload) -> None:
    """Give the owner a notice if a change is news to them. What they do themselves ends any notice."""
    is_by_owner = after.version != before.version and after.step.actor == after.owner
    if after.status is Status.DELETED or is_by_owner:
        after.notice = None
    elif _is_news(before, after):
        after.notice = "unread"


def mark_read(upload: Upload, version: int, now: datetime) -> None:
    """Note that the owner has been shown this version. The notice of a later one stays unread."""
    if upload.notice == "unread" and upload.version == version:
        upload.notice, upload.updated_at = "read", now


def _is_news(before: Upload, after: Upload) -> bool:
    # A file that passes through `processing` and gets the same verdict again has no new outcome.
    has_new_outcome = after.status in OUTCOMES and after.status not in (before.status, before.counted_as)
    if before.was_judged or before.notice:
        return has_new_outcome
    # The first outcome of these is told by the request, the document or the migration that made them.
    if after.transfer is None or after.transfer.sender:
        return False
    return after.work.delayed == "budget" or (has_new_outcome and after.status is not Status.APPROVED)
