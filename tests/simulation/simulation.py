"""One run: a world, its model, and the step that acts on the one and checks it against the other."""

from contextlib import contextmanager
from random import Random

from tests.simulation import app, shortcuts
from tests.simulation.actions import ACTIONS
from tests.simulation.checks.accounts import check_holds
from tests.simulation.checks.cases import check_cases
from tests.simulation.checks.documents import check_documents
from tests.simulation.checks.quota import check_quota
from tests.simulation.checks.settled import check_no_orphans, check_nothing_stays, check_settled
from tests.simulation.checks.spending import PRICES, Spending
from tests.simulation.checks.uploads import check_uploads
from tests.simulation.faults import FAULTS, race
from tests.simulation.journal import Journal
from tests.simulation.model.facts import Request, moment
from tests.simulation.model.people import ADMIN, OWNERS, PLACES, PRIVATE
from tests.simulation.model.samples import GROUPS
from tests.simulation.model.state import RETENTION, Model
from tests.simulation.world import World

OPENING_ACTIONS = ("change_policy", "change_site_words")
# Without these a run soon has no file that can be seen, and little else can happen.
ALWAYS_CHOSEN = ("upload", "approve_for_site", "unblock", "lift_suspension", "delete", "catch_up")
SHARE_OF_RUNS_WITH_LIMITS = 0.2
SHARE_OF_RUNS_WITH_AN_OUTAGE, LATEST_STEP_FOR_AN_OUTAGE = 0.2, 100
CHECKS_AFTER_A_CHANGE = (check_quota, check_cases)


@contextmanager
def started(seed):
    simulation = Simulation(seed)
    with app.installed(simulation.world.memory, seed), shortcuts.installed_for_a_run():
        simulation.open(Random(f"opening {seed}"))
        yield simulation


