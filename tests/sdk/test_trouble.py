"""How the client meets a server that fails, with stand-ins on loopback."""

import asyncio
import io

import pytest
from starlette.requests import Request
from starlette.responses import JSONResponse

from airlock_client import AirlockError, AsyncClient, Backend, Client, connection
from devkit.serving import BackgroundServer
from tests.support.receiver import Receiver


@pytest.fixture(autouse=True)
def no_backoff(monkeypatch):
    monkeypatch.setattr(connection, "LONGEST_BACKOFF_SECONDS", 0)


def test_a_retry_keeps_its_idempotency_key_and_asks_for_a_current_token():
    tokens = iter("abc")
    with Receiver() as server, Client(server.url, lambda: next(tokens), attempts=3) as client:
        server.status = 502
        with pytest.raises(AirlockError) as raised:
            client.create_upload("a.txt", 1)
    assert (raised.value.code, raised.value.status) == ("unexpected_response", 502)
    assert [each.headers["authorization"] for each in server.received] == ["Bearer a", "Bearer b", "Bearer c"]
    assert len({each.headers["idempotency-key"] for each in server.received}) == 1


def test_a_server_that_has_gone_is_unreachable_and_its_signed_url_is_not_quoted():
    with Receiver() as server:
        url = server.url
    with Client(url) as client, pytest.raises(AirlockError) as raised:
        client.download(f"{url}/file?sig=secret", io.BytesIO())
    assert (raised.value.code, "secret" in repr(raised.value)) == ("unreachable", False)


@pytest.mark.parametrize("is_async", [False, True])
def test_a_download_that_breaks_off_is_continued_with_no_token(is_async):
    asked, served = [], io.BytesIO()

    async def storage(scope, receive, send):
        if scope["type"] == "http":
            headers = Request(scope).headers
            asked.append((headers.get("range"), headers.get("authorization")))
            status, length, content = (206, b"4", b"half") if "range" in headers else (200, b"8", b"one ")
            await send(
                {"type": "http.response.start", "status": status, "headers": [(b"content-length", length)]}
            )
            await send({"type": "http.response.body", "body": content, "more_body": status == 200})

    async def download(url):
        async with AsyncClient(url, "token") as client:
            return await client.download(url, served)

    with BackgroundServer(storage) as server, Client(server.url, "token") as client:
        count = asyncio.run(download(server.url)) if is_async else client.download(server.url, served)
    assert (count, served.getvalue(), asked) == (8, b"one half", [(None, None), ("bytes=4-", None)])


def test_every_page_is_read_even_an_empty_one():
    pages = {None: ([1], "b"), "b": ([], "c"), "c": ([2, 3], None)}

    async def api(scope, receive, send):
        if scope["type"] == "http":
            items, cursor = pages[Request(scope).query_params.get("cursor")]
            await JSONResponse({"items": items, "next_cursor": cursor})(scope, receive, send)

    async def read(url):
        async with AsyncClient(url) as client:
            return [each async for each in client.list_uploads()]

    with BackgroundServer(api) as server, Client(server.url) as client:
        assert list(client.list_uploads()) == asyncio.run(read(server.url)) == [1, 2, 3]


def test_a_missing_setting_or_user_is_named():
    with pytest.raises(ValueError, match="AUTH_JWT_SECRET"):
        Backend.from_environment({"AIRLOCK_URL": "https://a.example"})
    with pytest.raises(ValueError, match="user's id"):
        Backend("https://a.example", "s" * 32).token(None)
