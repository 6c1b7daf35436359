"""What a press, drag and release on the timeline do. Each gesture changes the project once, on release."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
from PySide6.QtCore import QPoint, QRect, Qt

from commentary_studio.app.services.marked_range import MarkedRange
from commentary_studio.app.services.playback import Playback
from commentary_studio.app.services.session import Session
from commentary_studio.app.services.shots import Shots
from commentary_studio.app.services.time_display import TimeDisplay
from commentary_studio.app.timeline.geometry import TrackLayout
from commentary_studio.app.timeline.track_stack import TrackStack
from commentary_studio.core.domain import line_edits
from commentary_studio.core.domain.commentary import Span, Utterance
from commentary_studio.core.domain.edits import Edit

_SNAP_PIXELS = 7
_DRAG_PIXELS = 4  # A shorter movement is a click.


@dataclass(frozen=True)
class GestureContext:
    session: Session
    playback: Playback
    tracks: TrackStack
    marked: MarkedRange
    shots: Shots
    times: TimeDisplay


class LineHit(NamedTuple):
    """A line under the mouse, and which part of it."""

    line: Utterance
    part: Literal["start", "body", "end"]


class DragPreview(NamedTuple):
    """Where dragged lines would land: the track, and each line's new span by its id."""

    track_id: str
    spans: dict[str, Span]


class Gesture:
    """The base class does nothing but notice when a press becomes a drag."""

    band: QRect | None = None  # The area to shade.
    guide_ms: int | None = None  # The time that a drag has snapped to.

    def __init__(self, context: GestureContext, point: QPoint) -> None:
        self._session = context.session
        self._playback = context.playback
        self._tracks = context.tracks
        self._scale = context.tracks.scale
        self._pressed_at = point
        self._pressed_ms = self._scale.time(point.x())
        self._dragged = False

    def move(self, point: QPoint, modifiers: Qt.KeyboardModifier) -> None:
        if (point - self._pressed_at).manhattanLength() >= _DRAG_PIXELS:
            self._dragged = True

    def release(self) -> None:
        pass

    def preview(self) -> DragPreview | None:
        return None

    def _show_frame(self, time_ms: int) -> None:
        """Someone who retimes while listening is left to listen."""
        if not self._playback.playing and time_ms != self._playback.position_ms:
            self._playback.seek(time_ms)


class Scrub(Gesture):
    """Takes the playhead along."""

    def move(self, point: QPoint, modifiers: Qt.KeyboardModifier) -> None:
        self._playback.seek(self._scale.time(point.x()))


class Sweep(Gesture):
    """Selects the lines that it passes over, besides those to `keep`. A plain click moves the playhead."""

    def __init__(self, context: GestureContext, point: QPoint, layout: TrackLayout, keep: frozenset[str]) -> None:
        super().__init__(context, point)
        self._layout = layout
        self._keep = keep
        self._session.select(layout.track.id, keep)

    def move(self, point: QPoint, modifiers: Qt.KeyboardModifier) -> None:
        super().move(point, modifiers)
        if not self._dragged:
            return
        track = self._layout.track
        start_ms, end_ms = sorted((self._pressed_ms, self._scale.time(point.x())))
        self.band = self._tracks.rect(track.id, start_ms, end_ms)
        swept = {track.utterances[index].id for index in self._layout.between(start_ms, end_ms)}
        self._session.select(track.id, self._keep | swept)

    def release(self) -> None:
        if not self._dragged:
            self._playback.seek(self._pressed_ms)


