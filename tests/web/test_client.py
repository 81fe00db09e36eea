"""The packed client in Chromium, against an app of the test's own."""

import hashlib
import json
import os
import time
from urllib.parse import parse_qs, urlsplit

import pytest

from devkit.stack.azurite import allow_browsers
from tests.support.users import User, http, put_part
from tests.support.waiting import wait_for
from tests.web.helpers import MIB, Network, large_photo, photo, unique

pytestmark = pytest.mark.tables("memory")

SET_UP = """options => {
    window.airlock = new Airlock({ token: () => window.mint(), pollMs: 200, ...options });
    window.start = () => {
        window.task = airlock.upload(document.querySelector("input").files[0]);
        window.phases = new Set();
        task.subscribe(({ phase }) => phases.add(phase));
    };
    window.pauseAt = (bytes) => new Promise((resolve) => task.subscribe((state) => {
        if (state.bytes < bytes) return;
        bytes = Infinity;
        task.pause();
        resolve(state.upload.id);
    }));
}"""
SHORT_TOKEN_SECONDS = 4
OUTCOME = "task.outcome.catch(({ code, message }) => ({ code, message }))"


class Client:
    def __init__(self, app, page, options):
        self.app, self.page, self.network = app, page, Network(page)
        self.options = {"url": app.api_url, **options}
        self.new_token = app.token
        page.expose_function("mint", lambda: self.new_token())
        page.evaluate(SET_UP, self.options)

    def start(self, file, then="0"):
        self.page.set_input_files("input", file)
        return self.page.evaluate(f"start(), {then}")

    def upload(self, file):
        return self.start(file, then=OUTCOME)

    def reload(self):
        self.page.reload()
        self.page.evaluate(SET_UP, self.options)

    def call(self, method, path):
        headers = {"Authorization": f"Bearer {self.app.token()}"}
        return http.request(method, self.app.api_url + path, headers=headers).raise_for_status()

    def pause_in_second_part(self, file):
        upload_id = self.start(file, then=f"pauseAt({4 * MIB + 1})")
        wait_for(lambda: self.call("GET", f"/uploads/{upload_id}").json()["status"] == "paused")
        return upload_id


@pytest.fixture
def connect(site, start_app, storage, open_page):
    def connect(options=None, **settings):
        allow_browsers(storage, [site])
        app = start_app(cors=[site], enable=["import_link"], **settings)
        return Client(app, open_page(f"{site}/pages/client.html"), {"parallel": 1, **(options or {})})

    return connect


def sha256(path):
    return hashlib.sha256(path.read_bytes()).hexdigest()


def test_a_small_file_takes_three_requests_and_a_refused_one_takes_one(connect):
    client = connect(disable=["blob_arrived"], MAX_UPLOAD_BYTES=100_000)
    upload = client.upload(photo())
    assert upload["status"] == "approved"
    create, put, complete = client.network.requests
    assert (create.method, urlsplit(create.url).path) == ("POST", "/api/uploads")
    assert (put.method, "comp=block" in put.url) == ("PUT", False)
    assert complete.url.endswith(f"/uploads/{upload['id']}/complete?wait=true")

    assert client.upload({**photo(), "buffer": bytes(100_001)})["code"] == "too_large"
    assert client.upload({**photo(), "buffer": b""})["code"] == "empty_file"
    assert len(client.network.requests) == 5


def test_a_moderator_reads_a_job(connect):
    client = connect(disable=["run_job"])
    erasure = User(client.app, roles=["admin"]).post("/erasures", {"owner": "nobody"}).json()
    client.new_token = lambda: client.app.token(roles=["moderator"])
    job = client.page.evaluate("id => airlock.job(id)", erasure["id"])
    assert job == erasure | {"kind": "erasure", "seen": 0, "changed": 0, "sample": []}


def test_a_large_file_goes_in_parallel_parts(connect, tmp_path):
    client, file = connect({"parallel": 3}), large_photo(tmp_path, parts=4)
    client.network.slow_down(1000)
    client.start(file)
    wait_for(lambda: client.page.evaluate("1") and client.network.parts_sent() == [0, 1, 2])
    client.network.slow_down()
    assert client.page.evaluate(OUTCOME)["sha256"] == sha256(file)
    assert client.network.parts_sent() == [0, 1, 2, 3]
    assert client.page.evaluate("[[...phases], task.state.percent, localStorage.length]") == [
        ["queued", "sending", "checking", "done"],
        100,
        0,
    ]


@pytest.mark.parametrize("meanwhile", ["the file is rewritten", "the upload is deleted"])
def test_after_a_reload_it_starts_again_if(connect, tmp_path, meanwhile):
    client, file = connect(), large_photo(tmp_path, parts=2)
    upload_id = client.pause_in_second_part(file)
    if meanwhile == "the upload is deleted":
        client.call("DELETE", f"/uploads/{upload_id}")
    else:
        before = file.stat()
        large_photo(tmp_path, parts=2, seed=1).replace(file)
        os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
    client.reload()
    upload = client.upload(file)
    assert upload["id"] != upload_id
    assert upload["sha256"] == sha256(file)


