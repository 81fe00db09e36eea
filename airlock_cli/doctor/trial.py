"""Sends one more file through an app whose uploads are known to work."""

from airlock_cli.doctor.findings import Failed
from airlock_client import AirlockError, Client, Upload


def try_upload(client: Client, name: str, content: bytes, wait_seconds: float) -> Upload:
    """Return a private upload as it stood at its outcome, or when the time was up. It is then deleted."""
    upload = client.create_upload(name, len(content), visibility="private")
    try:
        client.send_whole(upload["target"], content)
        return client.wait_for_outcome(client.complete(upload, wait=0), wait_seconds)
    except AirlockError as error:
        if error.code != "storage_refused":
            raise
        raise Failed(
            f"Storage answered {error.status} to {name}.", "A proxy or a scanner on the way stopped it."
        ) from None
    finally:
        client.delete_upload(upload["id"])
