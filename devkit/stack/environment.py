"""Decides the app's settings: the stack's defaults, under whatever the environment sets."""

import os
from collections.abc import Mapping

from devkit.errors import CommandError
from shared.settings import Settings, SettingsError, load_settings, variable_name

APP_SETTINGS = {variable_name(field) for field in Settings.model_fields}
HOST_SETTINGS = ("AzureWebJobs", "BLOB_TRIGGER_SOURCE", "PYTHON_THREADPOOL_THREAD_COUNT")


def settings_in(environment: Mapping[str, str]) -> dict[str, str]:
    return {
        name: value
        for name, value in environment.items()
        if value and (name in APP_SETTINGS or name.startswith(HOST_SETTINGS))
    }


def overridden(defaults: Mapping[str, str], environment: Mapping[str, str]) -> dict[str, str]:
    """Refuses any mixture that would make the app ask for a managed identity, which only Azure can give."""
    given = settings_in(environment)
    endpoint = defaults.get("CONTENT_SAFETY_ENDPOINT")
    if given.get("CONTENT_SAFETY_ENDPOINT", endpoint) != endpoint and "CONTENT_SAFETY_KEY" not in given:
        raise CommandError(
            "Set CONTENT_SAFETY_KEY with CONTENT_SAFETY_ENDPOINT: a local run has no managed identity."
        )
    for name in given:
        if name.startswith("AzureWebJobsStorage__"):
            raise CommandError(
                f"Unset {name}: a local run has no managed identity, and needs a connection string."
            )
    settings = {**defaults, **given}
    if settings.keys() & {"MODERATION_URL", "CLASSIFIER"} and "CONTENT_SAFETY_ENDPOINT" not in given:
        # The emulator would pass, as judged, whatever the real classifier does not look at.
        settings.pop("CONTENT_SAFETY_ENDPOINT", None)
    return settings


def adopt(defaults: Mapping[str, str]) -> dict[str, str]:
    """Puts the settings in this process's environment, checks them, and returns them."""
    settings = overridden(defaults, os.environ)
    os.environ.update(settings)
    try:
        load_settings()
    except SettingsError as error:
        raise CommandError(str(error)) from None
    return settings
