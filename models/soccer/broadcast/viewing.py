"""Watching a broadcast once through: its scoreboard, its other graphics, and its cuts."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

import cv2
import numpy as np

from commentary_studio.core.base.timecodes import short_clock
from commentary_studio.core.jobs.messages import Notice, Progress, Report
from commentary_studio.core.media.reader import Picture, VideoReader
from commentary_studio.core.sports.pitch import THUMBNAIL, grass_share
from commentary_studio.models.observers.ocr import TextBox, TextReader
from commentary_studio.models.soccer.broadcast.board import Board, boards_in
from commentary_studio.models.soccer.broadcast.icons import Icon, icon_beside
from commentary_studio.models.soccer.broadcast.rows import Row, read_by_cells, read_row, row_boxes

_LONGEST_SIDE = 1280
_SURVEY_SIDE = 960  # The detector finds text of a fortieth of the picture's height at this size.
_SURVEY_SECONDS = 3  # A caption stays for five or more.
_SETTLED_SECONDS = 2  # Between readings of a score that has not changed.
_LOST_SECONDS = 20  # A board that has been away for longer than a replay is searched for harder.
_SETTLED_READINGS = 4
_CLOSE_TEXT_HEIGHT = 28
_MOST_ROWS = 10
_STILL = 0.6  # How alike a graphic's edges are from one second to the next.
_SHARP = 30  # The mean strength of the edges where there is text.
_CUT = 0.45  # How far the picture's colours differ across a cut.


class Reading(NamedTuple):
    second: int
    board: Board
    is_overlay: bool  # It stayed in place while the picture moved, which a sponsor's board does not.

    @property
    def weight(self) -> int:
        return 1 + 4 * self.is_overlay + 2 * (self.board.clock_s is not None)


class Graphic(NamedTuple):
    """A row of text that stood still, and is no part of the scoreboard."""

    second: int
    row: Row
    icon: Icon | None
    is_low: bool


@dataclass
class Viewing:
    readings: list[Reading] = field(default_factory=list)
    graphics: list[Graphic] = field(default_factory=list)
    grass: list[float] = field(default_factory=list)  # For each second.
    cuts: list[int] = field(default_factory=list)  # The first second of each new shot.


def view(
    video: VideoReader, reader: TextReader, report: Report, also: Callable[[int, Picture], None] | None = None
) -> Viewing:
    """`also` is shown each second's picture, and may read on to the next second."""
    info = video.info
    scale = min(1, _LONGEST_SIDE / max(info.width, info.height))
    size = round(info.width * scale), round(info.height * scale)
    viewer = _Viewer(reader)
    video.skip_spare_frames()
    for second in range((info.duration_ms + 999) // 1000):
        label = f"Reading the scoreboard at {short_clock(1000 * second, 0)} of {short_clock(info.duration_ms, 0)}"
        report(Progress("watch", label, second, info.duration_ms / 1000))
        picture = video.picture_at(1000 * second, size)
        if picture is None:
            if warning := video.cut_short_warning(1000 * second):
                report(Notice(warning))
            break
        viewer.see(second, picture)
        if also:
            also(second, picture)
    return viewer.viewing


class _Viewer:
    """Finding text is slow, so the whole picture is searched only now and then. The board is read where it last was."""

    def __init__(self, reader: TextReader) -> None:
        self._reader = reader
        self.viewing = Viewing()
        self._edges: np.ndarray = np.zeros((0, 0), np.float32)
        self._edges_before = self._edges
        self._colours: np.ndarray | None = None
        self._teams: Counter[tuple[str, str]] = Counter()
        self._board: Board | None = None
        self._board_rows: list[TextBox] = []
        self._found_at = -_LOST_SECONDS  # When a board was last read that is surely no sponsor's.
        self._read = read_row  # The way of reading that last worked on the board.
        self._still_tiles: set[TextBox] = set()
        self._agreeing = 0  # How many readings in a row have had the last score.

    def see(self, second: int, picture: Picture) -> None:
        self._note_shot(second, picture)
        grey = cv2.GaussianBlur(cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY), (3, 3), 0)
        edges = cv2.Sobel(grey, cv2.CV_32F, 1, 0)
        self._edges_before = self._edges if second else edges
        self._edges = edges
        is_due = self._agreeing < _SETTLED_READINGS or second % _SETTLED_SECONDS == 0
        is_read = is_due and self._read_in_place(second, picture)
        if second % _SURVEY_SECONDS == 1:
            self._survey(second, picture, skips_board=is_read or not is_due)
        elif self._has_new_caption():
            self._read_captions(second, picture)

    def _has_new_caption(self) -> bool:
        """Whether something sharp has come to a stand low in a moving picture. Some captions are gone in 3 s."""
        height, width = self._edges.shape
        if self._is_still(TextBox(0, height // 5, width, 2 * height // 3)):
            return False
        step, across = max(1, height // 18), max(1, width // 8)
        tiles = (
            TextBox(left, top, left + across, top + step)
            for top in range(2 * height // 3, height - step + 1, step)
            for left in range(across, width - across, across)
        )
        still = {tile for tile in tiles if np.abs(tile.of(self._edges)).mean() > _SHARP and self._is_still(tile)}
        is_new = bool(still - self._still_tiles)
        self._still_tiles = still
        return is_new

    def _read_captions(self, second: int, picture: Picture) -> None:
        height, width = picture.shape[:2]
        found = self._reader.find(
            picture, TextBox(0, 3 * height // 5, width, height), _SURVEY_SIDE / max(width, height)
        )
        boxes = row_boxes([box for box in found if box.height < height / 7 and self._is_still(box)])
        rows = [read_row(self._reader, picture, box) for box in boxes[:_MOST_ROWS] if box.width > box.height]
        self._note_graphics(second, picture, rows, boards_in(rows))

    def _note_shot(self, second: int, picture: Picture) -> None:
        thumbnail = np.asarray(cv2.resize(picture, THUMBNAIL, interpolation=cv2.INTER_AREA), np.uint8)
        colours = cv2.calcHist([thumbnail], [0, 1, 2], None, [4] * 3, [0, 256] * 3)
        if self._colours is not None and cv2.compareHist(colours, self._colours, cv2.HISTCMP_BHATTACHARYYA) > _CUT:
            self.viewing.cuts.append(second)
        self._colours = colours
        self.viewing.grass.append(grass_share(thumbnail))

    def _read_in_place(self, second: int, picture: Picture) -> bool:
        known = self._board
        if known is None:
            return False
        boards = boards_in([self._read(self._reader, picture, box) for box in self._board_rows])
        if not boards and self._is_still(known.box):
            other = read_row if self._read is read_by_cells else read_by_cells
            boards = boards_in([other(self._reader, picture, box) for box in self._board_rows])
            self._read = other if boards else self._read
        if not boards and second % _SETTLED_SECONDS == 0:
            near = known.box.grown(2 * known.text_height, known.text_height)
            boxes = self._reader.find(picture, near, _CLOSE_TEXT_HEIGHT / known.text_height)
            boards = boards_in([read_row(self._reader, picture, box) for box in row_boxes(boxes)])
        if not boards:
            self._agreeing = 0
            return False
        last = self.viewing.readings[-1].board
        self._agreeing = self._agreeing + 1 if boards[0].score == last.score else 0
        self._record(second, boards[0])
        return True

    def _survey(self, second: int, picture: Picture, *, skips_board: bool) -> None:
        height, width = picture.shape[:2]
        found = self._reader.find(picture, TextBox(0, 0, width, height), _SURVEY_SIDE / max(width, height))
        boxes = row_boxes([box for box in found if box.height < height / 7 and self._is_still(box)])
        if skips_board and self._board and self._board.clock_s is not None:
            boxes = [box for box in boxes if not box.overlaps(self._board.box)]
        outermost = sorted(boxes, key=lambda box: min(box.top, height - box.bottom))[:_MOST_ROWS]
        rows = [read_row(self._reader, picture, box) for box in outermost if box.width > box.height]
        boards = boards_in(rows)
        if second - self._found_at > _LOST_SECONDS and not any(map(self._is_overlay, boards)):
            rows = [self._reread(picture, row, rows) for row in rows]
            boards = boards_in(rows) or boards
        for board in boards:
            self._record(second, board)
            self._follow(board, rows, is_lost=not skips_board)
        self._note_graphics(second, picture, rows, boards)

    def _note_graphics(self, second: int, picture: Picture, rows: list[Row], boards: list[Board]) -> None:
        for row in rows:
            if row.text and not any(row.box.overlaps(board.box) for board in boards):
                is_low = row.box.top > len(picture) / 2
                self.viewing.graphics.append(Graphic(second, row, icon_beside(picture, row), is_low))

    def _reread(self, picture: Picture, row: Row, rows: list[Row]) -> Row:
        """Only a row that may be part of a board: it has several words, or another row above or below it."""
        has_neighbour = any(own is not row and own.box.overlaps(row.box.grown(0, row.box.height)) for own in rows)
        return read_by_cells(self._reader, picture, row.box) if has_neighbour or " " in row.text else row

    def _is_overlay(self, board: Board) -> bool:
        height, width = self._edges.shape
        return self._is_still(board.box) and not self._is_still(TextBox(0, 0, width, height))

    def _follow(self, board: Board, rows: list[Row], *, is_lost: bool) -> None:
        known = self._board
        if known and not is_lost:
            lead = self._teams[board.home, board.away] - self._teams[known.home, known.away]
            if lead < 0 or (lead == 0 and board.clock_s is None):
                return
        elif known and 4 * self._teams[board.home, board.away] < self._teams[known.home, known.away]:
            return  # The board is hidden, and this is something else.
        self._board = board
        self._board_rows = [
            row.box._replace(left=max(row.box.left, board.box.left), right=min(row.box.right, board.box.right))
            for row in rows
            if row.box.overlaps(board.box.grown(0, -0.3 * board.text_height))
        ]

    def _record(self, second: int, board: Board) -> None:
        if any(own.second == second and own.board.box.overlaps(board.box) for own in self.viewing.readings[-3:]):
            return
        reading = Reading(second, board, self._is_overlay(board))
        self._found_at = second if reading.weight > 1 else self._found_at
        self.viewing.readings.append(reading)
        self._teams[board.home, board.away] += reading.weight

    def _is_still(self, box: TextBox) -> bool:
        now = box.of(self._edges).ravel()
        before = box.of(self._edges_before).ravel()
        return float(now @ before) > _STILL * float(np.linalg.norm(now) * np.linalg.norm(before))
