"""What goes into an assignment, and into the corrected set."""

from PySide6.QtWidgets import QCheckBox, QComboBox, QListWidget, QListWidgetItem, QPlainTextEdit, QSpinBox, QWidget

from commentary_studio.app.services.dialogs import show
from commentary_studio.app.widgets.building import choice, configured, plain_label
from commentary_studio.app.widgets.form_dialog import FormDialog
from commentary_studio.core.base.wording import counted
from commentary_studio.core.domain.contents import Contents
from commentary_studio.core.review.states import video_state
from commentary_studio.core.teamwork.assignment import usual_instructions


class AssignmentDialog(FormDialog):
    def __init__(self, parent: QWidget, contents: Contents) -> None:
        super().__init__(parent, "Make an assignment", "Choose Folder…")
        self._videos = contents.videos
        self.videos = _video_list(contents)
        self.example = _example_choice(contents)
        self.rounds = configured(QSpinBox(), minimum=1, maximum=9, value=2)
        self.with_takes = QCheckBox("Include their &takes, with the annotators' voices, for a second person to correct")
        self.with_names = configured(QCheckBox("Keep the annotators' &names, notes and tags on those"), enabled=False)
        self.with_takes.toggled.connect(self.with_names.setEnabled)
        self.instructions = configured(QPlainTextEdit(usual_instructions()), tabChangesFocus=True)
        self._count = plain_label(style="faint")
        self.form.addRow("&Videos", self.videos)
        self.form.addRow("", self._count)
        self.form.addRow("", self.with_takes)
        self.form.addRow("", self.with_names)
        self.form.addRow("&Example", self.example)
        self.form.addRow("&Rounds", self.rounds)
        self.form.addRow("&Instructions", self.instructions)
        self.videos.itemSelectionChanged.connect(self._show_count)
        self._show_count()
        self.resize(680, 560)

    @property
    def video_ids(self) -> list[str]:
        return [self._videos[row].id for row in sorted(index.row() for index in self.videos.selectedIndexes())]

    def _show_count(self) -> None:
        self._count.setText(f"{counted(len(self.video_ids), 'video')} chosen. Ctrl and Shift choose more.")
        self.accept_button.setEnabled(bool(self.video_ids))


def _video_list(contents: Contents) -> QListWidget:
    """The unfinished videos are selected to begin with."""
    videos = configured(QListWidget(), selectionMode=QListWidget.SelectionMode.ExtendedSelection)
    for video in contents.videos:
        state = video_state(contents, video)
        item = QListWidgetItem(f"{video.name} – {state.text}", videos)
        item.setSelected(not state.finished)
    return videos


def _example_choice(contents: Contents) -> QComboBox:
    """Any track with a take can be the example. None is suggested, since it holds someone's voice."""
    recorded = [(video, track) for video in contents.videos for track in video.tracks if contents.takes(track.id)]
    titles = {track.id: f"{video.name}: {track.name}, with that voice" for video, track in recorded}
    no_example = "None" if recorded else "None: record a take to offer one"
    box = choice({"": no_example} | titles)
    box.setToolTip("Its video is shown as the example, and is not one to record")
    return box


def show_instructions(parent: QWidget, text: str) -> None:
    show(parent, "Instructions", configured(QPlainTextEdit(text), readOnly=True, accessibleName="Instructions"))