def test_a_ticket_that_the_first_release_stored_still_resumes(connect, tmp_path):
    client, file = connect(), large_photo(tmp_path, parts=2)
    content, key = file.read_bytes(), f"{time.time() * 1000:.0f}-{'0' * 32}"
    declared = {"name": file.name, "content_type": "image/jpeg", "size": len(content)}
    earlier = (
        User(client.app, "sample-user").post("/uploads", declared, headers={"Idempotency-Key": key}).json()
    )
    put_part(earlier["target"], 0, content[: 4 * MIB])
    os.utime(file, (0, 1_700_000_000))
    identity = json.dumps([declared, 1_700_000_000_000], separators=(",", ":")).encode()
    samples = [content[start:][:65536] for start in (0, len(content) // 2, -65536)]
    entry = "airlock.upload." + hashlib.sha256(b"".join([identity, *samples])).hexdigest()
    client.page.evaluate("([entry, key]) => localStorage.setItem(entry, key)", [entry, key])
    client.reload()
    upload = client.upload(file)
    assert (upload["id"], upload["sha256"]) == (earlier["id"], sha256(file))
    assert (client.network.parts_sent(), client.page.evaluate("localStorage.length")) == ([1], 0)


def test_a_paused_task_and_a_second_choice_of_its_file_end_as_one_post(connect, tmp_path):
    client, file = connect(), large_photo(tmp_path, parts=2)
    upload_id = client.pause_in_second_part(file)
    client.page.evaluate("void (window.paused = task)")
    assert client.upload(file)["id"] == upload_id
    assert client.page.evaluate("paused.outcome")["status"] == "approved"


def test_two_uploads_of_one_file_at_once_stay_two_so_that_cancelling_one_spares_the_other(connect):
    client = connect()
    client.start(photo(), then="window.first = task, start(), first.cancel()")
    assert client.page.evaluate(OUTCOME)["status"] == "approved"
    client.start(photo(), then="window.first = task, start()")
    ids = client.page.evaluate("Promise.all([first, task].map(async ({ outcome }) => (await outcome).id))")
    assert len(set(ids)) == 2


def test_a_cancel_that_a_reload_cut_short_is_finished_by_the_next_client(connect, tmp_path):
    client = connect()
    upload_id = client.pause_in_second_part(large_photo(tmp_path, parts=2))
    client.page.route("**/uploads/*", lambda route: route.abort())
    with client.page.expect_request(lambda request: request.method == "DELETE"):
        client.page.evaluate("void task.cancel()")
    assert client.page.evaluate("[task.state.phase, task.state.cancelling]") == ["paused", True]
    client.page.reload()
    client.page.unroute_all()
    client.reload()
    client.page.wait_for_function("localStorage.length === 0")
    assert client.call("GET", f"/uploads/{upload_id}").json()["status"] == "deleted"


def test_a_file_that_changes_during_its_upload_fails_with_the_cause(connect, tmp_path):
    client, file = connect(), large_photo(tmp_path, parts=3)
    client.pause_in_second_part(file)
    file.write_bytes(b"shorter now")
    assert client.page.evaluate(f"task.resume(), {OUTCOME}")["code"] == "file_unreadable"


def test_cancelling_returns_the_quota_even_before_the_id_is_known(connect):
    client = connect()
    cancel_on_create = """async () => {
        const send = fetch;
        await new Promise((cancelled) => {
            window.fetch = (...request) => (window.fetch = send, cancelled(task.cancel()), send(...request));
            start();
        });
        return task.state.upload.id;
    }"""
    client.page.set_input_files("input", photo())
    upload_id = client.page.evaluate(cancel_on_create)
    assert client.page.evaluate(OUTCOME)["code"] == "cancelled"
    assert client.call("GET", f"/uploads/{upload_id}").json()["status"] == "deleted"
    assert client.call("GET", "/limits").json()["quota"]["used"] == 0


def test_an_expired_token_and_an_expired_upload_url_are_renewed(connect, tmp_path):
    client, file = connect(UPLOAD_URL_SECONDS=2), large_photo(tmp_path, parts=2)
    client.new_token = iter([client.app.token(seconds=-3600), client.app.token()]).__next__
    statuses = []
    client.page.on("response", lambda response: statuses.append(response.status))
    client.network.slow_down(1000)
    with client.page.expect_request(lambda request: request.method == "PUT") as first_part:
        client.start(file)
    probe = first_part.value.url.replace("MDAwMDAw", "MDAwMDAx")
    wait_for(lambda: http.put(probe, content=b"x").status_code == 403, "the URL to expire", interval=0.25)
    client.network.slow_down()
    assert client.page.evaluate(OUTCOME)["sha256"] == sha256(file)
    assert 401 in statuses
    assert any(request.url.endswith("/resume") for request in client.network.requests)


def test_an_answer_that_is_lost_makes_no_second_upload(connect):
    client = connect()
    client.page.route("**/api/uploads", lambda route: (route.fetch(), route.abort()), times=1)
    upload = client.upload(photo())
    assert [item["id"] for item in client.call("GET", "/uploads").json()["items"]] == [upload["id"]]
    assert "retrying" in client.page.evaluate("[...phases]")


def test_state_is_read_again_after_a_gap_in_push(connect, private_centrifugo):
    # It never polls, so only the reconnection can bring the news.
    client = connect({"pollMs": 3_600_000}, **private_centrifugo.settings)
    upload = client.upload(photo())
    client.page.evaluate(
        "id => void (window.watch = airlock.watchUpload(id)).subscribe(() => {})", upload["id"]
    )
    client.page.wait_for_function("airlock.connection.state.mode === 'push' && watch.state.value")
    client.page.evaluate("watch.refresh()")
    private_centrifugo.stop()
    client.page.wait_for_function("airlock.connection.state.mode === 'polling'")
    client.call("DELETE", f"/uploads/{upload['id']}")
    private_centrifugo.start()
    client.page.wait_for_function("(watch.state.value?.status ?? 'deleted') === 'deleted'")


def test_push_outlives_its_token_and_follows_a_change_of_spaces(connect):
    client = connect({"pollMs": 3_600_000})
    left, joined = unique("left-{}"), unique("joined-{}")
    sender = User(client.app, spaces=[left, joined])
    sockets = []
    client.page.on("websocket", lambda socket: sockets.append(socket))

    def hears_from(space):
        upload_id = sender.upload(b"A note", "note.txt", space=space)["id"]
        client.page.wait_for_function("id => heard.includes(id)", arg=upload_id)

    def issue(*spaces):
        client.new_token = lambda: client.app.token(spaces=spaces, seconds=SHORT_TOKEN_SECONDS)

    issue(left)
    client.page.evaluate("window.heard = [], void airlock.onEvent(({ data }) => heard.push(data.id))")
    client.page.wait_for_function("airlock.connection.state.mode === 'push'")
    sockets[-1].wait_for_event("framereceived", lambda frame: '"refresh"' in frame)
    hears_from(left)

    issue(joined)
    with client.page.expect_websocket():
        pass
    client.page.wait_for_function("airlock.connection.state.mode === 'push'")
    unheard = sender.upload(b"A note", "note.txt", space=left)["id"]
    hears_from(joined)
    assert unheard not in client.page.evaluate("heard")


def test_without_push_slow_verdicts_are_polled_for_together(connect, emulator, monkeypatch):
    monkeypatch.setattr("shared.pipeline.express.LONGEST_WAIT_SECONDS", 0.1)
    # Longer than a watch's rest between reads. Below that, each keeps its own pace instead of the clock's.
    client = connect({"pollMs": 1000}, CENTRIFUGO_API_URL=None)
    client.page.set_input_files("input", photo())

    def asked_for_several():
        states = client.page.evaluate("tasks.map(({ state }) => [state.phase, state.upload?.status])")
        queries = [parse_qs(urlsplit(request.url).query) for request in client.network.requests]
        asked = [ids for query in queries for ids in query.get("ids", ())]
        assert any("," in ids for ids in asked), (states, asked)
        return True

    with emulator.holding():
        client.page.evaluate("void (window.tasks = [1, 2, 3].map(() => (start(), task)))")
        wait_for(asked_for_several)
    statuses = client.page.evaluate("Promise.all(tasks.map(async ({ outcome }) => (await outcome).status))")
    assert statuses == ["approved"] * 3


def test_an_admin_pages_through_the_originals_of_a_user_under_a_hold(connect):
    client = connect()
    owner, admin = User(client.app, "eve & co"), User(client.app, roles=["admin"])
    client.new_token = lambda: client.app.token(admin.sub, roles=["admin"])
    client.page.evaluate("owner => airlock.placeHold(owner, 'Case 7')", owner.sub)
    sent = {owner.upload(content, "note.txt")["id"]: content for content in (b"Kept", b"Deleted")}
    owner.delete(f"/uploads/{list(sent)[-1]}")

    read, found, cursor = "query => airlock.originals(query)", [], None
    while not found or cursor:
        page = client.page.evaluate(read, {"owner": owner.sub, "limit": 1, "cursor": cursor})
        assert len(page["items"]) <= 1
        found, cursor = found + page["items"], page["next_cursor"]
    assert {each["id"]: http.get(each["originals"][0]["url"]).content for each in found} == sent
    assert all(each["history"] for each in found)
