"""The one routine that applies a verdict.

A first judgement, a decision, an appeal, a move, a forward, a report and a block each change an input on a
draft of the record, and call `Verdicts.apply` within the same write.
"""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime

from shared.policy.decide import decide, seen_by
from shared.policy.facts import Facts
from shared.policy.rules import Rules
from shared.uploads import transitions
from shared.uploads.cleanup import Cleanup
from shared.uploads.record import Upload
from shared.uploads.rulings import Ruling
from shared.uploads.sections import Step
from shared.uploads.states import Status
from shared.uploads.store import UploadStore
from shared.uploads.verdict import Verdict
from shared.verdicts.lookup import Lookup


@dataclass(frozen=True)
class Prepared:
    """What a worker brings to a verdict."""

    facts_of: Callable[[Upload], Facts]
    """Looks up the facts, less what the worker knows already."""
    write_blobs: Callable[[Upload, Verdict | None], object]
    """Writes the blobs that a verdict calls for, and names them in the draft."""


@dataclass(frozen=True)
class Verdicts:
    store: UploadStore
    cleanup: Cleanup
    lookup: Lookup
    rules: Rules

    def write(self, upload: Upload, edit: Callable[[Upload, datetime], object]) -> Upload:
        """Write an edit that applies a verdict. When this returns, each URL that it withdrew is dead."""
        upload = self.store.update(upload, edit).after
        self.cleanup.withdraw(upload)
        return upload

    def apply(
        self,
        draft: Upload,
        step: Step,
        now: datetime,
        prepared: Prepared | None = None,
        *,
        if_changed: bool = False,
    ) -> None:
        """Give a draft the verdict that its facts call for, as a new version or only `if_changed`.

        That publishes or withdraws it, and starts or stops its time of retention. The store then charges or
        returns the quota, and tells each audience.
        """
        if draft.original is None or draft.status is Status.FAILED:
            if not if_changed:
                transitions.move(draft, draft.status, step, now)
            return
        facts = prepared.facts_of(draft) if prepared else self.lookup.facts_of(draft)
        verdict = decide(facts, self.rules)
        # A text that is too long to store gets a worker. A file that awaits the migration stays as it is.
        # So does one whose checks were cut short, since going on with them would be paid for.
        is_checked = draft.evidence.is_checked or draft.rulings.site_approval
        has_long_text = facts.lacks_extracts and draft.evidence.is_extracted and is_checked
        if verdict is None and if_changed and not (draft.awaits_outcome or has_long_text):
            return
        if prepared:
            prepared.write_blobs(draft, verdict)
        for approval in draft.rulings.approvals:
            if approval.is_provisional:
                approval.add_seen(seen_by(approval, facts, self.rules))
                approval.is_provisional = transitions.status_under(draft, verdict) is Status.PROCESSING
        if verdict and verdict.status is Status.REJECTED:
            self._note_rejection(draft, verdict, now)
        is_new = not if_changed or _differs(draft, verdict)
        transitions.conclude(draft, verdict, step if is_new else None, self.cleanup.retention, now)

    def _note_rejection(self, draft: Upload, verdict: Verdict, now: datetime) -> None:
        # A block is a person's ruling on each file that it reaches, so lifting it brings none of them back.
        if verdict.by == "blocklist" and not draft.rulings.is_rejected_by_site:
            draft.rulings.add(Ruling(approves=False, at=now, by=verdict.by, reason=verdict.reason))
        if draft.appeal is None and draft.sha256:
            draft.was_appealed_before = self.store.is_appealed(draft.owner, draft.sha256)


def _differs(upload: Upload, verdict: Verdict | None) -> bool:
    def gist(each: Verdict | None) -> object:
        return each and (each.status, each.site_status, each.by, each.reason)

    return upload.status is not transitions.status_under(upload, verdict) or gist(upload.verdict) != gist(
        verdict
    )
