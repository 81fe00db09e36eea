"""Holds a picture or a video frame that resembles a blocked one, as a cropped or framed copy does."""

from shared.checks.block_index import BlockIndex
from shared.checks.model import KnownFile, ListCheck
from shared.uploads.evidence import HIGHEST_SEVERITY, Finding

SIMILAR = "similar_to_blocked"


class EditedCopiesCheck(ListCheck):
    name = "edited_copies"

    def __init__(self, index: BlockIndex) -> None:
        self._index = index

    @property
    def is_empty(self) -> bool:
        return not self._index.has_any("pdq")

    def match(self, file: KnownFile) -> list[Finding]:
        return [
            Finding(
                check=self.name,
                category=SIMILAR,
                severity=HIGHEST_SEVERITY,
                view=picture.label,
                action="review",
                match=entry.id,
            )
            for picture in file.extracts.pictures
            for entry in self._index.entries_resembling(picture)
        ]
