"""A missing or wrong setting is reported by name, and its value never is."""

import json
import os
import re

import pytest

from devkit.stack.environment import settings_in
from shared.settings import Settings, SettingsError, load_settings, variable_name
from tests.support import CHECKOUT
from tests.support.stack import POLLING_FUNCTIONS
from tests.support.users import Caller, problem

SOUND = {
    "AzureWebJobsStorage": "UseDevelopmentStorage=true",
    "AUTH_JWT_SECRET": "s" * 32,
    "CONTENT_SAFETY_ENDPOINT": "http://127.0.0.1:1/",
    "PUBLIC_BASE_URL": "https://files.example.org/",
}


@pytest.fixture
def load(monkeypatch):
    def with_changes(changes):
        for name in settings_in(os.environ):
            monkeypatch.delenv(name)
        for name, value in (SOUND | changes).items():
            monkeypatch.setenv(name, value)
        return load_settings()

    return with_changes


@pytest.mark.parametrize(
    ("changes", "named"),
    [
        ({"AzureWebJobsStorage": ""}, "AzureWebJobsStorage"),
        ({"AUTH_JWT_SECRET": ""}, "AUTH_JWT_SECRET or AUTH_JWKS_URL"),
        ({"AUTH_JWT_SECRET": "hunter2"}, "AUTH_JWT_SECRET: must be 32 bytes"),
        ({"AUTH_JWT_SECRET_PREVIOUS": "hunter2"}, "AUTH_JWT_SECRET_PREVIOUS: must be 32 bytes"),
        ({"WEBHOOK_SECRET_PREVIOUS": "hunter2!"}, "WEBHOOK_SECRET_PREVIOUS: must be base64"),
        ({"WEBHOOK_SECRET_PREVIOUS": "hunter2"}, "WEBHOOK_SECRET is required with WEBHOOK_SECRET_PREVIOUS"),
        ({"AUTH_JWKS_URL": "https://id.example.org/hunter2"}, "AUTH_ISSUER"),
        ({"CONTENT_SAFETY_ENDPOINT": ""}, "CONTENT_SAFETY_ENDPOINT"),
        ({"PUBLIC_BASE_URL": "hunter2.example.org"}, "PUBLIC_BASE_URL"),
        ({"CENTRIFUGO_API_KEY": "hunter2"}, "CENTRIFUGO_API_URL is required with CENTRIFUGO_API_KEY"),
        ({"WEBHOOK_URL": "https://forum.example.org/hunter2"}, "WEBHOOK_SECRET"),
        ({"REJECT_SEVERITY_VIOLENCE": "9"}, "REJECT_SEVERITY_VIOLENCE"),
        ({"UNSCANNABLE": "hunter2"}, "UNSCANNABLE"),
        ({"QUOTA_BYTES": "hunter2"}, "QUOTA_BYTES"),
    ],
)
def test_a_wrong_setting_is_named_and_not_quoted(load, changes, named):
    with pytest.raises(SettingsError, match=named) as raised:
        load(changes)
    assert "hunter2" not in str(raised.value)


def test_a_slash_after_a_base_address_changes_nothing(load):
    assert load({}).public_base_url == "https://files.example.org"


@pytest.mark.parametrize(
    "changes",
    [
        {"PUBLIC_BASE_URL": None},
        {"AzureWebJobsStorage": "hunter2"},
        {"WEBHOOK_SECRET": "hunter2!", "WEBHOOK_URL": "http://127.0.0.1:1"},
    ],
    ids=lambda changes: next(iter(changes)),
)
def test_an_app_with_a_wrong_setting_loads_and_says_which(start_app, changes):
    response = Caller(start_app(disable=POLLING_FUNCTIONS, **changes)).get("/health")
    assert problem(response) == (503, "unavailable")
    assert next(iter(changes)) in response.text
    assert "hunter2" not in response.text


def test_the_manual_describes_every_setting_and_no_other():
    manual = (CHECKOUT / "docs/reference/settings.md").read_text()
    described = {
        name for row in re.findall(r"^\| (`.*?) \|", manual, re.M) for name in re.findall(r"`(\w+)`", row)
    }
    assert described == set(map(variable_name, Settings.model_fields))


def test_the_example_settings_do_not_run_until_a_secret_is_chosen(load):
    example = json.loads((CHECKOUT / "local.settings.json.example").read_text())["Values"]
    with pytest.raises(SettingsError, match="AUTH_JWT_SECRET"):
        load(example)
