"""How commands wait for an upload's verdict, and report it: in words, and as an exit code."""

import time
from collections.abc import Iterable, Mapping
from datetime import datetime
from typing import TYPE_CHECKING, Any

from rich.console import Console
from rich.text import Text

from devkit.terminal import printable

if TYPE_CHECKING:
    from airlock_client import Client, Upload

COLOURS = {"approved": "green", "rejected": "red", "failed": "red"}
# The first that any file has decides. 2 is left to mistakes in the command line.
EXIT_CODES = {"failed": 1, "deleted": 1, "rejected": 3, "review": 4, "processing": 5, "approved": 0}
OVER_LIMIT = "it waits for a limit on paid checks"
POLL_SECONDS = 2


def waits_for_a_limit(upload: Mapping[str, Any]) -> bool:
    return upload["status"] == "processing" and upload.get("delayed") == "budget"


def complete(client: "Client", upload: "Upload", seconds: float) -> "Upload":
    """Submit an upload and wait for its verdict, but not for a limit, which may last until midnight."""
    deadline = time.monotonic() + seconds
    upload = client.complete(upload, wait=min(seconds, POLL_SECONDS))
    while upload["status"] == "processing" and not waits_for_a_limit(upload):
        if (left := deadline - time.monotonic()) <= 0:
            break
        upload = client.wait_for_outcome(upload, min(left, POLL_SECONDS))
    return upload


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
    if waits_for_a_limit(upload):
        console.print(
            Text("  It is stored, and is judged when the hourly limit or the day's budget starts afresh.")
        )
    if (upload["file"] or {}).get("stripped") is False:
        console.print(Text("  It may still hold hidden metadata, such as an author or a position.", "yellow"))


def cause_of(upload: Mapping[str, Any]) -> str | None:
    if error := upload["error"]:
        return f"{error['code']}: {error['message']}"
    if waits_for_a_limit(upload):
        return OVER_LIMIT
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
