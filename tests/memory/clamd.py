"""ClamAV's daemon. Script it with the name of a signature."""

from collections.abc import Iterable

from shared.errors import InputRefused
from shared.settings import MIB
from tests.memory.calls import Calls, hooked
from tests.memory.scripted import ScriptedService


class MemoryClamd(ScriptedService):
    def __init__(self, calls: Calls) -> None:
        super().__init__("clamd", calls)
        self.longest_stream = 100 * MIB

    @hooked
    def scan(self, chunks: Iterable[bytes]) -> str | None:
        content = b"".join(chunks)
        if len(content) > self.longest_stream:
            raise InputRefused
        return next(iter(self._answers_to(content)), None)
