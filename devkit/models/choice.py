"""The TOML file that names the models, and maps their labels to categories."""

import tomllib
from pathlib import Path
from typing import Annotated, Self

import webencodings
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from devkit.errors import CommandError


class _Table(BaseModel):
    model_config = ConfigDict(extra="forbid", str_strip_whitespace=True)


class ModelChoice(_Table):
    model: str = Field(min_length=1)
    """A name on the Hugging Face Hub, or a folder."""


class ClassifierChoice(ModelChoice):
    labels: dict[str, Annotated[str, Field(min_length=1, max_length=100)]] = Field(min_length=1)
    """The category of each label that counts."""


class Choice(_Table):
    image: ClassifierChoice | None = None
    text: ClassifierChoice | None = None
    speech: ModelChoice | None = None

    @classmethod
    def read(cls, path: Path) -> Self:
        try:
            text, _encoding = webencodings.decode(path.read_bytes(), webencodings.UTF8)
            choice = cls.model_validate(tomllib.loads(text))
        except OSError as error:
            raise CommandError(f"Cannot read {path} ({error.strerror}).") from None
        except tomllib.TOMLDecodeError as error:
            raise CommandError(f"{path} is not TOML: {error}.") from None
        except ValidationError as error:
            problems = (f"{'.'.join(map(str, each['loc']))}: {each['msg']}" for each in error.errors())
            raise CommandError(f"In {path}, {'; '.join(problems)}.") from None
        if not (choice.image or choice.text or choice.speech):
            raise CommandError(f"{path} names no model. Add a table [image], [text] or [speech].")
        return choice

    def settings(self, base_url: str) -> dict[str, str]:
        """Return the app's settings for using these models."""
        served = {"MODERATION_URL": self.image or self.text, "TRANSCRIPTION_URL": self.speech}
        return {name: base_url for name, model in served.items() if model}