class Simulation:
    def __init__(self, seed):
        # A run has only some of the people, files, places, faults and actions, so that those few meet often.
        dice = Random(seed)
        self.owners = dice.sample(list(OWNERS.values()), dice.choice((1, 2, 2)))
        self.samples = [each for group in dice.sample(GROUPS, dice.choice((1, 1, 2))) for each in group]
        self.places = [PRIVATE, dice.choice(PLACES[2:4]), *dice.sample(PLACES, dice.choice((0, 1, 3)))]
        self._fault_rate = dice.choice((0, 0.1, 0.4))
        self._faults = dice.sample(FAULTS, dice.choice((1, 2, len(FAULTS))))
        self._weights = {
            name: action.weight * dice.choice((1, 2) if name in ALWAYS_CHOSEN else (0, 0, 1, 1, 3))
            for name, action in ACTIONS.items()
            if self._fault_rate or not action.is_fault
        }
        quota = dice.choice((250, 450, 5000, 5000, 5000))
        self.journal, self.model = Journal(), Model(quota)
        self.world = World(self.journal, quota)
        if dice.random() < SHARE_OF_RUNS_WITH_LIMITS:
            self.owners = self.owners[:1]
            budget, checks = dice.choice((30, 60, 200)), dice.choice((3, 8, 100))
            self.world.limits = {"daily_budget": budget, "checks_per_hour": checks, "prices": PRICES}
        # The back end is down from this step, until two days after days next pass.
        has_outage = dice.random() < SHARE_OF_RUNS_WITH_AN_OUTAGE
        self._outage_begins_at = dice.randint(1, LATEST_STEP_FOR_AN_OUTAGE) if has_outage else None
        self.spending = Spending(self)
        self.has_faults = bool(self._fault_rate)
        self.expect = self.journal.expect
        self.steps = 0
        self.is_disturbed = self.is_racing = self.is_settling = False
        self.step_began_at = self.world.now
        self.focus = None
        """The upload that was acted on last."""
        self._writes_checked = 0
        self._set_hook(_no_fault)

    def open(self, dice):
        """Give most runs some rules from the start, since rules bear only on what comes after them."""
        for name in OPENING_ACTIONS:
            if dice.random() < 0.5:
                self._perform(name, dice)
        self.check()

    def step(self, dice):
        """Perform one action, perhaps with a fault, and check the app."""
        self.steps += 1
        if self.steps == self._outage_begins_at:
            self.journal.note("The back end goes down")
            self.world.memory.webhook.status = 503
        self.spending.start_step()
        self.world.current = dice.randrange(2)
        while not self._try(self._pick_action(dice), dice):
            pass
        self.check()

    def act_as_rival(self, dice):
        for _ in range(10):
            name = self._pick_action(dice)
            if not ACTIONS[name].runs_alone and self._perform(name, dice):
                return

    def check(self):
        """Check what the step may have changed. Reading through the API takes most of a run's time."""
        self.model.doubt_rulings_of_erased_spaces()
        was_asked = any(upload.may_be_judged for upload in self.model.uploads.values())
        if self.world.writes != self._writes_checked or was_asked or self.is_settling:
            before = [upload.shown for upload in self.model.uploads.values()]
            check_uploads(self)
            has_changed = before != [upload.shown for upload in self.model.uploads.values()]
            for check in CHECKS_AFTER_A_CHANGE if has_changed or was_asked or self.is_settling else ():
                check(self)
            check_documents(self)
        check_holds(self)
        self._writes_checked = self.world.writes
        self.journal.raise_first_breach()
        self.model.may_pass_quota.clear()
        self.model.step_began, self.step_began_at = moment(), self.world.now
        self.is_disturbed = self.is_racing = False

    def settle(self):
        self.is_settling = True
        self.world.settle(is_long=bool(self.model.being_erased))
        self.check()
        self.is_settling = False
        check_settled(self)
        self.model.finish_jobs()
        self.journal.raise_first_breach()

    def pass_days(self, days):
        if self.world.is_back_end_down:
            self.journal.note("  2 days pass, and then the back end is up again")
            self.world.pass_time(days=2)
            self.settle()
            self.world.memory.webhook.status = 200
            self.world.pass_time(hours=6)
            self.settle()
        self.journal.note(f"  {days} days pass")
        self.world.pass_time(days=days)
        self.settle()

    def finish(self):
        """Let all work end and all evidence expire, erase everyone, and check what is left."""
        self.journal.note("The run ends")
        for owner, is_held in self.model.held.items():
            is_held.write(False, request := Request())
            self.send(ADMIN, "DELETE", f"/hold?owner={owner}", request=request)
        if self.world.limits:
            self.world.restart(daily_budget=0, checks_per_hour=3000)
            self.world.settle(is_long=True)
        self.settle()
        self.spending.check_counts()
        self.pass_days(RETENTION.days + 1)
        self.pass_days(1)
        check_no_orphans(self)
        for owner in self.owners:
            self.model.being_erased.add(owner.id)
            self.send(ADMIN, "POST", "/erasures", {"owner": owner.id})
        self.settle()
        self.pass_days(1)
        check_nothing_stays(self)
        self.journal.raise_first_breach()

    def send(self, person, method, path, body=None, request=None):
        """Make a request, and tell the model's `request` how it ended."""
        line = len(self.journal.lines)
        self.journal.note(f"  {person.id}: {method} {path} {body or ''}")
        answer = self.world.request(person, method, path, body)
        shown = answer.body or {}
        self.journal.lines[line] += (
            f" -> {answer.status} {shown.get('id', '')} {shown.get('code') or shown.get('status', '')}"
        )
        if request:
            request.end(answer.status)
        return answer

    def look(self, person, path):
        """Read something for a check, out of the reach of any fault."""
        with self._hooked(_no_fault):
            return self.world.request(person, "GET", path)

    def poll(self, person, address):
        """Look at the first 100 of a list, at the limits or at a document. This is quicker than `look`."""
        with self._hooked(_no_fault):
            return self.world.poll(person, address).body

    def pick_owner(self, dice):
        owners = [owner for owner in self.owners if not self.model.is_being_erased(owner.id)]
        return dice.choice(owners) if owners else None

    def pick_upload(self, dice, is_suitable=lambda upload: True, mostly=lambda upload: True):
        """Prefer the upload in focus, so that long histories and races on one file are common.

        `mostly` says for which uploads the action is likely to change something. Others are seldom picked.
        """
        takes_any = dice.random() < 0.1
        uploads = [
            upload
            for upload in self.model.uploads.values()
            if is_suitable(upload)
            and (takes_any or mostly(upload))
            and not self.model.is_being_erased(upload.owner.id)
        ]
        if not uploads:
            return None
        if self.focus not in uploads or dice.random() < (0.1 if self.is_racing else 0.4):
            live = [upload for upload in uploads if upload.status != "deleted"]
            self.focus = dice.choice(live if live and dice.random() < 0.8 else uploads)
        return self.focus

    def _pick_action(self, dice):
        # Every action keeps a small chance, so that some action can always act.
        return dice.choices(list(self._weights), [weight + 0.05 for weight in self._weights.values()])[0]

    def _try(self, name, dice):
        if ACTIONS[name].runs_alone or dice.random() >= self._fault_rate:
            return self._perform(name, dice)
        fault, was_calm, lines = dice.choice(self._faults), self.world.is_calm, len(self.journal.lines)
        self.is_disturbed, self.is_racing, self.world.is_calm = True, fault is race, False
        self.world.has_fault = True
        with self._hooked(fault(self, dice)):
            has_acted = self._perform(name, dice)
        self.world.has_fault = False
        if has_acted:
            return True
        self.is_disturbed, self.is_racing, self.world.is_calm = False, False, was_calm
        del self.journal.lines[lines:]
        return False

    def _perform(self, name, dice):
        self.journal.note(f"{self.steps}. {name}, on instance {self.world.current}")
        if not ACTIONS[name].perform(self, dice):
            self.journal.lines.pop()
            return False
        self.world.is_calm &= not ACTIONS[name].is_fault
        return True

    @contextmanager
    def _hooked(self, hook):
        earlier = self.world.memory.calls.hook
        self._set_hook(hook)
        try:
            yield
        finally:
            self._set_hook(earlier)

    def _set_hook(self, hook):
        self.world.memory.calls.hook = hook
        shortcuts.hook_reads(self.world.memory.records, is_on=hook is not _no_fault)


def _no_fault(call, phase):
    pass
