"""Any sequence of moves by clients, workers, people and the sweep keeps the record's promises."""

from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule

from shared.errors import FaultCode, Refusal
from shared.events.outbox import OWNER, Destinations, space_audience
from shared.gateways.tables import Row
from shared.policy.facts import Circumstances, Facts
from shared.policy.spaces import SpaceRules
from shared.records.lease import ClaimLost
from shared.review import transitions as review
from shared.uploads import claims, transitions
from shared.uploads.record import Upload
from shared.uploads.rulings import Ruling
from shared.uploads.sections import Original, Served, Step, Transfer
from shared.uploads.side_effects import add_side_effects
from shared.uploads.states import Place, Status, Visibility
from shared.verdicts.applying import Prepared, Verdicts
from tests.policy.building import found, judged, rules

RETENTION, IDLE_LIMIT = timedelta(days=30), timedelta(days=3)
UNFINISHED = ("pending", "uploading", "paused")
# The table in docs/reference/api.md, written out again so that the code is not checked against itself.
DOCUMENTED_MOVES = {
    **{status: {"uploading", "paused", "processing", "failed"} for status in UNFINISHED},
    "processing": {"approved", "review", "rejected", "failed"},
    "review": {"approved", "rejected", "processing"},
    "approved": {"rejected"},
    "rejected": {"approved", "processing", "review"},
    "failed": {"processing"},
    "deleted": set(),
}
MOVES_BY_SHARING = {
    status: {"review", "rejected", "processing"}
    for status in ("processing", "approved", "review", "rejected")
}
POLICIES = {"holds": SpaceRules(hold_all=True), "rejects": SpaceRules(kinds=[])}
SEVERITY_FOR = {"approved": 2, "review": 4, "rejected": 6}
# Mostly the latest, sometimes a stale one.
lateness = st.sampled_from([0, 0, 0, 1, 2])


def facts_of(upload):
    circumstances = Circumstances(upload.place, upload.size, is_appealed=upload.open_appeal is not None)
    policy = POLICIES.get(upload.place.posted_in, SpaceRules())
    return Facts(upload.evidence, upload.rulings, circumstances, space_rules=policy)


def copy_under(generation):
    """What a worker brings, whose claim has this token."""

    def write_blobs(draft, verdict):
        if verdict and verdict.status is Status.APPROVED:
            draft.served = Served(generation=generation, content_type="image/jpeg", inline=True, size=5)

    return Prepared(facts_of, write_blobs)


VERDICTS = Verdicts(
    store=SimpleNamespace(is_appealed=lambda *_: False),
    cleanup=SimpleNamespace(retention=RETENTION),
    lookup=SimpleNamespace(facts_of=facts_of),
    rules=rules(),
)


