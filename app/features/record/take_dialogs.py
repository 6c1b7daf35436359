"""Who made a take, and how it is transcribed."""

from collections.abc import Sequence
from pathlib import Path

from PySide6.QtCore import QLocale
from PySide6.QtWidgets import QDoubleSpinBox, QHBoxLayout, QLineEdit, QSpinBox, QWidget

from commentary_studio.app.widgets.building import choice, configured, plain_label
from commentary_studio.app.widgets.form_dialog import FormDialog
from commentary_studio.core.base.timecodes import short_clock
from commentary_studio.core.base.wording import counted
from commentary_studio.core.catalogue.downloads import describe_size, installed_folder
from commentary_studio.core.catalogue.models import models_of
from commentary_studio.core.domain.commentary import Track, Video
from commentary_studio.core.domain.takes import Take, annotator_of, next_round, recorded_track, round_of
from commentary_studio.core.preferences import Preferences
from commentary_studio.core.recording.settings import TranscriptionSettings

_LANGUAGES = (  # Those that the small models do well enough in; "Detect it" finds any of Whisper's.
    "ar bg ca cs da de el en es fa fi fr he hi hr hu id it ja ko ms nl no pl pt ro ru sk sl sv ta th tr uk ur vi zh"
)
_ROUNDS = {1: "a first viewing", 2: "an informed viewing"}


class WhoFields:
    """The round follows from what the annotator has recorded already."""

    def __init__(self, dialog: FormDialog, video: Video, annotator: str) -> None:
        self.annotator = configured(QLineEdit(), placeholderText="Your name")
        self.round = configured(QSpinBox(), minimum=1, maximum=99, accessibleName="Round")
        meaning, row = plain_label(_ROUNDS[1], "faint"), QHBoxLayout()
        row.addWidget(self.round)
        row.addWidget(meaning, 1)
        dialog.form.addRow("&Annotator", self.annotator)
        dialog.form.addRow("Round", row)
        self.round.valueChanged.connect(lambda number: meaning.setText(_ROUNDS.get(number, "")))
        self.annotator.textChanged.connect(lambda name: dialog.accept_button.setEnabled(bool(name.strip())))
        self.annotator.textEdited.connect(lambda name: self.round.setValue(next_round(video.tracks, name)))
        dialog.accept_button.setEnabled(False)
        self.show(annotator, next_round(video.tracks, annotator))

    def show(self, annotator: str, round_number: int) -> None:
        self.annotator.setText(annotator)
        self.round.setValue(round_number)

    @property
    def answer(self) -> tuple[str, int]:
        return self.annotator.text().strip(), self.round.value()

    @property
    def track(self) -> Track:
        return recorded_track(*self.answer)


class TranscriptionFields:
    def __init__(self, dialog: FormDialog, settings: TranscriptionSettings) -> None:
        self._device = settings.device
        models = {
            row.name: row.title
            + ("" if installed_folder(row) else f" (downloads {describe_size(row.megabytes * 1e6)})")
            for row in models_of("speech")
        }
        names = {code: QLocale.languageToString(QLocale(code).language()) for code in _LANGUAGES.split()}
        self.model = choice(models, settings.model)
        self.model.setToolTip("A larger model makes fewer mistakes, and takes longer")
        self.language = choice(
            {"auto": "Detect it"} | dict(sorted(names.items(), key=lambda n: n[1])), settings.language
        )
        dialog.form.addRow("&Speech model", self.model)
        dialog.form.addRow("&Language", self.language)

    @property
    def settings(self) -> TranscriptionSettings:
        return TranscriptionSettings(
            model=self.model.currentData(), language=self.language.currentData(), device=self._device
        )


class TranscribeDialog(FormDialog):
    def __init__(self, parent: QWidget, settings: TranscriptionSettings) -> None:
        super().__init__(parent, "Transcribe", "Transcribe")
        self.fields = TranscriptionFields(self, settings)
        kept = "Lines that are reviewed or have a note are kept. The names in the video's notes help the spelling."
        self.form.addRow(plain_label(kept, "faint", wrap=True))


class ImportTakeDialog(FormDialog):
    def __init__(self, parent: QWidget, path: Path, video: Video, preferences: Preferences) -> None:
        super().__init__(parent, "Import a recording", "Import")
        self.form.addRow(plain_label(f"{path.name}, as commentary on {video.name}", wrap=True))
        self.who = WhoFields(self, video, preferences.recording.annotator)
        self._start = configured(QDoubleSpinBox(), minimum=-86_400.0, maximum=86_400.0, decimals=3, suffix=" s")
        self._start.setToolTip("Negative if the recording began before the video did")
        self.form.addRow("Starts in the &video at", self._start)
        self.fields = TranscriptionFields(self, preferences.transcription)

    @property
    def start_ms(self) -> int:
        return round(self._start.value() * 1000)


class TakeDialog(FormDialog):
    def __init__(self, parent: QWidget, video: Video, track: Track, takes: Sequence[Take]) -> None:
        super().__init__(parent, "Take", "Save")
        self.who = WhoFields(self, video, "")
        self.who.show(annotator_of(track), round_of(track))
        self.who.annotator.textEdited.disconnect()
        self.nudge = configured(QSpinBox(), minimum=-600_000, maximum=600_000, singleStep=10, suffix=" ms later")
        self.nudge.setToolTip("Negative for earlier, as a wireless microphone needs. The lines move too.")
        self.form.addRow("&Move the sound", self.nudge)
        pieces = [
            f"{short_clock(max(0, take.start_ms))} to {short_clock(max(0, take.end_ms))}, "
            f"made on {take.recorded_at[:10]}, {counted(take.dropouts, 'dropout')}"
            for take in takes
        ]
        self.form.addRow("Sound", plain_label("\n".join(pieces[-8:]), "faint"))
        for warning in track.origin.get("warnings", ()):
            self.form.addRow(plain_label(str(warning), "warning", wrap=True))
