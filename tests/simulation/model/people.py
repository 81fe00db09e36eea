"""Who uses the forum, and the places where a file can be."""

from dataclasses import dataclass
from typing import NamedTuple

SPACES = ("hiking", "chess")


@dataclass(frozen=True)
class Person:
    id: str
    spaces: tuple[str, ...] = ()
    moderates: tuple[str, ...] = ()
    roles: tuple[str, ...] = ()


ANN = Person("user-ann", SPACES, roles=("importer",))
BOB = Person("user-bob", SPACES, roles=("importer",))
HIKING_LEADER = Person("leader-of-hiking", SPACES, moderates=("hiking",))
CHESS_LEADER = Person("leader-of-chess", ("chess",), moderates=("chess",))
STRANGER = Person("stranger")
MODERATOR = Person("site-moderator", roles=("moderator",))
ADMIN = Person("site-admin", roles=("admin",))
BACK_END = Person("back-end", roles=("service",))
# No limit of a single account bounds this one, so it can use up the site's budget.
UNMETERED_BACK_END = Person("unmetered-back-end", roles=("service", "admin"))

OWNERS = {person.id: person for person in (ANN, BOB, HIKING_LEADER)}
LEADERS = {"hiking": HIKING_LEADER, "chess": CHESS_LEADER}


class Place(NamedTuple):
    visibility: str
    space: str | None = None

    @classmethod
    def of(cls, answer):
        return cls(answer["visibility"], answer["space"])

    @property
    def posted_in(self):
        """The space whose policy applies."""
        return None if self.visibility == "private" else self.space

    @property
    def moderated_in(self):
        """The space whose moderators may decide."""
        return self.space if self.visibility == "space" else None

    def shows_to(self, person):
        return self.visibility == "public" or self.moderated_in in person.spaces

    def is_wider_than(self, earlier):
        becomes_public = self.visibility == "public" != earlier.visibility
        return becomes_public or self.posted_in not in (None, earlier.posted_in)

    def is_narrower_than(self, earlier):
        if earlier.visibility == "public":
            return self.visibility != "public"
        return earlier.visibility == "space" and self.visibility != "public" and self != earlier


PRIVATE, PUBLIC = Place("private"), Place("public")
PLACES = (
    *(PRIVATE, PUBLIC, Place("space", "hiking"), Place("space", "chess")),
    *(Place("public", "hiking"), Place("private", "hiking")),
)
