"""What follows from any change of an upload, worked out in one place so that no transition can forget it."""

from datetime import datetime

from shared.events.outbox import (
    MODERATORS,
    OWNER,
    SERVICE,
    Destinations,
    moderators_of,
    reported_to,
    space_audience,
)
from shared.uploads.listings import note_listings
from shared.uploads.notices import note_notice
from shared.uploads.record import Upload
from shared.uploads.sections import Retired
from shared.uploads.space_cases import waits_in_space
from shared.uploads.states import OUTCOMES, Status
from shared.uploads.transitions import CLOCK_MARGIN, ask_for_decoding


def add_side_effects(before: Upload | None, after: Upload, destinations: Destinations, now: datetime) -> None:
    note_listings(after, now)
    if before is None:
        after.add_event(OWNER, destinations, now)
        return
    note_notice(before, after)
    if (
        after.awaits_moderator
        and not before.awaits_moderator
        and after.original
        and not after.original.has_views
    ):
        ask_for_decoding(after, now)
    for container, generation in sorted(before.generations() - after.generations()):
        after.retired.append(Retired(container=container, generation=generation, since=now, due=now))
    if after.transfer and not after.awaits_client:
        after.transfer.check_at = None
    for key in sorted(_outbox_keys(before, after)):
        after.add_event(key, destinations, now)
    if after.awaits_outcome:
        # The webhook hears only of outcomes, and the coming one gets an entry of its own.
        after.outbox.pop(SERVICE, None)


def time_to_clear_incoming(before: Upload, after: Upload, now: datetime) -> datetime | None:
    """Return when `incoming` must be cleared, if this change is the one that calls for it.

    Whoever holds the SAS can write there until it expires, so the clearing comes after that.
    """
    old, new = before.transfer, after.transfer
    if old is None or new is None or after.needs_incoming:
        return None
    if before.needs_incoming or old.url_expires_at != new.url_expires_at:
        return max(now, new.url_expires_at + CLOCK_MARGIN)
    return None


def _outbox_keys(before: Upload, after: Upload) -> set[str]:
    audiences = set()
    is_new_version = after.version != before.version
    if is_new_version:
        audiences.add(OWNER)
        spaces = {before.shown_in_space, after.shown_in_space}
        audiences.update(space_audience(space) for space in spaces if space is not None)
    if after.work.delayed != before.work.delayed or after.discard_at != before.discard_at:
        audiences.add(OWNER)
    if after.notice != before.notice:
        audiences.add(OWNER)
    if is_new_version or after.revision > before.revision or not after.awaits_moderator:
        audiences |= _moderators(before) | _moderators(after)
    if after.status is not before.status and after.status in (*OUTCOMES, Status.DELETED):
        audiences.add(SERVICE)
    if after.reports.made > before.reports.made:
        audiences.update(map(reported_to, {SERVICE, *_moderators(after)}))
    return audiences


def _moderators(upload: Upload) -> set[str]:
    """Return the audiences that have this upload on their review list."""
    if (space := waits_in_space(upload)) is not None:
        return {MODERATORS, moderators_of(space)}
    return {MODERATORS} if upload.awaits_moderator else set()
