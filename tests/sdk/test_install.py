"""The client works away from the checkout, with only the libraries that it names."""

import subprocess
import sys
import venv
from importlib import metadata

import pytest
from packaging.requirements import Requirement

from tests.support import CHECKOUT
from tests.support.users import photo

PIP = [sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check"]
OFFLINE = ["--no-deps", "--no-index", "--no-build-isolation"]
PROGRAM = """
from airlock_client import Backend
print(Backend.from_environment().as_user("ada").upload("photo.jpg")["status"])
"""


def needed_by(distribution):
    for requirement in map(Requirement, distribution.requires or ()):
        if requirement.marker is None or requirement.marker.evaluate({"extra": ""}):
            yield (library := metadata.distribution(requirement.name))
            yield from needed_by(library)


def built_package(folder):
    """The wheel is built from the source archive, which shows that both are whole."""
    build = [sys.executable, "-m", "hatchling", "build", "-t", "sdist", "-d", folder]
    subprocess.run(build, check=True, cwd=CHECKOUT / "sdk")
    return next(folder.glob("*.tar.gz"))


def git_url(_):
    if not (CHECKOUT / ".git").exists():
        pytest.skip("Needs a git clone, not an archive")
    return f"git+{CHECKOUT.as_uri()}#subdirectory=sdk"


@pytest.mark.parametrize("source", [built_package, git_url])
def test_it_installs_by_itself_and_uploads_a_file(source, environment, tmp_path):
    venv.create(tmp_path / "environment", symlinks=True)
    [packages] = tmp_path.glob("environment/lib/*/site-packages")
    subprocess.run([*PIP, "install", *OFFLINE, "--target", packages, source(tmp_path)], check=True)
    [installed] = metadata.distributions(path=[str(packages)])
    libraries = {each.name: each for each in needed_by(installed)}
    for library in libraries.values():
        for name in {file.parts[0] for file in library.files} - {"..", "__pycache__"}:
            (packages / name).symlink_to(library.locate_file(name))
    assert len(libraries) <= 10 and (packages / "airlock_client/py.typed").exists()

    (tmp_path / "photo.jpg").write_bytes(photo(3))
    python = [tmp_path / "environment/bin/python", "-I", "-c", PROGRAM]
    result = subprocess.run(python, env=environment, cwd=tmp_path, capture_output=True, text=True)
    assert result.stdout == "approved\n", result.stderr
