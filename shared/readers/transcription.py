"""Hears what is said, through a service that speaks OpenAI's `/audio/transcriptions`."""

from shared.formats.model import View
from shared.formats.text import passages
from shared.gateways.openai import OpenAiService
from shared.readers.model import Material, Reader, Reading


class Transcriber(Reader):
    name, medium, is_paid = "transcription", "sound", True

    def __init__(self, service: OpenAiService) -> None:
        self._service = service

    def read(self, material: Material) -> Reading:
        pieces = []
        for view in material.views:
            assert isinstance(view.content, bytes)
            pieces.append(self._service.transcribe(view.content))
            material.count_paid_call()
        heard = passages(" ".join(pieces))
        return Reading([View(f"transcript {number}", each.content) for number, each in enumerate(heard, 1)])