class OneUpload(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.now = datetime(2030, 1, 1, tzinfo=UTC)
        self.tokens = []
        self.generations_ever = set()
        self.upload = Upload(
            id="0" * 32,
            version=1,
            owner="ada",
            visibility=Visibility.PRIVATE,
            size=5,
            created_at=self.now,
            updated_at=self.now,
            transfer=Transfer(part_size=5, url_expires_at=self.now, active_at=self.now),
        )
        transitions.plan_check(self.upload, IDLE_LIMIT, self.now)

    def write(self, edit, *arguments, by_person=False):
        before, after = self.upload, self.upload.model_copy(deep=True)
        try:
            edit(after, *arguments)
        except (Refusal, ClaimLost, claims.NoAttemptsLeft):
            return
        add_side_effects(before, after, Destinations(push=True, webhook=True), self.now)
        self.check_step(before, after, by_person)
        self.upload = Upload.from_row(Row("key", after.to_values(), "etag"))
        assert self.upload.model_dump() == after.model_dump()
        self.generations_ever |= after.generations()

    def change(self, edit, *arguments, action, prepared=None, if_changed=False):
        """Changes an input in a person's name, and applies the verdict in the same write."""

        def edit_and_apply(draft):
            edit(draft, *arguments)
            VERDICTS.apply(draft, Step(action=action), self.now, prepared, if_changed=if_changed)

        self.write(edit_and_apply, by_person=not if_changed)

    def write_as(self, token, edit, *arguments):
        def edit_if_held(draft):
            if not draft.is_held_by(token):
                raise ClaimLost
            edit(draft, *arguments)

        self.write(edit_if_held)

    def check_step(self, before, after, by_person):
        moves = MOVES_BY_SHARING if after.place != before.place else DOCUMENTED_MOVES
        assert after.status in {before.status, "deleted", *moves.get(before.status, ())}
        assert after.version - before.version in (0, 1)
        if (after.status, after.space, after.visibility) != (before.status, before.space, before.visibility):
            assert after.outbox[OWNER].version == after.version == before.version + 1
        for space in {before.shown_in_space} - {after.shown_in_space, None}:
            assert after.outbox[space_audience(space)].version == after.version
        if not by_person and before.status in ("review", "approved", "rejected"):
            assert (after.status, after.served) == (before.status, before.served)
        if before.original and after.original:
            assert (after.original.generation, after.sha256) == (before.original.generation, before.sha256)

    def token(self, late):
        return self.tokens[max(0, len(self.tokens) - 1 - late)]

    @initialize(steps=st.integers(0, 4), status=st.sampled_from(["approved", "review", "rejected"]))
    def start_anywhere_on_the_way(self, steps, status):
        way = [self.submit, lambda: self.claim(0), lambda: self.seal(0), lambda: self.conclude(0, status)]
        for step in way[:steps]:
            step()

    @rule(status=st.sampled_from([Status.UPLOADING, Status.PAUSED]))
    def pause_or_resume(self, status):
        self.write(transitions.set_transfer_status, status, "any", self.now)

    @rule()
    def submit(self):
        self.write(transitions.submit, self.now)

    @rule(late=lateness)
    def claim(self, late):
        token = f"worker{len(self.tokens)}"
        self.write(claims.claim, token, self.upload.work.wake - late, self.now)
        if self.upload.is_held_by(token):
            assert late == 0
            self.tokens.append(token)

    @precondition(lambda self: self.tokens and not self.upload.original)
    @rule(late=lateness)
    def seal(self, late):
        original = Original(generation=self.token(late), content_type="image/jpeg", inline=True)
        self.write_as(self.token(late), claims.seal, original, 5, "f" * 64, self.now)

    @precondition(lambda self: self.tokens and self.upload.original)
    @rule(late=lateness, status=st.sampled_from(["approved", "review", "rejected"]))
    def conclude(self, late, status):
        def record(draft):
            if draft.awaits_checks:
                draft.evidence = judged(found("hate", SEVERITY_FOR[status])).evidence
            transitions.end_work(draft)
            if draft.awaits_outcome:
                VERDICTS.apply(draft, Step(action="judged"), self.now, copy_under(token), if_changed=True)

        token = self.token(late)
        self.write_as(token, record)

    @precondition(lambda self: self.tokens)
    @rule(late=lateness, how=st.sampled_from(["our fault", "a dependency", "the file"]))
    def stumble(self, late, how):
        edit, *arguments = {
            "our fault": (claims.release,),
            "a dependency": (claims.postpone, None, False),
            "the file": (transitions.fail, FaultCode.CHECKSUM_MISMATCH, "Wrong"),
        }[how]
        self.write_as(self.token(late), edit, *arguments, self.now)

    @rule(attempts_used_up=st.booleans())
    def poison(self, attempts_used_up):
        if attempts_used_up and self.upload.awaits_worker:
            self.upload.work.attempts = claims.MAX_ATTEMPTS
        self.write(claims.poisoned, self.now)

    @rule()
    def retry(self):
        self.write(transitions.retry, "admin", self.now)

    @rule(late=lateness, verdict=st.sampled_from(["approve", "approve a large file", "reject"]))
    def decide(self, late, verdict):
        version, by_owner = self.upload.version, self.upload.versions_by_owner
        decision = review.Decision("mod", verdict.split()[0], version - late, None)
        copies_now = (
            verdict == "approve" and not self.upload.served and self.upload.status is not Status.DELETED
        )
        prepared = copy_under(f"moderator{version}") if copies_now else None
        self.change(review.rule, decision, self.now, action=decision.step.action, prepared=prepared)
        assert late <= (by_owner if verdict == "reject" else 0) or self.upload.version == version

    @precondition(lambda self: self.upload.may_be_served)
    @rule()
    def block(self):
        ruling = Ruling(approves=False, at=self.now, by="blocklist", reason="blocklist")
        self.change(transitions.rule, ruling, action="blocked_copy")
        assert self.upload.served is self.upload.claim is None

    @rule(reporter=st.sampled_from("ab"))
    def report(self, reporter):
        version = self.upload.version
        self.change(review.report, reporter, "Spam", self.now, action="judged", if_changed=True)
        assert self.upload.version == version
        assert self.upload.awaits_moderator or self.upload.status is not Status.APPROVED

    @rule()
    def appeal(self):
        self.change(review.appeal, "Please", self.now, action="appealed")

    @precondition(lambda self: self.upload.status is not Status.DELETED)
    @rule(space=st.sampled_from(["g1", "g2", *POLICIES]), visibility=st.sampled_from(Visibility))
    def share(self, space, visibility):
        before, place = self.upload, Place(space, visibility)
        if place != before.place:
            self.change(transitions.share, place, action="shared")
        assert self.upload.place == place
        if not {before.place.posted_in, place.posted_in} & POLICIES.keys():
            assert (self.upload.status, self.upload.served) == (before.status, before.served)

    @precondition(lambda self: self.upload.version > 4)
    @rule()
    def delete(self):
        self.write(transitions.delete, RETENTION, None, self.now, by_person=True)
        assert self.upload.status is Status.DELETED

    @rule(seconds=st.sampled_from([1, 61, 4 * 86_400, 31 * 86_400]))
    def sweep_later(self, seconds):
        self.now += timedelta(seconds=seconds)
        self.write(claims.wake_if_overdue, False, self.now)
        self.write(transitions.expire_if_idle, 0, IDLE_LIMIT, self.now)
        self.write(transitions.drop_evidence, self.now)

    @invariant()
    def only_an_approved_upload_is_served_and_only_from_sealed_bytes(self):
        assert (self.upload.served is not None) == (self.upload.status is Status.APPROVED)
        assert self.upload.original or self.upload.status not in ("approved", "review")

    @invariant()
    def open_work_is_never_out_of_the_sweeps_sight(self):
        duties = self.upload.duties()
        assert "wake" in duties or self.upload.status is not Status.PROCESSING
        assert "incoming" in duties or self.upload.status not in UNFINISHED
        if self.upload.original and self.upload.status in ("rejected", "deleted"):
            is_only_kept_back = (
                self.upload.status == "rejected"
                and self.upload.verdict.reason == "space_policy"
                and not self.upload.rulings.rejection
            )
            assert ("evidence" in duties) != is_only_kept_back

    @invariant()
    def every_blob_is_live_or_retired_and_never_both(self):
        retired = {(each.container, each.generation) for each in self.upload.retired}
        assert retired == self.generations_ever - self.upload.generations()


TestOneUpload = OneUpload.TestCase
TestOneUpload.settings = settings(max_examples=100, stateful_step_count=30)
