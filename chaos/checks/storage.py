"""Works out from the records alone what else storage should hold, and compares both ways."""

import hashlib
import re
from collections import Counter, defaultdict
from collections.abc import Iterator

from chaos.checks.audiences import awaits_moderator, space_showing
from chaos.checks.groups import is_rejected_by_policy
from chaos.ledger import Json, Ledger
from chaos.rig import QUOTA_BYTES
from chaos.survey import Survey, blob_name

CHARGED = {"pending", "uploading", "paused", "processing", "approved", "review"}
# A host has a dozen files at work at a time, and each has a call or two reserved.
CALLS_RESERVED_BY_A_HOST = 24
# In the moderators' lists, a rank may come before the time, and what they are filtered by comes after it.
_TIME = re.compile(r"\.(\d{3}\.)?\d{17}\.([01][0-9a-f]{24}\.)?")


def quotas_are_exact(ledger: Ledger, survey: Survey) -> Iterator[str]:
    held: Counter[str] = Counter()
    for upload in survey.uploads.values():
        if upload["status"] in CHARGED or is_rejected_by_policy(upload):
            held[_digest(upload["owner"])] += upload.get("size", 0)
    for owner in {*held, *survey.quotas}:
        if held[owner] != survey.quotas.get(owner, 0):
            yield f"The owner {owner} is charged {survey.quotas.get(owner, 0)} bytes, and holds {held[owner]}"
    for charge in (*held.values(), *(each.accepted_bytes for each in ledger.filled_quotas)):
        if charge > QUOTA_BYTES:
            yield f"An owner has held {charge} bytes, and the quota is {QUOTA_BYTES}"
    for filled in ledger.filled_quotas:
        for size in filled.refused_sizes:
            if filled.accepted_bytes + size <= QUOTA_BYTES:
                yield f"A file of {size} bytes was refused, with {QUOTA_BYTES - filled.accepted_bytes} left"
    # An upload counts against its owner's hour even once it is deleted.
    for owner, (hour_began, checks) in survey.hours.items():
        made = sum(_digest(sent.owner) == owner and sent.at > hour_began for sent in ledger.uploads.values())
        if checks < made:
            yield f"The owner {owner} is counted {checks} checks, and has made {made} uploads"


def usage_is_counted(ledger: Ledger, survey: Survey) -> Iterator[str]:
    """The app cannot tell a lost request from a lost answer, nor know what a killed worker had sent.

    So `GET /usage` counts every answered call, and may add the lost ones, 1%, and some for each killed host.
    """
    counted, paid, killed = survey.counted_calls, ledger.paid_calls, ledger.faults["hosts killed"]
    most = paid + ledger.swallowed_calls + paid // 100 + killed * CALLS_RESERVED_BY_A_HOST
    if not paid <= counted <= most:
        yield f"{counted} calls are counted, and {paid} were paid for. At most {most} may be counted"
    stored: dict[str, Counter[str]] = defaultdict(Counter)
    for upload in survey.uploads.values():
        if upload["status"] in CHARGED or is_rejected_by_policy(upload):
            for by in {"owner", "space"} & upload.keys():
                stored[f"{by}.{_digest(upload[by])}"].update(bytes=upload["size"], files=1)
    for name in {*stored, *survey.stored}:
        if stored[name] != survey.stored[name]:
            yield f"The {name} is said to store {dict(survey.stored[name])}, and has {dict(stored[name])}"


def no_orphan_blob(ledger: Ledger, survey: Survey) -> Iterator[str]:
    wanted = {name for upload in survey.uploads.values() for name in _blobs_of(upload)}
    for document in survey.records["document"].values():
        if "revision" in document:
            wanted.add(f"documents/{document['id']}/{document['revision']}")
    # These go with their original, and may be there or not. Some views are made only when a moderator asks,
    # and a preview or the extracts stay if the worker that sealed the original then lost its claim.
    originals = {name.removesuffix("/original") for name in wanted if name.endswith("/original")}
    view_folders = {folder.replace("originals/", "views/") for folder in originals}
    beside_originals = {f"{folder}/{name}" for folder in originals for name in ("preview", "extracts")}
    for name in sorted(survey.blobs.keys() - wanted - beside_originals):
        if not (name.startswith("views/") and name.rpartition("/")[0] in view_folders):
            yield f"{name} belongs to nothing"
    yield from (f"{name} is missing" for name in sorted(wanted - survey.blobs.keys()))
    for upload_id, upload in survey.uploads.items():
        if upload["status"] in ("approved", "review", "rejected") and "original" not in upload:
            yield f"{upload_id} is {upload['status']}, and has lost its original"


def _blobs_of(upload: Json) -> Iterator[str]:
    # Without a date for its end, it is not evidence, and a deleted upload may keep nothing else.
    if "original" in upload and (upload["status"] != "deleted" or "kept_until" in upload["original"]):
        yield blob_name(upload, "original")
        if preview := upload["original"].get("preview"):
            yield f"originals/{upload['id']}/{preview['generation']}/preview"
        if generation := upload["evidence"].get("extracts_generation"):
            yield f"originals/{upload['id']}/{generation}/extracts"
    if upload["status"] == "approved":
        yield blob_name(upload, "served")
        if upload["served"]["has_thumbnail"]:
            yield blob_name(upload, "thumbnail")
        for name in upload["served"]["variants"]:
            yield blob_name(upload, "served").removesuffix("file") + f"variant-{name}"


