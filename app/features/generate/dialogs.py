"""The dialog that asks how to generate commentary."""

from collections.abc import Sequence

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QComboBox, QFormLayout, QSlider, QSpinBox, QToolButton, QWidget

from commentary_studio.app.features.generate.model_box import ModelBox
from commentary_studio.app.features.generate.playbooks import PlaybookBox
from commentary_studio.app.widgets.accessibility import name_fields
from commentary_studio.app.widgets.building import (
    LARGEST_INT,
    NO_MARGINS,
    choice,
    configured,
    hbox,
    plain_label,
    widget_with,
)
from commentary_studio.app.widgets.form_dialog import FormDialog
from commentary_studio.app.widgets.theme import icon
from commentary_studio.core.base.errors import StudioError
from commentary_studio.core.catalogue.downloads import describe_size, installed_folder
from commentary_studio.core.catalogue.models import DEFAULT_TIMING, ModelRow
from commentary_studio.core.domain.commentary import Span, Video
from commentary_studio.core.domain.languages import common_languages, language_name
from commentary_studio.core.domain.quiet import Quiet
from commentary_studio.core.generation.playbooks import find_playbook
from commentary_studio.core.generation.settings import AUDIO_DESCRIPTION, GenerationSettings
from commentary_studio.core.generation.styles import find_style, style_titles
from commentary_studio.core.generation.writers import AUTOMATIC_WRITER, BUILT_IN, WRITERS, Cost, count_requests
from commentary_studio.core.runs.model_choice import ModelChoice, check_can_tell, may_be_larger
from commentary_studio.core.runs.models import downloads_for, find_model, observer_models, offered
from commentary_studio.core.servers.address import parse_address

_PRESETS = {
    "auto": "Automatic: best on a GPU, otherwise fast",
    "fast": "Fast: looks at fewer frames",
    "best": "Best: looks at more frames",
}
PRECISIONS = {"auto": "Quick: 8-bit on the CPU, half on a GPU", "full": "Full: 32-bit, and slower"}
DEVICES = {"auto": "Automatic", "cpu": "CPU", "cuda": "NVIDIA GPU (CUDA)", "mps": "Apple GPU (MPS)"}
_DIALOGUE = {
    "auto": "Speak in its gaps, unless there is hardly one",
    "avoid": "Speak only in its gaps",
    "ignore": "Talk over it",
}
_WRITERS = {AUTOMATIC_WRITER: "Automatic: direct, if the model passes a short trial"}
_WRITERS |= {name: row.title for name, row in WRITERS.items()}
_TALKATIVENESS_STEPS = 10
_WIDTH_WHEN_ADVANCED = 940


