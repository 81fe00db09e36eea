"""What a caller does with documents: put, read, list or delete them, or ask what a PUT would do."""

import hashlib
import secrets
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from functools import partial
from typing import Any, TypeVar

from pydantic_core import to_json

from shared.errors import Code, Refusal, Unavailable
from shared.events.outbox import Destinations
from shared.imports import responses
from shared.imports.batches import Batches
from shared.imports.copies import CopySources
from shared.imports.embedded import Text
from shared.imports.files import Files, FileStatuses
from shared.imports.manifest import check_link_count
from shared.imports.planner import largest_file, upload_id_of
from shared.imports.presenter import DocumentPresenter, ShownDocument, dry_run, listed
from shared.imports.record import EXPANSION_GRACE, Batch, Document, Options, SentFile, document_id, listed_for
from shared.imports.removal import Removal
from shared.imports.sent_files import SentFiles
from shared.imports.sources import Kind, as_folder
from shared.imports.store import DocumentStore, Superseded
from shared.imports.titles import TITLE_WITHIN, title_of
from shared.records import keys
from shared.records.index import PageRequest
from shared.settings import Settings
from shared.threads import KeyedLocks
from shared.uploads import access
from shared.uploads.access import Caller
from shared.uploads.states import Status, Visibility

T = TypeVar("T")

ATTEMPTS = 10
# A post's few uploads are made before the answer, which spares it a trip through the queue.
MOST_LINKS_EXPANDED_AT_ONCE = 20


@dataclass(frozen=True)
class Submission:
    """The body of a PUT."""

    text: Text
    options: Mapping[str, Any] = field(default_factory=dict)
    """The fields of `Options` that the request names."""
    files: Sequence[SentFile] | None = None
    version: int | None = None
    """The version on which this edit is based."""


