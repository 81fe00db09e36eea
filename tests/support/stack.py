"""Fixtures that run the real thing.

`start_app(**settings)` gives a test an app of its own, in the test's process, on a fresh storage account.
`stack` is one whole `airlock dev`, as a user would run it.
"""

import os
import shutil
import signal
import subprocess
import sys
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import cache
from ipaddress import ip_address
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from devkit.emulator import EmulatorControl, create_app
from devkit.errors import CommandError
from devkit.host import APP_ROOT, Host
from devkit.host.config import merged
from devkit.serving import LOOPBACK, BackgroundServer, free_ports, local_url
from devkit.stack.azurite import Azurite, create_resources
from devkit.stack.centrifugo import Centrifugo
from devkit.stack.environment import settings_in
from devkit.stack.process import Child, end_with_parent
from devkit.stack.state import STACK_FILE, StackInfo
from devkit.stack.tools import centrifugo_command
from devkit.tokens import mint_token
from shared import wiring
from shared.resources import Table
from tests.support.empty_queues import skip_polls_of_empty_queues
from tests.support.memory_tables import (
    MEMORY_TABLES,
    MemoryTables,
    connect_to_memory_tables,
    wants_memory_tables,
)
from tests.support.users import http
from tests.support.waiting import wait_for

AIRLOCK = [sys.executable, "-m", "airlock_cli"]
JWT_SECRET = "a secret for tests, long enough for HS256"
EMULATOR_KEY = "a-key-for-tests"
ACCOUNTS = [f"test{number}" for number in range(1000)]
# host.json's one second between polls would be most of a test's time.
QUICK_POLLING = {"extensions": {"queues": {"maxPollingInterval": "00:00:00.1"}}}
# Most tests give these no work, or decide themselves when it is done.
OFF_UNLESS_ENABLED = {
    "sweep",
    "import_link",
    "blob_poison",
    "moderate_poison",
    "heavy_poison",
    "import_poison",
    "webhook_poison",
    "job_poison",
}
POLLING_FUNCTIONS = ["blob_arrived", "moderate", "moderate_heavy", "deliver_webhook", "run_job"]


def clean_environment():
    """This process's environment, less anything that would point a child at somebody's real services."""
    ours = settings_in(os.environ).keys() | {"AIRLOCK_URL", "AIRLOCK_TOKEN"}
    return {name: value for name, value in os.environ.items() if name not in ours}


def airlock(*arguments, command=AIRLOCK, cwd=None, **environment):
    """Runs the `airlock` command to its end."""
    return subprocess.run(
        [*command, *map(str, arguments)],
        env=clean_environment() | environment,
        cwd=cwd,
        capture_output=True,
        text=True,
        timeout=180,
    )


@dataclass
class Running:
    api_url: str
    settings: dict[str, str]
    emulator: EmulatorControl

    def token(self, sub="sample-user", spaces=(), roles=(), seconds=3600, moderates=()):
        return mint_token(self.settings, sub, spaces, roles, seconds, moderates)

    def sweep(self):
        """Fires the sweep and waits for its end (which `func start` cannot do: there it only fires)."""
        url = self.api_url.removesuffix("/api") + "/admin/functions/sweep?wait=true"
        http.post(url, json={}, timeout=120).raise_for_status()


@dataclass
class App(Running):
    host: Host
    _running: ExitStack

    def stop(self):
        self._running.close()


@dataclass
class Dev(Running):
    web_url: str
    pids: dict[str, int]
    data: Path
    log: Path
    process: subprocess.Popen

    def output(self):
        return self.log.read_text()

    def stop(self, how=signal.SIGTERM):
        self.process.send_signal(how)
        return self.process.wait(60)


@contextmanager
def run_dev(folder, *arguments, command=AIRLOCK, cwd=None, **environment):
    """`airlock dev --port 0` with its data in `folder`/data, once it is ready."""
    data, log = folder / "data", folder / "dev.log"
    with log.open("wb") as output:
        process = subprocess.Popen(
            [*command, "dev", "--data", str(data), "--port", "0", *arguments],
            env=clean_environment() | environment,
            cwd=cwd,
            stdout=output,
            stderr=output,
            preexec_fn=end_with_parent(),
        )
    try:
        # The first run on a machine installs Azurite and builds Centrifugo.
        wait_for(lambda: (data / STACK_FILE).exists() or process.poll() is not None, "airlock dev", 900)
        assert process.poll() is None, log.read_text()
        info = StackInfo.read(data)
        emulator = EmulatorControl(info.emulator_url)
        yield Dev(info.api_url, info.settings, emulator, info.web_url, info.pids, data, log, process)
        emulator.close()
    finally:
        process.terminate()
        process.wait(60)


