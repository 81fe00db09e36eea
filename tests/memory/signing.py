"""Signed URLs, and storage's answers to whoever holds one."""

import base64
import hashlib
from collections.abc import Mapping
from datetime import datetime
from functools import lru_cache
from urllib.parse import parse_qsl, urlencode

from httpx import Response

from shared.gateways.blobs import BlobPath
from shared.resources import Container
from shared.timing import Clock
from tests.memory.blobs import MemoryBlobs
from tests.memory.calls import Calls, MemoryGateway, hooked

ACCOUNT_URL = "https://storage.invalid/"
_HEADERS_BY_PARAMETER = {"rsct": "content-type", "rscd": "content-disposition", "rscc": "cache-control"}
_SIGNED_PARAMETERS = ("sp", "se", *_HEADERS_BY_PARAMETER)


class MemorySigner(MemoryGateway):
    """`get` and `put` are called like those of an `httpx.Client`."""

    def __init__(self, calls: Calls, blobs: MemoryBlobs, clock: Clock) -> None:
        super().__init__("signer", calls)
        self._blobs, self._clock = blobs, clock

    @hooked
    def write_url(self, path: BlobPath, expires_at: datetime) -> str:
        return _signed(path, expires_at, sp="w")

    @hooked
    def read_url(
        self, path: BlobPath, expires_at: datetime, *, content_type: str, disposition: str, cache_control: str
    ) -> str:
        return _signed(path, expires_at, sp="r", rsct=content_type, rscd=disposition, rscc=cache_control)

    def get(self, url: str) -> Response:
        path, query = _parsed(url)
        if not self._allows(path, query, "r"):
            return Response(403)
        if (blob := self._blobs.committed.get(path)) is None:
            return Response(404)
        headers = {header: query[parameter] for parameter, header in _HEADERS_BY_PARAMETER.items()}
        return Response(200, headers=headers, content=blob.content)

    def put(self, url: str, *, content: bytes = b"", headers: Mapping[str, str] | None = None) -> Response:
        """Put a whole blob, or one block if the URL has `&comp=block&blockid=` and the id in base64."""
        path, query = _parsed(url)
        given = {name.lower(): value for name, value in (headers or {}).items()}
        if not self._allows(path, query, "w"):
            return Response(403)
        if query.get("comp") == "block":
            self._blobs.stage(path, base64.b64decode(query["blockid"]).decode(), content)
        elif blob_type := given.get("x-ms-blob-type"):
            self._blobs.put(path, content, given.get("content-type"), is_block_blob=blob_type == "BlockBlob")
        else:
            return Response(400)
        return Response(201)

    def _allows(self, path: BlobPath, query: Mapping[str, str], permission: str) -> bool:
        return (
            query.get("sig") == _signature(path, query)
            and query["sp"] == permission
            and self._clock.now().timestamp() <= int(query["se"])
        )


def _signed(path: BlobPath, expires_at: datetime, **parameters: str) -> str:
    return _address(path, se=str(int(expires_at.timestamp())), **parameters)


@lru_cache(1024)
def _address(path: BlobPath, **query: str) -> str:
    return f"{ACCOUNT_URL}{path.container}/{path.name}?{urlencode(query)}&sig={_signature(path, query)}"


def _signature(path: BlobPath, query: Mapping[str, str]) -> str:
    signed = [path.container, path.name, *(query.get(name, "") for name in _SIGNED_PARAMETERS)]
    return hashlib.sha256("\n".join(signed).encode()).hexdigest()[:16]


@lru_cache(1024)
def _parsed(url: str) -> tuple[BlobPath, dict[str, str]]:
    address, _, query = url.removeprefix(ACCOUNT_URL).partition("?")
    container, _, name = address.partition("/")
    return BlobPath(Container(container), name), dict(parse_qsl(query, keep_blank_values=True))
