"""Decides which addresses are imported, why others are not, and which may be at a private address."""

import posixpath
import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum
from urllib.parse import unquote

from ada_url import join_url

from shared.imports.notices import SkipCode
from shared.imports.record import SentFile

# Resolving a path needs some base, even when no converter is configured.
_NOWHERE = "https://nowhere.invalid"
_HAS_HOST = re.compile(r"[/\\]{2}")
_IGNORED_BY_BROWSERS = str.maketrans("", "", "\t\r\n")
# `..;` is a parent folder to Java servers, and `.. ` to Windows.
_PARENT_FOLDER = re.compile(r"[/\\]\.\.[ .]*(?:[/\\;]|$)|[\x00-\x1f]")
_NOT_ASCII = re.compile(r"[^\0-\x7f]")
_AUTHORITY = re.compile(r"[\0- ]*+(?:[A-Za-z][A-Za-z0-9+.-]*+:[/\\]*+|[/\\]{2,}+)([^/\\?#]*)")
# One letter before the colon is a drive on Windows.
_HAS_SCHEME = re.compile(r"[A-Za-z][A-Za-z0-9+.-]++:")
_FILE_SCHEME = re.compile(r"\Afile://(?:/(?=[A-Za-z]:))?", re.IGNORECASE)
_FROM_THE_TOP = re.compile(r"(?:[A-Za-z]:)?[/\\]")
_WEB_PAGE = re.compile(r"(?:/|\.(?:x?html?|php|aspx?|jsp))\Z", re.IGNORECASE)
_DOCUMENT_ENDINGS = ("", ".md", ".markdown")
_DECODING_ROUNDS = 4
# The 253 characters that DNS allows, and a port.
_LONGEST_HOST = 260
LONGEST_ADDRESS = 8000


class Kind(StrEnum):
    CONVERTER = "converter"
    REMOTE = "remote"
    DATA = "data"
    SENT = "sent"
    COPY = "copy"
    REFUSED = "refused"


@dataclass(frozen=True, slots=True)
class Source:
    """Where a file comes from. Two spellings of one address have the same `url`.

    For a file that was sent with the document, that is its SHA-256. For a copy, it is the id of the upload.
    """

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


def local_path(address: str) -> str | None:
    """Return the path on the writer's disk that an address would name, or None if it names a server."""
    address = _FILE_SCHEME.sub("", _cleaned(address))
    if _HAS_SCHEME.match(address) or _HAS_HOST.match(address) or len(address) > LONGEST_ADDRESS:
        return None
    return posixpath.normpath(unquote(address.partition("?")[0]).replace("\\", "/"))


class Scope:
    """What one document may import.

    `base` is its folder on the converter, and `files` are those that were sent with it, by their paths.
    """

    def __init__(
        self,
        converter: str | None,
        prefix: str,
        remote: bool,
        base: str | None = None,
        files: Mapping[str, SentFile] | None = None,
    ) -> None:
        self._converter = join_url(_NOWHERE, f"{converter}/") if converter else None
        self._base = base and as_folder(base)
        self._remote = remote
        self._files = files
        self.prefix = as_folder(prefix)
        self.root = self._converter and self._converter + self.prefix[1:]
        """The folder on the converter, or None without one."""

    def source_of(self, address: str, is_image: bool) -> Source | None:
        """Return where an address leads, or None if it is to be left alone."""
        address = _cleaned(address)
        if is_data(address):
            return Source(Kind.DATA, address) if is_image else None
        if file := self.sent_file(address):
            return Source(Kind.SENT, file.sha256)
        source = self._on_converter(address) or (self._elsewhere(address) if is_image else None)
        if source and len(source.url) > LONGEST_ADDRESS:
            return Source(
                Kind.REFUSED, source.url, f"The address is over {LONGEST_ADDRESS:,} characters long."
            )
        if source and source.kind is Kind.CONVERTER and not is_image and self._is_page(address):
            return None
        return source

    def why_left_alone(self, address: str, is_image: bool) -> SkipCode | None:
        """Return why an address has no source, or None for an ordinary link, which needs no word."""
        address = _cleaned(address)
        if is_data(address):
            return SkipCode.EMBEDDED_DOWNLOAD
        if self._on_converter(address):
            return SkipCode.WEB_PAGE
        if address.startswith(self.prefix):
            return SkipCode.NO_CONVERTER
        if _is_relative(address):
            if not is_image and self._is_page(address):
                return SkipCode.WEB_PAGE if _WEB_PAGE.search(address.partition("?")[0]) else None
            if not self._base:
                return SkipCode.RELATIVE_ADDRESS
            return SkipCode.OUTSIDE_PREFIX if self.root else SkipCode.NO_CONVERTER
        if not is_image:
            return None
        if local_path(address):
            return SkipCode.OUTSIDE_PREFIX
        return SkipCode.OTHER_SITE if _is_on_the_web(address) else SkipCode.UNKNOWN_SCHEME

    def sent_file(self, address: str) -> SentFile | None:
        return self._files.get(local_path(address) or "") if self._files else None

    def _is_page(self, address: str) -> bool:
        """Tell by its ending whether a plain link leads to a page, or to a document beside this one."""
        path = address.partition("?")[0]
        if _WEB_PAGE.search(path):
            return True
        is_beside = _is_relative(address) and (self._base or not self._on_converter(address))
        return bool(is_beside) and posixpath.splitext(path)[1].lower() in _DOCUMENT_ENDINGS

    def _on_converter(self, address: str) -> Source | None:
        if not (self._converter and self.root and address):
            return None
        if _is_relative(address) and self._base:
            url = resolve(self._converter + self._base[1:], address)
        elif _is_relative(address) and self._files is not None:
            return None  # The document comes from a disk, where a folder may be called `static` too.
        else:
            # A path is joined to the whole base URL, which may have a path of its own.
            is_path = address.startswith(("/", "\\")) and not _HAS_HOST.match(address)
            url = resolve(self._converter, f".{address}" if is_path else address)
        # An address that is too long is not looked into, and the caller refuses it.
        if url and (is_inside(url, self.root) or (len(url) > LONGEST_ADDRESS and url.startswith(self.root))):
            return Source(Kind.CONVERTER, url)
        if address.startswith((self.prefix, self.root)) or (url and url.startswith(self.root)):
            return Source(
                Kind.REFUSED, address, f"The address leads out of {self.prefix}, so it was refused."
            )
        return None

    def _elsewhere(self, address: str) -> Source | None:
        if not (self._remote and _is_on_the_web(address)):
            return None
        if _HAS_HOST.match(address):
            address = f"https:{address}"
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


def is_data(address: str) -> bool:
    return address[:5].lower() == "data:"


def _cleaned(address: str) -> str:
    return address.translate(_IGNORED_BY_BROWSERS).strip(" ")


def _is_relative(address: str) -> bool:
    return not (_HAS_SCHEME.match(address) or _FROM_THE_TOP.match(address))


def _is_on_the_web(address: str) -> bool:
    return bool(_HAS_HOST.match(address)) or address[:6].lower().startswith(("http:", "https:"))
