"""Runs the examples that are marked `tested`, as they are printed, on one stack that `make dev` starts.

`az` and `azd` are stand-ins. They check the names of variables against the template, and answer with the
local stack's values. So these tests show nothing about Azure itself.
"""

import json
import re
import shlex
import subprocess
import sys
from dataclasses import dataclass, field
from pathlib import Path

import pytest

from devkit.stack.process import end_with_parent
from devkit.stack.state import StackInfo
from testkit.programs import program
from tests.manual.pages import DOCS, PAGES, examples_on, name_of
from tests.support import CHECKOUT
from tests.support.stack import OFF_UNLESS_ENABLED, clean_environment
from tests.support.waiting import has_ended, wait_for

BIN = Path(sys.executable).parent
# The tests' own set-up has made these.
MADE = [".venv/.bootstrapped", ".venv/.installed", "early-azurite", "early-centrifugo"]
# No example gives these work, and their polling would cost more than most examples do.
IDLE = {*OFF_UNLESS_ENABLED, "blob_arrived", "moderate_heavy", "deliver_webhook"} - {"sweep", "import_link"}


def marked_as_tested(page):
    return [example for example in examples_on(page) if example.mark == "tested"]


START, PREPARE, *_ = marked_as_tested(DOCS / "build/run-locally.md")


@dataclass
class Terminal:
    folder: Path
    environment: dict[str, str] = field(repr=False)

    def run(self, script):
        done = subprocess.run(
            ["bash", "-c", script],
            cwd=self.folder,
            env=self.environment,
            capture_output=True,
            text=True,
            timeout=180,
        )
        # The exit code would tell only of the last line, and `airlock upload` has one for a held file.
        assert done.stderr == "", script
        return done.stdout


def assert_shows(example, output):
    assert re.search(".*".join(map(re.escape, example.expected)), output, re.DOTALL), example.code + output


def stand_ins(info):
    """The shell scripts of `az` and `azd`."""
    options = re.findall(r"AIRLOCK_\w+", (CHECKOUT / "infra/main.parameters.json").read_text())
    outputs = re.findall(r"^output (\w+)", (CHECKOUT / "infra/main.bicep").read_text(), re.MULTILINE)
    local = {"AIRLOCK_URL": info.api_url, "AZURE_STORAGE_ACCOUNT_NAME": info.settings["AzureWebJobsStorage"]}
    answers = {f"env get-value {name}": local.get(name, "sample") for name in outputs}
    cases = [f"'{asked}') echo {shlex.quote(answer)};;" for asked, answer in answers.items()]
    cases += [f"'env set {name} '*) ;;" for name in options]
    cases += ["'auth login' | 'env new '* | up | provision) ;;", '*) echo "Unknown: azd $*" >&2;;']
    secret = shlex.quote(info.settings["AUTH_JWT_SECRET"])
    return {
        "azd": f'case "$*" in {" ".join(cases)} esac',
        "az": f'case "$*" in *"auth-jwt-secret --query value"*) echo {secret};; *) echo sample;; esac',
    }


@pytest.fixture(scope="module")
def dev(tmp_path_factory):
    """A folder that stands for a newcomer's checkout, while its stack is up."""
    folder = tmp_path_factory.mktemp("manual")
    data, screen = folder / ".airlock", folder / "screen"
    disabled = {f"AzureWebJobs.{name}.Disabled": "true" for name in IDLE}
    # No example has words in a picture, and looking for them would double the cost of each.
    disabled["READ_PICTURE_TEXT"] = "false"
    command = [*shlex.split(START.code, comments=True), f"BIN={BIN}", f"ARGS=--port 0 --data {data}"]
    with (
        screen.open("wb") as output,
        subprocess.Popen(
            [*command, *(f"--assume-old={name}" for name in MADE)],
            cwd=CHECKOUT,
            env=clean_environment() | {"MAKEFLAGS": ""} | disabled,
            stdout=output,
            stderr=output,
            preexec_fn=end_with_parent(),
        ) as make,
    ):
        try:
            wait_for(
                lambda: START.expected[-1] in screen.read_text() or make.poll() is not None, "make dev", 900
            )
            assert_shows(START, screen.read_text())
            pids = StackInfo.read(data).pids
            yield folder
        finally:
            make.terminate()
    wait_for(lambda: all(map(has_ended, pids.values())), "the stack to stop")


@pytest.fixture(scope="module")
def terminal(dev):
    """The terminal that the manual has its reader prepare."""
    program("jq"), program("curl")
    (tools := dev / ".venv/bin").mkdir(parents=True)
    # The tests' environment may be of a kind that has no such script.
    (tools / "activate").write_text(f'export PATH="{tools}:{BIN}:$PATH"')
    for name, script in stand_ins(StackInfo.read(dev / ".airlock")).items():
        (tools / name).write_text(f"#!/bin/sh\n{script}\n")
        (tools / name).chmod(0o755)
    *output, environment = Terminal(dev, clean_environment()).run(f"{PREPARE.code}jq -cn env").splitlines()
    assert_shows(PREPARE, "\n".join(output))
    return Terminal(dev, json.loads(environment))


@pytest.mark.parametrize("page", list(filter(marked_as_tested, PAGES)), ids=name_of)
def test_the_examples_print_what_the_page_says(page, terminal, monkeypatch, capsys):
    monkeypatch.chdir(terminal.folder)
    for name in ("AIRLOCK_URL", "AUTH_JWT_SECRET"):
        monkeypatch.setenv(name, terminal.environment[name])
    # A page's later Python examples use the names of its earlier ones.
    names = {}
    for example in marked_as_tested(page):
        if example.language == "python":
            exec(example.code, names)
            assert_shows(example, capsys.readouterr().out)
        elif example not in (START, PREPARE):
            assert_shows(example, terminal.run(example.code))
