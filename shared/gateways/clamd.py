"""ClamAV's daemon, through its INSTREAM command."""

import socket
import struct
from collections.abc import Iterable
from contextlib import suppress
from urllib.parse import urlsplit

from shared import logs
from shared.errors import InputRefused, Unavailable

CONNECT_SECONDS = 10
# clamd's own limit on a scan is 120 s by default, and a request may wait its turn before that.
ANSWER_SECONDS = 180
_LONGEST_ANSWER = 1024


class Clamd:
    def __init__(self, address: str) -> None:
        parts = urlsplit(f"//{address}")
        self._address = (parts.hostname, parts.port or 3310)

    def scan(self, chunks: Iterable[bytes]) -> str | None:
        """Return the name of the signature that matched, or None if the bytes are clean.

        Raise `InputRefused` if they are more than the scanner takes, and `Unavailable` for any other answer.
        """
        try:
            answer, is_all_sent = self._ask(chunks)
        except OSError as error:
            raise _unavailable(type(error).__name__) from None
        if answer.startswith("stream: ") and answer.endswith(" FOUND\0"):
            return answer.removeprefix("stream: ").removesuffix(" FOUND\0")
        if answer == "stream: OK\0" and is_all_sent:
            return None
        if answer.startswith("INSTREAM size limit exceeded"):
            raise InputRefused
        raise _unavailable("an error or an incomplete answer")

    def _ask(self, chunks: Iterable[bytes]) -> tuple[str, bool]:
        with socket.create_connection(self._address, CONNECT_SECONDS) as connection:
            connection.settimeout(ANSWER_SECONDS)
            is_all_sent, answer = False, b""
            # At its size limit clamd answers and hangs up, and that answer can still be read.
            with suppress(ConnectionError):
                connection.sendall(b"zINSTREAM\0")
                for chunk in filter(None, chunks):
                    connection.sendall(struct.pack("!I", len(chunk)) + chunk)
                connection.sendall(struct.pack("!I", 0))
                is_all_sent = True
            while b"\0" not in answer and (piece := connection.recv(_LONGEST_ANSWER - len(answer))):
                answer += piece
        # Only the first answer counts, whether or not another has arrived in the same packet.
        first, end, _ = answer.partition(b"\0")
        return (first + end).decode(errors="replace"), is_all_sent


def _unavailable(cause: str) -> Unavailable:
    logs.warning("clamd.failed", status=cause)
    return Unavailable("ClamAV", cause)
