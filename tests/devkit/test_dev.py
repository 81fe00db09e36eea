"""`airlock dev`, `airlock host` and the tools behind them."""

import hashlib
import io
import json
import shutil
import socket
import stat
import subprocess
import sys
import tarfile
from contextlib import nullcontext
from urllib.parse import urlsplit

import psutil
import pytest
from starlette.responses import Response

from devkit.errors import CommandError
from devkit.serving import BackgroundServer, bind, free_ports
from devkit.stack import tools
from devkit.stack.environment import overridden
from devkit.stack.state import cache_folder
from tests.support.stack import AIRLOCK, airlock, clean_environment, run_dev
from tests.support.users import User, download, http, photo
from tests.support.waiting import has_ended

DEFAULTS = {"CONTENT_SAFETY_ENDPOINT": "http://127.0.0.1:1", "CONTENT_SAFETY_KEY": "ours"}


def only_line(result):
    assert result.returncode == 1
    [line] = (result.stdout + result.stderr).splitlines()
    return line


def test_stack_json_is_private_and_everything_listens_on_loopback_only(stack):
    assert stat.S_IMODE((stack.data / "stack.json").stat().st_mode) == 0o600
    assert http.get(f"{stack.api_url}/health").json() == {"status": "ok"}
    assert http.get(f"{stack.web_url}/dev/config").json()["api_url"] == stack.api_url
    sockets = [found for pid in stack.pids.values() for found in psutil.Process(pid).net_connections()]
    assert {found.laddr.ip for found in sockets if found.status == psutil.CONN_LISTEN} == {"127.0.0.1"}


def test_the_web_apps_origin_may_call_the_api_and_storage(stack):
    token = airlock("token", "--data", stack.data, "--sub", "图 user", "--space", "g7").stdout.strip()
    headers = {"Authorization": f"Bearer {token}", "Origin": stack.web_url}
    created = http.post(
        f"{stack.api_url}/uploads", json={"name": "a", "size": 1, "space": "g7"}, headers=headers
    )
    assert created.json()["owner"] == "图 user"
    asking = {"Access-Control-Request-Method": "PUT", "Access-Control-Request-Headers": "x-ms-blob-type"}
    preflight = http.options(created.json()["target"]["url"], headers={"Origin": stack.web_url, **asking})
    for response in (created, preflight):
        assert response.headers["access-control-allow-origin"] == stack.web_url


def test_a_second_host_serves_the_same_data_and_stops_cleanly(stack):
    token = stack.token("second-host")
    created = http.post(
        f"{stack.api_url}/uploads",
        json={"name": "a", "size": 1},
        headers={"Authorization": f"Bearer {token}"},
    ).json()
    command = [*AIRLOCK, "host", "--data", stack.data]
    with subprocess.Popen(command, env=clean_environment(), stdout=subprocess.PIPE, text=True) as host:
        try:
            url = next(line for line in host.stdout if line.startswith("Host ready")).split()[-1]
            seen = http.get(f"{url}/uploads/{created['id']}", headers={"Authorization": f"Bearer {token}"})
        finally:
            host.terminate()
    assert (url != stack.api_url, seen.json()["name"], host.returncode) == (True, "a", 0)


def test_no_host_hands_over_to_func_and_runs_without_centrifugo(tmp_path):
    # A cache with Azurite alone, and a `centrifugo` that cannot be had: no Go, and a proxy that is not there.
    tools.azurite_command()
    azurite = f"azurite-{tools.AZURITE_VERSION}"
    (tmp_path / "airlock").mkdir()
    (tmp_path / "airlock" / azurite).symlink_to(cache_folder() / azurite)
    (tmp_path / "bin").mkdir()
    for program in ("node", "npm"):
        (tmp_path / "bin" / program).symlink_to(shutil.which(program))
    closed = f"http://127.0.0.1:{free_ports(1)[0]}"
    environment = {"XDG_CACHE_HOME": str(tmp_path), "PATH": str(tmp_path / "bin"), "https_proxy": closed}
    with run_dev(
        tmp_path, "--no-host", cwd=tmp_path, MAX_VIEWS="3", no_proxy="127.0.0.1", **environment
    ) as dev:
        written = json.loads((tmp_path / "local.settings.json").read_text())
        kept = {name: value for name, value in dev.settings.items() if not name.startswith("SPEECH_")}
        assert written["Values"] == {"FUNCTIONS_WORKER_RUNTIME": "python", **kept}
        assert written["Host"]["LocalHttpPort"] == urlsplit(dev.api_url).port
        assert (dev.settings["MAX_VIEWS"], dev.pids.keys()) == ("3", {"dev", "azurite"})
        assert "CENTRIFUGO_API_URL" not in dev.settings
        assert "Running without push" in dev.output()


