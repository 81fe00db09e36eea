"""An upload as the API and the events show it. Released: fields may be added, never changed."""

from datetime import datetime
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from shared.uploads.states import Status, Visibility


class ResponseModel(BaseModel):
    model_config = ConfigDict(from_attributes=True, defer_build=True)


class Progress(ResponseModel):
    bytes: int
    percent: int


class Parts(ResponseModel):
    size: int
    count: int
    missing: list[int]


class Views(ResponseModel):
    checked: int
    total: int


class Severities(ResponseModel):
    hate: int
    self_harm: int
    sexual: int
    violence: int


class Finding(ResponseModel):
    check: str = Field(description="Such as content_safety, blocklist or words. An open list.")
    category: str = Field(description="An open list.")
    severity: int = Field(description="From 1 to 7.")
    view: str | None = Field(description="Null for a finding about the file as a whole.")


class Moderation(ResponseModel):
    by: str = Field(description="service, blocklist, policy or moderator")
    reason: str | None = Field(description="The category that decided, or another cause. An open list.")
    message: str | None = Field(description="What the moderator wrote to the owner.")
    view: str | None = Field(description="The picture or passage that decided, such as 'page 3'.")
    cause: str | None = Field(description="Why it could not be judged, or which rule of its space applies.")
    views: Views
    severities: Severities | None = Field(description="The highest of all views; null if none was judged.")
    findings: list[Finding] = Field(
        description="The gravest first; at most five for each check and category."
    )
    unchecked: list[str] = Field(
        description="What is served without being judged: frames, sound, picture_text. An open list."
    )


class Variant(ResponseModel):
    url: str
    width: int
    height: int


class File(ResponseModel):
    url: str
    thumbnail_url: str | None
    expires_at: datetime
    kind: str = Field(description="image, video, audio, text, pdf, office, archive or other. An open list.")
    content_type: str
    size: int
    sha256: str | None = Field(description="Of the served copy.")
    stripped: bool = Field(description="Whether the served copy is known to hold no hidden metadata.")
    width: int | None
    height: int | None
    duration: float | None = Field(description="In seconds, for video and audio.")
    animated: bool = Field(description="Whether it is a picture that moves.")
    placeholder: str | None
    variants: dict[str, Variant] = Field(description="The sizes that were asked for, if it is a picture.")


class UploadError(ResponseModel):
    code: str
    message: str


class Report(ResponseModel):
    reason: str
    category: str | None
    at: datetime
    revision: int


class Appeal(ResponseModel):
    message: str
    at: datetime


class Mark(ResponseModel):
    """A part of a passage, in Unicode code points. `end` is just past it."""

    start: int
    end: int


class View(ResponseModel):
    name: str
    url: str | None = Field(description="A picture's short-lived address.")
    text: str | None = Field(description="A passage's text.")
    marks: list[Mark] = Field(description="Where the words of `matches` stand in the text, in order.")


class BlocklistEntry(ResponseModel):
    id: str
    sha256: str
    is_list: bool = Field(description="Whether it is an imported list, whose `sha256` only repeats its id.")
    upload_id: str | None
    note: str | None
    by: str | None
    created_at: datetime


class Review(ResponseModel):
    since: datetime | None = Field(description="When it joined the review list; null if it is not on it.")
    priority: int | None = Field(description="Its highest severity, and one for each reporter. Likewise.")
    kind: str | None = Field(
        description="As `file.kind`, while it is on the list of reviews or of rejections."
    )
    url: str | None = Field(description="Short-lived, and safe to open. Null if no original is kept.")
    content_type: str | None
    reports: list[Report] = Field(description="The first 100 of the open ones.")
    report_count: int
    appeal: Appeal | None = Field(description="Only while it is open.")
    revision: int = Field(description="Rises with each report and appeal.")
    views: list[View] | None = Field(
        description="What the checks saw, the deciding view first. Only in a read of one upload."
    )
    block: BlocklistEntry | None = Field(description="What blocks these bytes. Only in a read of one upload.")
    resembles: BlocklistEntry | None = Field(description="The entry that it looks like. Likewise.")
    matches: list[str] = Field(description="The listed words and the malware signatures that were found.")
    stripped: bool | None = Field(description="What `file.stripped` would be after an approval, if known.")
    can_decide: bool = Field(description="False if a space's moderator must leave it to the site's.")


class Upload(ResponseModel):
    id: str
    version: int
    status: Status
    owner: str
    space: str | None
    visibility: Visibility
    document_key: str | None
    copied_from: str | None = Field(description="The upload that this one was forwarded from.")
    name: str | None
    size: int | None
    sha256: str | None
    metadata: dict[str, Any] | None
    preview_url: str
    progress: Progress
    parts: Parts
    moderation: Moderation | None
    file: File | None
    error: UploadError | None
    delayed: str | None = Field(
        description="Why the verdict is late: service_unavailable or budget. An open list."
    )
    notice: Literal["unread", "read"] | None = Field(
        description="Whether its owner has been shown what has become of it. Null if that is no news."
    )
    can_appeal: bool
    own_report: Literal["open", "reviewed"] | None = Field(
        description="What has become of the caller's report. Only in a read of one upload."
    )
    discard_at: datetime | None = Field(description="When it is deleted, unless it is shared or kept first.")
    created_at: datetime
    shared_at: datetime | None = Field(description="When its present audience could first see it.")
    updated_at: datetime
    review: Review | None = Field(None, description="For moderators only.", exclude_if=lambda v: v is None)


class Target(ResponseModel):
    url: str
    headers: dict[str, str]
    expires_at: datetime


class UploadWithTarget(Upload):
    target: Target


class Suspension(ResponseModel):
    reason: str
    message: str | None
    until: datetime | None = Field(description="Null if it lasts until it is lifted.")
    at: datetime


class AccountUpdate(ResponseModel):
    owner: str
    version: int
    suspension: Suspension | None
