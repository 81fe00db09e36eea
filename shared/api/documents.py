"""Routes for importing the files that a Markdown document links to."""

from contextlib import nullcontext
from typing import Annotated

from fastapi import APIRouter, Path, Response
from fastapi import Request as HttpRequest
from pydantic import Field, StrictBool, field_validator

from shared.api.dependencies import UNLESS_SUSPENDED, App, Importer, Paging
from shared.api.large_bodies import LARGE_TEXT, LARGEST_BODY_BYTES
from shared.api.schemas import Request, SpaceId
from shared.imports import responses
from shared.imports.documents import Submission
from shared.imports.embedded import Text
from shared.imports.manifest import MAX_FILES
from shared.imports.presenter import ShownDocument
from shared.imports.record import SentFile
from shared.imports.sources import LONGEST_ADDRESS
from shared.uploads.states import Visibility

router = APIRouter(prefix="/documents", tags=["documents"])

Key = Annotated[str, Path(pattern=r"^[A-Za-z0-9._~-]{1,128}$", description="The caller's own name for it.")]
# What can be written into Markdown and HTML with no escaping.
_PLAIN = r"[A-Za-z0-9._~/:?&=@%+,!$*-]*"


class LocalFile(Request):
    path: str = Field(min_length=1, max_length=LONGEST_ADDRESS, description="As `skipped` gives it.")
    size: int = Field(ge=0, strict=True)
    sha256: str = Field(pattern="^[0-9a-f]{64}$")

    def stored(self) -> SentFile:
        return SentFile(**self.model_dump())


class LocalFiles(Request):
    files: list[LocalFile] = Field(max_length=MAX_FILES)


class NewDocument(Request):
    """On a later PUT, a field that is left out is unchanged."""

    markdown: str
    visibility: Visibility | None = Field(None, description="This or space is required the first time.")
    space: SpaceId | None = None
    remote: StrictBool = Field(False, description="Also import images at other http(s) addresses.")
    source_prefix: str | None = Field(
        None, pattern="^/", max_length=1024, description="A folder inside IMPORT_PATH_PREFIX."
    )
    base: str | None = Field(
        None,
        pattern="^/",
        max_length=1024,
        description="The document's folder on the converter, against which relative addresses are resolved.",
    )
    files: list[LocalFile] | None = Field(
        None, max_length=MAX_FILES, description="The files that were sent with it. They go before base."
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
    version: int | None = Field(
        None,
        ge=0,
        strict=True,
        description="The one that was read, or 0 for a new document. 409 if it has been edited since.",
    )

    @field_validator("markdown")
    @classmethod
    def _is_unicode(cls, markdown: str) -> str:
        try:
            markdown.encode()
        except UnicodeError:
            raise ValueError("holds half of a surrogate pair") from None
        return markdown

    def submission(self, request: HttpRequest) -> Submission:
        options = self.model_dump(exclude={"markdown", "files", "version"}, exclude_unset=True)
        files = None if self.files is None else [file.stored() for file in self.files]
        return Submission(
            request.scope.get(LARGE_TEXT) or Text.of(self.markdown), options, files, self.version
        )


def _json(shown: ShownDocument) -> Response:
    return Response(shown.as_json(), media_type="application/json")


def _json_in_turn(request: HttpRequest, shown: ShownDocument) -> Response:
    """Answer a request that may be far smaller than its answer."""
    needs_turn = shown.text.size > LARGEST_BODY_BYTES and LARGE_TEXT not in request.scope
    with request.app.state.turns.taking(0, shown.text.size) if needs_turn else nullcontext():
        return _json(shown)


@router.get("")
def list_documents(app: App, caller: Importer, paging: Paging) -> responses.DocumentPage:
    """List the caller's documents, newest first."""
    return app.imports.documents.page(caller, paging)


@router.put("/{key}", dependencies=UNLESS_SUSPENDED, response_model=responses.Document)
def put_document(app: App, caller: Importer, key: Key, body: NewDocument, request: HttpRequest) -> Response:
    """Start importing a document's files, or apply an edit.

    This answers at once, and each link already has its `preview_url`. Repeating it fetches only the links
    that failed. An edit keeps the uploads of the addresses that it still has, in their original or their
    rewritten form. A new `visibility` or `space` reaches every file by the time that the document is
    `completed`, and `private` again takes back any file that has since been shared by itself.

    A document may have 10,000 files over all its edits. An instance works on one large document at a time,
    and answers 503 when too many wait.
    """
    return _json(app.imports.documents.put(caller, key, body.submission(request)))


@router.post("/{key}/dry-run")
def dry_run_document(
    app: App, caller: Importer, key: Key, body: NewDocument, request: HttpRequest
) -> responses.DryRun:
    """Return what a PUT of this body would do with each link.

    Nothing is stored or fetched.
    """
    return app.imports.documents.dry_run(caller, key, body.submission(request))


@router.post("/{key}/files", dependencies=UNLESS_SUSPENDED)
def offer_document_files(app: App, caller: Importer, key: Key, body: LocalFiles) -> responses.FileTargets:
    """Return where to send the files that a document lacks.

    First make a dry run with `files: []` and `base: null`, whose `skipped` gives each file's `path`. Offer
    the files here, PUT each one whole to its target, and then PUT the document with the whole list as
    `files`.

    A file is known by its hash, so an unchanged one is never sent twice. Its link fails with `invalid_blob`
    if it was not sent, and with `checksum_mismatch` if other bytes were. The bytes wait outside the quota,
    and are removed an hour after the last target has expired.
    """
    return app.imports.documents.file_targets(caller, key, [file.stored() for file in body.files])


@router.post("/{key}/retry", dependencies=UNLESS_SUSPENDED, response_model=responses.Document)
def retry_document(app: App, caller: Importer, key: Key, request: HttpRequest) -> Response:
    """Fetch the links that failed again.

    This does not need the original text.
    """
    return _json_in_turn(request, app.imports.documents.retry(caller, key))


@router.get("/{key}", response_model=responses.Document)
def get_document(app: App, caller: Importer, key: Key, request: HttpRequest) -> Response:
    """Return a document, with its links and its text."""
    return _json_in_turn(request, app.imports.documents.get(caller, key))


@router.delete("/{key}", status_code=204)
def delete_document(app: App, caller: Importer, key: Key) -> None:
    """Remove a document and its files.

    That includes the files whose links an edit has dropped.
    """
    app.imports.documents.delete(caller, key)
