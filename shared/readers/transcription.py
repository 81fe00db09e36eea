"""Hears what is said, through a service that speaks OpenAI's `/audio/transcriptions`."""

from collections.abc import Sequence

from shared.formats.model import View
from shared.formats.text import passages
from shared.gateways.openai import OpenAiService
from shared.readers.model import Reader


class Transcriber(Reader):
    name, medium, is_paid = "transcription", "sound", True

    def __init__(self, service: OpenAiService) -> None:
        self._service = service

    def read(self, views: Sequence[View]) -> list[View]:
        text = " ".join(
            self._service.transcribe(each.content) for each in views if isinstance(each.content, bytes)
        )
        return [View(f"transcript {number}", each.content) for number, each in enumerate(passages(text), 1)]
