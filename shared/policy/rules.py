"""The rules that a site sets: which severity holds or rejects a file, and what becomes of unjudged ones."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Self

from shared.formats.model import Coverage
from shared.settings import HARM_CATEGORIES, KINDS, Settings
from shared.uploads.evidence import Evidence, Finding
from shared.uploads.states import Status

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
    """Of animations."""
    approves_video_samples: bool = True
    unheard_soundtrack: Status = Status.APPROVED
    unheard_sound_file: Status = Status.REVIEW
    has_classifier: bool = True
    holds_qr_codes: bool = False
    kinds: frozenset[str] = frozenset(KINDS)
    hide_after_reports: int = 0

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
            approves_video_samples=settings.video_frames == "sample",
            unheard_soundtrack=_STATUS_AFTER[settings.unchecked_sound],
            unheard_sound_file=_STATUS_AFTER[settings.unscannable_audio or settings.unscannable],
            has_classifier=settings.classifier != "none",
            holds_qr_codes=settings.qr_codes == "review",
            kinds=settings.allowed_kinds,
            hide_after_reports=settings.hide_after_reports,
        )

    def allows(self, kind: str) -> bool:
        return (kind if kind in KINDS else "other") in self.kinds

    def may_approve(self, coverage: Coverage | None) -> bool:
        """Return whether a file that is covered this far can be approved with no person having seen it."""
        if coverage is Coverage.UNSCANNABLE:
            return self.unscannable is Status.APPROVED
        return coverage in (Coverage.COMPLETE, Coverage.SAMPLED)

    def approves_sample_of(self, evidence: Evidence) -> bool:
        """Return whether a sample will do. An archive may hold both videos and animations."""
        if not evidence.sampled_video:
            return self.approves_samples
        return self.approves_video_samples and (evidence.kind == "video" or self.approves_samples)

    def status_at(self, category: str, severity: int) -> Status:
        if severity >= self.reject.of(category):
            return Status.REJECTED
        return Status.REVIEW if severity >= self.review.of(category) else Status.APPROVED

    def status_for(self, finding: Finding) -> Status:
        if finding.action:
            return _STATUS_AFTER[finding.action]
        return self.status_at(finding.main_category, finding.severity)

    def rejects(self, finding: Finding) -> bool:
        return self.status_for(finding) is Status.REJECTED
