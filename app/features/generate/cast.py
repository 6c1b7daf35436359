"""The project's cast, and the notes on the current video: what the user tells the commentator."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from PySide6.QtCore import QMargins, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QHeaderView, QLineEdit, QPushButton, QTableWidget, QTableWidgetItem, QToolButton, QWidget

from commentary_studio.app.services.session import Session
from commentary_studio.app.widgets.building import NO_MARGINS, configured, hbox, plain_label, plain_tip, vbox
from commentary_studio.core.base.errors import StudioError
from commentary_studio.core.domain.cast import SETTING, Member, cast_of, members_in, replace_member, set_presence
from commentary_studio.core.domain.commentary import Notes, Video, new_id, parse_notes
from commentary_studio.core.domain.edits import Edit
from commentary_studio.core.domain.library_edits import change
from commentary_studio.core.tts.pronunciation import SETTING as PRONUNCIATIONS

_HEADINGS = ("Name", "How to know them", "Said as", "")
_NAME, _LOOKS, _SAID, _LISTEN = range(len(_HEADINGS))
_HINT = "Tick those who are in {}. “Woman in red” lets the commentator tell her from others."
_NOTE_FIELDS = {  # A title, an example and a tip.
    "topic": (
        "This video's topic",
        "a weightlifting contest",
        "What the video is about. The commentator is told this.",
    ),
    "avoid": ("Words to avoid", "gym, shirt", "Words that no generated line may use in any form, parted by commas."),
}


class CastTable(QWidget):
    """Each change is an edit of the project at once. `pronounce` says a name aloud."""

    def __init__(self, session: Session, pronounce: Callable[[str], None]) -> None:
        super().__init__()
        self._session = session
        self._pronounce = pronounce
        self._members: list[Member] = []
        self._video_ids: list[str] = []
        self._shown: object = None
        self.table = configured(QTableWidget(0, len(_HEADINGS)), accessibleName="Cast", tabKeyNavigation=False)
        self.new_name = configured(QLineEdit(), placeholderText="Add a name", accessibleName="Add a name")
        self.new_name.setToolTip("Type a name, or “Ana: woman in red”, and press Enter")
        self.add_button = QPushButton("Add", autoDefault=False)
        self.everywhere = QPushButton("In All Videos", autoDefault=False)
        self.everywhere.setToolTip("Tick the selected names in every video")
        self.remove_button = QPushButton("Remove", autoDefault=False)
        self.hint = plain_label(style="faint", wrap=True)
        self._lay_out()
        self.table.itemChanged.connect(self._take_cell)
        self.table.itemSelectionChanged.connect(self._enable_buttons)
        self.new_name.editingFinished.connect(self.add_typed)
        self.add_button.clicked.connect(self._add_or_begin)
        self.everywhere.clicked.connect(self._put_everywhere)
        self.remove_button.clicked.connect(self._remove)
        for signal in (session.edited, session.selection_changed):
            signal.connect(self._refresh)

    def showEvent(self, event: object) -> None:
        self._refresh()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Enter ends a name here, and must not go on to a dialog's button."""
        event.setAccepted(event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter))

    def tick_for(self, videos: Sequence[Video]) -> None:
        """In place of those that are selected in the library."""
        self._video_ids = [video.id for video in videos]
        self._refresh()

    def add_typed(self) -> None:
        """Several may be typed at once, parted by semicolons."""
        entries = list(filter(str.strip, self.new_name.text().split(";")))
        self.new_name.clear()
        gesture = new_id()
        for entry in entries:
            self._do(partial(self._presence, Member.of(entry), self._ticked_ids, is_in=True), gesture)

    @property
    def _stored(self) -> list[str] | None:
        stored: list[str] | None = self._session.project.setting(SETTING)
        return stored

    @property
    def _videos(self) -> list[Video]:
        contents = self._session.contents
        return [contents.video(key) for key in self._video_ids if key in contents] or self._session.selected_videos

    @property
    def _ticked_ids(self) -> list[str]:
        return [video.id for video in self._videos]

    @property
    def _chosen(self) -> list[Member]:
        return [self._members[index.row()] for index in self.table.selectionModel().selectedRows()]

    def _lay_out(self) -> None:
        table = self.table
        table.setHorizontalHeaderLabels(_HEADINGS)
        table.setSelectionBehavior(QTableWidget.SelectionBehavior.SelectRows)
        table.setEditTriggers(table.editTriggers() | QTableWidget.EditTrigger.SelectedClicked)
        configured(table, showGrid=False, alternatingRowColors=True, wordWrap=False)
        table.verticalHeader().hide()
        header = table.horizontalHeader()
        header.setDefaultAlignment(Qt.AlignmentFlag.AlignLeft)
        header.setHighlightSections(False)
        header.setSectionResizeMode(_LOOKS, QHeaderView.ResizeMode.Stretch)
        for column, width in ((_NAME, 120), (_SAID, 100), (_LISTEN, 72)):
            header.resizeSection(column, width)
        buttons = hbox(self.new_name, self.add_button, self.everywhere, self.remove_button, stretch=self.new_name)
        self.setLayout(vbox(table, buttons, self.hint, spacing=6, margins=NO_MARGINS, stretch=table))

    def _refresh(self) -> None:
        if not self.isVisible():
            return
        session = self._session
        self._members = cast_of(session.contents, self._stored)
        present = [members_in(video) for video in self._videos]
        self.hint.setText(_HINT.format(f"these {len(present):,} videos" if present[1:] else "this video"))
        said = session.project.setting(PRONUNCIATIONS, {})
        rows = [
            (member, _tick([member in names for names in present]), said.get(member.name, ""))
            for member in self._members
        ]
        if rows != self._shown:
            self._shown = rows
            self.table.blockSignals(True)
            self.table.setRowCount(len(rows))
            for row, facts in enumerate(rows):
                self._fill_row(row, *facts)
            self.table.blockSignals(False)
        self._enable_buttons()

    def _fill_row(self, row: int, member: Member, tick: Qt.CheckState, said: str) -> None:
        for column, text in ((_NAME, member.name), (_LOOKS, member.looks), (_SAID, said)):
            if (cell := self.table.item(row, column)) is None:
                self.table.setItem(row, column, cell := QTableWidgetItem())
            cell.setText(text)
            cell.setToolTip(plain_tip(text))
            if column == _NAME:
                cell.setCheckState(tick)
        listen = configured(QToolButton(autoRaise=True), text="Listen", accessibleName=f"Listen to {member.name}")
        listen.clicked.connect(lambda: self._pronounce(member.name))
        self.table.setCellWidget(row, _LISTEN, listen)

    def _enable_buttons(self) -> None:
        self.remove_button.setEnabled(bool(self._chosen))
        self.everywhere.setEnabled(bool(self._chosen))

    def _add_or_begin(self) -> None:
        self.add_typed()
        self.new_name.setFocus()

    def _take_cell(self, cell: QTableWidgetItem) -> None:
        member = self._members[cell.row()]
        text = " ".join(cell.text().split())
        if cell.column() == _SAID:
            self._do(lambda: self._respelling(member.name, text))
        elif cell.column() == _LOOKS:
            self._do(lambda: self._replacement(member, member._replace(looks=text)))
        elif text != member.name:
            self._do(lambda: self._replacement(member, member._replace(name=text)))
        else:
            is_in = cell.checkState() == Qt.CheckState.Checked
            self._do(lambda: self._presence(member, self._ticked_ids, is_in=is_in))

    def _put_everywhere(self) -> None:
        video_ids = [row.item.id for row in self._session.contents.children(None)]
        gesture = new_id()
        for member in self._chosen:
            self._do(partial(self._presence, member, video_ids, is_in=True), gesture)

    def _remove(self) -> None:
        gesture = new_id()
        for member in self._chosen:
            self._do(partial(self._replacement, member, None), gesture)

    def _presence(self, member: Member, video_ids: list[str], *, is_in: bool) -> Edit:
        return set_presence(self._session.contents, self._stored, member, video_ids, is_in=is_in)

    def _replacement(self, old: Member, new: Member | None) -> Edit:
        return replace_member(self._session.contents, self._stored, old, new)

    def _respelling(self, name: str, said: str) -> Edit:
        known = self._session.project.setting(PRONUNCIATIONS, {})
        changed = {written: spoken for written, spoken in (known | {name: said}).items() if spoken}
        return Edit("Edit pronunciation", settings=((PRONUNCIATIONS, known, changed),))

    def _do(self, make_edit: Callable[[], Edit], gesture: str | None = None) -> None:
        """A refusal is shown here, since a dialog may be covering the banner."""
        self._shown = None
        try:
            self._session.do(make_edit(), gesture)
            self._refresh()
        except StudioError as error:
            self._refresh()
            self.hint.setText(str(error))


