"""Centrifugo, configured as the app needs it."""

import json
import os
from collections.abc import Sequence
from pathlib import Path

from devkit.serving import LOOPBACK, free_ports, local_url
from devkit.stack.process import Child
from devkit.stack.state import Secrets, write_private
from devkit.stack.tools import centrifugo_command

# Neither lets a client subscribe by itself: its token names its channels.
NAMESPACES = [
    {"name": "airlock", "history_size": 300, "history_ttl": "10m", "force_recovery": True},
    {"name": "airlock-progress"},
]


def centrifugo_settings(port: int, secrets: Secrets) -> dict[str, str]:
    """Return the app's settings for a Centrifugo on this port."""
    return {
        "CENTRIFUGO_API_URL": f"{local_url(port)}/api",
        "CENTRIFUGO_API_KEY": secrets.centrifugo_api,
        "CENTRIFUGO_TOKEN_SECRET": secrets.centrifugo_token,
        "CENTRIFUGO_WS_URL": f"ws://{LOOPBACK}:{port}/connection/websocket",
    }


class Centrifugo(Child):
    def __init__(
        self, folder: Path, port: int = 0, secrets: Secrets | None = None, origins: Sequence[str] = ()
    ) -> None:
        command = centrifugo_command()
        port, secrets = port or free_ports(1)[0], secrets or Secrets()
        self.settings = centrifugo_settings(port, secrets)
        config = {
            "http_server": {"address": LOOPBACK, "port": port},
            "http_api": {"key": secrets.centrifugo_api},
            "client": {"token": {"hmac_secret_key": secrets.centrifugo_token}, "allowed_origins": origins},
            "channel": {"namespaces": NAMESPACES},
            "health": {"enabled": True},
            "usage_stats": {"disabled": True},
            # At `info` it logs the tokens that it refuses.
            "log": {"level": "warn"},
        }
        folder.mkdir(parents=True, exist_ok=True)
        write_private(folder / "config.json", json.dumps(config, indent=2))
        # It would take the app's CENTRIFUGO_ settings for its own.
        environment = {
            name: value for name, value in os.environ.items() if not name.startswith("CENTRIFUGO_")
        }
        super().__init__("Centrifugo", command, environment, [port], folder / "centrifugo.log")
