"""Two instances of the app on one storage, and what the Functions host does for them."""

from contextlib import contextmanager, suppress
from datetime import timedelta

from tests.memory.clock import ManualClock
from tests.memory.gateways import MemoryGateways
from tests.simulation.app import CONVERTER, OUTAGE, Instance
from tests.simulation.asgi import Answer
from tests.simulation.formats import script_services
from tests.simulation.model.samples import SAMPLES

MOST_DELIVERIES = 5
NO_ANSWER = Answer(0)
# Together these outlast a lease, a hidden message, an upload's URL and the function timeout.
_SETTLING_SECONDS = (0, 30, 70, 200, 700, 1000, 3700, 60)
_MOST_WORK_AT_ONCE, _MOST_WORK_UNDER_A_FAULT = 2000, 200


class Killed(BaseException):
    """Ends an instance in the middle of its work. No `except Exception` sees it."""


class _TickingClock(ManualClock):
    def now(self):
        self._now += timedelta.resolution
        return self._now


def link_to(sample):
    return f"/static/{sample.label}-{sample.sha256[:6]}"


class World:
    def __init__(self, journal, quota):
        self.memory = MemoryGateways(_TickingClock())
        self.current = 0
        """The number of the instance that gets the next request or message."""
        self.is_calm = True
        """Whether nothing has gone wrong since the app last settled."""
        self.has_fault = False
        """Whether a fault is at work now."""
        self.limits = {}
        """Settings that bound the paid calls. Give them before the first request, or to `restart`."""
        self._journal, self._quota, self._words = journal, quota, ()
        self._instances = {}
        self._instance_of_work = {}
        script_services(self.memory)
        for sample in SAMPLES.values():
            self.memory.web.serve(CONVERTER + link_to(sample), sample.content)

    @property
    def now(self):
        return self.memory.clock.now()

    @property
    def is_back_end_down(self):
        return self.memory.webhook.status != 200

    @property
    def writes(self):
        """How many calls so far have written a row or removed a blob."""
        counts = self.memory.calls.counts
        return counts["records", "commit"] + counts["blobs", "delete"]

    @property
    def paid_calls(self):
        counts = self.memory.calls.counts
        return sum(
            count for (gateway, _), count in counts.items() if gateway in ("content_safety", "transcription")
        )

    @property
    def instance(self):
        if self.current not in self._instances:
            self._instances[self.current] = Instance(self.memory, self._quota, self._words, self.limits)
        return self._instances[self.current]

    def pass_time(self, **duration):
        self.memory.clock.advance(timedelta(**duration))

    def restart(self, words=None, **limits):
        self.run_all_background_work()
        self._words, self.limits = self._words if words is None else words, self.limits | limits
        self._instances.clear()

    def request(self, person, method, path, body=None):
        with self._at_work():
            answer = self.instance.request(person, method, path, body)
            is_excused = answer.status == 503 and (self.has_fault or "used up" in answer.body["detail"])
            self._journal.expect(
                answer.status < 500 or is_excused, "no server error", f"{method} {path} got {answer}"
            )
            return answer
        return NO_ANSWER

    def poll(self, person, address):
        with self._at_work():
            return self.instance.poll(person, address)

    def announce_blob(self, name):
        with self._invocation():
            self.instance.handle_blob_event(name)

    def sweep(self):
        with self._invocation():
            self.instance.sweep()

    def messages(self):
        queues = self.memory.queues
        return [each for queue, held in queues.messages.items() if held for each in queues.visible(queue)]

    def deliver(self, message):
        queues = self.memory.queues
        if message.dequeue_count == MOST_DELIVERIES:
            queues.drop(message)
            if poison := next((each for each in queues.messages if each == f"{message.queue}-poison"), None):
                queues.put(poison, message.body)
            return
        message.dequeue_count += 1
        queues.hide(message, 600)
        with self._invocation():
            self.instance.handle_message(message.queue.value, message.body)
            queues.drop(message)

    def background_work(self):
        """Return what the current instance has yet to do."""
        self.claim_background_work()
        return [work for work in self.memory.runner.pending if self._instance_of_work[work] == self.current]

    def claim_background_work(self):
        """Note that any new background work is the current instance's."""
        known = self._instance_of_work
        self._instance_of_work = {work: known.get(work, self.current) for work in self.memory.runner.pending}

    def run_background_work(self, work):
        with self._at_work():
            self.memory.runner.run(work)

    def run_all_background_work(self):
        while pending := self.memory.runner.pending:
            self.current = self._instance_of_work[pending[0]]
            self.run_background_work(pending[0])

    def catch_up(self):
        """Have the current instance do all the work that is ready."""
        for done in range(_MOST_WORK_AT_ONCE):
            # While calls are slow, a job that waits for the sweep is ready again as soon as it has paused.
            if self.has_fault and done == _MOST_WORK_UNDER_A_FAULT:
                return
            if work := self.background_work():
                self.run_background_work(work[0])
            elif messages := self.messages():
                self.deliver(messages[0])
            else:
                return
        self._journal.expect(False, "work comes to an end", f"left: {self.messages()[:3]}")

    def settle(self, *, is_long=False):
        """Give the app the time and the peace to make good whatever was lost or left."""
        for seconds in _SETTLING_SECONDS if is_long or not self.is_calm else _SETTLING_SECONDS[:3]:
            self.pass_time(seconds=seconds)
            self.run_all_background_work()
            self.sweep()
            self.catch_up()
        self.is_calm = True

    @contextmanager
    def _at_work(self):
        try:
            yield
        except Killed:
            del self._instances[self.current]
            for work in self.background_work():
                self.memory.runner.lose(work)
        finally:
            self.claim_background_work()

    @contextmanager
    def _invocation(self):
        """Like the host, survive a function that fails. Only an outage excuses the failure."""
        with self._at_work(), suppress(*([OUTAGE] if self.has_fault else [])):
            yield
