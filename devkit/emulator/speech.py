"""What Azure Speech's fast transcription accepts. It hears test sounds, and no speech in anything else."""

from email.parser import BytesParser
from email.policy import HTTP
from typing import Literal

from pydantic import BaseModel, Field, ValidationError

from devkit.emulator.analysis import ServiceError


class _Definition(BaseModel):
    locales: list[str] = []
    profanity: Literal["None", "Masked", "Removed", "Tags"] = Field("Masked", alias="profanityFilterMode")


def transcribe(body: bytes, content_type: str) -> str:
    # Imported here so that the stack starts without the decoders.
    import av

    from devkit import sounds

    form = BytesParser(policy=HTTP).parsebytes(f"Content-Type: {content_type}\r\n\r\n".encode() + body)
    parts = {
        part.get_param("name", header="content-disposition"): content
        for part in form.walk()
        if isinstance(content := part.get_payload(decode=True), bytes)
    }
    try:
        definition = _Definition.model_validate_json(parts.get("definition", b"{}"))
        texts = sounds.texts_in(sounds.samples_of(parts["audio"]))
    except (KeyError, ValidationError):
        raise ServiceError(400, "InvalidParameter", "Send the parts audio and definition.") from None
    except (av.FFmpegError, IndexError):
        raise ServiceError(422, "InvalidAudioFormat", "The audio could not be decoded.") from None
    if not texts:
        raise ServiceError(422, "NoLanguageIdentified", "No language was identified.")
    # A test sound stands for words that the service would mask.
    return " ".join(texts) if definition.profanity == "None" else "****"
