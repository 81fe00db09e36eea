"""What a child gives up before it is sent its job: most system calls (seccomp), and most files (Landlock)."""

import ctypes
import errno
import mimetypes
import os
import sys
import sysconfig
import threading
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

from landlockpy import AccessFS, Ruleset, Scope
from seccompy import Action, ArgCmp, CmpOp, Filter, supported

from shared.formats.sandbox.messages import Confinement
from shared.formats.svg.fonts import FOLDERS as FONT_FOLDERS

# Any other call fails as if the kernel lacked it, which libraries are written to expect.
_ALLOWED_CALLS = (
    # Files. There is no call that makes a link, renames, or changes a mode or an owner.
    "read write readv writev pread64 pwrite64 lseek close dup dup2 dup3 ftruncate fsync fadvise64 "
    "stat fstat lstat newfstatat statx statfs fstatfs access faccessat faccessat2 readlink readlinkat "
    "getdents64 getcwd mkdir mkdirat rmdir unlink unlinkat "
    # Memory and threads.
    "brk mmap munmap mremap mprotect madvise futex membarrier set_robust_list rseq exit exit_group "
    "sched_yield sched_getaffinity sched_get_priority_min sched_get_priority_max getcpu "
    # Its own handling of signals. It can send none.
    "rt_sigaction rt_sigprocmask rt_sigreturn sigaltstack restart_syscall "
    # Time, and what it may know about itself.
    "clock_gettime clock_getres clock_nanosleep nanosleep gettimeofday time times getrusage "
    "poll ppoll select pselect6 getrandom getpid gettid getppid getuid geteuid getgid getegid uname sysinfo"
)
_CLONE_THREAD = 0x10000
# F_DUPFD, F_GETFD, F_SETFD, F_GETFL, F_SETFL and F_DUPFD_CLOEXEC. F_SETOWN would signal another process.
_FCNTL_COMMANDS = (0, 1, 2, 3, 4, 1030)

_LIBRARY_FOLDERS = ("/lib", "/lib64", "/usr/lib", "/usr/lib64", "/usr/local/lib", "/etc/ld.so.cache")
# Besides those of drawings, these are where PDFium looks.
_MORE_FONT_FOLDERS = ("/usr/local/share/fonts", "/usr/share/X11/fonts")
_FACTS_ABOUT_THE_SYSTEM = (
    *("/dev/null", "/dev/urandom", "/proc/cpuinfo", "/sys/devices/system/cpu"),
    *("/etc/localtime", "/usr/share/zoneinfo", *mimetypes.knownfiles),
)
_READ_FOLDER = AccessFS.READ_FILE | AccessFS.READ_DIR
_WRITE_FOLDER = (
    _READ_FOLDER
    | (AccessFS.WRITE_FILE | AccessFS.TRUNCATE)
    | (AccessFS.MAKE_REG | AccessFS.MAKE_DIR | AccessFS.REMOVE_FILE | AccessFS.REMOVE_DIR)
)

_CAPABILITY_VERSION_3, _CAP_DAC_READ_SEARCH = 0x20080522, 1 << 2
_PACKAGE = Path(__file__).parents[2]
_libc = ctypes.CDLL(None)


