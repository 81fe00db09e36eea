"""The size of a picture's variant. It is apart from the settings, which a sandbox child never loads."""

from typing import NamedTuple


class VariantSize(NamedTuple):
    """A picture fits within `width` pixels each way or, with a `height`, is cropped to fill that box."""

    width: int
    height: int | None = None
