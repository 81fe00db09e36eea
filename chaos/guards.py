"""The app's guards. Each has a function as its seam, a broken stand-in, and a check that must then fail.

The hosts replace the seam as they start. Each guard's run has only the stories that it is for, and up to
three seeds are tried. `make test` checks only that each stand-in still fits its seam.
"""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from copy import copy
from dataclasses import dataclass, replace
from datetime import datetime
from pkgutil import resolve_name
from types import SimpleNamespace
from typing import Any
from unittest.mock import patch

from chaos.gates import Odds
from chaos.plan import ODDS, Plan
from shared.gateways.tables import Write
from shared.pipeline.attempt import Attempt
from shared.uploads import paths, transitions
from shared.uploads.record import Upload
from shared.uploads.rulings import Ruling, Rulings
from shared.uploads.sections import Step

# The function that is being replaced. Each stand-in gets it first, and then the arguments of the call.
Sound = Callable[..., Any]

# Each guard's run is small, so it is made of the traffic that the guard is for.
_WHOLE = Plan(uploads=16, imports=0, groups=0, accounts=0, ways={"whole": 1})
# In so short a run the faults come all at once, and most files would be waiting when a story needs them.
_CALM = replace(_WHOLE, uploads=8, odds=Odds(), has_planned_faults=False)
_SWAPS = replace(_WHOLE, ways={"swapped": 1})
_TWICE = replace(_WHOLE, ways={"twice": 1})
_COPIES = replace(_WHOLE, uploads=32, ways={"popular": 1}, blocking=1)
_SLOW_VERDICTS = replace(_WHOLE, judging_seconds=6)
_LOSSES = replace(_WHOLE, odds=replace(ODDS, dropped_message=0.8))


def _groups(kind: str) -> Plan:
    return replace(_WHOLE, uploads=0, groups=8, group_stories=[kind])


def _accounts(kind: str) -> Plan:
    return replace(_CALM, uploads=0, accounts=2, account_stories=[kind])


@dataclass(frozen=True)
class Guard:
    check: str
    seam: str
    """The dotted name of a function or method, as its callers look it up."""
    stand_in: Callable[..., Any]
    plan: Plan = _WHOLE

    def broken(self) -> AbstractContextManager[object]:
        """Replace the seam with the stand-in, in this process, for the length of a `with` block."""
        sound = resolve_name(self.seam)
        return patch(self.seam, lambda *arguments, **keywords: self.stand_in(sound, *arguments, **keywords))


def _do_nothing(*_: object) -> None:
    pass


def _take_missing_scores_for_zero(sound: Sound, reply: Any) -> Any:
    zeros = [{"category": name, "severity": 0} for name in ("Hate", "SelfHarm", "Sexual", "Violence")]
    return sound({"categoriesAnalysis": [*zeros, *reply.get("categoriesAnalysis", [])]})


def _publish_from_incoming(sound: Sound, sealer: object, attempt: Attempt, intake: object) -> Any:
    return replace(sound(sealer, attempt, intake), path=paths.incoming(attempt.upload.id), content=None)


def _write_unconditionally(sound: Sound, table: object, partition: str, writes: Sequence[Write]) -> Any:
    return sound(table, partition, [replace(write, etag=None) for write in writes])


def _drop_overdue_events(_: Sound, dispatcher: Any, record: object) -> None:
    dispatcher.store.update(record, lambda draft, _: draft.outbox.clear())


def _never_refund(sound: Sound, quota: object, standing: object, before: Upload | None, after: Upload) -> Any:
    return sound(quota, standing, after if before and before.charge > after.charge else before, after)


def _ignore_the_limit(
    sound: Sound, quota: Any, standing: object, before: Upload | None, after: Upload
) -> Any:
    unlimited = copy(quota)
    unlimited._settings = quota._settings.model_copy(update={"quota_bytes": 2**60})
    return sound(unlimited, standing, before, after)


def _write_without_the_claim(_: Sound, lease: Any, edit: object) -> Any:
    return lease._store.update(lease.record, edit).after


