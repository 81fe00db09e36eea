"""Working with the blobs of a served copy."""

import hashlib

from shared.gateways.blobs import Blobs
from shared.threads import in_parallel
from shared.uploads import paths
from shared.uploads.record import Upload
from shared.uploads.sections import Served


def copy_served(blobs: Blobs, source: tuple[str, Served], target: tuple[str, Served]) -> None:
    """Copy a file with its thumbnail and its variants. Each side is an upload's id and its served copy."""
    pairs = zip(paths.served_copies(*source), paths.served_copies(*target), strict=True)
    in_parallel(lambda pair: blobs.copy(*pair), pairs)


def served_sha256(blobs: Blobs, upload: Upload, served: Served) -> str:
    """Return the hash of the bytes that members get. Format 1 did not record that of a stripped picture."""
    if upload.original and upload.original.copy_sha256:
        return upload.original.copy_sha256
    if not served.inline:
        return str(upload.sha256)
    digest = hashlib.sha256()
    for chunk in blobs.read(paths.served(upload.id, served.generation)):
        digest.update(chunk)
    return digest.hexdigest()