class _SharedStack:
    """Runs from the first test that needs it to the last, since even an idle stack polls."""

    def __init__(self):
        self._running, self._dev = ExitStack(), None

    def started(self, tmp_path_factory):
        self._dev = self._dev or self._running.enter_context(_whole_stack(tmp_path_factory.mktemp("stack")))
        return self._dev

    def stop(self):
        self._dev = None
        self._running.close()


_shared_stack = _SharedStack()


@pytest.fixture
def stack(tmp_path_factory):
    """Shared with other tests: use users of your own, and undo what you script in its emulator."""
    require_centrifugo()
    return _shared_stack.started(tmp_path_factory)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_teardown(nextitem):
    try:
        return (yield)
    finally:
        if not (nextitem and "stack" in nextitem.fixturenames):
            _shared_stack.stop()


def pytest_sessionfinish():
    _shared_stack.stop()


@contextmanager
def _whole_stack(folder):
    if os.environ.get("AIRLOCK_TEST_HOST") != "func":
        with run_dev(folder) as dev:
            yield dev
        return
    if not (func := shutil.which("func")):
        pytest.fail("AIRLOCK_TEST_HOST=func needs Azure Functions Core Tools on PATH")
    # A copy, so that the checkout's own local.settings.json is neither used nor touched.
    app = shutil.copytree(APP_ROOT / "shared", folder / "app" / "shared").parent
    for name in ("function_app.py", "host.json", "requirements.txt"):
        shutil.copy(APP_ROOT / name, app)
    with run_dev(folder, "--no-host", command=[sys.executable, "-P", "-m", "airlock_cli"], cwd=app) as dev:
        path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
        environment = clean_environment() | {"PATH": path, "FUNCTIONS_CORE_TOOLS_TELEMETRY_OPTOUT": "1"}
        with Child("func", [func, "start"], environment, [urlsplit(dev.api_url).port], app / "func.log"):
            wait_for(lambda: http.get(f"{dev.api_url}/health", timeout=60).is_success, "func start", 120)
            yield dev


@cache
def _problem_with_centrifugo():
    try:
        centrifugo_command()
    except CommandError as missing:
        return str(missing)
    return None


def require_centrifugo():
    """Installs it if need be. If it cannot be had, the test is skipped."""
    if problem := _problem_with_centrifugo():
        pytest.skip(problem)


@pytest.fixture(scope="session")
def azurite(tmp_path_factory):
    with Azurite(tmp_path_factory.mktemp("azurite"), in_memory=True, accounts=ACCOUNTS) as running:
        yield running


@pytest.fixture(scope="session")
def new_account(azurite):
    """Gives the connection string of an unused account that has the app's containers, queues and tables."""
    unused = iter(ACCOUNTS)

    def take(*, memory_tables=False):
        connection = azurite.connection_string(next(unused))
        if memory_tables:
            MEMORY_TABLES[connection] = MemoryTables()
        # Azurite has no tables then, so a test that looked there would fail, and not pass on an empty one.
        create_resources(connection, () if memory_tables else Table)
        return connection

    return take


@pytest.fixture
def storage(request, new_account):
    """The connection string of this test's account. `start_app` uses it too."""
    return new_account(memory_tables=wants_memory_tables(request.node))


@pytest.fixture(scope="session")
def centrifugo(tmp_path_factory):
    """Shared by the session, with its channels' history: use users and spaces of your own."""
    require_centrifugo()
    with Centrifugo(tmp_path_factory.mktemp("centrifugo"), origins=["*"]) as running:
        yield running


@pytest.fixture
def private_centrifugo(tmp_path):
    """One that the test may `stop()` and `start()`. Pass its `settings` to `start_app`."""
    require_centrifugo()
    with Centrifugo(tmp_path / "centrifugo", origins=["*"]) as running:
        yield running


@pytest.fixture(scope="session")
def _emulator_server():
    with BackgroundServer(create_app(EMULATOR_KEY)) as server:
        control = EmulatorControl(server.url)
        yield control
        control.close()


@pytest.fixture
def emulator(_emulator_server):
    _emulator_server.reset()
    yield _emulator_server
    _emulator_server.reset()


