"""What follows from any change of an upload, worked out in one place so that no transition can forget it."""

from datetime import datetime

from shared.events.outbox import MODERATORS, OWNER, SERVICE, Destinations, space_audience
from shared.uploads.record import OUTCOMES, Retired, Status, Upload
from shared.uploads.transitions import CLOCK_MARGIN


def add_side_effects(before: Upload | None, after: Upload, destinations: Destinations, now: datetime) -> None:
    after.listed_for_review_at = (after.listed_for_review_at or now) if after.awaits_moderator else None
    if before is None:
        after.add_event(OWNER, destinations, now)
        return
    for container, generation in sorted(before.generations() - after.generations()):
        after.retired.append(Retired(container=container, generation=generation, since=now, due=now))
    _plan_clearing(before, after, now)
    for audience in _audiences(before, after):
        after.add_event(audience, destinations, now)
    if after.awaits_worker:
        # The webhook hears only of outcomes, and the coming one will be owed afresh.
        after.debts.pop(SERVICE, None)


def _plan_clearing(before: Upload, after: Upload, now: datetime) -> None:
    """Whoever holds the SAS can write to `incoming` until it expires, so the last clearing comes after."""
    if after.transfer and (
        (before.awaits_client and not after.awaits_client)
        or (before.needs_incoming and not after.needs_incoming)
    ):
        after.transfer.check_at = max(now, after.transfer.url_expires_at + CLOCK_MARGIN)


def _audiences(before: Upload, after: Upload) -> set[str]:
    audiences = set()
    is_new_version = after.version != before.version
    if is_new_version:
        audiences.add(OWNER)
        spaces = {before.shown_in_space, after.shown_in_space}
        audiences.update(space_audience(space) for space in spaces if space is not None)
    if (before.awaits_moderator or after.awaits_moderator) and (
        is_new_version or len(after.reports) > len(before.reports)
    ):
        audiences.add(MODERATORS)
    if after.status is not before.status and after.status in (*OUTCOMES, Status.DELETED):
        audiences.add(SERVICE)
    return audiences
