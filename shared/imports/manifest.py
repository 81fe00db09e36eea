"""A document's text and the files that it links to. Pure: from one manifest and some text to the next."""

import mimetypes
import re
from collections.abc import Callable, Collection, Iterator
from functools import cache
from urllib.parse import unquote

from pydantic import Field

from shared.errors import Code, Refusal
from shared.imports.links import Link, find_links, rewrite
from shared.imports.record import Options
from shared.imports.sources import Kind, Scope, Source
from shared.records import keys
from shared.records.record import Stored
from shared.settings import MIB, Settings
from shared.uploads import names

MAX_MARKDOWN_BYTES = 5 * MIB
MAX_LINKS = 2000
# Files that edits have dropped stay in the manifest, so it needs a limit of its own.
MAX_FILES = 5 * MAX_LINKS
_LONGEST_DATA_SHOWN = 200
_ID = "(?P<id>[0-9a-f]{32})"
_DATA_TYPE = re.compile(r"data: *([\w.+-]+/[\w.+-]+)", re.IGNORECASE)


class Entry(Stored):
    """One distinct address, and so one upload."""

    written: str
    name: str
    source: Source
    trusted_root: str | None = None
    is_image: bool = False
    # Names the one failure after which it is to be fetched again, so that a repeated message does no more.
    retry_after_wake: int | None = None


class Manifest(Stored):
    markdown: str = ""
    # By upload id: every file that the document has had.
    entries: dict[str, Entry] = Field(default_factory=dict)
    # Those that the text links to, in its order.
    listed: list[str] = Field(default_factory=list)
    # Every link template so far, since an edit may send back links written with any of them.
    templates: list[str] = Field(default_factory=list)


class Planner:
    """Reads Markdown as one document's options say."""

    def __init__(
        self,
        document_id: str,
        series: str,
        options: Options,
        settings: Settings,
        preview_url: Callable[[str, str], str],
    ) -> None:
        self._partition = keys.partition_of(document_id)
        self._series = series
        self._template = options.link_template
        self._scope = Scope(
            settings.doc_convert_base_url,
            options.source_prefix or settings.import_path_prefix,
            options.remote,
        )
        self._preview_url = preview_url
        self._previews = re.escape(f"{settings.public_base_url}/api/preview/") + _ID + r"(\.\w+)?(\?.*)?"

    def revised(self, previous: Manifest, markdown: str, failed: dict[str, int]) -> Manifest:
        """Return the manifest of a PUT. `failed` gives the wake number of each upload that has failed."""
        if (size := len(markdown.encode())) > MAX_MARKDOWN_BYTES:
            raise Refusal(
                Code.TOO_LARGE, f"The Markdown has {size} bytes, and the limit is {MAX_MARKDOWN_BYTES}."
            )
        templates = list(dict.fromkeys(filter(None, [*previous.templates, self._template])))
        manifest = Manifest(markdown=markdown, entries=dict(previous.entries), templates=templates)
        listed: dict[str, None] = {}
        found: dict[str, Entry] = {}
        for link, upload_id, source in self._links(manifest):
            if source and upload_id not in found:
                found[upload_id] = self._entry(link, source, failed.get(upload_id))
            if source and link.is_image:
                found[upload_id].is_image = True
            listed[upload_id] = None
            if len(listed) > MAX_LINKS:
                raise Refusal(Code.TOO_LARGE, f"The Markdown links to more than {MAX_LINKS} distinct files.")
        manifest.listed = list(listed)
        manifest.entries |= found
        if len(manifest.entries) > MAX_FILES:
            raise Refusal(Code.TOO_LARGE, f"With its edits, the document would have over {MAX_FILES} files.")
        return manifest

    def completed(self, manifest: Manifest, kept: Collection[str], pending: Collection[str]) -> Manifest:
        """Return the manifest with its links rewritten, except those to the `kept` uploads."""
        target = cache(lambda upload_id: self._target(upload_id, manifest.entries[upload_id]))
        replacements = (
            (link, target(upload_id))
            for link, upload_id, source in self._links(manifest)
            if upload_id in manifest.entries and upload_id not in kept and (source or not _is_variant(link))
        )
        entries = {
            upload_id: entry if upload_id in pending else _settled(entry)
            for upload_id, entry in manifest.entries.items()
        }
        markdown = rewrite(manifest.markdown, replacements)
        return manifest.model_copy(update={"markdown": markdown, "entries": entries})

    def _links(self, manifest: Manifest) -> Iterator[tuple[Link, str, Source | None]]:
        """Yield each link to a file of the document, with its upload id. A rewritten one has no source."""
        patterns = [self._previews, *(re.escape(each).replace(r"\{id\}", _ID) for each in manifest.templates)]
        own_forms = [re.compile(pattern) for pattern in patterns]

        @cache
        def identify(address: str, is_image: bool) -> tuple[str, Source | None] | None:
            for form in own_forms:
                if own := form.fullmatch(address):
                    return (own["id"], None) if own["id"] in manifest.entries else None
            source = self._scope.source_of(address, is_image)
            if source is None:
                return None
            # The series is random, so an id that follows from the address still cannot be guessed.
            return self._partition + keys.digest(f"{self._series} {source.url}")[1:], source

        for link in find_links(manifest.markdown):
            if known := identify(link.address, link.is_image):
                yield link, *known

    def _entry(self, link: Link, source: Source, failed_at_wake: int | None) -> Entry:
        written, path = link.address, source.url.partition("?")[0]
        name = names.safe_name(unquote(path.rpartition("/")[2]))
        if source.kind is Kind.DATA:
            declared = _DATA_TYPE.match(source.url)
            extension = mimetypes.guess_extension(declared[1]) if declared else None
            name = f"image{extension or ''}"
            if len(written) > _LONGEST_DATA_SHOWN:
                written = written[:_LONGEST_DATA_SHOWN] + "…"
        root = self._scope.root if source.kind is Kind.CONVERTER else None
        return Entry(
            written=written, name=name, source=source, trusted_root=root, retry_after_wake=failed_at_wake
        )

    def _target(self, upload_id: str, entry: Entry) -> str:
        if self._template:
            return self._template.replace("{id}", upload_id)
        return self._preview_url(upload_id, entry.name)


def _is_variant(link: Link) -> bool:
    """Someone has chosen the thumbnail of a rewritten link, and that choice stays."""
    return "?variant=" in link.address


def _settled(entry: Entry) -> Entry:
    """Once its upload has an outcome. No trace of a retry is kept, so a repeated PUT finds no change."""
    source = entry.source
    if source.kind is Kind.DATA:
        # No second copy of the image may outlive its rejection or its deletion.
        source = Source(Kind.REFUSED, "", "The image's data is no longer kept. Import the document again.")
    return entry.model_copy(update={"source": source, "retry_after_wake": None})
