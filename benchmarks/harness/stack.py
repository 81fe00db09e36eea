"""A fresh `airlock dev`, and the hosts and other servers that a benchmark starts on it."""

import os
import re
import shutil
import subprocess
import sys
import tarfile
import tempfile
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from functools import cached_property
from io import BytesIO
from pathlib import Path

from benchmarks.harness.meter import Meter
from devkit.emulator import EmulatorControl
from devkit.errors import CommandError
from devkit.serving import free_ports, local_url
from devkit.stack.environment import settings_in
from devkit.stack.process import Child, end_with_parent
from devkit.stack.state import STACK_FILE, StackInfo

PAID_CALL_SECONDS = 0.1
CHECKOUT = Path(__file__).parents[2]
FIRST_RELEASE, LAST_RELEASE = "c27eb26", "7a3388f"
# The local host uses these files of the app, which earlier commits lack.
APP_FILES_OF_THE_HOST = ["shared/gateways/sessions.py"]
# Set by `--beside`.
earlier_commit = LAST_RELEASE

_LOCAL_URL = re.compile(r"http://127\.0\.0\.1:(\d+)")


def environment(settings: Mapping[str, str]) -> dict[str, str]:
    """Return a child's environment: this checkout's code, and no setting of somebody's real services."""
    inherited = {name: value for name, value in os.environ.items() if name not in settings_in(os.environ)}
    # Otherwise the app would be compiled at every start, and the libraries not.
    inherited.pop("PYTHONDONTWRITEBYTECODE", None)
    return inherited | {"PYTHONPATH": os.pathsep.join([str(CHECKOUT), str(CHECKOUT / "sdk")]), **settings}


def python(module: str, *arguments: object) -> list[str]:
    return [sys.executable, "-m", module, *map(str, arguments)]


def export_commit(commit: str, parent: Path) -> Path:
    """Write the files of one of this checkout's commits into a new folder, and return that folder.

    It gets the present local host, so that only the app differs. The first release's fails on Python 3.13.
    """
    export = subprocess.run(["git", "archive", commit], cwd=CHECKOUT, capture_output=True)
    if export.returncode:
        raise CommandError(f"This clone lacks commit {commit}: run `git fetch --unshallow`.")
    with tarfile.open(fileobj=BytesIO(export.stdout)) as archive:
        archive.extractall(parent / commit, filter="data")
    shutil.copytree(CHECKOUT / "devkit/host", parent / commit / "devkit/host", dirs_exist_ok=True)
    for path in APP_FILES_OF_THE_HOST:
        shutil.copy(CHECKOUT / path, parent / commit / path)
    return parent / commit


class Server(Child):
    """A child that answers HTTP on its first port."""

    @property
    def url(self) -> str:
        return local_url(self.ports[0])

    @property
    def api_url(self) -> str:
        return f"{self.url}/api"


@dataclass
class Stack:
    folder: Path
    info: StackInfo
    emulator: EmulatorControl
    meter: Meter

    def token(self, sub: str, spaces: Iterable[str] = (), roles: Iterable[str] = ()) -> str:
        return self.info.token(sub, spaces, roles)

    def host(self, *, metered: bool = False, disable: Iterable[str] = (), **settings: str) -> Server:
        """One instance of the app, to start with `with`. `disable` names functions to turn off."""
        port = free_ports(1)[0]
        settings |= {f"AzureWebJobs.{name}.Disabled": "true" for name in disable}
        if metered:
            settings = self._metered_settings | settings
        return self.server("host", python("devkit.host", port), port, settings)

    def earlier_host(self, **settings: str) -> Server:
        """Return an instance of the earlier commit's app. It runs on this environment's libraries."""
        return self.host(
            metered=False, disable=(), PYTHONPATH=str(export_commit(earlier_commit, self.folder)), **settings
        )

    def server(self, name: str, command: Sequence[str], port: int, settings: Mapping[str, str]) -> Server:
        """Any other server, to start with `with`. It is given the stack's settings under its own."""
        log = self.folder / f"{name}-{port}.log"
        return Server(name, command, environment({**self.info.settings, **settings}), [port], log)

    def require_paid_calls(self, expected: int) -> None:
        """A contender that skipped or repeated a call to Content Safety would not be comparable."""
        if (paid := self.emulator.counts().paid) != expected:
            raise CommandError(f"Content Safety was paid for {paid} calls, not {expected}.")

    @cached_property
    def _metered_settings(self) -> dict[str, str]:
        def through_meter(service: str, address: str) -> str:
            return _LOCAL_URL.sub(lambda url: self.meter.proxy(service, int(url[1])), address)

        settings = self.info.settings
        # A part such as `BlobEndpoint=...` names its service.
        storage = ";".join(
            through_meter(part.partition("Endpoint=")[0].lower(), part)
            for part in settings["AzureWebJobsStorage"].split(";")
        )
        return {
            "AzureWebJobsStorage": storage,
            "CONTENT_SAFETY_ENDPOINT": through_meter("content safety", settings["CONTENT_SAFETY_ENDPOINT"]),
            "CENTRIFUGO_API_URL": through_meter("centrifugo", settings["CENTRIFUGO_API_URL"]),
        }


@contextmanager
def run_stack() -> Iterator[Stack]:
    """Empty storage, Centrifugo and the emulator, each in a process of its own, with no host yet."""
    with ExitStack() as running:
        folder = Path(running.enter_context(tempfile.TemporaryDirectory(prefix="airlock-bench-")))
        log = folder / "dev.log"
        dev = running.enter_context(
            subprocess.Popen(
                python("airlock_cli", "dev", "--no-host", "--port", 0, "--data", folder),
                env=environment({}),
                cwd=folder,
                stdout=running.enter_context(log.open("wb")),
                stderr=subprocess.STDOUT,
                preexec_fn=end_with_parent(),
            )
        )
        running.callback(dev.terminate)
        while not (folder / STACK_FILE).exists():
            if dev.poll() is not None:
                raise CommandError(f"`airlock dev` did not start: {log.read_text().strip()}")
            time.sleep(0.05)
        info = StackInfo.read(folder)
        if "centrifugo" not in info.pids:
            raise CommandError("The benchmarks need Centrifugo: put it on PATH, or install Go 1.26.")
        emulator = running.enter_context(closing(EmulatorControl(info.emulator_url)))
        emulator.configure(latency_seconds=PAID_CALL_SECONDS)
        yield Stack(folder, info, emulator, running.enter_context(Meter()))
