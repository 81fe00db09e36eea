"""What a classifier's or a transcriber's HTTP error means."""

import math
from collections.abc import Mapping
from contextlib import suppress

from shared.errors import InputRefused, Throttled, Unavailable

LONGEST_RETRY_AFTER_SECONDS = 60
REFUSED_INPUT = (400, 413, 415)


def refusal_for(service: str, status: int | None, headers: Mapping[str, str]) -> InputRefused | Unavailable:
    if status in REFUSED_INPUT:
        return InputRefused()
    kind = Throttled if status == 429 else Unavailable
    return kind(service, f"status {status}", retry_after=_seconds_to_wait(headers))


def _seconds_to_wait(headers: Mapping[str, str]) -> int | None:
    """Return the wait that the service asks for. OpenAI may give it in milliseconds, or with a fraction."""
    for name, units_in_a_second in (("retry-after-ms", 1000), ("Retry-After", 1)):
        with suppress(KeyError, ValueError):
            if (seconds := float(headers[name]) / units_in_a_second) >= 0:
                return math.ceil(min(seconds, LONGEST_RETRY_AFTER_SECONDS))
    return None
