"""What long-running commands share: their log, and the signal to stop."""

import logging
import re
import signal
import sys
import threading

_SECRET = re.compile(r"""((?:\bsig(?:=|%3D)|AccountKey=|Bearer ))[^\s&;"']+|\beyJ[\w-]+\.[\w-]+\.[\w-]*""")
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\u202a-\u202e\u2066-\u2069]")


def printable(text: str) -> str:
    """Text from a user or a server, less anything that a terminal would obey."""
    return _CONTROL.sub("\N{REPLACEMENT CHARACTER}", text)


def counted(number: int, noun: str) -> str:
    """Return a number with its noun, such as "1 file" or "1,200 files"."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def redacted(text: str) -> str:
    """Text less its signatures, keys and tokens, which an SDK's exception may quote."""
    return _SECRET.sub(r"\1REDACTED", text)


class _SafeFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return printable(redacted(super().format(record)))


def print_logs() -> None:
    handler = logging.StreamHandler(sys.stdout)
    handler.setFormatter(_SafeFormatter("%(asctime)s %(levelname)s %(message)s", "%H:%M:%S"))
    logging.basicConfig(level=logging.WARNING, handlers=[handler])
    for name in ("airlock", "airlock_cli", "devkit"):
        logging.getLogger(name).setLevel(logging.INFO)
    for name in ("azure", "urllib3"):
        logging.getLogger(name).setLevel(logging.ERROR)


def stop_signal() -> threading.Event:
    """An event that Ctrl-C, SIGTERM or a closed terminal sets."""
    stopping = threading.Event()
    for number in _stop_signals():
        signal.signal(number, lambda *_: stopping.set())
    return stopping


def interrupt_on_stop_signal() -> None:
    """Makes every signal to stop raise KeyboardInterrupt, so that what is half started is cleaned up."""
    for number in _stop_signals():
        signal.signal(number, signal.default_int_handler)


def _stop_signals() -> list[signal.Signals]:
    # Under nohup, SIGHUP is ignored and should stay so.
    hang_up = sys.platform != "win32" and signal.getsignal(signal.SIGHUP) != signal.SIG_IGN
    return [signal.SIGINT, signal.SIGTERM, *([signal.SIGHUP] if hang_up else [])]