class Confiner:
    """Finds out what this kernel offers, by trying each mechanism in a process that is then thrown away.

    A mechanism that has worked there must work for every child, or that child gets no file.
    """

    def __init__(self) -> None:
        self._readable = {
            path: _READ_FOLDER if path.is_dir() else AccessFS.READ_FILE
            for path in {path.resolve() for path in _readable_paths() if os.access(path, os.R_OK)}
        }
        self._filter: Filter | None = None
        with suppress(OSError):  # The library does not know this processor.
            self._filter = _system_call_filter()
        # Each library looks for libc on its first use, with a program that no child should have to start.
        for first_use in (Ruleset, supported):
            with suppress(OSError):
                first_use()
        trials = {Confinement.SECCOMP: self._try_seccomp, Confinement.LANDLOCK: self._try_landlock}
        self.in_force = Confinement(sum(each.value for each, trial in trials.items() if _succeeds(trial)))

    def confine(self, file: Path | None, folder: Path | None) -> None:
        """Confine this thread and all that it starts, for good. It may read the file and use the folder."""
        _drop_capabilities()
        if Confinement.LANDLOCK in self.in_force:
            self._restrict_files(file, folder)
        if Confinement.SECCOMP in self.in_force:
            self._restrict_calls()

    def _restrict_files(self, file: Path | None = None, folder: Path | None = None) -> None:
        with Ruleset(scoped=Scope.SIGNAL | Scope.ABSTRACT_UNIX_SOCKET) as rules:
            for path, access in self._readable.items():
                with suppress(FileNotFoundError):
                    rules.allow_path(path, access)
            if file:
                rules.allow_path(file, AccessFS.READ_FILE)
            if folder:
                rules.allow_path(folder, _WRITE_FOLDER)
            rules.restrict()

    def _restrict_calls(self) -> None:
        assert self._filter
        self._filter.load()

    def _try_landlock(self) -> None:
        self._restrict_files()
        # On some file systems a rule has no effect, and everything is refused.
        for code in (__file__, os.__file__, sys.modules[Ruleset.__module__].__file__):
            Path(str(code)).open("rb").close()

    def _try_seccomp(self) -> None:
        self._restrict_calls()
        threading.Thread(target=int).start()


def _succeeds(trial: Callable[[], None]) -> bool:
    if not (pid := os.fork()):
        try:
            trial()
            os._exit(0)
        finally:
            os._exit(1)
    return os.waitpid(pid, 0)[1] == 0


def _system_call_filter() -> Filter:
    calls = Filter(Action.ERRNO | errno.ENOSYS)
    for name in _ALLOWED_CALLS.split():
        with suppress(ValueError):  # ARM lacks the older calls.
            calls.allow(name)
    for name, flags in (("open", 1), ("openat", 2)):
        with suppress(ValueError):
            # Before Linux 6.2, Landlock would let this empty a file that may only be read.
            for mode in (os.O_RDONLY, os.O_ACCMODE):
                empties = ArgCmp(flags, CmpOp.MASKED_EQ, mode | os.O_TRUNC, os.O_ACCMODE | os.O_TRUNC)
                calls.errno(name, errno.EACCES, args=[empties])
            calls.allow(name)
    calls.allow("clone", args=[ArgCmp(0, CmpOp.MASKED_EQ, _CLONE_THREAD, _CLONE_THREAD)])
    for command in _FCNTL_COMMANDS:
        calls.allow("fcntl", args={1: command})
    calls.allow("prlimit64", args={0: 0, 2: 0})  # Only to read its own limits.
    calls.errno("ioctl", errno.ENOTTY)
    # The OpenMP of conda's numpy aborts unless this seems to succeed. With the error 0, it does nothing.
    calls.errno("sched_setaffinity", 0)
    # It is compiled on first use, and kept.
    assert calls.program
    return calls


def _readable_paths() -> Iterator[Path]:
    """Yield code, fonts and a few public facts. The app's own folder can hold secrets, so it is left out."""
    yield from (_PACKAGE, Path(sysconfig.get_path("stdlib")), Path(sys.base_prefix, "lib"))
    for folder in map(Path, sys.path):
        if folder != _PACKAGE.parent and any(folder.glob("*.dist-info")):
            yield folder
    yield from filter(Path.is_absolute, map(Path, os.environ.get("LD_LIBRARY_PATH", "").split(os.pathsep)))
    yield from map(Path, (*_LIBRARY_FOLDERS, *FONT_FOLDERS, *_MORE_FONT_FOLDERS, *_FACTS_ABOUT_THE_SYSTEM))


def _drop_capabilities() -> None:
    """Give up root's powers, if the app has them, but for that to read code which belongs to another user."""
    header, sets = (ctypes.c_uint32 * 2)(_CAPABILITY_VERSION_3, 0), (ctypes.c_uint32 * 6)()
    _libc.capget(header, sets)
    effective, permitted = (each & _CAP_DAC_READ_SEARCH for each in sets[:2])
    _libc.capset(header, (ctypes.c_uint32 * 6)(effective, permitted))
