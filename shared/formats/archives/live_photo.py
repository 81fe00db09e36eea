"""A .livp, which is a ZIP of an iPhone's photo and the video around it. It is served as the photo."""

from collections import deque
from dataclasses import replace
from pkgutil import resolve_name

from shared.formats import images, media
from shared.formats.archives.reader import ZipReader
from shared.formats.members.member import Member
from shared.formats.model import MIB, Coverage, Extraction, ImageTooLarge, Source, Undecodable

# A photo of 48 megapixels is smaller. A streamed job has no memory to spare for a much larger one.
_LARGEST_PHOTO = 16 * MIB
# The programs that write these files end the ZIP's comment with "LIVP", in hex.
_MARK = b"4C495650"


def extract_live_photo(archive: ZipReader, source: Source) -> Extraction | None:
    """Return None for any other ZIP, and for one whose photo is not sound. That is judged as an archive."""
    if not (source.is_served and not source.limits.keeps_metadata and _is_a_pair(archive)):
        return None
    hashes: list[str] = []
    members = [
        Member(each.name, each.info.file_size, archive.chunks(each), hashes) for each in archive.entries
    ]
    photo, video = sorted(members, key=lambda member: member.file_type.kind)
    # Only the mark tells a JPEG and its video from two files that someone means to share.
    photo_types = (images.HEIC, images.JPEG) if archive.comment.endswith(_MARK) else (images.HEIC,)
    if (
        photo.file_type not in photo_types
        or video.file_type != media.QUICKTIME
        or photo.size > _LARGEST_PHOTO
    ):
        return None
    content = b"".join(photo.chunks)
    deque(video.chunks, maxlen=0)
    try:
        found: Extraction = resolve_name(photo.format.extractor)(
            Source(content, photo.file_type, len(content), source.limits, source.allowance)
        )
    except (Undecodable, ImageTooLarge):
        return None
    if archive.remarks.unreadable or found.view_set.coverage is not Coverage.COMPLETE:
        return None
    return replace(found, view_set=replace(found.view_set, kind="image", member_hashes=hashes))


def _is_a_pair(archive: ZipReader) -> bool:
    stems = {entry.name.lower().partition(".")[0] for entry in archive.entries}
    return (
        len(archive.entries) == 2
        and (len(stems) == 1 or archive.comment.endswith(_MARK))
        and any(entry.name.lower().endswith(".mov") for entry in archive.entries)
        and all(map(archive.admit, archive.entries))
    )
