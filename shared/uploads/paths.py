"""Where an upload's blobs are. No user's text is ever part of a blob's name."""

from shared.gateways.blobs import BlobPath
from shared.resources import Container


def incoming(upload_id: str) -> BlobPath:
    return BlobPath(Container.INCOMING, upload_id)


def original(upload_id: str, generation: str) -> BlobPath:
    return BlobPath(Container.ORIGINALS, f"{upload_id}/{generation}/original")


def preview(upload_id: str, generation: str) -> BlobPath:
    return BlobPath(Container.ORIGINALS, f"{upload_id}/{generation}/preview")


def served(upload_id: str, generation: str) -> BlobPath:
    return BlobPath(Container.SERVED, f"{upload_id}/{generation}/file")


def thumbnail(upload_id: str, generation: str) -> BlobPath:
    return BlobPath(Container.SERVED, f"{upload_id}/{generation}/thumbnail")


def views(upload_id: str, original_generation: str, name: str = "") -> BlobPath:
    """Return where a view of an original is, or with no name the prefix of them all."""
    return BlobPath(Container.VIEWS, f"{upload_id}/{original_generation}/{name}")


def in_generation(upload_id: str, container: Container, generation: str) -> list[BlobPath]:
    paths = (path(upload_id, generation) for path in (original, preview, served, thumbnail))
    return [path for path in paths if path.container is container]
