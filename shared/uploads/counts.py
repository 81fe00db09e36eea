"""What a change of an upload adds to the day's counts, and to what its owner and its space store.

A day's counts name nobody, and the others name only a digest, whose row goes with the last file.
"""

from collections import Counter
from dataclasses import asdict
from datetime import date, datetime, timedelta

from shared.prices import Calls
from shared.records import keys, tallies
from shared.records.tallies import Sums
from shared.uploads.record import Upload
from shared.uploads.states import VERDICTS, Status

DAYS = "usage."
STORED = "stored."
REJECTED_FOR = "rejected."
_DECISIONS = ("approved", "rejected", "blocked", "taken_down")


def day_key(day: date) -> str:
    return DAYS + day.isoformat()


def of_calls(calls: Calls, valid_until: datetime) -> Sums:
    """Return what reserved calls add to their day. No reservation outlasts that day."""
    return {day_key((valid_until - timedelta.resolution).date()): asdict(calls)}


def stored_by(upload: Upload | None, sign: int = 1) -> Sums:
    """Return what an upload adds to the storage of its owner and its space, from its first verdict on."""
    if not (upload and upload.was_judged and upload.charge):
        return {}
    names = {"owner": upload.owner, "space": upload.space}
    return {
        f"{STORED}{by}.{keys.digest(name)}": {"bytes": sign * upload.charge, "files": sign}
        for by, name in names.items()
        if name is not None
    }


def count(before: Upload | None, after: Upload, picture: Calls, now: datetime) -> Sums:
    """Return what a change adds, and note on the upload what has been counted."""
    today = _count_verdict(after) + (_count_people(before, after) if before else Counter())
    calls = _count_first_call(before, after, picture)
    return tallies.add_up([{day_key(now.date()): today}, calls, stored_by(before, -1), stored_by(after)])


def _count_first_call(before: Upload | None, after: Upload, picture: Calls) -> Sums:
    """Count the first call when a worker gets it, and take that back if the worker passes it on."""
    was_given = bool(before and before.first_call and before.first_call.claim)
    if (first := after.first_call) is None or was_given == bool(first.claim):
        return {}
    return of_calls(-picture if was_given else picture, first.until)


def _count_verdict(upload: Upload) -> Counter[str]:
    counts = Counter[str]()
    if upload.status not in VERDICTS or upload.status is upload.counted_as:
        return counts
    if upload.counted_as is None:
        counts.update(uploads=1, bytes=upload.size or 0)
    upload.counted_as = upload.status
    if upload.status is Status.REJECTED:
        counts[REJECTED_FOR + ((upload.verdict and upload.verdict.reason) or "other")] = 1
    elif upload.status is Status.APPROVED:
        counts["approved"] = 1
    elif not upload.open_appeal:
        counts["held"] = 1
    return counts


def _count_people(before: Upload, after: Upload) -> Counter[str]:
    is_decided = after.version != before.version and after.step.action in _DECISIONS
    is_answered = bool(before.open_appeal and after.appeal and not after.open_appeal)
    return Counter(
        decided_by_people=int(is_decided),
        reports=max(0, after.reports.made - before.reports.made),
        appeals=int(before.appeal is None and after.appeal is not None),
        appeals_upheld=int(is_answered and after.step.action == "approved"),
    )
