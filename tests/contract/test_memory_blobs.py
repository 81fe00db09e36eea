"""The in-memory blobs and signer, and the real gateways on Azurite, behave alike."""

import base64
from dataclasses import dataclass
from datetime import timedelta
from io import BytesIO
from typing import Any
from uuid import uuid4

import pytest

from shared.gateways.blobs import BlobChanged, BlobMissing, BlobPath, Blobs
from shared.gateways.signing import UrlSigner
from shared.resources import Container
from shared.timing import Clock
from tests.support.users import http

WHOLE = {"x-ms-blob-type": "BlockBlob"}
HEADERS = {
    "content_type": "image/png",
    "disposition": 'inline; filename="a b.png"',
    "cache_control": "private",
}


@dataclass
class Client:
    """Someone who is given signed URLs."""

    signer: Any
    http: Any
    clock: Clock

    def write_url(self, path, minutes=5):
        return self.signer.write_url(path, self.clock.now() + timedelta(minutes=minutes))

    def read_url(self, path, minutes=5):
        return self.signer.read_url(path, self.clock.now() + timedelta(minutes=minutes), **HEADERS)

    def put(self, url, content=b"new", headers=WHOLE):
        return self.http.put(url, content=content, headers=headers).status_code

    def stage(self, path, **blocks):
        for block_id, content in blocks.items():
            url = f"{self.write_url(path)}&comp=block&blockid={base64.b64encode(block_id.encode()).decode()}"
            assert self.put(url, content, {}) == 201


@pytest.fixture
def blobs(memory, request):
    return memory.blobs if memory else Blobs(request.getfixturevalue("shared_account").blobs)


@pytest.fixture
def client(memory, request):
    if memory:
        return Client(memory.signer, memory.signer, memory.clock)
    return Client(UrlSigner(request.getfixturevalue("shared_account").blobs, Clock()), http, Clock())


@pytest.fixture
def path():
    return BlobPath(Container.INCOMING, uuid4().hex)


@pytest.fixture
def other(path):
    return BlobPath(Container.ORIGINALS, f"{path.name}/generation/original")


def content_of(blobs, path):
    return b"".join(blobs.read(path))


def test_an_absent_blob(blobs, path, other):
    assert (blobs.facts(path), blobs.peek(path, 10)) == (None, None)
    assert (blobs.staged_blocks(path), blobs.under(path)) == ({}, [])
    blobs.delete(path)
    chunks = blobs.read(path)
    for call in (
        lambda: next(chunks),
        lambda: blobs.read_range(path, 0, 1),
        lambda: blobs.copy(path, other),
        lambda: blobs.reset_headers(path, "a/b"),
    ):
        with pytest.raises(BlobMissing):
            call()


def test_bytes_a_stream_and_a_file_are_written_each_under_a_new_etag(blobs, path, tmp_path):
    (file := tmp_path / "file").write_bytes(b"same")
    etags = set()
    for content in (b"same", BytesIO(b"same"), file):
        blobs.write(path, content, "text/plain")
        facts = blobs.facts(path)
        assert (facts.size, facts.is_readable_block_blob, facts.content) == (4, True, None)
        assert content_of(blobs, path) == b"same"
        etags.add(facts.etag)
    assert len(etags) == 3


@pytest.mark.parametrize(("content", "fetched"), [(b"", None), (b"1234", b"1234"), (b"12345", None)])
def test_a_peek_fetches_only_a_whole_blob(blobs, path, content, fetched):
    blobs.write(path, content)
    seen = blobs.peek(path, 4)
    assert (seen.size, seen.etag, seen.content) == (len(content), blobs.facts(path).etag, fetched)
    assert content_of(blobs, path) == content


def test_a_blob_is_written_in_blocks_that_can_be_replaced_and_is_read_in_ranges(blobs, path):
    for block_id, content in {"b": b"345", "a": b"012", "c": b"678"}.items():
        blobs.stage_block(path, block_id, content)
    assert blobs.facts(path) is None
    blobs.write_blocks(path, ["a", "b"])
    blobs.stage_block(path, "a", b"xy")
    assert (blobs.read_range(path, 1, 3), blobs.read_range(path, 4, 100)) == (b"123", b"45")

    blobs.write_blocks(path, ["a", "b"], "video/mp4")
    assert content_of(blobs, path) == b"xy345"
    for call in (lambda: blobs.write_blocks(path, ["c"]), lambda: blobs.read_range(path, 6, 1)):
        with pytest.raises(BlobChanged):
            call()


