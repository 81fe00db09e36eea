"""What a test can tell the emulator to do, and what it can ask about afterwards."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, NonNegativeFloat, PositiveFloat, PositiveInt

from devkit.cards import BLOCKLIST_NAME

Category = Literal["hate", "self_harm", "sexual", "violence"]
Kind = Literal["image", "text"]


class Behaviour(BaseModel):
    model_config = ConfigDict(extra="forbid")

    latency_seconds: NonNegativeFloat = 0
    # Requests a second; those over it get 429 with Retry-After.
    rate_limit: PositiveFloat | None = None
    # None changes the order from one reply to the next, as the service may.
    category_order: list[Category] | None = None
    blocklists: list[str] = [BLOCKLIST_NAME]
    # While true, calls wait unanswered.
    holding: bool = False


class Fault(BaseModel):
    model_config = ConfigDict(extra="forbid")

    kind: Literal["status", "hang", "empty", "omit_category", "omit_severity"]
    # None lasts until the faults are cleared.
    times: PositiveInt | None = None
    status: int = 500
    retry_after: int | None = None
    category: Category = "violence"


class Call(BaseModel):
    kind: Kind | Literal["speech"]
    received_at: float
    # None until the call is answered.
    status: int | None = None
    size: tuple[int, int] | None = None
    text: str | None = None
    severities: dict[str, int] = {}


class Counts(BaseModel):
    received: int = 0
    # Answered with 200, which is what the service bills.
    paid: int = 0
    throttled: int = 0
    # Unanswered now: held, hanging or at work.
    waiting: int = 0
    most_at_once: int = 0
