"""Works out which statuses an upload may have at each version, from its file and from what people did.

It never reads the app's `reason`. A file's test card, listed word or signature sets what it deserves, and
bytes that nothing can read deserve `review`. A rejection, a block or a takedown makes it `rejected` until an
appeal, an approval or an undo. An appeal makes it `review` until the next decision, and an approval takes the
place of what it deserves. Each decision in a history must be one that the run has sent.

Three things are taken on trust:

- A decision on another upload of the same bytes excuses the status that it calls for, at any version, and
  does not require it. It races the verdict, and a history's times do not say which came first.
- An approved test card may be held again once any file has been blocked, since cards can look alike and the
  checker has no perceptual hash. No harmless file is excused.
- A deleted upload's statuses are not compared unless it is kept as evidence, since the checker knows a file
  by its original. Its moves and its downloads are still checked.
"""

from collections.abc import Iterator
from dataclasses import dataclass

from chaos.checks.accounts import first_poster
from chaos.ledger import Json, Ledger
from chaos.people import STRICT_SPACE
from chaos.survey import Survey

VERDICTS = {"approved", "review", "rejected"}
_BY_SEVERITY = {0: "approved", 4: "review", 6: "rejected"}
# The actions after which the upload's status no longer follows from its file, and the status that each sets.
# No file is decided before the takedown of its owner, so after an undo it follows from the file again.
_ACTS_OF_PEOPLE = {
    "approved": "approved",
    "appealed": "review",
    "rejected": "rejected",
    "blocked": "rejected",
    "rejected_copy": "rejected",
    "blocked_copy": "rejected",
    "taken_down": "rejected",
    "takedown_undone": None,
}


@dataclass(frozen=True)
class WrongStatus:
    description: str
    overrules_a_person: bool


def wrong_statuses(ledger: Ledger, survey: Survey) -> Iterator[WrongStatus]:
    for upload_id, upload in survey.uploads.items():
        if not (original := survey.copy_of(upload, "original")):
            continue
        file, set_by_a_person = _File(ledger, upload, original.mark), None
        for entry in survey.histories[upload_id]:
            set_by_a_person = _ACTS_OF_PEOPLE.get(entry["action"], set_by_a_person)
            if not file.was_asked_for(entry["action"]):
                yield WrongStatus(f"{upload_id} was {entry['action']}, and nobody asked for that", False)
            if entry["status"] not in VERDICTS:
                continue
            possible = file.possible_statuses(set_by_a_person, is_last=entry["version"] == upload["version"])
            if entry["status"] not in possible:
                yield WrongStatus(
                    f"{upload_id} is {entry['status']} ({entry['moderation']['reason']}) at version"
                    f" {entry['version']}, and deserves {' or '.join(sorted(possible))}",
                    overrules_a_person=set_by_a_person is not None,
                )


class _File:
    """What the ledger knows about one upload's bytes."""

    def __init__(self, ledger: Ledger, upload: Json, mark: str) -> None:
        self._ledger, self._upload, self._mark = ledger, upload, mark
        ancestors = upload.get("forward", {}).get("ancestors", ())
        sent = ledger.decisions_sent
        self._own = {each.verdict for each in sent if each.upload_id == upload["id"]}
        self._on_ancestors = {each.verdict for each in sent if each.upload_id in ancestors}
        self._on_others = self._on_ancestors | {
            each.verdict
            for each in sent
            if upload["sha256"] in each.hashes and each.upload_id != upload["id"]
        }

    def was_asked_for(self, action: str) -> bool:
        is_undone = self._ledger.owner_takedowns.get(first_poster(self._ledger, self._upload))
        return {
            "taken_down": is_undone is not None,
            "takedown_undone": bool(is_undone),
            "approved": "approve" in self._own,
            "rejected": "reject" in self._own,
            "blocked": "block" in self._own,
            "rejected_copy": "reject" in self._on_ancestors,
            "blocked_copy": "block" in self._own | self._on_others,
        }.get(action, True)

    def possible_statuses(self, set_by_a_person: str | None, *, is_last: bool) -> set[str]:
        """Return more than one where a race decides, such as with a decision on the same bytes."""
        if set_by_a_person in ("rejected", "review"):
            return {set_by_a_person}
        if self._upload["id"] in self._ledger.edited_copies:
            return {"review"}
        # Other checks see to where a space's approval holds, and that a new word or reports hold a file.
        if self._mark in self._ledger.approved_in_space or self._upload["id"] in self._ledger.held_later:
            return {"approved", "review"}
        possible = {set_by_a_person or self._deserved()}
        if "approve" in self._on_others:
            possible.add("approved")
        if "approved" in possible and (self._on_others - {"approve"} or self._may_resemble_a_blocked_file()):
            possible.add("review")
        if "block" in self._on_others:
            possible.add("rejected")
        is_in_strict_space = self._upload.get("space") == STRICT_SPACE
        if self._mark in self._ledger.sent_to_strict_space and (is_in_strict_space or not is_last):
            possible |= {"review", "rejected"}
        return possible

    def _deserved(self) -> str:
        if self._mark in self._ledger.unscannable:
            return "review"
        return _BY_SEVERITY.get(self._ledger.severities.get(self._mark, -1), "no verdict")

    def _may_resemble_a_blocked_file(self) -> bool:
        """Test cards can look alike, and no two of the harmless pictures do."""
        has_card = self._ledger.severities.get(self._mark, 0) > 0
        return has_card and any(each.verdict == "block" for each in self._ledger.decisions_sent)
