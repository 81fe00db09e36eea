"""Everything that a verdict is derived from, besides the site's rules."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from shared.policy.spaces import SpaceRules
from shared.uploads.evidence import Evidence, Finding
from shared.uploads.rulings import Ruling, Rulings
from shared.uploads.states import Place, Visibility


@dataclass(frozen=True)
class Circumstances:
    place: Place = field(default=Place(None, Visibility.PRIVATE))
    size: int = 0
    is_appealed: bool = False
    reporters: int = 0
    """How many people have reported it since a moderator last answered."""
    was_reported_elsewhere: bool = False


@dataclass(frozen=True)
class Facts:
    evidence: Evidence
    rulings: Rulings = field(default_factory=Rulings)
    circumstances: Circumstances = field(default_factory=Circumstances)
    precedents: Sequence[Ruling] = ()
    """The latest rulings on the same bytes: the site's, and those of the space where the file is posted."""
    matches: Sequence[Finding] = ()
    """On the site's lists, as they are today."""
    space_rules: SpaceRules = field(default_factory=SpaceRules)
    space_matches: Sequence[Finding] = ()
    """On the space's words."""
    lacks_extracts: bool = False
    """Whether some list could not be matched in full, because the file has not been decoded."""
