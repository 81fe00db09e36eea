"""Starts a job that has nothing to change, which only the function of the queue `jobs` can complete."""

import secrets
import time

from airlock_cli.doctor.findings import Failed
from airlock_client import AirlockError, ApiError, Client


def is_admin(client: Client) -> bool:
    """Return whether the token may start a job. No erasure has this id, which takes no storage to tell."""
    try:
        client.get_erasure("none")
    except AirlockError as error:
        return isinstance(error, ApiError) and error.code == "not_found"
    return True


def check_job_queue(client: Client, wait_seconds: float) -> str:
    nobody, started = f"airlock-doctor-{secrets.token_hex(16)}", time.monotonic()
    if client.erase(owner=nobody, wait=wait_seconds)["status"] != "completed":
        raise Failed(
            f"An erasure of a made-up user is still running after {wait_seconds:g} s.",
            "The queue jobs is missing: run `azd provision`. Or run_job is disabled or behind.",
        )
    return f"A job was completed after {time.monotonic() - started:.1f} s."
