"""The optional programs that tests run. A test that needs an absent one is skipped, and told the remedy."""

import shutil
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


def program(name: str) -> str:
    """Return the program's path, or skip the test."""
    # Debian keeps servers in a folder that is only on root's PATH.
    found = shutil.which(name) or shutil.which(name, path="/usr/sbin")
    return found or pytest.skip(f"Needs {name}: `apt-get install {_DEBIAN_PACKAGES[name]}`")


def chinese_font() -> str:
    """Return the path of a font for Chinese and Japanese, or skip the test."""
    path = Path("/usr/share/fonts/truetype/wqy/wqy-microhei.ttc")
    return str(path) if path.exists() else pytest.skip("Needs a font: `apt-get install fonts-wqy-microhei`")
