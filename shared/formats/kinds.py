"""The kinds of file, as the API and the settings name them."""

_BY_START_OF_TYPE = {
    "image/": "image",
    "video/": "video",
    "audio/": "audio",
    "text/": "text",
    "application/pdf": "pdf",
    "application/vnd.openxmlformats-officedocument.": "office",
    "application/vnd.oasis.opendocument.": "office",
    "application/vnd.ms-": "office",
    "application/msword": "office",
    "application/rtf": "office",
    "application/epub+zip": "office",
    "application/zip": "archive",
    "application/gzip": "archive",
    "application/x-bzip2": "archive",
    "application/x-xz": "archive",
    "application/zstd": "archive",
    "application/x-tar": "archive",
    "application/x-7z-compressed": "archive",
    "application/vnd.rar": "archive",
}
# A ZIP may be an office file, and so may an installer's container.
_TOLD_APART_BY_DECODING = {
    **{kind: {"video", "audio"} for kind in ("video", "audio")},
    "archive": {"office", "archive"},
    "office": {"office", "other"},
}


def possible_kinds(first_guess: str) -> set[str]:
    """Return what a file may turn out to be, when its first bytes suggest this kind."""
    return _TOLD_APART_BY_DECODING.get(first_guess, {first_guess})


def kind_of(content_type: str) -> str:
    """Return the kind of a file that is served under this type."""
    return next(
        (kind for start, kind in _BY_START_OF_TYPE.items() if content_type.startswith(start)), "other"
    )
