"""What a child's answers must satisfy beyond their types, since the host acts on them.

They become paths, blobs' names, rows' keys and headers, and other files are compared with their hashes.
"""

import math
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from shared.formats.members.budget import MAX_CHARACTERS, MAX_MEMBER_HASHES
from shared.formats.model import MINIATURE_SIDE, PictureHash, Rendition, StoredCopy, View, ViewSet
from shared.formats.picture_text import PictureText
from shared.formats.sandbox.failures import BadAnswer
from shared.formats.sandbox.messages import Answer, Block, BlockWanted, Damaged, Hashed, Job, Started
from shared.formats.sandbox.stored import BLOCK_BYTES

_LONGEST_LABEL, _LONGEST_CAUSE, _MOST_KINDS_UNCHECKED = 2000, 4000, 16
_WORD, _HASH = re.compile(r"[a-z_]{1,32}"), re.compile(r"[0-9a-f]{64}")
_MINIATURE = re.compile(rf"[A-Za-z0-9+/]{{{MINIATURE_SIDE**2 * 4 // 3}}}")
_CONTENT_TYPE, _EXTENSION = re.compile(r"[ -~]{3,200}"), re.compile(r"(\.[a-z0-9]{1,16}){0,2}")
# A browser runs none of these. The type of an SVG has a plus sign.
_INLINE_TYPE = re.compile(r"(image|video|audio)/[a-z0-9.-]+")
_PLACEHOLDER = re.compile(r"data:image/webp;base64,[A-Za-z0-9+/=]{1,4000}")


class AnswerRules:
    """Checks the answers to one job, in their order."""

    def __init__(self, job: Job) -> None:
        self._job = job
        self._expected: list[type] = [ViewSet, Hashed, Rendition]
        self._blocks: set[int] = set()

    def check(self, answer: Answer) -> None:
        """Raise `BadAnswer` unless the answer may be used. Call `check_copy` too, once the child is gone."""
        if isinstance(answer, ViewSet | Hashed | Rendition | PictureText | Started):
            _require(isinstance(answer, self._expected.pop(0)), "it is out of turn")
        match answer:
            case ViewSet():
                _check_view_set(answer)
            case Hashed(pictures):
                _check_hashes(pictures)
            case (Rendition() as rendition) | Damaged(rendition=Rendition() as rendition):
                self._check_rendition(rendition)
            case BlockWanted("original", number):
                _require(self._job.is_stored and number * BLOCK_BYTES < self._job.size, "no such block")
            case BlockWanted("copy", number):
                _require(number in self._blocks, "no such block")
            case Block(number, content):
                # A muxer is stopped only once it has passed its room, and then writes its index.
                fits = number * BLOCK_BYTES < 2 * self._job.room and 0 < len(content) <= BLOCK_BYTES
                _require(self._job.is_stored and fits, "its copy has no room for that block")
                self._blocks.add(number)

    def check_copy(self, rendition: Rendition) -> None:
        """Make sure that the host would serve only what the child itself has written."""
        match rendition.content:
            case Path() as path:
                is_own = path.parent == self._job.folder and path.is_file() and not path.is_symlink()
                _require(is_own and path.stat().st_nlink == 1, "its copy is not a file of its own")
            case StoredCopy(size):
                count = math.ceil(size / BLOCK_BYTES)
                is_whole = 0 < count <= len(self._blocks) and self._blocks.issuperset(range(count))
                _require(is_whole, "its copy lacks a block")

    def _check_rendition(self, rendition: Rendition) -> None:
        _require_all(_INLINE_TYPE if rendition.inline else _CONTENT_TYPE, [rendition.content_type], "type")
        _require_all(_EXTENSION, [rendition.extension], "extension")
        _require_all(_PLACEHOLDER, [rendition.placeholder], "placeholder")
        _require(rendition.variants.keys() <= self._job.variants.keys(), "nobody asked for that variant")


def _check_view_set(view_set: ViewSet) -> None:
    _check_labels([*view_set.views, *view_set.sound])
    _require(len(view_set.cause or "") <= _LONGEST_CAUSE, "its cause is too long")
    _require(len(view_set.unchecked) <= _MOST_KINDS_UNCHECKED, "it leaves too many kinds unchecked")
    _require_all(_WORD, [view_set.kind, *view_set.unchecked], "kind")
    _require(len(view_set.member_hashes) <= MAX_MEMBER_HASHES, "it has too many members")
    _require_all(_HASH, view_set.member_hashes, "hash")
    # The last member may pass the limit on text, and is as long as that limit at most.
    _require(sum(each.length for each in view_set.text_for_lists) <= 2 * MAX_CHARACTERS, "too much text")


def _check_hashes(pictures: Sequence[PictureHash]) -> None:
    _check_labels(pictures)
    for each in pictures:
        _require(len(each.orientations) in (0, 8) and len(each.miniatures) <= 2, "it has too many hashes")
        _require_all(_HASH, each.orientations, "hash")
        _require_all(_MINIATURE, each.all_miniatures, "miniature")


def _check_labels(parts: Iterable[View | PictureHash]) -> None:
    _require(all(len(each.label) <= _LONGEST_LABEL for each in parts), "a label is too long")


def _require_all(form: re.Pattern[str], texts: Iterable[str | None], name: str) -> None:
    _require(all(text is None or form.fullmatch(text) for text in texts), f"it has a malformed {name}")


def _require(condition: bool, fault: str) -> None:
    if not condition:
        raise BadAnswer(fault)
