"""Checks of what is done about one user: a suspension, a takedown, a legal hold and the hourly limit."""

from collections.abc import Iterator

from chaos.ledger import Json, Ledger
from chaos.survey import Survey


def suspensions_hold(ledger: Ledger, survey: Survey) -> Iterator[str]:
    """Once a suspension is answered, and until it is lifted, the user has nothing under way."""
    for upload_id, status in ledger.despite_suspension:
        yield f"{upload_id} was {status} after its owner's suspension"
    suspended = {each["owner"] for each in survey.records["account"].values() if "suspension" in each}
    for owner in suspended ^ {owner for owner, stands in ledger.suspensions.items() if stands}:
        yield f"{owner} is {'' if owner in suspended else 'not '}suspended, against the moderator's last word"


def takedowns_of_owners_hold(ledger: Ledger, survey: Survey) -> Iterator[str]:
    """An owner's files and the copies of them are all down, or all back if the takedown was undone."""
    for upload_id in ledger.outlived_takedown:
        yield f"{upload_id} could be downloaded after the takedown of its poster was completed"
    for upload_id, upload in survey.uploads.items():
        is_undone, status = ledger.owner_takedowns.get(first_poster(ledger, upload)), upload["status"]
        if is_undone and status == "rejected":
            yield f"{upload_id} is still rejected, and its takedown was undone"
        elif is_undone is False and status in ("approved", "review"):
            yield f"{upload_id} is {status}, and its poster's files were taken down"


def first_poster(ledger: Ledger, upload: Json) -> str:
    """Return the owner of the upload, or of the first one that it was forwarded from."""
    first = upload["forward"]["ancestors"][0] if "forward" in upload else upload["id"]
    return ledger.uploads[first].owner if first in ledger.uploads else str(upload["owner"])


def legal_holds_keep_originals(ledger: Ledger, survey: Survey) -> Iterator[str]:
    """An admin can still download what was deleted and erased. Other checks see that it goes afterwards."""
    yield from (f"{each} lost its original under a legal hold" for each in ledger.lost_under_hold)


def limits_hold_before_the_cost(ledger: Ledger, survey: Survey) -> Iterator[str]:
    """Past the hourly limit an upload is refused, and a file waits with no further paid call."""
    for hour in ledger.used_up_hours:
        if not hour.was_refused:
            yield f"{hour.owner} had no checks left, and could create an upload"
        if hour.calls > hour.checks_left or hour.status != "processing":
            yield (
                f"{hour.owner} had {hour.checks_left} checks left, and their file is {hour.status}"
                f" after {hour.calls} calls"
            )
