"""A host with one guard broken: `python -m chaos.broken_host GUARD PORT`."""

import sys

from chaos.guards import GUARDS
from devkit.host.__main__ import serve

if __name__ == "__main__":
    with GUARDS[sys.argv[1]].broken():
        serve(int(sys.argv[2]), cors=())
