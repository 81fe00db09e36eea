"""Which cases a space's moderators may deal with.

Anyone may be able to found a group and moderate it. So they get no say in what the site has ruled out or
not yet checked, nor in what was reported elsewhere.
"""

from shared.uploads.moderation import SIMILAR
from shared.uploads.record import Status, Upload

_HOLDS_FOR_THE_SITE = ("appealed", "rejected_before", "service_unavailable")


def is_for_the_site(upload: Upload) -> bool:
    """Return whether only the site's moderators may decide this upload."""
    moderation = upload.moderation
    if moderation is None or upload.status in (Status.PROCESSING, Status.FAILED):
        return True
    if upload.status is Status.DELETED and not upload.awaits_moderator:
        return True
    if moderation.in_space:
        if moderation.in_space.space != upload.space:
            return True
        status, moderation = Status(moderation.in_space.site_status), moderation.in_space.site
    else:
        status = upload.status
    resembles_blocked = any(finding.category == SIMILAR for finding in moderation.findings)
    is_suspect = moderation.reason in _HOLDS_FOR_THE_SITE or resembles_blocked
    return status is Status.REJECTED or (is_suspect and status is not Status.APPROVED)


def has_own_reports(upload: Upload) -> bool:
    """Return whether it has open reports, and all were made where it is now."""
    return upload.reports.open > 0 and upload.reports.made_in in (None, upload.moderated_in)


def waits_in_space(upload: Upload) -> str | None:
    """Return the space whose moderators have this upload on their review list."""
    if not upload.awaits_moderator or is_for_the_site(upload):
        return None
    is_theirs = upload.status is Status.REVIEW or has_own_reports(upload) or not upload.reports.open
    return upload.moderated_in if is_theirs else None
