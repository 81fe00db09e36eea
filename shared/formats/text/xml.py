"""Reads the text of any XML as a stream, and joins the runs into which office programs split a paragraph."""

import re
from collections.abc import Callable, Iterable
from functools import lru_cache
from xml.parsers import expat

from shared.formats.members.collector import ViewCollector
from shared.formats.text.embedded import EmbeddedFiles, without_base64

Attributes = dict[str, str]

# A reference takes three bytes or more, so an entity of this length inflates less than a ZIP may.
LONGEST_ENTITY = 256
_MOST_VALUES_REMEMBERED = 100_000

# Elements are known by their local names, which Office Open XML and OpenDocument use without conflict.
_PARAGRAPHS = {"p", "h", "si", "is", "text"}
# These stand inside a paragraph but are not read as part of it: notes, field codes, deletions, text boxes.
_ASIDES = {
    *("instrText", "del", "moveFrom", "rt", "rPh", "drawing", "pict", "object", "Fallback"),
    *("note", "annotation", "frame", "custom-shape", "ruby-text"),
}
_RUN_TEXT = "t"  # In Office Open XML, white space counts only inside this.
_FORMULAS = {"f", "formula"}
_FILES = {"binary-data", "binData", "binaryData", "binary", "EmbeddedDocumentBinaryObject"}
_READ_WHOLE = _PARAGRAPHS | _ASIDES | _FORMULAS | _FILES
_SPACES = {"s": " ", "tab": " ", "ptab": " ", "br": " ", "cr": " ", "line-break": " ", "noBreakHyphen": "-"}
# Readers show these attributes: alternative text, tips, prompts, watermarks, authors, the names of sheets.
_SHOWN_ATTRIBUTES = {
    *("descr", "alt", "title", "tooltip", "display", "displayText", "displayName", "caption", "label"),
    *("prompt", "promptTitle", "error", "errorTitle", "string", "string-value", "current-value"),
    *("author", "instr", "num-prefix", "num-suffix"),
}
_SHOWN_ATTRIBUTE_OF = {
    **dict.fromkeys(("sheet", "table", "page", "section", "tableColumn", "cacheField", "cmAuthor"), "name"),
    **dict.fromkeys(("lvlText", "listEntry", "default", "alias"), "val"),
    "s": "v",
    "a": "href",
}
_FORMULA_ATTRIBUTES = {"formula", "formatCode"}
_QUOTED = re.compile(r'"([^"]*)"')
_NUMBER = re.compile(r"""[-+\d\s.,:%/()'"*$€£¥]*+(?:[eE][-+]?\d+)?""")
# How Excel writes a character that XML forbids. It reads any character written this way.
_ESCAPE = re.compile(r"_x((?![dD][89a-fA-F])[0-9a-fA-F]{4})_")


class _EntityRefused(Exception):
    pass


@lru_cache(maxsize=4096)
def _local(name: str) -> str:
    return name.rpartition(":")[2]


class XmlReader:
    """Adds the text and the embedded files of one XML file after another to `collector`."""

    def __init__(self, collector: ViewCollector, embedded: EmbeddedFiles) -> None:
        self.reads_cells = False
        """Whether each paragraph is a workbook's cell, which is dropped if it is a repeat."""
        self.watchers: dict[str, Callable[[Attributes], object]] = {
            "svg": lambda _: collector.leave_out(
                cause="it has a drawing inside other XML, which is not drawn"
            )
        }
        """What to call for each element of a name. A drawing inside other XML is not drawn."""
        self._collector, self._embedded = collector, embedded
        self._values: set[str] = set()
        self._is_index = False
        """Whether the open cell holds the number of a shared string, which nobody sees."""
        # The text outside any paragraph, and then that of each paragraph that is open.
        self._open: list[list[str]] = [[]]

    def read(self, chunks: Iterable[bytes | str]) -> bool:
        """Read one file. Return False if it is not well formed, or was not read to its end."""
        parser = expat.ParserCreate()
        parser.buffer_text = True
        parser.StartElementHandler, parser.EndElementHandler = self._start, self._end
        parser.CharacterDataHandler = lambda text: self._open[-1].append(text)
        parser.CommentHandler = self._add_value
        parser.EntityDeclHandler = _check_entity
        try:
            for chunk in chunks:
                parser.Parse(chunk)
                if self._collector.is_full_of_text or not self._collector.budget.begin_step():
                    return False
            parser.Parse(b"", True)
        except _EntityRefused:
            self._collector.budget.stop("it has XML entities that expand too far, or that name a file")
            return False
        except (expat.ExpatError, ValueError, LookupError):  # The last two are for an encoding that it lacks.
            return False
        finally:
            left_open, self._open, self._is_index = self._open, [[]], False
            for pieces in left_open:
                self._add_value("".join(pieces))
        return True

    def _start(self, name: str, attributes: Attributes) -> None:
        name = _local(name)
        if self._open[0]:
            self._end_value()
        if name in _READ_WHOLE:
            self._open.append([])
        elif name in _SPACES:
            self._open[-1].append(_SPACES[name])
        elif name == _RUN_TEXT:
            _drop_indentation(self._open[-1])
        elif name == "c":
            self._is_index = attributes.get("t") == "s"
        if watcher := self.watchers.get(name):
            watcher({_local(key): value for key, value in attributes.items()})
        for key, value in attributes.items():
            key = _local(key)
            if key in _SHOWN_ATTRIBUTES or key == _SHOWN_ATTRIBUTE_OF.get(name):
                self._add_value(value)
            elif key in _FORMULA_ATTRIBUTES:
                self._add_formula(value)
            elif ":" in value:
                self._embedded.take_from_attribute(value)

    def _end(self, name: str) -> None:
        name = _local(name)
        if name not in _READ_WHOLE:
            if self._open[0]:
                self._end_value()
            elif name == _RUN_TEXT and len(self._open) > 1:
                self._open[-1].append("")  # So that a line break inside it is not taken for indentation.
            return
        text = "".join(self._open.pop())
        if name in _FILES:
            self._embedded.add_base64(text)
            self._add_value(without_base64(text))
        elif name in _FORMULAS:
            self._add_formula(text)
        elif self.reads_cells or name not in _PARAGRAPHS:
            self._add_value(text)
        else:
            self._collector.add_text(self._embedded.take_from(text.strip()))

    def _end_value(self) -> None:
        text = "".join(self._open[0])
        self._open[0].clear()
        self._add_value(text)

    def _add_formula(self, formula: str) -> None:
        """Add the strings that a formula quotes. Its result is stored beside it."""
        self._add_value("".join(_QUOTED.findall(formula)))

    def _add_value(self, text: str) -> None:
        """Add text that stands on its own, unless it has been added before. Only a cell's number counts."""
        if _NUMBER.fullmatch(text):
            if self.reads_cells and not self._is_index and text.strip():
                self._collector.add_number(text)
            return
        if text in self._values:
            return
        if len(self._values) == _MOST_VALUES_REMEMBERED:
            self._values.clear()
        self._values.add(text)
        text = _ESCAPE.sub(lambda escape: chr(int(escape[1], 16)), text)
        self._collector.add_text(self._embedded.take_from(text).strip())


def _drop_indentation(pieces: list[str]) -> None:
    while pieces and pieces[-1].isspace() and "\n" in pieces[-1]:
        pieces.pop()


def _check_entity(_name: str, is_parameter: bool, value: str | None, *_: str | None) -> None:
    """Allow only an entity that is a short piece of text. One with no value names another file."""
    if is_parameter or value is None or len(value) > LONGEST_ENTITY or "&" in value:
        raise _EntityRefused
