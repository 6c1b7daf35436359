"""The current track's lines as a table that follows the playhead."""

from bisect import bisect_right

from PySide6.QtCore import (
    QAbstractTableModel,
    QItemSelection,
    QItemSelectionModel,
    QModelIndex,
    QPersistentModelIndex,
    Qt,
    Signal,
)
from PySide6.QtGui import QColor, QFont, QIcon, QKeyEvent
from PySide6.QtWidgets import QHeaderView, QTableView

from commentary_studio.app.services.playback import Playback
from commentary_studio.app.services.session import Session
from commentary_studio.app.widgets.building import configured, plain_tip
from commentary_studio.app.widgets.theme import colours, icon
from commentary_studio.app.widgets.verdict import DOUBT_ICON
from commentary_studio.core.base.timecodes import short_clock
from commentary_studio.core.domain.actions import describe_action
from commentary_studio.core.domain.commentary import Utterance, Video
from commentary_studio.core.domain.details import details_of
from commentary_studio.core.domain.evidence_wording import percent, verdict
from commentary_studio.core.review.states import note_of

Index = QModelIndex | QPersistentModelIndex
_Role = Qt.ItemDataRole
_COLUMNS = range(4)
_MARK, _START, _TEXT, _DOUBT = _COLUMNS
_REVIEW_ICONS = {"accepted": "check", "corrected": "pencil", "rejected": "close"}


class _Lines(QAbstractTableModel):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.lines: tuple[Utterance, ...] = ()
        self.flags_by_id: dict[str, str] = {}
        self.doubts: dict[str, float] = {}
        self.threshold = 0.0
        self.of_actions: Video | None = None  # Set while the lines are that video's actions.
        self.playing_row = -1  # No line is under the playhead.

    def rowCount(self, parent: Index | None = None) -> int:
        return len(self.lines)

    def columnCount(self, parent: Index | None = None) -> int:
        return len(_COLUMNS)

    def data(self, index: Index, role: int = _Role.DisplayRole) -> object:
        line = self.lines[index.row()]
        column = index.column()
        playing = index.row() == self.playing_row
        if role == _Role.ToolTipRole:
            return self._tip(line)
        if column == _MARK:
            return self._mark(line, playing) if role == _Role.DecorationRole else None
        if column == _START:
            return _start_data(line, role, playing)
        if column == _TEXT and role == _Role.DisplayRole and self.of_actions:
            return describe_action(line, self.of_actions.match)
        if column == _TEXT:
            return _text_data(line, role)
        return self._doubt_data(line, role)

    def _tip(self, line: Utterance) -> str:
        parts = [line.text, note_of(line), self.flags_by_id.get(line.id)]
        if details_of(line).evidence is not None:
            parts.append(verdict(line, self.threshold))
        return plain_tip("\n".join(filter(None, parts)))

    def _doubt_data(self, line: Utterance, role: int) -> object:
        """Doubt has a column of its own, since a line may be flagged and doubtful at once."""
        if line.id not in self.doubts:
            return None
        match role:
            case _Role.DisplayRole:
                return percent(self.doubts[line.id])
            case _Role.AccessibleTextRole:
                return verdict(line, self.threshold)
            case _Role.DecorationRole:
                return icon(DOUBT_ICON, colours().doubt)
            case _Role.ForegroundRole:
                return QColor(colours().doubt)
        return None

    def _mark(self, line: Utterance, playing: bool) -> QIcon | None:
        if note_of(line):
            return icon("note-text-outline", colours().warning)
        if line.id in self.flags_by_id:
            return icon("alert", colours().warning)
        if line.review in _REVIEW_ICONS:
            return icon(_REVIEW_ICONS[line.review], colours().faint if line.review == "rejected" else colours().good)
        return icon("play", colours().playhead) if playing else None

    def show(self, lines: tuple[Utterance, ...], flags: dict[str, str]) -> None:
        """Rows come and go at the end, since a reset would lose the scroll position."""
        old_count = len(self.lines)
        self.flags_by_id = flags
        if len(lines) > old_count:
            self.beginInsertRows(QModelIndex(), old_count, len(lines) - 1)
            self.lines = lines
            self.endInsertRows()
        elif len(lines) < old_count:
            self.beginRemoveRows(QModelIndex(), len(lines), old_count - 1)
            self.lines = lines
            self.endRemoveRows()
        else:
            self.lines = lines


def _start_data(line: Utterance, role: int, playing: bool) -> object:
    if role == _Role.DisplayRole:
        start = short_clock(line.start_ms)
        delay_ms = details_of(line).delay_ms
        return start if delay_ms is None else f"{start}\n+{delay_ms / 1000:.1f} s"
    if role == _Role.ForegroundRole:
        return QColor(colours().playhead if playing else colours().faint)
    return None


