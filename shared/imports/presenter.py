"""Shows a document to its owner, in a list, in an event or as a dry run."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from shared.errors import Unavailable
from shared.events.dispatcher import Event
from shared.imports import responses
from shared.imports.embedded import Text
from shared.imports.files import Files, FileStatuses
from shared.imports.manifest import Manifest
from shared.imports.record import Counts, Document
from shared.imports.store import Superseded
from shared.timing import Clock
from shared.uploads.responses import UploadError
from shared.uploads.states import Status


@dataclass(frozen=True)
class ShownDocument:
    """An answer whose text is kept apart from its other fields, so that it is never a string."""

    fields: responses.Document
    text: Text

    def as_json(self) -> bytes:
        others = self.fields.model_dump_json(exclude={"markdown"}).encode()
        try:
            return self.text.as_json(others.removesuffix(b"}") + b',"markdown":', b"}")
        except Superseded:
            raise Unavailable("The document", "it changed while it was read", retry_after=1) from None


@dataclass(frozen=True)
class DocumentPresenter:
    files: Files
    preview_url: Callable[[str, str], str]

    def show(self, document: Document, statuses: FileStatuses) -> ShownDocument:
        manifest, faults = statuses.manifest, self.files.faults(statuses)
        delays = self.files.delays(document) if document.batch else {}
        links = [
            responses.DocumentLink(
                source=manifest.entries[upload_id].written,
                name=manifest.entries[upload_id].name,
                upload_id=upload_id,
                preview_url=self.preview_url(upload_id, manifest.entries[upload_id].name),
                status=statuses.status(upload_id),
                error=UploadError.model_validate(faults[upload_id]) if upload_id in faults else None,
                delayed=delays.get(upload_id) if statuses.status(upload_id) is Status.PENDING else None,
            )
            for upload_id in manifest.listed
        ]
        fields = responses.Document(
            **dict(_summary(document, statuses.counts())),
            remote=document.options.remote,
            markdown="",
            links=links,
            **_notices(manifest),
        )
        return ShownDocument(fields, manifest.text)


def listed(document: Document) -> responses.ListedDocument:
    summary = _summary(document, document.counts)
    return responses.ListedDocument(**dict(summary), title=document.title, created_at=document.created_at)


def event(clock: Clock, document: Document, audience: str) -> Event:
    return Event.of(
        "document.updated", audience, _summary(document, document.counts).model_dump(mode="json"), clock.now()
    )


def dry_run(statuses: FileStatuses) -> responses.DryRun:
    links = [_planned(statuses, upload_id) for upload_id in statuses.manifest.listed]
    return responses.DryRun(links=links, **_notices(statuses.manifest))


def _summary(document: Document, counts: Counts) -> responses.DocumentSummary:
    return responses.DocumentSummary(
        key=document.key,
        owner=document.owner,
        space=document.options.space,
        visibility=document.options.visibility,
        version=document.version,
        status=document.status,
        counts=responses.Counts.model_validate(counts),
    )


def _notices(manifest: Manifest) -> dict[str, Any]:
    return {
        "skipped": list(map(responses.Skipped.model_validate, manifest.skipped)),
        "warnings": list(map(responses.DocumentWarning.model_validate, manifest.warnings)),
    }


def _planned(statuses: FileStatuses, upload_id: str) -> responses.PlannedLink:
    entry = statuses.manifest.entries[upload_id]
    if upload_id not in statuses.unexpanded:
        return responses.PlannedLink(source=entry.written, action="keep", reason=None)
    refusal = entry.source.refusal
    return responses.PlannedLink(
        source=entry.written, action="refuse" if refusal else "import", reason=refusal
    )
