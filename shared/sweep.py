"""The sweep: finds what is overdue and does it, which makes good every lost message and dead worker."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any

from shared import logs
from shared.errors import Code, Refusal, Unavailable
from shared.gateways.tables import TableGateway, Write, WriteConflict
from shared.records import index, keys
from shared.records.record import DUE_INDEX
from shared.records.store import R, Store
from shared.threads import in_parallel
from shared.timing import Clock

# Duties run side by side, each within this budget, so a backlog in one never starves another.
SECONDS_FOR_EACH_DUTY = 20
RECORDS_AT_ONCE_FOR_EACH_DUTY = 4
MOST_RECORDS_IN_ONE_SWEEP = 8000


class Sweep:
    def __init__(self, table: TableGateway, clock: Clock) -> None:
        self._table, self._clock = table, clock
        self._kinds: dict[str, tuple[Store[Any], Mapping[str, Callable[[Any], object]]]] = {}
        self._tasks: dict[tuple[str, str], Callable[[str], object]] = {}

    def serve(self, store: Store[R], handlers: Mapping[str, Callable[[R], object]]) -> None:
        """Add a handler for each duty that a record's `duties()` can name. It must end or postpone it."""
        self._kinds[store.record_type.kind] = store, handlers

    def serve_task(self, kind: str, task: str, handler: Callable[[str], object]) -> None:
        """Add a handler for due rows that no record lists. It gets an id, and then the row is removed."""
        self._tasks[kind, task] = handler

    def run(self) -> None:
        overdue: dict[tuple[str, str], list[str]] = defaultdict(list)
        for key in index.scan(
            self._table, DUE_INDEX, MOST_RECORDS_IN_ONE_SWEEP, before=keys.oldest_first(self._clock.now())
        ):
            _, kind, duty, _ = key.split(".")
            overdue[kind, duty].append(DUE_INDEX + key)
        in_parallel(lambda group: self._work_off(*group, overdue[group]), overdue)

    def _work_off(self, kind: str, duty: str, due_keys: list[str]) -> None:
        deadline = self._clock.monotonic() + SECONDS_FOR_EACH_DUTY

        def visit_in_time(due_key: str) -> bool:
            if self._clock.monotonic() >= deadline:
                return False
            record_id = keys.id_in(due_key)
            with _failure_logged(kind, duty, record_id):
                if task := self._tasks.get((kind, duty)):
                    task(record_id)
                    with suppress(WriteConflict):
                        self._table.commit(keys.partition_of(record_id), [Write("delete", due_key)])
                else:
                    self._visit(kind, record_id)
            return True

        visited = in_parallel(visit_in_time, due_keys, at_once=RECORDS_AT_ONCE_FOR_EACH_DUTY)
        logs.info("sweep.duty", kind=kind, duty=duty, overdue=len(due_keys), visited=sum(visited))

    def _visit(self, kind: str, record_id: str) -> None:
        """Do every duty of this record that is due. Its due row names only the earliest."""
        store, handlers = self._kinds[kind]
        started, record = self._clock.now(), store.get(record_id)
        duties = record.duties() if record else {}
        for number, duty in enumerate(
            duty for duty in handlers if duty in duties and duties[duty] <= started
        ):
            with _failure_logged(kind, duty, record_id):
                # The duty before this one has changed the record.
                record = store.get(record_id) if number else record
                if record and duty in record.duties():
                    handlers[duty](record)


@contextmanager
def _failure_logged(kind: str, duty: str, record_id: str) -> Iterator[None]:
    subject = {"duty": duty, f"{kind}_id": record_id}
    try:
        yield
    except Unavailable as error:
        logs.warning("sweep.postponed", cause=error, **subject)
    except Exception as error:
        # An erasure may remove the record at any moment, and its duties with it.
        if not (isinstance(error, Refusal) and error.code is Code.NOT_FOUND):
            logs.exception("sweep.failed", **subject)
