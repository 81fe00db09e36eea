"""The services that speak OpenAI's API."""

from tests.memory.calls import Calls, hooked
from tests.memory.scripted import ScriptedService


class MemoryModeration(ScriptedService):
    """Script it with scores, such as `{"hate": 0.9}`. With `{}`, no category applies to the content."""

    def __init__(self, calls: Calls) -> None:
        super().__init__("moderation", calls)

    @hooked
    def moderate(self, content: bytes | str) -> dict[str, float]:
        scores: dict[str, float] = {}
        for answer in self._answers_to(content) or [{"violence": 0.0}]:
            scores |= {category: max(score, scores.get(category, 0)) for category, score in answer.items()}
        return scores


class MemoryTranscription(ScriptedService):
    """Script it with the words that are heard."""

    configuration = ""

    def __init__(self, calls: Calls) -> None:
        super().__init__("transcription", calls)

    @hooked
    def transcribe(self, ogg: bytes) -> str:
        return " ".join(self._answers_to(ogg))
