"""The project's videos, and the notes on the current one."""

from dataclasses import replace
from typing import NamedTuple

from PySide6.QtCore import QAbstractListModel, QMargins, QModelIndex, QPersistentModelIndex, QSize, Qt
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QLineEdit, QListView, QWidget

from commentary_studio.app.services.session import Session
from commentary_studio.app.widgets.building import NO_MARGINS, configured, plain_label, plain_tip, vbox
from commentary_studio.app.widgets.theme import colours, icon
from commentary_studio.core.base.timecodes import short_clock
from commentary_studio.core.base.wording import counted
from commentary_studio.core.domain.commentary import Notes, Video, parse_notes
from commentary_studio.core.domain.library_edits import change
from commentary_studio.core.media.videos import existing_file
from commentary_studio.core.review.states import VideoState, video_state
from commentary_studio.core.teamwork.assignment import Assignment

Index = QModelIndex | QPersistentModelIndex
_Role = Qt.ItemDataRole


class _NoteField(NamedTuple):
    title: str
    example: str
    tip: str


_NOTE_FIELDS = {
    "topic": _NoteField("Topic", "a weightlifting contest", "What the video is about. The model is told this."),
    "names": _NoteField(
        "Names",
        "Ana: woman; Rex: dog",
        "Who is who, parted by semicolons. After a colon, say how to know them: “Ana: woman in red”. "
        "One name by itself is given to any lone person.",
    ),
    "avoid": _NoteField(
        "Words to avoid", "gym, shirt", "Words that no generated line may use in any form, parted by commas."
    ),
}


def _status(video: Video, state: VideoState, *, is_assigned: bool) -> str:
    if not existing_file(video):
        return _why_no_file(video)
    if video.duration_ms is None:  # A live recording has no length until it is finished.
        return counted(len(video.tracks), "track")
    duration = short_clock(video.duration_ms, 0)
    if state.begun or is_assigned or not video.tracks:
        return f"{duration} · {state.text}"
    return f"{duration} · {counted(len(video.tracks), 'track')}"


def _why_no_file(video: Video) -> str:
    if video.path:
        return "File missing"
    if video.match:
        return f"Half {video.match.half} · labels only"
    return "No video file"


def _status_icon(video: Video, state: VideoState) -> QIcon:
    palette = colours()
    if video.match and not video.path:
        return icon("soccer", palette.faint)
    if not existing_file(video):
        return icon("alert", palette.warning)
    if state.finished:
        return icon("check-circle", palette.warning if state.warnings else palette.good)
    return icon("progress-pencil" if state.begun else "filmstrip", palette.warning if state.warnings else palette.faint)


class _Videos(QAbstractListModel):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._session = session
        self.ids: list[str] = []

    def rowCount(self, parent: Index | None = None) -> int:
        return len(self.ids)

    def data(self, index: Index, role: int = _Role.DisplayRole) -> object:
        contents = self._session.contents
        video_id = self.ids[index.row()]
        if video_id not in contents or role not in (_Role.DisplayRole, _Role.DecorationRole, _Role.ToolTipRole):
            return None
        video = contents.video(video_id)
        assignment = Assignment.of(self._session.project)
        is_example = video_id == assignment.example_video_id
        state = VideoState("Example") if is_example else video_state(contents, video, assignment.rounds)
        if role == _Role.DisplayRole:
            return f"{video.name}\n{_status(video, state, is_assigned=bool(assignment.instructions))}"
        if role == _Role.ToolTipRole:
            return plain_tip("\n".join((video.path or video.name, *state.warnings)))
        return _status_icon(video, state)

    def refresh(self) -> None:
        ids = [row.item.id for row in self._session.contents.children(None)]
        if ids != self.ids:
            self.beginResetModel()
            self.ids = ids
            self.endResetModel()


class Library(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._videos = _Videos(session)
        self.list = configured(
            QListView(), objectName="library", accessibleName="Videos", uniformItemSizes=True, iconSize=QSize(22, 22)
        )
        self.list.setModel(self._videos)
        self.list.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.list.selectionModel().selectionChanged.connect(self._show_chosen)
        self.notes = NotesForm(session)
        self.setLayout(vbox(self.list, self.notes, spacing=0, margins=NO_MARGINS, stretch=self.list))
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
        layout = vbox(spacing=2, margins=QMargins(8, 6, 8, 8))
        self.setLayout(layout)
        for name, about in _NOTE_FIELDS.items():
            field = configured(QLineEdit(), accessibleName=about.title, toolTip=plain_tip(about.tip))
            field.setPlaceholderText(f"e.g. {about.example}")
            field.editingFinished.connect(self._commit)
            layout.addWidget(plain_label(about.title, "faint"))
            layout.addWidget(field)
            self.fields[name] = field
        session.settling.connect(self._commit)
        session.video_changed.connect(self._refresh)
        session.edited.connect(self._refresh)

    def _commit(self) -> None:
        video = self._session.video
        if video and any(field.isModified() for field in self.fields.values()):
            typed = parse_notes(*(field.text() for field in self.fields.values()))
            notes = replace(video.notes, topic=typed.topic, names=typed.names, avoid=typed.avoid)
            for field in self.fields.values():
                field.setModified(False)
            self._session.attempt(lambda: change(self._session.contents, video.id, "Edit notes", notes=notes))

    def _refresh(self) -> None:
        video = self._session.video
        notes = video.notes if video else Notes()
        self.setEnabled(video is not None)
        texts = {"topic": notes.topic, "names": "; ".join(notes.names), "avoid": ", ".join(notes.avoid)}
        for name, text in texts.items():
            field = self.fields[name]
            if not field.isModified() and field.text() != text:
                field.setText(text)
                field.setCursorPosition(0)
