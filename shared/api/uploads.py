"""Routes for sending, reading, sharing and deleting uploads."""

import json
from typing import Annotated

from fastapi import APIRouter, Header, Query

from shared.api.dependencies import LARGEST_PAGE, App, OwnUpload, Paging, User, VisibleUpload
from shared.api.schemas import NewUpload, SharingChange, UploadPage
from shared.errors import Code, Refusal
from shared.records import keys
from shared.records.index import Page
from shared.threads import in_parallel
from shared.uploads import access, indexes, responses
from shared.uploads.access import Caller
from shared.uploads.record import Status, Upload, Visibility
from shared.uploads.transfers import Declaration

router = APIRouter(prefix="/uploads", tags=["uploads"])


@router.post("", status_code=201)
def create_upload(
    app: App, caller: User, body: NewUpload, idempotency_key: Annotated[str | None, Header()] = None
) -> responses.UploadWithTarget:
    """Starts an upload. Send the bytes to `target.url`, straight to Blob Storage."""
    file = Declaration(
        **body.model_dump(exclude={"content_type"}),
        digest=keys.digest(json.dumps(body.model_dump(), sort_keys=True)),
    )
    upload, parts, target = app.transfers.create(caller, file, idempotency_key)
    return responses.UploadWithTarget(**dict(app.presenter.to_caller(caller, upload, parts)), target=target)


@router.get("")
def list_uploads(
    app: App,
    caller: User,
    paging: Paging,
    status: Status | None = None,
    space: Annotated[str | None, Query(description="A space's approved files.")] = None,
    ids: Annotated[str | None, Query(description=f"Up to {LARGEST_PAGE}, separated by commas.")] = None,
) -> UploadPage:
    """The caller's own uploads or a space's, newest first; or those of `ids` that the caller may see."""
    if sum(given is not None for given in (status, space, ids)) > 1:
        raise Refusal(Code.INVALID_REQUEST, "Give only one of status, space and ids.")
    if ids is not None:
        page = Page(app.uploads.get_many(_distinct_ids(ids)))
    elif space is not None:
        access.require_space_reader(caller, space)
        page = app.uploads.page(indexes.in_space(space), paging)
    else:
        prefix = indexes.with_status(caller.id, status) if status else indexes.owned_by(caller.id)
        page = app.uploads.page(prefix, paging, [keys.partition_of(keys.digest(caller.id))])
    return present_page(app, caller, page)


@router.get("/{id}")
def get_upload(app: App, caller: User, upload: VisibleUpload) -> responses.Upload:
    """The upload, with its parts as storage has them now, and fresh read URLs."""
    return app.presenter.to_caller(caller, upload)


@router.post("/{id}/progress")
def report_progress(app: App, caller: User, upload: OwnUpload) -> responses.Upload:
    """Reads the parts from storage, and pushes the progress to the owner's other devices."""
    return app.presenter.to_caller(caller, *app.transfers.note_progress(upload))


@router.post("/{id}/pause")
def pause_upload(app: App, caller: User, upload: OwnUpload) -> responses.Upload:
    return app.presenter.to_caller(caller, app.transfers.pause(upload))


@router.post("/{id}/resume")
def resume_upload(app: App, caller: User, upload: OwnUpload) -> responses.UploadWithTarget:
    """Works on any unfinished upload, and gives a fresh target."""
    upload, target = app.transfers.resume(upload)
    return responses.UploadWithTarget(**dict(app.presenter.to_caller(caller, upload)), target=target)


@router.post("/{id}/complete")
def complete_upload(
    app: App,
    caller: User,
    upload: OwnUpload,
    wait: Annotated[bool, Query(description="Wait up to 10 s for the outcome.")] = False,
) -> responses.Upload:
    """Commits the parts if there is no blob yet, and submits the file. It may be repeated."""
    upload, blob = app.transfers.commit(upload)
    upload = app.express.submit_and_wait(upload, blob) if wait else app.transfers.submit(upload)
    return app.presenter.to_caller(caller, upload)


@router.patch("/{id}")
def share_upload(app: App, caller: User, upload: OwnUpload, body: SharingChange) -> responses.Upload:
    """Changes who may see the file. Narrowing kills the URLs already issued."""

    def choose(latest: Upload) -> tuple[str | None, Visibility]:
        names_space = "space" in body.model_fields_set
        space = body.space if names_space else latest.space
        keeps_visibility = not names_space or latest.visibility is Visibility.PUBLIC
        visibility = access.choose_visibility(
            space, body.visibility or (latest.visibility if keeps_visibility else None)
        )
        # Leaving a space, or staying in one, needs no membership.
        was_hidden = latest.visibility is Visibility.PRIVATE
        if space != latest.space or (was_hidden and visibility is not Visibility.PRIVATE):
            caller.require_space(space)
        return space, visibility

    return app.presenter.to_caller(caller, app.sharing.change(upload, choose))


@router.delete("/{id}", status_code=204)
def delete_upload(app: App, upload: OwnUpload) -> None:
    """Cancels or deletes. The quota is returned and the bytes are gone, but for evidence."""
    app.cleanup.delete(upload)


def present_page(app: App, caller: Caller, page: Page[Upload]) -> UploadPage:
    seen = [upload for upload in page.items if access.level_of(caller, upload)]
    # Only an unfinished upload costs a look at storage.
    at_once = 16 if any(upload.awaits_client for upload in seen) else 1
    items = in_parallel(lambda upload: app.presenter.to_caller(caller, upload), seen, at_once=at_once)
    return UploadPage(items=items, next_cursor=page.next_cursor)


def _distinct_ids(listed: str) -> list[str]:
    ids = [upload_id.strip() for upload_id in listed.split(",") if upload_id.strip()]
    if len(ids) > LARGEST_PAGE:
        raise Refusal(Code.INVALID_REQUEST, f"ids: {len(ids)} were given, and the limit is {LARGEST_PAGE}.")
    return list(dict.fromkeys(ids))
