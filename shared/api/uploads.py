"""Routes for sending, reading, sharing, forwarding and deleting uploads."""

from datetime import UTC, datetime
from typing import Annotated, Literal

from fastapi import APIRouter, Header, Query

from shared.api.dependencies import (
    LARGEST_PAGE,
    App,
    Id,
    OwnUpload,
    Paging,
    UploadBeingSent,
    User,
    VisibleUpload,
)
from shared.api.schemas import NewCopy, NewUpload, SharingChange, UploadPage
from shared.errors import Code, Refusal
from shared.records import keys
from shared.records.index import Page
from shared.threads import in_parallel
from shared.uploads import access, indexes, notices, responses, transitions
from shared.uploads.access import Caller, Role
from shared.uploads.record import Upload
from shared.uploads.states import Place, Status, Visibility
from shared.uploads.transfers import Declaration

router = APIRouter(prefix="/uploads", tags=["uploads"])


@router.post("", status_code=201)
def create_upload(
    app: App, caller: User, body: NewUpload, idempotency_key: Annotated[str | None, Header()] = None
) -> responses.UploadWithTarget:
    """Start an upload, and return the `target` to which its bytes are sent.

    The quota is charged now. A repeat with the same `Idempotency-Key` returns the same upload with a fresh
    target.
    """
    if body.created_at:
        if not datetime.fromtimestamp(0, UTC) <= body.created_at <= app.clock.now():
            raise Refusal(Code.INVALID_REQUEST, "created_at: must be between 1970 and now.")
        body.created_at = body.created_at.astimezone(UTC)
    file = Declaration(**body.model_dump(exclude={"content_type"}), digest=body.digest())
    upload, parts, target = app.uploads.transfers.create(caller, file, idempotency_key)
    return responses.UploadWithTarget(**dict(app.show(caller, upload, parts)), target=target)


@router.get("")
def list_uploads(
    app: App,
    caller: User,
    paging: Paging,
    status: Status | None = None,
    space: Annotated[
        str | None, Query(description="A space's approved files, or all of `owner`'s there.")
    ] = None,
    owner: Annotated[str | None, Query(description="That user's uploads, in place of the caller's.")] = None,
    ids: Annotated[str | None, Query(description=f"Up to {LARGEST_PAGE}, separated by commas.")] = None,
    order: Annotated[Literal["created", "shared"], Query(description="`shared` needs `space`.")] = "created",
    notice: Annotated[Literal["unread"] | None, Query(description="Only those with news.")] = None,
) -> UploadPage:
    """List a user's uploads or a space's, newest first, or read several by their `ids`.

    Deleted uploads are listed only with `status=deleted`. The answer for `ids` has their order, and leaves
    out those that the caller may not see.
    """
    if sum(given is not None for given in (status, notice, space, ids)) > 1:
        raise Refusal(Code.INVALID_REQUEST, "Give only one of status, notice, space and ids.")
    if owner is not None and ids is not None:
        raise Refusal(Code.INVALID_REQUEST, "owner: this goes with status or space, and not with ids.")
    if order == "shared" and (space is None or owner is not None):
        raise Refusal(Code.INVALID_REQUEST, "order: shared goes with space, and not with owner.")
    if ids is not None:
        page = Page(app.uploads.store.get_many(_distinct_ids(ids)))
    elif space is not None and owner is not None:
        if space not in caller.moderates:
            access.require_owner_reader(caller, owner)
        page = app.uploads.store.page(indexes.posted_by(owner, space), paging, keys.partitions_of(owner))
    elif space is not None:
        access.require_space_reader(caller, space)
        if order == "shared":
            app.migration.list_by_sharing(space, paging)
        prefix = indexes.shared_in(space) if order == "shared" else indexes.in_space(space)
        page = app.uploads.store.page(prefix, paging)
    else:
        owner = caller.id if owner is None else owner
        access.require_owner_reader(caller, owner)
        prefix = indexes.with_status(owner, status) if status else indexes.owned_by(owner)
        prefix = indexes.unread_by(owner) if notice else prefix
        page = app.uploads.store.page(prefix, paging, keys.partitions_of(owner))
    return present_page(app, caller, page)


@router.get("/{id}")
def get_upload(app: App, caller: User, upload: VisibleUpload) -> responses.Upload:
    """Return an upload, with fresh read URLs.

    Its parts are as storage has them now.
    """
    shown = app.show(caller, upload)
    shown.own_report = app.uploads.store.reports.state_of(upload, caller.id)
    if shown.review:
        app.review.cases.complete(shown.review, upload, for_site=Role.MODERATOR in caller.roles)
    return shown


@router.post("/{id}/progress")
def report_progress(app: App, caller: User, upload: UploadBeingSent) -> responses.Upload:
    """Push the progress to the owner's other devices.

    It is read from the parts in storage, and the status becomes `uploading`.
    """
    return app.show(caller, *app.uploads.transfers.note_progress(upload))


