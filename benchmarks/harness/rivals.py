"""Sets up and runs what Airlock is measured beside: the baseline on PostgreSQL, and tusd."""

import os
import shutil
import signal
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import psycopg
from azure.core.exceptions import ResourceExistsError
from azure.storage.blob import BlobServiceClient

from benchmarks.baseline import CONTAINER, SCHEMA
from benchmarks.harness.stack import Server, Stack, environment, python
from devkit.errors import CommandError
from devkit.serving import LOOPBACK, free_ports
from devkit.stack.azurite import ACCOUNT, ACCOUNT_KEY
from devkit.stack.process import Child, end_with_parent
from devkit.stack.state import cache_folder

TUSD_VERSION = "2.9.1"


@dataclass(frozen=True)
class Postgres:
    pid: int
    socket_folder: Path

    def url(self, database: str = "postgres") -> str:
        return f"host={self.socket_folder} user=bench dbname={database}"


@dataclass(frozen=True)
class Baseline:
    api: Server
    worker: Child

    @property
    def pids(self) -> list[int]:
        return [self.api.pid, self.worker.pid]


@contextmanager
def run_postgres() -> Iterator[Postgres]:
    """An empty cluster with the default settings, which listens only on a socket in its own folder."""
    with tempfile.TemporaryDirectory(prefix="airlock-postgres-") as name:
        folder = Path(name)
        programs, data = _postgres_programs(folder), folder / "data"
        options: dict[str, Any] = {"cwd": folder}
        if os.geteuid() == 0:
            # PostgreSQL refuses to run as root.
            shutil.chown(folder, "nobody")
            options["user"] = "nobody"
        _run([programs / "initdb", "--no-sync", "--auth=trust", "--username=bench", data], **options)
        with subprocess.Popen(
            [programs / "postgres", "-D", data, "-k", folder, "-h", "", "-c", "log_min_messages=panic"],
            stderr=subprocess.DEVNULL,
            preexec_fn=end_with_parent(),
            **options,
        ) as server:
            try:
                postgres = Postgres(server.pid, folder)
                while not _accepts(postgres.url()):
                    if server.poll() is not None:
                        raise CommandError(f"PostgreSQL stopped with exit code {server.returncode}.")
                    time.sleep(0.05)
                yield postgres
            finally:
                server.send_signal(signal.SIGINT)


@contextmanager
def run_baseline(
    stack: Stack, postgres: Postgres, mode: Literal["notify", "poll", "equal", "reading"]
) -> Iterator[Baseline]:
    """Run the baseline in one of its modes. Each has a database of its own, so all can run at once."""
    with psycopg.connect(postgres.url(), autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {mode}_baseline")
    settings = {**stack.info.settings, "DATABASE_URL": postgres.url(f"{mode}_baseline")}
    with psycopg.connect(settings["DATABASE_URL"]) as connection:
        connection.execute(SCHEMA)
    with _blob_service(stack) as blobs, suppress(ResourceExistsError):
        blobs.create_container(CONTAINER)
    port = free_ports(1)[0]
    api = stack.server("baseline", python("benchmarks.baseline.api", port), port, settings)
    log = stack.folder / f"baseline-{mode}.log"
    worker = Child("worker", python("benchmarks.baseline.worker", mode), environment(settings), [], log)
    with ExitStack() as running:
        yield Baseline(running.enter_context(api), running.enter_context(worker))


def tusd(stack: Stack) -> Server:
    """With its Azure store on the stack's Azurite, to start with `with`."""
    port = free_ports(1)[0]
    with _blob_service(stack) as blobs:
        endpoint = blobs.url.rstrip("/")
    command = [str(_tusd_program()), "-host", LOOPBACK, "-port", str(port), "-verbose=false"]
    command += ["-azure-storage", "tusd", "-azure-endpoint", endpoint]
    account = {"AZURE_STORAGE_ACCOUNT": ACCOUNT, "AZURE_STORAGE_KEY": ACCOUNT_KEY}
    return stack.server("tusd", command, port, account)


def _tusd_program() -> Path:
    program = cache_folder().resolve() / f"tusd-{TUSD_VERSION}" / "tusd"
    if not program.exists():
        if not (go := shutil.which("go")):
            raise CommandError("This benchmark builds tusd, and needs Go: see https://go.dev/dl")
        module = f"github.com/tus/tusd/v2/cmd/tusd@v{TUSD_VERSION}"
        _run([go, "install", module], env=os.environ | {"GOBIN": str(program.parent), "CGO_ENABLED": "0"})
    return program


def _postgres_programs(scratch: Path) -> Path:
    if initdb := shutil.which("initdb"):
        return Path(initdb).resolve().parent
    if not (micromamba := shutil.which("micromamba")):
        raise CommandError("The baseline needs PostgreSQL: put its `initdb` on PATH, or install micromamba.")
    # micromamba keeps the downloads, and the server's user may be unable to read our own cache.
    _run([micromamba, "create", "--yes", "--prefix", scratch / "conda", "-c", "conda-forge", "postgresql"])
    return scratch / "conda" / "bin"


def _accepts(url: str) -> bool:
    with suppress(psycopg.OperationalError), psycopg.connect(url):
        return True
    return False


def _blob_service(stack: Stack) -> BlobServiceClient:
    return BlobServiceClient.from_connection_string(stack.info.settings["AzureWebJobsStorage"])


def _run(command: list[str | Path], **options: Any) -> None:
    done = subprocess.run(command, capture_output=True, text=True, **options)
    if done.returncode:
        raise CommandError(f"`{Path(command[0]).name}` failed: {done.stderr.strip()[-500:]}")