class Drag(Gesture):
    """Moves the selection, trims one line, or copies the selection onto another track. Alt turns snapping off."""

    def __init__(self, context: GestureContext, point: QPoint, hit: LineHit) -> None:
        super().__init__(context, point)
        self._line = hit.line
        self._part = hit.part
        self._lines = self._session.selected if hit.part == "body" else [hit.line]
        self._source_id = self._session.contents.parent_id(hit.line.id)
        self._target_id = self._source_id
        self._by_ms = 0
        self._snap_times = np.concatenate([self._find_snap_times(), np.array(context.shots.cuts_ms, int)])

    def move(self, point: QPoint, modifiers: Qt.KeyboardModifier) -> None:
        super().move(point, modifiers)
        if not self._dragged:
            return
        layout = self._tracks.layout_at(point.y())
        if self._part == "body" and layout and not layout.track.hidden:
            self._target_id = layout.track.id
        self.guide_ms = None
        by_ms = self._scale.time(point.x()) - self._pressed_ms
        if not modifiers & Qt.KeyboardModifier.AltModifier:
            by_ms = self._snapped(by_ms)
        self._by_ms = self._limited(by_ms)
        if preview := self.preview():
            self._session.diagnostics.show_drag(*preview)
            start_ms, end_ms = preview.spans[self._line.id]
            self._show_frame(end_ms - 1 if self._part == "end" else start_ms)

    def preview(self) -> DragPreview | None:
        if not self._dragged:
            return None
        start_by_ms = 0 if self._part == "end" else self._by_ms
        end_by_ms = 0 if self._part == "start" else self._by_ms
        spans = {line.id: (line.start_ms + start_by_ms, line.end_ms + end_by_ms) for line in self._lines}
        return DragPreview(self._target_id, spans)

    def release(self) -> None:
        if any(line.id not in self._session.contents for line in self._lines):
            return
        if self._dragged:
            self._session.attempt(self._edit, select=True)
        else:
            self._session.select(self._source_id, [self._line.id])
            self._playback.seek(self._line.start_ms)

    def _edit(self) -> Edit:
        contents = self._session.contents
        lines = [contents.line(line.id) for line in self._lines]
        if self._part == "start":
            return line_edits.set_start(contents, lines[0], lines[0].start_ms + self._by_ms)
        if self._part == "end":
            return line_edits.set_end(contents, lines[0], lines[0].end_ms + self._by_ms)
        if self._target_id != self._source_id:
            return line_edits.copy_lines(contents, lines, self._target_id, self._by_ms)
        return line_edits.shift_lines(contents, lines, self._by_ms)

    def _find_snap_times(self) -> np.ndarray:
        """A drag snaps to the playhead, the video's ends, its speech, its shots, and the lines that stay still."""
        moving = {line.id for line in self._lines}
        times = [np.array([0, self._playback.position_ms, self._playback.end_ms])]
        times.append(
            np.array(self._session.diagnostics.quiet(self._session.contents.track(self._source_id)).spans, int).ravel()
        )
        for layout in self._tracks.layouts():
            if not layout.track.hidden:
                still = np.array([line.id not in moving for line in layout.track.utterances], dtype=bool)
                times += [layout.starts[still], layout.ends[still]]
        return np.concatenate(times)

    def _moving_edges(self) -> list[int]:
        if self._part == "start":
            return [self._line.start_ms]
        if self._part == "end":
            return [self._line.end_ms]
        return [self._line.start_ms, self._line.end_ms]

    def _snapped(self, by_ms: int) -> int:
        reach_ms = _SNAP_PIXELS * self._scale.ms_per_pixel
        if self._target_id != self._source_id and abs(by_ms) <= reach_ms:
            return 0  # A copy dragged straight up or down keeps its times.
        gaps = self._snap_times[:, None] - (np.array(self._moving_edges()) + by_ms)  # (snap times, edges)
        snap, edge = np.unravel_index(np.abs(gaps).argmin(), gaps.shape)
        gap_ms = int(gaps[snap, edge])
        if abs(gap_ms) > reach_ms:
            return by_ms
        self.guide_ms = int(self._snap_times[snap])
        return by_ms + gap_ms

    def _limited(self, by_ms: int) -> int:
        """No line may start before the video does, or be trimmed to less than the shortest length."""
        spare_ms = max(0, self._line.end_ms - self._line.start_ms - line_edits.SHORTEST_MS)
        if self._part == "end":
            return max(by_ms, -spare_ms)
        by_ms = max(by_ms, -self._lines[0].start_ms)
        return min(by_ms, spare_ms) if self._part == "start" else by_ms
