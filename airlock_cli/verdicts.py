"""How commands report an upload: in words, and as an exit code."""

from collections.abc import Iterable, Mapping
from datetime import datetime
from typing import Any

from rich.console import Console
from rich.text import Text

from devkit.terminal import printable

COLOURS = {"approved": "green", "rejected": "red", "failed": "red"}
# The first that any file has decides. 2 is left to mistakes in the command line.
EXIT_CODES = {"failed": 1, "deleted": 1, "rejected": 3, "review": 4, "processing": 5, "approved": 0}


def exit_code(statuses: Iterable[str]) -> int:
    found = set(statuses)
    return next((code for status, code in EXIT_CODES.items() if status in found), 1)


def print_verdict(upload: Mapping[str, Any], label: str | None = None) -> None:
    # A wrapped link could not be copied or clicked.
    console = Console(soft_wrap=True, highlight=False)
    status, cause = upload["status"], cause_of(upload)
    console.print(
        Text.assemble(
            printable(f"{label or upload['name'] or 'upload'}: "),
            (printable(status), f"bold {COLOURS.get(status, 'yellow')}"),
            printable(f" ({cause})" if cause else ""),
            (printable(f"  id {upload['id']}"), "dim"),
        )
    )
    for line in _link(upload):
        console.print(Text(printable(f"  {line}")))
    if (upload["file"] or {}).get("stripped") is False:
        console.print(Text("  It may still hold hidden metadata, such as an author or a position.", "yellow"))


def cause_of(upload: Mapping[str, Any]) -> str | None:
    if error := upload["error"]:
        return f"{error['code']}: {error['message']}"
    if upload["status"] == "processing":
        return "no verdict yet"
    moderation = upload["moderation"] or {}
    reason: str | None = moderation.get("reason")
    severity = (moderation.get("severities") or {}).get(reason)
    return reason if severity is None else f"{reason}, severity {severity}"


def _link(upload: Mapping[str, Any]) -> list[str]:
    """A browser sends no token, so only a public file can be opened by its permanent link."""
    if not (file := upload["file"]):
        return []
    if upload["visibility"] == "public":
        return [upload["preview_url"]]
    until = datetime.fromisoformat(file["expires_at"]).astimezone()
    return [file["url"], f"This link works until {until:%H:%M}. Only a public file has one that lasts."]
