"""The readers that Airlock knows."""

from collections.abc import Callable

from shared.gateways.connections import Gateways
from shared.readers.model import Reader
from shared.readers.pictures import PictureReader
from shared.readers.transcription import Transcriber
from shared.readers.transcripts import Transcripts
from shared.settings import Settings

# Each builds a reader, or returns None if it is turned off.
READERS: list[Callable[[Settings, Gateways, Transcripts], Reader | None]] = [
    lambda _, gateways, __: PictureReader(gateways.reading),
    lambda _, gateways, transcripts: (
        Transcriber(gateways.transcription, transcripts) if gateways.transcription else None
    ),
]


def configured_readers(settings: Settings, gateways: Gateways, transcripts: Transcripts) -> list[Reader]:
    return [reader for build in READERS if (reader := build(settings, gateways, transcripts))]
