"""`python -m shared.formats.sandbox ROLE PREPARATION`, where the role is `template` or `child`.

The preparation names a function that loads what the jobs need. Its arguments are the host's first message.
"""

import faulthandler
import sys
from pkgutil import resolve_name


def main(role: str, preparation: str) -> None:
    faulthandler.enable()
    modules = {"template": "forking", "child": "serving"}
    resolve_name(f"{__package__}.{modules[role]}:main")(resolve_name(preparation))


if __name__ == "__main__":
    main(*sys.argv[1:])