def _forget_rulings_on_a_move(sound: Sound, upload: Upload, place: object) -> None:
    upload.rulings = Rulings()
    sound(upload, place)


def _take_a_space_for_the_site(sound: Sound, rulings: Rulings, ruling: Ruling) -> None:
    sound(rulings, ruling.model_copy(update={"scope": "site"}))
    sound(rulings, ruling)


def _move_unjudged(
    sound: Sound,
    verdicts: object,
    draft: Upload,
    step: Step,
    now: datetime,
    *others: object,
    **options: object,
) -> None:
    if step.action == "shared":
        transitions.move(draft, draft.status, step, now)
    else:
        sound(verdicts, draft, step, now, *others, **options)


def _serve_the_original(sound: Sound, publisher: object, rendered: Any) -> None:
    sound(publisher, SimpleNamespace(content=None, rendition=rendered.rendition))


def _leave_old_index_rows(sound: Sound, listed: frozenset[str], wanted: frozenset[str]) -> Any:
    # These still go, or the run would never settle.
    removed = frozenset(key for key in listed if key.startswith(("due.", "files.", "hash.", "status.")))
    return sound(removed, wanted)


GUARDS = {
    "complete-answer": Guard(
        "nothing is served unjudged",
        "shared.gateways.content_safety.complete_score",
        _take_missing_scores_for_zero,
        # More than run at once, so that some are still to be judged when the bad answers come.
        replace(_WHOLE, uploads=48),
    ),
    "review-threshold": Guard(
        "nothing is served unjudged",
        "shared.policy.rules.Rules.status_at",
        lambda sound, rules, category, severity: sound(rules, category, severity - 1),
    ),
    "file-checks": Guard(
        "nothing is served unjudged",
        "shared.checks.runner.CheckRunner.check_file",
        lambda *_: [],
        replace(_WHOLE, ways={"listed": 1}),
    ),
    "picture-text": Guard(
        "nothing is served unjudged",
        "shared.readers.pictures.as_passages",
        lambda *_: [],
        replace(_CALM, ways={"lettered": 1}),
    ),
    "speech": Guard(
        "nothing is served unjudged",
        "shared.readers.transcription.as_passages",
        lambda *_: [],
        replace(_CALM, ways={"spoken": 1}),
    ),
    "sealed-original": Guard(
        "what is served was judged", "shared.pipeline.seal.Sealer.seal", _publish_from_incoming, _SWAPS
    ),
    "lost-message": Guard(
        "every upload has its outcome",
        "shared.uploads.claims.wake_if_overdue",
        lambda sound, upload, _, now: sound(upload, True, now),
        _LOSSES,
    ),
    "lost-blob-event": Guard(
        "every upload has its outcome",
        "shared.uploads.blob_events.read_parts",
        lambda sound, blobs, upload: replace(sound(blobs, upload), blob=None),
        _LOSSES,
    ),
    "dead-worker": Guard(
        "every upload has its outcome",
        "shared.records.lease.Claimable.is_claimed",
        lambda _, record, now: record.claim is not None,
        _SLOW_VERDICTS,
    ),
    "idempotency-key": Guard(
        "repeats are harmless", "shared.uploads.quota.Quota.refuse_repeat", _do_nothing, _TWICE
    ),
    "conditional-write": Guard(
        "no orphan row", "shared.gateways.tables.TableGateway.commit", _write_unconditionally, _TWICE
    ),
    "claim": Guard(
        "people's decisions hold",
        "shared.records.lease.Lease._write",
        _write_without_the_claim,
        replace(_WHOLE, ways={"overruled": 1}),
    ),
    "standing-ruling": Guard(
        "people's decisions hold",
        "shared.uploads.transitions.share",
        _forget_rulings_on_a_move,
        replace(_WHOLE, uploads=48),
    ),
    "takedown": Guard(
        "people's decisions hold",
        "shared.uploads.cleanup.Cleanup.withdraw",
        _do_nothing,
        replace(_WHOLE, uploads=32),
    ),
    "block-list": Guard(
        "people's decisions hold",
        "shared.review.blocking.BlockList.takedown_stages",
        lambda *_: [],
        _COPIES,
    ),
    "edited-copies": Guard(
        "people's decisions hold",
        "shared.checks.edited_copies.EditedCopiesCheck.match",
        lambda *_: [],
        _groups("edited copy"),
    ),
    "owner-share": Guard(
        "nobody holds up the rest",
        "shared.capacity.Capacity.__init__",
        lambda sound, budget, capacity, share=None: sound(budget, capacity),
        replace(_WHOLE, uploads=4, costly_files=12),
    ),
    "owed-event": Guard(
        "every audience is told", "shared.events.dispatcher.Dispatcher.send_overdue", _drop_overdue_events
    ),
    "exact-rewrite": Guard(
        "imports change only links",
        "shared.imports.planner.rewrite",
        lambda sound, markdown, replacements: sound(markdown, replacements).replace("\r", ""),
        replace(_WHOLE, uploads=0, imports=2),
    ),
    "space-approval": Guard(
        "approvals stay in their space",
        "shared.uploads.rulings.Rulings.add",
        _take_a_space_for_the_site,
        _groups("founder"),
    ),
    "space-policy": Guard(
        "policies hold", "shared.verdicts.applying.Verdicts.apply", _move_unjudged, _groups("policy")
    ),
    "forwarded-copies": Guard(
        "takedowns reach copies",
        "shared.verdicts.lineages.Lineages.add",
        _do_nothing,
        _groups("forwarding"),
    ),
    "discard": Guard(
        "drafts and erased spaces go", "shared.uploads.transitions.keep", _do_nothing, _groups("back end")
    ),
    "suspension": Guard(
        "suspensions hold", "shared.uploads.transitions.fail_if_unjudged", _do_nothing, _accounts("spammer")
    ),
    "spammers-copies": Guard(
        "takedowns of owners hold",
        "shared.review.takedowns.Takedowns._take_down_copy",
        _do_nothing,
        _accounts("spammer"),
    ),
    "undo": Guard(
        "takedowns of owners hold",
        "shared.uploads.transitions.undo_ruling",
        _do_nothing,
        _accounts("mistaken spammer"),
    ),
    "legal-hold": Guard(
        "legal holds keep originals",
        "shared.uploads.preservation.at_risk",
        lambda *_: [],
        _accounts("legal hold"),
    ),
    "hourly-limit": Guard(
        "limits hold before the cost",
        "shared.uploads.allowances.Allowance.obstacle_to",
        _do_nothing,
        _accounts("hourly limit"),
    ),
    "rescan": Guard(
        "new words apply", "shared.review.rescans.Rescans._judge", _do_nothing, _accounts("new word")
    ),
    "text-check": Guard(
        "posts are judged as files are",
        "shared.review.text_checks.passages",
        lambda *_: [],
        _accounts("new word"),
    ),
    "hiding": Guard(
        "reports hide a file", "shared.policy.decide.reported_grounds", lambda *_: [], _accounts("reports")
    ),
    "clean-copy": Guard(
        "no hidden metadata is served",
        "shared.pipeline.publish.Publisher._write_file",
        _serve_the_original,
        _CALM,
    ),
    "refund": Guard("quotas are exact", "shared.uploads.quota.Quota.adjust", _never_refund),
    "quota-limit": Guard(
        "quotas are exact",
        "shared.uploads.quota.Quota.adjust",
        _ignore_the_limit,
        replace(_groups("full quota"), groups=2),
    ),
    "counted-calls": Guard("usage is counted", "shared.uploads.counts.of_calls", lambda *_: {}, _WHOLE),
    "last-clearing": Guard(
        "no orphan blob", "shared.uploads.blob_events.BlobEvents.clear", _do_nothing, _SWAPS
    ),
    "index-rows": Guard("no orphan row", "shared.records.store.index_writes", _leave_old_index_rows),
    "lost-job": Guard(
        "no orphan row",
        "shared.jobs.runner.Jobs._wake_if_overdue",
        _do_nothing,
        replace(_LOSSES, blocking=1),
    ),
    "storage-outage": Guard(
        "no unexpected error", "shared.gateways.tables.storage_errors", lambda _: nullcontext()
    ),
}
