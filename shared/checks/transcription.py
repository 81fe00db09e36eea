"""Turns sound into passages, which the checks then judge as they do any text."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Self

from shared.checks.rate_limit import Limiter
from shared.formats.model import View
from shared.formats.text import passages
from shared.gateways.openai import OpenAiService
from shared.settings import Settings

NAME = "transcription"


@dataclass(frozen=True)
class Transcriber:
    service: OpenAiService
    limiter: Limiter

    @classmethod
    def configured(cls, settings: Settings, limiter: Callable[[str], Limiter]) -> Self | None:
        if not (url := settings.transcription_url):
            return None
        return cls(
            OpenAiService(NAME, url, settings.transcription_key, settings.transcription_model), limiter(NAME)
        )

    def transcript(self, sound: Sequence[View]) -> list[View]:
        """Return the passages that are spoken. Raise `Unavailable` or `InputRefused` as a check would.

        Transcripts are not cached, since the cache outlives an erasure and so must hold nobody's words.
        """
        pieces = [piece.content for piece in sound if isinstance(piece.content, bytes)]
        text = " ".join(self.limiter.call(partial(self.service.transcribe, piece)) for piece in pieces)
        return [View(f"transcript {number}", each.content) for number, each in enumerate(passages(text), 1)]
