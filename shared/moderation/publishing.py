"""Writes the copies of a judged file, under the generation of the writer's claim."""

from collections.abc import Callable

from shared.formats.model import Rendition
from shared.gateways.blobs import Blobs
from shared.threads import in_parallel
from shared.uploads import paths
from shared.uploads.record import Preview, Served, Upload


def publish(blobs: Blobs, upload: Upload, rendition: Rendition, generation: str) -> Served:
    target, content, thumbnail = paths.served(upload.id, generation), rendition.content, rendition.thumbnail

    def write_file() -> None:
        if content is not None:
            blobs.write(target, content, rendition.content_type)
        elif upload.original:
            blobs.copy(paths.original(upload.id, upload.original.generation), target)
            blobs.reset_headers(target, rendition.content_type)

    writes: list[Callable[[], None]] = [write_file]
    if thumbnail:
        writes.append(lambda: blobs.write(paths.thumbnail(upload.id, generation), thumbnail, "image/webp"))
    in_parallel(lambda write: write(), writes)
    return Served(
        generation=generation,
        content_type=rendition.content_type,
        extension=rendition.extension,
        inline=rendition.inline,
        size=(upload.size or 0) if content is None else len(content),
        width=rendition.width,
        height=rendition.height,
        has_thumbnail=bool(thumbnail),
        placeholder=rendition.placeholder,
    )


def keep_preview(blobs: Blobs, upload: Upload, rendition: Rendition, generation: str) -> Preview | None:
    """Whatever the verdict, since an approved picture can be taken down and appealed."""
    if upload.original and upload.original.preview:
        return upload.original.preview
    if not (rendition.converted and rendition.content):
        return None
    blobs.write(paths.preview(upload.id, generation), rendition.content, rendition.content_type)
    return Preview(generation=generation, content_type=rendition.content_type)
