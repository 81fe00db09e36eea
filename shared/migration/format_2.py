"""Turns the fields of format 2 into the records of format 3. Work that was owed becomes a job."""

from dataclasses import dataclass, field
from datetime import datetime

from pydantic import BaseModel

from shared.admin import erasure
from shared.checks.hash_records import HashRecord
from shared.formats.kinds import kind_of
from shared.formats.model import Coverage, PictureHash
from shared.gateways.tables import Write
from shared.imports import removal
from shared.imports.record import Document
from shared.jobs.record import Job, JobKind
from shared.migration.format_1 import Fields
from shared.migration.moderation import Moderation
from shared.policy.grounds import coverage_key, finding_key
from shared.records import keys
from shared.records.record import FORMAT, Duty, Record, due_key
from shared.review import consequences
from shared.review.blocking import Block
from shared.uploads.evidence import Extracts, Finding
from shared.uploads.history import Entry
from shared.uploads.listings import note_listings
from shared.uploads.record import Upload
from shared.uploads.reports import ReportRows, by_reporter
from shared.uploads.rulings import Ruling
from shared.uploads.sections import Report
from shared.uploads.states import VERDICTS, Status


@dataclass
class Upgrade:
    record: Record
    other_rows: list[Write] = field(default_factory=list)
    """Rows of the same partition, which must exist by the time that the record does."""


class _Clearance(BaseModel):
    findings: list[Finding] = []
    coverage: Coverage | None = None


class _Decided(BaseModel):
    """What was noted against some bytes."""

    rejected: bool = False
    clearance: _Clearance | None = None

    def ruling(self, at: datetime) -> Ruling:
        ruling = Ruling(approves=not self.rejected, at=at)
        if self.clearance and ruling.approves:
            gravest_last = sorted(self.clearance.findings, key=lambda finding: finding.severity)
            ruling.add_seen({finding_key(each): each.severity for each in gravest_last})
            ruling.add_seen({coverage_key(self.clearance.coverage): 0})
        return ruling


class _PendingDecision(BaseModel):
    sha256: str
    copy_sha256: str | None = None
    verdict: str
    clearance: _Clearance | None = None
    moderator: str
    note: str | None = None
    at: datetime


def upload(fields: Fields, now: datetime) -> Upgrade:
    moderation, pending = fields.pop("moderation", None), fields.pop("pending_decision", None)
    has_open_case = fields.pop("deleted_with_open_case", False)
    original, reports = fields.get("original") or {}, fields["reports"]
    copy_sha256, pdq = original.pop("copy_sha256", None), original.pop("pdq", None)
    first_reports, past_reporters = reports.pop("first", []), reports.pop("dismissed_in_format_1", [])
    fields["work"].pop("is_approved", None)
    fields["work"]["delayed"] = "service_unavailable" if fields["work"].pop("is_delayed", False) else None
    fields.get("origin", {}).pop("document_version", None)

    record = Upload.model_validate(fields)
    if moderation:
        _split_moderation(record, Moderation.model_validate(moderation), has_open_case)
    if record.original:
        record.evidence.hashes = [copy_sha256] if copy_sha256 not in (None, record.sha256) else []
        record.evidence.extracts = Extracts(pictures=[PictureHash("image", (each,)) for each in pdq or []])
    elif record.awaits_outcome and not record.forward:
        record.sha256 = None
    if record.served:
        record.shared_at = record.created_at
        record.served.is_stripped = record.served.inline
        is_own_original = record.forward or not record.served.inline
        record.served.sha256 = copy_sha256 or (record.sha256 if is_own_original else None)
    if record.status is Status.REJECTED or (record.status is Status.DELETED and not has_open_case):
        record.reports.upheld = record.reports.made
    record.counted_as = record.verdict.status if record.verdict else None
    note_listings(record, now)
    if pending:
        _add_job(record, JobKind.DECISION, _consequences_of(_PendingDecision(**pending), record), now)
    for ruling in (record.rulings.space_approval, record.rulings.rejection):
        if ruling and ruling.scope == "space" and record.status is not Status.DELETED:
            space_digest = keys.digest(str(ruling.space))
            subject = consequences.Subject(
                ruling=ruling.as_precedent(), hashes=record.hashes, space_digest=space_digest
            )
            _add_job(record, JobKind.DECISION, subject, now)
    return Upgrade(record, _report_rows(record, first_reports, past_reporters) + _clearing(record))


