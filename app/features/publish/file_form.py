"""What the dialogs that export a file have in common."""

from pathlib import Path

from PySide6.QtWidgets import QFileDialog, QLineEdit, QPushButton

from commentary_studio.app.services.dialogs import Dialogs, file_filter
from commentary_studio.app.widgets.building import configured, hbox, plain_label
from commentary_studio.app.widgets.form_dialog import FormDialog
from commentary_studio.core.base.errors import StudioError
from commentary_studio.core.export.job import Export
from commentary_studio.core.export.settings import SUBTITLE_OUTPUTS, Preset
from commentary_studio.core.media.suffixes import SOUND_SUFFIXES, VIDEO_SUFFIXES


class FileForm(FormDialog):
    """It stays open for as long as its export could not be written."""

    def __init__(self, dialogs: Dialogs, title: str) -> None:
        super().__init__(dialogs.parent, title, "Export")
        self._dialogs = dialogs
        self._confirmed: Path | None = None  # The file dialog has asked about replacing this one.
        self.file = QLineEdit()
        self.problem = plain_label(style="warning", wrap=True)
        self.setMinimumWidth(640)

    @property
    def job(self) -> Export:
        raise NotImplementedError

    @property
    def _preset(self) -> Preset:
        raise NotImplementedError

    def accept(self) -> None:
        try:
            job = self.job
            job.check()
        except StudioError as error:
            self.problem.setText(str(error))
            return
        is_new = not job.output.exists() or job.output == self._confirmed
        if is_new or self._dialogs.confirm("Export", f"{job.output.name} is there already.", "Replace it"):
            super().accept()

    def _path(self) -> Path:
        """A bare name goes in the home folder, and one without a known suffix gets the preset's first."""
        if not self.file.text().strip():
            raise StudioError("Name the file to write.")
        path = Path.home() / self.file.text().strip().removeprefix("~/")
        suffixes = self._preset.suffixes
        if path.suffix.lower() in suffixes:
            return path
        if path.suffix.lower() in (*VIDEO_SUFFIXES, *SOUND_SUFFIXES, *SUBTITLE_OUTPUTS):
            raise StudioError(f"“{self._preset.title}” is written as {', '.join(suffixes)}, and not as {path.suffix}.")
        return path if path.is_dir() else path.with_name(path.name + suffixes[0])

    def _add_file_rows(self) -> None:
        browse = configured(QPushButton("&Choose…", autoDefault=False), accessibleName="Choose the file")
        browse.clicked.connect(self._browse)
        self.problem.setMinimumHeight(2 * self.fontMetrics().lineSpacing())
        self.form.addRow("File", hbox(self.file, browse, stretch=self.file))
        self.form.addRow(self.problem)

    def _browse(self) -> None:
        kinds = file_filter(self._preset.title, self._preset.suffixes)
        name, _ = QFileDialog.getSaveFileName(self, "Export to", self.file.text(), kinds)
        if name:
            self._confirmed = Path(name)
            self.file.setText(name)
