"""Under a legal hold, an upload goes through every change as usual, but the blob of its original stays."""

from shared.uploads.record import Upload
from shared.uploads.sections import Preserved
from shared.uploads.states import Status


def at_risk(before: Upload, after: Upload) -> list[Preserved]:
    """Return the originals that this change lets go of. A deletion counts, since it drops the file's name."""
    is_deleted = after.status is Status.DELETED and before.status is not Status.DELETED
    risked = all_originals(before) if is_deleted or after.original is None else before.preserved
    return [each for each in risked if each not in after.preserved]


def all_originals(upload: Upload) -> list[Preserved]:
    original = upload.original
    if original is None or any(each.generation == original.generation for each in upload.preserved):
        return upload.preserved
    own = Preserved(generation=original.generation, name=upload.name, size=upload.size, sha256=upload.sha256)
    return [*upload.preserved, own]
