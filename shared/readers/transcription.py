"""Hears what is said, through Azure Speech or a service that speaks OpenAI's `/audio/transcriptions`."""

from functools import partial

from shared.errors import InputRefused, Interrupted, OverLimit, Unavailable
from shared.gateways import probes
from shared.gateways.ai_service import Transcription
from shared.readers.model import Material, Reader, Reading
from shared.readers.passages import as_passages
from shared.readers.transcripts import Piece, Transcripts
from shared.threads import KeyedLocks
from shared.usage.meter import Meter


class Transcriber(Reader):
    name, medium, is_paid = "transcription", "sound", True

    def __init__(self, service: Transcription, transcripts: Transcripts) -> None:
        self._service, self._transcripts = service, transcripts
        # Copies of one recording take turns, so that only the first one pays.
        self._turns = KeyedLocks()

    def read(self, material: Material) -> Reading:
        heard, has_progressed, meter = list[str](), False, material.meter
        assert meter
        for view in material.views:
            assert isinstance(view.content, bytes)
            material.check_wanted()
            piece = Piece(view.content, self._service.configuration)
            try:
                with self._turns.holding(piece.id):
                    if (text := self._transcripts.get(piece)) is None:
                        text = self._transcribe(view.content, view.seconds, meter)
                        self._transcripts.add(piece, text)
                        has_progressed = True
            except Unavailable as error:
                if isinstance(error, OverLimit) or not has_progressed:
                    raise
                raise Interrupted(self.name, "some sound is left", retry_after=error.retry_after) from error
            heard.append(text)
        return Reading(as_passages("speech", heard))

    def _transcribe(self, sound: bytes, seconds: float, meter: Meter) -> str:
        try:
            return meter.pay(meter.prices.of_sound(seconds), partial(self._service.transcribe, sound))
        except InputRefused:
            probe = partial(
                probes.require_acceptance, self.name, partial(self._service.transcribe, probes.SOUND)
            )
            meter.pay(meter.prices.of_sound(probes.SOUND_SECONDS), probe)
            raise
