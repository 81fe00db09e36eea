"""Where an imported upload comes from. Its address is kept with the document, and goes with it."""

from shared.records.record import Stored


def files_in(series: str) -> str:
    return f"files.{series}."


def shared_files_in(series: str) -> str:
    """Return the prefix for those of a document's files that are not private."""
    return f"files-shared.{series}."


def delayed_files_in(series: str) -> str:
    """Return the prefix for those of a document's files whose verdict has been put off. The cause follows."""
    return f"files-delayed.{series}."


class Origin(Stored):
    document_id: str
    document_key: str
    # Names the document's files from its first PUT to its deletion. A key that is used again has a new one.
    series: str
    # The document's `sharing_number` that this file has followed.
    sharing_number: int = 0

    def index_prefix(self, status: str, failed_at_wake: int) -> str:
        """Return an index prefix that holds the status, so one range read tells how every file stands."""
        return f"{files_in(self.series)}{status}.{failed_at_wake}."
