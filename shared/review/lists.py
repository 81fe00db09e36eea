"""The review list and the list of recent rejections, for the site or for some spaces."""

import heapq
import re
from dataclasses import dataclass
from functools import partial

from shared.errors import Code, Refusal
from shared.records import index, keys, totals
from shared.records.index import Page, PageRequest
from shared.threads import in_parallel
from shared.uploads import indexes
from shared.uploads.access import Caller, Role
from shared.uploads.listings import total_of
from shared.uploads.record import Upload
from shared.uploads.store import UploadStore

# Each space costs a read of every partition.
MOST_SPACES_IN_ONE_LIST = 20


@dataclass(frozen=True)
class Query:
    space: str | None = None
    rejected: bool = False
    by_priority: bool = False
    owner: str | None = None
    reason: str | None = None
    kind: str | None = None


def page_of_cases(
    store: UploadStore, caller: Caller, query: Query, request: PageRequest
) -> tuple[Page[Upload], int]:
    """Return a page of one space's list, or of all that the caller moderates, and the length of that list."""
    is_for_space = Role.MODERATOR not in caller.roles
    spaces = _own_spaces(caller, query.space) if is_for_space else [query.space]
    list_of = indexes.rejections if query.rejected else indexes.reviews
    order_of = indexes.reviews_by_priority if query.by_priority and not query.rejected else list_of
    prefixes = tuple(map(order_of, spaces))

    if query.owner or query.reason or query.kind:
        # The keys hold all that is filtered by, so only the page's own records are read.
        audience = "1" if is_for_space else "[01]"
        tags = re.compile(rf"\.{audience}{indexes.tags(query.owner, query.reason, query.kind)}\.")
        partitions = keys.partitions_of(query.owner) if query.owner else keys.PARTITIONS
        listed = in_parallel(partial(index.scan_all, store.table, partitions=partitions), prefixes, at_once=4)
        found = list(filter(tags.search, heapq.merge(*listed)))
        page = store.page_among(
            [key for key in found if key > (request.cursor or "")], prefixes, request.limit
        )
        total = len(found)
    else:
        page = store.page(prefixes, request)
        names = [total_of(list_of(space), for_the_space=is_for_space) for space in spaces]
        total = sum(in_parallel(partial(totals.read, store.table), names, at_once=4))
    items = [each for each in page.items if not is_for_space or _is_for_the_space(each, query)]
    return Page(items, page.next_cursor), total


def _own_spaces(caller: Caller, space: str | None) -> list[str | None]:
    if space is not None and space not in caller.moderates:
        raise Refusal(Code.FORBIDDEN, "The token does not list this space in its moderates claim.")
    if space is None and len(caller.moderates) > MOST_SPACES_IN_ONE_LIST:
        raise Refusal(
            Code.INVALID_REQUEST,
            f"space: name one, since the token moderates over {MOST_SPACES_IN_ONE_LIST}.",
        )
    return [*caller.moderates] if space is None else [space]


def _is_for_the_space(upload: Upload, query: Query) -> bool:
    listing = upload.rejection_listing if query.rejected else upload.review_listing
    return listing is not None and listing.is_for_the_space
