"""Holds a picture or a video frame that resembles a blocked one, as a copy that was saved again does."""

from collections.abc import Sequence

from shared.checks.block_index import BlockIndex
from shared.checks.model import HashCheck
from shared.formats.model import PictureHash
from shared.uploads.moderation import HIGHEST_SEVERITY, SIMILAR, Finding


class EditedCopiesCheck(HashCheck):
    name = "edited_copies"

    def __init__(self, index: BlockIndex) -> None:
        self._index = index

    def check_hashes(self, pictures: Sequence[PictureHash]) -> list[Finding]:
        return [
            Finding(
                check=self.name,
                category=SIMILAR,
                severity=HIGHEST_SEVERITY,
                view=picture.label,
                action="review",
                match=entry.id,
            )
            for picture in pictures
            if (entry := self._index.entry_resembling(picture))
        ]
