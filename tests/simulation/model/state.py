"""All that the model remembers: what people have asked for, and what the API last showed."""

from dataclasses import dataclass, field
from datetime import datetime, timedelta
from enum import Enum

from tests.simulation.model.facts import Fact, Facts, Request, moment
from tests.simulation.model.people import Person, Place
from tests.simulation.model.samples import SAMPLES, Sample

OUTCOMES = ("approved", "review", "rejected")
UNFINISHED = ("pending", "uploading", "paused")
RETENTION = timedelta(days=30)
HIDING_REPORTS = 2


class Standing(Enum):
    """What holds for one upload wherever it is moved."""

    NOTHING = "nothing"
    APPEALED = "appealed"
    REJECTED_BY_SITE = "rejected by the site"
    REJECTED_BY_SPACE = "rejected by a space"


@dataclass(eq=False)
class Upload:
    id: str
    owner: Person
    name: str
    shown: dict
    """As the API showed it after the last step."""
    sharing: Fact
    judged_since: int | None
    """While it is being processed, its verdict may rest on anything that was true from this moment on."""
    source: "Upload | None" = None
    sample: Sample | None = None
    standing: Fact = field(default_factory=lambda: Fact(Standing.NOTHING))
    found_at: int = field(default_factory=moment)

    verdicts: set = field(default_factory=set)
    """Those that agree with its last outcome."""
    was_judged: bool = False
    may_be_judged: bool = False
    must_be_judged: bool = False
    may_be_deleted: bool = False
    must_be_deleted: bool = False
    may_be_erased: bool = False
    goes_with_job: bool = False
    """Whether it must be gone once the app has settled."""
    goes_with_space: str | None = None
    """The erased space in which it was. Moving it out in time may save it."""
    may_be_cut_short: bool = False
    """Whether its checks may have stopped before they had seen all of it."""
    being_approved_by: list[Person] = field(default_factory=list)
    approved_at: int = 0
    touched_at: int = 0
    """When a request that can decide, appeal or move it was last sent."""
    standings_before_takedowns: set[Standing] = field(default_factory=set)
    """Those that an undo may bring back."""
    was_stopped_by_suspension: bool = False
    is_preserved: bool = False
    """Whether it has had its original under the present legal hold."""
    covered: Facts = field(default_factory=lambda: Facts(False))
    """By the approver's space or None, and objection. A rejection of another upload does not undo these."""

    may_be_charged: set[bool] = field(default_factory=lambda: {True})
    evidence_since: datetime | None = None
    """The earliest time from which its original may be counting down to its removal."""
    reports: dict[str, list[Request]] = field(default_factory=dict)
    open_reports: Facts = field(default_factory=lambda: Facts(False))
    answers_to_reports: list[Request] = field(default_factory=list)
    reported_in: dict[str, set] = field(default_factory=dict)
    deleted_in_review: Fact = field(default_factory=lambda: Fact(False))
    bars_another_appeal: bool = False
    left_its_document: bool = False
    urls: set[str] = field(default_factory=set)

    @property
    def status(self):
        return self.shown["status"]

    @property
    def place(self):
        return Place.of(self.shown)

    @property
    def ancestors(self):
        return [self.source, *self.source.ancestors] if self.source else []

    @property
    def hashes(self):
        """Those of the bytes sent, of the served copy, and of the source of a forwarded copy."""
        if self.sample is None:
            return []
        inherited = self.source.hashes if self.source else []
        return list(dict.fromkeys([self.sample.sha256, self.sample.served.sha256, *inherited]))

    def surely_keeps_original(self, now):
        return self.evidence_since is None or now < self.evidence_since + RETENTION


@dataclass(eq=False)
class Takedown:
    """A site moderator's rejection, whose job may reach other uploads until the app has settled."""

    upload: Upload
    is_block: bool
    request: Request

    def reaches(self, other):
        if self.request.was_refused:
            return False
        return self.upload in other.ancestors or (
            self.is_block and not set(other.hashes).isdisjoint(self.upload.hashes)
        )


