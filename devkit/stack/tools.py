"""Finds Azurite and Centrifugo, and installs them in the cache if need be.

`make dev` runs this while pip is still at work, when the only libraries there are filelock and httpx.
"""

import hashlib
import io
import os
import platform
import shutil
import subprocess
import sys
import tarfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import httpx

from devkit.errors import CommandError
from devkit.stack.cache import install_once, tool_folder
from devkit.stack.progress import run_installer
from devkit.terminal import interrupt_on_stop_signal

AZURITE_VERSION = "3.37.0"
OLDEST_NODE = 20
CENTRIFUGO_VERSION = "6.9.1"
CENTRIFUGO_RELEASE = f"https://github.com/centrifugal/centrifugo/releases/download/v{CENTRIFUGO_VERSION}"


def azurite_command() -> list[str]:
    node, npm = shutil.which("node"), shutil.which("npm")
    if not (node and npm) or _major_version(node) < OLDEST_NODE:
        raise CommandError(f"Azurite needs Node.js {OLDEST_NODE} or later, with npm: see https://nodejs.org")

    def install(folder: Path) -> None:
        flags = ["--ignore-scripts", "--no-audit", "--no-fund", "--loglevel=http"]
        command = [npm, "install", "--prefix", str(folder), *flags, f"azurite@{AZURITE_VERSION}"]
        run_installer("Azurite", command, folder)

    folder = install_once("Azurite", AZURITE_VERSION, install)
    # Azurite makes much short-lived garbage, and collects it less often with this much room for it.
    options = ["--max-semi-space-size=64", "--require", str(Path(__file__).with_name("no_telemetry.cjs"))]
    return [node, *options, str(folder / "node_modules/azurite/dist/src/azurite.js")]


def centrifugo_command() -> list[str]:
    if found := shutil.which("centrifugo"):
        return [found]
    return [str(install_once("Centrifugo", CENTRIFUGO_VERSION, _install_centrifugo) / "centrifugo")]


def has_centrifugo() -> bool:
    return bool(shutil.which("centrifugo")) or tool_folder("Centrifugo", CENTRIFUGO_VERSION).exists()


@contextmanager
def installing_centrifugo(watch: Callable[[int], None]) -> Iterator[Callable[[], bool]]:
    """Install Centrifugo in the background if it is missing. Give a function that says whether that goes on.

    The installer prints its own progress, and the cause of a failure. `watch` is given its process id.
    """
    if has_centrifugo():
        yield lambda: False
        return
    command = [sys.executable, "-P", "-m", __name__, "centrifugo"]
    with subprocess.Popen(command, stdin=subprocess.DEVNULL) as installer:
        try:
            watch(installer.pid)
            yield lambda: installer.poll() is None
        finally:
            installer.terminate()


def download_centrifugo(folder: Path, release_url: str = CENTRIFUGO_RELEASE) -> None:
    """Unpacks the official binary, once its archive matches the checksum published with it."""
    machine = platform.machine().lower()
    architecture = {"x86_64": "amd64", "aarch64": "arm64"}.get(machine, machine)
    stem = f"centrifugo_{CENTRIFUGO_VERSION}"
    name = f"{stem}_{platform.system().lower()}_{architecture}.tar.gz"
    try:
        checksums, archive = (
            httpx.get(f"{release_url}/{file}", follow_redirects=True, timeout=30).raise_for_status().content
            for file in (f"{stem}_checksums.txt", name)
        )
    except httpx.HTTPError as error:
        raise CommandError(f"{name} could not be downloaded ({type(error).__name__})") from None
    if [hashlib.sha256(archive).hexdigest(), name] not in map(str.split, checksums.decode().splitlines()):
        raise CommandError(f"{name} does not match its published checksum")
    with tarfile.open(fileobj=io.BytesIO(archive)) as unpacked:
        unpacked.extract("centrifugo", folder, filter="data")


def _install_centrifugo(folder: Path) -> None:
    problems = []
    for install in (_build_centrifugo, download_centrifugo):
        try:
            return install(folder)
        except CommandError as error:
            problems.append(str(error))
    raise CommandError(
        f"Centrifugo is missing: {'; '.join(problems)}. "
        f"Put its version {CENTRIFUGO_VERSION} on PATH (https://centrifugal.dev), or install Go 1.26."
    )


def _build_centrifugo(folder: Path) -> None:
    if not (go := shutil.which("go")):
        raise CommandError("there is no Go to build it with")
    module = f"github.com/centrifugal/centrifugo/v6@v{CENTRIFUGO_VERSION}"
    environment = os.environ | {"GOBIN": str(folder), "CGO_ENABLED": "0"}
    # The first verdict does not wait for this build, so the build must not slow what it does wait for.
    run_installer("Centrifugo", [go, "install", "-v", module], folder, environment, low_priority=True)


def _major_version(node: str) -> int:
    version = subprocess.run([node, "--version"], capture_output=True, text=True).stdout
    major = version.removeprefix("v").partition(".")[0]
    return int(major) if major.isdigit() else 0


def main(names: Sequence[str]) -> None:
    """Install the named tools. The stack can run without Centrifugo, so its absence is only a warning."""
    if "azurite" in names:
        azurite_command()
    if "centrifugo" in names:
        try:
            centrifugo_command()
        except CommandError as problem:
            print(problem, file=sys.stderr)


if __name__ == "__main__":
    interrupt_on_stop_signal()
    try:
        main(sys.argv[1:] or ["azurite", "centrifugo"])
    except CommandError as error:
        sys.exit(str(error))
    except KeyboardInterrupt:
        sys.exit(130)
