"""A real clamd on a loopback port, which knows only signatures of our own."""

import os

from devkit.serving import LOOPBACK, free_ports
from devkit.stack.process import Child
from testkit.programs import program

MARKED = b"A harmless sentence that the tests of Airlock call malware."
SIGNATURE = "Airlock.Test.UNOFFICIAL"


class ClamdServer(Child):
    """`options` are lines of clamd.conf."""

    def __init__(self, folder, *options, marked=MARKED):
        (port,) = free_ports(1)
        self.address = f"{LOOPBACK}:{port}"
        (folder / "ours.ndb").write_text(f"Airlock.Test:0:*:{marked.hex()}\n")
        lines = ["Foreground yes", f"TCPAddr {LOOPBACK}", f"TCPSocket {port}", f"DatabaseDirectory {folder}"]
        (folder / "clamd.conf").write_text("\n".join([*lines, *options, ""]))
        command = [program("clamd"), "--config-file", folder / "clamd.conf"]
        super().__init__("clamd", command, os.environ, [port], folder / "clamd.log")
