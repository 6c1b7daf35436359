"""How to generate."""

from collections.abc import Sequence
from dataclasses import replace

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QCheckBox, QComboBox, QDoubleSpinBox, QHBoxLayout, QSlider, QSpinBox, QWidget

from commentary_studio.app.widgets.building import choice, configured, plain_label
from commentary_studio.app.widgets.form_dialog import FormDialog
from commentary_studio.core.base.errors import StudioError
from commentary_studio.core.catalogue.downloads import describe_size, installed_folder
from commentary_studio.core.catalogue.models import DEFAULT_TIMING
from commentary_studio.core.domain.commentary import Span, Video
from commentary_studio.core.generation.settings import LONGEST_WAIT_MS, GenerationSettings
from commentary_studio.core.runs.models import downloads_for, offered

_PRESETS = {
    "auto": "Automatic: best on a GPU, fast on the CPU",
    "fast": "Fast: drafts from one frame, checks against another",
    "best": "Best: drafts from two frames, checks against two more",
}
PRECISIONS = {"auto": "Quick: 8-bit on the CPU, half on a GPU", "full": "Full: 32-bit, and slower"}
DEVICES = {"auto": "Automatic", "cpu": "CPU", "cuda": "NVIDIA GPU (CUDA)", "mps": "Apple GPU (MPS)"}


class GenerateDialog(FormDialog):
    def __init__(
        self, parent: QWidget, video: Video, settings: GenerationSettings, videos: Sequence[Video] = ()
    ) -> None:
        super().__init__(parent, "Generate commentary", "Generate")
        bare = [each for each in videos if all(track.kind != "generated" for track in each.tracks)]
        self._queues = {"this": [], "bare": bare, "all": list(videos)}
        scopes = {
            "this": "This video, from the playhead on and then the rest",
            "bare": f"Videos with no generated track ({len(bare)})",
            "all": f"All videos ({len(videos)})",
        }
        self.scope = choice({name: title for name, title in scopes.items() if name == "this" or self._queues[name]})
        self.precision = choice(PRECISIONS, settings.precision)
        self._spans = {t.id: tuple((u.start_ms, u.end_ms) for u in t.utterances) for t in video.tracks if t.utterances}
        same_times = {track.id: f"At the times of “{track.name}”" for track in video.tracks if track.utterances}
        trained = {row.name: f"As learnt by {row.label}" for row in offered("timing") if row.revision}
        self.timing = choice({DEFAULT_TIMING: "When something happens"} | trained | same_times, settings.timing_model)
        self.talkativeness = configured(
            QSlider(Qt.Orientation.Horizontal), maximum=10, pageStep=1, accessibleName="Talkativeness"
        )
        self.talkativeness.setValue(round(settings.talkativeness * 10))
        self.preset, self.device = choice(_PRESETS, settings.preset), choice(DEVICES, settings.device)
        self.model = configured(
            QComboBox(), editable=True, toolTip="A model from the list, a Hugging Face id, or a folder"
        )
        self.model.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self._models = {row.label: row.name for row in offered("utterance")}
        self.model.addItems(list(self._models))
        labels = {name: label for label, name in self._models.items()}
        self.model.setCurrentText(labels.get(settings.utterance_model, settings.utterance_model))
        self.seed = configured(
            QSpinBox(),
            maximum=2**31 - 1,
            value=min(settings.seed, 2**31 - 1),
            toolTip="Another seed gives other wording",
        )
        self.download = plain_label(style="faint", wrap=True)
        self.download.setMinimumHeight(2 * self.fontMetrics().lineSpacing())
        pace = QHBoxLayout()
        for widget in (plain_label("Quiet", "faint"), self.talkativeness, plain_label("Chatty", "faint")):
            pace.addWidget(widget)
        self.form.addRow("&For", self.scope)
        self.form.setRowVisible(self.scope, len(videos) > 1)
        self.form.addRow("&Speak", self.timing)
        self.form.addRow("Talkativeness", pace)
        for title, field in (
            ("&Quality", self.preset),
            ("&Model", self.model),
            ("&Device", self.device),
            ("&Precision", self.precision),
            ("S&eed", self.seed),
        ):
            self.form.addRow(title, field)
        self.form.addRow(self.download)
        self.timing.currentIndexChanged.connect(lambda index: self.talkativeness.setEnabled(index == 0))
        self.timing.currentIndexChanged.connect(self._offer_scopes)
        self.model.currentTextChanged.connect(self._state_download)
        self.talkativeness.setEnabled(self.timing.currentIndex() == 0)
        self.setMinimumWidth(560)
        self._state_download()

    @property
    def settings(self) -> GenerationSettings:
        return GenerationSettings(
            talkativeness=self.talkativeness.value() / 10,
            preset=self.preset.currentData(),
            timing_model=DEFAULT_TIMING if self.spans else self.timing.currentData(),
            utterance_model=self._models.get(self.model.currentText(), self.model.currentText().strip()),
            device=self.device.currentData(),
            seed=self.seed.value(),
            precision=self.precision.currentData(),
        )

    @property
    def spans(self) -> tuple[Span, ...] | None:
        return self._spans.get(self.timing.currentData())

    @property
    def queue(self) -> list[Video]:
        return self._queues[self.scope.currentData()]

    def _offer_scopes(self) -> None:
        """A track's times are one video's."""
        self.scope.setEnabled(not self.spans)
        if self.spans:
            self.scope.setCurrentIndex(0)

    def _state_download(self) -> None:
        try:
            missing = [row for row in downloads_for(self.settings.utterance_model) if not installed_folder(row)]
        except StudioError as error:
            self.download.setText(str(error))
            self.accept_button.setEnabled(False)
            return
        names = [row.title + (f" ({describe_size(row.megabytes * 1e6)})" if row.megabytes else "") for row in missing]
        first_use = f"This downloads {', '.join(names)} once; after that it works offline."
        self.download.setText(first_use if missing else "The models are on this machine, so this works offline.")
        self.accept_button.setEnabled(True)


class LiveDialog(GenerateDialog):
    def __init__(self, parent: QWidget, video: Video, settings: GenerationSettings, wait_ms: int) -> None:
        super().__init__(parent, video, replace(settings, timing_model=DEFAULT_TIMING))
        self.setWindowTitle("Live commentary")
        self.accept_button.setText("Go Live")
        self.wait = configured(
            QDoubleSpinBox(), decimals=0, maximum=LONGEST_WAIT_MS / 1000, suffix=" s", value=wait_ms / 1000
        )
        self.wait.setToolTip("How long to go on watching after an event or a new scene, before speaking of it")
        self.aloud = configured(QCheckBox("Speak the lines a&loud"), checked=True)
        about = "The video plays on from the playhead, and each line is made only from frames that have been shown."
        self.form.insertRow(0, plain_label(about, "faint", wrap=True))
        self.form.insertRow(1, "&Wait", self.wait)
        self.form.insertRow(self.form.rowCount() - 1, "", self.aloud)
        for field in (self.timing, self.preset):
            self.form.setRowVisible(field, False)

    @property
    def wait_ms(self) -> int:
        return round(self.wait.value() * 1000)
