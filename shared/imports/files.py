"""How a document's files stand, read from their index rows and not one by one."""

from collections import Counter
from dataclasses import dataclass
from functools import lru_cache

from shared.imports.manifest import MAX_FILES, Manifest
from shared.imports.record import Counts, Document
from shared.records import index, keys
from shared.threads import in_parallel
from shared.uploads.origin import delayed_files_in, files_in, shared_files_in
from shared.uploads.sections import Fault
from shared.uploads.states import Status
from shared.uploads.store import UploadStore


@dataclass(frozen=True, slots=True)
class State:
    # `pending` until there is an outcome.
    status: Status
    failed_at_wake: int


class FileStatuses:
    """The files of one manifest, at one moment."""

    def __init__(self, manifest: Manifest, states: dict[str, State]) -> None:
        self.manifest = manifest
        self.states = states
        # The links whose upload is still to be created, or to be started again.
        self.unexpanded = {
            upload_id
            for upload_id in manifest.listed
            if upload_id not in states
            or states[upload_id].failed_at_wake == manifest.entries[upload_id].retry_after_wake
        }

    @property
    def to_expand(self) -> list[str]:
        return [upload_id for upload_id in self.manifest.listed if upload_id in self.unexpanded]

    def status(self, upload_id: str) -> Status:
        return Status.PENDING if upload_id in self.unexpanded else self.states[upload_id].status

    def with_status(self, status: Status) -> set[str]:
        known = self.unexpanded | (self.states.keys() & self.manifest.entries.keys())
        return {upload_id for upload_id in known if self.status(upload_id) is status}

    def failures(self) -> dict[str, int]:
        """Return the wake number of each upload that has failed."""
        return {each: state.failed_at_wake for each, state in self.states.items() if state.failed_at_wake}

    def counts(self) -> Counts:
        counted = Counter(self.status(upload_id) for upload_id in self.manifest.listed)
        counted[Status.FAILED] += counted.pop(Status.DELETED, 0)
        return Counts(total=len(self.manifest.listed), **{status.value: n for status, n in counted.items()})


class Files:
    def __init__(self, uploads: UploadStore) -> None:
        self._uploads = uploads
        # One failure's cause never changes, so a client that polls does not have it read again and again.
        self._fault = lru_cache(MAX_FILES)(self._read_fault)

    def states(self, document: Document, series: str | None = None) -> dict[str, State]:
        """Return the states by upload id, in the document's own series unless another is named."""
        series = series or document.series
        rows = self._scan(document, files_in(series), MAX_FILES) if series else []
        fields = (row.split(".") for row in rows)
        return {upload_id: State(Status(status), int(wake)) for status, wake, upload_id in fields}

    def with_erased(self, statuses: FileStatuses) -> FileStatuses:
        """Return a completed document's statuses, in which an erased file counts as deleted."""
        # An erased file has no index row, but a scan can also miss a file whose status changes meanwhile.
        missing = statuses.unexpanded - statuses.states.keys()
        erased = missing - {upload.id for upload in self._uploads.get_many(missing) if not upload.erased}
        return FileStatuses(
            statuses.manifest, statuses.states | dict.fromkeys(erased, State(Status.DELETED, 0))
        )

    def any_pending(self, document: Document, manifest: Manifest) -> bool:
        """Return whether a listed file has no outcome yet. This is asked often, so it reads few rows."""
        dropped = len(manifest.entries) - len(manifest.listed)
        return not self.pending(document, dropped + 1).isdisjoint(manifest.listed)

    def pending(self, document: Document, limit: int) -> set[str]:
        """Return some of the uploads that a worker has, or will get."""
        rows = self._scan(document, f"{files_in(str(document.series))}{Status.PENDING}.", limit)
        return set(map(keys.id_in, rows))

    def any_shared(self, document: Document) -> bool:
        """Return whether any of the document's files is not private."""
        return bool(self._scan(document, shared_files_in(str(document.series)), 1))

    def delays(self, document: Document) -> dict[str, str]:
        """Return why each upload that has been put off is waiting."""
        rows = self._scan(document, delayed_files_in(str(document.series)), MAX_FILES)
        return {keys.id_in(row): row.partition(".")[0] for row in rows}

    def faults(self, statuses: FileStatuses) -> dict[str, Fault]:
        failed = list(statuses.with_status(Status.FAILED).intersection(statuses.manifest.listed))
        found = in_parallel(lambda upload_id: self._fault(upload_id, statuses.states[upload_id]), failed)
        return {upload_id: fault for upload_id, fault in zip(failed, found, strict=True) if fault}

    def _read_fault(self, upload_id: str, _: State) -> Fault | None:
        upload = self._uploads.get(upload_id)
        return upload.error if upload else None

    def _scan(self, document: Document, prefix: str, limit: int) -> list[str]:
        return index.scan(self._uploads.table, prefix, limit, partitions=[keys.partition_of(document.id)])
