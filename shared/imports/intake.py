"""Fetching a linked file's bytes for the pipeline. From there on it is an upload like any other."""

import base64
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from io import BytesIO
from itertools import chain
from urllib.parse import unquote_to_bytes

from shared.errors import FaultCode, FileFault, Unavailable
from shared.formats import registry, text
from shared.formats.model import FileType
from shared.gateways.origin import Body, DownloadError
from shared.imports.download import Downloader
from shared.imports.embedded import Text
from shared.imports.expansion import follow_document
from shared.imports.manifest import Entry, Manifest
from shared.imports.record import Document
from shared.imports.removal import Removal
from shared.imports.sent_files import SentFiles
from shared.imports.shares import DownloadShares
from shared.imports.sources import Kind
from shared.imports.store import DocumentStore, Superseded
from shared.records.lease import ClaimLost
from shared.uploads.record import Upload
from shared.verdicts.sharing import Sharing

_ESCAPE_AT_END = re.compile(rb"%[^%]?\Z")
_CHANGED = ("The document", "it changed while it was read")


@dataclass(frozen=True)
class FromLink:
    documents: DocumentStore
    removal: Removal
    sharing: Sharing
    downloader: Downloader
    shares: DownloadShares
    sent_files: SentFiles
    max_bytes: int

    def take(self, upload: Upload, generation: str) -> bytes:
        document, manifest = self.join_document(upload)
        entry = manifest.entries[upload.id]
        try:
            body = self._fetch(document, manifest, entry)
            self._check(body, entry)
        except DownloadError as error:
            raise FileFault(FaultCode.DOWNLOAD_FAILED, str(error)) from None
        except Superseded:
            raise Unavailable(*_CHANGED) from None
        return body.data

    def join_document(self, upload: Upload) -> tuple[Document, Manifest]:
        """Give an upload its document's audience, or delete it if that has gone.

        A slow expansion may have made it after a later request had dealt with the files that existed.
        """
        origin = upload.origin
        document = self.documents.get(origin.document_id) if origin else None
        if not (origin and document and document.series == origin.series):
            self.removal.delete_orphan(upload, owner_is_erased=document is None)
            raise ClaimLost
        try:
            manifest = self.documents.manifest(document)
        except Superseded:
            raise Unavailable(*_CHANGED) from None
        follow_document(self.sharing, document, upload)
        return document, manifest

    def _fetch(self, document: Document, manifest: Manifest, entry: Entry) -> Body:
        source = entry.source
        if source.refusal:
            raise DownloadError(source.refusal)
        if source.kind is Kind.DATA:
            return decode_data(Text(source.url.encode(), manifest.embedded).pieces())
        if source.kind is Kind.SENT:
            return Body(self.sent_files.read(document.id, source.url, self.max_bytes), None)
        return self.downloader.download(
            source.url, entry.trusted_root, self.shares.for_one_link(document.owner)
        )

    def _check(self, body: Body, entry: Entry) -> None:
        if not body.data:
            raise DownloadError("The file is empty.")
        if len(body.data) > self.max_bytes:
            raise DownloadError(f"The file is over the limit of {self.max_bytes:,} bytes.")
        _, found = registry.identify(body.data)
        if _is_web_page(found, body.declared_type):
            if entry.is_image:
                raise DownloadError("The address gives a web page, where an image was promised.")
            raise FileFault(FaultCode.WEB_PAGE, "The address gives a web page, so its link is left alone.")
        if entry.is_image and found in (text.TEXT, text.XML):
            raise DownloadError("This is not a picture: it is text, such as a server's error message.")


def decode_data(uri: Iterator[bytes]) -> Body:
    """Decode a `data:` address that comes in pieces, of which the first has its header."""
    header, comma, start = next(uri).partition(b",")
    if not comma:
        raise DownloadError("The data: address has no comma before its data.")
    pieces, data = _unquoted(chain([start], uri)), BytesIO()
    try:
        data.writelines(_from_base64(pieces) if header.rstrip().lower().endswith(b"base64") else pieces)
    except ValueError:
        raise DownloadError("The data: address does not hold valid base64.") from None
    return Body(data.getvalue(), header[len("data:") :].decode())


def _unquoted(pieces: Iterable[bytes]) -> Iterator[bytes]:
    rest = b""
    for piece in pieces:
        quoted = rest + piece.translate(None, b"\r\n")
        split = _ESCAPE_AT_END.search(quoted, max(0, len(quoted) - 2))
        end = split.start() if split else len(quoted)
        yield unquote_to_bytes(quoted[:end])
        rest = quoted[end:]
    yield rest


def _from_base64(pieces: Iterable[bytes]) -> Iterator[bytes]:
    """Like a browser, accept white space, and do without the padding."""
    rest = b""
    for piece in pieces:
        padded = b"".join([rest, *piece.split()])
        digits = padded.rstrip(b"=")
        if b"=" in digits:
            raise ValueError
        end = len(digits) // 4 * 4
        yield base64.b64decode(digits[:end], validate=True)
        rest = padded[end : len(digits) + 1]
    rest = rest.rstrip(b"=")
    yield base64.b64decode(rest + b"=" * (-len(rest) % 4), validate=True)


def _is_web_page(found: FileType, declared_type: str | None) -> bool:
    """Tell by the bytes. The declared type counts only for plain text, such as a bare `<h1>Gone</h1>`."""
    says_html = "html" in (declared_type or "").lower()
    return found == text.HTML or (says_html and found in (text.TEXT, text.XML))
