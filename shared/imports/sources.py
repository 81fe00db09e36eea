"""Decides which addresses are imported, and which of them may be at a private address."""

import re
import unicodedata
from dataclasses import dataclass
from enum import StrEnum
from urllib.parse import unquote

from ada_url import join_url

# Resolving a path needs some base, even when no converter is configured.
_NOWHERE = "https://nowhere.invalid"
_HAS_HOST = re.compile(r"[/\\]{2}")
_IGNORED_BY_BROWSERS = str.maketrans("", "", "\t\r\n")
# `..;` is a parent folder to Java servers, and `.. ` to Windows.
_PARENT_FOLDER = re.compile(r"[/\\]\.\.[ .]*(?:[/\\;]|$)|[\x00-\x1f]")
_NOT_ASCII = re.compile(r"[^\0-\x7f]")
_AUTHORITY = re.compile(r"[\0- ]*+(?:[A-Za-z][A-Za-z0-9+.-]*+:[/\\]*+|[/\\]{2,}+)([^/\\?#]*)")
_DECODING_ROUNDS = 4
# The 253 characters that DNS allows, and a port.
_LONGEST_HOST = 260
LONGEST_ADDRESS = 8000


class Kind(StrEnum):
    CONVERTER = "converter"
    REMOTE = "remote"
    DATA = "data"
    REFUSED = "refused"


@dataclass(frozen=True, slots=True)
class Source:
    """Where a file comes from. Two spellings of one address have the same `url`."""

    kind: Kind
    url: str
    refusal: str | None = None


def as_folder(prefix: str) -> str:
    """Give a path prefix the form that addresses have, with a final slash so that `/job1` misses `/job10`."""
    return join_url(_NOWHERE, f"./{prefix.strip('/')}/").removeprefix(_NOWHERE).replace("//", "/")


def is_inside(url: str, root: str) -> bool:
    """Tell whether a resolved address stays in a folder, however its server decodes it."""
    if len(url) > LONGEST_ADDRESS or not url.startswith(root):
        return False
    path = "/" + url.removeprefix(root).partition("?")[0]
    for _ in range(_DECODING_ROUNDS):
        # One character at a time, since normalising a run of combining marks takes quadratic time.
        path = _NOT_ASCII.sub(lambda found: unicodedata.normalize("NFKC", found[0]), unquote(path))
    return unquote(path) == path and not _PARENT_FOLDER.search(path)


class Scope:
    """What one document may import."""

    def __init__(self, converter: str | None, prefix: str, remote: bool) -> None:
        self._base = join_url(_NOWHERE, f"{converter}/") if converter else None
        self._prefix = as_folder(prefix)
        self._remote = remote
        self.root = self._base and self._base + self._prefix[1:]
        """The folder on the converter, or None without one."""

    def source_of(self, address: str, is_image: bool) -> Source | None:
        """Return where an address leads, or None if it is to be left alone."""
        address = address.translate(_IGNORED_BY_BROWSERS).strip(" ")
        if address[:5].lower() == "data:":
            return Source(Kind.DATA, address) if is_image else None
        source = self._on_converter(address) or (self._elsewhere(address) if is_image else None)
        if source and len(source.url) > LONGEST_ADDRESS:
            return Source(
                Kind.REFUSED, source.url, f"The address is over {LONGEST_ADDRESS:,} characters long."
            )
        return source

    def _on_converter(self, address: str) -> Source | None:
        if not (self._base and self.root and address):
            return None
        # A path is joined to the whole base URL, which may have a path of its own.
        is_path = address.startswith(("/", "\\")) and not _HAS_HOST.match(address)
        url = resolve(self._base, f".{address}" if is_path else address)
        # An address that is too long is not looked into, and the caller refuses it.
        if url and (is_inside(url, self.root) or (len(url) > LONGEST_ADDRESS and url.startswith(self.root))):
            return Source(Kind.CONVERTER, url)
        if address.startswith((self._prefix, self.root)) or (url and url.startswith(self.root)):
            return Source(
                Kind.REFUSED, address, f"The address leads out of {self._prefix}, so it was refused."
            )
        return None

    def _elsewhere(self, address: str) -> Source | None:
        if not self._remote:
            return None
        if _HAS_HOST.match(address):
            address = f"https:{address}"
        if not address[:6].lower().startswith(("http:", "https:")):
            return None
        url = resolve("about:blank", address)
        return Source(Kind.REMOTE, url) if url else Source(Kind.REFUSED, address, "The address is malformed.")


def resolve(base: str, address: str) -> str | None:
    """Resolve an address as a browser does. Return None if it is malformed."""
    # The parser normalises a host name, which takes quadratic time, so its length is checked first.
    authority = _AUTHORITY.match(address.translate(_IGNORED_BY_BROWSERS))
    if authority and len(authority[1].rpartition("@")[2]) > _LONGEST_HOST:
        return None
    try:
        return join_url(base, address)
    except ValueError:
        return None
