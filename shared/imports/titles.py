"""Finds a document's name for lists, in plain words."""

import re
from collections.abc import Iterator
from typing import Any

import pyromark

_LONGEST_TITLE = 100
# Far enough for front matter, and near enough that a long text costs nothing.
TITLE_WITHIN = 10_000
_DIALECT = (
    pyromark.Options.ENABLE_TABLES | pyromark.Options.ENABLE_STRIKETHROUGH | pyromark.Options.ENABLE_TASKLISTS
)
_FRONT_MATTER = re.compile(r"(?:---|\+\+\+) *+\n(?=\S).*?\n(?:---|\.\.\.|\+\+\+) *+$", re.DOTALL | re.M)
_TITLE_FIELD = re.compile(r"""^title *+[:=] *+(?:[|>]-?\n *+)?(["']?)(\S.*)\1 *+$""", re.MULTILINE)
# What CommonMark would show of pandoc's dialect: the fences of a div, raw HTML, and a footnote's mark.
_NOT_WORDS = re.compile(r"^ *+:::.*+|`[^`\n]*+`\{=\w++\}|\[\^[^\[\]\s]++\](?!:)", re.MULTILINE)
_SPAN = re.compile(r"\[([^\[\]]*+)\]\{[^{}]*+\}")
_ATTRIBUTES = re.compile(r"\{(?:-|(?:[#.]|[\w-]++=)[^{}]*+)\}")
_DEEPEST_SPAN = 4
_BLOCKS = ("Heading", "Paragraph", "Item", "TableCell")
# One of pandoc's tables, which CommonMark takes for a paragraph.
_RULE = re.compile(r"---|===")


def title_of(markdown: str) -> str | None:
    """Return the title in the front matter, or else the first heading, or else the first words."""
    start = re.sub(r"\r\n?", "\n", markdown[:TITLE_WITHIN].removeprefix("\ufeff"))
    if front_matter := _FRONT_MATTER.match(start):
        field = _TITLE_FIELD.search(front_matter[0])
        start = f"# {field[2] if field else ''}\n{start[front_matter.end() :]}"
    blocks = [(kind, words) for kind, words in _blocks(_NOT_WORDS.sub("", start)) if words]
    headings = (words for kind, words in blocks if kind == "Heading")
    title = next(headings, "") or next((words for _, words in blocks if not _RULE.search(words)), "")
    return title[:_LONGEST_TITLE].rstrip() or None


def _blocks(markdown: str) -> Iterator[tuple[str, str]]:
    """Yield the kind and the words of each block of text, without its pictures' descriptions."""
    events: Iterator[Any] = iter(pyromark.events(markdown, options=_DIALECT))
    words, hidden = "", 0
    for event in events:
        name, value = next(iter(event.items())) if isinstance(event, dict) else (event, None)
        kind = next(iter(value)) if isinstance(value, dict) else value
        if name in ("Start", "End") and kind in ("Image", "CodeBlock"):
            hidden += 1 if name == "Start" else -1
        elif name in ("Start", "End") and kind in _BLOCKS:
            yield (kind if name == "End" else "Item"), _plain(words)
            words = ""
        elif name in ("Text", "Code", "SoftBreak", "HardBreak") and not hidden:
            words += " " if value is None else value


def _plain(words: str) -> str:
    for _ in range(_DEEPEST_SPAN):
        words = _SPAN.sub(r"\1", words)
    # An embedded picture may have been cut off before its end.
    return " ".join(_ATTRIBUTES.sub("", words).partition("![")[0].split())
