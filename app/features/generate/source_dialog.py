"""The dialog that asks which camera, screen or stream to comment on."""

import os
from pathlib import Path

from PySide6.QtWidgets import QComboBox, QFileDialog, QLineEdit, QPushButton, QSpinBox, QWidget

from commentary_studio.app.features.generate.live_dialog import LiveDialog
from commentary_studio.app.services.screens import screen_titles, with_region
from commentary_studio.app.widgets.building import choice, configured, hbox, plain_label, plain_tip
from commentary_studio.core.base.errors import StudioError
from commentary_studio.core.base.folders import recordings_folder
from commentary_studio.core.domain.commentary import Video
from commentary_studio.core.generation.settings import GenerationSettings
from commentary_studio.core.live.devices import cameras, device_for
from commentary_studio.core.live.recording import SUFFIX, check_recordable, usual_path
from commentary_studio.core.live.sources import Source, stream_at

_LONGEST_MINUTES = 24 * 60


class SourceDialog(LiveDialog):
    def __init__(self, parent: QWidget, settings: GenerationSettings, wait_ms: int) -> None:
        super().__init__(parent, Video(""), settings, wait_ms)
        self.setWindowTitle("Live from a camera, a screen or a stream")
        self.about.setText("The source is recorded while it is commented on, and becomes a video in the library.")
        self.kind = _kind_choice()
        self.address = QLineEdit(placeholderText="rtsp://…, https://….m3u8, rtmp://…, srt://…, udp://…")
        self.address.setToolTip("It may hold a password or a key, so it is not stored")
        self.file = QLineEdit(placeholderText=f"A new file in {recordings_folder()}")
        self.file.setToolTip(plain_tip(self.file.placeholderText()))
        self.minutes = configured(QSpinBox(), maximum=_LONGEST_MINUTES, suffix=" min", specialValueText="When stopped")
        self.problem = plain_label(style="warning", wrap=True)
        self._add_rows()
        self.kind.currentIndexChanged.connect(self._follow_kind)
        self._follow_kind()

    @property
    def source(self) -> Source:
        kind, _, number = self.kind.currentData().partition(":")
        if kind == "stream":
            return stream_at(self.address.text())
        source = with_region(Source(kind, int(number) if number else None))
        device_for(source)
        return source

    @property
    def recording(self) -> Path:
        typed = self.file.text().strip()
        if not typed:
            return usual_path(self.source)
        path = recordings_folder() / os.path.expanduser(typed)  # noqa: PTH111 (a Path raises for an unknown user)
        return path if path.suffix else path.with_name(path.name + SUFFIX)

    @property
    def limit_ms(self) -> int | None:
        return 60_000 * self.minutes.value() or None

    def accept(self) -> None:
        """It stays open on a mistake, so that a long address need not be typed again."""
        try:
            _ = self.source
            check_recordable(self.recording)
        except StudioError as error:
            self.problem.setText(str(error))
            self.form.setRowVisible(self.problem, True)
        else:
            super().accept()

    def _add_rows(self) -> None:
        browse = configured(QPushButton("Choose…"), autoDefault=False, accessibleName="Choose the file")
        browse.clicked.connect(self._choose_file)
        self.form.insertRow(1, "S&ource", self.kind)
        self.form.insertRow(2, "&Address", self.address)
        self.form.insertRow(3, "Record to", hbox(self.file, browse))
        self.form.insertRow(4, "E&nd", self.minutes)
        self.form.insertRow(5, self.problem)
        self.form.setRowVisible(self.problem, False)
        (self.address if self.kind.currentData() == "stream" else self.kind).setFocus()

    def _follow_kind(self) -> None:
        self.address.setEnabled(self.kind.currentData() == "stream")

    def _choose_file(self) -> None:
        options = QFileDialog.Option.DontConfirmOverwrite
        start = str(recordings_folder() / f"Live{SUFFIX}")
        name, _ = QFileDialog.getSaveFileName(self, "Record to", start, f"Matroska (*{SUFFIX})", options=options)
        if name:
            self.file.setText(name)


def _kind_choice() -> QComboBox:
    kinds = {f"camera:{number}": f"Camera {number}: {title}" for number, title in cameras().items()}
    kinds["stream"] = "A stream"
    screens = screen_titles()
    if len(screens) == 1:
        kinds["screen"] = "The screen"
    else:
        kinds |= {f"screen:{number}": f"Screen {number}: {title}" for number, title in enumerate(screens)}
    return choice(kinds)
