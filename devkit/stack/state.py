"""What a stack keeps in its data folder."""

import base64
import os
import secrets
from collections.abc import Iterable
from pathlib import Path
from typing import Self

from pydantic import BaseModel, Field, ValidationError

from devkit.errors import CommandError
from devkit.stack.cache import cache_folder as cache_folder
from devkit.tokens import mint_token

STACK_FILE = "stack.json"


def write_private(path: Path, text: str) -> None:
    """Writes a file that only its owner can read, and that nobody sees half-written."""
    draft = path.with_name(f"{path.name}.{os.getpid()}")
    draft.touch(mode=0o600)
    draft.write_text(text + "\n", encoding="utf-8")
    draft.replace(path)


class StackInfo(BaseModel):
    """stack.json, which exists from when a stack is ready until it stops."""

    api_url: str
    web_url: str
    emulator_url: str
    cors_origins: list[str]
    settings: dict[str, str]
    # `dev`, `azurite` and, where they run, `host`, `centrifugo`, `models` and `command`.
    pids: dict[str, int]

    @classmethod
    def read(cls, data: Path) -> Self:
        try:
            return cls.model_validate_json((data / STACK_FILE).read_bytes())
        except (OSError, ValidationError):
            raise CommandError(
                f"No local stack is running in {data}. Start one with `airlock dev`, or pass its --data."
            ) from None

    def write(self, data: Path) -> None:
        write_private(data / STACK_FILE, self.model_dump_json(indent=2))

    def token(
        self, sub: str, spaces: Iterable[str] = (), roles: Iterable[str] = (), seconds: int = 3600
    ) -> str:
        return mint_token(self.settings, sub, spaces, roles, seconds)


def _secret() -> str:
    return secrets.token_urlsafe(32)


def _webhook_secret() -> str:
    return "whsec_" + base64.b64encode(secrets.token_bytes(32)).decode()


class Secrets(BaseModel):
    jwt: str = Field(default_factory=_secret)
    content_safety: str = Field(default_factory=_secret)
    centrifugo_api: str = Field(default_factory=_secret)
    centrifugo_token: str = Field(default_factory=_secret)
    models: str = Field(default_factory=_secret)
    webhook: str = Field(default_factory=_webhook_secret)

    @classmethod
    def kept_in(cls, data: Path) -> Self:
        """Made once for each data folder, so that tokens and local.settings.json outlive a restart."""
        path = data / "secrets.json"
        try:
            kept = cls.model_validate_json(path.read_bytes()) if path.exists() else cls()
        except ValidationError:
            raise CommandError(f"{path} is damaged. Delete it, and new secrets will be made.") from None
        # A file from an earlier release lacks the newer secrets.
        if kept.model_fields_set != set(cls.model_fields):
            write_private(path, kept.model_dump_json(indent=2))
        return kept
