"""Content Safety. Script it with severities, such as `{"hate": 4}`, or with `ON_BLOCKLIST`."""

from shared.gateways.content_safety import Score
from shared.settings import HARM_CATEGORIES
from tests.memory.calls import Calls, hooked
from tests.memory.scripted import ScriptedService

ON_BLOCKLIST = {"blocklist": 1}


class MemoryContentSafety(ScriptedService):
    def __init__(self, calls: Calls) -> None:
        super().__init__("content_safety", calls)
        self.blocklists: list[str] = []

    @hooked
    def score(self, content: bytes | str) -> Score:
        answers = self._answers_to(content)
        return Score(
            severities={
                name: max((answer.get(name, 0) for answer in answers), default=0) for name in HARM_CATEGORIES
            },
            on_blocklist=bool(self.blocklists) and isinstance(content, str) and ON_BLOCKLIST in answers,
        )
