"""From one manifest and some text to the next manifest. It does no I/O."""

import hashlib
import mimetypes
import re
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cache
from itertools import chain
from urllib.parse import unquote

from shared.errors import Code, Refusal
from shared.imports import leftovers
from shared.imports.embedded import KEPT_AT_START, Payload, Text
from shared.imports.links import Link, Scan, rewrite, scan
from shared.imports.manifest import (
    MAX_FILES,
    MAX_MARKDOWN_BYTES,
    Entry,
    Manifest,
    check_link_count,
    check_size,
    too_much_text,
)
from shared.imports.notices import DEAD, MISALIGNED, Notices, SkipCode, Skipped, WarningCode
from shared.imports.record import Options, SentFile
from shared.imports.sources import LONGEST_ADDRESS, Kind, Scope, Source, is_data, local_path
from shared.records import keys
from shared.settings import Settings
from shared.uploads import names

_ID = "(?P<id>[0-9a-f]{32})"
_VARIANT = "?variant="
_DATA_TYPE = re.compile(r"data: *([\w.+-]+/[\w.+-]+)", re.IGNORECASE)


@dataclass(frozen=True)
class _SortedLinks:
    # Each link to a file of the document, with its upload id. A rewritten one has no source.
    own: list[tuple[Link, str, Source | None]]
    # The permanent links of other uploads, of which the document has no copy, by upload id.
    foreign: dict[str, list[Link]]
    left_alone: list[tuple[Link, SkipCode]]


def upload_id_of(document_id: str, series: str, url: str) -> str:
    """Return the id of a source's upload. The series is random, so the id cannot be guessed."""
    return _upload_id(document_id, series, [url.encode()])


def _upload_id(document_id: str, series: str, url: Iterable[bytes]) -> str:
    digest = hashlib.sha256(f"{series} ".encode())
    for piece in url:
        digest.update(piece)
    return keys.partition_of(document_id) + digest.hexdigest()[1:32]


def largest_file(settings: Settings) -> int:
    return min(settings.import_max_bytes, settings.max_upload_bytes)


