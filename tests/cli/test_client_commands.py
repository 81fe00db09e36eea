"""`airlock upload`, `retry` and `stats`, against the real app."""

import json
import os
import random
import re
import signal
import subprocess
from unittest.mock import patch

import httpx
import pytest
from starlette.requests import Request
from starlette.responses import Response
from typer.testing import CliRunner

from airlock_cli import cli
from airlock_cli.commands.options import api_url, open_client
from airlock_cli.resumption import ResumableFile
from airlock_client import Client
from devkit.cards import card_image, sample_photo
from devkit.errors import CommandError
from devkit.serving import BackgroundServer
from devkit.stack.state import StackInfo
from shared.verdicts import applying
from tests.support.stack import AIRLOCK, airlock, clean_environment
from tests.support.users import User, http
from tests.support.waiting import wait_for

PART = 4 * 1024**2


class Network:
    """Stands before Blob Storage. It notes the parts that pass, and answers 503 once `allowed` have."""

    def __init__(self, blob_origin):
        self.stored = []
        self.refused = 0
        self.allowed = float("inf")
        self._storage = httpx.AsyncClient(base_url=blob_origin, timeout=60)

    async def __call__(self, scope, receive, send):
        if scope["type"] == "http":
            await (await self._answer(Request(scope, receive)))(scope, receive, send)

    async def _answer(self, request):
        body = await request.body()
        is_part = "content-md5" in request.headers and {"sig", "blockid"} <= request.query_params.keys()
        if is_part and len(self.stored) >= self.allowed:
            self.refused += 1
            return Response(status_code=503)
        url = f"{request.scope['raw_path'].decode()}?{request.url.query}"
        reply = await self._storage.request(request.method, url, headers=request.headers.raw, content=body)
        if is_part and reply.is_success:
            self.stored.append(request.query_params["blockid"])
        return Response(reply.content, reply.status_code, reply.headers)


@pytest.fixture
def unreliable(storage, start_app):
    """An app that approves any file, and the network through which its upload URLs lead."""
    origin = re.search("BlobEndpoint=(http://[^/]+)", storage)[1]
    network = Network(origin)
    with BackgroundServer(network) as proxy:
        app = start_app(AzureWebJobsStorage=storage.replace(origin, proxy.url), UNSCANNABLE="approve")
        yield app, network
        app.stop()


def file_of(path, content):
    path.write_bytes(content)
    return path


def link_in(output):
    return re.search(r"http\S+", output)[0]


def test_each_file_gets_its_verdict_and_a_link_that_needs_no_token(stack, tmp_path):
    photo = file_of(tmp_path / "[bold]图 1.jpg", sample_photo(11, (640, 480)))
    card_image("hate", 6).save(tmp_path / "card.png")
    card_image("sexual", 4).save(tmp_path / "unsure.png")
    result = airlock(
        "upload", photo, "card.png", "unsure.png", "--space", "g7", "--data", stack.data, cwd=tmp_path
    )
    assert result.returncode == 3, result.stderr
    for verdict in (
        "[bold]图 1.jpg: approved",
        "card.png: rejected (hate, severity 6)",
        "unsure.png: review",
    ):
        assert verdict in result.stdout
    shown = http.get(link_in(result.stdout))
    assert (shown.status_code, shown.headers["content-type"]) == (200, "image/jpeg")


def test_a_file_in_trouble_does_not_stop_the_others(stack, tmp_path):
    empty = file_of(tmp_path / "empty.txt", b"")
    photo = file_of(tmp_path / "photo.jpg", sample_photo(12, (640, 480)))
    os.mkfifo(tmp_path / "pipe")
    files = [tmp_path / "missing\x1b[2J", empty, tmp_path / "pipe", photo]
    address = {"AIRLOCK_URL": stack.api_url.removesuffix("api"), "AIRLOCK_TOKEN": stack.token()}
    result = airlock("upload", *files, "--visibility", "public", **address)
    assert result.returncode == 1
    causes = ["No such file", "empty_file", "not a regular file"]
    assert all(cause in line for cause, line in zip(causes, result.stderr.splitlines(), strict=True))
    assert "\x1b" not in result.stderr
    assert "/api/preview/" in link_in(result.stdout)
    assert http.get(link_in(result.stdout), follow_redirects=True).status_code == 200


def test_a_folder_is_sent_whole_and_json_has_one_line_for_each_file(stack, tmp_path):
    (tmp_path / "trip/day 2").mkdir(parents=True)
    (tmp_path / "nothing").mkdir()
    files = {"a.txt": b"First", "day 2/a.txt": b"Second", "empty": b"", ".DS_Store": b"x", "Thumbs.db": b"x"}
    for name, content in files.items():
        file_of(tmp_path / "trip" / name, content)
    (tmp_path / "trip/loop").symlink_to(tmp_path)
    result = airlock("upload", "trip", "nothing", "--json", "--data", stack.data, cwd=tmp_path)
    lines = [json.loads(line) for line in result.stdout.splitlines()]
    assert [(line["path"], line["status"], line["error"] and line["error"]["code"]) for line in lines] == [
        ("trip/a.txt", "approved", None),
        ("trip/day 2/a.txt", "approved", None),
        ("trip/empty", "failed", "empty_file"),
        ("trip/loop", "failed", "unreadable"),
        ("nothing", "failed", "unreadable"),
    ]
    assert (result.returncode, http.get(lines[1]["file"]["url"]).content) == (1, b"Second")


