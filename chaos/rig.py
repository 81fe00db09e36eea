"""The stack under test: real Azurite, Centrifugo and hosts, with a gate on every line out of the app."""

import base64
import json
import secrets
from collections.abc import AsyncIterator, Iterator
from contextlib import AsyncExitStack, asynccontextmanager, closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from random import Random
from typing import TypeVar

from aiohttp import ClientSession, ClientTimeout, TCPConnector, web

from chaos.ageing import CHECKS_PER_HOUR
from chaos.gates import ContentSafetyGate, Gate, Odds, QueueGate, serving
from chaos.hosts import Hosts
from chaos.ledger import Event, Ledger
from chaos.specimens import LISTED_WORD, mark_of
from devkit import emulator
from devkit.cards import card_phrase
from devkit.emulator import EmulatorControl
from devkit.serving import BackgroundServer, local_url
from devkit.stack.azurite import Azurite, create_resources
from devkit.stack.centrifugo import Centrifugo
from devkit.stack.process import Child
from devkit.stack.state import Secrets
from testkit.clamd import ClamdServer

G = TypeVar("G", bound=Gate)

# Only ever written into links. Nothing is sent to it.
PUBLIC_BASE_URL = "https://forum.invalid"
# Longer than any run, and short enough that settling outlasts it.
UPLOAD_EXPIRY_SECONDS = 3600
# Only the owner who sets out to fill it does so.
QUOTA_BYTES = 1024**3
# Longer than a host is frozen. A request that was given up on could take effect at any later time.
REQUEST_SECONDS = 300


class Forum:
    """The app's neighbours: a converter with files to import, a classifier, a transcriber and the webhook."""

    def __init__(self, ledger: Ledger) -> None:
        self.files: dict[str, bytes] = {}
        self.busy_once: set[str] = set()
        self._ledger = ledger

    async def handle(self, request: web.BaseRequest) -> web.Response:
        if request.path == "/moderations":
            self._ledger.second_opinions[mark_of(await request.content.read())] += 1
            return web.json_response({"results": [{"category_scores": {"violence": 0}}]})
        if request.path == "/audio/transcriptions":
            return web.json_response({"text": self._transcript((await request.post())["file"])})
        if request.path == "/speechtotext/transcriptions:transcribe":
            text = self._transcript((await request.post())["audio"])
            return web.json_response({"combinedPhrases": [{"text": text}]})
        if request.method == "POST":
            event = json.loads(await request.read())
            self._ledger.events.append(Event("webhook", event["type"], event["audience"], event["data"]))
            return web.Response(status=204)
        if request.path in self.busy_once:
            self.busy_once.remove(request.path)
            return web.Response(status=503)
        file = self.files.get(request.path)
        return web.Response(body=file, status=200 if file else 404)

    def _transcript(self, sound: object) -> str:
        assert isinstance(sound, web.FileField)
        mark = mark_of(sound.file.read())
        severity = self._ledger.severities[mark]
        return f"This is {mark}. " + (card_phrase("hate", severity) if severity else "")


@dataclass
class Rig:
    ledger: Ledger
    session: ClientSession
    settings: dict[str, str]
    # Reaches storage directly, past the gates.
    storage_connection: str
    hosts: Hosts
    emulator: EmulatorControl
    forum: Forum
    # By the name of the dependency behind them.
    gates: dict[str, list[Gate]]
    queue_gate: QueueGate
    judge_gate: ContentSafetyGate
    # Those that can be restarted, by the name of the dependency.
    services: dict[str, Child]

    @contextmanager
    def without(self, dependency: str) -> Iterator[None]:
        for gate in self.gates.get(dependency, ()):
            gate.shut = True
        try:
            yield
        finally:
            for gate in self.gates.get(dependency, ()):
                gate.shut = False

    @contextmanager
    def at_odds(self, odds: Odds) -> Iterator[None]:
        for gate in self._all_gates():
            gate.odds = odds
        try:
            yield
        finally:
            for gate in self._all_gates():
                gate.odds = Odds()

    @property
    def classifier_gates(self) -> list[Gate]:
        return [*self.gates["Content Safety"], *self.gates["the second classifier"]]

    def quiet_seconds(self) -> float:
        return min(gate.quiet_seconds() for gate in self._all_gates())

    def _all_gates(self) -> list[Gate]:
        return [gate for gates in self.gates.values() for gate in gates]


