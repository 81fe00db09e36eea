"""A space's own rules."""

from typing import ClassVar

from pydantic import Field

from shared.records.record import Record, Stored
from shared.uploads.evidence import HIGHEST_SEVERITY

# One number for every category, or a number for each of some.
Severity = int | dict[str, int]


class SpaceRules(Stored):
    review_severity: Severity | None = None
    reject_severity: Severity | None = None
    hold_all: bool = False
    hold_qr_codes: bool = False
    kinds: list[str] | None = None
    max_bytes: int | None = None
    words: list[str] = Field(default_factory=list)


class SpacePolicy(Record):
    """Its id is the digest of the space's."""

    kind: ClassVar[str] = "policy"

    rules: SpaceRules = SpaceRules()
    version: int = 0


def threshold(severity: Severity | None, category: str) -> int:
    given = severity.get(category) if isinstance(severity, dict) else severity
    return HIGHEST_SEVERITY + 1 if given is None else given
