"""Which cases a space's moderators may deal with.

Anyone may be able to found a group and moderate it. So they get no say in what the site has ruled out or
not yet checked, nor in what was reported elsewhere.
"""

from shared.uploads.record import Upload
from shared.uploads.states import Status


def is_for_the_site(upload: Upload) -> bool:
    """Return whether only the site's moderators may decide this upload."""
    is_closed = upload.status is Status.DELETED and not upload.awaits_moderator
    is_unsettled = upload.status in (Status.PROCESSING, Status.FAILED)
    return is_closed or is_unsettled or upload.verdict is None or upload.verdict.is_for_the_site


def has_own_reports(upload: Upload) -> bool:
    """Return whether it has open reports, and all were made where it is now."""
    return upload.reports.open > 0 and upload.reports.made_in in (None, upload.moderated_in)


def waits_in_space(upload: Upload) -> str | None:
    """Return the space whose moderators have this upload on their review list."""
    if not upload.awaits_moderator or is_for_the_site(upload):
        return None
    is_theirs = upload.status is Status.REVIEW or has_own_reports(upload) or not upload.reports.unanswered
    return upload.moderated_in if is_theirs else None
