"""What a check can find."""

from dataclasses import dataclass
from enum import StrEnum


class Result(StrEnum):
    OK = "ok"
    FAILED = "FAILED"
    NOT_CHECKED = "not checked"


@dataclass(frozen=True)
class Finding:
    check: str
    result: Result
    seen: str
    likely_cause: str = ""


class Failed(Exception):
    def __init__(self, seen: object, likely_cause: str) -> None:
        super().__init__(seen)
        self.likely_cause = likely_cause


class NotChecked(Exception):
    """Says why a check could not be made."""
