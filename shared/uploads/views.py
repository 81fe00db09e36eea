"""Keeps a file's views for moderators, so that they see what the checks saw.

The views belong to the original's generation, and are removed with it.
"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from pydantic import BaseModel, TypeAdapter

from shared.formats.model import View
from shared.formats.registry import identify
from shared.gateways.blobs import BlobMissing, Blobs
from shared.threads import in_parallel
from shared.uploads import paths

_LIST_NAME = "list"


class KeptView(BaseModel):
    """A passage with its text, or a picture with the name and the type of its blob."""

    label: str
    text: str | None = None
    blob: str | None = None
    content_type: str | None = None


_LIST = TypeAdapter(list[KeptView])


@dataclass(frozen=True)
class ViewStore:
    blobs: Blobs

    def write(self, upload_id: str, generation: str, views: Sequence[View]) -> None:
        """Store the views. Their list is written last, so a reader finds all of them or none."""

        def keep(number: int) -> KeptView:
            label, content = views[number].label, views[number].content
            if isinstance(content, str):
                return KeptView(label=label, text=content)
            content_type = identify(content)[1].content_type
            self.blobs.write(paths.views(upload_id, generation, str(number)), content, content_type)
            return KeptView(label=label, blob=str(number), content_type=content_type)

        kept = in_parallel(keep, range(len(views)), at_once=8)
        self.blobs.write(paths.views(upload_id, generation, _LIST_NAME), _LIST.dump_json(kept))

    def copy(self, source_id: str, source_generation: str, upload_id: str, generation: str) -> bool:
        """Give a forwarded copy the views that are kept of its source, and return whether any are."""

        def copy_blob(name: str) -> None:
            self.blobs.copy(
                paths.views(source_id, source_generation, name), paths.views(upload_id, generation, name)
            )

        if kept := self.read(source_id, source_generation):
            in_parallel(copy_blob, [view.blob for view in kept if view.blob], at_once=8)
            copy_blob(_LIST_NAME)
        return bool(kept)

    def read(self, upload_id: str, generation: str) -> list[KeptView] | None:
        with suppress(BlobMissing):
            return _LIST.validate_json(
                b"".join(self.blobs.read(paths.views(upload_id, generation, _LIST_NAME)))
            )
        return None
