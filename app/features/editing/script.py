"""The script panel: which track, its lines, and the editor for the selected one."""

from collections.abc import Mapping

from PySide6.QtCore import QMargins
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QWidget

from commentary_studio.app.features.editing.find_bar import FindBar
from commentary_studio.app.features.editing.line_editor import LineEditor
from commentary_studio.app.features.editing.script_table import ScriptTable
from commentary_studio.app.services.playback import Playback
from commentary_studio.app.services.session import Session
from commentary_studio.app.widgets.building import NO_MARGINS, choice, configured, hbox, plain_label, vbox
from commentary_studio.core.base.wording import counted
from commentary_studio.core.domain.commentary import Track
from commentary_studio.core.review.states import FILTERS, is_under_review


class Script(QWidget):
    def __init__(self, session: Session, playback: Playback, actions: Mapping[str, QAction]) -> None:
        super().__init__()
        self._session = session
        self.tracks = configured(
            choice({}), accessibleName="Track", placeholderText="No tracks yet", minimumContentsLength=8
        )
        self._summary = plain_label(style="faint")
        filters = {"": "All lines"} | {name: name for name in FILTERS}
        self.filter = configured(choice(filters), accessibleName="Which lines to list", minimumContentsLength=8)
        self.find_bar = FindBar(session, playback)
        self.table = ScriptTable(session, playback)
        self.editor = LineEditor(session, actions)
        self._lay_out()
        self._connect()

    def add_header(self, widget: QWidget) -> None:
        """Under the track's name."""
        self._column.insertWidget(1, widget)

    def _lay_out(self) -> None:
        self._summary.setContentsMargins(8, 0, 8, 3)
        top = hbox(self.tracks, self.filter, spacing=8, margins=QMargins(6, 0, 8, 4), stretch=self.tracks)
        parts = (top, self._summary, self.find_bar, self.table, self.editor)
        self._column = vbox(*parts, spacing=0, margins=NO_MARGINS, stretch=self.table)
        self.setLayout(self._column)

    def _connect(self) -> None:
        session = self._session
        self.tracks.activated.connect(lambda: session.select(self.tracks.currentData()))
        self.filter.currentIndexChanged.connect(lambda: session.set_filter(self.filter.currentData()))
        self.filter.activated.connect(lambda: self.table.setFocus())
        self.editor.box.escaped.connect(self.table.setFocus)
        for signal in (session.edited, session.selection_changed, session.diagnostics.changed):
            signal.connect(self._refresh)

    def _refresh(self) -> None:
        track = self._session.track
        self._list_tracks()
        self.tracks.setCurrentIndex(self.tracks.findData(track.id) if track else -1)
        self._summary.setText(self._summary_text(track) if track else "")

    def _list_tracks(self) -> None:
        wanted = [(track.name, track.id) for track in self._session.tracks if not track.hidden]
        listed = [(self.tracks.itemText(index), self.tracks.itemData(index)) for index in range(self.tracks.count())]
        if wanted != listed:
            self.tracks.clear()
            for name, track_id in wanted:
                self.tracks.addItem(name, track_id)

    def _summary_text(self, track: Track) -> str:
        parts = [counted(len(track.utterances), "line")]
        if self._session.filter_name:
            parts.append(f"{len(self._session.listed)} listed")
        if is_under_review(track):
            reviewed = sum(line.review != "unreviewed" for line in track.utterances)
            parts.append(f"{reviewed} reviewed")
        if flags := self._session.diagnostics.flags(track):
            parts.append(f"{len(flags)} flagged")
        if doubts := self._session.diagnostics.doubts(track):
            parts.append(f"{len(doubts)} doubtful")
        return " · ".join(parts)
