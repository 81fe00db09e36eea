"""JPEGs that weigh what real ones do."""

import random
import secrets
from functools import cache
from io import BytesIO

from PIL import Image, ImageChops

from devkit.cards import sample_photo


def small_photo() -> bytes:
    """2 MP and 200 KB, as a chat app shrinks one."""
    return _made_distinct(_grainy((1600, 1200), 200_000))


def phone_photo() -> bytes:
    """12 MP and 3 MB, which is under Content Safety's limit, so the baseline need not decode it."""
    return _made_distinct(_grainy((4032, 3024), 3_000_000))


def noise_photo() -> bytes:
    """A tiny picture that resembles no other."""
    encoded = BytesIO()
    Image.frombytes("L", (64, 64), secrets.token_bytes(64 * 64)).save(encoded, "JPEG")
    return encoded.getvalue()


@cache
def _grainy(size: tuple[int, int], weight: int) -> bytes:
    """Grain is what a drawn scene lacks to be as slow to decode as a photograph."""
    scene = Image.open(BytesIO(sample_photo(0, size)))
    noise = Image.frombytes("L", size, random.Random(0).randbytes(size[0] * size[1])).convert("RGB")
    too_little, too_much = 0.0, 0.25
    for _ in range(8):
        grain, encoded = (too_little + too_much) / 2, BytesIO()
        ImageChops.blend(scene, noise, grain).save(encoded, "JPEG", quality=88)
        too_little, too_much = (grain, too_much) if encoded.tell() < weight else (too_little, grain)
    return encoded.getvalue()


def _made_distinct(jpeg: bytes) -> bytes:
    """A random comment gives it a hash of its own, so no remembered score applies."""
    comment = b"\xff\xfe\x00\x22" + secrets.token_hex(16).encode()
    end_of_jfif_header = 20
    return jpeg[:end_of_jfif_header] + comment + jpeg[end_of_jfif_header:]
