"""Reads a Lottie animation, and takes out all that a renderer could run or load from elsewhere."""

import json
import math
import zlib
from dataclasses import dataclass
from typing import IO, Any

from shared.formats.model import MIB

# Telegram allows 64 KB of gzip, which holds about 1 MB.
MAX_JSON_BYTES = 8 * MIB
# Where these keys hold text, it names a picture or a font, or is a script.
_LOADED, _SCRIPT = ("p", "fPath"), "x"
_TEXT_LAYER = 5


@dataclass(frozen=True)
class Lottie:
    content: bytes
    width: float
    height: float
    frames: float
    rate: float
    """In frames a second."""
    lacks_parts: bool
    """Whether it had a picture or a text, neither of which is drawn."""


def read_lottie(file: IO[bytes]) -> Lottie | None:
    """Return None unless the gzip file holds an animation of an ordinary length."""
    lacks_parts = False

    def made_harmless(fields: dict[str, Any]) -> dict[str, Any]:
        nonlocal lacks_parts
        lacks_parts |= isinstance(fields.get("p"), str) or fields.get("ty") == _TEXT_LAYER
        # A renderer written in C takes a key to end at its first NUL.
        return {
            key: value
            for key, value in fields.items()
            if "\0" not in key and not (key in (*_LOADED, _SCRIPT) and isinstance(value, str))
        }

    try:
        text = zlib.decompressobj(16 + zlib.MAX_WBITS).decompress(file.read(MAX_JSON_BYTES), MAX_JSON_BYTES)
        root = json.loads(text, object_hook=made_harmless)
        numbers = [float(root["w"]), float(root["h"]), float(root["op"]) - float(root.get("ip", 0))]
        numbers.append(float(root["fr"]))
        content = json.dumps(root, allow_nan=False, separators=(",", ":")).encode()
    except (zlib.error, ValueError, KeyError, TypeError, OverflowError, RecursionError):
        return None
    width, height, frames, rate = numbers
    is_sound = all(0 < number < math.inf for number in numbers) and isinstance(root.get("layers"), list)
    return Lottie(content, width, height, frames, rate, lacks_parts) if is_sound else None
