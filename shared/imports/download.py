"""Downloads one file: follows redirects, retries what may pass, and waits its turn for every request."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext

from shared.gateways.origin import Body, DownloadError, Origins, PassingError, Redirect
from shared.imports.sources import is_inside, resolve
from shared.timing import Clock

RETRY_DELAYS = (0.3, 1.0, 3.0)
MAX_REDIRECTS = 5

# Waits until one request may start, and lasts as long as that request.
Turn = Callable[[], AbstractContextManager[None]]


class Downloader:
    def __init__(self, origins: Origins, turn: Turn, seconds: float, clock: Clock) -> None:
        self._origins, self._clock = origins, clock
        self._turn = turn
        self._seconds = seconds

    def download(self, url: str, trusted_root: str | None, share: Turn = nullcontext) -> Body:
        """Download a file or raise `DownloadError`. Only addresses inside `trusted_root` may be private."""
        spent: list[float] = []
        for delay in RETRY_DELAYS:
            try:
                return self._follow(url, trusted_root, share, spent)
            except PassingError:
                self._clock.sleep(delay)
        try:
            return self._follow(url, trusted_root, share, spent)
        except PassingError as error:
            raise DownloadError(f"{error} It was tried {len(RETRY_DELAYS) + 1} times.") from None

    def _follow(self, url: str, trusted_root: str | None, share: Turn, spent: list[float]) -> Body:
        for _ in range(MAX_REDIRECTS + 1):
            if trusted_root and not is_inside(url, trusted_root):
                trusted_root = None  # For good: a stranger's redirect must not lead back in.
            with share():
                reply = self._request(url, trusted_root is not None, spent)
            if isinstance(reply, Body):
                return reply
            if (target := resolve(url, reply.location)) is None:
                raise DownloadError("The server redirected to a malformed address.")
            url = target.partition("#")[0]
        raise DownloadError(f"The server redirected more than {MAX_REDIRECTS} times.")

    def _request(self, url: str, may_be_private: bool, spent: list[float]) -> Body | Redirect:
        """Make one request. The deadline covers all requests for one file, but not the waits between them."""
        with self._turn():
            started = self._clock.monotonic()
            try:
                return self._origins.get(
                    url, may_be_private=may_be_private, seconds=self._seconds - sum(spent)
                )
            except TimeoutError:
                raise DownloadError(f"The download did not end within {self._seconds:g} s.") from None
            finally:
                spent.append(self._clock.monotonic() - started)
