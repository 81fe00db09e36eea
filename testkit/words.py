"""Matches a list of words against a text, as a file's verdict does."""

from shared.checks.model import KnownFile
from shared.checks.words import WordsCheck
from shared.uploads.evidence import Extracts


def words_in(check: WordsCheck, text: str) -> list[str | None]:
    return [finding.match for finding in check.match(KnownFile("", [], Extracts(passages=[("text", text)])))]
