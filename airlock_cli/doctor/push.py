"""Listens to Centrifugo, in just enough of its JSON protocol to tell why a connection is refused."""

import json
import threading
from contextlib import ExitStack, suppress

from websockets.exceptions import ConnectionClosed, InvalidStatus, WebSocketException
from websockets.sync.client import connect
from websockets.typing import Origin

from airlock_cli.doctor.findings import Failed
from airlock_client import Json

CONNECT_SECONDS = 15
PING = PONG = "{}"


class Listener:
    """Connected once built. It remembers the highest version pushed of each upload."""

    def __init__(self, url: str, token: str, origin: str | None) -> None:
        self._versions: dict[str, int] = {}
        self._heard = threading.Condition()
        self._open = ExitStack()
        try:
            self._socket = self._open.enter_context(
                connect(url, origin=Origin(origin) if origin else None, open_timeout=CONNECT_SECONDS)
            )
        except (OSError, WebSocketException) as error:
            if isinstance(error, InvalidStatus) and error.response.status_code == 403:
                raise Failed(
                    f"Centrifugo turns away pages from {origin}.",
                    "Its client.allowed_origins lacks that origin.",
                ) from None
            raise Failed(
                f"Cannot connect to {url} ({error}).",
                "Centrifugo is not running, or CENTRIFUGO_WS_URL is wrong.",
            ) from None
        if refusal := self._refusal(token):
            self.close()
            raise Failed(
                f"Centrifugo refused the app's token: {refusal}.",
                "CENTRIFUGO_TOKEN_SECRET differs from its client.token.hmac_secret_key, "
                "or it lacks the namespaces airlock and airlock-progress.",
            )
        threading.Thread(target=self._listen, daemon=True).start()

    def hears(self, upload_id: str, version: int, seconds: float) -> bool:
        """Whether this version of the upload, or a later one, is pushed in time."""
        with self._heard:
            return self._heard.wait_for(lambda: self._versions.get(upload_id, -1) >= version, seconds)

    def close(self) -> None:
        self._open.close()

    def _refusal(self, token: str) -> str | None:
        try:
            self._socket.send(json.dumps({"id": 1, "connect": {"token": token}}))
            reply = json.loads(self._socket.recv(CONNECT_SECONDS).splitlines()[0])
        except ConnectionClosed as closed:
            return closed.rcvd.reason if closed.rcvd else "the connection was cut"
        except TimeoutError:
            return "it gave no answer"
        return str(reply["error"]["message"]) if "error" in reply else None

    def _listen(self) -> None:
        with suppress(ConnectionClosed):
            for frame in self._socket:
                for message in str(frame).split("\n"):
                    if message == PING:
                        self._socket.send(PONG)
                    else:
                        self._remember(json.loads(message).get("push", {}).get("pub", {}).get("data", {}))

    def _remember(self, event: Json) -> None:
        if event.get("type") == "upload.updated":
            upload = event["data"]
            with self._heard:
                self._versions[upload["id"]] = max(upload["version"], self._versions.get(upload["id"], -1))
                self._heard.notify_all()
