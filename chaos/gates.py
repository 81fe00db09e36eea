"""Loopback proxies between the app and what it depends on. Faults in the network are made here."""

import asyncio
import base64
import json
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from random import Random

from aiohttp import ClientError, ClientSession, web
from multidict import CIMultiDict
from yarl import URL

from chaos.ledger import Ledger, Seen
from chaos.specimens import mark_of
from devkit.serving import KEEP_ALIVE_SECONDS, bind, local_url

LONGEST_DELAY_SECONDS = 1.5
LATEST_DUPLICATE_SECONDS = 15
# Half of a host's polls go to poison queues, which are nearly always empty. Slow answers make them fewer.
POISON_POLL_SECONDS = 10
REVIEW_SEVERITY = 4

_OF_ONE_CONNECTION = ("Connection", "Keep-Alive", "Transfer-Encoding")
_MESSAGE_ACCEPTED = (
    "<QueueMessagesList><QueueMessage><MessageId>dropped</MessageId><PopReceipt>none</PopReceipt>"
    "</QueueMessage></QueueMessagesList>"
)


@dataclass(frozen=True)
class Odds:
    """The share of requests, or of queue messages, that meets each fault."""

    lost_request: float = 0
    lost_answer: float = 0
    delay: float = 0
    dropped_message: float = 0
    duplicated_message: float = 0


@asynccontextmanager
async def serving(handle: Callable[[web.BaseRequest], Awaitable[web.StreamResponse]]) -> AsyncIterator[int]:
    """Answers every request on a free loopback port, which it yields."""
    server = web.Server(handle, access_log=None, keepalive_timeout=KEEP_ALIVE_SECONDS)
    runner = web.ServerRunner(server, shutdown_timeout=1)
    await runner.setup()
    with bind(0) as listening:
        port = listening.getsockname()[1]
        await web.SockSite(runner, listening).start()
        try:
            yield port
        finally:
            await runner.cleanup()


class Gate:
    """Passes requests on to one loopback port. While it is `shut`, it breaks every connection."""

    def __init__(self, port: int, session: ClientSession, ledger: Ledger, chance: Random) -> None:
        self.shut = False
        self.odds = Odds()
        # Requests that got 200 from behind the gate, and requests that it took and never passed on.
        self.answered = self.swallowed = 0
        self._upstream = local_url(port)
        self._session, self._ledger, self._chance = session, ledger, chance
        self._writes_under_way = 0
        self._last_write_at = time.monotonic()

    def quiet_seconds(self) -> float:
        """How long only reads have passed. An idle host still polls."""
        return 0 if self._writes_under_way else time.monotonic() - self._last_write_at

    async def handle(self, request: web.BaseRequest) -> web.Response:
        with suppress(ClientError, ConnectionError):
            body = await request.content.read()
            if self._meets(self.odds.delay, "requests delayed"):
                await asyncio.sleep(self._chance.uniform(0, LONGEST_DELAY_SECONDS))
            if self.shut or self._meets(self.odds.lost_request, "requests lost"):
                self.swallowed += 1
            else:
                answer = await self._pass_on(request, body)
                self.answered += answer.status == 200
                if not (self.shut or self._meets(self.odds.lost_answer, "answers lost after the act")):
                    self._witness(body, answer)
                    return answer
        if request.transport:
            request.transport.abort()
        return web.Response()

    def _witness(self, body: bytes, answer: web.Response) -> None:
        """For subclasses: sees each answer that is handed back."""

    async def _pass_on(self, request: web.BaseRequest, body: bytes) -> web.Response:
        is_write = request.method not in ("GET", "HEAD")
        self._writes_under_way += is_write
        try:
            # The address and the headers are signed, so they must arrive as they were sent.
            async with self._session.request(
                request.method,
                URL(self._upstream + request.raw_path, encoded=True),
                data=body or None,
                headers=request.headers,
                skip_auto_headers=("Accept", "Accept-Encoding", "Content-Type"),
                auto_decompress=False,
                allow_redirects=False,
            ) as reply:
                headers = CIMultiDict(reply.headers)
                for name in _OF_ONE_CONNECTION:
                    headers.popall(name, None)
                return web.Response(status=reply.status, headers=headers, body=await reply.read() or None)
        finally:
            if is_write:
                self._writes_under_way -= 1
                self._last_write_at = time.monotonic()

    def _meets(self, odds: float, fault: str) -> bool:
        if met := self._chance.random() < odds:
            self._ledger.faults[fault] += 1
        return met


class QueueGate(Gate):
    """Also drops and duplicates messages. The local host's blob events are messages too."""

    def __init__(self, port: int, session: ClientSession, ledger: Ledger, chance: Random) -> None:
        super().__init__(port, session, ledger, chance)
        self.late_duplicates: list[asyncio.Task[None]] = []
        # Once set, the duplicates and the polls that are held back are sent at once.
        self.hurry = asyncio.Event()

    async def _pass_on(self, request: web.BaseRequest, body: bytes) -> web.Response:
        if request.method == "GET" and request.path.endswith("-poison/messages"):
            await self._hold_back(POISON_POLL_SECONDS)
        if request.method == "POST":
            kind = "blob events" if "blobtrigger" in request.path else "messages"
            if self._meets(self.odds.dropped_message, f"{kind} dropped"):
                return web.Response(status=201, text=_MESSAGE_ACCEPTED, content_type="application/xml")
            if self._meets(self.odds.duplicated_message, f"{kind} duplicated"):
                self.late_duplicates.append(asyncio.create_task(self._send_again(request, body)))
        return await super()._pass_on(request, body)

    async def _send_again(self, request: web.BaseRequest, body: bytes) -> None:
        # Half race their original, and half come when its work is long done.
        await self._hold_back(self._chance.choice((0, self._chance.uniform(0, LATEST_DUPLICATE_SECONDS))))
        # Storage may be restarting.
        with suppress(ClientError):
            await super()._pass_on(request, body)

    async def _hold_back(self, seconds: float) -> None:
        with suppress(TimeoutError):
            await asyncio.wait_for(self.hurry.wait(), seconds)


class ContentSafetyGate(Gate):
    """Also notes what was passed. The emulator's own log does not tell whether an answer arrived whole."""

    def __init__(self, port: int, session: ClientSession, ledger: Ledger, chance: Random) -> None:
        super().__init__(port, session, ledger, chance)
        # By mark: what is done, once, while the app waits for that file's scores.
        self.while_judging: dict[str, Callable[[], Awaitable[None]]] = {}

    async def _pass_on(self, request: web.BaseRequest, body: bytes) -> web.Response:
        if act := self.while_judging.pop(_mark_of_view(body), None):
            try:
                await act()
            except Exception as error:
                # Raised here, it would pass for one more fault of Content Safety.
                self._ledger.surprises.append(repr(error))
        return await super()._pass_on(request, body)

    def _witness(self, body: bytes, answer: web.Response) -> None:
        if answer.status != 200 or not isinstance(answer.body, bytes):
            return
        scores = [each.get("severity") for each in json.loads(answer.body).get("categoriesAnalysis", ())]
        if len(scores) == 4 and all(score is not None and score < REVIEW_SEVERITY for score in scores):
            self._ledger.passed.append(Seen(_mark_of_view(body)))


def _mark_of_view(request_body: bytes) -> str:
    asked = json.loads(request_body)
    return mark_of(asked["text"].encode() if "text" in asked else base64.b64decode(asked["image"]["content"]))
