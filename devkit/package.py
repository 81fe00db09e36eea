"""Builds the zip that is deployed: the app, with its locked dependencies for Azure's Python and platform.

It needs only Python 3.13 and pip, on any system. Run it as `python3.13 -m devkit.package`.
"""

import argparse
import compileall
import hashlib
import json
import os
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path
from py_compile import PycInvalidationMode
from tempfile import TemporaryDirectory

CHECKOUT = Path(__file__).resolve().parents[1]
LOCK_FILE = CHECKOUT / "requirements.lock"
BUILD_FOLDER = CHECKOUT / "dist"
DEFAULT_ZIP = BUILD_FOLDER / "airlock.zip"
APP_FILES = ("function_app.py", "host.json", "requirements.txt", "LICENSE")
# An operator may add `fonts`, for the text in drawings.
APP_FOLDERS = ("shared", "fonts")
# The Functions worker puts this folder on the path.
DEPENDENCIES = Path(".python_packages/lib/site-packages")
FOLDER_ON_AZURE = "/home/site/wwwroot"

PYTHON = (3, 13)
# No wheel may need a newer glibc than this one of 2018, which is older than any image of Azure's.
GLIBC_MINOR = 28
_WHEELS_FOR_AZURE = [
    "--only-binary=:all:",
    "--platform=manylinux2014_x86_64",
    *(f"--platform=manylinux_2_{minor}_x86_64" for minor in range(GLIBC_MINOR, 4, -1)),
]
_UNUSED = (
    # The dependencies' commands, which name this machine's Python.
    "bin",
    # It is for Python 2, and would not compile.
    "olefile/olefile2.py",
    # A second copy of the runtime, for programs in C, and tools that prepare models.
    *("onnxruntime/capi/libonnxruntime.so*", "onnxruntime/transformers", "onnxruntime/quantization"),
    # Only two of RapidOCR's models are used, and none of the code for which it needs OpenCV and Shapely.
    *("rapidocr/inference_engine", "rapidocr/models/*_cls_*", "cv2", "opencv*", "shapely*"),
)
_LOCK_HEADING = "# The wheels that are deployed. `make lock` writes this file from requirements.txt.\n"


def build(target: Path) -> str:
    """Write the package, and return a line that gives its size."""
    dependencies = _zipped_dependencies()
    target.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=target.parent) as temporary:
        app, draft = Path(temporary, "app"), Path(temporary, "draft.zip")
        copy_app(CHECKOUT, app)
        shutil.copy(dependencies, draft)
        _compile_and_add(app, draft)
        draft.replace(target)
    with zipfile.ZipFile(target) as archive:
        sizes = [member.file_size for member in archive.infolist()]
    return (
        f"{target} has {target.stat().st_size / 1e6:.0f} MB, "
        f"and unpacks to {sum(sizes) / 1e6:.0f} MB in {len(sizes):,} files."
    )


def copy_app(checkout: Path, target: Path) -> None:
    """Copy what the package holds besides its dependencies."""
    for name in APP_FOLDERS:
        if (checkout / name).is_dir():
            shutil.copytree(
                checkout / name, target / name, ignore=shutil.ignore_patterns("__pycache__", ".*")
            )
    for name in APP_FILES:
        shutil.copy(checkout / name, target)


def lock() -> str:
    """Pin the newest wheels that requirements.txt allows, each by its hash."""
    if sys.platform != "linux":
        sys.exit("Write the lock file on Linux, because pip follows the dependencies of the system it is on.")
    options = ["--dry-run", "--ignore-installed", "--report=-"]
    wheels = json.loads(_pip_install(CHECKOUT / "requirements.txt", *options))["install"]
    pins = sorted(
        f"{re.sub('[_.]', '-', wheel['metadata']['name'].lower())}=={wheel['metadata']['version']}"
        f" --hash=sha256:{wheel['download_info']['archive_info']['hashes']['sha256']}\n"
        for wheel in wheels
    )
    LOCK_FILE.write_text(_LOCK_HEADING + "".join(pins), encoding="utf-8")
    return f"{LOCK_FILE.name} pins {len(pins)} wheels."


def _zipped_dependencies() -> Path:
    """Return a zip of the locked wheels. It takes a minute to make, so it is kept until its inputs change."""
    inputs = hashlib.sha256(LOCK_FILE.read_bytes() + Path(__file__).read_bytes())
    kept = BUILD_FOLDER / f"dependencies-{inputs.hexdigest()[:16]}.zip"
    if kept.exists():
        return kept
    BUILD_FOLDER.mkdir(exist_ok=True)
    with TemporaryDirectory(dir=BUILD_FOLDER) as temporary:
        app, draft = Path(temporary, "app"), Path(temporary, "draft.zip")
        options = ["--require-hashes", "--no-deps", "--no-compile", f"--target={app / DEPENDENCIES}"]
        _pip_install(LOCK_FILE, *options)
        for unused in [path for pattern in _UNUSED for path in (app / DEPENDENCIES).glob(pattern)]:
            (shutil.rmtree if unused.is_dir() else Path.unlink)(unused)
        _compile_and_add(app, draft)
        for outdated in set(BUILD_FOLDER.glob("dependencies-*.zip")) - {kept}:
            outdated.unlink(missing_ok=True)
        return draft.replace(kept)


def _compile_and_add(folder: Path, target: Path) -> None:
    """Add a folder's files to a zip, with their bytecode.

    The app's folder on Azure is read-only, so every process would otherwise compile all that it imports.
    Unpacking changes the files' times, so the bytecode is marked as needing no comparison with its source.
    """
    if not compileall.compile_dir(
        folder,
        quiet=1,
        stripdir=str(folder),
        prependdir=FOLDER_ON_AZURE,
        invalidation_mode=PycInvalidationMode.UNCHECKED_HASH,
    ):
        sys.exit("No package was built, because a file does not compile.")
    with zipfile.ZipFile(target, "a", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
        for path in sorted(filter(Path.is_file, folder.rglob("*"))):
            archive.write(path, path.relative_to(folder))


def _pip_install(requirements: Path, *options: str) -> bytes:
    command = [sys.executable, "-m", "pip", "install", "--quiet", "--requirement", str(requirements)]
    quiet = {"PIP_DISABLE_PIP_VERSION_CHECK": "1", "PIP_ROOT_USER_ACTION": "ignore"}
    done = subprocess.run(
        [*command, *_WHEELS_FOR_AZURE, *options], env=os.environ | quiet, stdout=subprocess.PIPE, check=False
    )
    if done.returncode:
        sys.exit(f"pip could not get the wheels of {requirements.name}. Its message is above.")
    return done.stdout


def main() -> None:
    parser = argparse.ArgumentParser(prog="python3.13 -m devkit.package", description=__doc__)
    parser.add_argument("zip", nargs="?", type=Path, default=DEFAULT_ZIP, help="where to write it")
    parser.add_argument("--lock", action="store_true", help="write requirements.lock, and build nothing")
    arguments = parser.parse_args()
    if sys.version_info[:2] != PYTHON:
        sys.exit("Run this with Python 3.13. Azure runs that version, and the package holds its bytecode.")
    print(lock() if arguments.lock else build(arguments.zip))


if __name__ == "__main__":
    main()
