"""A document's text and the files that it links to, and the limits on both."""

import re

from pydantic import Field

from shared.errors import Code, Refusal
from shared.imports.notices import LineWarning, Skipped
from shared.imports.record import SentFile
from shared.imports.sources import Source
from shared.records.record import Stored
from shared.settings import MIB

MAX_MARKDOWN_BYTES = 5 * MIB
# A request holds several copies of its text, and these must fit an instance's memory.
MAX_EMBEDDED_BYTES = 64 * MIB
MAX_LINKS = 2000
# Files that edits have dropped stay in the manifest, so it needs a limit of its own.
MAX_FILES = 5 * MAX_LINKS
# The data of a `data:` address, which may be wrapped. None of it is markup, so it costs the parser little.
_EMBEDDED = re.compile(r"(?i:data):[\w/+.;=-]{0,200}+,((?:[A-Za-z0-9+/=%.-]++|\r?\n(?=[A-Za-z0-9+/]{60}))*+)")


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
    markdown: str = ""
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


def check_link_count(count: int) -> None:
    if count > MAX_LINKS:
        raise Refusal(Code.TOO_LARGE, f"The Markdown links to more than {MAX_LINKS} distinct files.")


def check_size(markdown: str) -> None:
    """Refuse a text that is past a limit, without parsing it."""
    size = len(markdown.encode())
    if size <= MAX_MARKDOWN_BYTES:
        return
    digits = sum(found.end(1) - found.start(1) for found in _EMBEDDED.finditer(markdown))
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
