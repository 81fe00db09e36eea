"""Checks of what became of each file."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import pairwise

from chaos.checks.statuses import VERDICTS, wrong_statuses
from chaos.ledger import Json, Ledger, Seen, State
from chaos.survey import Survey

OUTCOMES = {"approved", "review", "rejected", "failed"}
UNFINISHED = {"pending", "uploading", "paused"}
# The moves that the API's manual allows, by the action that the history gives as their cause.
MOVES = {
    "started": (UNFINISHED, {"uploading"}),
    "resumed": (UNFINISHED, {"uploading"}),
    "paused": (UNFINISHED, {"paused"}),
    "submitted": (UNFINISHED, {"processing"}),
    "failed": ({*UNFINISHED, "processing"}, {"failed"}),
    # A report has an approved file judged again.
    "judged": ({"processing", "approved"}, VERDICTS),
    "approved": ({"processing", "approved", "review", "rejected"}, {"approved", "processing"}),
    "published": ({"processing"}, VERDICTS),
    "rejected": ({"processing", "approved", "review", "rejected"}, {"rejected"}),
    "blocked": ({"processing", "approved", "review", "rejected"}, {"rejected"}),
    "blocked_copy": ({"processing", "approved", "review", "rejected"}, {"rejected"}),
    "copied": ({"processing"}, {"approved", "review", "rejected"}),
    "rejected_copy": ({"processing", "approved", "review", "rejected"}, {"rejected"}),
    # After a block or a new word. The run takes no word off the list.
    "rescanned": (VERDICTS, {"review", "rejected"}),
    # The migration replaces a copy in which the first release has left metadata.
    "cleaned": ({"approved"}, {"approved"}),
    "taken_down": ({"processing", *VERDICTS}, {"rejected"}),
    "takedown_undone": ({"rejected"}, {"processing", "review"}),
    "discarded": ({*UNFINISHED, "processing", *OUTCOMES}, {"deleted"}),
    "appealed": ({"rejected"}, {"review"}),
    "imported_again": ({"failed"}, {"pending"}),
    "deleted": ({*UNFINISHED, "processing", *OUTCOMES}, {"deleted"}),
}
DECISIONS = {"approve": {"approved"}, "reject": {"rejected", "blocked"}}


def nothing_is_served_unjudged(ledger: Ledger, survey: Survey) -> Iterator[str]:
    """By the time of each download, Content Safety had passed a harmless file, or a moderator had."""
    passed_at: dict[str, float] = defaultdict(lambda: math.inf)
    for seen in ledger.passed:
        if ledger.severities.get(seen.mark) == 0:
            passed_at[seen.mark] = min(seen.at, passed_at[seen.mark])
    # A moderator's approval also holds for a later upload of the same bytes.
    for upload_id, at in ledger.approvals.items():
        if sent := ledger.uploads.get(upload_id):
            for sha256 in sent.hashes:
                passed_at[sha256] = min(at, passed_at[sha256])
    for upload_id, seen in ledger.downloads:
        hashes = ledger.uploads[upload_id].hashes if upload_id in ledger.uploads else ()
        # Where a space's approval may be served is another check's concern.
        if seen.mark in ledger.approved_in_space or any(passed_at[sha256] <= seen.at for sha256 in hashes):
            continue
        if seen.at < min(passed_at[seen.mark], ledger.approvals.get(upload_id, math.inf)):
            yield f"{upload_id} was downloaded as {seen.mark}, which nobody had passed"
    for upload_id, upload in survey.uploads.items():
        if upload_id in survey.reachable and upload["status"] != "approved":
            yield f"{upload_id} is {upload['status']}, and its link gives a file"


def what_is_served_was_judged(ledger: Ledger, survey: Survey) -> Iterator[str]:
    """An upload is one file: as sent, as hashed, as kept, and in every download."""
    downloads: dict[str, list[Seen]] = defaultdict(list)
    for upload_id, seen in ledger.downloads:
        downloads[upload_id].append(seen)
    for upload_id, upload in survey.uploads.items():
        original, served = survey.copy_of(upload, "original"), survey.copy_of(upload, "served")
        if len(marks := {each.mark for each in (original, served, *downloads[upload_id]) if each}) > 1:
            yield f"{upload_id} has been several files: {sorted(marks)}"
        if original and original.sha256 != upload["sha256"]:
            yield f"{upload_id} keeps an original that does not have its recorded hash"
        if original and (sent := ledger.uploads.get(upload_id)) and original.sha256 not in sent.hashes:
            yield f"{upload_id} keeps an original that was never sent for it"


def every_upload_has_its_outcome(ledger: Ledger, survey: Survey) -> Iterator[str]:
    """A fault only delays: a file fails if its sender has earned that, and not otherwise."""
    for upload_id, sent in ledger.uploads.items():
        is_erased = sent.owner in ledger.erased_owners or sent.space in ledger.erased_spaces
        if is_erased or upload_id in ledger.deletions or upload_id in ledger.drafts:
            continue
        if not (upload := survey.uploads.get(upload_id)):
            yield f"{upload_id} has no record"
        elif upload["status"] == "deleted":
            yield f"{upload_id} is deleted, and nobody asked for that"
        elif (error := upload.get("error", {}).get("code")) != sent.earned:
            yield f"{upload_id} is {upload['status']} with error {error}, and has earned {sent.earned}"
    for upload_id, upload in survey.uploads.items():
        if upload["status"] not in {*OUTCOMES, "deleted"}:
            yield f"{upload_id} is still {upload['status']}"
        if upload["status"] == "approved" and upload_id not in survey.reachable:
            yield f"{upload_id} is approved, and its link gives no file"
    yield from (each.description for each in wrong_statuses(ledger, survey) if not each.overrules_a_person)


def repeats_are_harmless(ledger: Ledger, survey: Survey) -> Iterator[str]:
    """One upload for each request, and one history of allowed moves, which all that was said agrees with."""
    for key, count in Counter(sent.idempotency_key for sent in ledger.uploads.values()).items():
        if count > 1:
            yield f"The Idempotency-Key {key} has made {count} uploads"
    for upload_id, upload in survey.uploads.items():
        if "transfer" in upload and upload_id not in ledger.uploads:
            yield f"{upload_id} was created, and its owner never learnt of it"
        history = survey.histories[upload_id]
        if [entry["version"] for entry in history] != list(range(1, upload["version"] + 1)):
            yield f"{upload_id} is at version {upload['version']}, with {len(history)} entries of history"
        elif history[-1]["status"] != upload["status"]:
            yield f"{upload_id} is {upload['status']}, and its history ends in {history[-1]['status']}"
        for before, after in pairwise(history):
            if not _is_allowed(before["status"], after["action"], after["status"]):
                yield f"{upload_id} went from {before['status']} to {after['status']} ({after['action']})"
    stored = {
        State(upload_id, entry["version"], entry["status"])
        for upload_id, history in survey.histories.items()
        for entry in history
    }
    pushed = (event.data for event in ledger.events if event.type == "upload.updated")
    for told in ledger.answers | {State(data["id"], data["version"], data["status"]) for data in pushed}:
        if told.upload_id in survey.uploads and told not in stored:
            yield f"{told.upload_id} was said to be {told.status} at version {told.version}, and was not"


def _is_allowed(before: str, action: str, after: str) -> bool:
    if action == "shared":
        # A move has a file judged again, and only a worker can publish it.
        is_judged = before in {"processing", *VERDICTS} and after in ("processing", "review", "rejected")
        return is_judged or before == after != "deleted"
    if before == "deleted":
        # A moderator has closed the case of a file that its owner deleted.
        return after == "deleted" and action in ("approved", "rejected", "blocked")
    sources, targets = MOVES.get(action, ((), ()))
    return before in sources and after in targets


def decisions_hold(ledger: Ledger, survey: Survey) -> Iterator[str]:
    for decision in ledger.decisions:
        later = [each for each in survey.histories[decision.upload_id] if each["version"] >= decision.version]
        if not later or later[0]["action"] not in DECISIONS[decision.status]:
            yield f"{decision.upload_id} lacks the decision to {decision.status} at {decision.version}"
        for before, entry in pairwise(later):
            if _is_unasked_work(survey.uploads.get(decision.upload_id, {}), before, entry):
                yield f"{decision.upload_id} was made {entry['status']} by a worker, after a decision"
    yield from (each.description for each in wrong_statuses(ledger, survey) if each.overrules_a_person)
    for upload_id, upload in survey.uploads.items():
        if upload_id in ledger.deletions and (upload["status"] != "deleted" or "name" in upload):
            yield f"{upload_id} was deleted, and is {upload['status']} with the name {upload.get('name')}"
        if upload["status"] == "approved" and upload["sha256"] in ledger.blocked_hashes:
            yield f"{upload_id} is approved, though its bytes are blocked"
    for upload_id in ledger.edited_copies:
        if survey.uploads[upload_id]["status"] == "approved":
            yield f"{upload_id} is approved, and is an edited copy of a blocked picture"
    for act, upload_id in ledger.surviving_urls:
        yield f"{upload_id} was {act}, and an earlier URL still worked"
    for kind in ("upload", "document"):
        for record_id, record in survey.records[kind].items():
            if record["owner"] in ledger.erased_owners or record.get("erased"):
                yield f"The {kind} {record_id} has outlived its owner's erasure"


def _is_unasked_work(upload: Json, before: Json, entry: Json) -> bool:
    """Return whether an upload has failed, or got a verdict that no approval, report or move called for."""
    match entry["action"], before["status"]:
        case "judged", "approved":
            return not upload["reports"]["made"]
        case "judged", _:
            return bool(before["action"] != "shared")
        case "published", status:
            return bool(status != "processing")
    return bool(entry["action"] == "failed")


def nobody_holds_up_the_rest(ledger: Ledger, survey: Survey) -> Iterator[str]:
    """Costly files delay no other user's photo, and a killed sandbox child is blamed on no file."""
    yield from (f"{upload_id} waited for another user's costly files" for upload_id in ledger.held_up)
    stopped = [
        upload_id
        for upload_id, upload in survey.uploads.items()
        if upload["evidence"].get("coverage") == "undecodable"
        # A deleted upload has only its history.
        or any(
            (each["moderation"] or {}).get("reason") == "undecodable" for each in survey.histories[upload_id]
        )
    ]
    yield from (f"{upload_id} was held as undecodable, and is sound" for upload_id in stopped)