@dataclass(frozen=True)
class Documents:
    store: DocumentStore
    files: Files
    sent_files: SentFiles
    copy_sources: CopySources
    batches: Batches
    removal: Removal
    presenter: DocumentPresenter
    destinations: Destinations
    settings: Settings
    _writers: KeyedLocks = field(default_factory=KeyedLocks)

    def put(self, caller: Caller, key: str, submission: Submission) -> ShownDocument:
        def revise(document: Document) -> ShownDocument:
            if document.revision is None:
                # First, since an edit of a deleted document lacks the fields that a new one needs.
                _refuse_if_stale(document, submission.version)
            series, options = document.series or _new_series(), self._options(caller, document, submission)
            edit = hashlib.sha256(
                to_json([submission.text.fingerprint, options, submission.files])
            ).hexdigest()
            # A repeat of the latest edit loses nothing, and its first answer may never have arrived.
            if edit != document.edit_digest:
                _refuse_if_stale(document, submission.version)
            statuses = self._plan(caller, document, series, options, submission)
            # Its owner may have shared one file by itself, and asking for `private` takes that back too.
            sets_sharing = document.revision is not None and (
                options.place != document.options.place
                or (
                    submission.options.get("visibility") is Visibility.PRIVATE
                    and self.files.any_shared(document)
                )
            )
            return self._adopt(caller, document, series, options, statuses, edit, sets_sharing=sets_sharing)

        with self._writers.holding(document_id(caller.id, key)):
            return self._on_latest(caller, key, revise)

    def retry(self, caller: Caller, key: str) -> ShownDocument:
        """Fetch the failed links again, although the text may have only their rewritten form."""

        def revise(document: Document) -> ShownDocument:
            current = self.batches.statuses(_existing(document))
            failures = current.failures()
            failed = {
                each: current.manifest.entries[each] for each in current.manifest.listed if each in failures
            }
            copied = [entry.source.url for entry in failed.values() if entry.source.kind is Kind.COPY]
            available = self.copy_sources.available_to(caller, copied)
            entries = current.manifest.entries | {
                upload_id: entry.model_copy(update={"retry_after_wake": failures[upload_id]})
                for upload_id, entry in failed.items()
                if entry.source.kind is not Kind.COPY or entry.source.url in available
            }
            statuses = FileStatuses(current.manifest.model_copy(update={"entries": entries}), current.states)
            return self._adopt(
                caller, document, str(document.series), document.options, statuses, document.edit_digest
            )

        with self._writers.holding(document_id(caller.id, key)):
            return self._on_latest(caller, key, revise)

    def get(self, caller: Caller, key: str) -> ShownDocument:
        def show(document: Document) -> ShownDocument:
            statuses = self.batches.statuses(_existing(document))
            return self.presenter.show(
                document, statuses if document.batch else self.files.with_erased(statuses)
            )

        return self._on_latest(caller, key, show)

    def page(self, caller: Caller, request: PageRequest) -> responses.DocumentPage:
        page = self.store.page(listed_for(caller.id), request, keys.partitions_of(caller.id))
        return responses.DocumentPage(items=list(map(listed, page.items)), next_cursor=page.next_cursor)

    def delete(self, caller: Caller, key: str) -> None:
        """Delete a document. A repeat is answered like the first request."""
        document = self.store.get(document_id(caller.id, key))
        if document is None or document.version == 0:
            raise _not_found()
        self.removal.delete(document)

    def dry_run(self, caller: Caller, key: str, submission: Submission) -> responses.DryRun:
        def plan(document: Document) -> responses.DryRun:
            series, options = document.series or _new_series(), self._options(caller, document, submission)
            return dry_run(self._plan(caller, document, series, options, submission))

        return self._on_latest(caller, key, plan)

    def file_targets(self, caller: Caller, key: str, files: Sequence[SentFile]) -> responses.FileTargets:
        """Return where to send those of the files that the document does not have yet."""

        check_link_count(len({file.sha256 for file in files}))

        def sign(document: Document) -> responses.FileTargets:
            states, waiting = self.files.states(document), self.sent_files.waiting(document)

            def is_needed(file: SentFile) -> bool:
                state = states.get(upload_id_of(document.id, str(document.series), file.sha256))
                is_missing = state.status is Status.FAILED if state else file.sha256 not in waiting
                return is_missing and file.size <= largest_file(self.settings)

            needed = {file.sha256 for file in filter(is_needed, files)}
            return responses.FileTargets(targets=self.sent_files.targets(document, needed))

        return self._on_latest(caller, key, sign)

    def _on_latest(self, caller: Caller, key: str, action: Callable[[Document], T]) -> T:
        blank = Document(id=document_id(caller.id, key), owner=caller.id, key=key)
        for _ in range(ATTEMPTS):
            with suppress(Superseded):
                return action(self.store.get(blank.id) or blank)
        raise Unavailable("The document", "other requests keep changing it", retry_after=1)

    def _adopt(
        self,
        caller: Caller,
        document: Document,
        series: str,
        options: Options,
        statuses: FileStatuses,
        edit_digest: str | None,
        *,
        sets_sharing: bool = False,
    ) -> ShownDocument:
        """Make a new version of the document, unless nothing would change, and start its work."""
        reshare = sets_sharing or bool(document.batch and document.batch.reshare)
        to_reshare = len(statuses.states) if reshare else 0
        batch = None
        if to_reshare or statuses.counts().pending:
            now = self.store.clock.now()
            batch = Batch(since=now, check_at=now + EXPANSION_GRACE, reshare=reshare)
            statuses.manifest.to_expand = statuses.to_expand
        else:
            planner = self.batches.planner(document.id, series, options)
            statuses = FileStatuses(self.batches.completed(planner, statuses, options), statuses.states)
            is_repeat = (options, statuses.manifest) == (document.options, self.store.manifest(document))
            if is_repeat and document.revision and not document.batch:
                return self.presenter.show(document, statuses)

        title = title_of(statuses.manifest.text.first(TITLE_WITHIN))

        def adopt(draft: Document, revision: str, now: datetime) -> None:
            if draft.series is None:
                draft.created_at = now
            draft.series, draft.options = series, options
            draft.is_metered, draft.quota_bytes = caller.is_metered, caller.quota_bytes
            draft.sharing_number += sets_sharing
            draft.title, draft.counts = title, statuses.counts()
            draft.advance(revision, batch and batch.model_copy(), self.destinations, now)
            if edit_digest != draft.edit_digest:
                draft.edited_version, draft.edit_digest = draft.version, edit_digest

        document = self.store.revise(document, statuses.manifest, adopt)
        if to_reshare + len(statuses.unexpanded) > MOST_LINKS_EXPANDED_AT_ONCE:
            self.batches.queue(document)
        elif batch:
            self.batches.expand(document)
        return self.presenter.show(document, statuses)

    def _plan(
        self, caller: Caller, document: Document, series: str, options: Options, submission: Submission
    ) -> FileStatuses:
        current = self.batches.statuses(document)
        manifest = self.batches.planner(document.id, series, options).revised(
            current.manifest,
            submission.text,
            submission.files,
            current.failures(),
            partial(self.copy_sources.available_to, caller),
        )
        return FileStatuses(manifest, current.states)

    def _options(self, caller: Caller, document: Document, submission: Submission) -> Options:
        before, given = document.options, submission.options
        if not (document.revision or given.get("visibility") or given.get("space")):
            raise Refusal(Code.INVALID_REQUEST, "A new document needs a visibility or a space.")
        space = given.get("space", before.space)
        visibility = given.get("visibility") or (before.visibility if document.revision else None)
        visibility = access.choose_visibility(space, visibility)
        access.require_membership(caller, space, visibility, before=before)
        options = Options.model_validate({**dict(before), **given, "visibility": visibility})
        widest = self.settings.import_path_prefix
        _require_inside("source_prefix", options.source_prefix, widest)
        _require_inside("base", options.base, options.source_prefix or widest)
        return options


def _require_inside(field_name: str, folder: str | None, parent: str) -> None:
    if folder and not as_folder(folder).startswith(as_folder(parent)):
        raise Refusal(Code.INVALID_REQUEST, f"{field_name}: must be a folder inside {as_folder(parent)}.")


def _refuse_if_stale(document: Document, version: int | None) -> None:
    if version is not None and not document.is_unedited_since(version):
        state = f"is at version {document.version}" if document.revision else "does not exist"
        raise Refusal(Code.STALE_VERSION, f"The document {state}. Read it again.")


def _existing(document: Document) -> Document:
    if document.revision is None:
        raise _not_found()
    return document


def _not_found() -> Refusal:
    return Refusal(Code.NOT_FOUND, "There is no such document.")


def _new_series() -> str:
    return secrets.token_hex(16)
