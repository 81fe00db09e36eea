"""A template: a Linux process that loads the decoders or the models once, and forks a child for each job.

It never sees a file. So each child starts clean, and nothing that a file does to it reaches another file.
The template answers each of its host's requests with one number.
"""

import ctypes
import gc
import os
import signal
import traceback
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection
from multiprocessing.reduction import recv_handle
from pathlib import Path
from typing import NoReturn

from shared.formats.sandbox.confinement import Confiner
from shared.formats.sandbox.messages import Needs, Reap
from shared.formats.sandbox.serving import Host, serve

_PR_SET_PDEATHSIG = 1
_STANDARD_STREAMS = range(3)
_libc = ctypes.CDLL(None)


def main(prepare: Callable[..., object]) -> None:
    host = Connection(0)
    # The connection closes when the host ends, however it ends.
    with suppress(EOFError, ConnectionError):
        prepare(*host.recv())
        confiner = Confiner()
        _answer(host, confiner.in_force.value)
        while True:
            match host.recv():
                case Needs() as needs:
                    if needs.extractor:
                        with suppress(Exception):  # The child meets the same error, and reports it.
                            prepare(needs.extractor)
                    _answer(host, _fork(needs, [recv_handle(host) for _ in _STANDARD_STREAMS], confiner))
                case Reap(pid):
                    _answer(host, os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]))
    os._exit(0)


def _answer(host: Connection, number: int) -> None:
    host.send_bytes(b"%d" % number)


def _fork(needs: Needs, streams: list[int], confiner: Confiner) -> int:
    """Return the id of a new child, or 0 if the system has no room for one."""
    # A collection in the child would otherwise copy every page that holds an object.
    gc.freeze()
    template_pid, pid = os.getpid(), 0
    with suppress(OSError):
        if not (pid := os.fork()):
            _be_a_child(template_pid, needs, streams, confiner)
    for stream in streams:
        os.close(stream)
    return pid


def _be_a_child(template_pid: int, needs: Needs, streams: list[int], confiner: Confiner) -> NoReturn:
    try:
        # This also closes the template's connection to the host.
        for number, stream in zip(_STANDARD_STREAMS, streams, strict=True):
            os.dup2(stream, number)
            os.close(stream)
        # It ends with its template even in a decoder that holds the GIL, and first when memory runs out.
        _libc.prctl(_PR_SET_PDEATHSIG, int(signal.SIGKILL))
        if os.getppid() == template_pid:
            with suppress(OSError):
                Path("/proc/self/oom_score_adj").write_bytes(b"1000")
            # A fork has one thread, so this binds every thread that the child will have.
            confiner.confine(needs.file, needs.folder)
            serve(Host())
    except BaseException:
        traceback.print_exc()
    finally:
        os._exit(1)
