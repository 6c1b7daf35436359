"""The user's training runs, as their folders show them."""

from collections.abc import Mapping, Sequence
from contextlib import suppress

from PySide6.QtCore import QMargins, QSignalBlocker, Qt, QTimer, Signal
from PySide6.QtGui import QAction, QHideEvent, QShowEvent
from PySide6.QtWidgets import QHeaderView, QPushButton, QSplitter, QTreeWidget, QTreeWidgetItem, QWidget

from commentary_studio.app.features.train.run_details import RunDetails
from commentary_studio.app.widgets.building import NO_MARGINS, configured, hbox, plain_label, plain_tip, stacked, vbox
from commentary_studio.core.base.errors import StudioError
from commentary_studio.core.runs.run import Run, Status, list_runs

_REFRESH_MS = 1000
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
        self.details = RunDetails()
        self.message = plain_label(wrap=True)
        self.message.setContentsMargins(8, 4, 8, 4)
        self._lay_out(actions)
        self._timer = QTimer(self, interval=_REFRESH_MS)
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
            if item := self.list.topLevelItem(row):
                _fill_row(item, run, self.states[run.name])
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
        items = [QTreeWidgetItem(self.list, [run.name]) for run in runs]
        chosen_items = [item for item in items if item.text(0) in chosen]
        for item in chosen_items:
            item.setSelected(True)
        if items and not chosen_items:
            items[0].setSelected(True)

    def _show_chosen(self) -> None:
        chosen = self.chosen
        if len(chosen) == 1:
            self.message.setText(self.states[chosen[0].name].message)
        else:
            self.message.setText("" if self._runs else _EMPTY)
        self.details.show_runs(chosen)
        self.changed.emit()

    def _lay_out(self, actions: Mapping[str, QAction]) -> None:
        buttons = [_button(text, actions[name], is_primary=name == "new_run") for name, text in _BUTTONS.items()]
        bar = hbox(*buttons, spacing=4, margins=QMargins(6, 2, 6, 4))
        bar.addStretch()
        splitter = QSplitter(Qt.Orientation.Vertical)
        splitter.addWidget(self.list)
        splitter.addWidget(stacked(self.message, self.details))
        splitter.setSizes([130, 480])
        self.setLayout(vbox(bar, splitter, spacing=0, margins=NO_MARGINS, stretch=splitter))


def _button(text: str, action: QAction, *, is_primary: bool) -> QPushButton:
    button = configured(QPushButton(text), objectName="primary" if is_primary else "", enabled=action.isEnabled())
    button.clicked.connect(action.trigger)
    action.enabledChanged.connect(button.setEnabled)
    return button


def _fill_row(item: QTreeWidgetItem, run: Run, status: Status) -> None:
    kind = ""
    score = ""
    with suppress(StudioError):  # Its plan may be damaged, and it has no score until it has a model.
        kind = run.plan.config.kind
        score = run.card().describe()
    state = status.state.capitalize()
    if status.state == "running":
        state += f", {status.done:.0%}"
    for column, text in enumerate((run.name, kind, state, score)):
        item.setText(column, text)
        item.setToolTip(column, plain_tip(str(run.folder)))