@asynccontextmanager
async def start_rig(folder: Path, seed: int, broken_guard: str | None) -> AsyncIterator[Rig]:
    """Start everything but the hosts."""
    ledger, keys = Ledger(), Secrets()
    async with AsyncExitStack() as running:
        session = ClientSession(connector=TCPConnector(limit=0), timeout=ClientTimeout(REQUEST_SECONDS))
        await running.enter_async_context(session)
        azurite = running.enter_context(Azurite(folder / "azurite"))
        create_resources(azurite.connection_string())
        centrifugo = running.enter_context(Centrifugo(folder / "centrifugo", secrets=keys))
        (folder / "clamd").mkdir()
        scanner = running.enter_context(ClamdServer(folder / "clamd", "StreamMaxLength 100M"))
        judge = running.enter_context(BackgroundServer(emulator.create_app(keys.content_safety)))
        forum = Forum(ledger)
        forum_port = await running.enter_async_context(serving(forum.handle))

        gates: dict[str, list[Gate]] = {}
        gated: dict[int, str] = {}

        async def put_gate(kind: type[G], dependency: str, port: int) -> G:
            gate = kind(port, session, ledger, Random(f"{seed} gate {len(gated)}"))
            gates.setdefault(dependency, []).append(gate)
            gated[port] = local_url(await running.enter_async_context(serving(gate.handle)))
            return gate

        blob_port, queue_port, table_port = azurite.ports
        await put_gate(Gate, "storage", blob_port)
        await put_gate(Gate, "storage", table_port)
        queue_gate = await put_gate(QueueGate, "storage", queue_port)
        judge_gate = await put_gate(ContentSafetyGate, "Content Safety", judge.port)
        await put_gate(Gate, "Centrifugo", centrifugo.ports[0])
        await put_gate(Gate, "webhook", forum_port)
        classifier_port = await running.enter_async_context(serving(forum.handle))
        await put_gate(Gate, "the second classifier", classifier_port)
        transcriber_port = await running.enter_async_context(serving(forum.handle))
        await put_gate(Gate, "the transcriber", transcriber_port)

        connection = azurite.connection_string()
        for port in azurite.ports:
            connection = connection.replace(f"{local_url(port)}/", f"{gated[port]}/")
        # Odd seeds use Azure Speech's protocol, and even ones OpenAI's.
        speech = {"SPEECH_ENDPOINT": gated[transcriber_port], "SPEECH_KEY": secrets.token_hex(16)}
        transcriber = speech if seed % 2 else {"TRANSCRIPTION_URL": gated[transcriber_port]}
        settings = {
            **centrifugo.settings,
            **transcriber,
            "AzureWebJobsStorage": connection,
            "AUTH_JWT_SECRET": keys.jwt,
            "CONTENT_SAFETY_ENDPOINT": gated[judge.port],
            "CONTENT_SAFETY_KEY": keys.content_safety,
            "CENTRIFUGO_API_URL": f"{gated[centrifugo.ports[0]]}/api",
            "MODERATION_URL": gated[classifier_port],
            "CLAMD_ADDRESS": scanner.address,
            "BLOCKED_WORDS": LISTED_WORD,
            "WEBHOOK_URL": f"{gated[forum_port]}/webhook",
            "WEBHOOK_SECRET": base64.b64encode(secrets.token_bytes(32)).decode(),
            "DOC_CONVERT_BASE_URL": local_url(forum_port),
            "PUBLIC_BASE_URL": PUBLIC_BASE_URL,
            # One member makes every report.
            "REPORTS_PER_HOUR": "10000",
            "CHECKS_PER_HOUR": str(CHECKS_PER_HOUR),
            "QUOTA_BYTES": str(QUOTA_BYTES),
            "UPLOAD_EXPIRY_SECONDS": str(UPLOAD_EXPIRY_SECONDS),
        }
        hosts = running.enter_context(closing(Hosts(settings, folder, broken_guard)))
        control = running.enter_context(closing(EmulatorControl(judge.url)))
        direct = azurite.connection_string()
        services = {"storage": azurite, "Centrifugo": centrifugo, "ClamAV": scanner}
        yield Rig(
            ledger, session, settings, direct, hosts, control, forum, gates, queue_gate, judge_gate, services
        )
