"""The whole app runs on the in-memory gateways, in one thread and by the clock that it is given."""

import asyncio
import threading
from datetime import timedelta

import httpx
import jwt
import pytest
from pydantic import SecretStr

from devkit.cards import sample_photo
from shared.api.app import create_api
from shared.errors import Unavailable
from shared.gateways.tables import Write
from shared.resources import Queue
from shared.settings import Settings
from shared.wiring import Services
from tests.memory.gateways import OPTIONAL, MemoryGateways

SECRET = "a secret for tests, long enough for HS256"
SETTINGS = Settings.model_construct(
    auth_jwt_secret=SecretStr(SECRET), public_base_url="https://forum.invalid"
)
PHOTO = sample_photo(1, (320, 240))


class Instance:
    def __init__(self, memory):
        self.memory, self.services = memory, Services(SETTINGS, memory.connect(*OPTIONAL), memory.clock)
        self._transport = httpx.ASGITransport(create_api(lambda: self.services))

    def request(self, method, route, body=None, **claims):
        claims = {
            "sub": "ada",
            "aud": "airlock",
            "exp": self.memory.clock.now() + timedelta(hours=1),
        } | claims
        client = httpx.AsyncClient(transport=self._transport, base_url="https://forum.invalid/api")
        headers = {"Authorization": f"Bearer {jwt.encode(claims, SECRET)}"}
        return asyncio.run(client.request(method, route, json=body, headers=headers))

    def send_photo(self, roles=(), **fields):
        created = self.request(
            "POST", "/uploads", {"name": "a.jpg", "size": len(PHOTO), **fields}, roles=roles
        )
        target = created.json()["target"]
        assert self.memory.signer.put(target["url"], content=PHOTO, headers=target["headers"]).is_success
        return f"/uploads/{created.json()['id']}"


@pytest.fixture
def memory(monkeypatch):
    async def run_inline(action, *arguments, **_):
        return action(*arguments)

    monkeypatch.setattr("anyio.to_thread.run_sync", run_inline)
    monkeypatch.setattr(threading.Thread, "start", lambda thread: pytest.fail(f"{thread.name} was started"))
    gateways = MemoryGateways()
    with gateways.runner.installed():
        yield gateways


@pytest.mark.parametrize("fields", [{}, {"trusted": True, "roles": ["admin"]}], ids=["checked", "trusted"])
def test_the_express_path_approves_a_photo_and_its_events_wait_to_be_run(memory, fields):
    app = Instance(memory)
    upload = app.request("POST", f"{app.send_photo(**fields)}/complete?wait=true").json()
    assert (upload["status"], memory.centrifugo.published) == ("approved", [])
    memory.runner.run_pending()
    assert memory.centrifugo.published[-1].data["data"]["status"] == "approved"
    assert memory.signer.get(upload["file"]["url"]).status_code == 200
    memory.clock.advance(timedelta(hours=1))
    assert memory.signer.get(upload["file"]["url"]).status_code == 403


def test_another_instance_makes_good_a_lost_message_when_the_clock_has_moved(memory):
    app, other = Instance(memory), Instance(memory)
    app.request("POST", f"{(route := app.send_photo())}/complete")
    memory.queues.drop(memory.queues.receive(Queue.MODERATION))
    other.services.sweep.run()
    assert memory.queues.receive(Queue.MODERATION) is None
    memory.clock.advance(timedelta(minutes=1))
    other.services.sweep.run()
    other.services.pipelines.worker.handle(memory.queues.receive(Queue.MODERATION).body)
    assert app.request("GET", route).json()["status"] == "approved"
    assert len(memory.content_safety.paid_calls) == 1


@pytest.mark.parametrize(
    ("claim", "seconds", "status"), [("exp", 1, 200), ("exp", 0, 401), ("nbf", 0, 200), ("nbf", 1, 401)]
)
def test_a_token_s_times_are_read_by_the_clock(memory, claim, seconds, status):
    moment = memory.clock.now() + timedelta(seconds=seconds)
    assert Instance(memory).request("GET", "/uploads", **{claim: moment}).status_code == status


@pytest.mark.parametrize(("failing_phase", "rows"), [("before", 0), ("after", 1)])
def test_the_hook_fails_a_call_before_or_after_it_takes_effect(memory, failing_phase, rows):
    def fail(call, phase):
        if (call.gateway, call.method, phase) == ("records", "commit", failing_phase):
            raise call.outage()

    memory.calls.hook = fail
    with pytest.raises(Unavailable):
        memory.records.commit("partition", [Write("create", "key")])
    assert len(list(memory.records.rows())) == rows
