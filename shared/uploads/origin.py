"""Where an imported upload comes from. Its address is kept with the document, and goes with it."""

from shared.records.record import Stored


def files_in(series: str) -> str:
    return f"files.{series}."


class Origin(Stored):
    document_id: str
    document_key: str
    # Names the document's files from its first PUT to its deletion. A key that is used again has a new one.
    series: str
    # The version of the document that last said who may see this file.
    document_version: int

    def index_prefix(self, status: str, failed_at_wake: int) -> str:
        """Return an index prefix that holds the status, so one range read tells how every file stands."""
        return f"{files_in(self.series)}{status}.{failed_at_wake}."
