"""No body is parsed for a caller who may not send it, and its limit holds however it arrives."""

import asyncio
import json
import re

import httpx
import pytest

from shared.api.app import LARGEST_BODY_BYTES, create_api
from shared.settings import MIB
from tests.support.users import Caller, User, body, problem

JSON = {"Content-Type": "application/json"}
UNAUTHORIZED, FORBIDDEN, TOO_LARGE = (401, "unauthorized"), (403, "forbidden"), (413, "too_large")
# Parsing this would end in a 422.
BROKEN = b"[[],[],"


def routes_with_a_body():
    paths = create_api().openapi()["paths"]
    return [
        (method.upper(), re.sub(r"\{\w+\}", "x", path).removeprefix("/api"))
        for path, methods in paths.items()
        for method, operation in methods.items()
        if "requestBody" in operation
    ]


def new_upload(length):
    return json.dumps({"name": "a", "size": 1}).encode().ljust(length)


def in_chunks(content):
    return (content[start : start + 4096] for start in range(0, len(content), 4096))


def test_no_route_parses_a_body_without_a_valid_token(app):
    routes = routes_with_a_body()
    assert ("PUT", "/documents/x") in routes
    for caller in (Caller(app), Caller(app, "not.a.token")):
        for method, path in routes:
            assert problem(caller.request(method, path, JSON, content=BROKEN)) == UNAUTHORIZED, path


def test_a_documents_body_is_parsed_only_for_an_importer(app, owner):
    importer = User(app, roles=["importer"])
    for method, path in [route for route in routes_with_a_body() if route[1].startswith("/documents/")]:
        assert problem(owner.request(method, path, JSON, content=BROKEN)) == FORBIDDEN
        assert problem(importer.request(method, path, JSON, content=BROKEN)) == (422, "invalid_request")


@pytest.mark.parametrize("sent", [bytes, in_chunks])
def test_a_large_document_from_a_stranger_is_refused_unparsed(app, owner, sent):
    content = b"[" + b"[]," * (7 * MIB)
    assert problem(Caller(app).request("PUT", "/documents/x", JSON, content=sent(content))) == UNAUTHORIZED
    assert problem(owner.request("PUT", "/documents/x", JSON, content=sent(content))) == FORBIDDEN


@pytest.mark.parametrize("sent", [bytes, in_chunks])
def test_the_limit_is_exact(owner, sent):
    def create(length):
        return owner.request("POST", "/uploads", JSON, content=sent(new_upload(length)))

    assert body(create(LARGEST_BODY_BYTES), 201)["name"] == "a"
    assert problem(create(LARGEST_BODY_BYTES + 1)) == TOO_LARGE


def test_a_body_in_several_asgi_messages_is_read_no_further_than_it_may_go(owner):
    """The Functions host hands a body over in one message, so this calls the API as a web server would."""

    async def create(content, headers):
        chunks = in_chunks(content)

        async def messages():
            for chunk in chunks:
                yield chunk

        async with httpx.AsyncClient(transport=httpx.ASGITransport(create_api())) as client:
            response = await client.post("http://api/api/uploads", content=messages(), headers=JSON | headers)
        return response.status_code, len(content) - sum(map(len, chunks))

    assert asyncio.run(create(new_upload(LARGEST_BODY_BYTES), owner.headers)) == (201, LARGEST_BODY_BYTES)
    assert asyncio.run(create(new_upload(MIB), owner.headers)) == (413, LARGEST_BODY_BYTES + 4096)
    assert asyncio.run(create(new_upload(MIB), {})) == (401, 4096)