def _split_moderation(record: Upload, moderation: Moderation, has_open_case: bool) -> None:
    status = record.status
    if status is Status.DELETED and record.original:
        was_approved = moderation.by == "moderator" or moderation.reason in (
            None,
            "approved_before",
            "trusted",
        )
        status = (Status.APPROVED if was_approved else Status.REVIEW) if has_open_case else Status.REJECTED
        record.was_deleted_while_held = status is Status.REVIEW
    elif status not in VERDICTS:
        status = Status.APPROVED
    record.verdict = moderation.verdict(status)
    if record.appeal:
        record.appeal.is_open = moderation.is_appealed
    if record.status is Status.REJECTED:
        record.rejected_at = record.updated_at
    if record.original is None:
        return
    evidence = record.evidence = moderation.evidence(status)
    evidence.is_trusted |= record.is_trusted
    evidence.kind = evidence.kind or (kind_of(record.original.content_type) if evidence.coverage else None)
    record.rulings = moderation.rulings(status, record, record.updated_at)
    if record.status is Status.REJECTED and not (record.is_rejected_by_site or record.rulings.rejection):
        record.original.kept_until = None


def _consequences_of(pending: _PendingDecision, record: Upload) -> consequences.Subject:
    decided = _Decided(rejected=pending.verdict != "approve", clearance=pending.clearance)
    hashes = list(filter(None, (pending.sha256, pending.copy_sha256)))
    subject = consequences.Subject(
        ruling=decided.ruling(pending.at), hashes=hashes, moderator=pending.moderator
    )
    if pending.verdict == "block":
        subject.block = Block(
            upload_id=record.id, **pending.model_dump(include={"sha256", "moderator", "note", "at"})
        )
    if decided.rejected and record.was_forwarded:
        subject.lineage = [*record.ancestors, record.id]
    return subject


def _report_rows(record: Upload, first: list[Fields], past_reporters: list[str]) -> list[Write]:
    """Format 1 kept the open reports in the record, with the names of those whose reports were dismissed."""
    then = record.model_copy(deep=True)
    then.reports.new, then.reports.made = list(map(Report.model_validate, first)), len(first)
    rows = [Write("upsert", row.key, row.values) for row in ReportRows.append(then)]
    rows += [
        Write("upsert", by_reporter(record, each), {"format": FORMAT, "number": 0}) for each in past_reporters
    ]
    if not record.reports.made:
        record.reports.made = record.reports.dismissed = len(past_reporters)
    return list({row.key: row for row in reversed(rows)}.values())


def _clearing(record: Upload) -> list[Write]:
    """Format 1 kept the time for clearing `incoming` in `check_at`."""
    transfer = record.transfer
    if not (transfer and transfer.check_at) or record.awaits_client:
        return []
    moment, transfer.check_at = transfer.check_at, None
    key = due_key(max(moment, transfer.url_expires_at), Upload.kind, Duty.CLEARING, record.id)
    return [] if record.needs_incoming else [Write("upsert", key, {"format": FORMAT})]


def history_entry(fields: Fields) -> Entry:
    stored = fields["moderation"]
    entry = Entry.model_validate(fields | {"moderation": None})
    if stored:
        moderation = Moderation.model_validate(stored)
        entry.moderation = moderation.verdict(entry.status if entry.status in VERDICTS else Status.APPROVED)
        if moderation.in_space and entry.action in ("approved", "rejected"):
            entry.space = moderation.in_space.space
    return entry


def hash_record(fields: Fields, now: datetime) -> Upgrade:
    decided = _Decided(**{name: fields.pop(name) for name in ("rejected", "clearance") if name in fields})
    moments = [fields.pop("decided_at", None), fields.get("blocked_at"), fields.get("unblocked_at")]
    fields.pop("search_again_at", None)
    fields.pop("copy_of", None)
    record = HashRecord.model_validate(fields)
    if not record.is_list and (at := next(filter(None, moments), None)):
        record.ruling = decided.ruling(datetime.fromisoformat(at))
    if record.blocked_at is None and record.unblocked_at:
        record.edition = 1
    elif record.blocked_at and record.ruling:
        # The search for its copies may be unfinished, and format 1 had no index of blocked hashes.
        block = Block(
            sha256=record.id,
            at=record.blocked_at,
            **record.model_dump(include={"upload_id", "moderator", "note"}),
        )
        _add_job(
            record, JobKind.DECISION, consequences.Subject(ruling=record.ruling, hashes=[], block=block), now
        )
    return Upgrade(record)


def document(fields: Fields, now: datetime) -> Upgrade:
    dropped_series = fields.pop("dropped_series", {})
    fields.get("batch", {}).pop("reshared", None)
    record = Document.model_validate(fields)
    record.sharing_number = int(bool(record.batch and record.batch.reshare))
    for series in dropped_series:
        _add_job(record, JobKind.DOCUMENT_REMOVAL, removal.Subject(series=series), now)
    return Upgrade(record)


def erasure_job(fields: Fields, now: datetime) -> Upgrade:
    subject = erasure.Subject.model_validate(fields)
    job = Job.new(fields["id"], JobKind.ERASURE, subject, now)
    job.has_receipt, job.due_at = True, now
    if not (subject.owner_digest or subject.space_digest):
        job.complete(now)
    return Upgrade(job)


def _add_job(record: Record, action: JobKind, subject: BaseModel, now: datetime) -> None:
    job = Job.new(keys.new_id_beside(record.id), action, subject, now)
    job.due_at = now
    record.companions.append(job)