class _WholeAddresses:
    """Puts the payloads back into the addresses that only contain a `data:` one, as a proxy's may."""

    def __init__(self, payloads: Mapping[str, Payload]) -> None:
        self._payloads = payloads
        self._known: dict[str, str] = {}
        self._length = 0

    def of(self, address: str) -> str:
        text = Text(address.encode(), self._payloads)
        if is_data(address.lstrip(" \t\r\n")) or not any(text.markers()):
            return address
        if address not in self._known:
            self._known[address] = text.first(LONGEST_ADDRESS + 1)
            self._length += len(self._known[address])
            if self._length > MAX_MARKDOWN_BYTES:
                raise too_much_text()
        return self._known[address]

    def scan(self, markdown: bytes) -> Scan:
        scanned = scan(markdown)
        for links in (scanned.links, scanned.possible_pictures) if self._payloads else ():
            for number, link in enumerate(links):
                links[number] = replace(link, address=self.of(link.address))
        return scanned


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
        self._document_id, self._series = document_id, series
        self._options, self._settings = options, settings
        self._preview_url = preview_url
        self._previews = re.escape(f"{settings.public_base_url}/api/preview/") + _ID + r"(\.\w+)?(\?.*)?"

    def revised(
        self,
        previous: Manifest,
        text: Text,
        files: Iterable[SentFile] | None,
        failed: Mapping[str, int],
        copyable: Callable[[Collection[str]], Mapping[str, str]],
    ) -> Manifest:
        """Return the manifest of a PUT.

        `failed` gives the wake number of each upload that has failed, and `copyable` the name of each of
        some other uploads that the caller may copy.
        """
        check_size(text)
        text = text.with_markers_of(previous.embedded)
        manifest = Manifest(
            embedded={**previous.embedded, **text.payloads},
            markdown=text.content,
            entries=dict(previous.entries),
            templates=list(dict.fromkeys(filter(None, [*previous.templates, self._options.link_template]))),
            files=previous.files if files is None else {file.path: file for file in files},
        )
        addresses = _WholeAddresses(text.payloads)
        scope, scanned = self._scope(manifest), addresses.scan(text.content)
        ids = _ids_of_embedded(manifest)
        links = self._sort(scanned.links, manifest, scope, ids)
        if copies := self._copies(links, failed, copyable):
            manifest.entries |= copies
            links = self._sort(scanned.links, manifest, scope, ids)
        found: dict[str, Entry] = {}
        for link, upload_id, source in links.own:
            if source and source.kind is Kind.COPY:
                continue
            if source and upload_id not in found:
                found[upload_id] = self._entry(link, source, scope, failed.get(upload_id))
            if source and link.is_image:
                found[upload_id].is_image = True
        manifest.listed = list(dict.fromkeys(upload_id for _, upload_id, _ in links.own))
        manifest.entries |= found
        if len(manifest.entries) > MAX_FILES:
            raise Refusal(Code.TOO_LARGE, f"With its edits, the document would have over {MAX_FILES} files.")
        manifest.keep_payloads_in_use(manifest.embedded)

        notices = Notices(text)
        _note_skipped(notices, links, scanned, scope, addresses)
        for link in chain.from_iterable(links.foreign.values()):
            notices.warn(link.start, WarningCode.DEAD_LINK, DEAD.format(address=_shown(link.address)))
        self._note_misaligned_rows(notices, links, scanned, manifest)
        manifest.skipped, manifest.warnings = notices.skipped, notices.warnings
        return manifest

    def completed(
        self, manifest: Manifest, kept: Collection[str], pages: Collection[str], pending: Collection[str]
    ) -> Manifest:
        """Return the manifest with its links rewritten, except those to the `kept` uploads.

        The links that have turned out to be `pages` move from the list to `skipped`.
        """
        entries = {
            upload_id: entry if upload_id in pending else _settled(entry, is_page=upload_id in pages)
            for upload_id, entry in manifest.entries.items()
        }
        result = manifest.model_copy(update={"entries": entries, "to_expand": None})
        scanned = _WholeAddresses(manifest.embedded).scan(manifest.markdown).links
        links = self._sort(scanned, result, self._scope(manifest), _ids_of_embedded(manifest))
        target = cache(lambda upload_id, variant: self._target(upload_id, entries[upload_id], variant))
        result.markdown = rewrite(
            manifest.markdown.decode(),
            (
                (link, target(upload_id, _variant(link, source)))
                for link, upload_id, source in links.own
                if upload_id in entries and upload_id not in kept and (source or not _variant(link, source))
            ),
        ).encode()
        result.keep_payloads_in_use(manifest.embedded)
        if pages:
            still_linked = {upload_id for _, upload_id, _ in links.own}
            result.listed = [each for each in manifest.listed if each in still_linked]
            result.skipped = _with_pages(manifest, links.left_alone)
        return result

    def _scope(self, manifest: Manifest) -> Scope:
        options, settings = self._options, self._settings
        prefix = options.source_prefix or settings.import_path_prefix
        return Scope(settings.doc_convert_base_url, prefix, options.remote, options.base, manifest.files)

    def _sort(
        self, links: Iterable[Link], manifest: Manifest, scope: Scope, ids: dict[str, str]
    ) -> _SortedLinks:
        """`ids` has the upload id of each address that is known, so that its payloads need not be read."""
        patterns = [self._previews, *(re.escape(each).replace(r"\{id\}", _ID) for each in manifest.templates)]
        rewritten_forms = [re.compile(pattern) for pattern in patterns]

        @cache
        def identify(address: str, is_image: bool) -> tuple[str, Source | None] | SkipCode | None:
            for form in rewritten_forms:
                if rewritten := form.fullmatch(address.strip()):
                    is_own = (upload_id := rewritten["id"]) in manifest.entries
                    return (
                        (upload_id, None)
                        if is_own
                        else (self._id_of(upload_id), Source(Kind.COPY, upload_id))
                    )
            if (source := scope.source_of(address, is_image)) is None:
                return scope.why_left_alone(address, is_image)
            if source.url not in ids:
                # A browser ignores the line ends in an address.
                pieces = Text(source.url.encode(), manifest.embedded).pieces()
                url = (piece.translate(None, b"\r\n") for piece in pieces)
                ids[source.url] = _upload_id(self._document_id, self._series, url)
            upload_id = ids[source.url]
            is_page = not is_image and upload_id in manifest.entries and manifest.entries[upload_id].is_page
            return SkipCode.WEB_PAGE if is_page else (upload_id, source)

        result, own_ids = _SortedLinks([], {}, []), set()
        for link in links:
            match identify(link.address, link.is_image):
                case SkipCode() as code:
                    result.left_alone.append((link, code))
                case (upload_id, Source(Kind.COPY, source_id)) if upload_id not in manifest.entries:
                    result.foreign.setdefault(source_id, []).append(link)
                case (upload_id, source):
                    result.own.append((link, upload_id, source))
                    own_ids.add(upload_id)
                    check_link_count(len(own_ids))
        return result

    def _id_of(self, source_url: str) -> str:
        return upload_id_of(self._document_id, self._series, source_url)

    def _copies(
        self,
        links: _SortedLinks,
        failed: Mapping[str, int],
        copyable: Callable[[Collection[str]], Mapping[str, str]],
    ) -> dict[str, Entry]:
        """Return the entries of the copies that are to be made, for the first time or after a failure."""
        wanted = {source_id: found[0] for source_id, found in links.foreign.items()}
        for link, upload_id, source in links.own:
            if source and source.kind is Kind.COPY and upload_id in failed:
                wanted.setdefault(source.url, link)
        check_link_count(len(wanted))
        return {
            self._id_of(source_id): Entry(
                written=_shown(wanted[source_id].address.partition(_VARIANT)[0]),
                name=name,
                source=Source(Kind.COPY, source_id),
                retry_after_wake=failed.get(self._id_of(source_id)),
            )
            for source_id, name in copyable(wanted).items()
        }

    def _entry(self, link: Link, source: Source, scope: Scope, failed_at_wake: int | None) -> Entry:
        name = unquote(source.url.partition("?")[0].rpartition("/")[2])
        if source.kind is Kind.DATA:
            declared = _DATA_TYPE.match(source.url)
            name = f"image{(declared and mimetypes.guess_extension(declared[1])) or ''}"
        elif file := scope.sent_file(link.address):
            name = file.path.rpartition("/")[2]
            if file.size > (limit := largest_file(self._settings)):
                source = Source(Kind.REFUSED, source.url, f"The file is over the limit of {limit:,} bytes.")
        return Entry(
            written=_shown(link.address),
            name=names.safe_name(name),
            source=source,
            trusted_root=scope.root if source.kind is Kind.CONVERTER else None,
            retry_after_wake=failed_at_wake,
        )

    def _note_misaligned_rows(
        self, notices: Notices, links: _SortedLinks, scanned: Scan, manifest: Manifest
    ) -> None:
        for link, upload_id, source in links.own:
            if source and scanned.tables.must_keep_its_width(link.start):
                target = self._target(upload_id, manifest.entries[upload_id], _variant(link, source))
                if len(target) != len(link.address):
                    notices.warn(link.start, WarningCode.ALIGNED_TABLE, MISALIGNED)

    def _target(self, upload_id: str, entry: Entry, variant: str) -> str:
        if (template := self._options.link_template) and not variant:
            return template.replace("{id}", upload_id)
        return self._preview_url(upload_id, entry.name) + variant


