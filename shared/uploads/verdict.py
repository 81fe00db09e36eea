"""A verdict, as the policy last derived it. It is stored for lists and events, and is never an input."""

from pydantic import Field

from shared.records.record import Stored
from shared.settings import HARM_CATEGORIES
from shared.uploads.evidence import Finding, Views
from shared.uploads.rulings import By
from shared.uploads.states import Status


class Verdict(Stored):
    status: Status
    # What the file deserves apart from its space. The quota and the time of retention follow this.
    site_status: Status
    # Whether a space's moderators must leave it to the site's.
    is_for_the_site: bool = False
    by: By
    reason: str | None = None
    message: str | None = None
    view: str | None = None
    cause: str | None = None
    views: Views = Views()
    # Those of the evidence, and the matches on the site's lists.
    findings: list[Finding] = Field(default_factory=list)
    unchecked: list[str] = Field(default_factory=list)
    # Some of the space's words that were found.
    space_words: list[str] = Field(default_factory=list)

    @property
    def severities(self) -> dict[str, int] | None:
        """The highest severity in each category of harm, or None if no view was checked."""
        if not self.views.checked:
            return None
        return {
            category: max(
                (each.severity for each in self.findings if each.main_category == category), default=0
            )
            for category in HARM_CATEGORIES
        }

    @property
    def matches(self) -> list[str]:
        """The site's words and the signatures that were found."""
        named = (each for each in self.findings if each.check not in ("blocklist", "edited_copies"))
        return sorted({each.match for each in named if each.match})
