"""The bodies of requests, and of the answers that are not an upload."""

import json
from datetime import datetime
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    AwareDatetime,
    BaseModel,
    ConfigDict,
    Field,
    StrictBool,
    StringConstraints,
    model_validator,
)

from shared.jobs.record import JobStatus
from shared.records import keys
from shared.uploads import responses
from shared.uploads.rulings import Reason
from shared.uploads.states import Status, Visibility

MAX_METADATA_BYTES = 4096
DEEPEST_METADATA = 32
MOST_VARIANTS = 4
LONGEST_DRAFT_SECONDS = 366 * 24 * 3600
_LATER_FIELDS = ("variants", "discard_after", "owner", "created_at", "trusted", "keep_metadata")
# This many fit the limit on a request's body.
MOST_HASHES_IN_A_REQUEST = 3200


def _depth(value: Any, limit: int) -> int:
    children = list(value.values()) if isinstance(value, dict) else value
    if limit < 0 or not isinstance(children, list):
        return 0
    return 1 + max((_depth(child, limit - 1) for child in children), default=0)


def _storable(metadata: dict[str, Any]) -> dict[str, Any]:
    if _depth(metadata, DEEPEST_METADATA) > DEEPEST_METADATA:
        raise ValueError(f"is nested more than {DEEPEST_METADATA} deep")
    try:
        size = len(json.dumps(metadata, ensure_ascii=False, allow_nan=False, separators=(",", ":")).encode())
    except ValueError:
        raise ValueError("holds a number or a character that JSON cannot carry") from None
    if size > MAX_METADATA_BYTES:
        raise ValueError(f"has {size} bytes as JSON, and the limit is {MAX_METADATA_BYTES}")
    return metadata


def _hex(digits: int) -> StringConstraints:
    return StringConstraints(pattern=f"^[0-9a-fA-F]{{{digits}}}$", to_lower=True)


SpaceId = Annotated[str, Field(min_length=1, max_length=1024, coerce_numbers_to_str=True)]
Remark = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=1000)]
OwnerId = Annotated[str, Field(min_length=1, max_length=1024, coerce_numbers_to_str=True)]
# A form sends an empty message where its author wrote none.
Message = Annotated[
    Annotated[str, StringConstraints(strip_whitespace=True, max_length=1000)] | None,
    AfterValidator(lambda message: message or None),
    Field(description="Shown to the owner."),
]
ListedWord = Annotated[
    str,
    StringConstraints(strip_whitespace=True, min_length=1, max_length=100),
    AfterValidator(lambda word: " ".join(word.split())),
    # Python takes a few more characters for spaces than pydantic does.
    Field(min_length=1),
]
ReadVersion = Annotated[
    int | None, Field(ge=0, strict=True, description="The one that was read. Any other gets 409.")
]


class Request(BaseModel):
    # A misspelt `visibility` or `sha256` must not pass in silence.
    model_config = ConfigDict(extra="forbid")


class NewUpload(Request):
    name: str = Field(min_length=1, description="Reduced to a safe base name of 255 characters at most.")
    size: int = Field(ge=0, strict=True)
    content_type: str | None = Field(None, min_length=0, description="Only a hint: the bytes decide.")
    sha256: Annotated[str, _hex(64)] | None = None
    md5: Annotated[str, _hex(32)] | None = None
    space: SpaceId | None = None
    visibility: Visibility | None = None
    metadata: Annotated[dict[str, Any], AfterValidator(_storable)] | None = None
    variants: list[str] | None = Field(
        None, max_length=MOST_VARIANTS, description="Names from IMAGE_VARIANTS."
    )
    discard_after: int | None = Field(
        None,
        ge=1,
        le=LONGEST_DRAFT_SECONDS,
        strict=True,
        description="Seconds until it is deleted, unless it is shared or kept.",
    )
    keep_metadata: StrictBool = Field(False, description="Serve a document or an archive byte for byte.")
    owner: str | None = Field(None, min_length=1, description="For an admin: whose upload it is.")
    created_at: AwareDatetime | None = Field(None, description="For an admin.")
    trusted: StrictBool = Field(False, description="For an admin: skip the paid checks and the review list.")

    def digest(self) -> str:
        """Return what tells a repeat from a reused key. Later fields count only if set, to fit old ones."""
        unset = {name for name in _LATER_FIELDS if not getattr(self, name)}
        return keys.digest(json.dumps(self.model_dump(mode="json", exclude=unset), sort_keys=True))


