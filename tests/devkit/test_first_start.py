"""The first start on a machine: installs report as they go, and the first verdict does not wait for push."""

import os
import shutil
import subprocess
import sys

import pytest

from devkit.stack import progress, tools
from devkit.stack.cache import tool_folder
from devkit.stack.state import Secrets, StackInfo
from tests.support import CHECKOUT
from tests.support.stack import run_dev
from tests.support.users import User, photo
from tests.support.waiting import wait_for


def test_the_sample_verdicts_come_while_centrifugo_is_built_and_push_follows(tmp_path, centrifugo, listen):
    # A cache with Azurite alone, and a `go` whose build ends, with the real Centrifugo, when it is told to.
    tools.azurite_command()
    azurite = tool_folder("Azurite", tools.AZURITE_VERSION)
    programs, finish = tmp_path / "bin", tmp_path / "finish"
    for folder in (programs, tmp_path / "airlock"):
        folder.mkdir()
    (tmp_path / "airlock" / azurite.name).symlink_to(azurite)
    for program in ("node", "npm", "ln"):
        (programs / program).symlink_to(shutil.which(program))
    os.mkfifo(finish)
    [real] = tools.centrifugo_command()
    (programs / "go").write_text(f'#!/bin/sh\nread word < "{finish}"\nln -s "{real}" "$GOBIN/centrifugo"\n')
    (programs / "go").chmod(0o755)

    with run_dev(tmp_path, "--demo", "--no-logs", XDG_CACHE_HOME=str(tmp_path), PATH=str(programs)) as dev:
        wait_for(lambda: "Airlock is ready" in dev.output(), "the demo", 90)
        screen, log = dev.output(), dev.data / "host.log"
        for expected in (
            "Centrifugo: installing",
            "photo.jpg: approved",
            "card.png: rejected",
            "clients poll",
        ):
            assert expected in screen
        assert str(log) in screen and '"event"' not in screen and "upload.changed" in log.read_text()
        assert "centrifugo" not in dev.pids

        finish.write_text("now\n")
        wait_for(lambda: "Push is on" in dev.output(), "push")
        assert "centrifugo" in StackInfo.read(dev.data).pids
        user = User(dev)
        events = listen(user)
        # The samples' events have failed, so the app leaves Centrifugo alone for a moment.
        wait_for(lambda: user.upload(photo()) and events.events, "the app to push again")
        events.hears(user.upload(photo()), status="approved")


def test_an_installer_reports_its_latest_line_and_a_failure_its_last_words(monkeypatch, tmp_path):
    reports, seen = [], tmp_path / "seen"

    def report(name, text):
        reports.append(f"{name}: {text}")
        if "second" in text:
            seen.touch()

    monkeypatch.setattr(progress, "FIRST_REPORT_SECONDS", 0.01)
    monkeypatch.setattr(progress, "_report", report)
    script = f"echo first; echo second; until [ -e '{seen}' ]; do sleep 0.01; done; echo no room >&2; exit 1"
    with pytest.raises(progress.InstallerError, match="`sh install` failed: first second no room"):
        progress.run_installer("Sample", ["sh", "-c", script])
    assert any(line.startswith("Sample: ") and line.endswith(" s, second") for line in reports)


@pytest.mark.parametrize(("module", "libraries"), [("progress", ""), ("tools", "filelock, httpx")])
def test_what_make_runs_beside_pip_needs_no_library_that_pip_has_yet_to_install(module, libraries):
    script = f"""if True:
        import sys{libraries and ", "}{libraries}
        before = set(sys.modules)
        import devkit.stack.{module}
        print(*{{name.partition(".")[0] for name in set(sys.modules) - before}} - sys.stdlib_module_names)"""
    assert subprocess.check_output([sys.executable, "-c", script], cwd=CHECKOUT).split() == [b"devkit"]


def test_secrets_from_an_earlier_release_are_kept_and_the_new_one_lasts(tmp_path):
    earlier = Secrets()
    (tmp_path / "secrets.json").write_text(earlier.model_dump_json(exclude={"webhook"}))
    kept = Secrets.kept_in(tmp_path)
    assert (kept.jwt, kept) == (earlier.jwt, Secrets.kept_in(tmp_path))
