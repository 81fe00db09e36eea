"""Has anydoc read the text of a DOC or an RTF."""

from collections.abc import Iterable, Iterator
from typing import Literal

import anydoc

from shared.formats.model import Undecodable, decoder_errors

# anydoc notes each character's place and style, and then makes an object of each run.
MEMORY_FOR_EACH_CHARACTER = 48


def texts_in(content: bytes, format: Literal["doc", "rtf"]) -> list[str]:
    """Return the body, and then each note."""
    try:
        with decoder_errors():
            document = anydoc.to_document(content, format)
    except Undecodable as error:
        if isinstance(error.__cause__, anydoc.ResourceLimitError):
            raise Undecodable("its tables are too large, or too deeply nested, to be read") from error
        raise
    return [
        "\n".join(_lines(blocks)) for blocks in (document.blocks, *(note.blocks for note in document.notes))
    ]


def _lines(blocks: Iterable[anydoc.Block] | None) -> Iterator[str]:
    for block in blocks or ():
        yield block.text or _joined(block.content)
        yield from _lines(block.blocks)
        for item in listed.items if (listed := block.list) else ():
            yield item.marker_label or ""
            yield from _lines(item.blocks)
        for row in table.grid if (table := block.table) else ():
            for cell in filter(None, (slot.cell for slot in row)):
                yield from _lines(cell.blocks)


def _joined(runs: Iterable[anydoc.Inline] | None) -> str:
    return "".join(
        "\n" if run.kind == "line_break" else run.text or _joined(run.content) for run in runs or ()
    )