def test_a_listing_has_the_committed_blobs_of_one_container_in_order(blobs, client, path, other):
    second, first, staged = (BlobPath(path.container, f"{path.name}/{name}") for name in ("b", "a/1", "c"))
    for each in (second, first, path, other):
        blobs.write(each, b"x")
    client.stage(staged, one=b"x")
    assert blobs.under(BlobPath(path.container, f"{path.name}/")) == [first, second]


def test_blocks_are_committed_once_in_the_order_given(blobs, client, path):
    client.stage(path, one=b"first", two=b"22", six=b"unused")
    client.stage(path, one=b"1")
    assert (blobs.staged_blocks(path), blobs.facts(path)) == ({"one": 1, "two": 2, "six": 6}, None)
    assert not blobs.commit_blocks(path, ["one", "ten"])
    assert blobs.commit_blocks(path, ["two", "one"])
    assert (content_of(blobs, path), blobs.staged_blocks(path)) == (b"221", {})
    client.stage(path, one=b"late")
    assert not blobs.commit_blocks(path, ["one"])
    assert (content_of(blobs, path), blobs.staged_blocks(path)) == (b"221", {"one": 4})


@pytest.mark.parametrize("is_committed", [False, True])
def test_a_deletion_takes_the_staged_blocks_too(blobs, client, path, is_committed):
    if is_committed:
        blobs.write(path, b"x")
    client.stage(path, one=b"1")
    blobs.delete(path)
    assert (blobs.facts(path), blobs.staged_blocks(path)) == (None, {})


def test_a_copy_that_is_pinned_to_an_etag_fails_once_the_source_is_replaced(blobs, path, other):
    blobs.write(path, b"judged")
    etag = blobs.facts(path).etag
    blobs.copy(path, other, source_etag=etag)
    blobs.write(path, b"swapped")
    with pytest.raises(BlobChanged):
        blobs.copy(path, other, source_etag=etag)
    assert content_of(blobs, other) == b"judged"
    blobs.copy(path, other)
    assert content_of(blobs, other) == b"swapped"


def test_resetting_the_headers_changes_the_etag_and_keeps_the_bytes(blobs, path):
    blobs.write(path, b"x", "text/html")
    etag = blobs.facts(path).etag
    blobs.reset_headers(path, "text/plain")
    assert blobs.facts(path).etag != etag
    assert content_of(blobs, path) == b"x"


def test_a_write_url_writes_again_and_again_until_it_expires_and_never_reads(blobs, client, path):
    url = client.write_url(path)
    assert [client.put(url, content) for content in (b"first", b"second")] == [201, 201]
    assert client.put(url, headers={}) == 400
    assert client.put(client.write_url(path, minutes=-1)) == client.http.get(url).status_code == 403
    assert content_of(blobs, path) == b"second"


def test_a_read_url_reads_with_its_own_headers_until_it_expires_and_never_writes(blobs, client, path):
    url = client.read_url(path)
    assert client.http.get(url).status_code == 404
    blobs.write(path, b"stored", "text/html")
    assert client.put(url) == client.http.get(client.read_url(path, minutes=-1)).status_code == 403
    answer = client.http.get(url)
    assert (answer.status_code, answer.content) == (200, b"stored")
    sent = [answer.headers[name] for name in ("content-type", "content-disposition", "cache-control")]
    assert sent == list(HEADERS.values())


def test_a_url_is_the_same_each_time_and_holds_only_as_it_was_signed(blobs, client, path):
    expires_at = client.clock.now() + timedelta(minutes=5)
    url = client.signer.write_url(path, expires_at)
    assert url == client.signer.write_url(path, expires_at)
    assert client.put(url.replace(path.name, f"{path.name}0")) == 403
    assert client.http.get(url.replace("sp=w", "sp=r")).status_code == 403
    assert blobs.under(path) == []


def test_a_client_can_make_a_blob_of_another_type(blobs, client, path):
    assert client.put(client.write_url(path), b"", {"x-ms-blob-type": "AppendBlob"}) == 201
    assert not blobs.facts(path).is_readable_block_blob
    assert blobs.peek(path, 10) == blobs.facts(path)
    assert blobs.staged_blocks(path) == {}
    assert not blobs.commit_blocks(path, ["one"])
