"""File names: kept as the user wrote them, less whatever could mislead a person or a file system."""

import mimetypes
import re
from urllib.parse import quote

LONGEST_NAME = 255
NAMELESS = "file"

# Controls, line separators, and the direction marks that make "exe.gpj" read as "jpg.exe".
_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ufeff]")
# A letter is required, since "Screenshot 10.15.32" has no extension.
_EXTENSION = re.compile(r"\.(?=\d*[A-Za-z])[A-Za-z0-9]{1,16}\Z")


def safe_name(given: str) -> str:
    name = _UNSAFE.sub("", given).replace("\\", "/").rstrip("/ ").rpartition("/")[2].strip()
    if not name.strip("."):
        return NAMELESS
    stem, extension = split_extension(name)
    return stem[: LONGEST_NAME - len(extension)] + extension


def split_extension(name: str) -> tuple[str, str]:
    found = _EXTENSION.search(name)
    return (name[: found.start()], found.group()) if found else (name, "")


def download_name(name: str, content_type: str, extension: str | None) -> str:
    """Return the user's name, ending in an extension that fits what is served."""
    stem, own = split_extension(name)
    if not extension or mimetypes.types_map.get(own.lower()) == content_type or own.lower() == extension:
        return name
    return stem[: LONGEST_NAME - len(extension)] + extension


def content_disposition(name: str, *, inline: bool) -> str:
    # Raw non-ASCII would break Storage's response, and quotes the header.
    return f"{'inline' if inline else 'attachment'}; filename*=UTF-8''{quote(name, safe='')}"
