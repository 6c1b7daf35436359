"""The one kind of change: rows as they were, and as they become. Its inverse is its undo."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

from commentary_studio.core.base.timecodes import short_clock
from commentary_studio.core.base.wording import counted
from commentary_studio.core.domain.commentary import Track, Utterance, Video
from commentary_studio.core.domain.takes import Take

Item = Video | Track | Utterance | Take


@dataclass(frozen=True)
class Row:
    """A video, track, line or take without what it holds: those are rows of their own."""

    item: Item
    parent_id: str | None = None
    position: int = 0  # Orders videos, tracks and takes; lines go by time.


@dataclass(frozen=True)
class Edit:
    label: str
    before: tuple[Row, ...] = ()
    after: tuple[Row, ...] = ()
    settings: tuple[tuple[str, Any, Any], ...] = ()  # Each changed project setting's name, old value and new value.
    inherited: frozenset[bytes] = frozenset()  # From a merge: the marks of rows that the other project had replaced.

    def __bool__(self) -> bool:
        return self.before != self.after or any(old != new for _, old, new in self.settings)

    @property
    def description(self) -> str:
        """Its label, and which lines it is about."""
        lines = {row.item.id: row.item for row in (*self.before, *self.after) if isinstance(row.item, Utterance)}
        if len(lines) == 1:
            return f"“{self.label}” on the line at {short_clock(next(iter(lines.values())).start_ms)}"
        return f"“{self.label}” on {counted(len(lines), 'line')}" if lines else f"“{self.label}”"

    def inverse(self) -> "Edit":
        settings = tuple((name, new, old) for name, old, new in reversed(self.settings))
        return replace(self, before=self.after, after=self.before, settings=settings)

    def removed(self) -> list[Row]:
        kept = {row.item.id for row in self.after}
        return [row for row in self.before if row.item.id not in kept]

    def depends_on(self, other: "Edit") -> bool:
        """Whether their order matters: they share a row or a setting, or one adds or removes the other's parent."""
        ours, theirs = self._reach, other._reach
        return bool(ours.changed & theirs.changed or ours.parents & theirs.passing or theirs.parents & ours.passing)

    @cached_property
    def _reach(self) -> "_Reach":
        before, after = ({row.item.id for row in rows} for rows in (self.before, self.after))
        parents = {row.parent_id for row in (*self.before, *self.after) if row.parent_id}
        return _Reach(before | after | {name for name, _, _ in self.settings}, before ^ after, parents)

    def then(self, later: "Edit") -> "Edit":
        """One edit with the effect of both."""
        made = {row.item.id for row in self.after}
        touched = {row.item.id for row in later.before}
        before = self.before + tuple(row for row in later.before if row.item.id not in made)
        after = tuple(row for row in self.after if row.item.id not in touched) + later.after
        settings = self.settings + later.settings
        return Edit(self.label, before, after, settings=settings, inherited=self.inherited | later.inherited)


class _Reach(NamedTuple):
    changed: set[str]
    passing: set[str]  # Added or removed.
    parents: set[str]


def line_rows(track_id: str, lines: Iterable[Utterance]) -> tuple[Row, ...]:
    return tuple(Row(line, track_id) for line in lines)


def track_rows(video_id: str, track: Track, position: int) -> Iterator[Row]:
    yield Row(replace(track, utterances=()), video_id, position)
    yield from line_rows(track.id, track.utterances)
