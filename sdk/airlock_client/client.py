"""The blocking client. It has the calls of `AsyncClient`, and runs each to its end on the caller's thread."""

from collections.abc import Callable, Coroutine
from functools import wraps
from typing import Any, Concatenate, ParamSpec, Self, TypeVar

from airlock_client.async_client import AsyncClient
from airlock_client.connection import DEFAULT_ATTEMPTS, DEFAULT_TIMEOUT_SECONDS, RateLimitHandler, Token
from airlock_client.pages import AsyncPages, Pages
from airlock_client.transport import BlockingTransport, run_blocking

P = ParamSpec("P")
T = TypeVar("T")


def _blocking(
    call: Callable[Concatenate[AsyncClient, P], Coroutine[Any, Any, T]],
) -> Callable[Concatenate["Client", P], T]:
    @wraps(call)
    def run(client: "Client", /, *args: P.args, **kwargs: P.kwargs) -> T:
        return run_blocking(call(client._calls, *args, **kwargs))

    return run


def _paged(
    call: Callable[Concatenate[AsyncClient, P], AsyncPages[T]],
) -> Callable[Concatenate["Client", P], Pages[T]]:
    @wraps(call)
    def run(client: "Client", /, *args: P.args, **kwargs: P.kwargs) -> Pages[T]:
        return Pages(call(client._calls, *args, **kwargs))

    return run


class Client:
    """Calls the API as one caller, with the arguments of `AsyncClient`. Threads may share it."""

    def __init__(
        self,
        url: str,
        token: Token = None,
        *,
        attempts: int = DEFAULT_ATTEMPTS,
        timeout: float = DEFAULT_TIMEOUT_SECONDS,
        on_rate_limit: RateLimitHandler | None = None,
        transport: BlockingTransport | None = None,
    ) -> None:
        self._own_transport = None if transport else BlockingTransport()
        self._calls = AsyncClient(
            url,
            token,
            attempts=attempts,
            timeout=timeout,
            on_rate_limit=on_rate_limit,
            transport=transport or self._own_transport,
        )
        self.api_url = self._calls.api_url

    def close(self) -> None:
        """Close the connections, unless they belong to a back end."""
        if self._own_transport:
            run_blocking(self._own_transport.close())

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    request = _blocking(AsyncClient.request)

    upload = _blocking(AsyncClient.upload)
    create_upload = _blocking(AsyncClient.create_upload)
    send_parts = _blocking(AsyncClient.send_parts)
    send_whole = _blocking(AsyncClient.send_whole)
    complete = _blocking(AsyncClient.complete)
    wait_for_outcome = _blocking(AsyncClient.wait_for_outcome)
    pause = _blocking(AsyncClient.pause)
    resume = _blocking(AsyncClient.resume)

    get_upload = _blocking(AsyncClient.get_upload)
    get_uploads = _blocking(AsyncClient.get_uploads)
    list_uploads = _paged(AsyncClient.list_uploads)
    check_attachment = _blocking(AsyncClient.check_attachment)
    read_url = _blocking(AsyncClient.read_url)
    download = _blocking(AsyncClient.download)
    share = _blocking(AsyncClient.share)
    forward = _blocking(AsyncClient.forward)
    delete_upload = _blocking(AsyncClient.delete_upload)
    limits = _blocking(AsyncClient.limits)
    realtime_token = _blocking(AsyncClient.realtime_token)

    report = _blocking(AsyncClient.report)
    appeal = _blocking(AsyncClient.appeal)
    list_reviews = _paged(AsyncClient.list_reviews)
    decide = _blocking(AsyncClient.decide)
    list_history = _paged(AsyncClient.list_history)
    list_blocklist = _paged(AsyncClient.list_blocklist)
    add_hashes = _blocking(AsyncClient.add_hashes)
    get_hashes = _blocking(AsyncClient.get_hashes)
    unblock = _blocking(AsyncClient.unblock)
    get_words = _blocking(AsyncClient.get_words)
    set_words = _blocking(AsyncClient.set_words)
    check_text = _blocking(AsyncClient.check_text)
    get_policy = _blocking(AsyncClient.get_policy)
    set_policy = _blocking(AsyncClient.set_policy)
    delete_policy = _blocking(AsyncClient.delete_policy)

    get_account = _blocking(AsyncClient.get_account)
    suspend = _blocking(AsyncClient.suspend)
    lift_suspension = _blocking(AsyncClient.lift_suspension)
    place_hold = _blocking(AsyncClient.place_hold)
    lift_hold = _blocking(AsyncClient.lift_hold)
    list_originals = _paged(AsyncClient.list_originals)

    get_job = _blocking(AsyncClient.get_job)
    rescan = _blocking(AsyncClient.rescan)
    take_down = _blocking(AsyncClient.take_down)
    undo_takedown = _blocking(AsyncClient.undo_takedown)
    list_takedowns = _paged(AsyncClient.list_takedowns)

    put_document = _blocking(AsyncClient.put_document)
    dry_run_document = _blocking(AsyncClient.dry_run_document)
    offer_document_files = _blocking(AsyncClient.offer_document_files)
    get_document = _blocking(AsyncClient.get_document)
    wait_for_document = _blocking(AsyncClient.wait_for_document)
    list_documents = _paged(AsyncClient.list_documents)
    retry_document = _blocking(AsyncClient.retry_document)
    delete_document = _blocking(AsyncClient.delete_document)

    erase = _blocking(AsyncClient.erase)
    get_erasure = _blocking(AsyncClient.get_erasure)
    retry_upload = _blocking(AsyncClient.retry_upload)
    stats = _blocking(AsyncClient.stats)
    sandbox = _blocking(AsyncClient.sandbox)
    usage = _blocking(AsyncClient.usage)
    top_storage = _blocking(AsyncClient.top_storage)
