"""A replacement for `shared.threads.runner` that starts no thread."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future
from contextlib import contextmanager
from contextvars import copy_context
from dataclasses import dataclass
from functools import partial
from typing import Any, Self
from unittest.mock import patch

from shared import threads
from shared.timing import Clock


@dataclass(frozen=True, eq=False)
class BackgroundWork:
    name: str
    """That of its pool or thread, such as "dispatcher"."""
    action: Callable[[], None]
    future: Future[None]


class InlineRunner(threads.Runner):
    """Runs work that is waited for at once, and keeps the rest in `pending` until the test runs it."""

    def __init__(self, clock: Clock) -> None:
        self.pending: list[BackgroundWork] = []
        self._clock = clock
        self._repeated: list[Callable[[], object]] = []

    @contextmanager
    def installed(self) -> Iterator[Self]:
        """Replace the app's runner. Build the services inside the block, since they keep their pools."""
        with patch.object(threads, "runner", self):
            yield self

    def run(self, work: BackgroundWork) -> None:
        self.pending.remove(work)
        _settle(work.future, work.action)

    def lose(self, work: BackgroundWork) -> None:
        self.pending.remove(work)

    def run_pending(self) -> None:
        """Run the background work in order, with whatever more it starts."""
        while self.pending:
            self.run(self.pending[0])

    def tick(self) -> None:
        """Run each repeating action once. Without this, no lease is kept alive."""
        for action in list(self._repeated):
            action()

    def pool(self, size: int, name: str) -> Executor:
        return _InlinePool(name)

    def start_unawaited(self, executor: Executor, action: Callable[[], None]) -> Future[None]:
        assert isinstance(executor, _InlinePool), "This pool was made before the runner was installed"
        self.pending.append(BackgroundWork(executor.name, partial(copy_context().run, action), Future()))
        return self.pending[-1].future

    def wait_for_any(self, futures: Iterable[Future[Any]], seconds: float | None = None) -> bool:
        if any(future.done() for future in futures):
            return True
        assert seconds is not None, "With one thread, this wait would never end"
        self._clock.sleep(seconds)
        return False

    @contextmanager
    def repeating(self, seconds: float, action: Callable[[], object]) -> Iterator[None]:
        self._repeated.append(action)
        try:
            yield
        finally:
            self._repeated.remove(action)


class _InlinePool(Executor):
    def __init__(self, name: str) -> None:
        self.name = name

    def submit(self, action: Callable[..., Any], /, *arguments: Any, **keywords: Any) -> Future[Any]:
        future = _FinishedFuture()
        _settle(future, partial(action, *arguments, **keywords))
        return future


class _FinishedFuture(Future[Any]):
    """Has its outcome before anyone sees it, and so does without the lock that makes a future slow."""

    def __init__(self) -> None:
        self._result = self._exception = None

    def set_result(self, result: Any) -> None:
        self._result = result

    def set_exception(self, exception: BaseException | None) -> None:
        self._exception = exception

    def done(self) -> bool:
        return True

    def result(self, timeout: float | None = None) -> Any:
        if self._exception:
            raise self._exception
        return self._result


def _settle(future: Future[Any], action: Callable[[], object]) -> None:
    """Give the future the action's outcome. What is no `Exception` passes, so a test can stage a crash."""
    try:
        result = action()
    except Exception as error:
        future.set_exception(error)
    else:
        future.set_result(result)