def no_orphan_row(ledger: Ledger, survey: Survey) -> Iterator[str]:
    """Compare the index rows. Once a run has settled, only what is kept for days may be due."""
    records = survey.records
    wanted = Counter(
        [
            *(f"{index}.{id_}" for id_, upload in survey.uploads.items() for index in _indexes_of(upload)),
            *(f"{index}.{id_}" for id_, each in records["document"].items() for index in _lists_of(each)),
            *(f"blocked.TIME.{id_}" for id_, ruling in records["ruling"].items() if "blocked_at" in ruling),
            *(
                f"due.TIME.{kind}.expiry.{id_}"
                for kind in ("answers", "scores", "transcript")
                for id_ in records[kind]
            ),
            *(f"due.TIME.account.expiry.{_digest(owner)}" for owner in ledger.erased_owners),
            *(f"due.TIME.job.expiry.{id_}" for id_, job in records["job"].items() if "starter" in job),
            *(
                f"{index}.{id_}"
                for id_, each in records["takedown"].items()
                for index in (f"takedowns.{_digest(each['owner'])}.TIME", "due.TIME.takedown.expiry")
            ),
        ]
    )
    found = Counter(_TIME.sub(".TIME.", key) for key in survey.index_keys)
    yield from (f"{key} belongs to nothing" for key in found - wanted)
    yield from (f"{key} is missing" for key in wanted - found)
    yield from (f"{key} is still in an earlier format" for key in survey.unmigrated)
    for job_id, job in records["job"].items():
        if "subject" in job or job["progress"]["sample"] or not job["has_receipt"]:
            yield f"The {job['action']} job {job_id} has left more than its receipt"
    for upload_id, history in survey.histories.items():
        if history and upload_id not in survey.uploads:
            yield f"history.{upload_id} belongs to nothing"
    for upload_id in {*survey.uploads, *survey.report_rows}:
        made = survey.uploads[upload_id]["reports"]["made"] if upload_id in survey.uploads else 0
        if survey.report_rows[upload_id] != 2 * made:
            yield f"{upload_id} has {made} reports, and {survey.report_rows[upload_id]} rows for them"
    for owner_digest, account in records["account"].items():
        is_erased = owner_digest in map(_digest, ledger.erased_owners) and not account["owner"]
        if "hold" in account or not (is_erased or account["owner"] in ledger.suspensions):
            yield f"The account {owner_digest} has more than a suspension or the time of its erasure"
    lists = (key.partition(".TIME")[0] for key in wanted.elements())
    lengths = Counter(f"{name}.all" for name in lists if re.match(r"(space-)?(review|rejected)\b", name))
    for name in {*lengths, *survey.totals}:
        if name.endswith(".all") and lengths[name] != survey.totals[name]:
            yield f"The total {name} is {survey.totals[name]}, and its list has {lengths[name]}"


def _lists_of(document: Json) -> Iterator[str]:
    owner = _digest(document["owner"])
    yield f"documents.{owner}"
    if "revision" in document:
        yield f"documents-listed.{owner}.TIME"
    if "space" in document["options"]:
        yield f"documents-in.{_digest(document['options']['space'])}"


def _indexes_of(upload: Json) -> Iterator[str]:
    owner, status = _digest(upload["owner"]), upload["status"]
    yield f"status.{owner}.{status}.TIME"
    if status != "deleted":
        yield f"owner.{owner}.TIME"
    if status != "deleted" and "space" in upload and upload["visibility"] != "private":
        yield f"member.{_digest(upload['space'])}.{owner}.TIME"
    if upload.get("verdict", {}).get("status") == "rejected":
        yield f"owner-rejected.{owner}"
    if upload.get("notice") == "unread":
        yield f"unread.{owner}.TIME"
    if upload["was_forwarded"]:
        yield f"sources.{owner}"
    if key := (upload.get("transfer") or upload.get("forward") or {}).get("idempotency_key"):
        yield f"key.{owner}.{key}"
    if space := space_showing(upload):
        yield f"space.{_digest(space)}.TIME"
        yield f"space-shared.{_digest(space)}.TIME"
    if "space" in upload:
        yield f"space-all.{_digest(upload['space'])}"
    if "appeal" in upload and "sha256" in upload:
        yield f"appealed.{owner}.{upload['sha256']}"
    yield from _indexes_for_takedowns(upload)
    for name, is_listed in (
        ("rejected", status == "rejected" and "original" in upload),
        ("review", awaits_moderator(upload)),
        ("priority", awaits_moderator(upload)),
    ):
        if is_listed:
            yield f"{name}.TIME"
        if is_listed and "space" in upload and upload["visibility"] != "private":
            yield f"space-{name}.{_digest(upload['space'])}.TIME"
    if origin := upload.get("origin"):
        yield f"files.{origin['series']}.{status}.{upload['work']['wake'] if status == 'failed' else 0}"
        if upload["visibility"] != "private" and status != "deleted":
            yield f"files-shared.{origin['series']}"
    if "kept_until" in upload.get("original", {}):
        yield "due.TIME.upload.evidence"


def _indexes_for_takedowns(upload: Json) -> Iterator[str]:
    """A takedown must find every file that could be served without another word from a site moderator."""
    undoable = upload["rulings"]["undoable"]
    yield from (f"taken-down.{each['takedown']}" for each in undoable)
    is_taken_down = upload["rulings"].get("rejection", {}).get("scope") == "site" and not undoable
    if upload["status"] in ("approved", "review") or (upload["status"] == "rejected" and not is_taken_down):
        yield from (f"hash.{sha256}" for sha256 in {upload["sha256"], *upload["evidence"]["hashes"]})
        if "forward" in upload:
            first, *later = upload["forward"]["ancestors"]
            yield ".".join(["forwarded", first, *(each[:8] for each in later)])


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:32]
