"""No body is parsed for a caller who may not send it, and its limit holds however it arrives."""

import asyncio
import json
import re

import httpx
import pytest

from airlock_client import ApiError, Client
from airlock_client.calls import documents as client_calls
from devkit.host.config import BODY_LIMIT_SETTING, DEFAULT_BODY_LIMIT
from shared.api import large_bodies
from shared.api.app import create_api
from shared.api.large_bodies import LARGEST_BODY_BYTES, LARGEST_DOCUMENT_BODY_BYTES
from shared.formats.sandbox import memory, pool
from shared.imports.documents import Documents
from shared.imports.manifest import MAX_EMBEDDED_BYTES, MAX_MARKDOWN_BYTES
from shared.settings import MIB
from tests.support import CHECKOUT
from tests.support.users import Caller, User, body, problem
from tests.support.waiting import wait_for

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


def test_airlocks_limit_holds_the_largest_document_and_is_below_the_hosts():
    settings = (CHECKOUT / "infra/modules/app-settings.bicep").read_text()
    [deployed] = re.findall(rf"{BODY_LIMIT_SETTING}: '(\d+)'", settings)
    largest_document = MAX_MARKDOWN_BYTES + MAX_EMBEDDED_BYTES * 4 // 3

    assert largest_document < LARGEST_DOCUMENT_BODY_BYTES < int(deployed) == DEFAULT_BODY_LIMIT
    assert client_calls.LARGEST_BODY_BYTES == LARGEST_DOCUMENT_BODY_BYTES


def test_the_client_names_the_limit_and_sends_nothing(monkeypatch):
    monkeypatch.setattr(client_calls, "LARGEST_BODY_BYTES", 40)
    monkeypatch.setattr(client_calls.DocumentCalls, "request", lambda *_, **__: pytest.fail("It was sent"))
    with Client("https://airlock.invalid", "token") as client:
        for call in (client.put_document, client.dry_run_document):
            with pytest.raises(ApiError, match=r"has 45 bytes as JSON, and the limit is 40.*too_large"):
                call("post", "猫" * 10)


def test_large_documents_take_turns_or_get_503_and_small_ones_do_not_wait(app, gate, meanwhile, monkeypatch):
    monkeypatch.setattr(large_bodies, "LARGEST_DOCUMENT_BODY_BYTES", 3 * LARGEST_BODY_BYTES // 2)
    importer, text, waiting = User(app, roles=["importer"]), "a" * LARGEST_BODY_BYTES + "b", []
    wait = large_bodies.Turns._wait

    def noting_the_line(turns, body_bytes):
        waiting.append(turns.waiting)
        return wait(turns, body_bytes)

    def put(key, markdown=text):
        return importer.put(f"/documents/{key}", {"markdown": markdown, "visibility": "public"})

    monkeypatch.setattr(large_bodies.Turns, "_wait", noting_the_line)
    body(put("stored"))
    at_work = gate(Documents, "put")
    first = meanwhile(put, "first")
    at_work.wait_until_reached()
    second, reading = meanwhile(put, "second"), meanwhile(importer.get, "/documents/stored")
    wait_for(lambda: waiting and len(waiting[0]) == 2)

    refused = put("third")
    assert (problem(refused), refused.headers["retry-after"]) == ((503, "unavailable"), "5")
    assert body(put("small", "Hello")) == body(importer.get("/documents/small"))
    monkeypatch.setattr(large_bodies, "PATIENCE_SECONDS", 0)
    assert problem(importer.get("/documents/stored")) == (503, "unavailable")
    assert not (second.done() or reading.done())

    at_work.open()
    assert [body(each.result())["markdown"] for each in (first, second, reading)] == [text] * 3
    assert body(put("third"))["markdown"] == text


def test_a_large_document_gets_503_while_a_file_has_borrowed_its_memory(app, monkeypatch):
    monkeypatch.setattr(pool, "LONGEST_WAIT_FOR_A_SLOT_SECONDS", 0)
    importer = User(app, roles=["importer"])
    small, large = (
        {"markdown": "word " * count, "visibility": "private"} for count in (1, LARGEST_BODY_BYTES // 4)
    )
    with memory.instance_memory().request_bodies.reserve(memory.REQUEST_BODY_MEMORY, "a job", lambda: None):
        assert problem(importer.put("/documents/post", large)) == (503, "unavailable")
        assert importer.put("/documents/post", small).is_success
    assert importer.put("/documents/post", large).is_success
