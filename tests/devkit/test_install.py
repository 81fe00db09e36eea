"""The command works away from the checkout, once installed."""

import os
import signal
import site
import subprocess
import sys
import venv

import psutil
import pytest

from airlock_cli.commands.options import DEFAULT_USER
from devkit.cards import sample_photo
from tests.support import CHECKOUT
from tests.support.stack import airlock, run_dev
from tests.support.users import User, body, download
from tests.support.waiting import wait_for

OFFLINE = ["--quiet", "--no-deps", "--no-index", "--no-build-isolation", "--disable-pip-version-check"]


@pytest.fixture
def install(tmp_path):
    """Installs in a new environment that borrows this one's libraries, but not its link to the checkout."""
    folder = tmp_path / "environment"
    venv.create(folder, symlinks=True)
    [packages] = folder.glob("lib/*/site-packages")
    (packages / "libraries.pth").write_text("\n".join(site.getsitepackages()))

    def run(source):
        command = [folder / "bin/python", "-m", "pip", "install", "--ignore-installed", *OFFLINE, source]
        subprocess.run(command, check=True, cwd=tmp_path)
        assert all(
            (packages / name).exists()
            for name in ("function_app.py", "host.json", "devkit/static", "airlock_client")
        )
        return [str(folder / "bin/airlock")]

    return run


def test_from_a_wheel_the_stack_runs_its_demo_restarts_and_outlives_a_child(install, tmp_path):
    subprocess.run([sys.executable, "-m", "pip", "wheel", *OFFLINE, "-w", tmp_path, CHECKOUT], check=True)
    installed = {"command": install(*tmp_path.glob("*.whl")), "cwd": tmp_path}
    # A user's own project may well have a package of this name.
    (tmp_path / "shared").mkdir()
    (tmp_path / "shared/__init__.py").write_text("raise ImportError('not the app')")

    with run_dev(tmp_path, "--demo", **installed) as dev:
        wait_for(lambda: "Airlock is ready" in dev.output(), "the demo", 90)
        output, user = dev.output(), User(dev, DEFAULT_USER)
        for expected in ("photo.jpg: approved", "card.png: rejected", "no classifier", "upload.changed"):
            assert expected in output
        assert not any(secret in output for secret in ("sig=", "eyJ", dev.settings["AUTH_JWT_SECRET"]))
        assert dev.web_url in output
        assert b"Nothing shared yet" in download(f"{dev.web_url}/app.js")
        sample = download(f"{dev.settings['DOC_CONVERT_BASE_URL']}/sample.md")
        assert sample == (CHECKOUT / "examples/field-notes.md").read_bytes()
        assert dev.stop(signal.SIGINT) == 0
        assert not any(map(psutil.pid_exists, dev.pids.values()))
        assert not (dev.data / "stack.json").exists()

    with run_dev(tmp_path, **installed) as dev:
        # With the token from before the restart.
        user.app = dev
        [photo] = body(user.get("/uploads", status="approved"))["items"]
        os.kill(dev.pids["host"], signal.SIGKILL)
        wait_for(lambda: "The host stopped with signal 9" in dev.output())
        assert download(photo["file"]["url"])[-1000:] == sample_photo(1)[-1000:]
        assert dev.stop(signal.SIGTERM) == 0
        assert "Traceback" not in dev.output()


def test_the_client_runs_from_a_git_url(install, stack, tmp_path):
    if not (CHECKOUT / ".git").exists():
        pytest.skip("Needs a git clone, not an archive")
    (tmp_path / "photo.jpg").write_bytes(sample_photo(13, (320, 240)))
    command = install(f"git+{CHECKOUT.as_uri()}")
    result = airlock("upload", "photo.jpg", "--data", stack.data, command=command, cwd=tmp_path)
    assert (result.returncode, "photo.jpg: approved" in result.stdout) == (0, True), result.stderr
