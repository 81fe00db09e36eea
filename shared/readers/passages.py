"""Names what a reader has found."""

from collections.abc import Sequence

from shared.formats.model import View
from shared.formats.text import passages


def as_passages(label: str, lines: Sequence[str]) -> list[View]:
    """The first passage has the label itself, and a further one is such as "speech: passage 2"."""
    pieces = passages("\n".join(lines))
    return [View(f"{label}: {each.label}" if at else label, each.content) for at, each in enumerate(pieces)]
