"""Fetching a linked file's bytes for the pipeline. From there on it is an upload like any other."""

import base64
from dataclasses import dataclass
from urllib.parse import unquote_to_bytes

from shared.errors import FaultCode, FileFault, Unavailable
from shared.formats import registry, text
from shared.formats.model import FileType
from shared.gateways.origin import Body, DownloadError
from shared.imports.download import Downloader
from shared.imports.expansion import follow_document
from shared.imports.manifest import Entry
from shared.imports.record import Document
from shared.imports.removal import Removal
from shared.imports.sent_files import SentFiles
from shared.imports.shares import DownloadShares
from shared.imports.sources import Kind
from shared.imports.store import DocumentStore, Superseded
from shared.records.lease import ClaimLost
from shared.uploads.record import Upload
from shared.verdicts.sharing import Sharing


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
        document, entry = self.join_document(upload)
        try:
            body = self._fetch(document, entry)
            self._check(body, entry)
        except DownloadError as error:
            raise FileFault(FaultCode.DOWNLOAD_FAILED, str(error)) from None
        return body.data

    def join_document(self, upload: Upload) -> tuple[Document, Entry]:
        """Give an upload its document's audience, or delete it if that has gone.

        A slow expansion may have made it after a later request had dealt with the files that existed.
        """
        origin = upload.origin
        document = self.documents.get(origin.document_id) if origin else None
        if not (origin and document and document.series == origin.series):
            self.removal.delete_orphan(upload, owner_is_erased=document is None)
            raise ClaimLost
        try:
            entry = self.documents.manifest(document).entries[upload.id]
        except Superseded:
            raise Unavailable("The document", "it changed while it was read") from None
        follow_document(self.sharing, document, upload)
        return document, entry

    def _fetch(self, document: Document, entry: Entry) -> Body:
        source = entry.source
        if source.refusal:
            raise DownloadError(source.refusal)
        if source.kind is Kind.DATA:
            return decode_data(source.url)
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


def decode_data(uri: str) -> Body:
    header, comma, payload = uri.partition(",")
    data = unquote_to_bytes(payload)
    if not comma:
        raise DownloadError("The data: address has no comma before its data.")
    if header.rstrip().lower().endswith("base64"):
        # Browsers accept white space, and do without the padding.
        digits = b"".join(data.split()).rstrip(b"=")
        try:
            data = base64.b64decode(digits + b"=" * (-len(digits) % 4), validate=True)
        except ValueError:
            raise DownloadError("The data: address does not hold valid base64.") from None
    return Body(data, header[len("data:") :])


def _is_web_page(found: FileType, declared_type: str | None) -> bool:
    """Tell by the bytes. The declared type counts only for plain text, such as a bare `<h1>Gone</h1>`."""
    says_html = "html" in (declared_type or "").lower()
    return found == text.HTML or (says_html and found in (text.TEXT, text.XML))
