"""What a caller does with a document: put it, read it, delete it, or ask what putting it would do."""

import secrets
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, TypeVar

from shared.errors import Code, Refusal, Unavailable
from shared.events.dispatcher import Event
from shared.events.outbox import Destinations
from shared.imports import responses
from shared.imports.batches import Batches
from shared.imports.expansion import links_to_expand
from shared.imports.files import Files, FileStatuses
from shared.imports.record import EXPANSION_GRACE, Batch, Counts, Document, Options, document_id
from shared.imports.removal import Removal
from shared.imports.sources import as_folder
from shared.imports.store import DocumentStore, Superseded
from shared.settings import Settings
from shared.threads import KeyedLocks
from shared.timing import now
from shared.uploads import access
from shared.uploads.access import Caller
from shared.uploads.presenter import Presenter
from shared.uploads.responses import UploadError

T = TypeVar("T")

ATTEMPTS = 10
# A post's few uploads are made before the answer, which spares it a trip through the queue.
MOST_LINKS_EXPANDED_AT_ONCE = 20


@dataclass(frozen=True)
class Documents:
    store: DocumentStore
    files: Files
    batches: Batches
    removal: Removal
    presenter: Presenter
    destinations: Destinations
    settings: Settings
    _writers: KeyedLocks = field(default_factory=KeyedLocks)

    def put(self, caller: Caller, key: str, markdown: str, given: Mapping[str, Any]) -> responses.Document:
        """Store a new version of a document. `given` holds the fields of `Options` that the request names."""
        with self._writers.holding(document_id(caller.id, key)):
            return self._on_latest(caller, key, lambda document: self._put(caller, document, markdown, given))

    def get(self, caller: Caller, key: str) -> responses.Document:
        def show(document: Document) -> responses.Document:
            if document.revision is None:
                raise _not_found()
            return self._show(document, self.batches.statuses(document))

        return self._on_latest(caller, key, show)

    def delete(self, caller: Caller, key: str) -> None:
        """Delete a document. A repeat is answered like the first request, and finishes what that one left."""
        document = self.store.get(document_id(caller.id, key))
        if document is None or document.version == 0:
            raise _not_found()
        self.removal.delete(document)

    def dry_run(self, caller: Caller, key: str, markdown: str, given: Mapping[str, Any]) -> responses.DryRun:
        def plan(document: Document) -> responses.DryRun:
            options = self._options(caller, document, given)
            statuses = self._plan(document, document.series or _new_series(), options, markdown)
            return responses.DryRun(links=[_planned(statuses, each) for each in statuses.manifest.listed])

        return self._on_latest(caller, key, plan)

    def _on_latest(self, caller: Caller, key: str, action: Callable[[Document], T]) -> T:
        blank = Document(id=document_id(caller.id, key), owner=caller.id, key=key)
        for _ in range(ATTEMPTS):
            with suppress(Superseded):
                return action(self.store.get(blank.id) or blank)
        raise Unavailable("The document", "other requests keep changing it", retry_after=1)

    def _put(
        self, caller: Caller, document: Document, markdown: str, given: Mapping[str, Any]
    ) -> responses.Document:
        series, options = document.series or _new_series(), self._options(caller, document, given)
        statuses = self._plan(document, series, options, markdown)
        reshare = _must_reshare(document, options)
        to_expand = links_to_expand(statuses, reshare)
        counts = statuses.counts()
        batch = None
        if to_expand or counts.pending:
            batch = Batch(since=now(), check_at=now() + EXPANSION_GRACE, reshare=reshare)
        else:
            planner = self.batches.planner(document.id, series, options)
            statuses = FileStatuses(self.batches.completed(planner, statuses, options), statuses.states)
            is_repeat = (options, statuses.manifest) == (document.options, self.store.manifest(document))
            if is_repeat and document.revision and not document.batch:
                return self._show(document, statuses)

        def adopt(draft: Document, revision: str) -> None:
            draft.series, draft.options, draft.counts = series, options, counts
            draft.advance(revision, batch and batch.model_copy(), self.destinations, now())

        document = self.store.revise(document, statuses.manifest, adopt)
        if len(to_expand) > MOST_LINKS_EXPANDED_AT_ONCE:
            self.batches.queue(document)
        elif batch:
            self.batches.expand(document, lambda: statuses)
        return self._show(document, statuses)

    def _plan(self, document: Document, series: str, options: Options, markdown: str) -> FileStatuses:
        current = self.batches.statuses(document)
        failed = {
            each: state.failed_at_wake for each, state in current.states.items() if state.failed_at_wake
        }
        planner = self.batches.planner(document.id, series, options)
        return FileStatuses(planner.revised(current.manifest, markdown, failed), current.states)

    def _options(self, caller: Caller, document: Document, given: Mapping[str, Any]) -> Options:
        before = document.options
        if not (document.revision or given.get("visibility") or given.get("space")):
            raise Refusal(Code.INVALID_REQUEST, "A new document needs a visibility or a space.")
        space = given.get("space", before.space)
        visibility = given.get("visibility") or (before.visibility if document.revision else None)
        visibility = access.choose_visibility(space, visibility)
        access.require_membership(caller, space, visibility, before=before)
        widest = as_folder(self.settings.import_path_prefix)
        options = Options.model_validate({**dict(before), **given, "visibility": visibility})
        if options.source_prefix and not as_folder(options.source_prefix).startswith(widest):
            raise Refusal(Code.INVALID_REQUEST, f"source_prefix: must be a folder inside {widest}.")
        return options

    def _show(self, document: Document, statuses: FileStatuses) -> responses.Document:
        manifest, faults = statuses.manifest, self.files.faults(statuses)
        links = [
            responses.DocumentLink(
                source=manifest.entries[upload_id].written,
                upload_id=upload_id,
                preview_url=self.presenter.preview_url(upload_id, manifest.entries[upload_id].name),
                status=statuses.status(upload_id),
                error=UploadError.model_validate(faults[upload_id]) if upload_id in faults else None,
            )
            for upload_id in manifest.listed
        ]
        summary = _summary(document, statuses.counts())
        return responses.Document(**dict(summary), markdown=manifest.markdown, links=links)


def _not_found() -> Refusal:
    return Refusal(Code.NOT_FOUND, "There is no such document.")


def event(document: Document, audience: str) -> Event:
    return Event.of("document.updated", audience, _summary(document, document.counts).model_dump(mode="json"))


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


def _new_series() -> str:
    return secrets.token_hex(16)


def _must_reshare(document: Document, options: Options) -> bool:
    before = document.options
    changes = (options.space, options.visibility) != (before.space, before.visibility)
    return bool(document.revision and changes) or bool(document.batch and document.batch.reshare)


def _planned(statuses: FileStatuses, upload_id: str) -> responses.PlannedLink:
    entry = statuses.manifest.entries[upload_id]
    if upload_id not in statuses.unexpanded:
        return responses.PlannedLink(source=entry.written, action="keep", reason=None)
    refusal = entry.source.refusal
    return responses.PlannedLink(
        source=entry.written, action="refuse" if refusal else "import", reason=refusal
    )
