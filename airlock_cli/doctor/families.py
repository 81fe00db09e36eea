"""Sends one small file of each family, since each needs libraries that the others never load."""

from pathlib import Path

from airlock_cli.doctor.findings import Failed
from airlock_cli.doctor.trial import try_upload
from airlock_client import Client, Upload
from shared.threads import in_parallel

# testkit/doctor_samples.py writes these.
SAMPLES = Path(__file__).with_name("samples")
FILES_AT_ONCE = 4


def check_families(client: Client, wait_seconds: float) -> str:
    def send(sample: Path) -> Upload:
        return try_upload(client, f"airlock-doctor{sample.suffix}", sample.read_bytes(), wait_seconds)

    samples = sorted(SAMPLES.iterdir())
    uploads = in_parallel(send, samples, at_once=FILES_AT_ONCE)
    families = [sample.suffix.removeprefix(".").upper() for sample in samples]
    troubles = [
        f"{family} ({upload['id']}): {trouble}"
        for family, upload in zip(families, uploads, strict=True)
        if (trouble := _trouble_with(upload))
    ]
    if troubles:
        raise Failed(
            "; ".join(troubles),
            "The package lacks a wheel, or was built for another Python: deploy again with `azd deploy`. "
            "Search the app's log for the upload's id.",
        )
    return f"Each got its verdict: {', '.join(families)}."


def _trouble_with(upload: Upload) -> str | None:
    """Return why a file was not judged in full. The site's own rules may hold or reject it."""
    if upload["error"]:
        return upload["error"]["message"]
    if (moderation := upload["moderation"]) is None:
        return "it is still waiting"
    if moderation["reason"] in ("undecodable", "unscannable"):
        return moderation["cause"] or moderation["reason"]
    return "its hidden metadata stayed" if upload["file"] and not upload["file"]["stripped"] else None
