"""A child's side of a job."""

import os
import sys
import threading
import traceback
from collections.abc import Callable
from pkgutil import resolve_name
from queue import SimpleQueue
from typing import Any

from shared.formats.model import Allowance, ImageTooLarge, Undecodable
from shared.formats.picture_text import PictureJob
from shared.formats.sandbox.answers import write_answer
from shared.formats.sandbox.messages import (
    Answer,
    Block,
    BlockWanted,
    Bug,
    Damaged,
    Hashed,
    Job,
    MemoryWanted,
    NoSpace,
    Started,
    TimeWanted,
    TooLarge,
    receive,
)
from shared.formats.sandbox.stored import Which


class Host(Allowance):
    """The child's connection to its host, which is its standard input and output."""

    def __init__(self) -> None:
        self.inbox: SimpleQueue[Any] = SimpleQueue()
        self._output = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
        # What a library prints must not be taken for a message.
        os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
        threading.Thread(target=self._listen, daemon=True).start()

    def send(self, answer: Answer) -> None:
        write_answer(self._output, answer)

    def reserve_memory(self, amount: int) -> None:
        self._ask(MemoryWanted(amount))

    def extend_deadline(self, seconds: float) -> None:
        self.send(TimeWanted(seconds))

    def report_full_disk(self) -> None:
        # The host ends the child, so no library can take the error for damage, or pass over it.
        self._ask(NoSpace())

    def read_block(self, file: Which, number: int) -> bytes:
        block: Block = self._ask(BlockWanted(file, number))
        return block.content

    def write_block(self, number: int, content: bytes) -> None:
        self._ask(Block(number, content))

    def _ask(self, question: Answer) -> Any:
        self.send(question)
        return self.inbox.get()

    def _listen(self) -> None:
        with open(sys.stdin.fileno(), "rb", closefd=False) as pipe:
            while (message := receive(pipe)) is not None:
                self.inbox.put(message)
                del message
        # The pipe closes when the host ends, however it ends.
        os._exit(0)


def serve(host: Host) -> None:
    """Run each job that the host sends."""
    while True:
        _run(host.inbox.get(), host)


def _run(job: Job | PictureJob, host: Host) -> None:
    host.send(Started())
    # By name, so that a child loads either the decoders or the networks' libraries.
    try:
        if isinstance(job, Job):
            run_job = resolve_name("shared.formats.sandbox.running:run_job")
            host.send(run_job(job, host, host.send, lambda each: host.send(Hashed(each)), storage=host))
        else:
            host.send(resolve_name("shared.formats.picture_text.reading:read_picture")(job))
    except Undecodable as damage:
        host.send(Damaged(str(damage), damage.detail, damage.views, damage.rendition))
    except ImageTooLarge as refusal:
        host.send(TooLarge(str(refusal)))
    except Exception:
        host.send(Bug(traceback.format_exc()))


def main(prepare: Callable[..., object]) -> None:
    """Be a child that the host has started itself, on a system that has no templates."""
    host = Host()
    prepare(*host.inbox.get())
    serve(host)
