"""The Python client of Airlock.

`Client` and `AsyncClient` call the API with one caller's token. `Backend` and `AsyncBackend` hold the app's
secrets, so they mint tokens, verify webhooks and give a client for any user.
"""

from airlock_client.async_client import AsyncClient
from airlock_client.backend import AsyncBackend, Backend
from airlock_client.client import Client
from airlock_client.errors import AirlockError, ApiError, AttachmentError, WebhookError
from airlock_client.models import OUTCOMES, UNFINISHED, Document, Event, Json, Policy, Upload
from airlock_client.pages import AsyncPages, Page, Pages
from airlock_client.tokens import mint_token
from airlock_client.webhooks import verify_webhook

__all__ = [
    "OUTCOMES",
    "UNFINISHED",
    "AirlockError",
    "ApiError",
    "AsyncBackend",
    "AsyncClient",
    "AsyncPages",
    "AttachmentError",
    "Backend",
    "Client",
    "Document",
    "Event",
    "Json",
    "Page",
    "Pages",
    "Policy",
    "Upload",
    "WebhookError",
    "mint_token",
    "verify_webhook",
]
