"""The user's training runs, as their folders show them."""

from collections.abc import Mapping, Sequence
from contextlib import suppress

from PySide6.QtCore import QSignalBlocker, Qt, QTimer, Signal
from PySide6.QtGui import QAction, QHideEvent, QShowEvent
from PySide6.QtWidgets import (
    QHBoxLayout,
    QHeaderView,
    QPushButton,
    QSplitter,
    QTreeWidget,
    QTreeWidgetItem,
    QVBoxLayout,
    QWidget,
)

from commentary_studio.app.features.train.run_details import RunDetails
from commentary_studio.app.widgets.building import configured, plain_label, plain_tip
from commentary_studio.core.base.errors import StudioError
from commentary_studio.core.runs.run import Run, Status, list_runs

_COLUMNS = ("Run", "Kind", "State", "Validation score")
_EMPTY = "No runs yet. Correct some lines, then press New Run to teach a model your timing or your wording."
_BUTTONS = {
    "new_run": "New Run…",
    "stop_run": "Stop",
    "resume_run": "Resume",
    "use_run": "Generate With It…",
    "delete_run": "Delete…",
}


class RunsPanel(QWidget):
    changed = Signal()

    def __init__(self, actions: Mapping[str, QAction]) -> None:
        super().__init__()
        self._runs: list[Run] = []
        self.states: dict[str, Status] = {}
        self.list = configured(QTreeWidget(), accessibleName="Runs", rootIsDecorated=False, uniformRowHeights=True)
        self.list.setSelectionMode(QTreeWidget.SelectionMode.ExtendedSelection)
        self.list.setHeaderLabels(_COLUMNS)
        self.list.header().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        self.message, self.details = plain_label(wrap=True), RunDetails()
        self.message.setContentsMargins(8, 4, 8, 4)
        self._lay_out(actions)
        self._timer = QTimer(self, interval=1000)
        self._timer.timeout.connect(self.refresh)
        self.list.itemSelectionChanged.connect(self._show_chosen)

    @property
    def chosen(self) -> list[Run]:
        return [self._runs[row] for row in sorted(map(self.list.indexOfTopLevelItem, self.list.selectedItems()))]

    def refresh(self, select: Run | None = None) -> None:
        runs = list_runs()
        self.states = {run.name: run.status() for run in runs}
        if select or [run.name for run in runs] != [run.name for run in self._runs]:
            self._relist(runs, [select.name] if select else [run.name for run in self.chosen])
        for row, run in enumerate(runs):
            for column, text in enumerate(_cells(run, self.states[run.name])):
                if item := self.list.topLevelItem(row):
                    item.setText(column, text)
                    item.setToolTip(column, plain_tip(str(run.folder)))
        self._show_chosen()

    def showEvent(self, event: QShowEvent) -> None:
        self.refresh()
        self._timer.start()

    def hideEvent(self, event: QHideEvent) -> None:
        self._timer.stop()

    def _relist(self, runs: list[Run], chosen: Sequence[str]) -> None:
        self._runs = runs
        with QSignalBlocker(self.list):
            self.list.clear()
        self.list.addTopLevelItems([QTreeWidgetItem([run.name]) for run in runs])
        for row in [row for row, run in enumerate(runs) if run.name in chosen] or [0]:
            if item := self.list.topLevelItem(row):
                item.setSelected(True)

    def _show_chosen(self) -> None:
        chosen = self.chosen
        status = self.states[chosen[0].name] if len(chosen) == 1 else None
        self.message.setText(status.message if status else "" if self._runs else _EMPTY)
        self.details.show_runs(chosen)
        self.changed.emit()

    def _lay_out(self, actions: Mapping[str, QAction]) -> None:
        bar = configured(QHBoxLayout(), spacing=4)
        bar.setContentsMargins(6, 2, 6, 4)
        for name, text in _BUTTONS.items():
            button = configured(
                QPushButton(text), objectName="primary" * (name == "new_run"), enabled=actions[name].isEnabled()
            )
            button.clicked.connect(actions[name].trigger)
            actions[name].enabledChanged.connect(button.setEnabled)
            bar.addWidget(button)
        bar.addStretch()
        lower = configured(QVBoxLayout(holder := QWidget()), spacing=0)
        lower.setContentsMargins(0, 0, 0, 0)
        lower.addWidget(self.message)
        lower.addWidget(self.details, 1)
        split = QSplitter(Qt.Orientation.Vertical)
        for widget in (self.list, holder):
            split.addWidget(widget)
        split.setSizes([130, 480])
        layout = configured(QVBoxLayout(self), spacing=0)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addLayout(bar)
        layout.addWidget(split, 1)


def _cells(run: Run, status: Status) -> tuple[str, ...]:
    kind = score = ""
    with suppress(StudioError):
        kind = run.plan.config.kind
        score = run.card().describe()
    return run.name, kind, status.state.capitalize() + f", {status.done:.0%}" * (status.state == "running"), score