@router.post("/{id}/pause")
def pause_upload(app: App, caller: User, upload: UploadBeingSent) -> responses.Upload:
    """Mark an unfinished upload as paused."""
    return app.show(caller, app.uploads.transfers.pause(upload))


@router.post("/{id}/resume")
def resume_upload(app: App, caller: User, upload: UploadBeingSent) -> responses.UploadWithTarget:
    """Resume any unfinished upload, and return a fresh target."""
    upload, target = app.uploads.transfers.resume(upload)
    return responses.UploadWithTarget(**dict(app.show(caller, upload)), target=target)


@router.post("/{id}/complete")
def complete_upload(
    app: App,
    caller: User,
    upload_id: Id,
    wait: Annotated[bool, Query(description="Wait up to 10 s for the outcome.")] = False,
) -> responses.Upload:
    """Commit the parts, and submit the file to be judged.

    This may be repeated, and may be left out once a blob is committed.
    """
    if wait:
        upload = app.pipelines.express.complete_and_wait(caller, upload_id)
    else:
        upload = access.being_sent_by(caller, app.uploads.store.get(upload_id))
        upload = app.uploads.transfers.submit(app.uploads.transfers.commit(upload))
    return app.show(caller, app.judging.lineages.enforce(upload))


@router.patch("/{id}")
def share_upload(app: App, caller: User, upload: OwnUpload, body: SharingChange) -> responses.Upload:
    """Change who may see a file, keep a draft, or mark a notice as read.

    When the audience gets narrower, the read URLs that were issued before stop working.
    """

    def choose(draft: Upload, now: datetime) -> Place:
        if draft.status is Status.DELETED:
            raise transitions.wrong_status(draft, "be shared")
        names_space = "space" in body.model_fields_set
        space = body.space if names_space else draft.space
        keeps_visibility = not names_space or draft.visibility is Visibility.PUBLIC
        visibility = access.choose_visibility(
            space, body.visibility or (draft.visibility if keeps_visibility else None)
        )
        access.require_membership(caller, space, visibility, before=draft)
        if access.widens(draft, Place(space, visibility)):
            app.uploads.store.accounts.require_active(caller)
        draft.quota_bytes = caller.quota_bytes
        # A draft that was created in the place where it is now sent makes no move, and must end all the same.
        if body.keep or (visibility is not Visibility.PRIVATE and (body.space or body.visibility)):
            transitions.keep(draft, now)
        if body.read_version is not None:
            notices.mark_read(draft, body.read_version, now)
        return Place(space, visibility)

    return app.show(caller, app.judging.sharing.change(upload.id, choose))


@router.post("/{id}/copies", status_code=201)
def forward_upload(
    app: App,
    caller: User,
    source_id: Id,
    body: NewCopy | None = None,
    idempotency_key: Annotated[str | None, Header()] = None,
) -> responses.Upload:
    """Forward an approved file, as a new upload of the caller's.

    No bytes are sent, and no check is paid. The copy is made from the served file, counts against its owner's
    quota, and gets the verdict that uploading it there would get today. Send an `Idempotency-Key`, so that a
    repeat makes no second copy. A chain of copies of copies may be 1,000 long.
    """
    body = body or NewCopy()
    place = Place(body.space, access.choose_visibility(body.space, body.visibility))
    return app.show(caller, app.pipelines.forwarding.forward(caller, source_id, place, idempotency_key))


@router.delete("/{id}", status_code=204)
def delete_upload(
    app: App,
    caller: User,
    upload_id: Id,
    unless_published: Annotated[bool, Query(description="Answer 409 if the upload is approved.")] = False,
) -> None:
    """Cancel or delete an upload.

    Its quota is returned, and its bytes go unless they are evidence. The record stays as `deleted`, with no
    name and no metadata.
    """
    upload = access.deletable(caller, app.judging.lineages.current(upload_id))
    app.uploads.cleanup.delete(upload, unless_published=unless_published, actor=caller.id)


def present_page(app: App, caller: Caller, page: Page[Upload]) -> UploadPage:
    def show(listed: Upload) -> responses.Upload | None:
        upload = app.judging.lineages.enforce(listed)
        return app.show(caller, upload) if access.level_of(caller, upload) else None

    # Only an unfinished, a reported or a forwarded upload costs a look at storage.
    at_once = 16 if any(each.awaits_client or each.reports.open or each.forward for each in page.items) else 1
    items = [item for item in in_parallel(show, page.items, at_once=at_once) if item]
    return UploadPage(items=items, next_cursor=page.next_cursor)


def _distinct_ids(listed: str) -> list[str]:
    ids = [upload_id.strip() for upload_id in listed.split(",") if upload_id.strip()]
    if len(ids) > LARGEST_PAGE:
        raise Refusal(Code.INVALID_REQUEST, f"ids: {len(ids)} were given, and the limit is {LARGEST_PAGE}.")
    return list(dict.fromkeys(ids))