@dataclass(eq=False)
class OwnerTakedown:
    owner: Person
    space: str | None
    moderator: Person
    message: str
    request: Request
    id: str | None = None
    """Unknown if its answer was lost."""
    must_reject: list[Upload] = field(default_factory=list)
    undo: Request | None = None

    @property
    def standing(self):
        return Standing.REJECTED_BY_SPACE if self.moderator.moderates else Standing.REJECTED_BY_SITE

    def may_reach(self, upload):
        is_theirs = any(each.owner == self.owner for each in (upload, *upload.ancestors))
        spaces = {place.moderated_in for place in (upload.place, *upload.sharing.possible(0))}
        return is_theirs and (
            not self.moderator.moderates or self.space in spaces or upload.shown["document_key"]
        )

    def surely_reaches(self, upload):
        def is_in_scope(each):
            return self.space in (None, each.place.moderated_in) and not each.shown["document_key"]

        sources = [
            each
            for each in (upload, *upload.ancestors)
            if each.owner == self.owner and not each.may_be_erased
        ]
        return any(map(is_in_scope, sources)) and (not self.moderator.moderates or is_in_scope(upload))


@dataclass(eq=False)
class Document:
    owner: Person
    key: str
    sharing: Fact = field(default_factory=lambda: Fact(None))
    """None while it does not exist."""
    may_be_deleted: bool = False


@dataclass(eq=False)
class Transfer:
    """What a client knows about the bytes of one upload."""

    url: str
    sent: list[Sample] = field(default_factory=list)


class Model:
    def __init__(self, quota):
        self.quota = quota
        self.uploads: dict[str, Upload] = {}
        self.transfers: dict[str, Transfer] = {}
        self.documents: dict[tuple[str, str], Document] = {}
        self.takedowns: list[Takedown] = []
        self.owner_takedowns: list[OwnerTakedown] = []
        self.running_takedowns: list[OwnerTakedown] = []
        self.running_undos: list[OwnerTakedown] = []
        self.is_rescanning = False
        self.suspended, self.held = Facts(False), Facts(False)
        """By owner's id."""
        self.being_erased: set[str] = set()
        """The ids of owners and spaces."""
        self.jobs: list[Request] = []
        """Stand for effects that may come at any moment until the app has settled."""
        self.site_words = Fact(())
        """Those of the setting."""
        self.edited_words = Fact(())
        self.policies = Facts(())
        """By space, as pairs of a rule and its value."""
        self.listed = Facts(False)
        """By entry of the block list, and exact or picture hash."""
        self.rejected = Facts(False)
        """By space, or None for the site, and hash: whether the latest ruling is a rejection."""
        self.overruled: set[tuple[str, str]] = set()
        """The space and the hash of each space's rejection that a site moderator's approval has settled."""
        self.covered = Facts(False)
        """By the approver's space or None, hash and objection."""
        self.used: dict[str, int] = {}
        self.may_pass_quota: set[str] = set()
        self.step_began = moment()

    def job(self):
        self.jobs.append(Request())
        return self.jobs[-1]

    def doubt_rulings_of_erased_spaces(self):
        """Note that an erasure which is under way may take any ruling of its space, even a later one."""
        for (space, *_), fact in (*self.rejected.items(), *self.covered.items()) if self.being_erased else ():
            if space in self.being_erased and False not in fact.possible():
                fact.write(False, self.job(), is_sure=False)

    def finish_jobs(self):
        for job in self.jobs:
            job.end(status=0)
        for document in self.documents.values():
            document.may_be_deleted = False
        for upload in self.uploads.values():
            upload.goes_with_space = None
        self.jobs, self.takedowns, self.being_erased = [], [], set()
        self.running_takedowns, self.running_undos, self.is_rescanning = [], [], False

    def live_uploads(self):
        return [upload for upload in self.uploads.values() if upload.status != "deleted"]

    def files_of(self, document):
        return [upload for upload in self.live_uploads() if self.document_of(upload) is document]

    def document_of(self, upload):
        return self.documents.get((upload.owner.id, upload.shown["document_key"]))

    def is_being_erased(self, *owners_and_spaces):
        return not self.being_erased.isdisjoint(owners_and_spaces)

    def may_be_taken_down(self, upload):
        return any(takedown.reaches(upload) for takedown in self.takedowns)

    def discover(self, shown, owner):
        """Start to follow an upload. The answer to its create may have been lost, so lists bring it here."""
        source = self.uploads.get(shown["copied_from"])
        upload = self.uploads[shown["id"]] = Upload(
            shown["id"],
            owner,
            shown["name"],
            shown | {"status": "pending"},
            Fact(Place.of(shown)),
            self.step_began,
            source,
        )
        if source:
            upload.sample, upload.may_be_cut_short = source.sample.served, source.may_be_cut_short
        return upload

    def identify(self, upload, shown):
        if not upload.source and shown["sha256"]:
            upload.sample = SAMPLES[shown["sha256"]]
