"""Sums are exact, and reading them costs the same however much they count."""

from collections import Counter
from contextlib import suppress

import pytest

from shared.errors import Unavailable
from shared.records import keys, tallies
from tests.memory.gateways import MemoryGateways


@pytest.fixture
def memory():
    with (memory := MemoryGateways()).runner.installed():
        yield memory


def store_tallies(memory, count):
    for number in range(count):
        added = {f"usage.{number // 16 % 30:02}": {"uploads": 1}}
        memory.records.commit(keys.PARTITIONS[number % 16], tallies.writes(added, memory.clock.now()))


def uploads_counted(memory):
    return sum(each["uploads"] for each in tallies.read(memory.records, "usage.", "usage.~").values())


def test_a_month_has_no_more_rows_for_10_000_uploads_than_for_1_000(memory):
    rows = []
    for count in (1000, 9000):
        store_tallies(memory, count)
        tallies.add_to_sums(memory.records, memory.clock)
        rows.append(Counter(row.key.partition(".")[0] for _, row in memory.records.rows()))

    assert rows == [{"usage": 16 * 30}] * 2 and uploads_counted(memory) == 10_000


@pytest.mark.parametrize("phase", ["before", "after"])
def test_each_tally_counts_once_when_a_write_fails_or_two_sweeps_meet(memory, phase):
    def fail():
        raise Unavailable("Storage", "a test")

    for trouble in (fail, lambda: tallies.add_to_sums(memory.records, memory.clock)):
        store_tallies(memory, 500)
        waiting = [trouble]
        memory.calls.hook = lambda call, at, waiting=waiting: (
            (call.method, at) == ("commit", phase) and waiting and waiting.pop()()
        )
        with suppress(Unavailable):
            tallies.add_to_sums(memory.records, memory.clock)
        tallies.add_to_sums(memory.records, memory.clock)

    assert uploads_counted(memory) == 1000
