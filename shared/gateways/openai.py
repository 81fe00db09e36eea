"""Services that speak OpenAI's API: its own, Azure OpenAI, and many that run on one's own machine."""

import base64
from contextlib import suppress
from typing import Annotated, Any, Self
from urllib.parse import urlsplit

import requests
from pydantic import BaseModel, Field, SecretStr, model_validator

from shared.formats.registry import identify
from shared.gateways.ai_service import A, AiService, SignIn, by_managed_identity

MODERATION_SECONDS = 30
# A small model on a CPU takes about as long as the sound lasts.
TRANSCRIPTION_SECONDS = 300
_AZURE_AI_HOSTS = (".openai.azure.com", ".cognitiveservices.azure.com", ".services.ai.azure.com")


class _Transcription(BaseModel):
    text: str


class _Result(BaseModel):
    # An older model has null for a category that it does not know.
    category_scores: dict[Annotated[str, Field(max_length=100)], Annotated[float, Field(ge=0, le=1)] | None]
    categories: dict[str, bool | None] | None = None
    category_applied_input_types: dict[str, list[str]] | None = None

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        scored = {name for name, score in self.category_scores.items() if score is not None}
        named = {name for name, flag in (self.categories or {}).items() if flag is not None}
        if not scored or named - scored:
            raise ValueError("a score is missing")
        return self

    def scores_for(self, input_type: str) -> dict[str, float]:
        """Leave out the categories that do not apply, whose 0 only says that the model has not looked."""
        applied = self.category_applied_input_types or {}
        return {
            name: score
            for name, score in self.category_scores.items()
            if score is not None and input_type in applied.get(name, [input_type])
        }


class _Moderation(BaseModel):
    results: tuple[_Result]


class OpenAiService:
    def __init__(
        self,
        name: str,
        base_url: str,
        key: SecretStr | None,
        model: str,
        client_id: str | None = None,
        key_header: str | None = None,
    ) -> None:
        self._service, self._model = AiService(name, sign_in_at(base_url, key, client_id, key_header)), model
        # Azure OpenAI's address carries its `api-version` as a query.
        self._base = urlsplit(base_url)
        self.configuration = f"{base_url} {model}"

    def transcribe(self, ogg: bytes) -> str:
        # The services tell the format by the file's name.
        form = {"data": {"model": self._model}, "files": {"file": ("sound.ogg", ogg, "audio/ogg")}}
        return self._post("audio/transcriptions", _Transcription, TRANSCRIPTION_SECONDS, **form).text

    def moderate(self, content: bytes | str) -> dict[str, float]:
        """Return the score, from 0 to 1, of each category that applies to this picture or passage."""
        given: object = content
        if isinstance(content, bytes):
            url = f"data:{identify(content)[1].content_type};base64,{base64.b64encode(content).decode()}"
            given = [{"type": "image_url", "image_url": {"url": url}}]
        request = {"model": self._model, "input": given}
        (result,) = self._post("moderations", _Moderation, MODERATION_SECONDS, json=request).results
        return result.scores_for("text" if isinstance(content, str) else "image")

    def _post(self, route: str, answer_type: type[A], seconds: float, **body: Any) -> A:
        url = self._base._replace(path=f"{self._base.path.rstrip('/')}/{route}").geturl()
        response = self._service.post(url, seconds, **body)
        if not response.ok and _blames_the_model(response):
            raise self._service.outage("unknown model")
        return self._service.answer_in(response, answer_type)


def takes_managed_identity(url: str) -> bool:
    """Return whether this is one of Azure's own services. Anyone can have some other host under azure.com."""
    address = urlsplit(url)
    return address.scheme == "https" and (address.hostname or "").endswith(_AZURE_AI_HOSTS)


def sign_in_at(
    url: str, key: SecretStr | None, client_id: str | None, key_header: str | None = None
) -> SignIn:
    """Send a key in the header that is named, or else in both OpenAI's and Azure's."""
    if key is None:
        return by_managed_identity(client_id) if takes_managed_identity(url) else dict
    secret, headers = (
        key.get_secret_value().strip(),
        [key_header] if key_header else ["Authorization", "api-key"],
    )
    return lambda: {
        name: f"Bearer {secret}" if name.lower() == "authorization" else secret for name in headers
    }


def _blames_the_model(response: requests.Response) -> bool:
    """Return whether the model's name is at fault. That can come as a 400, like a refusal of the file."""
    with suppress(ValueError, LookupError, TypeError, AttributeError):
        error = response.json()["error"]
        return bool(error.get("param") == "model" or error.get("code") == "model_not_found")
    return False
