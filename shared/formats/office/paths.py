"""Takes the folders out of the paths that an office file stores, since they name users and machines."""

import re

# One of these is in any XML that has a path which `without_folders` would change.
PATH_HINTS = (b":\\", b"file:", b'"\\\\', b"/Users/", b"/home/", b"/Volumes/", b":Users:")

_PATH = re.compile(
    r"(?<![\w/.\\])(?:file:(?=[/\\])|[A-Za-z]:(?=\\)|\\(?=\\\w)|/(?:Users|home|Volumes)(?=/)"
    r"|\w[\w ]{0,30}:Users(?=:))[^\n;]*[\\/:]"
)
_SEPARATOR = re.compile(r"[\\/:]|%5[Cc]|%2[Ff]")
_WEB_ADDRESS = re.compile(r"\s*(?!file:)[a-z][\w+.-]+://|mailto:|data:", re.IGNORECASE)
_NETWORK_ADDRESS = re.compile(
    r"\s*(?:(?!file:)[a-z][\w+.-]+:|(?:file:(?:///)?)?[/\\]{2}[^/\\])", re.IGNORECASE
)
_LOGIN = re.compile(r"""\b((?:User ID|UID|Password|PWD|WSID|Workstation ID)\s*=)(?:"[^"]*"|[^;]*)""", re.I)
_FOLDERS_IN_FORMULA = re.compile(r"(?<='file:///)[^']{0,2000}/(?=[^'/]*'#)")


def without_folders(text: str) -> str:
    """Cut each path in a text down to its file's name."""
    return _PATH.sub("", text)


def without_login(connection: str) -> str:
    """Take the user, the password and the folders out of a database's connection string."""
    return without_folders(_LOGIN.sub(r"\1", connection))


def file_name(address: str) -> str:
    """Return an address's last step, with the sheet and the range that may follow it."""
    path, mark, item = address.partition("!")
    if re.search(r"[\\/]", item):
        path, mark, item = address, "", ""
    return (_SEPARATOR.split(path)[-1] or "file") + mark + item


def is_on_the_web(address: str) -> bool:
    return bool(_WEB_ADDRESS.match(address))


def is_on_a_network(address: str) -> bool:
    """Tell an address on the web, or on another machine's disk, from one on the reader's own."""
    return bool(_NETWORK_ADDRESS.match(address)) and not address.startswith("data:")


def formula_without_folders(formula: str) -> str:
    """Do the same for OpenDocument's references to another workbook."""
    return _FOLDERS_IN_FORMULA.sub("", formula)
