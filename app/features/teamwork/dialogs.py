"""What goes into an assignment, and into the corrected set."""

from collections.abc import Sequence

from PySide6.QtWidgets import QCheckBox, QListWidget, QPlainTextEdit, QSpinBox, QWidget

from commentary_studio.app.services.dialogs import show
from commentary_studio.app.widgets.building import choice, configured, plain_label
from commentary_studio.app.widgets.form_dialog import FormDialog
from commentary_studio.core.base.wording import counted
from commentary_studio.core.domain.contents import Contents
from commentary_studio.core.review.states import is_trusted, video_state
from commentary_studio.core.teamwork.assignment import usual_instructions
from commentary_studio.core.teamwork.corrected_set import Annotation


class AssignmentDialog(FormDialog):
    def __init__(self, parent: QWidget, contents: Contents) -> None:
        super().__init__(parent, "Make an assignment", "Choose Folder…")
        self._videos = videos = contents.videos
        self.videos = configured(QListWidget(), selectionMode=QListWidget.SelectionMode.ExtendedSelection)
        for video in videos:
            state = video_state(contents, video)
            self.videos.addItem(f"{video.name} – {state.text}")
            self.videos.item(self.videos.count() - 1).setSelected(not state.finished)
        examples = {t.id: f"{v.name}: {t.name}" for v in videos for t in v.tracks if contents.takes(t.id)}
        finished = [t.id for v in videos for t in v.tracks if t.id in examples and video_state(contents, v).finished]
        none = "None" if examples else "None: record a take to offer one"
        self.example = choice({"": none} | examples, finished[0] if finished else "")
        self.example.setToolTip("Its video is shown as the example, and is not one to record")
        self.rounds = configured(QSpinBox(), minimum=1, maximum=9, value=2)
        self.with_takes = QCheckBox("Include their &takes, for a second person to correct")
        self.instructions = configured(QPlainTextEdit(usual_instructions()), tabChangesFocus=True)
        self._count = plain_label(style="faint")
        rows = (("&Videos", self.videos), ("", self._count), ("", self.with_takes), ("&Example", self.example))
        for title, field in (*rows, ("&Rounds", self.rounds), ("&Instructions", self.instructions)):
            self.form.addRow(title, field)
        self.videos.itemSelectionChanged.connect(self._show_count)
        self._show_count()
        self.resize(680, 560)

    @property
    def video_ids(self) -> list[str]:
        return [self._videos[row].id for row in sorted(index.row() for index in self.videos.selectedIndexes())]

    def _show_count(self) -> None:
        self._count.setText(f"{counted(len(self.video_ids), 'video')} chosen. Ctrl and Shift choose more.")
        self.accept_button.setEnabled(bool(self.video_ids))


class CorrectedSetDialog(FormDialog):
    def __init__(self, parent: QWidget, annotations: Sequence[Annotation]) -> None:
        super().__init__(parent, "Export the corrected set", "Choose File…")
        trusted = [is_trusted(each.track, line) for each in annotations for line in each.track.utterances]
        about = f"{counted(sum(trusted), 'approved line')}. Left out as unreviewed, unintelligible or rejected: "
        self.anonymise = QCheckBox("Replace annotators' &names with numbers")
        self.voices = configured(QCheckBox("Include their &voices, as a folder of recordings"), checked=True)
        for widget in (plain_label(f"{about}{trusted.count(False):,}.", wrap=True), self.anonymise, self.voices):
            self.form.addRow(widget)
        self.accept_button.setEnabled(any(trusted))


def show_instructions(parent: QWidget, text: str) -> None:
    show(parent, "Instructions", configured(QPlainTextEdit(text), readOnly=True, accessibleName="Instructions"))
