"""The sweep: finds what is overdue and does it, which makes good every lost message and dead worker."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from datetime import timedelta
from functools import partial
from itertools import chain
from typing import Any

from shared import logs
from shared.errors import Code, Refusal, Unavailable
from shared.gateways.tables import MOST_ROWS_IN_PAGE, TableGateway, Write, WriteConflict
from shared.records import keys
from shared.records.record import DUE_INDEX, Duty, due_key
from shared.records.store import R, Store, index_writes
from shared.threads import in_parallel
from shared.timing import Clock

# Duties run side by side, each within a share of its own, so a backlog in one never starves another.
SECONDS_FOR_EACH_DUTY = 20
RECORDS_AT_ONCE_FOR_EACH_DUTY = 4
ROWS_FOR_EACH_DUTY_IN_A_PARTITION = 500
# Enough to read past some hundred thousand overdue rows of one duty.
SECONDS_FOR_READING = 10
# A row whose duty fails goes behind those that are overdue by then.
PAUSE_AFTER_FAILURE = timedelta(minutes=1)


class Sweep:
    def __init__(self, table: TableGateway, clock: Clock) -> None:
        self._table, self._clock = table, clock
        self._stores: dict[str, Store[Any]] = {}
        self._handlers: dict[tuple[str, Duty], Callable[[Any], object]] = {}
        self._tasks: dict[tuple[str, str], Callable[[str], object]] = {}
        self._routines: dict[str, Callable[[], object]] = {}

    def serve(self, store: Store[R], handlers: Mapping[Duty, Callable[[R], object]]) -> None:
        """Add a handler for each duty that a record's `duties()` can name. It must end or postpone it."""
        kind = store.record_type.kind
        self._stores[kind] = store
        self._handlers |= {(kind, duty): handler for duty, handler in handlers.items()}

    def serve_task(self, kind: str, task: str, handler: Callable[[str], object]) -> None:
        """Add a handler for due rows that no record lists. It gets an id, and then the row is removed."""
        self._tasks[kind, task] = handler

    def serve_routine(self, name: str, routine: Callable[[], object]) -> None:
        """Add work that finds for itself what there is to do. Every sweep runs it, beside the duties."""
        self._routines[name] = routine

    def run(self) -> None:
        overdue: dict[tuple[str, str], list[str]] = defaultdict(list)
        for key in sorted(chain.from_iterable(in_parallel(self._overdue_in, keys.PARTITIONS))):
            overdue[_kind_and_duty(key)].append(key)
        shares = [partial(self._work_off, *group, due_keys) for group, due_keys in overdue.items()]
        shares += [partial(self._run_routine, name) for name in self._routines]
        in_parallel(lambda share: share(), shares)

    def _run_routine(self, name: str) -> None:
        with _failure_logged(name):
            self._routines[name]()

    def _overdue_in(self, partition: str) -> list[str]:
        """Return each duty's share of the overdue rows, however many of another duty lie before them."""
        deadline = self._clock.monotonic() + SECONDS_FOR_READING
        after, before = DUE_INDEX, DUE_INDEX + keys.oldest_first(self._clock.now())
        taken, counts = [], Counter[tuple[str, str]]()
        while True:
            rows = self._table.between(partition, after, before, MOST_ROWS_IN_PAGE)
            for row in rows:
                counts[group := _kind_and_duty(after := row.key)] += 1
                if counts[group] <= ROWS_FOR_EACH_DUTY_IN_A_PARTITION:
                    taken.append(row.key)
            if len(rows) < MOST_ROWS_IN_PAGE or self._clock.monotonic() > deadline:
                return taken

    def _work_off(self, kind: str, duty: str, due_keys: list[str]) -> None:
        deadline = self._clock.monotonic() + SECONDS_FOR_EACH_DUTY

        def visit_in_time(key: str) -> bool:
            if self._clock.monotonic() >= deadline:
                return False
            record_id, is_done = keys.id_in(key), False
            with _failure_logged(duty, **{f"{kind}_id": record_id}):
                if task := self._tasks.get((kind, duty)):
                    task(record_id)
                    with suppress(WriteConflict):
                        self._table.commit(keys.partition_of(record_id), [Write("delete", key)])
                is_done = bool(task) or self._visit(kind, record_id)
            if not is_done:
                with _failure_logged(duty, **{f"{kind}_id": record_id}), suppress(WriteConflict):
                    self._move_back(key)
            return True

        visited = in_parallel(visit_in_time, due_keys, at_once=RECORDS_AT_ONCE_FOR_EACH_DUTY)
        logs.info("sweep.duty", kind=kind, duty=duty, overdue=len(due_keys), visited=sum(visited))

    def _visit(self, kind: str, record_id: str) -> bool:
        """Do every duty of this record that is due, and return whether none has failed."""
        store, started = self._stores[kind], self._clock.now()
        record = store.get(record_id)
        duties = record.duties() if record else {}
        due, done = [duty for duty in Duty if duty in duties and duties[duty] <= started], 0
        for number, duty in enumerate(due):
            with _failure_logged(duty, **{f"{kind}_id": record_id}):
                # The duty before this one has changed the record.
                record = store.get(record_id) if number else record
                if record and duty in record.duties():
                    self._handlers[kind, duty](record)
                done += 1
        return done == len(due)

    def _move_back(self, key: str) -> None:
        """Make a row due later. This reads no record's fields, since that may be what fails."""
        (kind, duty), record_id, now = _kind_and_duty(key), keys.id_in(key), self._clock.now()
        partition, later = (
            keys.partition_of(record_id),
            due_key(now + PAUSE_AFTER_FAILURE, kind, duty, record_id),
        )
        writes = index_writes(frozenset({key}), frozenset({later}))
        if (kind, duty) not in self._tasks and kind in self._stores:
            row = self._table.get(partition, self._stores[kind].record_type.row_key(record_id))
            # If another duty has changed the record, its row is moved by the next sweep.
            if not (row and key in row.values["indexes"]):
                return
            values = {**row.values, "indexes": row.values["indexes"].replace(key, later)}
            writes.append(Write("update", row.key, values, row.etag))
        self._table.commit(partition, writes)


def _kind_and_duty(key: str) -> tuple[str, str]:
    _, _, kind, duty, _ = key.split(".")
    return kind, duty


@contextmanager
def _failure_logged(duty: str, **ids: str) -> Iterator[None]:
    subject = {"duty": duty, **ids}
    try:
        yield
    except Unavailable as error:
        logs.warning("sweep.postponed", cause=error, **subject)
    except Exception as error:
        # An erasure may remove the record at any moment, and its duties with it.
        if not (isinstance(error, Refusal) and error.code is Code.NOT_FOUND):
            logs.exception("sweep.failed", **subject)
