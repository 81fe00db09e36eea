"""Takes down every copy that was forwarded from a rejected file, at any remove."""

from dataclasses import dataclass

from shared.records import index, keys
from shared.review import transitions
from shared.threads import in_parallel
from shared.uploads import indexes
from shared.uploads.cleanup import Cleanup
from shared.uploads.record import Upload
from shared.uploads.store import UploadStore

COPIES_IN_ONE_ROUND = 100
# A moderator's request takes copies down for this long. The sweep does the rest.
SECONDS_FOR_TAKEDOWNS = 20
# A search reads the partitions one by one. So it can miss both a new copy and its source, if that is deleted
# at the same moment. The next search finds the copy.
EMPTY_SEARCHES_NEEDED = 2


@dataclass(frozen=True)
class ForwardedCopies:
    store: UploadStore
    cleanup: Cleanup

    def take_down(self, source: Upload, moderator: str) -> bool:
        """Return whether that was done in time. Copies go on being forwarded until each is down."""
        deadline, empty_searches = self.store.clock.monotonic() + SECONDS_FOR_TAKEDOWNS, 0
        prefix = indexes.forwarded_from([*source.ancestors, source.id])
        while source.was_forwarded and empty_searches < EMPTY_SEARCHES_NEEDED:
            after, empty_searches = "", empty_searches + 1
            while found := index.scan(self.store.table, prefix, COPIES_IN_ONE_ROUND, after=after):
                if self.store.clock.monotonic() > deadline:
                    return False
                listed, after = self.store.get_many(map(keys.id_in, found)), found[-1]
                if copies := [each for each in listed if source.id in each.ancestors]:
                    empty_searches = 0
                    in_parallel(lambda copy: self._take_down(copy, moderator), copies, at_once=8)
        return True

    def _take_down(self, copy: Upload, moderator: str) -> None:
        def edit(draft: Upload) -> None:
            transitions.take_down_copy(draft, moderator, self.cleanup.retention, self.store.clock.now())

        self.cleanup.withdraw(self.store.update(copy, edit).after)
