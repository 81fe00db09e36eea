"""Where an upload stands on the moderators' lists: the review list, and the list of rejections."""

from collections import Counter
from datetime import datetime

from shared.formats.kinds import kind_of
from shared.settings import KINDS
from shared.uploads import indexes, space_cases
from shared.uploads.record import HIGHEST_PRIORITY, Upload
from shared.uploads.rulings import REPORTED
from shared.uploads.sections import Listing
from shared.uploads.states import Status

# A match on a list has no degree. A listed word weighs as a low severity does, and any other as a high one.
_WEIGHT_OF_CATEGORY = {"word_list": 2, "not_scanned": 0}
_HIGH_SEVERITY = 6


def note_listings(upload: Upload, now: datetime) -> None:
    """Put an upload on the lists that its state calls for, and take it off the others."""
    upload.listed_for_review_at = (upload.listed_for_review_at or now) if upload.awaits_moderator else None
    upload.review_listing = upload.rejection_listing = None
    if upload.awaits_moderator:
        upload.review_listing = _listing(upload, space_cases.waits_in_space(upload) is not None)
    if upload.rejected_at and upload.original:
        is_in_space = upload.moderated_in is not None and not space_cases.is_for_the_site(upload)
        upload.rejection_listing = _listing(upload, is_in_space)


def counted_in(upload: Upload | None) -> Counter[str]:
    """Return the names of the totals that count this upload."""
    names = Counter[str]()
    if upload is None:
        return names
    if upload.work.waits_under_budget is not None:
        names[total_of(indexes.OVER_LIMIT)] = 1
    lists = (indexes.reviews, upload.review_listing), (indexes.rejections, upload.rejection_listing)
    for prefix_for, listing in lists:
        for space in {None, upload.place.posted_in} if listing else ():
            names[total_of(prefix_for(space))] = 1
        if listing and listing.is_for_the_space:
            names[total_of(prefix_for(upload.space), for_the_space=True)] = 1
    return names


def total_of(prefix: str, *, for_the_space: bool = False) -> str:
    """Return the name of a list's total, or that of the part of it which a space's moderators see."""
    return prefix + ("space" if for_the_space else "all")


def _listing(upload: Upload, is_for_the_space: bool) -> Listing:
    verdict, original = upload.verdict, upload.original
    is_kept_back = verdict is not None and verdict.status is not Status.APPROVED
    kind = upload.evidence.kind or (original and kind_of(original.content_type))
    return Listing(
        reason=(verdict.reason or "other") if verdict and is_kept_back else REPORTED,
        kind=kind if kind and kind in KINDS else "other",
        priority=min(HIGHEST_PRIORITY, _gravity(upload) + upload.reports.unanswered),
        is_for_the_space=is_for_the_space,
    )


def _gravity(upload: Upload) -> int:
    """Return the highest severity that was found. Each reporter adds one to that."""
    if (verdict := upload.verdict) is None:
        return 0
    weights = [
        _WEIGHT_OF_CATEGORY.get(each.category, _HIGH_SEVERITY) if each.action else each.severity
        for each in verdict.findings
    ]
    weights += [_WEIGHT_OF_CATEGORY["word_list"]] if verdict.space_words else []
    weights += [_HIGH_SEVERITY] if verdict.reason == "rejected_before" else []
    return max(weights, default=0)
