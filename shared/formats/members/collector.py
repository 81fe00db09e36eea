"""Gathers a file's own text and pictures, and the views of its members, into one `ViewSet`."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pkgutil import resolve_name
from typing import TypeVar

from shared.formats.members.budget import (
    MAX_CHARACTERS,
    MAX_DEPTH,
    MAX_MEMBER_HASHES,
    MAX_MEMBERS,
    distinct_hashes,
)
from shared.formats.members.file_text import FileText
from shared.formats.members.member import Member, MemberSource, budget_and_depth, label_of
from shared.formats.members.unseen import is_system_file, may_show_pictures
from shared.formats.model import (
    JUDGED_IN_FULL,
    CompressedText,
    Coverage,
    ImageTooLarge,
    Source,
    Undecodable,
    View,
    ViewSet,
)
from shared.formats.text import PASSAGE_LENGTH

_Labelled = TypeVar("_Labelled", View, CompressedText)

# With a passage of its own, a member is named in its findings. That is worth a few calls.
MOST_SHORT_PASSAGES = 4
SOME_PART = "a part of it cannot be judged"
SOME_LIMIT = "it passes a limit on unpacking, nesting or XML entities"
# What is said of a member whose own format gives no cause.
_CAUSES = {
    Coverage.UNSCANNABLE: "it is a program, or of a kind that cannot be judged",
    Coverage.UNDECODABLE: "it is damaged",
    Coverage.PARTLY_CHECKED: "it is too large or too long to be judged in full",
}


class ViewCollector:
    def __init__(self, source: Source) -> None:
        self.budget, self.depth = budget_and_depth(source)
        self._source, self._max_views = source, source.limits.max_total_views
        self._views: list[View] = []
        self._sound: list[View] = []
        self._members: list[tuple[str, str]] = []
        self._text, self._members_text = FileText(source.limits, self.budget), list[CompressedText]()
        self._views_left_out = self._short_passages = 0
        self._shared_passage: tuple[int, str] | None = None
        """The place among the views of the passage that short ones are joining, and its first one's label."""
        self._is_whole = True
        self._cause: str | None = None
        self._dropped_part: str | None = None
        self._unchecked: set[str] = set()
        self.is_rewritten = False
        """Set this if the file's cleaner will put each member's clean copy in its place.

        Otherwise a part that only cleaning drops, such as a motion photo's video, holds the file.
        """
        self._is_sampled = self._has_sound = self._has_sound_file = self._sampled_video = False

    @property
    def views_left(self) -> int:
        return max(0, self._max_views - len(self._views) - len(self._sound))

    @property
    def is_full_of_text(self) -> bool:
        return self._text.is_full

    def leave_out(self, views: int = 0, cause: str | None = None) -> None:
        """Note that a reader would show something that is not judged, and how many views that would take.

        The cause names the part and the limit in plain words. The first is the one that people are told.
        """
        self._is_whole, self._cause = False, self._cause or cause
        self._views_left_out += views

    def leave_to_cleaner(self, cause: str) -> None:
        """Note a part that is not judged and that the clean copy lacks. It holds a file that gets no copy."""
        self._dropped_part = self._dropped_part or cause

    def note_irremovable(self, cause: str) -> None:
        """Note hidden metadata that the clean copy would keep. It holds a file that is to be cleaned."""
        if self.is_rewritten and not self._source.limits.keeps_metadata:
            self.leave_out(cause=cause)

    @contextmanager
    def serving_members_unchanged(self) -> Iterator[None]:
        """Add members, within the block, that stay as they are even if the rest of the file is rewritten."""
        earlier, self._dropped_part = self._dropped_part, None
        yield
        if self._dropped_part:
            self.leave_out(cause=f"{self._dropped_part}, and is served unchanged")
        self._dropped_part = earlier

    def note_unchecked(self, kind: str) -> None:
        """Report content that no view shows and that does not hold the file, such as "shapes"."""
        self._unchecked.add(kind)

    def add_text(self, text: str) -> None:
        """Add lines to the file's own text. All of it shares passages, so a short part costs no call."""
        self._text.add(text)

    def add_number(self, number: str) -> None:
        """Add a cell that only lists are matched against."""
        self._text.add_number(number)

    def add_views(self, views: Iterable[View]) -> None:
        for view in views:
            self._keep(view, self._views)

    def open_member(self, name: str, size: int, chunks: Iterable[bytes]) -> Member | None:
        """Identify a member. Return None if it is empty, or if the budget has no members or time left."""
        has_room = self.budget.members_left and len(self.budget.hashes) < MAX_MEMBER_HASHES
        if size and not (has_room and self.budget.begin_step()):
            limit = f"{self.budget.most_seconds} s of work" if has_room else f"{MAX_MEMBERS:,} members"
            self.leave_out(1, f"{label_of(name)} lies past the limit of {limit}")
            return None
        member = Member(name, size, chunks, self.budget.hashes)
        return member if member.head else None

    def add_member(self, member: Member) -> None:
        """Have a member judged by its own format, unless the same bytes have been judged already."""
        if member.is_blank:
            return
        if self.depth >= MAX_DEPTH:
            self.budget.stop(f"{member.label} lies more than {MAX_DEPTH} files deep")
            return
        self.budget.members_left -= 1
        self._members.append((member.label, member.file_type.content_type))
        outer = replace(self._source, limits=replace(self._source.limits, max_total_views=self.views_left))
        with member.unpacked(outer, self.budget, self.depth) as source:
            if source is None:
                self.leave_out(1, f"{member.label}: there is no room to unpack it")
            elif member.digest not in self.budget.judged:
                self._judge(member, source)
                self.budget.judged.add(member.digest)
        # The same bytes may come first in a file that is cleaned, and then in one that is not.
        if member.digest in self.budget.judged_without_a_part:
            self.leave_to_cleaner(f"{member.label} has a further picture, track or part that is not judged")

    def add_archive_member(self, member: Member) -> None:
        """Add a member, unless it is one of the system files that an archive's clean copy lacks."""
        if not is_system_file(member):
            self.add_member(member)
        elif may_show_pictures(member):
            self.leave_to_cleaner(f"{member.label} may hold thumbnails that are not judged")

    def add_optional_member(self, member: Member) -> bool:
        """Add a member that no page shows, such as a thumbnail. It may reject the file, but not hold it.

        Return whether it was judged in full.
        """
        # The same bytes may come again as a member that is shown.
        before = self._is_whole, self._cause, self._views_left_out, set(self.budget.judged)
        self._is_whole = True
        self.add_member(member)
        is_judged = self._is_whole
        self._is_whole, self._cause, self._views_left_out, self.budget.judged = before
        return is_judged

    def view_set(self, shortfall: Coverage, kind: str | None = None, text_name: str = "") -> ViewSet:
        """Return all the views. `shortfall` is the coverage of a file that they do not wholly stand for."""
        if self._dropped_part and (self._source.limits.keeps_metadata or not self.is_rewritten):
            self.leave_out(cause=f"{self._dropped_part}, and the file is served unchanged")
        gathered = self._text.gathered()
        text = [_named(text_name, view) for view in gathered.passages]
        total = len(self._views) + len(text) + self._views_left_out + gathered.passages_left_out
        if self.budget.text_left < 0:
            self.leave_out(cause=f"the upload has more than {MAX_CHARACTERS:,} characters of text")
        # Past the limit, the text and the rest share it.
        limit = self._max_views - len(self._sound)
        text = text[: max(limit // 2, limit - len(self._views))]
        views = self._views[: limit - len(text)] + text
        cause = None
        if self.budget.is_stopped:
            coverage, cause = Coverage.PARTLY_CHECKED, self.budget.stop_cause or SOME_LIMIT
        elif len(views) < total or not self._is_whole:
            coverage = shortfall
            cause = self._cause or (self._past_the_views("it") if len(views) < total else SOME_PART)
        else:
            coverage = Coverage.SAMPLED if self._is_sampled else Coverage.COMPLETE
        return ViewSet(
            views,
            total,
            coverage,
            kind,
            has_sound=self._has_sound,
            has_sound_file=self._has_sound_file,
            sound=self._sound,
            sampled_video=self._sampled_video,
            drops_parts=self._dropped_part is not None,
            cause=cause,
            unchecked=frozenset(self._unchecked),
            members=self._members,
            text_for_lists=[*self._members_text, *(_named(text_name, each) for each in gathered.for_lists)],
            # The budget is shared, so the outermost file reports for all.
            member_hashes=() if self.depth else distinct_hashes(self.budget.hashes),
        )

    def _judge(self, member: Member, source: MemberSource) -> None:
        if not self.views_left:
            self.leave_out(1, self._past_the_views(member.label))
            return
        try:
            found: ViewSet = resolve_name(member.format.extractor)(source).view_set
        except ImageTooLarge:
            self.budget.stop(f"{member.label} has more pixels than the limit")
        except Undecodable:
            self.leave_out(cause=f"{member.label}: it is damaged, or cannot be decoded")
            # An SVG whose entities expand too far is refused in the same way as a damaged one.
            if b"<!ENTITY" in member.head.replace(b"\0", b""):
                self.budget.stop(f"{member.label} has XML entities that expand too far")
        else:
            self._take(member, found)

    def _take(self, member: Member, found: ViewSet) -> None:
        self.budget.hashes += found.member_hashes
        self._members += [(f"{member.label}: {label}", content_type) for label, content_type in found.members]
        for view in _without_repeats(found.views, self._views):
            self._take_view(_named(member.label, view))
        self._members_text += [_named(member.label, each) for each in found.text_for_lists]
        for piece in found.sound:
            self._keep(_named(member.label, piece), self._sound)
        self._is_sampled |= found.coverage is Coverage.SAMPLED
        self._has_sound |= found.has_sound
        self._has_sound_file |= found.has_sound_file or found.kind == "audio"
        self._sampled_video |= found.sampled_video
        self._unchecked |= found.unchecked
        if found.coverage not in JUDGED_IN_FULL:
            cause = f"{member.label}: {found.cause or _CAUSES[found.coverage]}"
            self.leave_out(max(0, found.total - len(found.views)), cause)
        elif found.drops_parts and member.can_lose_parts:
            self.budget.judged_without_a_part.add(member.digest)
        elif found.drops_parts:
            self.leave_out(cause=f"{member.label} has a further picture or track that is not judged")

    def _take_view(self, view: View) -> None:
        """Keep a member's view. Once there are many short passages, the next ones share a passage."""
        is_short = isinstance(view.content, str) and len(view.content) < PASSAGE_LENGTH // 2
        self._short_passages += is_short
        if not is_short or self._short_passages <= MOST_SHORT_PASSAGES:
            self._keep(view, self._views)
            return
        section = f"[{view.label}]\n{view.content!s}"
        if self._shared_passage:
            place, first = self._shared_passage
            if len(joined := f"{self._views[place].content!s}\n\n{section}") <= PASSAGE_LENGTH:
                self._views[place] = View(f"{first} to {view.label}", joined)
                return
        self._shared_passage = (len(self._views), view.label) if self.views_left else None
        self._keep(replace(view, content=section), self._views)

    def _past_the_views(self, name: str) -> str:
        # A member is given only the views that are left, which is no number that anyone has set.
        limit = "views" if self.depth else f"{self._max_views} views"
        return f"{name} goes past the upload's limit of {limit}"

    def _keep(self, view: View, kept: list[View]) -> None:
        if self.views_left:
            kept.append(view)
            self.budget.hold_memory(len(view.content) + sum(map(len, view.to_read or ())))
        else:
            self.leave_out(1, self._past_the_views(view.label))


def _named(name: str, part: _Labelled) -> _Labelled:
    return replace(part, label=f"{name}: {part.label}") if name else part


def _without_repeats(views: Sequence[View], earlier: Sequence[View]) -> list[View]:
    """Drop views that are there already, as when two files hold one picture with different metadata."""
    seen = {view.content for view in earlier}
    return [view for view in views if view.content not in seen]
