"""The review list and the list of recent rejections, for the site or for some spaces."""

from shared.errors import Code, Refusal
from shared.records.index import Page, PageRequest
from shared.uploads import indexes, space_cases
from shared.uploads.access import Caller, Role
from shared.uploads.record import Upload
from shared.uploads.store import UploadStore

# Each space costs a read of every partition.
MOST_SPACES_IN_ONE_LIST = 20


def page_of_cases(
    store: UploadStore, caller: Caller, space: str | None, request: PageRequest, *, rejected: bool
) -> Page[Upload]:
    """Return a page of one space's list, or of all that the caller moderates."""
    prefix_for = indexes.rejections if rejected else indexes.reviews
    if Role.MODERATOR in caller.roles:
        return store.page(prefix_for(space), request)
    if space is not None and space not in caller.moderates:
        raise Refusal(Code.FORBIDDEN, "The token does not list this space in its moderates claim.")
    spaces = caller.moderates if space is None else {space}
    if len(spaces) > MOST_SPACES_IN_ONE_LIST:
        raise Refusal(
            Code.INVALID_REQUEST,
            f"space: name one, since the token moderates over {MOST_SPACES_IN_ONE_LIST}.",
        )
    page = store.page(tuple(map(prefix_for, spaces)), request)
    return Page([upload for upload in page.items if _is_listed(upload, rejected)], page.next_cursor)


def _is_listed(upload: Upload, rejected: bool) -> bool:
    if rejected:
        return upload.moderated_in is not None and not space_cases.is_for_the_site(upload)
    return space_cases.waits_in_space(upload) is not None
