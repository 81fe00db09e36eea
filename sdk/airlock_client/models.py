"""The types of the API's JSON. Times are RFC 3339 strings, and a later release may add fields."""

from datetime import datetime
from typing import Any, Literal, NotRequired, TypedDict

Json = dict[str, Any]
Visibility = Literal["private", "space", "public"]
Status = Literal[
    "pending", "uploading", "paused", "processing", "approved", "review", "rejected", "failed", "deleted"
]
HashKind = Literal["sha256", "pdq"]
Reason = Literal[
    "spam", "scam", "harassment", "privacy", "copyright", "illegal", "other",
    "hate", "self_harm", "sexual", "violence",
]  # fmt: skip
JobStatus = Literal["running", "deferred", "completed"]

# The statuses in which an upload waits for its bytes, and those in which Airlock has no more to do.
UNFINISHED = ("pending", "uploading", "paused")
OUTCOMES = ("approved", "review", "rejected", "failed", "deleted")


class UploadOptions(TypedDict, total=False):
    space: str | None
    visibility: Visibility | None
    metadata: Json | None
    variants: list[str] | None
    discard_after: int | None
    keep_metadata: bool
    content_type: str | None
    sha256: str | None
    md5: str | None
    # These three are for an admin.
    owner: str | None
    created_at: datetime | None
    trusted: bool


class SharingChange(TypedDict, total=False):
    space: str | None
    visibility: Visibility
    keep: bool
    read_version: int


class Progress(TypedDict):
    bytes: int
    percent: int


class Parts(TypedDict):
    size: int
    count: int
    missing: list[int]


class Finding(TypedDict):
    check: str
    category: str
    severity: int
    view: str | None


class Moderation(TypedDict):
    by: str
    reason: str | None
    message: str | None
    view: str | None
    cause: str | None
    views: dict[str, int]
    severities: dict[str, int] | None
    findings: list[Finding]
    unchecked: list[str]


class Variant(TypedDict):
    url: str
    width: int
    height: int


class File(TypedDict):
    url: str
    thumbnail_url: str | None
    expires_at: str
    kind: str
    content_type: str
    size: int
    sha256: str | None
    stripped: bool
    width: int | None
    height: int | None
    duration: float | None
    animated: bool
    placeholder: str | None
    variants: dict[str, Variant]


class UploadError(TypedDict):
    code: str
    message: str


class Report(TypedDict):
    reason: str
    category: str | None
    at: str
    revision: int


class Appeal(TypedDict):
    message: str
    at: str


class Mark(TypedDict):
    start: int
    end: int


class View(TypedDict):
    name: str
    url: str | None
    text: str | None
    marks: list[Mark]


class BlocklistEntry(TypedDict):
    id: str
    sha256: str
    is_list: bool
    upload_id: str | None
    note: str | None
    by: str | None
    created_at: str


class Review(TypedDict):
    since: str | None
    priority: int | None
    kind: str | None
    url: str | None
    content_type: str | None
    reports: list[Report]
    report_count: int
    appeal: Appeal | None
    revision: int
    views: list[View] | None
    block: BlocklistEntry | None
    resembles: BlocklistEntry | None
    matches: list[str]
    stripped: bool | None
    can_decide: bool


class Upload(TypedDict):
    id: str
    version: int
    status: Status
    owner: str
    space: str | None
    visibility: Visibility
    document_key: str | None
    copied_from: str | None
    name: str | None
    size: int | None
    sha256: str | None
    metadata: Json | None
    preview_url: str
    progress: Progress
    parts: Parts
    moderation: Moderation | None
    file: File | None
    error: UploadError | None
    delayed: str | None
    notice: Literal["unread", "read"] | None
    can_appeal: bool
    own_report: Literal["open", "reviewed"] | None
    discard_at: str | None
    created_at: str
    shared_at: str | None
    updated_at: str
    review: NotRequired[Review]


class Target(TypedDict):
    url: str
    headers: dict[str, str]
    expires_at: str


class UploadWithTarget(Upload):
    target: Target


class HistoryEntry(TypedDict):
    version: int
    at: str
    status: Status
    action: str
    actor: str | None
    note: str | None
    moderation: Moderation | None
    error: UploadError | None


class Policy(TypedDict, total=False):
    review_severity: int | dict[str, int] | None
    reject_severity: int | dict[str, int] | None
    hold_all: bool | None
    hold_qr_codes: bool | None
    kinds: list[str] | None
    max_bytes: int | None
    words: list[str] | None
    version: int | None


class Words(TypedDict):
    words: list[str]
    version: int


class TextCheck(TypedDict):
    verdict: Literal["approved", "review", "rejected"]
    reason: str | None
    findings: list[Finding]


class QuotaUse(TypedDict):
    limit: int
    used: int


class Thresholds(TypedDict):
    general: int
    by_category: dict[str, int]


