"""Azure Content Safety: one picture or passage in, four severities out."""

import base64
from typing import Annotated, Any

from azure.ai.contentsafety import ContentSafetyClient
from azure.core.credentials import AzureKeyCredential
from azure.core.exceptions import AzureError, HttpResponseError, ServiceRequestError
from pydantic import BaseModel, Field

from shared import logs
from shared.errors import Unanswered, Unavailable
from shared.formats.text import PASSAGE_LENGTH, PASSAGE_OVERLAP
from shared.gateways import storage
from shared.gateways.refusals import refusal_for
from shared.gateways.sessions import sdk_transport
from shared.settings import Settings

# The SDK's default version is deprecated.
API_VERSION = "2024-09-01"
_CATEGORIES = {"Hate": "hate", "SelfHarm": "self_harm", "Sexual": "sexual", "Violence": "violence"}


class Score(BaseModel):
    severities: dict[str, Annotated[int, Field(strict=True, ge=0)]]
    on_blocklist: bool = False


class ContentSafety:
    def __init__(self, endpoint: str, settings: Settings) -> None:
        key = settings.content_safety_key
        self.blocklists = settings.blocklist_names
        self._client = ContentSafetyClient(
            endpoint,
            AzureKeyCredential(key.get_secret_value())
            if key
            else storage.managed_identity(settings.azure_client_id),
            api_version=API_VERSION,
            # The SDK would sleep through any Retry-After while holding the claim and the pixels.
            retry_total=0,
            transport=sdk_transport(settings.content_safety_timeout_seconds),
        )

    def score(self, content: bytes | str) -> Score:
        scores = [self._score(piece) for piece in pieces_of(content)]
        return Score(
            severities={name: max(each.severities[name] for each in scores) for name in _CATEGORIES.values()},
            on_blocklist=any(each.on_blocklist for each in scores),
        )

    def _score(self, content: bytes | str) -> Score:
        try:
            return complete_score(self._analyze(content))
        except HttpResponseError as error:
            logs.warning("content_safety.failed", status=error.status_code)
            raise refusal_for(
                "Content Safety", error.status_code, getattr(error.response, "headers", {})
            ) from None
        except AzureError as error:
            cause, was_sent = type(error).__name__, not isinstance(error, ServiceRequestError)
        except (LookupError, TypeError, ValueError):
            cause, was_sent = "incomplete answer", True
        logs.warning("content_safety.failed", status=cause)
        raise (Unanswered if was_sent else Unavailable)("Content Safety", cause)

    def _analyze(self, content: bytes | str) -> Any:
        if isinstance(content, bytes):
            return self._client.analyze_image({"image": {"content": base64.b64encode(content).decode()}})
        blocklists = {"blocklistNames": self.blocklists} if self.blocklists else {}
        return self._client.analyze_text({"text": content, **blocklists})


def pieces_of(content: bytes | str) -> list[bytes | str]:
    """Halve a passage until each piece is within the limit even in UTF-16 units, of which an emoji has two.

    The specification counts code points. A service that did otherwise would have the whole file held.
    """
    if isinstance(content, bytes) or len(content.encode("utf-16-le", "surrogatepass")) // 2 <= PASSAGE_LENGTH:
        return [content]
    middle = (len(content) - PASSAGE_OVERLAP) // 2
    return pieces_of(content[: middle + PASSAGE_OVERLAP]) + pieces_of(content[middle:])


def complete_score(reply: Any) -> Score:
    """Read all four categories by name, because the SDK accepts `{}` and a category with no severity."""
    severities = {entry["category"]: entry["severity"] for entry in reply["categoriesAnalysis"]}
    return Score(
        severities={category: severities[name] for name, category in _CATEGORIES.items()},
        on_blocklist=bool(reply.get("blocklistsMatch")),
    )
