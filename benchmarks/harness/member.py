"""The one client that every contender is measured with: HTTP for requests, a WebSocket for verdicts."""

import asyncio
import base64
import hashlib
import time
from collections import defaultdict
from collections.abc import AsyncIterator, Callable, Iterable
from contextlib import asynccontextmanager
from typing import Any

import aiohttp
import jwt
from centrifuge import Client, ClientEventHandler, ServerPublicationContext  # type: ignore[import-untyped]
from yarl import URL

from airlock_client import OUTCOMES, Json
from benchmarks.harness.stack import Server, Stack
from devkit.errors import CommandError
from shared.events import channels

LONGEST_WAIT_SECONDS = 300
# As the browser client and `airlock upload` send them.
PARTS_AT_ONCE = 4


class Member(ClientEventHandler):  # type: ignore[misc]
    def __init__(self, http: aiohttp.ClientSession, host: Server, token: str) -> None:
        self.http = http
        self._host = host
        self._authorization = {"Authorization": f"Bearer {token}"}
        self._verdicts: dict[str, asyncio.Future[tuple[Json, float]]] = defaultdict(asyncio.Future)

    async def call(self, method: str, path: str, server: Server | None = None, **options: Any) -> Json:
        url = (server or self._host).api_url + path
        async with self.http.request(method, url, headers=self._authorization, **options) as response:
            answer: Json = await response.json()
        return answer

    async def send(self, photo: bytes, **fields: object) -> str:
        """Creates an upload and PUTs its bytes. Returns its id, as every way of uploading does."""
        upload = await self._create("photo.jpg", len(photo), **fields)
        await self._put(upload["target"]["url"], photo, upload["target"]["headers"])
        return str(upload["id"])

    async def send_parts(self, size: int, part: Callable[[int, int], bytes], *, md5: bool = True) -> str:
        """`part` gives the bytes at an offset, of a length."""
        upload = await self._create("large.bin", size)
        part_size, missing = upload["parts"]["size"], iter(upload["parts"]["missing"])

        async def send_in_turn() -> None:
            for index in missing:
                content = part(index * part_size, min(part_size, size - index * part_size))
                headers = {"Content-MD5": await asyncio.to_thread(_md5, content)} if md5 else {}
                block = base64.b64encode(b"%06d" % index).decode()
                await self._put(f"{upload['target']['url']}&comp=block&blockid={block}", content, headers)

        await asyncio.gather(*(send_in_turn() for _ in range(PARTS_AT_ONCE)))
        return str(upload["id"])

    async def complete(self, upload_id: str, *, wait: bool = False) -> str:
        await self.call("POST", f"/uploads/{upload_id}/complete", params={"wait": str(wait)})
        return upload_id

    async def by_express(self, photo: bytes, **fields: object) -> str:
        return await self.complete(await self.send(photo, **fields), wait=True)

    async def by_queue(self, photo: bytes) -> str:
        return await self.complete(await self.send(photo))

    async def by_baseline(self, photo: bytes, api: Server | None = None) -> str:
        return str((await self.call("POST", "/uploads", api, data=aiohttp.BytesPayload(photo)))["id"])

    async def hears(
        self, upload_id: str, status: str = "approved", seconds: float = LONGEST_WAIT_SECONDS
    ) -> float:
        """When the verdict came over the WebSocket, by `time.perf_counter`."""
        try:
            upload, heard_at = await asyncio.wait_for(self._verdicts[upload_id], seconds)
        except TimeoutError:
            raise CommandError(f"No verdict came within {seconds:.0f} seconds.") from None
        if upload["status"] != status:
            raise CommandError(f"An upload ended as {upload['status']}, not {status}: {upload.get('error')}")
        return heard_at

    async def on_publication(self, context: ServerPublicationContext) -> None:
        upload = context.pub.data["data"]
        if upload.get("status") in OUTCOMES and not (verdict := self._verdicts[upload["id"]]).done():
            verdict.set_result((upload, time.perf_counter()))

    async def _create(self, name: str, size: int, **fields: object) -> Json:
        return await self.call("POST", "/uploads", json={"name": name, "size": size, **fields})

    async def _put(self, url: str, content: bytes, headers: dict[str, str]) -> None:
        async with self.http.put(
            URL(url, encoded=True), data=content, headers=headers, raise_for_status=False
        ) as response:
            # aiohttp's own error would quote the signature.
            if not response.ok:
                raise CommandError(f"Blob Storage answered a PUT with {response.status}.")


@asynccontextmanager
async def signed_in(
    stack: Stack, host: Server, sub: str = "member", spaces: Iterable[str] = (), roles: Iterable[str] = ()
) -> AsyncIterator[Member]:
    """The WebSocket must answer pings, so start servers before this, not inside it."""
    timeout = aiohttp.ClientTimeout(total=LONGEST_WAIT_SECONDS)
    async with aiohttp.ClientSession(raise_for_status=True, timeout=timeout) as http:
        member = Member(http, host, stack.token(sub, spaces, roles))
        # Made here, since the baseline has no route that gives one.
        claims = {"sub": sub, "channels": channels.subscriptions(sub, (), (), is_site_moderator=False)}
        token = jwt.encode(claims, stack.info.settings["CENTRIFUGO_TOKEN_SECRET"])
        socket = Client(stack.info.settings["CENTRIFUGO_WS_URL"], events=member, token=token)
        await socket.connect()
        try:
            await socket.ready()
            yield member
        finally:
            await socket.disconnect()


def _md5(content: bytes) -> str:
    return base64.b64encode(hashlib.md5(content, usedforsecurity=False).digest()).decode()
