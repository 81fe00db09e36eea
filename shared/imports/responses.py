"""A document as the API and the events show it. Released: fields may be added, never changed."""

from datetime import datetime
from typing import Literal

from pydantic import Field

from shared.imports.notices import SkipCode, WarningCode
from shared.imports.record import DocumentStatus
from shared.uploads.responses import ResponseModel, Target, UploadError
from shared.uploads.states import Status, Visibility


class DocumentLink(ResponseModel):
    source: str = Field(description="The address as first written. A long data: URI is cut short.")
    name: str
    upload_id: str
    preview_url: str
    status: Status = Field(description="The upload's; pending until it has an outcome.")
    error: UploadError | None
    delayed: str | None = Field(
        description="Why it is still pending: service_unavailable or budget. An open list."
    )


class Skipped(ResponseModel):
    source: str
    line: int
    code: SkipCode
    reason: str = Field(description="Why it was not imported, and the remedy.")
    path: str | None = Field(description="The path in `files` under which it would be imported, if any.")


class DocumentWarning(ResponseModel):
    line: int
    code: WarningCode
    message: str


class Counts(ResponseModel):
    total: int = 0
    pending: int = 0
    approved: int = 0
    review: int = 0
    rejected: int = 0
    failed: int = 0


class DocumentSummary(ResponseModel):
    key: str
    owner: str
    space: str | None
    visibility: Visibility
    version: int
    status: DocumentStatus
    counts: Counts


class ListedDocument(DocumentSummary):
    """Its counts are those of its latest version, and do not follow each file."""

    title: str | None = Field(description="The first heading, or else the first words.")
    created_at: datetime | None = Field(description="Null for a document that the first release stored.")


class DocumentPage(ResponseModel):
    items: list[ListedDocument]
    next_cursor: str | None


class Document(DocumentSummary):
    remote: bool
    markdown: str = Field(description="As sent until the status is completed, and then rewritten.")
    links: list[DocumentLink]
    skipped: list[Skipped]
    warnings: list[DocumentWarning]


class PlannedLink(ResponseModel):
    source: str
    action: Literal["import", "keep", "refuse"] = Field(description="keep: it has its upload already.")
    reason: str | None


class DryRun(ResponseModel):
    links: list[PlannedLink]
    skipped: list[Skipped]
    warnings: list[DocumentWarning]


class FileTargets(ResponseModel):
    targets: dict[str, Target] = Field(description="By SHA-256, for the files that still have to be sent.")
