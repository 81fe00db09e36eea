"""Checks of what a file or a post says, what members report, and what a file hides."""

from collections.abc import Iterator

from chaos.ledger import Ledger
from chaos.survey import Survey

HIDING_REPORTS = 5


def new_words_apply(ledger: Ledger, survey: Survey) -> Iterator[str]:
    """No saved word is lost to another save, and a rescan holds the stored file that has it."""
    yield from (f"The word {word} was saved, and is not listed" for word in ledger.words - survey.words)
    yield from _not_held(ledger, survey, "word_list")


def posts_are_judged_as_files_are(ledger: Ledger, survey: Survey) -> Iterator[str]:
    """A text check meets the classifiers, and a word that was listed just before."""
    for each in ledger.text_checks:
        if each.verdict != each.deserved:
            yield f"The post '{each.text}' was {each.verdict}, and deserves {each.deserved}"


def reports_hide_a_file(ledger: Ledger, survey: Survey) -> Iterator[str]:
    """Five different reporters hide a file at once, and fewer do not."""
    yield from (f"{each} could be downloaded after all its reports" for each in ledger.outlived_reports)
    yield from _not_held(ledger, survey, "reported")
    for upload_id, upload in survey.uploads.items():
        reports = upload["reports"]["made"]
        if upload.get("verdict", {}).get("reason") == "reported" and reports < HIDING_REPORTS:
            yield f"{upload_id} is hidden after only {reports} reports"


def no_hidden_metadata_is_served(ledger: Ledger, survey: Survey) -> Iterator[str]:
    """No download, served copy, thumbnail or variant has the detail that the files hide."""
    yield from (f"{each} was downloaded with its hidden metadata" for each in ledger.revealing_downloads)
    for name, blob in survey.blobs.items():
        if blob and blob.has_secret and name.startswith("served/"):
            yield f"{name} has hidden metadata"


def _not_held(ledger: Ledger, survey: Survey, reason: str) -> Iterator[str]:
    for upload_id in (each for each, held_for in ledger.held_later.items() if held_for == reason):
        upload = survey.uploads[upload_id]
        if (upload["status"], upload.get("verdict", {}).get("reason")) != ("review", reason):
            yield f"{upload_id} is {upload['status']}, and should be held for {reason}"
