"""The few tiny files that people send. Each is JSON that says what a decoder would find in it."""

import hashlib
import json
from dataclasses import asdict, dataclass, replace
from functools import cached_property

WORDS = ("rhubarb", "quince")
# Every text and every member's name starts with this, so that storage can be searched for them.
PERSONAL = "personal"
# The severity of a phrase that a post may have.
PHRASES = {"a rough word": 2, "an insult": 4, "a call to arms": 6}


def sha256(content):
    return hashlib.sha256(content).hexdigest()


@dataclass(frozen=True)
class Sample:
    kind: str
    label: str
    severity: int = 0
    picture: str = ""
    text: str = ""
    is_long: bool = False
    """Whether its text is too long to be stored."""
    written: str = ""
    """The words in its picture."""
    qr_code: str = ""
    is_harm_in_words: bool = False
    """Whether its severity is that of what is written or said in it, and not of its picture."""
    metadata: str = ""
    members: tuple["Sample", ...] = ()

    @cached_property
    def content(self):
        fields = {name: value for name, value in asdict(self).items() if value and name != "members"}
        fields |= {"members": [member.label for member in self.members]} if self.members else {}
        return json.dumps(fields).encode().ljust(100)

    @cached_property
    def sha256(self):
        return sha256(self.content)

    @cached_property
    def served(self):
        return replace(self, metadata="") if self.metadata else self

    @cached_property
    def parts(self):
        return (self, *self.members)

    @cached_property
    def worst_severity(self):
        return max(part.severity for part in self.parts)

    @cached_property
    def picture_hashes(self):
        return tuple(sha256(part.picture.encode()) for part in self.parts if part.picture)

    @cached_property
    def all_text(self):
        return " ".join(f"{part.text} {part.written} {part.qr_code}" for part in self.parts)


_beach = Sample("image", "beach", picture="beach", metadata="camera one")
_boxing = Sample("image", "boxing", 2, picture="boxing", metadata="camera one")
_brawl = Sample("image", "brawl", 4, picture="brawl", metadata="camera one")
_recipe = Sample("text", "recipe", text=f"{PERSONAL} recipe for rhubarb")
_poster = Sample("image", "poster", picture="poster", written=f"{PERSONAL} sale of quince")
_flyer = Sample("image", "flyer", picture="flyer", qr_code=f"{PERSONAL} link to rhubarb")
_threat = Sample("image", "threat", 4, picture="threat", written=f"{PERSONAL} threat", is_harm_in_words=True)
_rant = Sample("video", "rant", 4, picture="rant", text=f"{PERSONAL} rant", is_harm_in_words=True)

# The files of one group have something in common, so that a ruling on one bears on the others.
GROUPS = (
    (_beach, replace(_beach, metadata="camera two"), _beach.served),
    (_beach, Sample("image", "resaved", picture="beach"), Sample("archive", "album", members=(_beach,))),
    (_boxing, _boxing.served),
    (_brawl, Sample("archive", "scrapbook", members=(_brawl, _recipe))),
    (Sample("image", "gore", 6, picture="gore", metadata="camera one"),),
    (_recipe, Sample("pdf", "menu", 2, picture="menu", text=f"{PERSONAL} menu with quince")),
    (Sample("video", "clip", 2, picture="clip", text=f"{PERSONAL} talk of quince", metadata="place"),),
    (Sample("other", "program"),),
    (Sample("text", "ledger", text=f"{PERSONAL} ledger of rhubarb", is_long=True),),
    (_poster, _flyer, Sample("archive", "adverts", members=(_poster, _flyer))),
    (_threat, _rant),
)
SAMPLES = {each.sha256: each for group in GROUPS for sample in group for each in (sample, sample.served)}


def stripped_alike(sample):
    """Return the hashes of all the files that have the same served copy as this one."""
    return [each.sha256 for each in SAMPLES.values() if each.served == sample.served]
