"""The limits that one upload shares with all its members, however deep they lie."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from shared.formats.model import MAX_INSPECTED_BYTES, MAX_STREAMED_BYTES, MIB, Allowance

# Each member is identified and unpacked, even when it is a repeat and gives no view.
MAX_MEMBERS = 1000
# Every member's hash is stored, and an office file's XML parts and system files do not count as above.
MAX_MEMBER_HASHES = 20_000
# Enough for the workbook behind a chart, in a report, in a ZIP.
MAX_DEPTH = 3
# Workbooks and logs inflate 10 to 30 times, and a bomb 1,000 times. A small file may hold a blank bitmap.
MAX_INFLATION, INFLATED_BYTES_FOR_ANY_FILE = 100, 8 * MIB
# The largest file that is read may still be a ZIP of ZIPs.
MAX_INFLATED_BYTES = 2 * MAX_STREAMED_BYTES
# Listed words are sought in all of it. There is room for the largest text, whose pieces overlap.
MAX_CHARACTERS = MAX_INSPECTED_BYTES + 8 * MIB
# No member is begun after this much work. The most is enough for a hundred of a phone's photos.
CPU_SECONDS_FOR_ANY_FILE, CPU_SECONDS_FOR_EACH_MIB, MAX_CPU_SECONDS = 20, 60, 180
# A letter, a worksheet or an invoice is smaller, and takes a second or so.
LARGEST_QUICK_FILE = 2 * MIB


def is_long_work(size: int) -> bool:
    return size > LARGEST_QUICK_FILE


def distinct_hashes(hashes: list[str]) -> list[str]:
    return list(dict.fromkeys(filter(None, hashes)))[:MAX_MEMBER_HASHES]


class MemberBudget(Allowance):
    """Counts what an upload's members have used, and asks the sandbox for memory and time on their behalf."""

    def __init__(self, size: int, allowance: Allowance) -> None:
        self.members_left, self.text_left = MAX_MEMBERS, MAX_CHARACTERS
        self.hashes: list[str] = []
        """The SHA-256 of each member that has been opened, as far as it has been read."""
        self.judged: set[str] = set()
        """Those of the members that have been judged."""
        self.judged_without_a_part: set[str] = set()
        """Those of them that have a part which only their clean copy lacks."""
        self.is_stopped = False
        """Whether the file passed a limit on inflation, nesting or entities, and so must be held."""
        self.stop_cause: str | None = None
        self.most_bytes = min(INFLATED_BYTES_FOR_ANY_FILE + MAX_INFLATION * size, MAX_INFLATED_BYTES)
        self._bytes_left = self.most_bytes
        self.most_seconds = min(
            CPU_SECONDS_FOR_ANY_FILE + CPU_SECONDS_FOR_EACH_MIB * size // MIB, MAX_CPU_SECONDS
        )
        self._allowance = allowance
        self._memory_held = 0
        self._started_at = time.process_time()
        self._seconds_wanted = self._seconds_granted = 0.0

    def stop(self, cause: str) -> None:
        """Hold the file whatever the settings say. The first cause is the one that people are told."""
        self.is_stopped, self.stop_cause = True, self.stop_cause or cause

    def take_bytes(self, size: int, name: str = "it") -> bool:
        """Count bytes before they are inflated. Return False, and stop the file, if there is no room."""
        if size > self._bytes_left:
            self.stop(f"{name} unpacks past the upload's limit of {self.most_bytes // MIB} MiB")
            return False
        self._bytes_left -= size
        return True

    @contextmanager
    def without_counting(self) -> Iterator[None]:
        """Give back the bytes that are taken within the block, for a reading that will be done again."""
        before = self._bytes_left
        try:
            yield
        finally:
            self._bytes_left = before

    @property
    def is_out_of_time(self) -> bool:
        return time.process_time() - self._started_at > self.most_seconds

    def begin_step(self) -> bool:
        """Give the next member or page the job's whole deadline. Return False if the file's time is up.

        Time that an earlier step asked for and did not use is not added up, so a step that hangs ends soon.
        """
        if self.is_out_of_time:
            return False
        self._seconds_wanted = 0
        self.extend_deadline(time.process_time() - self._started_at)
        return True

    def extend_deadline(self, seconds: float) -> None:
        self._seconds_wanted += seconds
        if self._seconds_wanted > self._seconds_granted:
            self._allowance.extend_deadline(self._seconds_wanted - self._seconds_granted)
            self._seconds_granted = self._seconds_wanted

    def reserve_memory(self, amount: int) -> None:
        self._allowance.reserve_memory(self._memory_held + amount)

    def report_full_disk(self) -> None:
        self._allowance.report_full_disk()

    def hold_memory(self, amount: int) -> None:
        """Add to every later reservation the memory of something that outlasts a member, such as a view."""
        self._memory_held += amount

    @contextmanager
    def holding_memory(self, amount: int) -> Iterator[None]:
        """Reserve memory, and add it to every reservation that is made within the block."""
        self.reserve_memory(amount)
        self.hold_memory(amount)
        try:
            yield
        finally:
            self.hold_memory(-amount)
