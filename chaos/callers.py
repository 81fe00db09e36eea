"""Requests as a patient client makes them: to any host, and again until one answers."""

import asyncio
import json
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Collection, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from random import Random
from typing import Any

from aiohttp import ClientError
from centrifuge import Client, ClientEventHandler  # type: ignore[import-untyped]
from yarl import URL

from chaos.ledger import Event, Json, State
from chaos.rig import Rig
from devkit.tokens import mint_token

PATIENCE_SECONDS = 240
TOKEN_SECONDS = 24 * 3600


class Stuck(Exception):
    """A client cannot go on, and by the contract it should be able to."""


@dataclass(frozen=True)
class Answer:
    status: int
    content: bytes
    location: str | None
    # An earlier try got no answer or a 503, and may have taken effect all the same.
    is_retry: bool

    @property
    def ok(self) -> bool:
        return self.status < 300

    @property
    def json(self) -> Json:
        parsed: Json = json.loads(self.content)
        return parsed


class Caller:
    """With no name, a stranger who has no token."""

    def __init__(
        self,
        rig: Rig,
        name: str = "",
        spaces: Sequence[str] = (),
        roles: Sequence[str] = (),
        moderates: Sequence[str] = (),
    ) -> None:
        self.name, self._rig = name, rig
        self._chance = Random(name)
        token = name and mint_token(rig.settings, name, spaces, roles, TOKEN_SECONDS, moderates)
        self._headers = {"Authorization": f"Bearer {token}"} if token else {}

    async def call(
        self,
        method: str,
        path: str,
        body: Json | None = None,
        *,
        refusals: Collection[int] = (),
        headers: dict[str, str] | None = None,
    ) -> Answer:
        """Raises `Stuck` for an error that is not among the `refusals` that the caller must expect."""

        async def address() -> URL:
            return URL(f"{await self._rig.hosts.url(self._chance)}/api{path}")

        answer = await self._insist(method, address, json=body, headers=self._headers | (headers or {}))
        if answer.status >= 400 and answer.status not in refusals:
            raise Stuck(f"{method} {path} was answered with {answer.status} {answer.content.decode()}")
        if answer.ok and answer.content and "preview_url" in (upload := answer.json):
            self._rig.ledger.answers.add(State(upload["id"], upload["version"], upload["status"]))
        return answer

    async def at_storage(self, method: str, url: str, **options: Any) -> Answer:
        async def address() -> URL:
            return URL(url, encoded=True)

        return await self._insist(method, address, **options)

    @asynccontextmanager
    async def listening(self, spaces: Sequence[str] = ()) -> AsyncIterator[None]:
        """Writes what this user's WebSocket brings into the ledger."""

        async def grant() -> Json:
            return (await self.call("POST", "/realtime/token", {"spaces": list(spaces)})).json

        # A token lasts an hour, and a run on a slow machine can last longer.
        async def new_token() -> str:
            return str((await grant())["token"])

        ear = _Ear(self.name, self._rig)
        client = Client(
            (await grant())["url"], events=ear, get_token=new_token, timeout=60, max_reconnect_delay=1
        )
        await client.connect()
        await client.ready()
        try:
            yield
        finally:
            await client.disconnect()

    async def _insist(self, method: str, address: Callable[[], Awaitable[URL]], **options: Any) -> Answer:
        deadline, is_retry = time.monotonic() + PATIENCE_SECONDS, False
        while True:
            url = await address()
            with suppress(ClientError):
                async with self._rig.session.request(method, url, allow_redirects=False, **options) as reply:
                    if reply.status != 503:
                        return Answer(
                            reply.status, await reply.read(), reply.headers.get("Location"), is_retry
                        )
            if time.monotonic() > deadline:
                raise Stuck(f"{method} {url.path} found no answer in {PATIENCE_SECONDS} s")
            is_retry = True
            await asyncio.sleep(self._chance.uniform(0.1, 1))


class _Ear(ClientEventHandler):  # type: ignore[misc]
    def __init__(self, name: str, rig: Rig) -> None:
        self._name, self._ledger = name, rig.ledger

    async def on_connected(self, ctx: Any) -> None:
        self._ledger.acts["WebSockets connected"] += 1
        self._ledger.listening.add(self._name)

    async def on_publication(self, ctx: Any) -> None:
        event = ctx.pub.data
        self._ledger.events.append(Event(self._name, event["type"], event["audience"], event["data"]))
