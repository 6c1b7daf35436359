"""The model manager."""

from collections.abc import Callable
from functools import partial
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QHBoxLayout, QHeaderView, QProgressBar, QPushButton, QTreeWidget, QTreeWidgetItem, QWidget

from commentary_studio.app.services.background import BackgroundJob
from commentary_studio.app.services.dialogs import Dialogs
from commentary_studio.app.widgets.building import configured, plain_label
from commentary_studio.app.widgets.form_dialog import FormDialog
from commentary_studio.core.base import cache
from commentary_studio.core.base.wording import counted
from commentary_studio.core.catalogue import storage
from commentary_studio.core.catalogue.downloads import describe_size, installed_folder, model_folder
from commentary_studio.core.catalogue.models import ModelRow
from commentary_studio.core.jobs.messages import Event, Notice, Progress, Report
from commentary_studio.core.preferences import Preferences

_USES = {
    "recogniser": "Recognising activities",
    "features": "Watching",
    "detector": "Finding people and things",
    "utterance": "Writing and checking lines",
    "embedding": "Scoring, and choosing an adapter's lines",
    "speech": "Transcribing",
    "voice": "Speaking",
    "base": "Named by you",
}
_ABOUT = (
    "A model downloads when it is first needed. For a computer with no network, copy models to a folder here, "
    "and add them from that folder there."
)


class ModelsDialog(FormDialog):
    def __init__(self, parent: QWidget, preferences: Preferences) -> None:
        super().__init__(parent, "Models", "Close", can_cancel=False)
        self._dialogs = Dialogs(self, preferences)
        self._job: BackgroundJob | None = None
        self._rows: list[ModelRow] = []
        self._notices: list[str] = []  # Of the job in hand. They are shown with its outcome.
        self.list = configured(QTreeWidget(), rootIsDecorated=False, accessibleName="Models", minimumHeight=270)
        self.list.setSelectionMode(QTreeWidget.SelectionMode.ExtendedSelection)
        self.list.setHeaderLabels(["Model", "For", "Size", "State"])
        self.list.header().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        self.message = plain_label(wrap=True)
        self._bar = configured(QProgressBar(), textVisible=False, maximum=1000, accessibleName="Progress")
        self.commands: dict[str, QPushButton] = {}
        row = QHBoxLayout()
        for name, text, run in (
            ("download", "&Download", self._download),
            ("remove", "&Remove…", self._remove),
            ("export", "&Copy to Folder…", self._export),
            ("import", "&Add From Folder…", self._import),
            ("clear", "", self._clear),
            ("stop", "&Stop", self._stop),
        ):
            self.commands[name] = QPushButton(text, autoDefault=False)
            row.addWidget(self.commands[name])
            self.commands[name].clicked.connect(run)
        self.commands["clear"].setToolTip("Features and speech, which are made again when they are needed")
        self.form.addRow(plain_label(_ABOUT, "faint", wrap=True))
        self.form.addRow(self.list)
        self.form.addRow(row)
        self.form.addRow(self._bar)
        self.form.addRow(self.message)
        self.setMinimumWidth(720)
        self.list.itemSelectionChanged.connect(self._enable)
        self.finished.connect(self._cancel_job)
        self._show("")

    @property
    def is_busy(self) -> bool:
        return self._job is not None

    def _chosen(self, *, installed: bool) -> list[ModelRow]:
        rows = (self._rows[self.list.indexOfTopLevelItem(item)] for item in self.list.selectedItems())
        return [row for row in rows if bool(installed_folder(row)) == installed]

    def _show(self, message: str) -> None:
        self._job = None
        self.list.clear()
        self._rows = storage.managed_models()
        sizes = list(map(storage.bytes_used, self._rows))
        for row, used in zip(self._rows, sizes, strict=True):
            state = "On this computer" if used else "Not downloaded"
            size = describe_size(used or row.megabytes * 1e6)
            item = QTreeWidgetItem(self.list, [row.title, _use_of(row), size, state])
            item.setTextAlignment(2, Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        cached = cache.size_bytes()
        self.commands["clear"].setText(f"C&lear Cache ({describe_size(cached) if cached else 'empty'})")
        self.message.setText(message or (f"Models take {describe_size(sum(sizes))}." if any(sizes) else ""))
        self._enable()

    def _enable(self) -> None:
        present = self._chosen(installed=True)
        wanted = {"download": self._chosen(installed=False), "remove": present, "export": present}
        for name, button in self.commands.items():
            button.setEnabled(self.is_busy if name == "stop" else not self.is_busy and bool(wanted.get(name, True)))
        for widget in (self._bar, self.commands["stop"]):
            widget.setVisible(self.is_busy)

    def _start(self, work: Callable[[Report], Any], outcome: Callable[[Any], str]) -> None:
        job = BackgroundJob(self, work, lambda: None)
        self._job = job
        self._notices = []
        job.reported.connect(self._hear)
        job.succeeded.connect(lambda result: self._show(" ".join([outcome(result), *self._notices])))
        job.failed.connect(self._show)
        self._bar.setValue(0)
        self._enable()
        job.start()

    def _hear(self, event: Event) -> None:
        if isinstance(event, Notice):
            self._notices.append(event.text)
        if isinstance(event, Progress) and self.is_busy:
            self.message.setText(event.label)
            self._bar.setValue(round(1000 * event.done / (event.total or 1)))

    def _cancel_job(self) -> None:
        if self._job:
            self._job.cancel(wait=False)

    def _stop(self) -> None:
        self._cancel_job()
        self._show("Stopped.")

    def _download(self) -> None:
        rows = self._chosen(installed=False)
        self._start(
            lambda report: [model_folder(row, report) for row in rows], lambda _: f"Downloaded {_titles(rows)}."
        )

    def _remove(self) -> None:
        rows = self._chosen(installed=True)
        question = f"Delete {_titles(rows)}? Whatever needs it downloads it again, other programs included."
        if self._dialogs.confirm("Remove models", question, "Remove"):
            self._start(lambda _: list(map(storage.remove_model, rows)), lambda _: f"Removed {_titles(rows)}.")

    def _export(self) -> None:
        rows = self._chosen(installed=True)
        if folder := self._dialogs.folder_to_open("Copy models to a folder"):
            self._start(partial(storage.export_models, rows, folder), lambda _: f"Copied {_titles(rows)} to {folder}.")

    def _import(self) -> None:
        if folder := self._dialogs.folder_to_open("Add models from a folder"):
            self._start(partial(storage.import_models, folder), lambda found: f"Added {counted(len(found), 'model')}.")

    def _clear(self) -> None:
        self._start(lambda _: cache.clear(), lambda _: "The cache is cleared.")


def _use_of(row: ModelRow) -> str:
    if row.gpu_megabytes:
        return f"{_USES[row.kind]}, with {describe_size(row.gpu_megabytes * 1e6)} of GPU memory"
    return _USES[row.kind]


def _titles(rows: list[ModelRow]) -> str:
    return ", ".join(row.title for row in rows)
