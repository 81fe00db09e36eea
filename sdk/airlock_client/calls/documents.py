"""Calls that import the files which a Markdown document links to. They need the role `importer`."""

import json
from collections.abc import Sequence
from functools import partial
from typing import Unpack

from airlock_client.calls.base import Calls
from airlock_client.connection import is_path_segment
from airlock_client.errors import ApiError
from airlock_client.models import Document, DocumentOptions, DryRun, ListedDocument, LocalFile, Target
from airlock_client.pages import AsyncPages

# Airlock's limit. A little past it, Azure's host would answer 500 and name no cause.
LARGEST_BODY_BYTES = 99 * 1024**2


class DocumentCalls(Calls):
    async def put_document(self, key: str, markdown: str, **options: Unpack[DocumentOptions]) -> Document:
        """Start importing a document under a key of your choice, and return at once.

        With `version`, raise `stale_version` if it has been edited or deleted since.
        """
        return await self._ask(Document, "PUT", _path(key), _body(markdown, options))

    async def dry_run_document(self, key: str, markdown: str, **options: Unpack[DocumentOptions]) -> DryRun:
        """Return what `put_document` would do with each link."""
        return await self._ask(DryRun, "POST", f"{_path(key)}/dry-run", _body(markdown, options))

    async def offer_document_files(self, key: str, files: Sequence[LocalFile]) -> dict[str, Target]:
        """Return, by SHA-256, where to `send_whole` those of a document's files that Airlock lacks."""
        answer = await self._ask(
            dict[str, dict[str, Target]], "POST", f"{_path(key)}/files", {"files": files}
        )
        return answer["targets"]

    async def get_document(self, key: str) -> Document:
        """Return a document. Its `markdown` has the new links once its status is `completed`."""
        return await self._ask(Document, "GET", _path(key))

    async def wait_for_document(self, key: str, seconds: float = 600) -> Document:
        """Return a document once its import has ended, or as it stands when time is up."""
        read = partial(self.get_document, key)
        return await self._poll(await read(), read, lambda each: each["status"] != "importing", seconds)

    def list_documents(self) -> AsyncPages[ListedDocument]:
        """List the caller's documents, newest first."""
        return AsyncPages(self._connection, "/documents")

    async def retry_document(self, key: str) -> Document:
        """Fetch a document's failed links again."""
        return await self._ask(Document, "POST", f"{_path(key)}/retry")

    async def delete_document(self, key: str) -> None:
        """Remove a document and its files."""
        await self.request("DELETE", _path(key))


def _body(markdown: str, options: DocumentOptions) -> dict[str, object]:
    body = {"markdown": markdown, **options}
    size = len(json.dumps(body, ensure_ascii=False, separators=(",", ":")).encode())
    if size > LARGEST_BODY_BYTES:
        raise ApiError(
            "too_large",
            f"The document has {size} bytes as JSON, and the limit is {LARGEST_BODY_BYTES}. Have the "
            "converter write its embedded files as files, and send those with the document.",
            413,
        )
    return body


def _path(key: str) -> str:
    if not is_path_segment(key):
        raise ApiError("invalid_request", "key: use 1 to 128 letters, digits and the signs . _ ~ -", 422)
    return f"/documents/{key}"