def _tick(presences: list[bool]) -> Qt.CheckState:
    if not any(presences):
        return Qt.CheckState.Unchecked
    return Qt.CheckState.Checked if all(presences) else Qt.CheckState.PartiallyChecked


class NotesForm(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.fields: dict[str, QLineEdit] = {}
        layout = vbox(spacing=2, margins=NO_MARGINS)
        self.setLayout(layout)
        for name, (title, example, tip) in _NOTE_FIELDS.items():
            field = configured(QLineEdit(), accessibleName=title, toolTip=plain_tip(tip))
            field.setPlaceholderText(f"e.g. {example}")
            field.editingFinished.connect(self._commit)
            layout.addWidget(plain_label(title, "faint"))
            layout.addWidget(field)
            self.fields[name] = field
        session.settling.connect(self._commit)
        session.video_changed.connect(self._refresh)
        session.edited.connect(self._refresh)

    def _commit(self) -> None:
        video = self._session.video
        if video and any(field.isModified() for field in self.fields.values()):
            typed = parse_notes(self.fields["topic"].text(), "", self.fields["avoid"].text())
            notes = replace(video.notes, topic=typed.topic, avoid=typed.avoid)
            for field in self.fields.values():
                field.setModified(False)
            self._session.attempt(lambda: change(self._session.contents, video.id, "Edit notes", notes=notes))

    def _refresh(self) -> None:
        video = self._session.video
        notes = video.notes if video else Notes()
        self.setEnabled(video is not None)
        texts = {"topic": notes.topic, "avoid": ", ".join(notes.avoid)}
        for name, text in texts.items():
            field = self.fields[name]
            if not field.isModified() and field.text() != text:
                field.setText(text)
                field.setCursorPosition(0)


class CastPanel(QWidget):
    def __init__(self, session: Session, pronounce: Callable[[str], None]) -> None:
        super().__init__()
        self.members = CastTable(session, pronounce)
        self.notes = NotesForm(session)
        self.setLayout(vbox(self.members, self.notes, spacing=12, margins=QMargins(6, 4, 8, 8), stretch=self.members))
