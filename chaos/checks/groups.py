"""Checks of what spaces, forwarding and the back end's operations must hold to."""

from collections.abc import Iterator

from chaos.ledger import Json, Ledger
from chaos.people import FOUNDERS_SPACE, STRICT_SPACE
from chaos.survey import Survey


def approvals_stay_in_their_space(ledger: Ledger, survey: Survey) -> Iterator[str]:
    for upload_id, seen in ledger.seen_outside:
        yield f"{upload_id} was downloaded as {seen.mark} outside the space that approved it"
    for upload_id, upload in survey.uploads.items():
        served, place = survey.copy_of(upload, "served"), (upload.get("space"), upload["visibility"])
        if served and served.mark in ledger.approved_in_space and place != (FOUNDERS_SPACE, "space"):
            yield f"{upload_id} is served in {place}, on the word of another space's moderator"


def policies_hold(ledger: Ledger, survey: Survey) -> Iterator[str]:
    """Every policy that the strict space has had keeps every file back, and nobody approves one there."""
    shown = {
        event.data["id"]
        for event in ledger.events
        if event.audience == "space" and event.data["space"] == STRICT_SPACE
    }
    for upload_id, upload in survey.uploads.items():
        if upload.get("space") == STRICT_SPACE and upload["status"] == "approved":
            shown.add(upload_id)
        elif is_rejected_by_policy(upload) and "kept_until" in upload.get("original", {}):
            yield f"{upload_id} is kept back only by a space's policy, and will expire"
        elif (
            upload.get("space") != STRICT_SPACE and upload.get("verdict", {}).get("reason") == "space_policy"
        ):
            yield f"{upload_id} has left the space, and is still kept back by its policy"
    yield from (f"{upload_id} was shown in a space whose policy keeps it back" for upload_id in sorted(shown))


def is_rejected_by_policy(upload: Json) -> bool:
    """Only harmless pictures are sent to the strict space, and no moderator decides on them."""
    return bool(upload["status"] == "rejected" and upload.get("space") == STRICT_SPACE)


def takedowns_reach_copies(ledger: Ledger, survey: Survey) -> Iterator[str]:
    for upload_id in ledger.surviving_copies:
        yield f"{upload_id} could be downloaded after its source was taken down"
    for upload_id, upload in survey.uploads.items():
        sources = ledger.taken_down.intersection(upload.get("forward", {}).get("ancestors", ()))
        if sources and upload["status"] not in ("rejected", "failed", "deleted"):
            yield f"{upload_id} is {upload['status']}, and is a copy of {sources.pop()}, which was taken down"


def drafts_and_erased_spaces_go(ledger: Ledger, survey: Survey) -> Iterator[str]:
    for upload_id, is_kept in ledger.drafts.items():
        if ((status := survey.uploads[upload_id]["status"]) == "deleted") == is_kept:
            yield f"The draft {upload_id} was {'kept' if is_kept else 'never sent'}, and is {status}"
    for upload_id, upload in survey.uploads.items():
        if upload.get("space") in ledger.erased_spaces:
            yield f"{upload_id} has outlived the erasure of its space"
