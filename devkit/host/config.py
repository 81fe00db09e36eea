"""The parts of host.json and the settings that the local host obeys, with the real host's defaults."""

import json
import os
from collections.abc import Mapping
from datetime import timedelta
from pathlib import Path
from typing import Any, Literal

from pydantic import AliasPath, BaseModel, ConfigDict, Field, NonNegativeInt, PositiveInt, ValidationError
from pydantic.alias_generators import to_camel

from devkit.errors import CommandError

SHORTEST_POLL = timedelta(milliseconds=100)
BODY_LIMIT_SETTING, DEFAULT_BODY_LIMIT = "FUNCTIONS_REQUEST_BODY_SIZE_LIMIT", 100 * 1024**2


class QueueConfig(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel, frozen=True)

    batch_size: int = Field(16, ge=1, le=32)
    new_batch_threshold: NonNegativeInt | None = None
    max_dequeue_count: PositiveInt = 5
    visibility_timeout: timedelta = timedelta(0)
    max_polling_interval: timedelta = Field(timedelta(minutes=1), ge=SHORTEST_POLL)
    message_encoding: Literal["base64", "none"] = "base64"

    @property
    def threshold(self) -> int:
        """The next batch is received when no more than this many messages are in flight."""
        if self.new_batch_threshold is None:
            return self.batch_size // 2 * (os.cpu_count() or 1)
        return self.new_batch_threshold


class HostConfig(BaseModel):
    function_timeout: timedelta = Field(timedelta(minutes=30), validation_alias="functionTimeout")
    route_prefix: str = Field("api", validation_alias=AliasPath("extensions", "http", "routePrefix"))
    queues: QueueConfig = Field(
        QueueConfig.model_validate({}), validation_alias=AliasPath("extensions", "queues")
    )


def load_config(root: Path, overrides: Mapping[str, Any]) -> HostConfig:
    path = root / "host.json"
    try:
        return HostConfig.model_validate(merged(json.loads(path.read_bytes()), overrides))
    except ValidationError as error:
        problem = error.errors()[0]
        raise CommandError(f"{path}: {'.'.join(map(str, problem['loc']))}: {problem['msg']}") from None
    except (OSError, ValueError) as error:
        raise CommandError(f"Cannot read {path}: {error}") from None


def body_limit() -> int:
    """Return how many bytes a request's body may have."""
    limit = os.environ.get(BODY_LIMIT_SETTING) or str(DEFAULT_BODY_LIMIT)
    if not limit.isdecimal():
        raise CommandError(f"{BODY_LIMIT_SETTING} must be a number of bytes, such as {DEFAULT_BODY_LIMIT}.")
    return int(limit)


def merged(base: Mapping[str, Any], overrides: Mapping[str, Any]) -> dict[str, Any]:
    return dict(base) | {
        key: merged(base.get(key, {}), value) if isinstance(value, Mapping) else value
        for key, value in overrides.items()
    }
