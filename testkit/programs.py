"""The optional programs that tests run. If one is absent or too old, its tests skip with the remedy."""

import re
import shutil
import subprocess
from functools import cache
from pathlib import Path

import pytest

_DEBIAN_PACKAGES = {
    "clamd": "clamav-daemon",
    "curl": "curl",
    "espeak-ng": "espeak-ng",
    "exiftool": "libimage-exiftool-perl",
    "ffmpeg": "ffmpeg",
    "ffprobe": "ffmpeg",
    "jq": "jq",
    "nginx": "nginx-light",
    "pandoc": "pandoc",
    "soffice": "libreoffice-writer-nogui libreoffice-calc-nogui libreoffice-impress-nogui",
    "zip": "zip",
}
# The option that prints a program's version, and the first version that has all that the tests ask of it.
_OLDEST = {
    "clamd": ("--version", "0.103"),
    "ffmpeg": ("-version", "5.1"),
    "ffprobe": ("-version", "5.1"),
    "nginx": ("-v", "1.19.5"),
    "pandoc": ("--version", "2.17"),
    "soffice": ("--version", "7.4"),
}
# Those of Writer, Calc and Impress, which Linux distributions install one by one.
_OFFICE_LIBRARIES = {"libswlo.so", "libsclo.so", "libsdlo.so"}


def program(name: str) -> str:
    """Return the program's path, or skip the test."""
    # Debian keeps servers in a folder that is only on root's PATH.
    found = shutil.which(name) or shutil.which(name, path="/usr/sbin")
    if need := _shortfall(name, found) if found else name:
        pytest.skip(f"Needs {need}: `apt-get install {_DEBIAN_PACKAGES[name]}` on Debian 12 or later")
    return found


@cache
def _shortfall(name: str, path: str) -> str | None:
    """Return what is needed in place of this copy of the program, unless it will do."""
    if name in _OLDEST:
        option, oldest = _OLDEST[name]
        # A build from a project's latest source names no version.
        version = version_of(path, option)
        if version and version < _version_in(oldest):
            return f"{name} {oldest} or later"
    if name == "soffice":
        beside = {each.name for each in Path(path).resolve().parent.iterdir()}
        if "soffice.bin" in beside and not beside >= _OFFICE_LIBRARIES:
            return "LibreOffice with Writer, Calc and Impress"
    return None


def version_of(path: str, option: str) -> tuple[int, ...]:
    done = subprocess.run([path, option], capture_output=True, text=True)
    return _version_in((done.stdout or done.stderr).partition("\n")[0])


def _version_in(text: str) -> tuple[int, ...]:
    found = re.search(r"\d+(\.\d+)+", text)
    return tuple(map(int, found[0].split("."))) if found else ()


def chinese_font() -> str:
    """Return the path of a font for Chinese and Japanese, or skip the test."""
    path = Path("/usr/share/fonts/truetype/wqy/wqy-microhei.ttc")
    return str(path) if path.exists() else pytest.skip("Needs a font: `apt-get install fonts-wqy-microhei`")
