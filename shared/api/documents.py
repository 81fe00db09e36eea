"""Routes for importing the files that a Markdown document links to."""

from typing import Annotated, Any

from fastapi import APIRouter, Path
from pydantic import Field, StrictBool, field_validator

from shared.api.dependencies import App, Importer
from shared.api.schemas import Request, SpaceId
from shared.imports import responses
from shared.uploads.record import Visibility

router = APIRouter(prefix="/documents", tags=["documents"])

Key = Annotated[str, Path(pattern=r"^[A-Za-z0-9._~-]{1,128}$", description="The caller's own name for it.")]
# What can be written into Markdown and HTML with no escaping.
_PLAIN = r"[A-Za-z0-9._~/:?&=@%+,!$*-]*"


class NewDocument(Request):
    """On a later PUT, a field that is left out is unchanged."""

    markdown: str
    visibility: Visibility | None = Field(None, description="This or space is required the first time.")
    space: SpaceId | None = None
    remote: StrictBool = Field(False, description="Also import images at other http(s) addresses.")
    source_prefix: str | None = Field(
        None, pattern="^/", max_length=1024, description="A folder inside IMPORT_PATH_PREFIX."
    )
    link_template: str | None = Field(
        None,
        pattern=rf"^{_PLAIN}\{{id\}}{_PLAIN}$",
        max_length=1024,
        description="Such as /attachments/{id}, written in place of preview_url.",
    )
    keep_failed_links: StrictBool = Field(
        False, description="Leave a link that could not be fetched as it was."
    )

    @field_validator("markdown")
    @classmethod
    def _is_unicode(cls, markdown: str) -> str:
        try:
            markdown.encode()
        except UnicodeError:
            raise ValueError("holds half of a surrogate pair") from None
        return markdown

    def options(self) -> dict[str, Any]:
        return self.model_dump(exclude={"markdown"}, exclude_unset=True)


@router.put("/{key}")
def put_document(app: App, caller: Importer, key: Key, body: NewDocument) -> responses.Document:
    """Start importing, and answer at once. Repeating it fetches only the links that failed."""
    return app.documents.put(caller, key, body.markdown, body.options())


@router.post("/{key}/dry-run")
def dry_run_document(app: App, caller: Importer, key: Key, body: NewDocument) -> responses.DryRun:
    """Return what a PUT of this body would do with each link. Nothing is stored or fetched."""
    return app.documents.dry_run(caller, key, body.markdown, body.options())


@router.get("/{key}")
def get_document(app: App, caller: Importer, key: Key) -> responses.Document:
    return app.documents.get(caller, key)


@router.delete("/{key}", status_code=204)
def delete_document(app: App, caller: Importer, key: Key) -> None:
    """Remove the document and its files, also those that edits have dropped."""
    app.documents.delete(caller, key)
