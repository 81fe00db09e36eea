"""Inputs that every classifier and transcriber takes. They tell a refused file from a wrong setting.

A service answers 400 to a file that it cannot read, but also to a wrong endpoint, tenant or block list.
"""

from collections.abc import Callable
from pathlib import Path

from shared import logs
from shared.errors import InputRefused, Unavailable

TEXT = "Good morning."
PICTURE = Path(__file__).with_name("grey.png").read_bytes()
SOUND = Path(__file__).with_name("silence.ogg").read_bytes()
SOUND_SECONDS = 1


def require_acceptance(service: str, send_probe: Callable[[], object]) -> None:
    """Raise `Unavailable` if the service refuses a probe too, so that no file is blamed."""
    try:
        send_probe()
    except InputRefused:
        logs.warning(f"{service}.failed", status="probe refused")
        raise Unavailable(service, "it refuses even a known-good input, so a setting is wrong") from None
