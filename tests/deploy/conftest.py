import functools
import json
import shutil
import subprocess

import pytest

from testkit.programs import version_of
from tests.deploy.arm import Deployment
from tests.support import CHECKOUT

INFRA = CHECKOUT / "infra"


@pytest.fixture(scope="session")
def bicep():
    """Runs a Bicep command on a file of infra/, once."""
    program = shutil.which("bicep")
    if not program or version_of(program, "--version") < (0, 29):
        pytest.skip("Needs bicep 0.29 or later on PATH: https://aka.ms/bicep-install")

    @functools.cache
    def run(command, name, *options):
        arguments = [program, command, "--no-restore", INFRA / name, *options]
        return subprocess.run(arguments, capture_output=True, text=True, check=False)

    return run


@pytest.fixture(scope="session")
def compiled(bicep):
    def template(name):
        result = bicep("build", name, "--stdout")
        assert result.returncode == 0, result.stderr
        return json.loads(result.stdout)

    return template


@pytest.fixture(scope="session")
def deploy(compiled):
    """What main.bicep creates, given the parameters that have no default and any others."""
    required = {
        "environmentName": "sample",
        "location": "sample-region",
        "webOrigins": "https://forum.example",
    }
    return lambda **parameters: Deployment(compiled("main.bicep"), **required | parameters)
