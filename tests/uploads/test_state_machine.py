"""Any sequence of moves by clients, workers, people and the sweep keeps the record's promises."""

from datetime import UTC, datetime, timedelta
from functools import partial

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule

from shared.errors import FaultCode, Refusal
from shared.events.outbox import OWNER, Destinations, space_audience
from shared.gateways.tables import Row
from shared.records.lease import ClaimLost
from shared.review import transitions as review
from shared.uploads import claims, transitions
from shared.uploads.evidence import Moderation
from shared.uploads.record import Upload
from shared.uploads.sections import Original, Served, Step, Transfer
from shared.uploads.side_effects import add_side_effects
from shared.uploads.states import Place, Status, Visibility

RETENTION, IDLE_LIMIT = timedelta(days=30), timedelta(days=3)
UNFINISHED = ("pending", "uploading", "paused")
# The table in docs/api.md, written out again so that the code is not checked against itself.
DOCUMENTED_MOVES = {
    **{status: {"uploading", "paused", "processing", "failed"} for status in UNFINISHED},
    "processing": {"approved", "review", "rejected", "failed"},
    "review": {"approved", "rejected", "processing"},
    "approved": {"rejected"},
    "rejected": {"approved", "processing", "review"},
    "failed": {"processing"},
    "deleted": set(),
}
# Mostly the latest, sometimes a stale one.
lateness = st.sampled_from([0, 0, 0, 1, 2])


def copy_under(generation):
    return Served(generation=generation, content_type="image/jpeg", inline=True, size=5)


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

    def write_as(self, token, edit, *arguments):
        def edit_if_held(draft):
            draft.require_claim(token)
            edit(draft, *arguments)

        self.write(edit_if_held)

    def check_step(self, before, after, by_person):
        assert after.status in {before.status, "deleted", *DOCUMENTED_MOVES[before.status]}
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

    @rule(late=lateness, sha256=st.sampled_from([None, "f" * 64]))
    def claim(self, late, sha256=None):
        token = f"worker{len(self.tokens)}"
        self.write(partial(claims.claim, sha256=sha256), token, self.upload.work.wake - late, self.now)
        if self.upload.is_held_by(token):
            assert late == 0
            self.tokens.append(token)

    @precondition(lambda self: self.tokens and not self.upload.original)
    @rule(late=lateness)
    def seal(self, late):
        original = Original(generation=self.token(late), content_type="image/jpeg", inline=True)
        self.write_as(self.token(late), lambda draft: claims.seal(draft, original, size=5, sha256="f" * 64))

    @precondition(lambda self: self.tokens and self.upload.original)
    @rule(late=lateness, status=st.sampled_from(["approved", "review", "rejected"]))
    def conclude(self, late, status):
        token, status = self.token(late), Status(status)
        served = copy_under(token) if status is Status.APPROVED else None
        verdict = transitions.Verdict(status, Moderation(by="service"), Step(action="judged"))
        self.write_as(token, transitions.conclude, verdict, served, RETENTION, self.now)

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
        if verdict == "reject":
            self.write(review.reject, decision, RETENTION, self.now, by_person=True)
        elif self.upload.status is Status.DELETED:
            self.write(review.close_deleted, decision, self.now, by_person=True)
        elif verdict == "approve" or self.upload.served:
            served = self.upload.served or copy_under(f"moderator{version}")
            self.write(review.approve, decision, served, RETENTION, self.now, by_person=True)
        else:
            self.write(review.approve_for_worker, decision, self.now, by_person=True)
        assert late <= (by_owner if verdict == "reject" else 0) or self.upload.version == version

    @precondition(lambda self: self.upload.original or (self.upload.sha256 and self.upload.claim))
    @rule()
    def block(self):
        self.write(review.block, "mod", RETENTION, self.now, by_person=True)
        assert self.upload.served is self.upload.claim is None

    @rule(reporter=st.sampled_from("ab"))
    def report(self, reporter):
        version = self.upload.version
        self.write(review.report, reporter, "Spam", self.now)
        assert self.upload.version == version
        assert self.upload.awaits_moderator or self.upload.status is not Status.APPROVED

    @rule()
    def appeal(self):
        self.write(review.appeal, "Please", self.now, by_person=True)

    @rule(space=st.sampled_from(["g1", "g2"]), visibility=st.sampled_from(Visibility))
    def share(self, space, visibility):
        self.write(transitions.share, Place(space, visibility), None, RETENTION, self.now)

    @precondition(lambda self: self.upload.version > 4)
    @rule()
    def delete(self):
        self.write(transitions.delete, RETENTION, self.now, by_person=True)
        assert self.upload.status is Status.DELETED

    @rule(seconds=st.sampled_from([1, 61, 4 * 86_400, 31 * 86_400]))
    def sweep_later(self, seconds):
        self.now += timedelta(seconds=seconds)
        self.write(claims.wake_if_overdue, self.now)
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
            assert "evidence" in duties

    @invariant()
    def every_blob_is_live_or_retired_and_never_both(self):
        retired = {(each.container, each.generation) for each in self.upload.retired}
        assert retired == self.generations_ever - self.upload.generations()


TestOneUpload = OneUpload.TestCase
TestOneUpload.settings = settings(max_examples=100, stateful_step_count=30)
