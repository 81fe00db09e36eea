"""Paid calls, and what they cost. Money is counted in whole millionths of a dollar."""

import math
from dataclasses import astuple, dataclass
from decimal import Decimal
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

MILLIONTHS_IN_A_DOLLAR = 10**6
CHARACTERS_IN_A_TEXT_UNIT = 1000

Dollars = Annotated[Decimal, Field(ge=0, le=10**8)]


@dataclass(frozen=True)
class Calls:
    """Some paid calls. As the difference of two, any of its numbers may be negative."""

    image: int = 0
    text: int = 0
    speech: int = 0
    speech_seconds: int = 0
    cost: int = 0

    @property
    def count(self) -> int:
        return self.image + self.text + self.speech

    def __add__(self, other: "Calls") -> "Calls":
        return Calls(*(ours + theirs for ours, theirs in zip(astuple(self), astuple(other), strict=True)))

    def __neg__(self) -> "Calls":
        return Calls(*(-each for each in astuple(self)))

    def __sub__(self, other: "Calls") -> "Calls":
        return self + -other


NO_CALLS = Calls()


class Prices(BaseModel):
    """Dollars for a picture, for 1,000 characters and for a second of sound."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    image: Dollars = Decimal("0.00075")
    text: Dollars = Decimal("0.000375")
    speech: Dollars = Decimal("0.0001")

    @property
    def of_picture(self) -> Calls:
        return Calls(image=1, cost=millionths(self.image))

    def of_view(self, content: bytes | str) -> Calls:
        if isinstance(content, bytes):
            return self.of_picture
        return Calls(text=1, cost=millionths(self.text * math.ceil(len(content) / CHARACTERS_IN_A_TEXT_UNIT)))

    def of_sound(self, seconds: float) -> Calls:
        whole_seconds = math.ceil(seconds)
        return Calls(speech=1, speech_seconds=whole_seconds, cost=millionths(self.speech * whole_seconds))


def millionths(amount: Decimal) -> int:
    return math.ceil(amount * MILLIONTHS_IN_A_DOLLAR)


def dollars(amount: int) -> float:
    return amount / MILLIONTHS_IN_A_DOLLAR
