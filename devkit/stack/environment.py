"""Decides the app's settings: the stack's defaults, under whatever the environment sets."""

import os
from collections.abc import Mapping

from devkit.errors import CommandError
from shared.gateways.openai import takes_managed_identity
from shared.settings import Settings, SettingsError, load_settings, variable_name

APP_SETTINGS = {variable_name(field) for field in Settings.model_fields}
HOST_SETTINGS = ("AzureWebJobs", "BLOB_TRIGGER_SOURCE", "PYTHON_THREADPOOL_THREAD_COUNT")
SPEECH_SETTINGS = ("SPEECH_ENDPOINT", "SPEECH_KEY")
_KEYS = {
    "CONTENT_SAFETY_ENDPOINT": "CONTENT_SAFETY_KEY",
    "SPEECH_ENDPOINT": "SPEECH_KEY",
    "MODERATION_URL": "MODERATION_KEY",
    "TRANSCRIPTION_URL": "TRANSCRIPTION_KEY",
}


def settings_in(environment: Mapping[str, str]) -> dict[str, str]:
    return {
        name: value
        for name, value in environment.items()
        if value and (name in APP_SETTINGS or name.startswith(HOST_SETTINGS))
    }


def overridden(defaults: Mapping[str, str], environment: Mapping[str, str]) -> dict[str, str]:
    """Refuses any mixture that would make the app ask for a managed identity, which only Azure can give."""
    given = settings_in(environment)
    for name, key in _KEYS.items():
        needs_key = name.endswith("_ENDPOINT") or takes_managed_identity(given.get(name, ""))
        if needs_key and given.get(name) not in (None, defaults.get(name)) and key not in given:
            raise CommandError(f"Set {key} with {name}: a local run has no managed identity.")
    for name in given:
        if name.startswith("AzureWebJobsStorage__"):
            raise CommandError(
                f"Unset {name}: a local run has no managed identity, and needs a connection string."
            )
    settings = {**defaults, **given}
    has_other_classifier = bool(settings.keys() & {"MODERATION_URL", "CLASSIFIER"})
    if has_other_classifier and "CONTENT_SAFETY_ENDPOINT" not in given:
        # The emulator would pass, as judged, whatever the real classifier does not look at.
        settings.pop("CONTENT_SAFETY_ENDPOINT", None)
    emulator = defaults.get("SPEECH_ENDPOINT")
    judges_alone = settings.get("CONTENT_SAFETY_ENDPOINT") == emulator and not has_other_classifier
    if settings.get("SPEECH_ENDPOINT") == emulator and not judges_alone:
        # It hears no real speech, which a real classifier would then seem to have passed.
        return {name: value for name, value in settings.items() if name not in SPEECH_SETTINGS}
    return settings


def adopt(defaults: Mapping[str, str]) -> dict[str, str]:
    """Puts the settings in this process's environment, checks them, and returns them."""
    settings = overridden(defaults, os.environ)
    for name in SPEECH_SETTINGS:
        os.environ.pop(name, None)
    os.environ.update(settings)
    try:
        load_settings()
    except SettingsError as error:
        raise CommandError(str(error)) from None
    return settings
