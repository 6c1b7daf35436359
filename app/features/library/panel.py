"""The project's videos, and the notes on the current one."""

from PySide6.QtCore import QAbstractListModel, QModelIndex, QPersistentModelIndex, QSize, Qt
from PySide6.QtWidgets import QLineEdit, QListView, QVBoxLayout, QWidget

from commentary_studio.app.services.session import Session
from commentary_studio.app.widgets.building import configured, plain_label, plain_tip
from commentary_studio.app.widgets.theme import colours, icon
from commentary_studio.core.base.timecodes import short_clock
from commentary_studio.core.base.wording import counted
from commentary_studio.core.domain.commentary import Notes, Video, parse_notes
from commentary_studio.core.domain.library_edits import change
from commentary_studio.core.media.videos import existing_file
from commentary_studio.core.review.states import VideoState, video_state
from commentary_studio.core.teamwork.assignment import Assignment

Index = QModelIndex | QPersistentModelIndex
_NOTE_FIELDS = {
    "topic": ("Topic", "a weightlifting contest", "What the video is about. The model is told this."),
    "names": (
        "Names",
        "Ana: woman; Rex: dog",
        "Who is who, parted by semicolons. After a colon, say how to know them: “Ana: woman in red”. "
        "One name by itself is given to any lone person.",
    ),
    "avoid": ("Words to avoid", "gym, shirt", "Words that no generated line may use in any form, parted by commas."),
}


def _status(video: Video, state: VideoState, is_assigned: bool) -> str:
    if not existing_file(video):
        return (
            "File missing"
            if video.path
            else f"Half {video.match.half} · labels only"
            if video.match
            else "No video file"
        )
    progress = state.text if state.begun or is_assigned or not video.tracks else counted(len(video.tracks), "track")
    return f"{short_clock(video.duration_ms or 0, 0)} · {progress}"


class _Videos(QAbstractListModel):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._session = session
        self.ids: list[str] = []

    def rowCount(self, parent: Index | None = None) -> int:
        return len(self.ids)

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> object:
        if self.ids[index.row()] not in self._session.contents:
            return None
        video = self._session.contents.video(self.ids[index.row()])
        if role not in (Qt.ItemDataRole.DisplayRole, Qt.ItemDataRole.DecorationRole, Qt.ItemDataRole.ToolTipRole):
            return None
        assignment = Assignment.of(self._session.project)
        state = video_state(self._session.contents, video, assignment.rounds)
        state = VideoState("Example") if video.id == assignment.example_video_id else state
        if role == Qt.ItemDataRole.DisplayRole:
            return f"{video.name}\n{_status(video, state, bool(assignment.instructions))}"
        if role == Qt.ItemDataRole.ToolTipRole:
            return plain_tip("\n".join((video.path or video.name, *state.warnings)))
        if video.match and not video.path:
            return icon("soccer", colours().faint)
        if not existing_file(video):
            return icon("alert", colours().warning)
        glyph = "check-circle" if state.finished else "progress-pencil" if state.begun else "filmstrip"
        return icon(
            glyph, colours().warning if state.warnings else colours().good if state.finished else colours().faint
        )

    def refresh(self) -> None:
        ids = [row.item.id for row in self._session.contents.children(None)]
        if ids != self.ids:
            self.beginResetModel()
            self.ids = ids
            self.endResetModel()


class Library(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, self._videos = session, _Videos(session)
        self.list = configured(
            QListView(), objectName="library", accessibleName="Videos", uniformItemSizes=True, iconSize=QSize(22, 22)
        )
        self.list.setModel(self._videos)
        self.list.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.list.selectionModel().selectionChanged.connect(self._show_chosen)
        self.notes = NotesForm(session)
        layout = configured(QVBoxLayout(self), spacing=0)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self.list, 1)
        layout.addWidget(self.notes)
        session.edited.connect(self._refresh)
        session.video_changed.connect(self._refresh)

    def _refresh(self) -> None:
        self._videos.refresh()
        if self._session.video:
            self.list.setCurrentIndex(self._videos.index(self._videos.ids.index(self._session.video.id)))
        self.list.viewport().update()

    def _show_chosen(self) -> None:
        for index in self.list.selectedIndexes():
            self._session.show_video(self._videos.ids[index.row()])


class NotesForm(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.fields: dict[str, QLineEdit] = {}
        layout = configured(QVBoxLayout(self), spacing=2)
        layout.setContentsMargins(8, 6, 8, 8)
        for name, (title, example, tip) in _NOTE_FIELDS.items():
            field = self.fields[name] = configured(
                QLineEdit(), placeholderText=f"e.g. {example}", toolTip=plain_tip(tip), accessibleName=title
            )
            field.editingFinished.connect(self._commit)
            layout.addWidget(plain_label(title, "faint"))
            layout.addWidget(field)
        session.settling.connect(self._commit)
        session.video_changed.connect(self._refresh)
        session.edited.connect(self._refresh)

    def _commit(self) -> None:
        video = self._session.video
        if video and any(field.isModified() for field in self.fields.values()):
            notes = parse_notes(*(field.text() for field in self.fields.values()))
            for field in self.fields.values():
                field.setModified(False)
            self._session.attempt(lambda: change(self._session.contents, video.id, "Edit notes", notes=notes))

    def _refresh(self) -> None:
        video = self._session.video
        notes = video.notes if video else Notes()
        self.setEnabled(video is not None)
        for field, text in zip(
            self.fields.values(), (notes.topic, "; ".join(notes.names), ", ".join(notes.avoid)), strict=True
        ):
            if not field.isModified() and field.text() != text:
                field.setText(text)
                field.setCursorPosition(0)
