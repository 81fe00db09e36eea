"""Other people's web servers."""

from dataclasses import dataclass
from http import HTTPStatus

from shared.gateways.origin import Body, DownloadError, PassingError, Redirect
from tests.memory.calls import Calls, MemoryGateway, hooked

# A number is the status of an error.
Reply = bytes | Body | Redirect | int | Exception


@dataclass
class _Page:
    replies: list[Reply]
    is_private: bool


class MemoryWeb:
    """What each address answers. Any other gives 404."""

    def __init__(self) -> None:
        self.asked: list[str] = []
        self._pages: dict[str, _Page] = {}

    def serve(self, url: str, *replies: Reply, is_private: bool = False) -> None:
        """The replies are used in turn, and the last for ever."""
        self._pages[url] = _Page(list(replies), is_private)

    def reply(self, url: str, may_be_private: bool) -> Reply:
        page = self._pages.get(url, _Page([404], is_private=False))
        if page.is_private and not may_be_private:
            return DownloadError("The address is not a plain, public http(s) one, so it was refused.")
        self.asked.append(url)
        return page.replies.pop(0) if len(page.replies) > 1 else page.replies[0]


class MemoryOrigins(MemoryGateway):
    def __init__(self, calls: Calls, web: MemoryWeb, max_bytes: int) -> None:
        super().__init__("origins", calls)
        self._web, self._max_bytes = web, max_bytes

    @hooked
    def get(self, url: str, *, may_be_private: bool, seconds: float) -> Body | Redirect:
        if seconds <= 0:
            raise TimeoutError
        reply = self._web.reply(url, may_be_private)
        if isinstance(reply, Exception):
            raise reply.with_traceback(None)
        if isinstance(reply, int):
            kind = PassingError if reply in (408, 429) or reply >= 500 else DownloadError
            raise kind(f"The server answered {reply} {HTTPStatus(reply).phrase}.")
        if isinstance(reply, bytes):
            reply = Body(reply, None)
        if isinstance(reply, Body) and len(reply.data) > self._max_bytes:
            raise DownloadError(f"The file is over the limit of {self._max_bytes:,} bytes.")
        return reply