def test_a_stack_that_is_killed_loses_nothing_and_has_stopped_when_the_next_one_starts(tmp_path):
    with run_dev(tmp_path) as killed:
        upload = User(killed, "ada").upload(photo())
        killed.process.kill()
        killed.process.wait()
    (killed.data / "stack.json").unlink()

    with run_dev(tmp_path) as again:
        assert all(has_ended(pid) for pid in killed.pids.values())
        assert download(User(again, "ada").read(upload)["file"]["url"])


def test_a_taken_port_gets_one_line(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        line = only_line(airlock("dev", "--data", tmp_path, "--port", port))
    assert f"port {port}" in line
    assert "--port" in line


@pytest.mark.skipif(sys.platform != "linux", reason="It is Linux that passes over a port in TIME_WAIT.")
def test_a_free_port_goes_to_nobody_else_until_its_server_starts():
    def any_port():
        with bind(0) as bound:
            return bound.getsockname()[1]

    ports = free_ports(50)
    assert not {any_port() for _ in range(2000)} & set(ports)
    socket.create_server(("127.0.0.1", ports[0])).close()


def test_a_missing_node_gets_one_line(tmp_path):
    assert "Node.js" in only_line(airlock("dev", "--data", tmp_path, "--port", 0, PATH=str(tmp_path)))


def test_a_wrong_setting_gets_one_line(tmp_path, stack):
    assert "MAX_VIEWS" in only_line(airlock("host", "--data", stack.data, MAX_VIEWS="many"))


def test_a_second_stack_in_one_folder_gets_one_line(stack):
    assert "already running" in only_line(airlock("dev", "--data", stack.data, "--port", 0))
    assert (stack.data / "stack.json").exists()


def test_a_client_with_no_stack_gets_one_line(tmp_path):
    assert "airlock dev" in only_line(airlock("stats", "--data", tmp_path))


@pytest.mark.parametrize(
    "environment",
    [
        {"CONTENT_SAFETY_ENDPOINT": "http://127.0.0.1:2"},
        {"CONTENT_SAFETY_ENDPOINT": "http://127.0.0.1:2", "CONTENT_SAFETY_KEY": ""},
        {"AzureWebJobsStorage__accountName": "sample"},
        {"SPEECH_ENDPOINT": "http://127.0.0.1:2"},
        {"TRANSCRIPTION_URL": "https://sample.openai.azure.com/openai/v1"},
    ],
)
def test_settings_that_would_need_a_managed_identity_are_refused(environment):
    with pytest.raises(CommandError, match="no managed identity"):
        overridden(DEFAULTS, environment)


@pytest.mark.parametrize(
    ("environment", "listener"),
    [
        ({}, "http://127.0.0.1:1"),
        ({"CONTENT_SAFETY_ENDPOINT": "http://127.0.0.1:2", "CONTENT_SAFETY_KEY": "theirs"}, None),
        ({"MODERATION_URL": "http://127.0.0.1:2"}, None),
        ({"MODERATION_URL": "http://127.0.0.1:2", "SPEECH_ENDPOINT": "http://127.0.0.1:1", **DEFAULTS}, None),
        ({"CLASSIFIER": "none"}, None),
        (
            {"CLASSIFIER": "none", "SPEECH_ENDPOINT": "http://127.0.0.1:2", "SPEECH_KEY": "theirs"},
            "http://127.0.0.1:2",
        ),
    ],
)
def test_the_emulator_stands_in_for_speech_only_while_it_is_the_only_classifier(environment, listener):
    defaults = DEFAULTS | {"SPEECH_ENDPOINT": "http://127.0.0.1:1", "SPEECH_KEY": "ours"}
    assert overridden(defaults, environment).get("SPEECH_ENDPOINT") == listener


def test_real_content_safety_is_two_variables_away():
    real = {"CONTENT_SAFETY_ENDPOINT": "http://127.0.0.1:2", "CONTENT_SAFETY_KEY": "theirs"}
    assert overridden(DEFAULTS, real | {"HOME": "/home/sample"}) == real


@pytest.mark.parametrize("tampered", [False, True])
def test_a_downloaded_centrifugo_must_match_its_checksum(tmp_path, monkeypatch, tampered):
    monkeypatch.setattr("platform.system", lambda: "Linux")
    monkeypatch.setattr("platform.machine", lambda: "x86_64")
    archive, name = io.BytesIO(), f"centrifugo_{tools.CENTRIFUGO_VERSION}_linux_amd64.tar.gz"
    with tarfile.open(fileobj=archive, mode="w:gz") as packing:
        packing.addfile(tarfile.TarInfo("centrifugo"))
    checksums = f"{'0' * 64}  other.zip\n{hashlib.sha256(archive.getvalue()).hexdigest()}  {name}\n"

    async def release(scope, receive, send):
        if scope["type"] == "http":
            body = archive.getvalue() + b"!" * tampered if scope["path"] == f"/{name}" else checksums
            await Response(body)(scope, receive, send)

    with BackgroundServer(release) as server, pytest.raises(CommandError) if tampered else nullcontext():
        tools.download_centrifugo(tmp_path, server.url)
    assert (tmp_path / "centrifugo").exists() != tampered