class GenerateDialog(FormDialog):
    def __init__(
        self,
        parent: QWidget,
        video: Video,
        settings: GenerationSettings,
        videos: Sequence[Video] = (),
        *,
        selected: Sequence[Video] = (),
        cast: QWidget | None = None,
        is_advanced: bool = False,
    ) -> None:
        super().__init__(parent, "Generate commentary", "Generate")
        bare = [each for each in videos if all(track.kind != "generated" for track in each.tracks)]
        self._video = video
        self._queues = {"this": [], "bare": bare, "all": list(videos), "selected": list(selected)}
        self._speech: tuple[Span, ...] | None = None
        self._spans_by_track = {
            track.id: tuple((line.start_ms, line.end_ms) for line in track.utterances)
            for track in video.tracks
            if track.utterances
        }
        self.scope = _scope_choice(bare_count=len(bare), count=len(videos), selected_count=len(selected))
        self.timing = _timing_choice(video, settings.timing_model)
        self.talkativeness = _talkativeness_slider(settings.talkativeness)
        self.dialogue = choice(_DIALOGUE, settings.dialogue)
        self.preset = choice(_PRESETS, settings.preset)
        self.model = ModelBox(ModelChoice.of(settings))
        self.playbook = PlaybookBox("Let the studio work it out")
        self.playbook.show_playbook(settings.playbook)
        self.writer = choice(_WRITERS, settings.writer)
        self.manner = choice({settings.style: settings.style} | style_titles(), settings.style)
        self.language = _language_choice(settings.language)
        self.device = choice(DEVICES, settings.device)
        self.precision = choice(PRECISIONS, settings.precision)
        self.seed = configured(QSpinBox(), maximum=LARGEST_INT, value=min(settings.seed, LARGEST_INT))
        self.seed.setToolTip("Another seed gives other wording")
        self.download = plain_label(style="faint", wrap=True)
        self.speech = plain_label(style="faint", wrap=True)
        self.advanced = configured(QToolButton(autoRaise=True), text="Ad&vanced", checkable=True, checked=is_advanced)
        self._lay_out(cast)
        self.advanced.toggled.connect(self._show_advanced)
        self.manner.currentIndexChanged.connect(self._follow_style)
        self.dialogue.currentIndexChanged.connect(self._show_speech)
        self._show_advanced()
        self._follow_style(is_opening=True)
        self.form.setRowVisible(self.scope, len(videos) > 1)
        self.timing.currentIndexChanged.connect(self._follow_timing)
        for box in (
            self.model,
            self.writer,
            self.playbook,
            self.scope,
            self.timing,
            self.manner,
            self.language,
            self.device,
            self.preset,
        ):
            box.currentTextChanged.connect(self._show_outlook)
        self._follow_timing()
        self._show_outlook()

    @property
    def settings(self) -> GenerationSettings:
        typed = self.language.currentText()
        return GenerationSettings(
            talkativeness=self.talkativeness.value() / _TALKATIVENESS_STEPS,
            preset=self.preset.currentData(),
            timing_model=DEFAULT_TIMING if self.spans else self.timing.currentData(),
            utterance_model=self.model.choice.name,
            device=self.device.currentData(),
            seed=self.seed.value(),
            precision=self.precision.currentData(),
            server=self.model.choice.server,
            style=self.manner.currentData(),
            language=self.language.itemData(self.language.findText(typed)) or typed,
            dialogue=self.dialogue.currentData(),
            writer=self.writer.currentData(),
            playbook=self.playbook.name,
        )

    @property
    def spans(self) -> tuple[Span, ...] | None:
        """The times to speak at, if they are to be those of another track."""
        return self._spans_by_track.get(self.timing.currentData())

    @property
    def queue(self) -> list[Video]:
        """The videos to generate for. It is empty for the current video alone."""
        return self._queues[self.scope.currentData()]

    def show_speech(self, speech: tuple[Span, ...] | None) -> None:
        """The current video's, or None while that is not known."""
        self._speech = speech
        self._show_speech()

    def _lay_out(self, cast: QWidget | None) -> None:
        self.download.setMinimumHeight(3 * self.fontMetrics().lineSpacing())
        self.download.setAlignment(Qt.AlignmentFlag.AlignTop)
        pace = hbox(plain_label("Quiet", "faint"), self.talkativeness, plain_label("Chatty", "faint"))
        self.form.addRow("&For", self.scope)
        self.form.addRow("St&yle", self.manner)
        self.form.addRow("Talkativeness", pace)
        self.form.addRow("The v&ideo is of", self.playbook)
        if cast:
            cast.setFixedHeight(11 * self.fontMetrics().lineSpacing())
            self.form.addRow("Cast", cast)
        self.advanced.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self.form.addRow(self.advanced)
        columns = (
            {
                "&Speak": self.timing,
                "Video's speec&h": self.dialogue,
                "La&nguage": self.language,
                "&Quality": self.preset,
                "S&eed": self.seed,
            },
            {"&Model": self.model, "&Writer": self.writer, "&Device": self.device, "&Precision": self.precision},
        )
        row = hbox(spacing=18, margins=NO_MARGINS)
        for fields in columns:
            column = QFormLayout(verticalSpacing=6)
            for title, field in fields.items():
                column.addRow(title, field)
                if isinstance(field, QComboBox):
                    field.view().setMinimumWidth(field.view().sizeHintForColumn(0) + 24)
            name_fields(column)
            row.addLayout(column, 1)
        self._more = widget_with(row)
        self.form.addRow(self._more)
        self.form.addRow(self.speech)
        self.form.addRow(self.download)
        self.setMinimumWidth(660)

    def _show_advanced(self) -> None:
        is_open = self.advanced.isChecked()
        self.advanced.setIcon(icon("chevron-down" if is_open else "chevron-right"))
        self.form.setRowVisible(self._more, is_open)
        self.form.activate()
        self.resize(_WIDTH_WHEN_ADVANCED if is_open else self.minimumWidth(), self.sizeHint().height())

    def _follow_style(self, _: int = 0, *, is_opening: bool = False) -> None:
        """Talking over the speech is never carried into another style, or into an audio description."""
        is_description = self.manner.currentData() == AUDIO_DESCRIPTION
        if is_description or not is_opening:
            self.dialogue.setCurrentIndex(self.dialogue.findData("avoid" if is_description else "auto"))

    def _show_speech(self) -> None:
        speech = self._speech
        duration_ms = self._video.duration_ms or 0
        if speech is None:
            text = ""
        elif not speech:
            text = "No speech was found in this video, so lines may come at any time."
        elif Quiet.of(self.dialogue.currentData(), speech, (), duration_ms).speech:
            share = sum(end_ms - start_ms for start_ms, end_ms in speech) / max(1, duration_ms)
            text = f"Lines will keep off the speech, which fills {min(1, share):.0%} of this video."
        else:
            text = "Lines will talk over this video's speech. That can be changed under Advanced."
        self.speech.setText(text)

    def _follow_timing(self) -> None:
        """Only the built-in timing has a talkativeness, and a track's times suit only the current video."""
        self.talkativeness.setEnabled(self.timing.currentData() == DEFAULT_TIMING)
        self.scope.setEnabled(not self.spans)
        self.dialogue.setEnabled(not self.spans)
        if self.spans:
            self.scope.setCurrentIndex(0)

    def _cost(self) -> Cost | None:
        """None if a video's length is not known."""
        if self.spans:
            return Cost.of(2 * len(self.spans) + 1)
        lengths_ms = [video.duration_ms or 0 for video in self.queue or [self._video]]
        return Cost.of(sum(map(count_requests, lengths_ms))) if all(lengths_ms) else None

    def _show_outlook(self) -> None:
        try:
            self.download.setText(_outlook(self.settings, self._cost()))
        except StudioError as error:
            self.download.setText(str(error))
            self.accept_button.setEnabled(False)
        else:
            self.accept_button.setEnabled(True)


