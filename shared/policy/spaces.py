"""A space's own rules, and the verdict that a file deserves in a place."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

from pydantic import Field

from shared.checks.words import WordsCheck
from shared.records.record import Record, Stored
from shared.settings import HARM_CATEGORIES, KINDS
from shared.uploads.moderation import HIGHEST_SEVERITY, InSpace, Moderation
from shared.uploads.record import Place, Status, Visibility
from shared.uploads.transitions import Verdict

REASON = "space_policy"
_NEVER = HIGHEST_SEVERITY + 1
# A row has a size limit, and a moderator needs no more to see why a file is held.
_MOST_WORDS_NAMED = 5

# One number for every category, or a number for each of some.
Severity = int | dict[str, int]


class SpaceRules(Stored):
    review_severity: Severity | None = None
    reject_severity: Severity | None = None
    hold_all: bool = False
    kinds: list[str] | None = None
    max_bytes: int | None = None
    words: list[str] = Field(default_factory=list)


class SpacePolicy(Record):
    """Its id is the digest of the space's."""

    kind: ClassVar[str] = "policy"

    rules: SpaceRules = SpaceRules()


@dataclass(frozen=True)
class Post:
    """What a space's rules ask about a file, besides its findings."""

    place: Place
    kind: str
    size: int
    name: str
    passages: Sequence[str] | None = ()
    """Needed only if the space lists words. None means that they cannot be had."""


class _Ground(NamedTuple):
    status: Status
    cause: str
    view: str | None = None
    words: Sequence[str] = ()


def decide_in_place(verdict: Verdict, post: Post, rules: SpaceRules | None) -> Verdict:
    """Return the site's verdict on a file, made graver if the rules of the space that it enters say so.

    `verdict` may come from another space. An approval by a space's moderator holds only in that space.
    """
    moderation, space = verdict.moderation, post.place.posted_in
    if own := moderation.in_space:
        if moderation.by == "moderator" and post.place == (own.space, Visibility.SPACE):
            return verdict
        verdict = Verdict(Status(own.site_status), own.site, verdict.step)
    if space is None or rules is None or verdict.status is Status.REJECTED:
        return verdict
    ground = next(_grounds(verdict.moderation, post, rules), None)
    if ground is None or ground.status is verdict.status:
        return verdict
    in_space = as_elsewhere(verdict.status, verdict.moderation, space)
    in_space.words = list(ground.words)
    changes = {
        "by": "policy",
        "reason": REASON,
        "view": ground.view,
        "cause": ground.cause,
        "in_space": in_space,
    }
    return Verdict(ground.status, verdict.moderation.model_copy(update=changes), verdict.step)


def as_elsewhere(status: Status, moderation: Moderation, space: str) -> InSpace:
    """Return the mark for a space's own verdict, on a file that the site has given this one."""
    return InSpace(
        space=space, site_status="approved" if status is Status.APPROVED else "review", site=moderation
    )


def threshold(severity: Severity | None, category: str) -> int:
    if isinstance(severity, dict):
        return severity.get(category, _NEVER)
    return _NEVER if severity is None else severity


def _grounds(moderation: Moderation, post: Post, rules: SpaceRules) -> Iterator[_Ground]:
    """Yield what the space's rules have against a file, the gravest first."""
    if rules.kinds is not None and (post.kind if post.kind in KINDS else "other") not in rules.kinds:
        yield _Ground(Status.REJECTED, "the space does not take this kind of file")
    if rules.max_bytes is not None and post.size > rules.max_bytes:
        yield _Ground(Status.REJECTED, f"the space takes files of up to {rules.max_bytes:,} bytes")
    yield from _past_threshold(moderation, rules.reject_severity, Status.REJECTED)
    yield from _past_threshold(moderation, rules.review_severity, Status.REVIEW)
    if rules.words:
        if words := WordsCheck(rules.words).words_in(post.name, post.passages or ()):
            yield _Ground(
                Status.REVIEW, "it has a word that the space lists", words=words[:_MOST_WORDS_NAMED]
            )
        if post.passages is None:
            yield _Ground(Status.REVIEW, "its text could not be searched for the space's words")
    if rules.hold_all or any(threshold(rules.review_severity, each) == 0 for each in HARM_CATEGORIES):
        yield _Ground(Status.REVIEW, "the space holds every file for a moderator")


def _past_threshold(moderation: Moderation, severity: Severity | None, status: Status) -> Iterator[_Ground]:
    for finding in moderation.findings:
        if finding.action is None and finding.severity >= threshold(severity, finding.main_category):
            category = finding.main_category.replace("_", "-")
            yield _Ground(status, f"the space is stricter about {category} content", finding.view)