@contextmanager
def app_starter(request, storage, emulator, monkeypatch):
    """What is behind `start_app`, for a fixture of any scope."""
    port = free_ports(1)[0]
    apps = []
    connect_to_memory_tables(monkeypatch)
    skip_polls_of_empty_queues(monkeypatch)

    def start(*, enable=(), disable=(), host_json=None, cors=(), **overrides):
        for app in apps:
            app.stop()
        off = {*disable, *(OFF_UNLESS_ENABLED - set(enable))}
        if "WEBHOOK_URL" not in overrides:
            off.add("deliver_webhook")
        defaults = {
            "AzureWebJobsStorage": storage,
            "AUTH_JWT_SECRET": JWT_SECRET,
            "CONTENT_SAFETY_ENDPOINT": emulator.url,
            "CONTENT_SAFETY_KEY": EMULATOR_KEY,
            "SPEECH_ENDPOINT": emulator.url,
            "SPEECH_KEY": EMULATOR_KEY,
            "PUBLIC_BASE_URL": local_url(port),
            # It would double the cost of each picture. `stack`, the fault run and its own tests have it on.
            "READ_PICTURE_TEXT": "false",
            **{f"AzureWebJobs.{name}.Disabled": "true" for name in off},
        }
        if "CENTRIFUGO_API_URL" not in overrides:
            defaults |= request.getfixturevalue("centrifugo").settings
        settings = {name: str(value) for name, value in (defaults | overrides).items() if value is not None}
        for name in settings_in(os.environ):
            monkeypatch.delenv(name)
        for name, value in settings.items():
            monkeypatch.setenv(name, value)
        if blocklists := settings.get("CONTENT_SAFETY_BLOCKLISTS"):
            emulator.configure(blocklists=blocklists.replace(",", " ").split())
        wiring.services.cache_clear()
        running = ExitStack()
        host = Host(port, cors=cors, host_json=merged(QUICK_POLLING, host_json or {}), grace_seconds=15)
        apps.append(App(host.api_url, settings, emulator, running.enter_context(host), running))
        return apps[-1]

    try:
        yield start
    finally:
        # Work that is held at the emulator must end now, before the next test's settings are in force.
        emulator.reset()
        for app in apps:
            app.stop()
        wiring.services.cache_clear()


@pytest.fixture
def start_app(request, storage, emulator, monkeypatch):
    """Starts function_app.py on the local host. Keywords are settings, and None unsets one.

    The sweep's timer is off, so that the test decides when it runs. `enable` and `disable` name functions to
    turn on and off. `host_json` is laid over host.json. Calling it again restarts the app on the same account
    and address.
    """
    with app_starter(request, storage, emulator, monkeypatch) as start:
        yield start


@pytest.fixture(scope="module")
def start_shared_app(request, new_account, _emulator_server):
    """As `start_app`, for all of a module's tests. A process holds one app, so none may start another."""
    account = new_account(memory_tables=wants_memory_tables(request.node))
    with (
        pytest.MonkeyPatch.context() as monkeypatch,
        app_starter(request, account, _emulator_server, monkeypatch) as start,
    ):
        yield start


@pytest.fixture(scope="session")
def certificate(tmp_path_factory):
    """The PEM files of a self-signed certificate for 127.0.0.1, and of its key."""
    key = ec.generate_private_key(ec.SECP256R1())
    name = x509.Name.from_rfc4514_string(f"CN={LOOPBACK}")
    now, day = datetime.now(UTC), timedelta(days=1)
    signed = (
        x509.CertificateBuilder(
            name, name, key.public_key(), x509.random_serial_number(), now - day, now + day
        )
        .add_extension(x509.SubjectAlternativeName([x509.IPAddress(ip_address(LOOPBACK))]), critical=False)
        .sign(key, hashes.SHA256())
    )
    pem, folder = serialization.Encoding.PEM, tmp_path_factory.mktemp("certificate")
    (folder / "cert.pem").write_bytes(signed.public_bytes(pem))
    (folder / "key.pem").write_bytes(
        key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    )
    return folder / "cert.pem", folder / "key.pem"


@pytest.fixture
def oauth_azurite(tmp_path, certificate, monkeypatch):
    """Azurite over HTTPS, accepting OAuth tokens, with the app's resources. See its `endpoints()`.

    The Azure SDKs and httpx trust its certificate for the length of the test.
    """
    for variable in ("REQUESTS_CA_BUNDLE", "SSL_CERT_FILE"):
        monkeypatch.setenv(variable, str(certificate[0]))
    with Azurite(tmp_path / "azurite", in_memory=True, certificate=certificate) as running:
        create_resources(running.connection_string())
        yield running
