"""A sandbox child: `python -m shared.formats.sandbox HOST_PID [MODULE...]`. It runs one job at a time."""

import ctypes
import faulthandler
import os
import signal
import sys
import threading
import traceback
from contextlib import suppress
from pathlib import Path
from pkgutil import resolve_name
from queue import SimpleQueue

from shared.formats.model import Allowance, ImageTooLarge, Undecodable
from shared.formats.picture_text import Models, PictureJob
from shared.formats.sandbox.messages import (
    Block,
    BlockWanted,
    FormatBug,
    Hashed,
    Job,
    MemoryWanted,
    Started,
    TimeWanted,
    receive,
    send,
)
from shared.formats.sandbox.running import run_job
from shared.formats.sandbox.stored import Which

PR_SET_PDEATHSIG = 1


class Host(Allowance):
    """The child's connection to its host."""

    def __init__(self) -> None:
        self.inbox: SimpleQueue[object] = SimpleQueue()
        self._output = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
        # What a library prints must not be taken for a message.
        os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
        threading.Thread(target=self._listen, daemon=True).start()

    def send(self, message: object) -> None:
        send(self._output, message)

    def reserve_memory(self, amount: int) -> None:
        self.send(MemoryWanted(amount))
        self.inbox.get()

    def extend_deadline(self, seconds: float) -> None:
        self.send(TimeWanted(seconds))

    def read_block(self, file: Which, number: int) -> bytes:
        self.send(BlockWanted(file, number))
        block = self.inbox.get()
        assert isinstance(block, Block)
        return block.content

    def write_block(self, number: int, content: bytes) -> None:
        self.send(Block(number, content))
        self.inbox.get()

    def _listen(self) -> None:
        while message := receive(sys.stdin.buffer):
            self.inbox.put(message)
            del message
        # The pipe closes when the host ends, however it ends.
        os._exit(0)


def run(job: Job | PictureJob, host: Host) -> None:
    host.send(Started())
    try:
        if isinstance(job, Job):
            host.send(
                run_job(job, host, host.send, lambda pictures: host.send(Hashed(pictures)), storage=host)
            )
        else:
            # By name, so that a child that decodes never loads the networks' libraries.
            host.send(resolve_name("shared.formats.picture_text.reading:read_picture")(job))
    except (Undecodable, ImageTooLarge) as refusal:
        host.send(refusal)
    except Exception:
        host.send(FormatBug(traceback.format_exc()))


def end_before_host(host_pid: int) -> None:
    """Have Linux kill this process with its host, and first when memory runs out.

    Elsewhere only the closed pipe ends it, which has to wait for a decoder that holds the GIL.
    """
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, int(signal.SIGKILL))
        if os.getppid() != host_pid:
            os._exit(0)
        with suppress(OSError):
            Path("/proc/self/oom_score_adj").write_text("1000")


def main(host_pid: str, *to_import: str) -> None:
    end_before_host(int(host_pid))
    faulthandler.enable()
    host = Host()
    for name in to_import:
        resolve_name(name)
    while isinstance(job := host.inbox.get(), Job | PictureJob | Models):
        if isinstance(job, Models):
            resolve_name("shared.formats.picture_text.networks:load")(job)
        else:
            run(job, host)
        del job


if __name__ == "__main__":
    main(*sys.argv[1:])
