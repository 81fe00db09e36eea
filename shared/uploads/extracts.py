"""Stores a file's extracts beside its original. They are removed with their generation."""

from contextlib import suppress
from dataclasses import dataclass

from shared.gateways.blobs import BlobMissing, Blobs
from shared.uploads import paths
from shared.uploads.evidence import Evidence, Extracts
from shared.uploads.record import Upload

# A photo has one or two. They are small enough for the record, which spares a blob.
MOST_PICTURES_IN_THE_RECORD = 4


@dataclass(frozen=True)
class ExtractStore:
    blobs: Blobs

    def write(self, upload_id: str, generation: str, evidence: Evidence, extracts: Extracts) -> None:
        """Store the extracts, and note in the evidence where they are."""
        if extracts.passages or extracts.members or len(extracts.pictures) > MOST_PICTURES_IN_THE_RECORD:
            self.blobs.write(paths.extracts(upload_id, generation), extracts.model_dump_json().encode())
            evidence.extracts, evidence.extracts_generation = Extracts(), generation
        else:
            evidence.extracts, evidence.extracts_generation = extracts, None

    def read(self, upload: Upload) -> Extracts | None:
        """Return the extracts, or None if their blob is gone."""
        if not (generation := upload.evidence.extracts_generation):
            return upload.evidence.extracts
        with suppress(BlobMissing):
            return Extracts.model_validate_json(
                b"".join(self.blobs.read(paths.extracts(upload.id, generation)))
            )
        return None