class NewCopy(Request):
    space: SpaceId | None = None
    visibility: Visibility | None = None


class SharingChange(NewCopy):
    keep: StrictBool = Field(False, description="Cancel `discard_after`.")
    read_version: int | None = Field(
        None, strict=True, description="The version that the owner has been shown. Its `notice` becomes read."
    )


class RealtimeScope(Request):
    spaces: list[SpaceId] | None = None


class NewDecision(Request):
    verdict: Literal["approve", "reject"]
    version: int = Field(strict=True)
    note: str | None = Field(None, max_length=2000)
    reason: str | None = Field(
        None,
        max_length=100,
        description="For a rejection: spam, scam, harassment, privacy, copyright, illegal, other, or a "
        "classifier's category. Without it, the file keeps the reason that held it.",
    )
    message: Message = None
    block: bool = False
    revision: int | None = Field(
        None, ge=0, strict=True, description="An approval dismisses only the reports up to this one."
    )

    @model_validator(mode="after")
    def _fits_the_verdict(self) -> Self:
        if self.verdict == "approve" and (self.block or self.reason or self.message):
            raise ValueError("only a rejection takes block, reason and message")
        return self


class NewReport(Request):
    reason: Remark
    category: Reason | None = None


class NewAppeal(Request):
    message: Remark


class NewHashes(Request):
    kind: Literal["sha256", "pdq"]
    hashes: list[Annotated[str, _hex(64)]] = Field(min_length=1, max_length=MOST_HASHES_IN_A_REQUEST)
    note: str | None = Field(None, max_length=2000)


class NewErasure(Request):
    owner: str | None = Field(None, min_length=1)
    space: SpaceId | None = None

    @model_validator(mode="after")
    def _names_one(self) -> Self:
        if (self.owner is None) == (self.space is None):
            raise ValueError("give either owner or space")
        return self


class Problem(BaseModel):
    status: int
    title: str
    code: str = Field(description="Stable. An open list.")
    detail: str
    retry_after: int | None = Field(None, description="With a 429: Retry-After, which a page cannot read.")


class Health(BaseModel):
    status: Literal["ok"]


class QuotaUse(BaseModel):
    limit: int
    used: int


class Thresholds(BaseModel):
    general: int = Field(description="For each category that has none of its own.")
    by_category: dict[str, int]


class Limits(BaseModel):
    max_upload_bytes: int
    max_open_uploads: int
    max_metadata_bytes: int
    max_image_pixels: int
    upload_url_seconds: int
    read_url_seconds: int
    upload_expiry_seconds: int
    max_video_seconds: int
    checks_per_hour: int
    variants: list[str] = Field(description="The names that an upload may ask for.")
    scans_for_malware: bool
    kinds: list[str] = Field(description="Files of any other kind are rejected.")
    thresholds: dict[str, Thresholds] | None = Field(
        description="The site's, as `review` and `reject`. Null unless the caller may set a space's policy."
    )
    quota: QuotaUse
    budget_is_nearly_used: bool | None = Field(
        description="Whether four fifths of the day's budget are used. For the site's moderators and admins."
    )


class RealtimeToken(BaseModel):
    url: str
    token: str


class UploadPage(BaseModel):
    items: list[responses.Upload]
    next_cursor: str | None


class ReviewPage(UploadPage):
    total: int = Field(description="The length of the whole list, under the same filters.")


class HistoryEntry(responses.ResponseModel):
    version: int
    at: datetime
    status: Status
    action: str
    actor: str | None = Field(description="Null where Airlock itself acted.")
    note: str | None
    moderation: responses.Moderation | None
    error: responses.UploadError | None


class HistoryPage(responses.ResponseModel):
    items: list[HistoryEntry]
    next_cursor: str | None


class BlocklistPage(BaseModel):
    items: list[responses.BlocklistEntry]
    next_cursor: str | None


class Hashes(BaseModel):
    hashes: list[str]


class Erasure(BaseModel):
    id: str
    status: JobStatus
