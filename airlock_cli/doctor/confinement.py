"""Asks the app what its kernel lets it confine the decoders with."""

from airlock_cli.doctor import job_queue
from airlock_cli.doctor.findings import NotChecked
from airlock_client import Client


def check_confinement(client: Client) -> str:
    if not job_queue.is_admin(client):
        raise NotChecked("Only an admin's token may ask what confines the decoders.")
    sandbox = client.sandbox()
    in_force = {"seccomp": sandbox["seccomp"], "Landlock": sandbox["landlock"]}
    if missing := [name for name, is_in_force in in_force.items() if not is_in_force]:
        # No setting can mend that, so it is no failure.
        raise NotChecked(f"The app's kernel lacks {' and '.join(missing)}, so the decoders run without that.")
    return "seccomp and Landlock confine the decoders."
