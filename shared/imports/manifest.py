"""A document's text and the files that it links to, and the limits on both."""

import re
from collections.abc import Mapping

from pydantic import Field

from shared.errors import Code, Refusal
from shared.imports.embedded import Payload, Text
from shared.imports.notices import LineWarning, Skipped
from shared.imports.record import SentFile
from shared.imports.sources import Kind, Source
from shared.records.record import Stored
from shared.settings import MIB

MAX_MARKDOWN_BYTES = 5 * MIB
# The text, and the few hundred bytes that stay in it of each embedded file.
MAX_CUT_TEXT_BYTES = 8 * MIB
# In base64, these and the text must fit the host's limit on a request's body.
MAX_EMBEDDED_BYTES = 64 * MIB
MAX_LINKS = 2000
# Files that edits have dropped stay in the manifest, so it needs a limit of its own.
MAX_FILES = 5 * MAX_LINKS
# The data of a `data:` address, which may be wrapped. None of it is markup, so it costs the parser little.
_EMBEDDED = re.compile(rb"(?i:data):[\w/+.;=-]{0,200}+,((?:[\w+/=%.~-]++|\r?\n(?=[A-Za-z0-9+/]{60}))*+)")


class Entry(Stored):
    """One distinct address, and so one upload."""

    written: str
    name: str
    source: Source
    trusted_root: str | None = None
    is_image: bool = False
    # Whether a plain link has turned out to lead to a web page, so that it is left alone from now on.
    is_page: bool = False
    # Names the one failure after which it is to be fetched again, so that a repeated message does no more.
    retry_after_wake: int | None = None


class Manifest(Stored):
    # By marker: the payloads of the text and of the entries' addresses. The store needs this field first.
    embedded: dict[str, Payload] = Field(default_factory=dict)
    # In UTF-8, since one emoji would make a string four times as large.
    markdown: bytes = b""
    # By upload id: every file that the document has had.
    entries: dict[str, Entry] = Field(default_factory=dict)
    # Those that the text links to, in its order.
    listed: list[str] = Field(default_factory=list)
    # Those whose uploads the open batch must create or start again.
    to_expand: list[str] | None = None
    # Every link template so far, since an edit may send back links written with any of them.
    templates: list[str] = Field(default_factory=list)
    # By path. None unless the document comes from a disk.
    files: dict[str, SentFile] | None = None
    skipped: list[Skipped] = Field(default_factory=list)
    warnings: list[LineWarning] = Field(default_factory=list)

    @property
    def text(self) -> Text:
        return Text(self.markdown, self.embedded)

    def keep_payloads_in_use(self, payloads: Mapping[str, Payload]) -> None:
        addresses = (
            each.source.url.encode() for each in self.entries.values() if each.source.kind is Kind.DATA
        )
        used = {
            marker for text in (self.markdown, *addresses) for _, marker in Text(text, payloads).markers()
        }
        self.embedded = {marker: payload for marker, payload in payloads.items() if marker in used}


def too_much_text() -> Refusal:
    return Refusal(
        Code.TOO_LARGE,
        f"The Markdown has over {MAX_MARKDOWN_BYTES} bytes besides any embedded files, or it embeds files in "
        "over 10,000 places.",
    )


def check_link_count(count: int) -> None:
    if count > MAX_LINKS:
        raise Refusal(Code.TOO_LARGE, f"The Markdown links to more than {MAX_LINKS} distinct files.")


def check_size(text: Text) -> None:
    """Refuse a text that is past a limit, without parsing it."""
    size = text.size
    if size <= MAX_MARKDOWN_BYTES:
        return
    if len(text.content) > MAX_CUT_TEXT_BYTES:
        raise too_much_text()
    digits = size - len(text.content)
    digits += sum(found.end(1) - found.start(1) for found in _EMBEDDED.finditer(text.content))
    if (text_size := size - digits) > MAX_MARKDOWN_BYTES:
        raise Refusal(
            Code.TOO_LARGE,
            f"The Markdown has {text_size} bytes besides any embedded files, and the limit is "
            f"{MAX_MARKDOWN_BYTES}.",
        )
    # Four digits of base64 stand for three bytes.
    if (embedded_size := digits // 4 * 3) > MAX_EMBEDDED_BYTES:
        raise Refusal(
            Code.TOO_LARGE,
            f"The embedded files have {embedded_size} bytes, and the limit is {MAX_EMBEDDED_BYTES}. Have the "
            "converter write them as files, and send those with the document.",
        )
