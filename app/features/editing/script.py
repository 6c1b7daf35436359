"""The script panel: which track, its lines, and the editor for the selected one."""

from collections.abc import Mapping

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QComboBox, QHBoxLayout, QVBoxLayout, QWidget

from commentary_studio.app.features.editing.find_bar import FindBar
from commentary_studio.app.features.editing.line_editor import LineEditor
from commentary_studio.app.features.editing.script_table import ScriptTable
from commentary_studio.app.services.playback import Playback
from commentary_studio.app.services.session import Session
from commentary_studio.app.widgets.building import choice, configured, plain_label
from commentary_studio.core.base.wording import counted
from commentary_studio.core.review.states import FILTERS, is_under_review


class Script(QWidget):
    def __init__(self, session: Session, playback: Playback, actions: Mapping[str, QAction]) -> None:
        super().__init__()
        self._session = session
        self.tracks = configured(
            QComboBox(), accessibleName="Track", placeholderText="No tracks yet", minimumContentsLength=8
        )
        self.tracks.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self._summary = plain_label(style="faint")
        self.filter = choice({"": "All lines"} | {name: name for name in FILTERS})
        configured(self.filter, accessibleName="Which lines to list", minimumContentsLength=8)
        self.filter.currentIndexChanged.connect(lambda: session.set_filter(self.filter.currentData()))
        self.find_bar = FindBar(session, playback)
        self.table = ScriptTable(session, playback)
        self.editor = LineEditor(session, actions)
        top = configured(QHBoxLayout(), spacing=8)
        top.setContentsMargins(6, 0, 8, 4)
        top.addWidget(self.tracks, 1)
        top.addWidget(self.filter)
        self._summary.setContentsMargins(8, 0, 8, 3)
        layout = configured(QVBoxLayout(self), spacing=0)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addLayout(top)
        for widget in (self._summary, self.find_bar, self.table, self.editor):
            layout.addWidget(widget, int(widget is self.table))
        self.tracks.activated.connect(lambda: session.select(self.tracks.currentData()))
        self.filter.activated.connect(lambda: self.table.setFocus())
        self.editor.box.escaped.connect(self.table.setFocus)
        for signal in (session.edited, session.selection_changed, session.flags_changed):
            signal.connect(self._refresh)

    def _refresh(self) -> None:
        track = self._session.track
        shown = [(other.name, other.id) for other in self._session.tracks if not other.hidden]
        if shown != [(self.tracks.itemText(i), self.tracks.itemData(i)) for i in range(self.tracks.count())]:
            self.tracks.clear()
            for name, track_id in shown:
                self.tracks.addItem(name, track_id)
        self.tracks.setCurrentIndex(self.tracks.findData(track.id) if track else -1)
        flagged = len(self._session.flags(track)) if track else 0
        doubtful = len(self._session.doubts(track)) if track else 0
        lines = track.utterances if track else ()
        reviewed = sum(line.review != "unreviewed" for line in lines)
        parts = (
            counted(len(lines), "line") if track else "",
            f"{len(self._session.listed)} listed" if track and self._session.filter_name else "",
            f"{reviewed} reviewed" if track and is_under_review(track) else "",
            f"{flagged} flagged" if flagged else "",
            f"{doubtful} doubtful" if doubtful else "",
        )
        self._summary.setText(" · ".join(filter(None, parts)))
