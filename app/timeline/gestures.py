"""What a press, drag and release on the timeline do. Each changes the project once, on release."""

from typing import TYPE_CHECKING, Literal

import numpy as np
from PySide6.QtCore import QPoint, QRect, Qt

from commentary_studio.app.timeline.geometry import TrackLayout
from commentary_studio.core.domain import line_edits
from commentary_studio.core.domain.commentary import Utterance
from commentary_studio.core.domain.edits import Edit

if TYPE_CHECKING:
    from commentary_studio.app.timeline.view import Timeline

Part = Literal["start", "body", "end"]
_SNAP_PIXELS = 7
_DRAG_PIXELS = 4


class Gesture:
    band: QRect | None = None
    guide_ms: int | None = None

    def __init__(self, timeline: "Timeline", point: QPoint) -> None:
        self._timeline, self._session, self._origin = timeline, timeline.session, point
        self._origin_ms = timeline.scale.time(point.x())
        self._dragged = False

    def move(self, point: QPoint, modifiers: Qt.KeyboardModifier) -> None:
        self._dragged = self._dragged or (point - self._origin).manhattanLength() >= _DRAG_PIXELS

    def release(self) -> None:
        pass

    def ghosts(self) -> tuple[str, dict[str, tuple[int, int]]]:
        """The track that lines are being dragged on, and where each would land."""
        return "", {}


class Scrub(Gesture):
    def move(self, point: QPoint, modifiers: Qt.KeyboardModifier) -> None:
        self._timeline.playback.seek(self._timeline.scale.time(point.x()))


class Sweep(Gesture):
    """Selects the lines that it passes over; a plain click moves the playhead."""

    def __init__(self, timeline: "Timeline", point: QPoint, layout: TrackLayout, keep: frozenset[str]) -> None:
        super().__init__(timeline, point)
        self._layout, self._keep = layout, keep
        self._session.select(layout.track.id, keep)

    def move(self, point: QPoint, modifiers: Qt.KeyboardModifier) -> None:
        super().move(point, modifiers)
        if self._dragged:
            scale, track = self._timeline.scale, self._layout.track
            start_ms, end_ms = sorted((self._origin_ms, scale.time(point.x())))
            self.band = self._timeline.track_rect(track.id, start_ms, end_ms)
            swept = {track.utterances[index].id for index in self._layout.between(start_ms, end_ms)}
            self._session.select(track.id, self._keep | swept)

    def release(self) -> None:
        if not self._dragged:
            self._timeline.playback.seek(self._origin_ms)


class Drag(Gesture):
    """Moves the selection, trims one line, or copies the selection onto another track. Alt turns snapping off."""

    def __init__(self, timeline: "Timeline", point: QPoint, line: Utterance, part: Part) -> None:
        super().__init__(timeline, point)
        self._line, self._part, self._by_ms = line, part, 0
        self._lines = self._session.selected if part == "body" else [line]
        self._source_id = self._target_id = self._session.contents.parent_id(line.id)
        self._snaps = self._snap_times()

    def move(self, point: QPoint, modifiers: Qt.KeyboardModifier) -> None:
        super().move(point, modifiers)
        if not self._dragged:
            return
        if self._part == "body" and (layout := self._timeline.layout_at(point.y())) and not layout.track.hidden:
            self._target_id = layout.track.id
        by_ms, self.guide_ms = self._timeline.scale.time(point.x()) - self._origin_ms, None
        if not modifiers & Qt.KeyboardModifier.AltModifier:
            by_ms = self._snapped(by_ms)
        self._by_ms = self._limited(by_ms)

    def ghosts(self) -> tuple[str, dict[str, tuple[int, int]]]:
        early, late = self._by_ms * (self._part != "end"), self._by_ms * (self._part != "start")
        lines = self._lines if self._dragged else ()
        return self._target_id, {line.id: (line.start_ms + early, line.end_ms + late) for line in lines}

    def release(self) -> None:
        if any(line.id not in self._session.contents for line in self._lines):
            return
        if self._dragged:
            self._session.attempt(self._edit, select=True)
        else:
            self._session.select(self._source_id, [self._line.id])
            self._timeline.playback.seek(self._line.start_ms)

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

    def _snap_times(self) -> np.ndarray:
        moving = {line.id for line in self._lines}
        times = [np.array([0, self._timeline.playback.position_ms, self._timeline.playback.end_ms])]
        for layout in self._timeline.layouts():
            if not layout.track.hidden:
                still = np.array([line.id not in moving for line in layout.track.utterances], dtype=bool)
                times += [layout.starts[still], layout.ends[still]]
        return np.concatenate(times)

    def _snapped(self, by_ms: int) -> int:
        reach_ms = _SNAP_PIXELS * self._timeline.scale.ms_per_pixel
        if self._target_id != self._source_id and abs(by_ms) <= reach_ms:
            return 0
        edges = {"start": [self._line.start_ms], "end": [self._line.end_ms]}.get(self._part)
        misses = self._snaps[:, None] - (np.array(edges or [self._line.start_ms, self._line.end_ms]) + by_ms)
        nearest = np.unravel_index(np.abs(misses).argmin(), misses.shape)
        if abs(misses[nearest]) > reach_ms:
            return by_ms
        self.guide_ms = int(self._snaps[nearest[0]])
        return by_ms + int(misses[nearest])

    def _limited(self, by_ms: int) -> int:
        spare_ms = max(0, self._line.end_ms - self._line.start_ms - line_edits.SHORTEST_MS)
        if self._part == "end":
            return max(by_ms, -spare_ms)
        by_ms = max(by_ms, -self._lines[0].start_ms)
        return min(by_ms, spare_ms) if self._part == "start" else by_ms
