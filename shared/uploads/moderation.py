"""What is stored about how a file was judged. It belongs to no vendor, so the policy can read it again."""

from typing import Literal

from pydantic import Field

from shared.formats.model import Coverage
from shared.records.record import Stored
from shared.settings import HARM_CATEGORIES

HIGHEST_SEVERITY = 7
SIMILAR = "similar_to_blocked"


class Finding(Stored):
    """Something that one check found, in one view or in the file as a whole."""

    check: str
    category: str
    # From 1 to HIGHEST_SEVERITY. What a check rates 0 is no finding.
    severity: int
    view: str | None = None
    # Set for a match on a list, which is no matter of degree, so that no threshold applies to it.
    action: Literal["review", "reject"] | None = None
    # What matched: a listed word, a block-list entry's id or a malware signature. Only moderators are told.
    match: str | None = None

    @property
    def main_category(self) -> str:
        """The category without its subdivision: "violence" for "violence/graphic"."""
        return self.category.partition("/")[0]


class Views(Stored):
    checked: int = 0
    total: int = 0


class Contents(Stored):
    """What a file has turned out to hold, as far as the policy asks."""

    kind: str = "other"
    is_svg: bool = False
    sampled_video: bool = False
    # Sound that no transcriber has heard: that of a video, or a whole sound file.
    unheard: Literal["soundtrack", "sound_file"] | None = None


class InSpace(Stored):
    """Marks a verdict that a space's policy or moderator gave. It keeps the site's, which holds elsewhere."""

    space: str
    site_status: Literal["approved", "review"]
    site: "Moderation"
    # Those of the space's words that were found.
    words: list[str] = Field(default_factory=list)


class Moderation(Stored):
    by: Literal["service", "blocklist", "policy", "moderator"]
    reason: str | None = None
    view: str | None = None
    views: Views = Views()
    findings: list[Finding] = Field(default_factory=list)
    # None if the verdict came before the file was decoded.
    coverage: Coverage | None = None
    contents: Contents | None = None
    cause: str | None = None
    in_space: InSpace | None = None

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
        """The words and signatures that were found."""
        return sorted({each.match for each in self.findings if each.match and each.check != "edited_copies"})

    @property
    def unchecked(self) -> list[str]:
        """The parts of the file that were only sampled, or not heard."""
        frames = ["frames"] if self.coverage is Coverage.SAMPLED else []
        return [*frames, "sound"] if self.contents and self.contents.unheard else frames


class Clearance(Stored):
    """What a moderator knew of some bytes when approving them. It holds no later upload of those bytes."""

    findings: list[Finding] = Field(default_factory=list)
    coverage: Coverage | None = None

    def covers(self, finding: Finding) -> bool:
        return finding.check != "blocklist" and any(
            (known.check, known.category, known.match) == (finding.check, finding.category, finding.match)
            and known.severity >= finding.severity
            for known in self.findings
        )
