"""Starts every part of the stack in order, and stops them in reverse."""

import logging
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from azure.core.exceptions import AzureError
from filelock import FileLock, Timeout

from devkit import emulator, sample_site, webapp
from devkit.errors import CommandError
from devkit.serving import BackgroundServer, free_ports, local_url
from devkit.stack.azurite import Azurite, allow_browsers, create_resources
from devkit.stack.centrifugo import Centrifugo
from devkit.stack.environment import adopt
from devkit.stack.models import ModelServer
from devkit.stack.process import Child
from devkit.stack.state import STACK_FILE, Secrets, StackInfo
from devkit.stack.watchdog import watchdog
from shared.settings import load_settings

log = logging.getLogger("devkit")


class Ports(NamedTuple):
    """In the order in which they follow `--port`."""

    api: int
    web: int
    sample_site: int
    emulator: int
    centrifugo: int
    blob: int
    queue: int
    table: int


@dataclass
class Stack:
    info: StackInfo
    children: list[Child]

    @property
    def emulated(self) -> bool:
        return self.info.settings.get("CONTENT_SAFETY_ENDPOINT") == self.info.emulator_url


@contextmanager
def launch(
    data: Path, port: int, *, with_host: bool, more_origins: Sequence[str] = (), models: Path | None = None
) -> Iterator[Stack]:
    with ExitStack() as running:
        running.enter_context(_only_stack_in(data))
        watch = running.enter_context(watchdog(data))

        def start(child: Child) -> Child:
            child.watch = watch
            return running.enter_context(child)

        ports = _choose_ports(port, with_host)
        secrets = Secrets.kept_in(data)
        origins = [local_url(ports.web), f"http://localhost:{ports.web}", *more_origins]
        azurite = Azurite(data / "azurite", (ports.blob, ports.queue, ports.table))
        children: dict[str, Child] = {"azurite": azurite}
        defaults = {
            "AzureWebJobsStorage": azurite.connection_string(),
            "AUTH_JWT_SECRET": secrets.jwt,
            "AUTH_AUDIENCE": "airlock",
            "CONTENT_SAFETY_ENDPOINT": local_url(ports.emulator),
            "CONTENT_SAFETY_KEY": secrets.content_safety,
            "PUBLIC_BASE_URL": local_url(ports.api),
            "DOC_CONVERT_BASE_URL": local_url(ports.sample_site),
        }
        try:
            centrifugo = Centrifugo(data / "centrifugo", ports.centrifugo, secrets, origins)
        except CommandError as error:
            log.warning("%s Running without push: clients will poll.", error)
        else:
            children["centrifugo"] = centrifugo
            defaults |= centrifugo.settings
        if models:
            # Any port, because a new address keeps the app from reusing the answers of earlier models.
            port = next(free for free in free_ports(len(ports) + 1) if free not in ports)
            children["models"] = model_server = ModelServer(models, port, secrets.models)
            defaults |= model_server.settings
        settings = adopt(defaults)

        for child in children.values():
            start(child)
        _prepare_storage(settings["AzureWebJobsStorage"])
        allow_browsers(azurite.connection_string(), origins)
        info = StackInfo(
            api_url=f"{local_url(ports.api)}/api",
            web_url=local_url(ports.web),
            emulator_url=local_url(ports.emulator),
            cors_origins=origins,
            settings=settings,
            pids={},
        )
        stack = Stack(info, list(children.values()))
        for server in _servers(stack, ports):
            running.enter_context(server)
        if with_host:
            # -P keeps a `shared` folder in the working directory from being taken for the app's.
            command = [sys.executable, "-P", "-m", "devkit.host", str(ports.api), *origins]
            children["host"] = start(Child("The host", command, os.environ, [ports.api]))
            stack.children.append(children["host"])
        info.pids = {"dev": os.getpid()} | {name: child.pid for name, child in children.items()}
        running.callback((data / STACK_FILE).unlink, missing_ok=True)
        yield stack


@contextmanager
def _only_stack_in(data: Path) -> Iterator[None]:
    lock = FileLock(data / "lock", blocking=False)
    try:
        data.mkdir(mode=0o700, parents=True, exist_ok=True)
        lock.acquire()
    except Timeout:
        raise CommandError(
            f"A stack is already running in {data}. Stop it, or choose another --data."
        ) from None
    except OSError as error:
        raise CommandError(f"Cannot keep data in {data} ({error.strerror}). Choose another --data.") from None
    try:
        # Left by a stack that was killed, it would tell clients that this one is ready.
        (data / STACK_FILE).unlink(missing_ok=True)
        yield
    finally:
        lock.release()


def _choose_ports(first: int, with_host: bool) -> Ports:
    count = len(Ports._fields)
    if first and not with_host:
        # `func start` may hold the first already.
        return Ports(first, *free_ports(count - 1, first + 1))
    return Ports(*free_ports(count, first))


def _prepare_storage(connection: str) -> None:
    try:
        create_resources(connection)
    except (AzureError, ValueError) as error:
        raise CommandError(
            f"Cannot use the account in AzureWebJobsStorage ({type(error).__name__})."
        ) from None


def _servers(stack: Stack, ports: Ports) -> Iterator[BackgroundServer]:
    settings = stack.info.settings
    judge = emulator.create_app(settings["CONTENT_SAFETY_KEY"], load_settings().blocklist_names)
    web = webapp.create_app(stack.info.api_url, settings, emulated=stack.emulated)
    yield BackgroundServer(judge, ports.emulator)
    yield BackgroundServer(sample_site.create_app(), ports.sample_site)
    yield BackgroundServer(web, ports.web)