class Limits(TypedDict):
    max_upload_bytes: int
    max_open_uploads: int
    max_metadata_bytes: int
    max_image_pixels: int
    upload_url_seconds: int
    read_url_seconds: int
    upload_expiry_seconds: int
    max_video_seconds: int
    checks_per_hour: int
    variants: list[str]
    scans_for_malware: bool
    kinds: list[str]
    thresholds: dict[str, Thresholds] | None
    quota: QuotaUse
    budget_is_nearly_used: bool | None


class Budget(TypedDict):
    limit: float
    used: float
    is_nearly_used: bool


class Undelivered(TypedDict):
    webhooks: int
    oldest_webhook_seconds: int | None
    pushes: int
    oldest_push_seconds: int | None


class Stats(TypedDict):
    backlog: dict[str, int]
    poison: dict[str, int]
    oldest_waiting_seconds: int | None
    oldest_review_seconds: int | None
    waiting_for_review: int
    budget: Budget | None
    waiting_for_budget: int
    undelivered: Undelivered
    prices: dict[str, float]
    retryable: list[str]


class UsageCalls(TypedDict):
    image: int
    text: int
    speech_seconds: int


class UsageDay(TypedDict):
    date: str
    uploads: int
    bytes: int
    approved: int
    held: int
    rejected: dict[str, int]
    decided_by_people: int
    reports: int
    appeals: int
    appeals_upheld: int
    calls: UsageCalls
    cost: float


class Usage(TypedDict):
    days: list[UsageDay]


class StorageUse(TypedDict):
    id: str
    bytes: int
    files: int


class TopStorage(TypedDict):
    items: list[StorageUse]


class Sandbox(TypedDict):
    seccomp: bool
    landlock: bool


class Erasure(TypedDict):
    id: str
    status: JobStatus


class Job(TypedDict):
    id: str
    kind: str
    status: JobStatus
    seen: int
    changed: int
    sample: list[str]


class Takedown(TypedDict):
    id: str
    owner: str
    space: str | None
    reason: str
    message: str | None
    by: str
    created_at: str
    undone: bool
    undo_job: str | None


class Suspension(TypedDict):
    reason: str
    message: str | None
    until: str | None
    at: str


class Hold(TypedDict):
    note: str
    by: str
    at: str


class Account(TypedDict):
    owner: str
    bytes: int
    files: int
    rejected: int
    suspension: Suspension | None
    hold: NotRequired[Hold | None]


class AccountUpdate(TypedDict):
    owner: str
    version: int
    suspension: Suspension | None


class KeptOriginal(TypedDict):
    name: str | None
    size: int | None
    sha256: str | None
    url: str


class KeptUpload(TypedDict):
    id: str
    status: Status
    space: str | None
    visibility: Visibility
    created_at: str
    originals: list[KeptOriginal]
    history: list[HistoryEntry]


class RealtimeToken(TypedDict):
    url: str
    token: str


class LocalFile(TypedDict):
    path: str
    size: int
    sha256: str


class DocumentOptions(TypedDict, total=False):
    visibility: Visibility | None
    space: str | None
    remote: bool
    source_prefix: str | None
    base: str | None
    files: list[LocalFile] | None
    link_template: str | None
    keep_failed_links: bool
    version: int | None


class Counts(TypedDict):
    total: int
    pending: int
    approved: int
    review: int
    rejected: int
    failed: int


class DocumentLink(TypedDict):
    source: str
    name: str
    upload_id: str
    preview_url: str
    status: Status
    error: UploadError | None
    delayed: str | None


class Skipped(TypedDict):
    source: str
    line: int
    code: str
    reason: str
    path: str | None


class DocumentWarning(TypedDict):
    line: int
    code: str
    message: str


class DocumentSummary(TypedDict):
    key: str
    owner: str
    space: str | None
    visibility: Visibility
    version: int
    status: Literal["importing", "completed", "deleted"]
    counts: Counts


class ListedDocument(DocumentSummary):
    title: str | None
    created_at: str | None


class Document(DocumentSummary):
    remote: bool
    markdown: str
    links: list[DocumentLink]
    skipped: list[Skipped]
    warnings: list[DocumentWarning]


class PlannedLink(TypedDict):
    source: str
    action: Literal["import", "keep", "refuse"]
    reason: str | None


class DryRun(TypedDict):
    links: list[PlannedLink]
    skipped: list[Skipped]
    warnings: list[DocumentWarning]


class ReportedUpload(Upload):
    report_count: int
    revision: int


class UploadEvent(TypedDict):
    type: Literal["upload.updated"]
    timestamp: str
    audience: str
    data: Upload


class ReportEvent(TypedDict):
    type: Literal["upload.reported"]
    timestamp: str
    audience: str
    data: ReportedUpload


class DocumentEvent(TypedDict):
    type: Literal["document.updated"]
    timestamp: str
    audience: str
    data: DocumentSummary


class AccountEvent(TypedDict):
    type: Literal["account.updated"]
    timestamp: str
    audience: str
    data: AccountUpdate


# What the webhook receives. A later release may add types, so test `type` before you read `data`.
Event = UploadEvent | ReportEvent | DocumentEvent | AccountEvent
