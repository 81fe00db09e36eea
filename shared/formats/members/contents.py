"""Gathers a container's own text and pictures, and the views of its members, into one `ViewSet`."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from io import StringIO
from pathlib import Path
from pkgutil import resolve_name
from tempfile import TemporaryDirectory

from shared.formats.members.budget import MAX_DEPTH, Budget
from shared.formats.members.member import Member, MemberSource
from shared.formats.model import Coverage, ImageTooLarge, Source, Undecodable, View, ViewSet
from shared.formats.text import PASSAGE_LENGTH, longest_text, passages

# A member that is not streamed is held as it came, stripped, and as its decoder's objects.
_MEMORY_FOR_EACH_BYTE = 4
_JUDGED_IN_FULL = (Coverage.COMPLETE, Coverage.SAMPLED)


class Contents:
    def __init__(self, source: Source) -> None:
        if isinstance(source, MemberSource):
            self.budget, self.depth = source.budget, source.depth
        else:
            self.budget, self.depth = Budget(source.size, source.allowance), 0
        self._source, self._max_views = source, source.limits.max_document_views
        self._views: list[View] = []
        self._sound: list[View] = []
        self._text = StringIO()
        self._views_left_out = self._characters_left_out = 0
        self._is_whole = True
        self._is_sampled = self._has_sound = self._sampled_video = False

    @property
    def views_left(self) -> int:
        return max(0, self._max_views - len(self._views) - len(self._sound))

    @property
    def is_full_of_text(self) -> bool:
        return self._characters_left_out > 0

    def leave_out(self, views: int = 0) -> None:
        """Note that a reader would show something that is not judged, and how many views that would take."""
        self._is_whole = False
        self._views_left_out += views

    def add_text(self, text: str) -> None:
        """Add lines to the container's own text. All of it shares passages, so a short part costs no call."""
        room = max(0, longest_text(self._source.limits) - self._text.tell())
        self._characters_left_out += max(0, len(text) - room)
        if text and room:
            self._text.write(text[:room] + "\n")

    def add_views(self, views: Iterable[View]) -> None:
        for view in views:
            self._keep(view, self._views)

    def open_member(self, name: str, size: int, chunks: Iterable[bytes]) -> Member | None:
        """Identify a member. Return None if it is empty, or if the budget has no members or time left."""
        if size and not (self.budget.members_left and self.budget.begin_step()):
            self.leave_out(1)
            return None
        member = Member(name, size, chunks)
        return member if member.head else None

    def add_member(self, member: Member) -> None:
        """Have a member judged by its own format, unless the same bytes have been judged already."""
        if member.is_blank:
            return
        if self.depth >= MAX_DEPTH:
            self.budget.is_stopped = True
            return
        needed = member.format.bytes_needed(member.size, self._source.limits)
        if needed > self._source.room:
            self.leave_out(1)
            return
        self.budget.members_left -= 1
        # The member's name plays no part in these paths.
        with TemporaryDirectory(dir=self._source.folder, ignore_cleanup_errors=True) as folder:
            path = Path(folder, "member")
            digest = member.write_start(path, needed)
            if digest not in self.budget.judged:
                self._judge(member, path)
                self.budget.judged.add(digest)

    def add_optional_member(self, member: Member) -> None:
        """Add a member that no page shows, such as a thumbnail. It may reject the file, but not hold it."""
        # The same bytes may come again as a member that is shown.
        before = self._is_whole, self._views_left_out, set(self.budget.judged)
        self.add_member(member)
        self._is_whole, self._views_left_out, self.budget.judged = before

    def view_set(self, shortfall: Coverage, kind: str | None = None, text_name: str = "") -> ViewSet:
        """Return all the views. `shortfall` is the coverage of a file that they do not wholly stand for."""
        text = [_named(text_name, view) for view in passages(self._text.getvalue())]
        total = len(self._views) + len(text) + self._views_left_out
        total += math.ceil(self._characters_left_out / PASSAGE_LENGTH)
        # Past the limit, the text and the rest share it.
        limit = self._max_views - len(self._sound)
        text = text[: max(limit // 2, limit - len(self._views))]
        views = self._views[: limit - len(text)] + text
        if self.budget.is_stopped:
            coverage = Coverage.PARTLY_CHECKED
        elif len(views) < total or not self._is_whole:
            coverage = shortfall
        else:
            coverage = Coverage.SAMPLED if self._is_sampled else Coverage.COMPLETE
        return ViewSet(views, total, coverage, kind, self._has_sound, self._sound, self._sampled_video)

    def _judge(self, member: Member, path: Path) -> None:
        if not self.views_left:
            self.leave_out(1)
            return
        length, folder = path.stat().st_size, path.with_name("scratch")
        folder.mkdir()
        source = MemberSource(
            path,
            member.file_type,
            member.size,
            replace(self._source.limits, max_document_views=self.views_left),
            self.budget,
            folder,
            self._source.room - length,
            budget=self.budget,
            depth=self.depth + 1,
        )
        in_memory = 0 if member.format.is_streamed else length * _MEMORY_FOR_EACH_BYTE
        try:
            with self.budget.holding_memory(in_memory):
                found: ViewSet = resolve_name(member.format.extractor)(source).view_set
        except ImageTooLarge:
            self.budget.is_stopped = True
        except Undecodable:
            self.leave_out()
            # An SVG whose entities expand too far is refused in the same way as a damaged one.
            self.budget.is_stopped |= b"<!ENTITY" in member.head.replace(b"\0", b"")
        else:
            self._take(member, found)

    def _take(self, member: Member, found: ViewSet) -> None:
        self.add_views(_named(member.label, view) for view in _without_repeats(found.views, self._views))
        for piece in found.sound:
            self._keep(_named(member.label, piece), self._sound)
        self._is_sampled |= found.coverage is Coverage.SAMPLED
        self._has_sound |= found.has_sound
        self._sampled_video |= found.sampled_video
        if found.coverage not in _JUDGED_IN_FULL:
            self.leave_out(max(0, found.total - len(found.views)))
        elif (found.kind or member.file_type.kind) == "audio" and not found.sound:
            # On its own it would be unscannable, and a ZIP around it must not change that.
            self.leave_out()

    def _keep(self, view: View, kept: list[View]) -> None:
        if self.views_left:
            kept.append(view)
            self.budget.hold_memory(len(view.content))
        else:
            self.leave_out(1)


def _named(name: str, view: View) -> View:
    return replace(view, label=f"{name}: {view.label}") if name else view


def _without_repeats(views: Sequence[View], earlier: Sequence[View]) -> list[View]:
    """Drop views that are there already, as when two files hold one picture with different metadata."""
    seen = {view.content for view in earlier}
    return [view for view in views if view.content not in seen]
