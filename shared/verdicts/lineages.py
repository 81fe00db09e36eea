"""A takedown reaches every forwarded copy at once, however many there are.

The takedown is noted in one record, which an upload shares with all its copies. Whoever reads a copy looks
there first, and takes the copy down if the job has not come to it yet.
"""

from datetime import datetime
from typing import ClassVar

from pydantic import Field

from shared.errors import FaultCode
from shared.records.record import Record, Stored
from shared.records.store import Store
from shared.uploads import transitions
from shared.uploads.record import Upload
from shared.uploads.rulings import Ruling
from shared.uploads.sections import Step
from shared.uploads.states import Status
from shared.verdicts.applying import Verdicts


class Takedown(Stored):
    # The upload whose copies are taken down, at any remove.
    source: str
    ruling: Ruling
    moderator: str | None = None


class Lineage(Record):
    """Its id is that of the upload that was first sent."""

    kind: ClassVar[str] = "lineage"

    takedowns: list[Takedown] = Field(default_factory=list)

    def pending_for(self, copy: Upload) -> Takedown | None:
        """Return a takedown that has yet to be applied to this copy."""
        unseen = self.takedowns[copy.forward.takedowns_seen :] if copy.forward else []
        return next((each for each in unseen if each.source in copy.ancestors), None)


class Lineages:
    def __init__(self, verdicts: Verdicts) -> None:
        self._verdicts, self._uploads = verdicts, verdicts.store
        self._store = Store(self._uploads.table, Lineage, self._uploads.clock)

    def of(self, first_id: str) -> Lineage:
        return self._store.get(first_id) or Lineage(id=first_id)

    def add(self, first_id: str, takedown: Takedown) -> None:
        def append(draft: Lineage, _: datetime) -> None:
            if all(each.ruling.id != takedown.ruling.id for each in draft.takedowns):
                draft.takedowns.append(takedown)

        self._store.update(Lineage(id=first_id), append)

    def current(self, upload_id: str) -> Upload | None:
        """Read an upload in order to show it, forward it or decide on it."""
        upload = self._uploads.get(upload_id)
        return upload and self.enforce(upload)

    def enforce(self, upload: Upload) -> Upload:
        """Return an upload with any takedown of its ancestors applied."""
        if upload.forward is None or upload.status is Status.DELETED:
            return upload
        lineage = self.of(upload.ancestors[0])

        def take_down(draft: Upload, now: datetime) -> None:
            takedown = lineage.pending_for(draft)
            if not (draft.forward and takedown) or draft.status is Status.DELETED:
                return
            draft.forward.takedowns_seen = len(lineage.takedowns)
            if draft.is_being_forwarded:
                transitions.fail(draft, FaultCode.SOURCE_WITHDRAWN, transitions.SOURCE_WITHDRAWN, now)
            elif draft.original and (draft.open_appeal or not draft.rulings.is_final):
                transitions.rule(draft, takedown.ruling)
                action = "blocked_copy" if takedown.ruling.by == "blocklist" else "rejected_copy"
                self._verdicts.apply(draft, Step(action=action, actor=takedown.moderator), now)

        return self._verdicts.write(upload, take_down) if lineage.pending_for(upload) else upload
