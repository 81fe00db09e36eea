"""The rules that a site sets: which severity holds or rejects a file, and what becomes of unjudged ones."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Self

from shared.settings import HARM_CATEGORIES, Settings
from shared.uploads.moderation import Finding
from shared.uploads.record import Status

_STATUS_AFTER = {"approve": Status.APPROVED, "review": Status.REVIEW, "reject": Status.REJECTED}


@dataclass(frozen=True)
class Thresholds:
    general: int
    by_category: Mapping[str, int] = field(default_factory=dict)

    def of(self, category: str) -> int:
        return self.by_category.get(category, self.general)


@dataclass(frozen=True)
class Rules:
    review: Thresholds
    reject: Thresholds
    unscannable: Status
    approves_samples: bool

    @classmethod
    def of_site(cls, settings: Settings) -> Self:
        def thresholds(name: str) -> Thresholds:
            own = {category: getattr(settings, f"{name}_{category}") for category in HARM_CATEGORIES}
            given = {category: value for category, value in own.items() if value is not None}
            return Thresholds(getattr(settings, name), given)

        return cls(
            review=thresholds("review_severity"),
            reject=thresholds("reject_severity"),
            unscannable=_STATUS_AFTER[settings.unscannable],
            approves_samples=settings.long_animations == "sample",
        )

    def status_at(self, category: str, severity: int) -> Status:
        if severity >= self.reject.of(category):
            return Status.REJECTED
        return Status.REVIEW if severity >= self.review.of(category) else Status.APPROVED

    def status_for(self, finding: Finding) -> Status:
        if finding.action:
            return _STATUS_AFTER[finding.action]
        return self.status_at(finding.category, finding.severity)

    def rejects(self, finding: Finding) -> bool:
        return self.status_for(finding) is Status.REJECTED
