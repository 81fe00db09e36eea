"""Blobs that Azure will not read and Azurite will. A proxy gives Azure's answers."""

import re

import httpx
import pytest
from starlette.requests import Request
from starlette.responses import Response

from devkit.serving import BackgroundServer
from shared.pipeline.intake import IN_MEMORY_BYTES
from tests.support.users import User, put_blob
from tests.support.waiting import wait_for

# By the header with which the test makes such a blob: the methods that Azure refuses, and its error code.
REFUSALS = {
    "x-ms-encryption-key": (("GET", "HEAD"), "BlobUsesCustomerSpecifiedEncryption"),
    "x-ms-rehydrate-priority": (("GET",), "BlobBeingRehydrated"),
}


@pytest.fixture
def app(start_app, storage):
    azurite, marked = re.search(r"BlobEndpoint=(http://[^/]+)", storage)[1], {}

    async def proxy(scope, receive, send):
        if scope["type"] != "http":
            return
        request, path = Request(scope, receive), scope["path"]
        headers = dict(request.headers)
        for header in REFUSALS.keys() & headers.keys():
            marked[path] = REFUSALS[header]
            del headers[header]
        methods, code = marked.get(path, ((), ""))
        url = f"{azurite}{scope['raw_path'].decode()}?{scope['query_string'].decode()}"
        async with httpx.AsyncClient(verify=False, trust_env=False) as client:
            real = await client.request(request.method, url, headers=headers, content=await request.body())
        answer = Response(real.content, real.status_code, real.headers)
        if real.is_success and request.method in methods:
            answer = Response(status_code=409, headers={"x-ms-error-code": code})
        elif real.is_success and code and request.method == "HEAD":
            answer.headers["x-ms-access-tier"] = "Archive"
        await answer(scope, receive, send)

    with BackgroundServer(proxy) as server:
        running = start_app(
            disable=["blob_arrived"], AzureWebJobsStorage=storage.replace(azurite, server.url)
        )
        yield running
        running.stop()


@pytest.mark.parametrize("header", REFUSALS)
def test_such_a_blob_fails_at_once_and_is_removed(app, backstage, header):
    user = User(app)
    for size, is_awaited in ((10, True), (IN_MEMORY_BYTES + 1, False)):
        upload = user.create(size)
        put_blob(upload["target"], bytes(size), **{header: "sample"})

        assert user.outcome(user.complete(upload, wait=is_awaited))["error"]["code"] == "invalid_blob"
    wait_for(lambda: not backstage.blobs("incoming"))
