"""Lists, which the API gives one page at a time."""

from collections.abc import AsyncIterator, Iterator
from typing import Generic, NotRequired, TypedDict, TypeVar

from airlock_client.connection import Connection
from airlock_client.transport import run_blocking

T = TypeVar("T")
LARGEST_PAGE = 100


class Page(TypedDict, Generic[T]):
    items: list[T]
    next_cursor: str | None
    # Only the review list has it.
    total: NotRequired[int]


class AsyncPages(Generic[T]):
    """A list. `async for` gives all of its items, and fetches each page when it is needed."""

    def __init__(self, connection: Connection, path: str, **params: str | None) -> None:
        self._connection, self._path, self._params = connection, path, params

    async def page(self, cursor: str | None = None, limit: int = LARGEST_PAGE) -> Page[T]:
        """Return one page: the first, or the one that an earlier page's `next_cursor` names."""
        params = {**self._params, "cursor": cursor, "limit": limit}
        page: Page[T] = await self._connection.json("GET", self._path, params=params)
        return page

    async def __aiter__(self) -> AsyncIterator[T]:
        cursor = None
        while True:
            page = await self.page(cursor)
            for item in page["items"]:
                yield item
            if not (cursor := page["next_cursor"]):
                return


class Pages(Generic[T]):
    """A list. `for` gives all of its items, and fetches each page when it is needed."""

    def __init__(self, pages: AsyncPages[T]) -> None:
        self._pages = pages

    def page(self, cursor: str | None = None, limit: int = LARGEST_PAGE) -> Page[T]:
        """Return one page: the first, or the one that an earlier page's `next_cursor` names."""
        return run_blocking(self._pages.page(cursor, limit))

    def __iter__(self) -> Iterator[T]:
        page = self.page()
        yield from page["items"]
        while page["next_cursor"]:
            page = self.page(page["next_cursor"])
            yield from page["items"]