def test_an_interrupted_upload_resumes_with_only_the_missing_parts(unreliable, tmp_path):
    app, network = unreliable
    content = b"\0" + random.Random(1).randbytes(3 * PART)
    arguments = [
        "upload",
        file_of(tmp_path / "big.bin", content),
        "--url",
        app.api_url,
        "--token",
        app.token(),
    ]
    cache = {"XDG_CACHE_HOME": str(tmp_path)}
    network.allowed = 2
    with subprocess.Popen(
        [*AIRLOCK, *arguments, "--parallel", "1"], env=clean_environment() | cache
    ) as first:
        wait_for(lambda: network.refused > 1, "the client to try a part again")
        first.send_signal(signal.SIGINT)
    assert (first.returncode, len(network.stored)) == (130, 2)

    network.allowed = float("inf")
    second = airlock(*arguments, **cache)
    assert second.returncode == 0, second.stderr
    assert "Resuming big.bin: 66%" in second.stderr
    assert len(network.stored) == len(set(network.stored)) == 4
    assert http.get(link_in(second.stdout)).content == content


def test_an_expired_url_is_renewed_and_a_changed_or_deleted_upload_is_begun_afresh(
    start_app, tmp_path, monkeypatch
):
    app = start_app(UPLOAD_URL_SECONDS=2)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    path = file_of(tmp_path / "note.txt", b"first")
    with Client(app.api_url, app.token()) as client:

        def begin():
            return ResumableFile(client, path, {}).begin()

        def uploads():
            return list(client.list_uploads(status="pending"))

        begin()
        [first] = uploads()
        client.delete_upload(first["id"])
        begin()
        path.write_bytes(b"other")
        begun = begin()
        assert len(uploads()) == 2

        later = client.create_upload("clock", 1)["target"]["url"]
        wait_for(lambda: http.put(f"{later}&comp=block&blockid=MDAwMDAw", content=b"x").status_code == 403)
        client.send_parts(begun, path)
        result = client.complete(begun, wait=30)
    assert result["status"] == "approved"


def test_stats_names_a_failed_upload_and_retry_gets_it_a_verdict(start_app):
    app = start_app(
        enable=["moderate_poison"], host_json={"extensions": {"queues": {"visibilityTimeout": "00:00:00"}}}
    )
    user = User(app)
    with patch.object(applying, "decide", side_effect=ZeroDivisionError):
        failed = user.outcome(user.complete(user.send(b"A note that meets a bug", "note.txt")))

    def run(*arguments, roles=("admin",)):
        address = ["--url", app.api_url, "--token", app.token(roles=roles)]
        return CliRunner().invoke(cli.app, [*arguments, *address])

    assert re.search(rf"moderation +\d+ +\d+.*airlock retry.*{failed['id']}", run("stats").stdout, re.DOTALL)
    assert re.search(r"^jobs +0 +0 *$", run("stats").stdout, re.MULTILINE)
    assert run("stats", roles=()).exception.code == "forbidden"
    assert run("retry", "../limits").exception.code == "not_found"
    retried = run("retry", f" {failed['id']}\n")
    assert (retried.exit_code, "note.txt: approved" in retried.stdout) == (0, True), retried.output
    assert run("retry", failed["id"]).exception.code == "wrong_status"
    assert json.loads(run("stats", "--json").stdout)["retryable"] == []


def test_on_the_local_stack_the_operators_commands_need_no_token(stack):
    unknown = airlock("retry", "nothing", "--data", stack.data)
    assert (unknown.returncode, "not_found" in unknown.stderr) == (1, True)
    assert CliRunner().invoke(cli.app, ["stats", "--data", str(stack.data)]).exit_code == 0


@pytest.mark.parametrize("typed", ["https://a.example", "https://a.example/", " https://a.example/api/\n"])
def test_the_url_may_be_typed_with_or_without_api(typed):
    assert api_url(typed) == "https://a.example/api"


@pytest.mark.parametrize("typed", ["a.example", "localhost:7071", "http://", "http://a.example:port"])
def test_a_url_that_is_none_is_named(typed):
    with pytest.raises(CommandError, match="--url"):
        api_url(typed)


def test_only_the_local_stacks_own_address_needs_no_token(app, tmp_path):
    addresses = {"api_url": app.api_url, "web_url": "", "emulator_url": ""}
    StackInfo(**addresses, cors_origins=[], settings=app.settings, pids={}).write(tmp_path)
    with open_client(app.api_url.removesuffix("/api"), None, tmp_path) as client:
        assert client.get_account()["owner"] == "sample-user"
    for url, data in [("https://a.example", tmp_path), (app.api_url, tmp_path / "no stack")]:
        with pytest.raises(CommandError, match="needs a token"):
            open_client(url, None, data)