def _ids_of_embedded(manifest: Manifest) -> dict[str, str]:
    entries = manifest.entries.items()
    return {entry.source.url: upload_id for upload_id, entry in entries if entry.source.kind is Kind.DATA}


def _note_skipped(
    notices: Notices, links: _SortedLinks, scanned: Scan, scope: Scope, addresses: _WholeAddresses
) -> None:
    for link, code in links.left_alone:
        path = None if code is SkipCode.WEB_PAGE else local_path(link.address)
        notices.skip(link.start, _shown(link.address), code, path)
    handled = {link.start for link, _, _ in links.own} | {link.start for link, _ in links.left_alone}
    for link in scanned.possible_pictures:
        if link.address and link.start not in handled:
            notices.skip(link.start, _shown(link.address), SkipCode.NOT_A_LINK)
    folders = [scope.prefix, scope.root or scope.prefix]
    for offset, address in leftovers.addresses_in(scanned.rest, scanned.tables.grids, folders):
        code = SkipCode.INDENTED if scanned.is_indented_code(offset) else SkipCode.NOT_A_LINK
        notices.skip(offset, _shown(addresses.of(address)), code)


def _with_pages(manifest: Manifest, left_alone: list[tuple[Link, SkipCode]]) -> list[Skipped]:
    pages = Notices(manifest.text)
    for link, code in left_alone:
        if code is SkipCode.WEB_PAGE:
            pages.skip(link.start, _shown(link.address), code)
    others = [each for each in manifest.skipped if each.code is not SkipCode.WEB_PAGE]
    return sorted([*others, *pages.skipped], key=lambda each: each.line)


def _shown(address: str) -> str:
    longest = KEPT_AT_START if is_data(address.lstrip()) else LONGEST_ADDRESS
    return address if len(address) <= longest else address[:longest] + "…"


def _variant(link: Link, source: Source | None) -> str:
    """Return the query by which someone has chosen a size for a permanent link. That choice stays."""
    is_permanent = source is None or source.kind is Kind.COPY
    return "".join(link.address.strip().partition(_VARIANT)[1:]) if is_permanent else ""


def _settled(entry: Entry, *, is_page: bool) -> Entry:
    """Once its upload has an outcome. No trace of a retry is kept, so a repeated PUT finds no change."""
    source = entry.source
    if source.kind is Kind.DATA:
        # No second copy of the image may outlive its rejection or its deletion.
        source = Source(Kind.REFUSED, "", "The image's data is no longer kept. Import the document again.")
    changes = {"source": source, "retry_after_wake": None, "is_page": entry.is_page or is_page}
    return entry.model_copy(update=changes)
