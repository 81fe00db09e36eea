"""Where an upload's blobs are. No user's text is ever part of a blob's name."""

from shared.gateways.blobs import BlobPath, Blobs
from shared.resources import Container
from shared.threads import in_parallel
from shared.uploads.record import Upload
from shared.uploads.sections import Served


def incoming(upload_id: str) -> BlobPath:
    return BlobPath(Container.INCOMING, upload_id)


def original(upload_id: str, generation: str) -> BlobPath:
    return BlobPath(Container.ORIGINALS, f"{upload_id}/{generation}/original")


def preview(upload_id: str, generation: str) -> BlobPath:
    return BlobPath(Container.ORIGINALS, f"{upload_id}/{generation}/preview")


def working_copy(upload_id: str, generation: str) -> BlobPath:
    """Return where an attempt writes a recording's copy, before it is known who may see that."""
    return BlobPath(Container.ORIGINALS, f"{upload_id}/{generation}/copy")


def extracts(upload_id: str, generation: str) -> BlobPath:
    return BlobPath(Container.ORIGINALS, f"{upload_id}/{generation}/extracts")


def served(upload_id: str, generation: str) -> BlobPath:
    return BlobPath(Container.SERVED, f"{upload_id}/{generation}/file")


def thumbnail(upload_id: str, generation: str) -> BlobPath:
    return BlobPath(Container.SERVED, f"{upload_id}/{generation}/thumbnail")


def variant(upload_id: str, generation: str, name: str) -> BlobPath:
    """Return where a variant is. Its name is the operator's, and holds only letters, digits, `_` and `-`."""
    return BlobPath(Container.SERVED, f"{upload_id}/{generation}/variant-{name}")


def served_copies(upload_id: str, copy: Served) -> list[BlobPath]:
    """Return every blob that a served copy consists of, the file first."""
    thumbnails = [thumbnail(upload_id, copy.generation)] if copy.has_thumbnail else []
    variants = [variant(upload_id, copy.generation, name) for name in copy.variants]
    return [served(upload_id, copy.generation), *thumbnails, *variants]


def copy_served(blobs: Blobs, source: tuple[str, Served], target: tuple[str, Served]) -> None:
    """Copy a file with its thumbnail and its variants. Each side is an upload's id and its served copy."""
    pairs = zip(served_copies(*source), served_copies(*target), strict=True)
    in_parallel(lambda pair: blobs.copy(*pair), pairs)


def views(upload_id: str, original_generation: str, name: str = "") -> BlobPath:
    """Return where a view of an original is, or with no name the prefix of them all."""
    return BlobPath(Container.VIEWS, f"{upload_id}/{original_generation}/{name}")


def in_generation(upload: Upload, container: Container, generation: str) -> list[BlobPath]:
    """Return every blob that a generation could hold."""
    paths = [
        path(upload.id, generation) for path in (original, preview, working_copy, extracts, served, thumbnail)
    ]
    paths += [variant(upload.id, generation, name) for name in upload.variants]
    return [path for path in paths if path.container is container]
