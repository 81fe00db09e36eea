"""Small helpers for running the synchronous SDKs side by side."""

import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Executor, Future, ThreadPoolExecutor, wait
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar, copy_context
from functools import cache, partial
from typing import Any, Generic, TypeVar
from weakref import WeakValueDictionary

from shared import logs
from shared.timing import Clock

T = TypeVar("T")
U = TypeVar("U")

_background_work: ContextVar[list[Future[None]]] = ContextVar("background_work")


class Runner:
    """Starts every thread outside the sandbox, and waits for their results."""

    def pool(self, size: int, name: str) -> Executor:
        return ThreadPoolExecutor(size, name)

    def start_unawaited(self, executor: Executor, action: Callable[[], None]) -> Future[None]:
        return start(executor, action)

    def wait_for_any(self, futures: Iterable[Future[Any]], seconds: float | None = None) -> bool:
        return bool(wait(futures, seconds, FIRST_COMPLETED).done)

    @contextmanager
    def repeating(self, seconds: float, action: Callable[[], object]) -> Iterator[None]:
        """Run an action at this interval for the length of the block."""
        done = threading.Event()

        def repeat() -> None:
            while not done.wait(seconds):
                action()

        with self.pool(1, "repeating") as executor:
            in_background(executor, repeat)
            try:
                yield
            finally:
                done.set()


# A test may replace it with one that uses no threads, so always read it as `threads.runner`.
runner = Runner()


def start(executor: Executor, action: Callable[[], T]) -> Future[T]:
    """Submit `action` with the caller's context, which its logs need."""
    return executor.submit(copy_context().run, action)


def in_parallel(action: Callable[[T], U], items: Iterable[T], *, at_once: int = 16) -> list[U]:
    """Map over the items in threads. Every action has ended by the time that this returns or raises."""
    queued = list(items)
    if len(queued) < 2:
        return [action(item) for item in queued]
    with runner.pool(min(at_once, len(queued)), "parallel") as executor:
        futures = [start(executor, partial(action, item)) for item in queued]
    return [future.result() for future in futures]


def in_background(executor: Executor, action: Callable[[], object]) -> Future[None]:
    """Start work that the sweep repeats if it is lost, and so only log its failure."""
    future = runner.start_unawaited(executor, partial(_log_failure, action))
    _background_work.get([]).append(future)
    return future


@contextmanager
def awaiting_background_work(clock: Clock, seconds: float) -> Iterator[None]:
    """End the block only when the background work that it has led to is done, or after this long."""
    started: list[Future[None]] = []
    token = _background_work.set(started)
    try:
        yield
    finally:
        _background_work.reset(token)
        deadline = clock.monotonic() + seconds
        # The list may grow meanwhile, since background work can start more.
        for future in started:
            runner.wait_for_any([future], max(0, deadline - clock.monotonic()))


def _log_failure(action: Callable[[], object]) -> None:
    try:
        action()
    except Exception:
        logs.exception("background.failed")


class Once(Generic[T]):
    """Builds a value on first use. Unlike with `functools.cache`, threads that arrive together share it."""

    def __init__(self, build: Callable[[], T]) -> None:
        self._lock = threading.Lock()
        self._build = cache(build)
        self.cache_clear = self._build.cache_clear

    def __call__(self) -> T:
        with self._lock:
            return self._build()


class Keyed(Generic[T]):
    """One object for each key, which the threads of this instance share for as long as any refers to it."""

    def __init__(self, build: Callable[[], T]) -> None:
        self._build = build
        self._guard = threading.Lock()
        self._in_use: WeakValueDictionary[str, T] = WeakValueDictionary()

    def of(self, key: str) -> T:
        with self._guard:
            return self._in_use.setdefault(key, self._build())


class KeyedLocks:
    """One lock for each key in use, within this instance."""

    def __init__(self) -> None:
        self._locks = Keyed(threading.Semaphore)

    def holding(self, key: str) -> AbstractContextManager[object]:
        return self._locks.of(key)
