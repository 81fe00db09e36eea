"""What goes into a deployment. `tests/contract` runs the package itself."""

import re
import subprocess
import sys

import pytest
import yaml
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from pathspec import GitIgnoreSpec

from devkit import package
from devkit.host.worker import load_functions
from devkit.package import DEFAULT_ZIP, LOCK_FILE
from shared.formats.svg import fonts
from shared.resources import Container
from tests.deploy.arm import BLOBS_EXTENSION_KEY, Deployment
from tests.support import CHECKOUT

PATTERNS = [line for line in (CHECKOUT / ".funcignore").read_text().splitlines() if not line.startswith("#")]
# What a checkout gathers in use, some of it secret.
LITTER = [
    ".airlock/secrets.json",
    ".azure/forum/.env",
    ".env",
    ".venv/pyvenv.cfg",
    "airlock_env/pyvenv.cfg",
    "local.settings.json",
    "shared/api/__pycache__/app.cpython-311.pyc",
    "web/node_modules/.package-lock.json",
]


def azd_ignores(path):
    return GitIgnoreSpec.from_lines(PATTERNS).match_file(path)


def core_tools_ignores(path):
    """Core Tools takes each line as a prefix of the path, which must end at a word's edge."""
    prefixes = (
        re.escape(line.removeprefix("/")).replace(r"\*\*", ".+").replace(r"\*", "[^/]+") for line in PATTERNS
    )
    return re.match(rf"({'|'.join(prefixes)})\b", path) is not None


@pytest.fixture(scope="module")
def checkout():
    """The project's own files, whatever else lies in this copy of it."""
    listed = subprocess.run(["git", "ls-files", "-z"], cwd=CHECKOUT, capture_output=True, text=True)
    if listed.returncode:
        pytest.skip("Needs a Git checkout")
    return listed.stdout.split("\0")[:-1]


@pytest.mark.parametrize("ignores", [azd_ignores, core_tools_ignores])
def test_it_holds_only_what_runs(checkout, ignores):
    code = {path for path in checkout if path.startswith("shared/")}
    kept = {path for path in [*checkout, *LITTER] if not ignores(path)}
    assert kept == code | {"function_app.py", "host.json", "requirements.txt", "LICENSE"}
    assert not any(line.startswith("!") or line.endswith("/") for line in PATTERNS)


def test_the_lock_file_has_what_requirements_txt_asks_for():
    lines = [line for line in LOCK_FILE.read_text().splitlines() if not line.startswith("#")]
    pins = dict(re.fullmatch(r"([\w.-]+)==(\S+) --hash=sha256:[0-9a-f]{64}", line).groups() for line in lines)
    asked = [line for line in (CHECKOUT / "requirements.txt").read_text().splitlines() if line[:1].isalpha()]
    for requirement in map(Requirement, asked):
        version = pins.get(canonicalize_name(requirement.name))
        assert version and version in requirement.specifier, f"Run `make lock` for {requirement}"
    assert "azure-functions" in pins
    assert "azure-functions-runtime" not in pins, "It would pin the worker that Azure runs"


def test_azd_builds_the_package_and_deploys_it_as_it_is():
    service = yaml.safe_load((CHECKOUT / "azure.yaml").read_text())["services"]["api"]
    assert (service["language"], service["remoteBuild"]) == ("custom", False)
    assert CHECKOUT / service["dist"] == DEFAULT_ZIP
    assert all(
        hook["run"].endswith("3.13 -m devkit.package") for hook in service["hooks"]["prepackage"].values()
    )


def test_the_fonts_that_an_operator_adds_are_deployed_where_the_app_looks_for_them(tmp_path):
    [folder] = [each.relative_to(CHECKOUT) for each in fonts.FOLDERS if each.parent == CHECKOUT]
    for name in (*package.APP_FILES, "shared/settings.py", folder / "chinese.ttc"):
        (path := tmp_path / "checkout" / name).parent.mkdir(exist_ok=True)
        path.touch()
    package.copy_app(tmp_path / "checkout", tmp_path / "app")
    assert (tmp_path / "app" / folder / "chinese.ttc").exists()


def test_another_python_builds_no_package(monkeypatch, tmp_path):
    monkeypatch.setattr(sys, "argv", ["package", str(tmp_path / "airlock.zip")])
    monkeypatch.setattr(package, "PYTHON", (3, 0))
    with pytest.raises(SystemExit, match=r"Run this with Python 3\.13"):
        package.main()
    assert list(tmp_path.iterdir()) == []


def test_event_grid_calls_the_blob_trigger_of_the_app(compiled, deploy, monkeypatch):
    deployment = deploy()
    source = deployment.one("Microsoft.Web/sites/config")["properties"]["BLOB_TRIGGER_SOURCE"]
    monkeypatch.setenv("BLOB_TRIGGER_SOURCE", source)
    triggers = {name: function.trigger for name, function in load_functions(CHECKOUT).items()}
    (name,) = (name for name, trigger in triggers.items() if trigger["type"] == "blobTrigger")
    assert triggers[name]["source"] == "EventGrid"

    events = Deployment(
        compiled("blob-events.bicep"),
        appName=deployment.outputs["AZURE_FUNCTION_APP_NAME"]["value"],
        topicName=deployment.outputs["AZURE_EVENT_TOPIC_NAME"]["value"],
    )
    subscription = events.one("Microsoft.EventGrid/systemTopics/eventSubscriptions")["properties"]
    assert subscription["filter"]["subjectBeginsWith"].endswith(f"/containers/{Container.INCOMING}/blobs/")
    assert subscription["destination"]["properties"]["endpointUrl"] == (
        f"https://app.example/runtime/webhooks/blobs?functionName=Host.Functions.{name}&code={BLOBS_EXTENSION_KEY}"
    )

    site = deploy(alwaysReadyModeration=1).one("Microsoft.Web/sites")["properties"]
    (warm,) = site["functionAppConfig"]["scaleAndConcurrency"]["alwaysReady"]
    assert warm["name"].removeprefix("function:") in triggers
