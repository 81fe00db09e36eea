"""A real Centrifugo, configured by nothing but the variables that the template gives its container."""

import json
import re
import time
from contextlib import closing

import cent
import jwt
import pytest

from airlock_cli.doctor.findings import Failed
from airlock_cli.doctor.push import Listener
from devkit.serving import LOOPBACK, free_ports, local_url
from devkit.stack.centrifugo import NAMESPACES
from devkit.stack.process import Child
from devkit.stack.tools import CENTRIFUGO_VERSION, centrifugo_command
from shared.events import channels
from tests.support import CHECKOUT
from tests.support.users import http

SECRETS = {
    "centrifugo-api-key": "a sample key",
    "centrifugo-token-secret": "a sample secret, long enough for HS256",
}


@pytest.fixture
def container(deploy):
    deployment = deploy(webOrigins="https://forum.example,https://chat.example")
    return deployment.one("Microsoft.App/containerApps")["properties"]["template"]["containers"][0]


def test_azure_and_the_local_stack_run_the_same_centrifugo(container):
    assert re.search(rf"/centrifugo:v{CENTRIFUGO_VERSION}@sha256:[0-9a-f]{{64}}$", container["image"])
    assert json.loads((CHECKOUT / "infra/centrifugo-namespaces.json").read_text()) == NAMESPACES


@pytest.mark.usefixtures("centrifugo")
def test_it_carries_the_apps_events_to_the_listed_origins(container, tmp_path):
    (port,) = free_ports(1)
    variables = {item["name"]: item.get("value") or SECRETS[item["secretRef"]] for item in container["env"]}
    variables |= {"CENTRIFUGO_HTTP_SERVER_ADDRESS": LOOPBACK, "CENTRIFUGO_HTTP_SERVER_PORT": str(port)}
    claims = {
        "sub": "sample-user",
        "exp": int(time.time()) + 600,
        "channels": channels.subscriptions("sample-user", ["sample-space"], (), is_site_moderator=True),
    }
    token = jwt.encode(claims, SECRETS["centrifugo-token-secret"], "HS256")
    socket_url = f"ws://{LOOPBACK}:{port}/connection/websocket"

    with Child("Centrifugo", centrifugo_command(), variables, [port], tmp_path / "centrifugo.log"):
        assert http.get(local_url(port) + container["probes"][0]["httpGet"]["path"]).is_success
        publisher = cent.Client(f"{local_url(port)}/api", SECRETS["centrifugo-api-key"])
        with closing(Listener(socket_url, token, "https://chat.example")) as listener:
            for version, channel in enumerate(claims["channels"]):
                event = {"type": "upload.updated", "data": {"id": "sample", "version": version}}
                publisher.publish(cent.PublishRequest(channel=channel, data=event))
                assert listener.hears("sample", version, seconds=30)
        with pytest.raises(Failed, match="turns away"):
            Listener(socket_url, token, "https://other.example")
        expired = jwt.encode(claims | {"exp": 1}, SECRETS["centrifugo-token-secret"], "HS256")
        forged = jwt.encode(claims, "another secret, long enough for HS256", "HS256")
        for refused in (expired, forged):
            with pytest.raises(Failed, match="refused"):
                Listener(socket_url, refused, None)
    log = (tmp_path / "centrifugo.log").read_text()
    assert "unknown" not in log, "A variable is misspelt"
    assert "eyJ" not in log, "It logs tokens"
