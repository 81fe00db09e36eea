"""The azd hooks, run for real against stand-ins for `az` and `azd` that record their arguments."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest
import yaml

from tests.support import CHECKOUT

HOOKS = CHECKOUT / "infra/hooks"
# Only Windows runs the PowerShell twins, so a machine without pwsh is not asked to get it.
SHELLS = ["sh", "pwsh"] if shutil.which("pwsh") else ["sh"]
AZD_ENVIRONMENT = {
    "AZURE_ENV_NAME": "sample",
    "AZURE_SUBSCRIPTION_ID": "sample-subscription",
    "AZURE_RESOURCE_GROUP": "rg-sample",
    "AZURE_FUNCTION_APP_NAME": "sample-app",
    "AZURE_EVENT_TOPIC_NAME": "sample-topic",
    "AIRLOCK_URL": "file:///sample/api",
}


@pytest.fixture(params=SHELLS)
def run_hook(request, tmp_path):
    """Gives whether the hook succeeded, and the commands it ran. `az` is the stand-in's shell script."""

    def run(name, az):
        calls = tmp_path / "calls"
        for program, script in {"az": az, "azd": "", "curl": "exit 7", "sleep": ""}.items():
            (tmp_path / program).write_text(f'#!/bin/sh\necho "{program} $*" >> "{calls}"\n{script}\n')
            (tmp_path / program).chmod(0o755)
        command = {
            "sh": ["sh", HOOKS / f"{name}.sh"],
            "pwsh": ["pwsh", "-NoProfile", "-c", f"function Start-Sleep {{}}; & '{HOOKS / name}.ps1'"],
        }[request.param]
        path = f"{tmp_path}{os.pathsep}{os.environ['PATH']}"
        environment = os.environ | AZD_ENVIRONMENT | {"PATH": path, "POWERSHELL_TELEMETRY_OPTOUT": "1"}
        result = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, check=False)
        return result.returncode == 0, calls.read_text().splitlines()

    return run


def azure(group="echo true", keyvault="echo /vault", rest="echo webhook-secret; echo auth-jwt-secret"):
    return f"case $1 in group) {group};; keyvault) {keyvault};; rest) {rest};; esac"


@pytest.mark.parametrize(
    ("az", "generate"),
    [
        pytest.param(azure(group="echo false"), "true", id="no group"),
        pytest.param(azure(keyvault=""), "true", id="no vault"),
        pytest.param(azure(rest="echo centrifugo-api-key"), "true", id="first deployment cut short"),
        pytest.param(azure(), "false", id="deployed before"),
    ],
)
def test_secrets_are_generated_until_the_vault_holds_them(run_hook, az, generate):
    succeeded, calls = run_hook("keep-secrets", az)
    assert succeeded
    assert calls[-1] == f"azd env set AIRLOCK_GENERATE_SECRETS {generate}"


@pytest.mark.parametrize("command", ["group", "keyvault", "rest"])
def test_a_failed_question_stops_the_deployment_and_replaces_no_secret(run_hook, command):
    succeeded, calls = run_hook("keep-secrets", azure(**{command: "exit 1"}))
    assert not succeeded
    assert calls[-1].startswith(f"az {command}")


@pytest.mark.parametrize(("failures", "attempts"), [(0, 1), (2, 3), (99, 8)])
def test_subscribing_is_tried_again_until_the_app_has_started(run_hook, failures, attempts):
    succeeded, calls = run_hook("subscribe", f"[ $(grep -c '^az deployment' calls) -gt {failures} ]")
    deployments = [call.split() for call in calls if call.startswith("az deployment group create")]
    assert (succeeded, len(deployments)) == (failures < attempts, attempts)
    assert {"appName=sample-app", "topicName=sample-topic", "sample-subscription"} <= {*deployments[0]}
    assert Path(deployments[0][deployments[0].index("--template-file") + 1]).is_file()


@pytest.mark.parametrize("refresh", ["true", "false"])
def test_the_vault_is_read_again_and_a_failure_of_that_stops_nothing(run_hook, refresh):
    succeeded, calls = run_hook("subscribe", f"[ $1 != rest ] || {refresh}")
    assert succeeded
    assert "/rg-sample/providers/Microsoft.Web/sites/sample-app/config/configreferences/" in calls[0]


def test_azure_yaml_names_every_hook_and_the_app_that_the_template_tags(deploy):
    project = yaml.safe_load((CHECKOUT / "azure.yaml").read_text())
    scripts = {CHECKOUT / script["run"] for hook in project["hooks"].values() for script in hook.values()}
    deployment = deploy()
    assert scripts == set(HOOKS.iterdir())
    assert [*project["services"]] == [deployment.one("Microsoft.Web/sites")["tags"]["azd-service-name"]]
    assert AZD_ENVIRONMENT.keys() - deployment.outputs.keys() == {"AZURE_ENV_NAME", "AZURE_SUBSCRIPTION_ID"}
