"""Starts every part of the stack in order, and stops them in reverse."""

import logging
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import NamedTuple

from azure.core.exceptions import AzureError
from filelock import FileLock, Timeout

from devkit import emulator, sample_site, webapp
from devkit.errors import CommandError
from devkit.serving import BackgroundServer, free_ports, local_url
from devkit.stack.azurite import Azurite, allow_browsers, create_resources
from devkit.stack.centrifugo import Centrifugo, centrifugo_settings
from devkit.stack.environment import adopt
from devkit.stack.models import ModelServer
from devkit.stack.process import Child
from devkit.stack.state import STACK_FILE, Secrets, StackInfo
from devkit.stack.tools import has_centrifugo, installing_centrifugo
from devkit.stack.watchdog import watchdog
from shared.settings import load_settings

NO_PUSH = "Running without push: clients will poll."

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
    data: Path
    start: Callable[[Child], Child]
    """Starts a child, which is stopped with the stack."""
    children: list[Child] = field(default_factory=list)
    is_installing: Callable[[], bool] = lambda: False
    late_centrifugo: Callable[[], Child] | None = None
    """Makes the Centrifugo that the app is configured for, which was not installed when the stack started."""

    @property
    def emulated(self) -> bool:
        return self.info.settings.get("CONTENT_SAFETY_ENDPOINT") == self.info.emulator_url

    def add(self, name: str, child: Child) -> None:
        self.children.append(self.start(child))
        self.info.pids[name] = child.pid

    def supervise(self) -> None:
        """Report each child that has died, and start Centrifugo once it is installed."""
        for child in list(self.children):
            if ended := child.exit_message():
                log.error("%s The rest of the stack is still running.", ended)
                self.children.remove(child)
        if self.late_centrifugo and not self.is_installing():
            make, self.late_centrifugo = self.late_centrifugo, None
            self._start_push(make)

    def _start_push(self, make: Callable[[], Child]) -> None:
        if not has_centrifugo():
            return log.warning(NO_PUSH)
        try:
            self.add("centrifugo", make())
        except CommandError as error:
            return log.warning("%s %s", error, NO_PUSH)
        self.info.write(self.data)
        return log.info("Push is on. Open pages connect by themselves.")


@contextmanager
def launch(
    data: Path,
    port: int,
    *,
    with_host: bool,
    more_origins: Sequence[str] = (),
    models: Path | None = None,
    webhook_url: str | None = None,
    host_log: Path | None = None,
) -> Iterator[Stack]:
    """Run a stack. Without a `host_log`, the app logs to this process's output."""
    with ExitStack() as running:
        running.enter_context(_only_stack_in(data))
        watch = running.enter_context(watchdog(data))

        def start(child: Child) -> Child:
            child.watch = watch
            return running.enter_context(child)

        ports = _choose_ports(port, with_host)
        secrets = Secrets.kept_in(data)
        origins = [local_url(ports.web), f"http://localhost:{ports.web}", *more_origins]
        is_installing = running.enter_context(installing_centrifugo(watch))
        azurite = Azurite(data / "azurite", (ports.blob, ports.queue, ports.table))
        info = StackInfo(
            api_url=f"{local_url(ports.api)}/api",
            web_url=local_url(ports.web),
            emulator_url=local_url(ports.emulator),
            cors_origins=origins,
            settings={},
            pids={"dev": os.getpid()},
        )
        stack = Stack(info, data, start, is_installing=is_installing)
        stack.add("azurite", azurite)

        defaults = _default_settings(ports, secrets, azurite, webhook_url)
        # By now an installer that has neither Go nor a network has given up.
        if is_installing() or has_centrifugo():
            defaults |= centrifugo_settings(ports.centrifugo, secrets)
            centrifugo = partial(Centrifugo, data / "centrifugo", ports.centrifugo, secrets, origins)
            if has_centrifugo():
                stack.add("centrifugo", centrifugo())
            else:
                stack.late_centrifugo = centrifugo
        else:
            log.warning(NO_PUSH)
        model_server = None
        if models:
            # Any port, because a new address keeps the app from reusing the answers of earlier models.
            port = next(free for free in free_ports(len(ports) + 1) if free not in ports)
            model_server = ModelServer(models, port, secrets.models)
            defaults |= model_server.settings
        info.settings = adopt(defaults)

        if model_server:
            stack.add("models", model_server)
        _prepare_storage(info.settings["AzureWebJobsStorage"])
        allow_browsers(azurite.connection_string(), origins)
        for server in _servers(stack, ports):
            running.enter_context(server)
        if with_host:
            # -P keeps a `shared` folder in the working directory from being taken for the app's.
            command = [sys.executable, "-P", "-m", "devkit.host", str(ports.api), *origins]
            stack.add("host", Child("The host", command, os.environ, [ports.api], host_log, Path.cwd()))
        running.callback((data / STACK_FILE).unlink, missing_ok=True)
        yield stack


def _default_settings(
    ports: Ports, secrets: Secrets, azurite: Azurite, webhook_url: str | None
) -> dict[str, str]:
    webhook = {"WEBHOOK_URL": webhook_url, "WEBHOOK_SECRET": secrets.webhook} if webhook_url else {}
    return {
        "AzureWebJobsStorage": azurite.connection_string(),
        "AUTH_JWT_SECRET": secrets.jwt,
        "AUTH_AUDIENCE": "airlock",
        "CONTENT_SAFETY_ENDPOINT": local_url(ports.emulator),
        "CONTENT_SAFETY_KEY": secrets.content_safety,
        "SPEECH_ENDPOINT": local_url(ports.emulator),
        "SPEECH_KEY": secrets.content_safety,
        "PUBLIC_BASE_URL": local_url(ports.api),
        "DOC_CONVERT_BASE_URL": local_url(ports.sample_site),
        **webhook,
    }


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
