"""Remembers what was heard in each piece of sound, so that no piece is paid for twice.

These records outlast an erasure. So each is encrypted with a key that is derived from the piece's own bytes,
and stored nowhere: only someone who has the sound can read what is said in it.
"""

import base64
import hmac
import secrets
from datetime import datetime
from typing import ClassVar

from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from shared.gateways.tables import TableGateway
from shared.records.record import Duty, Record
from shared.records.store import Store
from shared.timing import REMEMBERED_FOR, Clock

_NONCE_BYTES = 12


class EncryptedTranscript(Record):
    kind: ClassVar[str] = "transcript"

    expires_at: datetime
    # The nonce and then the ciphertext, in base64.
    content: str

    def duties(self) -> dict[Duty, datetime]:
        return {Duty.EXPIRY: self.expires_at}


class Piece:
    """A piece of sound as one service hears it. Its id tells nothing about its key."""

    def __init__(self, sound: bytes, configuration: str) -> None:
        secret = hmac.digest(configuration.encode(), sound, "sha256")
        self.id = hmac.digest(secret, b"id", "sha256").hex()
        self.cipher = AESGCM(hmac.digest(secret, b"key", "sha256"))


class Transcripts:
    def __init__(self, table: TableGateway, clock: Clock) -> None:
        self.store = Store(table, EncryptedTranscript, clock)

    def get(self, piece: Piece) -> str | None:
        if (stored := self.store.get(piece.id)) is None:
            return None
        content = base64.b64decode(stored.content)
        return piece.cipher.decrypt(content[:_NONCE_BYTES], content[_NONCE_BYTES:], None).decode()

    def add(self, piece: Piece, text: str) -> None:
        nonce = secrets.token_bytes(_NONCE_BYTES)
        content = base64.b64encode(nonce + piece.cipher.encrypt(nonce, text.encode(), None)).decode()
        expires_at = self.store.clock.now() + REMEMBERED_FOR
        self.store.insert(EncryptedTranscript(id=piece.id, expires_at=expires_at, content=content))
