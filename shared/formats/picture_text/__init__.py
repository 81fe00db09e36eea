"""Reads the words and the QR codes in a view. Only a sandbox child imports the modules of this package."""

from collections.abc import Sequence
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Models:
    folder: str | None = None
    """Holds one ONNX file with `det` in its name, and one with `rec`. None means those of RapidOCR."""


@dataclass(frozen=True)
class PictureJob:
    picture: bytes = field(repr=False)
    models: Models | None
    """Without models, only QR codes are read."""
    seconds: float = 0
    """No line is begun after this much CPU time."""
    previous: bytes | None = field(default=None, repr=False)
    """A picture that has been read in full. Lines that look the same in it are passed over."""
    is_quick: bool = False
    """Whether to stop, and say so, if the picture needs a close look."""


@dataclass(frozen=True)
class PictureText:
    codes: list[str] = field(default_factory=list)
    """What each QR code says."""
    lines: list[str] = field(default_factory=list)
    seconds: float = 0
    is_cut_short: bool = False
    needs_close_look: bool = False
    models_error: str | None = None
    """Why the models could not be loaded."""


def with_neighbours(chosen: Sequence[bool]) -> list[int]:
    """Return the positions of the chosen lines and of those beside them, since a phrase may span two."""
    return [position for position in range(len(chosen)) if any(chosen[max(0, position - 1) : position + 2])]
