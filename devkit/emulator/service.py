"""The emulator's state, and the course of one call. All of it runs on one event loop."""

import asyncio
import math
import time
from collections import deque
from collections.abc import Awaitable, Callable
from typing import Any

from devkit.cards import CATEGORIES
from devkit.emulator import speech
from devkit.emulator.analysis import Analysis, ServiceError, analyze_image, analyze_text, wire_name
from devkit.emulator.script import Behaviour, Call, Counts, Fault, Kind

CALLS_REMEMBERED = 10_000
ERROR_CODES = {400: "InvalidRequestBody", 404: "ResourceNotFound", 429: "TooManyRequests", 503: "ServerBusy"}

# It takes the call, any fault that is to spoil the reply, and the number of the call.
_MakeReply = Callable[[Call, Fault | None, int], Awaitable[dict[str, Any]]]


class Service:
    def __init__(self, behaviour: Behaviour) -> None:
        self.behaviour = behaviour
        self.faults: deque[Fault] = deque()
        self.calls: deque[Call] = deque(maxlen=CALLS_REMEMBERED)
        self.counts = Counts()
        self._admitted: deque[float] = deque()
        self._released = asyncio.Event()
        self._faults_cleared = asyncio.Event()

    def configure(self, changes: Behaviour) -> None:
        self.behaviour = self.behaviour.model_copy(update=changes.model_dump(exclude_unset=True))
        if not self.behaviour.holding:
            self._released.set()
            self._released = asyncio.Event()

    def clear_faults(self) -> None:
        self.faults.clear()
        self._faults_cleared.set()
        self._faults_cleared = asyncio.Event()

    async def analyze(self, kind: Kind, body: bytes) -> dict[str, Any]:
        async def reply(call: Call, fault: Fault | None, turn: int) -> dict[str, Any]:
            if kind == "image":
                analysis = await asyncio.to_thread(analyze_image, body)
            else:
                analysis = analyze_text(body, self.behaviour.blocklists)
            call.size, call.text, call.severities = analysis.size, analysis.text, analysis.severities
            rotated = [CATEGORIES[(turn + n) % len(CATEGORIES)] for n in range(len(CATEGORIES))]
            return _reply(kind, analysis, [*(self.behaviour.category_order or ()), *rotated], fault)

        return await self._counted(Call(kind=kind, received_at=time.time()), reply)

    async def transcribe(self, body: bytes, content_type: str) -> dict[str, Any]:
        async def reply(call: Call, fault: Fault | None, _: int) -> dict[str, Any]:
            call.text = await asyncio.to_thread(speech.transcribe, body, content_type)
            return {} if fault else {"combinedPhrases": [{"text": call.text}]}

        return await self._counted(Call(kind="speech", received_at=time.time()), reply)

    async def _counted(self, call: Call, make_reply: _MakeReply) -> dict[str, Any]:
        self.calls.append(call)
        self.counts.received += 1
        self.counts.waiting += 1
        self.counts.most_at_once = max(self.counts.most_at_once, self.counts.waiting)
        try:
            reply = await self._answer(call, make_reply)
        except ServiceError as error:
            call.status = error.status
            self.counts.throttled += error.status == 429
            raise
        finally:
            self.counts.waiting -= 1
        call.status = 200
        self.counts.paid += 1
        return reply

    async def _answer(self, call: Call, make_reply: _MakeReply) -> dict[str, Any]:
        self._admit()
        due = time.monotonic() + self.behaviour.latency_seconds
        turn = self.counts.received
        if self.behaviour.holding:
            await self._released.wait()
        fault = self._next_fault()
        if fault and fault.kind == "hang":
            await self._faults_cleared.wait()
            raise ServiceError(504, "InternalError", "The call hung, as scripted.")
        if fault and fault.kind == "status":
            code = ERROR_CODES.get(fault.status, "InternalError")
            raise ServiceError(fault.status, code, "The call failed, as scripted.", fault.retry_after)
        reply = await make_reply(call, fault, turn)
        await asyncio.sleep(due - time.monotonic())
        return reply

    def _admit(self) -> None:
        if (rate := self.behaviour.rate_limit) is None:
            return
        allowed = math.ceil(rate)
        window, now = allowed / rate, time.monotonic()
        while self._admitted and self._admitted[0] <= now - window:
            self._admitted.popleft()
        if len(self._admitted) >= allowed:
            wait = math.ceil(self._admitted[0] + window - now)
            raise ServiceError(429, "TooManyRequests", f"The limit is {rate:g} requests a second.", wait)
        self._admitted.append(now)

    def _next_fault(self) -> Fault | None:
        if not self.faults:
            return None
        fault = self.faults[0]
        if fault.times == 1:
            self.faults.popleft()
        elif fault.times:
            fault.times -= 1
        return fault


def _reply(kind: Kind, analysis: Analysis, order: list[str], fault: Fault | None) -> dict[str, Any]:
    entries = {
        category: {"category": wire_name(category), "severity": analysis.severities[category]}
        for category in sorted(analysis.severities, key=order.index)
    }
    match fault:
        case Fault(kind="empty"):
            return {}
        case Fault(kind="omit_category", category=category):
            entries.pop(category, None)
        case Fault(kind="omit_severity", category=category):
            entries.get(category, {}).pop("severity", None)
    matches = {"blocklistsMatch": analysis.blocklist_matches} if kind == "text" else {}
    return {**matches, "categoriesAnalysis": list(entries.values())}
