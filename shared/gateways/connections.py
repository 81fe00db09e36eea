"""Everything outside the app's own code that it talks to."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

from shared.formats.picture_text import Models
from shared.formats.sandbox.pool import Sandbox, sandbox
from shared.formats.sandbox.reading_pool import ReadingPool, reading_pool
from shared.gateways import storage
from shared.gateways.ai_service import Transcription
from shared.gateways.blobs import Blobs
from shared.gateways.centrifugo import Centrifugo
from shared.gateways.clamd import Clamd
from shared.gateways.content_safety import ContentSafety
from shared.gateways.openai import OpenAiService
from shared.gateways.queues import Queues
from shared.gateways.signing import UrlSigner
from shared.gateways.speech import Speech
from shared.gateways.tables import TableGateway
from shared.gateways.webhook import Webhook
from shared.resources import Table
from shared.settings import Settings, SettingsError
from shared.timing import Clock

if TYPE_CHECKING:
    from shared.gateways.origin import Origins


@dataclass(frozen=True)
class Gateways:
    """A service that is not configured is None."""

    blobs: Blobs
    signer: UrlSigner
    queues: Queues
    records: TableGateway
    pacing: TableGateway
    centrifugo: Centrifugo | None
    webhook: Webhook | None
    content_safety: ContentSafety | None
    moderation: OpenAiService | None
    transcription: Transcription | None
    clamd: Clamd | None
    # Called with the most bytes that a download may have.
    origins: "Callable[[int], Origins]"
    sandbox: Sandbox
    reading: ReadingPool

    @classmethod
    def connect(cls, settings: Settings, clock: Clock) -> Self:
        """Make the real clients. None of them calls its service yet."""
        try:
            account = storage.connect(settings)
        except ValueError:
            raise SettingsError(
                "AzureWebJobsStorage: not a connection string for blobs, queues and tables"
            ) from None
        return cls(
            blobs=Blobs(account.blobs),
            signer=UrlSigner(account.blobs, clock),
            queues=Queues(account.queues),
            records=TableGateway(account.tables.get_table_client(Table.RECORDS)),
            pacing=TableGateway(account.tables.get_table_client(Table.PACING)),
            centrifugo=Centrifugo.configured(settings, clock),
            webhook=Webhook.configured(settings, clock),
            content_safety=ContentSafety(url, settings)
            if (url := settings.content_safety_endpoint)
            else None,
            moderation=OpenAiService(
                "moderations",
                url,
                settings.moderation_key,
                settings.moderation_model,
                settings.azure_client_id,
                settings.moderation_key_header,
            )
            if (url := settings.moderation_url)
            else None,
            transcription=_transcription(settings),
            clamd=Clamd(settings.clamd_address) if settings.clamd_address else None,
            origins=_origins,
            sandbox=sandbox(),
            reading=reading_pool(reading_models(settings)),
        )

    def warm(self) -> None:
        """Start loading the decoders and the models that a file will need."""
        self.sandbox.warm()
        self.reading.warm()


def reading_models(settings: Settings) -> Models | None:
    return Models(settings.picture_text_models) if settings.read_picture_text else None


def _transcription(settings: Settings) -> Transcription | None:
    if url := settings.transcription_url:
        key, model = settings.transcription_key, settings.transcription_model
        return OpenAiService(
            "transcription", url, key, model, settings.azure_client_id, settings.transcription_key_header
        )
    return Speech(settings.speech_endpoint, settings) if settings.speech_endpoint else None


def _origins(max_bytes: int) -> "Origins":
    # Imported here so that the HTTP API starts without httpx and the address guard.
    from shared.gateways.origin import Origins

    return Origins(max_bytes)
