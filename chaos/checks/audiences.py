"""Checks what arrived on the WebSockets and at the webhook against the final state."""

from collections import defaultdict
from collections.abc import Iterator

from chaos.ledger import Event, Json, Ledger
from chaos.survey import Survey


def every_audience_is_told(ledger: Ledger, survey: Survey) -> Iterator[str]:
    heard: dict[tuple[str, str], list[Event]] = defaultdict(list)
    reports_heard: dict[tuple[str, str], list[int]] = defaultdict(list)
    for event in ledger.events:
        if event.type == "document.updated":
            heard[event.audience, f"{event.data['owner']}/{event.data['key']}"].append(event)
        elif event.type == "account.updated":
            heard[event.audience, event.data["owner"]].append(event)
        elif event.type == "upload.reported":
            reports_heard[event.audience, event.data["id"]].append(event.data["revision"])
        elif event.type != "upload.progress":
            heard[event.audience, event.data["id"]].append(event)
        if event.audience == "owner" and event.listener != event.data.get("owner", event.listener):
            yield f"{event.listener} was sent an event that is meant for {event.data['owner']}"

    def untold(audience: str, subject: str, version: int) -> Iterator[str]:
        latest = max((event.data["version"] for event in heard[audience, subject]), default=0)
        if latest < version:
            yield f"{subject}: the audience '{audience}' needs version {version}, and last heard of {latest}"

    for upload_id, upload in survey.uploads.items():
        yield from untold("owner", upload_id, upload["version"])
        yield from untold("service", upload_id, _version_of_last_move(survey.histories[upload_id]))
        for audience in ("service", "moderators"):
            if max(reports_heard[audience, upload_id], default=0) < upload["reports"]["made"]:
                yield f"{upload_id}: the audience '{audience}' has not heard of its last report"
        if awaits_moderator(upload):
            yield from untold("moderators", upload_id, upload["version"])
        elif _last_said_to_await_moderator(heard["moderators", upload_id]):
            yield f"{upload_id} has left the review list, and the moderators were not told"
    # An erased upload has no record, and must be withdrawn all the same.
    for upload_id in {*survey.uploads, *(subject for audience, subject in heard if audience == "space")}:
        yield from _wrong_in_spaces(upload_id, survey.uploads.get(upload_id), heard["space", upload_id])
    for account in survey.records["account"].values():
        for audience in ("owner", "service") if account["owner"] else ():
            yield from untold(audience, account["owner"], account["version"])
    for document in survey.records["document"].values():
        subject = f"{document['owner']}/{document['key']}"
        yield from untold("owner", subject, document["version"])
        if "revision" in document:
            yield from untold("service", subject, document["version"])


def awaits_moderator(upload: Json) -> bool:
    reports = upload["reports"]
    is_reported = reports["made"] > max(reports["dismissed"], reports["upheld"])
    is_held = upload["status"] == "review" or upload["was_deleted_while_held"]
    return bool("original" in upload and (is_held or is_reported))


def space_showing(upload: Json) -> str | None:
    is_shown = upload["status"] == "approved" and upload["visibility"] != "private"
    return upload.get("space") if is_shown else None


def _version_of_last_move(history: list[Json]) -> int:
    version, status = 0, None
    for entry in history:
        if entry["status"] != status:
            version, status = entry["version"], entry["status"]
    return version


def _last_said_to_await_moderator(events: list[Event]) -> bool:
    latest = max((event.data for event in events), key=lambda data: data["version"], default=None)
    return bool(latest and latest["review"]["since"])


def _wrong_in_spaces(upload_id: str, upload: Json | None, events: list[Event]) -> Iterator[str]:
    """Replays the events as a client would, keeping for each space the one with the highest version."""
    latest = {event.data["space"]: event for event in sorted(events, key=lambda each: each.data["version"])}
    believed = {
        space: each.data["version"] for space, each in latest.items() if each.type == "upload.updated"
    }
    actual = {space: upload["version"]} if upload and (space := space_showing(upload)) else {}
    if believed != actual:
        yield f"{upload_id}: members see it in {believed}, and it is in {actual} (space: version)"
    for event in events:
        if event.type == "upload.updated" and not space_showing(event.data):
            yield f"{upload_id} was shown to a space while {event.data['status']}, {event.data['visibility']}"
