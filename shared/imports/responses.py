"""A document as the API and the events show it. Released: fields may be added, never changed."""

from typing import Literal

from pydantic import Field

from shared.imports.record import DocumentStatus
from shared.uploads.record import Status, Visibility
from shared.uploads.responses import ResponseModel, UploadError


class DocumentLink(ResponseModel):
    source: str = Field(description="The address as first written. A long data: URI is cut short.")
    upload_id: str
    preview_url: str
    status: Status = Field(description="The upload's; pending until it has an outcome.")
    error: UploadError | None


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


class Document(DocumentSummary):
    markdown: str = Field(description="As sent until the status is completed, and then rewritten.")
    links: list[DocumentLink]


class PlannedLink(ResponseModel):
    source: str
    action: Literal["import", "keep", "refuse"] = Field(description="keep: it has its upload already.")
    reason: str | None


class DryRun(ResponseModel):
    links: list[PlannedLink]
