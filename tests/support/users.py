"""People who use the app through HTTP, Blob Storage and a WebSocket, as a front end would."""

import asyncio
import base64
import io
import secrets
import threading

import httpx
from centrifuge import Client, ClientEventHandler

from devkit.cards import card_image, sample_photo
from tests.support.waiting import wait_for

OUTCOMES = ("approved", "review", "rejected", "failed")
# One for all, because building a client takes longer than most requests.
http = httpx.Client(timeout=60, trust_env=False)


def unique(prefix):
    """An id for a user or a space that no other test has, since tests share Centrifugo's channels."""
    return f"{prefix}-{secrets.token_hex(4)}"


def photo(seed=0):
    """A harmless JPEG. Scores are remembered by content, so one seed is paid for once."""
    return sample_photo(seed, (160, 120))


def card(category="violence", severity=6, side=128):
    """A test card as a PNG. Another `side` gives other bytes."""
    encoded = io.BytesIO()
    card_image(category, severity, (side, side)).save(encoded, "PNG")
    return encoded.getvalue()


def body(response, status=200):
    assert response.status_code == status, f"{response.status_code} {response.text}"
    return response.json() if response.content else None


def problem(response):
    """The status and code of an error, once it is seen to have the documented shape."""
    assert response.headers["content-type"] == "application/problem+json", response.text
    refusal = response.json()
    assert refusal["status"] == response.status_code and refusal["title"] and refusal["detail"]
    return response.status_code, refusal["code"]


def put_blob(target, data, **headers):
    response = http.put(target["url"], content=data, headers=target["headers"] | headers)
    assert response.status_code == 201, response.text


def put_part(target, index, data):
    block_id = base64.b64encode(f"{index:06}".encode()).decode()
    response = http.put(f"{target['url']}&comp=block&blockid={block_id}", content=data)
    assert response.status_code == 201, response.text


def download(url):
    response = http.get(url)
    assert response.status_code == 200, response.text
    return response.content


class Caller:
    """Sends requests under `/api`: with no token, unless one is given."""

    def __init__(self, app, token=None):
        self.app = app
        self.headers = {"Authorization": f"Bearer {token}"} if token else {}

    def request(self, method, path, headers=None, **options):
        return http.request(
            method, self.app.api_url + path, headers=self.headers | (headers or {}), **options
        )

    def get(self, path, **params):
        return self.request("GET", path, params=params or None)

    def post(self, path, json=None, **options):
        return self.request("POST", path, json=json, **options)

    def put(self, path, json):
        return self.request("PUT", path, json=json)

    def patch(self, path, json):
        return self.request("PATCH", path, json=json)

    def delete(self, path):
        return self.request("DELETE", path)


class User(Caller):
    """The methods that take an upload take the JSON of one, and return the JSON of the answer."""

    def __init__(self, app, sub=None, spaces=(), roles=(), moderates=()):
        self.sub = sub or unique("user")
        super().__init__(app, app.token(self.sub, spaces, roles, moderates=moderates))

    def create(self, size, name="photo.jpg", **fields):
        return body(self.post("/uploads", {"name": name, "size": size, **fields}), 201)

    def send(self, data, name="photo.jpg", **fields):
        """Creates an upload and PUTs its bytes, and no more."""
        created = self.create(len(data), name, **fields)
        put_blob(created["target"], data)
        return created

    def complete(self, upload, wait=False):
        return body(self.post(f"/uploads/{upload['id']}/complete", params={"wait": wait}))

    def upload(self, data, name="photo.jpg", **fields):
        """Sends a file by the express path, and gives the upload once it has an outcome."""
        completed = self.complete(self.send(data, name, **fields), wait=True)
        return completed if completed["status"] in OUTCOMES else self.wait_until(completed, *OUTCOMES)

    def read(self, upload):
        return body(self.get(f"/uploads/{upload['id']}"))

    def wait_until(self, upload, *statuses):
        def arrived():
            current = self.read(upload)
            assert current["status"] in statuses, current
            return current

        return wait_for(arrived, " or ".join(statuses), timeout=60)

    def outcome(self, upload):
        return self.wait_until(upload, *OUTCOMES)

    def decide(self, upload, verdict, **fields):
        """As a moderator, on the version that is current."""
        decision = {"verdict": verdict, "version": self.read(upload)["version"], **fields}
        return body(self.post(f"/uploads/{upload['id']}/decision", decision))

    def share(self, upload, **change):
        return body(self.patch(f"/uploads/{upload['id']}", change))

    def forward(self, upload, **place):
        return body(self.post(f"/uploads/{upload['id']}/copies", place), 201)

    def set_policy(self, space, **rules):
        return body(self.request("PUT", "/policy", params={"space": space}, json=rules))

    def quota_used(self):
        return body(self.get("/limits"))["quota"]["used"]


class Subscriber(ClientEventHandler):
    """A user's WebSocket to Centrifugo, connected once built. The `listen` fixture makes and closes these."""

    def __init__(self, user, **narrowing):
        self.events = []
        self._user = user
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()
        self._run(self._connect(body(user.post("/realtime/token", narrowing or None))))

    def about(self, upload, **fields):
        """The events so far about one upload whose `type`, `audience` or data have these values."""
        return [
            event
            for event in self.events
            if event["data"].get("id") == upload["id"] and fields.items() <= (event["data"] | event).items()
        ]

    def hears(self, upload, **fields):
        return wait_for(lambda: self.about(upload, **fields), f"an event with {fields}")[-1]

    def catch_up(self):
        """Waits for all that was published so far, by hearing an event that is published now."""
        marker = self._user.create(1)
        self.hears(marker)
        self.events = [event for event in self.events if event["data"].get("id") != marker["id"]]

    def close(self):
        self._run(self._disconnect())
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    async def on_publication(self, ctx):
        self.events.append(ctx.pub.data)

    async def _connect(self, grant):
        self._client = Client(grant["url"], events=self, token=grant["token"])
        await self._client.connect()
        await self._client.ready()

    async def _disconnect(self):
        await self._client.disconnect()
        others = asyncio.all_tasks() - {asyncio.current_task()}
        for task in others:
            task.cancel()
        await asyncio.gather(*others, return_exceptions=True)

    def _run(self, coroutine):
        asyncio.run_coroutine_threadsafe(coroutine, self._loop).result(30)
