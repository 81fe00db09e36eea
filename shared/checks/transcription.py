"""Turns sound into passages, which the checks then judge as they do any text."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from shared.checks.rate_limit import Limiter
from shared.formats.model import View
from shared.formats.text import passages
from shared.gateways.openai import OpenAiService

NAME = "transcription"


@dataclass(frozen=True)
class Transcriber:
    service: OpenAiService
    limiter: Limiter

    def transcript(self, sound: Sequence[View]) -> list[View]:
        """Return the passages that are spoken. Raise `Unavailable` or `InputRefused` as a check would.

        Transcripts are not cached, since the cache outlives an erasure and so must hold nobody's words.
        """
        pieces = [piece.content for piece in sound if isinstance(piece.content, bytes)]
        text = " ".join(self.limiter.call(partial(self.service.transcribe, piece)) for piece in pieces)
        return [View(f"transcript {number}", each.content) for number, each in enumerate(passages(text), 1)]
