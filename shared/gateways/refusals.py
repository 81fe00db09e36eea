"""What a classifier's or a transcriber's HTTP error means."""

from collections.abc import Mapping

from shared.errors import InputRefused, Throttled, Unavailable

LONGEST_RETRY_AFTER_SECONDS = 60
REFUSED_INPUT = (400, 413, 415)


def refusal_for(service: str, status: int | None, headers: Mapping[str, str]) -> InputRefused | Unavailable:
    if status in REFUSED_INPUT:
        return InputRefused()
    seconds = headers.get("Retry-After", "")
    retry_after = min(int(seconds), LONGEST_RETRY_AFTER_SECONDS) if seconds.isdecimal() else None
    return (Throttled if status == 429 else Unavailable)(service, f"status {status}", retry_after=retry_after)
