"""The one hook that every call of every in-memory gateway passes through."""

from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import wraps
from typing import Any, Literal

from shared.errors import Busy, Unanswered, Unavailable
from shared.gateways.origin import PassingError

Phase = Literal["before", "after"]


@dataclass(eq=False, slots=True)
class Call:
    gateway: str
    """The name of its field in `Gateways`."""
    method: str
    arguments: tuple[Any, ...]
    keywords: Mapping[str, Any]

    def outage(self, phase: Phase = "before") -> Exception:
        """Return what the real gateway raises when its service fails."""
        if self.gateway == "origins":
            return PassingError("The server stopped answering.")
        if self.gateway == "sandbox":
            return Busy("The sandbox", "no slot came free")
        if phase == "after" and self.gateway in ("content_safety", "moderation", "transcription"):
            return Unanswered(self.gateway, "the test has lost its answer")
        return Unavailable(self.gateway, "the test has made it fail")


class Calls:
    """`hook` sees each call before and after it takes effect. It may raise, or do other work."""

    def __init__(self) -> None:
        self.hook: Callable[[Call, Phase], object] = lambda call, phase: None
        self.counts: Counter[tuple[str, str]] = Counter()


class MemoryGateway:
    def __init__(self, name: str, calls: Calls) -> None:
        self._name, self._calls = name, calls


def hooked(method: Callable[..., Any]) -> Callable[..., Any]:
    """Mark a method as one that the app calls. Those that only tests use do not pass through the hook."""
    name = method.__name__.lstrip("_")

    @wraps(method)
    def call_with_hook(gateway: MemoryGateway, *arguments: Any, **keywords: Any) -> Any:
        calls, call = gateway._calls, Call(gateway._name, name, arguments, keywords)
        calls.hook(call, "before")
        calls.counts[call.gateway, name] += 1
        try:
            result = method(gateway, *arguments, **keywords)
        except Exception:
            # A refusal is an answer too, and can be lost like any other.
            calls.hook(call, "after")
            raise
        calls.hook(call, "after")
        return result

    return call_with_hook