def _scope_choice(*, bare_count: int, count: int, selected_count: int) -> QComboBox:
    scopes = {"this": "This video, from the playhead on and then the rest"}
    if bare_count:
        scopes["bare"] = f"Videos with no generated commentary ({bare_count})"
    if count:
        scopes["all"] = f"All videos ({count})"
    if selected_count > 1:
        scopes["selected"] = f"The selected videos ({selected_count})"
    return choice(scopes, "selected")


def _timing_choice(video: Video, current: str) -> QComboBox:
    trained = {row.name: f"As learnt by {row.label}" for row in offered("timing") if row.revision}
    same_times = {track.id: f"At the times of “{track.name}”" for track in video.tracks if track.utterances}
    return choice({DEFAULT_TIMING: "When something happens"} | trained | same_times, current)


def _talkativeness_slider(talkativeness: float) -> QSlider:
    slider = QSlider(Qt.Orientation.Horizontal)
    configured(slider, maximum=_TALKATIVENESS_STEPS, pageStep=1, accessibleName="Talkativeness")
    slider.setValue(round(talkativeness * _TALKATIVENESS_STEPS))
    return slider


def _language_choice(current: str) -> QComboBox:
    box = choice({current: language_name(current)} | common_languages(), current)
    return configured(box, editable=True, toolTip="A language from the list, or a code such as pt-BR")


def _outlook(settings: GenerationSettings, cost: Cost | None) -> str:
    """What generating will download or send. It raises if the settings cannot work."""
    find_style(settings.style)
    if settings.playbook:
        find_playbook(settings.playbook)
    if settings.server:
        address = parse_address(settings.server)
        where = "on this computer" if address.is_this_computer else "which is another computer"
        parts = [f"Frames go to the server at {address.place}, {where}.", _downloads(observer_models())]
        if cost and settings.writer != BUILT_IN:
            parts.insert(1, f"That takes about {cost.requests:,} requests, with up to {cost.pictures:,} pictures.")
        return " ".join(parts)
    if may_be_larger(settings):
        sizes = [describe_size(row.megabytes * 1e6) for row in offered("utterance") if row.gpu_megabytes]
        return f"On a GPU, this uses the largest model that fits, and downloads {sizes[0]} to {sizes[-1]} once."
    check_can_tell(find_model(settings.utterance_model, "utterance"), settings)
    return (
        _downloads(downloads_for(settings.utterance_model)) or "The models are on this machine, so this works offline."
    )


def _downloads(rows: list[ModelRow]) -> str:
    missing = [_title_with_size(row) for row in rows if not installed_folder(row)]
    return f"This downloads {', '.join(missing)} once." if missing else ""


def _title_with_size(row: ModelRow) -> str:
    return f"{row.title} ({describe_size(row.megabytes * 1e6)})" if row.megabytes else row.title
