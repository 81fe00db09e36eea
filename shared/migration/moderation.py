"""Format 2 kept one `moderation` for each upload. This takes the evidence, rulings and verdict out of it."""

from datetime import datetime
from typing import Literal

from pydantic import BaseModel

from shared.checks import blocklist
from shared.checks.edited_copies import SIMILAR, EditedCopiesCheck
from shared.checks.model import KnownFile
from shared.checks.words import WordsCheck
from shared.formats.model import Coverage
from shared.policy.decide import seen_by
from shared.policy.facts import Circumstances, Facts
from shared.policy.grounds import SPACE_POLICY
from shared.policy.rules import Rules, Thresholds
from shared.policy.spaces import SpaceRules
from shared.uploads.evidence import HIGHEST_SEVERITY, Evidence, Extracts, Finding, Views
from shared.uploads.record import Upload
from shared.uploads.rulings import By, Ruling, Rulings
from shared.uploads.states import Status
from shared.uploads.verdict import Verdict

_LISTS = (blocklist.NAME, WordsCheck.name, EditedCopiesCheck.name)
_FOR_THE_SITE = ("rejected_before", "service_unavailable", SIMILAR)
# The rules of the day were not stored, so an approval settles all that any rule could have objected to.
_STRICTEST = Rules(Thresholds(0), Thresholds(HIGHEST_SEVERITY), Status.REVIEW, False, kinds=frozenset())


class Contents(BaseModel):
    kind: str | None = None
    sampled_video: bool = False
    unheard: Literal["soundtrack", "sound_file"] | None = None


class InSpace(BaseModel):
    space: str
    site_status: Status
    site: "Moderation"
    words: list[str] = []


class Moderation(BaseModel):
    by: By
    reason: str | None = None
    view: str | None = None
    views: Views = Views()
    findings: list[Finding] = []
    coverage: Coverage | None = None
    contents: Contents | None = None
    cause: str | None = None
    in_space: InSpace | None = None

    @property
    def site(self) -> "Moderation":
        return self.in_space.site if self.in_space else self

    @property
    def is_appealed(self) -> bool:
        return self.reason == "appealed"

    def site_status(self, status: Status) -> Status:
        if self.in_space:
            return self.in_space.site_status
        return Status.REJECTED if self.is_appealed else status

    def verdict(self, status: Status) -> Verdict:
        site_status = self.site_status(status)
        is_held_for_the_site = site_status is Status.REVIEW and (
            self.site.reason in _FOR_THE_SITE or any(each.category == SIMILAR for each in self.findings)
        )
        return Verdict(
            status=status,
            site_status=site_status,
            is_for_the_site=site_status is Status.REJECTED or is_held_for_the_site,
            unchecked=self.evidence(status).unchecked,
            space_words=self.in_space.words if self.in_space else [],
            **self.model_dump(include={"by", "reason", "view", "cause", "views", "findings"}),
        )

    def evidence(self, status: Status) -> Evidence:
        site = self.site
        was_rejected = self.site_status(status) is Status.REJECTED and site.by != "moderator"
        was_cut_short = was_rejected and site.views.checked < site.views.total
        return Evidence(
            findings=[each for each in site.findings if each.check not in _LISTS],
            views=site.views,
            coverage=site.coverage,
            cause=site.cause,
            is_checked=site.coverage is not None and not was_cut_short,
            was_unavailable=site.reason == "service_unavailable",
            is_trusted=site.reason == "trusted",
            **(site.contents or Contents()).model_dump(),
        )

    def rulings(self, status: Status, upload: Upload, at: datetime) -> Rulings:
        rulings, site, site_status = Rulings(), self.site, self.site_status(status)
        reason = upload.appeal.rejected_for if upload.appeal and self.is_appealed else self.reason
        ruling = Ruling(approves=False, space=upload.place.posted_in, at=at, reason=reason, view=self.view)
        approval = ruling.model_copy(update={"approves": True, "reason": None, "view": None})
        approval.is_provisional = upload.status is Status.PROCESSING

        if site.by == "moderator" and site_status is Status.APPROVED:
            # A space's own verdict stands over an approval that was given before the file came there.
            rulings.add(approval.model_copy(update={"space": None} if self.in_space else {}))
        elif site_status is Status.REJECTED and (site.by in ("moderator", "blocklist") or self.is_appealed):
            rulings.add(ruling.model_copy(update={"by": "blocklist"} if site.by == "blocklist" else {}))
        if self.in_space and (self.by == "moderator" or (self.is_appealed and reason != SPACE_POLICY)):
            own = approval if status is Status.APPROVED else ruling
            rulings.add(own.model_copy(update={"scope": "space", "space": self.in_space.space}))
        return rulings


def note_what_was_seen(upload: Upload, space_rules: SpaceRules) -> None:
    """Let each approval settle what was known of the file, and the rules that its space has now."""
    listed = KnownFile("", [], Extracts(passages=[("", word) for word in space_rules.words]))
    facts = Facts(
        upload.evidence,
        circumstances=Circumstances(upload.place, upload.size or 0),
        matches=upload.verdict.findings if upload.verdict else (),
        space_rules=space_rules,
        space_matches=WordsCheck(space_rules.words).match(listed),
    )
    for approval in upload.rulings.approvals:
        approval.add_seen(seen_by(approval, facts, _STRICTEST))
