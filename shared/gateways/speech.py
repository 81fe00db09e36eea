"""Azure Speech's fast transcription: one piece of sound in, and what is said in it out."""

import json
from contextlib import suppress
from http import HTTPStatus

import requests
from pydantic import AliasChoices, BaseModel, Field, ValidationError

from shared.gateways.ai_service import AiService, by_key, by_managed_identity
from shared.settings import Settings

API_VERSION = "2024-11-15"
# The service is much faster than the sound, of which a piece has three minutes.
SECONDS_FOR_A_PIECE = 120


class _Phrases(BaseModel):
    text: str


class _Transcript(BaseModel):
    channels: list[_Phrases] = Field(validation_alias="combinedPhrases")


class _Error(BaseModel):
    code: str | None = None
    inner: "_Error | None" = Field(None, validation_alias=AliasChoices("innerError", "innererror", "error"))


class Speech:
    def __init__(self, endpoint: str, settings: Settings) -> None:
        key, locales = settings.speech_key, settings.speech_locales.replace(",", " ").split()
        self._url = f"{endpoint}/speechtotext/transcriptions:transcribe?api-version={API_VERSION}"
        # By default the service masks the very words that the checks are looking for.
        self._definition = json.dumps(
            {"profanityFilterMode": "None", **({"locales": locales} if locales else {})}
        )
        self._service = AiService(
            "speech",
            by_key("Ocp-Apim-Subscription-Key", key)
            if key
            else by_managed_identity(settings.azure_client_id),
        )
        self.configuration = f"{self._url} {self._definition}"

    def transcribe(self, ogg: bytes) -> str:
        parts = {
            "audio": ("sound.ogg", ogg, "audio/ogg"),
            "definition": (None, self._definition, "application/json"),
        }
        response = self._service.post(self._url, SECONDS_FOR_A_PIECE, files=parts)
        code = _innermost_error_code(response)
        if code == "NoLanguageIdentified":  # This is its answer to music and to silence.
            return ""
        if code in ("InvalidLocale", "UnsupportedLanguageCode"):
            raise self._service.outage("it does not take one of SPEECH_LOCALES")
        if response.status_code == HTTPStatus.UNPROCESSABLE_ENTITY:
            raise self._service.refusal(code or "422")
        return " ".join(each.text for each in self._service.answer_in(response, _Transcript).channels)


def _innermost_error_code(response: requests.Response) -> str | None:
    if response.status_code not in (HTTPStatus.BAD_REQUEST, HTTPStatus.UNPROCESSABLE_ENTITY):
        return None
    with suppress(ValidationError):
        error = _Error.model_validate_json(response.content)
        while error.inner:
            error = error.inner
        return error.code
    return None
