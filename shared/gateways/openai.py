"""Services that speak OpenAI's API: its own, Azure OpenAI, and many that run on one's own machine."""

from typing import Any, TypeVar
from urllib.parse import urlsplit

import requests
from pydantic import BaseModel, SecretStr, ValidationError

from shared import logs
from shared.errors import Unavailable
from shared.gateways.refusals import refusal_for

A = TypeVar("A", bound=BaseModel)

CONNECT_SECONDS = 10
# A small model on a CPU takes about as long as the sound lasts.
TRANSCRIPTION_SECONDS = 300


class _Transcription(BaseModel):
    text: str


class OpenAiService:
    def __init__(self, name: str, base_url: str, key: SecretStr | None, model: str) -> None:
        self._name, self._model = name, model
        # Azure OpenAI's address carries its `api-version` as a query.
        self._base = urlsplit(base_url)
        self._session = requests.Session()
        if key and (self._base.hostname or "").endswith((".azure.com", ".azure.us", ".azure.cn")):
            self._session.headers["api-key"] = key.get_secret_value().strip()
        elif key:
            self._session.headers["Authorization"] = f"Bearer {key.get_secret_value().strip()}"

    def transcribe(self, ogg: bytes) -> str:
        # The services tell the format by the file's name.
        form = {"data": {"model": self._model}, "files": {"file": ("sound.ogg", ogg, "audio/ogg")}}
        return self._post("audio/transcriptions", _Transcription, TRANSCRIPTION_SECONDS, **form).text

    def _post(self, route: str, answer_type: type[A], seconds: float, **body: Any) -> A:
        url = self._base._replace(path=f"{self._base.path.rstrip('/')}/{route}").geturl()
        try:
            response = self._session.post(
                url, timeout=(CONNECT_SECONDS, seconds), allow_redirects=False, **body
            )
            if response.status_code == 200:
                return answer_type.model_validate_json(response.content)
        except (requests.RequestException, ValidationError) as error:
            cause = "incomplete answer" if isinstance(error, ValidationError) else type(error).__name__
            logs.warning(f"{self._name}.failed", status=cause)
            raise Unavailable(self._name, cause) from None
        logs.warning(f"{self._name}.failed", status=response.status_code)
        raise refusal_for(self._name, response.status_code, response.headers)