def _text_data(line: Utterance, role: int) -> object:
    if role == _Role.DisplayRole:
        text = " ".join(line.text.split())
        return f"{line.speaker}: {text}" if line.speaker else text
    if role == _Role.FontRole and line.review == "rejected":
        font = QFont()
        font.setStrikeOut(True)
        return font
    return None


class ScriptTable(QTableView):
    edit_requested = Signal()

    def __init__(self, session: Session, playback: Playback) -> None:
        super().__init__()
        configured(self, accessibleName="Script", showGrid=False, alternatingRowColors=True, tabKeyNavigation=False)
        self._session = session
        self._playback = playback
        self._model = _Lines(session)
        self._syncing = False  # While the table copies the session's selection, it must not send that back.
        self.setModel(self._model)
        self.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.setVerticalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        self._size_cells()
        self.selectionModel().selectionChanged.connect(self._select_in_session)
        self.doubleClicked.connect(self.edit_requested)
        self.clicked.connect(self._seek_selected)
        session.edited.connect(self._refresh)
        session.diagnostics.changed.connect(self._refresh)
        session.selection_changed.connect(self._reveal_selection)
        playback.moved.connect(self._follow_playhead)

    @property
    def playing_row(self) -> int:
        return self._model.playing_row

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.edit_requested.emit()
        else:
            super().keyPressEvent(event)

    def _size_cells(self) -> None:
        metrics = self.fontMetrics()
        self.verticalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(2 * metrics.lineSpacing() + 8)
        header = self.horizontalHeader()
        header.hide()
        header.resizeSection(_MARK, 24)
        header.resizeSection(_START, metrics.horizontalAdvance("0:00:00.0") + 10)
        header.resizeSection(_DOUBT, metrics.horizontalAdvance("49%") + 34)
        header.setSectionResizeMode(_TEXT, QHeaderView.ResizeMode.Stretch)

    def _refresh(self) -> None:
        is_actions = self._session.track is not None and self._session.track.kind == "actions"
        self._model.of_actions = self._session.video if is_actions else None
        track = self._session.track
        self._syncing = True
        self._model.threshold = self._session.diagnostics.threshold
        self._model.doubts = self._session.diagnostics.doubts(track) if track else {}
        self.setColumnHidden(_DOUBT, not self._model.doubts)
        self._model.show(self._session.listed, self._session.diagnostics.flags(track) if track else {})
        self._select_rows(self._selected_rows())
        self._syncing = False
        self._model.playing_row = self._row_at(self._playback.position_ms)
        self.viewport().update()

    def _select_rows(self, rows: list[int]) -> None:
        selection = QItemSelection()
        for first, last in _runs(rows):
            selection.select(self._model.index(first, _MARK), self._model.index(last, _DOUBT))
        self.selectionModel().select(selection, QItemSelectionModel.SelectionFlag.ClearAndSelect)
        if rows and self.currentIndex().row() not in rows:
            current = self._model.index(rows[0], _TEXT)
            self.selectionModel().setCurrentIndex(current, QItemSelectionModel.SelectionFlag.NoUpdate)

    def _selected_rows(self) -> list[int]:
        return [row for row, line in enumerate(self._model.lines) if line.id in self._session.selection]

    def _reveal_selection(self) -> None:
        self._refresh()
        if self._session.line:
            self.scrollTo(self._model.index(self._selected_rows()[0], _TEXT))

    def _select_in_session(self) -> None:
        if not self._syncing and self._session.track:
            selection = self.selectionModel().selection()
            ranges = map(selection.at, range(selection.count()))
            rows = (row for each in ranges for row in range(each.top(), each.bottom() + 1))
            self._session.select(self._session.track.id, [self._model.lines[row].id for row in rows])
            self._seek_selected()

    def _seek_selected(self) -> None:
        line = self._session.line
        if line and line.start_ms != self._playback.position_ms:
            self._playback.seek(line.start_ms)

    def _row_at(self, time_ms: int) -> int:
        row = bisect_right(self._model.lines, time_ms, key=lambda line: line.start_ms) - 1
        return row if row >= 0 and time_ms < self._model.lines[row].end_ms else -1

    def _follow_playhead(self, time_ms: int) -> None:
        row = self._row_at(time_ms)
        if row != self._model.playing_row:
            self._model.playing_row = row
            if row >= 0:
                self.scrollTo(self._model.index(row, _TEXT))
            self.viewport().update()


def _runs(rows: list[int]) -> list[tuple[int, int]]:
    """The first and last row of each unbroken run. Qt is slow with a range for every row."""
    members = set(rows)
    firsts = [row for row in rows if row - 1 not in members]
    lasts = [row for row in rows if row + 1 not in members]
    return list(zip(firsts, lasts, strict=True))
