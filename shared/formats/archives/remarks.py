"""What a reader notices about an archive beside its members. Judging and cleaning both act on it."""

from shared.formats.members.collector import ViewCollector

# What a transfer or a tape's block size adds after an archive's end.
PADDING = b"\0\r\n\t \x1a"


class Remarks:
    def __init__(self) -> None:
        self.has_surplus = False
        """Whether it holds something that a clean copy would lack, such as an owner's name or padding."""
        self.unreadable = 0
        """How often something that belongs in a copy could not be read."""
        self._fault: str | None = None
        self._dropped_part: str | None = None

    def note_unreadable(self, cause: str) -> None:
        self.unreadable += 1
        self._fault = self._fault or cause

    def note_irregular(self, cause: str) -> None:
        """Note something that another program may show. It holds the file, and the copy lacks it."""
        self.has_surplus, self._fault = True, self._fault or cause

    def note_dropped(self, cause: str) -> None:
        """Note something that is not judged, and that holds the file only if there is no copy."""
        self.has_surplus, self._dropped_part = True, self._dropped_part or cause

    def report_to(self, collector: ViewCollector) -> None:
        if self._fault:
            collector.leave_out(cause=self._fault)
        if self._dropped_part:
            collector.leave_to_cleaner(self._dropped_part)
