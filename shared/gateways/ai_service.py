"""What the calls to a classifier or a transcriber share: signing in, and the meaning of a failure."""

from collections.abc import Callable
from typing import Any, Protocol, TypeVar

import requests
from azure.core.exceptions import AzureError
from pydantic import BaseModel, SecretStr, ValidationError
from urllib3.exceptions import MaxRetryError

from shared import logs
from shared.errors import InputRefused, Unanswered, Unavailable
from shared.gateways import storage
from shared.gateways.refusals import refusal_for
from shared.gateways.sessions import PooledSession

A = TypeVar("A", bound=BaseModel)
# Gives the headers that say who is calling.
SignIn = Callable[[], dict[str, str]]

CONNECT_SECONDS = 10
TOKEN_SCOPE = "https://cognitiveservices.azure.com/.default"


class Transcription(Protocol):
    configuration: str
    """Whatever a transcript depends on besides the sound."""

    def transcribe(self, ogg: bytes) -> str:
        """Return what is said, which may be nothing, or raise `Unavailable` or `InputRefused`."""


def by_key(header: str, key: SecretStr) -> SignIn:
    return lambda: {header: key.get_secret_value().strip()}


def by_managed_identity(client_id: str | None) -> SignIn:
    credential = storage.managed_identity(client_id)
    return lambda: {"Authorization": f"Bearer {credential.get_token(TOKEN_SCOPE).token}"}


class AiService:
    def __init__(self, name: str, sign_in: SignIn) -> None:
        self._name, self._sign_in, self._session = name, sign_in, PooledSession()

    def post(self, url: str, seconds: float, **body: Any) -> requests.Response:
        try:
            return self._session.post(
                url,
                headers=self._sign_in(),
                timeout=(CONNECT_SECONDS, seconds),
                allow_redirects=False,
                **body,
            )
        except (requests.RequestException, AzureError) as error:
            # `requests` wraps just the failures to connect in this error.
            was_sent = not isinstance(error, AzureError) and MaxRetryError not in map(type, error.args)
            raise self.outage(type(error).__name__, may_be_billed=was_sent) from None

    def answer_in(self, response: requests.Response, answer_type: type[A]) -> A:
        if response.status_code != 200:
            logs.warning(f"{self._name}.failed", status=response.status_code)
            raise refusal_for(self._name, response.status_code, response.headers)
        try:
            return answer_type.model_validate_json(response.content)
        except ValidationError:
            raise self.outage("incomplete answer", may_be_billed=True) from None

    def outage(self, cause: str, *, may_be_billed: bool = False) -> Unavailable:
        logs.warning(f"{self._name}.failed", status=cause)
        return (Unanswered if may_be_billed else Unavailable)(self._name, cause)

    def refusal(self, cause: str) -> InputRefused:
        logs.warning(f"{self._name}.failed", status=cause)
        return InputRefused()
