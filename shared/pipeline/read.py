"""The read step: have each reader turn the views of its medium into passages."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import partial

from shared import threads
from shared.checks.rate_limit import Limiter
from shared.errors import InputRefused
from shared.formats.model import Coverage, View, ViewSet
from shared.formats.sandbox.failures import ChildKilled
from shared.formats.text.language import has_language
from shared.pipeline.attempt import Attempt
from shared.pipeline.examination import Examination
from shared.pipeline.interest import Interest
from shared.readers.model import Material, Reader, Reading
from shared.usage.meter import Meter


class Readings:
    """The readers' work on one file. The free ones begin at once, on a thread that ends with the attempt."""

    def __init__(
        self,
        readers: Mapping[Reader, Limiter],
        attempt: Attempt,
        examination: Examination,
        view_set: ViewSet,
        meter: Meter | None = None,
    ) -> None:
        self._limiters, self._attempt, self._examination = readers, attempt, examination
        self._passages = [view for view in view_set.views if isinstance(view.content, str)]
        pictures = [view for view in view_set.views if isinstance(view.content, bytes)]
        self._unread = {
            each: views
            for each in readers
            if (views := view_set.sound if each.medium == "sound" else pictures)
        }
        self._are_whole: dict[Reader, bool] = {}
        self._interest, self._meter = Interest(attempt.lease), meter
        executor = attempt.enter_context(threads.runner.pool(1, "read"))
        attempt.callback(self.close)
        self._free = threads.start(executor, partial(self._read, is_paid=False))

    @property
    def has_work(self) -> bool:
        return bool(self._unread)

    @property
    def has_paid_work(self) -> bool:
        return any(reader.is_paid for reader in self._unread)

    def free(self) -> list[View]:
        """Wait for the free readers. Their passages join the views, and those with language are returned."""
        return self._take(self._free.result())

    def paid(self) -> list[View]:
        return self._take(self._read(is_paid=True))

    def note_checked(self) -> None:
        """Say in the evidence what has been read in full. Call this once its passages have been checked."""
        evidence = self._examination.evidence
        if self._is_whole("picture"):
            evidence.has_unread_pictures = False
        if self._is_whole("sound"):
            evidence.unheard = None

    def close(self) -> None:
        self._interest.close()

    def _is_whole(self, medium: str) -> bool:
        readers = [reader for reader in self._unread if reader.medium == medium]
        return bool(readers) and all(map(self._are_whole.get, readers))

    def _read(self, *, is_paid: bool) -> dict[Reader, Reading | None]:
        """Return each reader's result, or None if it refused its views."""
        readings: dict[Reader, Reading | None] = {}
        for reader, views in self._unread.items():
            if reader.is_paid == is_paid:
                readings[reader] = None
                with suppress(InputRefused):
                    readings[reader] = self._read_with(reader, views)
        return readings

    def _read_with(self, reader: Reader, views: Sequence[View]) -> Reading:
        try:
            return self._limiters[reader].call(partial(reader.read, self._material(views)))
        except ChildKilled:
            if not self._attempt.is_last:
                raise
            return Reading(
                (), is_whole=False, cause=f"reading its {reader.medium} was stopped again and again"
            )

    def _material(self, views: Sequence[View]) -> Material:
        return Material(views, self._passages, self._attempt.upload.owner, self._interest.check, self._meter)

    def _take(self, readings: Mapping[Reader, Reading | None]) -> list[View]:
        evidence, passages = self._examination.evidence, list[View]()
        for reader, reading in readings.items():
            if reading is None:
                evidence.coverage = Coverage.UNDECODABLE
                evidence.cause = f"{reader.name} refused its {reader.medium}"
                continue
            passages += reading.passages
            self._are_whole[reader] = reading.is_whole
            evidence.cause = evidence.cause or reading.cause
            evidence.qr_code = evidence.qr_code or reading.qr_code
        self._examination.views += passages
        return [passage for passage in passages if has_language(str(passage.content))]
