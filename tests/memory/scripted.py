"""What the services that judge content share: answers that a test scripts, and a list of the paid calls."""

from collections.abc import Callable
from typing import Any

from tests.memory.calls import Calls, MemoryGateway


class ScriptedService(MemoryGateway):
    def __init__(self, name: str, calls: Calls) -> None:
        super().__init__(name, calls)
        self.paid_calls: list[bytes | str] = []
        """The content of each call that was answered, even if the answer was then lost."""
        self.on_paid_call: Callable[[bytes | str], object] = lambda content: None
        self._script: dict[bytes, Any] = {}

    def script(self, marker: bytes | str, answer: Any) -> None:
        """Give this answer to any content that contains the marker. An exception is raised instead."""
        self._script[_as_bytes(marker)] = answer

    def _answers_to(self, content: bytes | str) -> list[Any]:
        searched = _as_bytes(content)
        answers = [answer for marker, answer in self._script.items() if marker in searched]
        for answer in answers:
            if isinstance(answer, Exception):
                raise answer.with_traceback(None)
        self.paid_calls.append(content)
        self.on_paid_call(content)
        return answers


def _as_bytes(content: bytes | str) -> bytes:
    return content if isinstance(content, bytes) else content.encode(errors="surrogatepass")
