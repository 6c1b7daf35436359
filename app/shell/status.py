"""The status bar's running jobs, and the banner for things that the user should read."""

from collections.abc import Callable
from dataclasses import dataclass, field

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtWidgets import QFrame, QHBoxLayout, QProgressBar, QSizePolicy, QStatusBar, QToolButton, QWidget

from commentary_studio.app.widgets.building import configured, plain_label, plain_tip
from commentary_studio.core.jobs.messages import Progress
from commentary_studio.core.jobs.time_left import TimeLeft

_MOST_NOTICES = 3


@dataclass
class _Running:
    cancel: Callable[[], None]
    progress: Progress
    time_left: TimeLeft = field(default_factory=TimeLeft)


class StatusBar(QStatusBar):
    """Shows the newest of the running jobs."""

    jobs_changed = Signal()

    def __init__(self) -> None:
        super().__init__(sizeGripEnabled=False)
        self._jobs: dict[str, _Running] = {}
        self.label, self.device, self.saved = plain_label(), plain_label(style="faint"), plain_label("Saved", "faint")
        self.label.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.bar = configured(QProgressBar(), textVisible=False, accessibleName="Progress")
        self.bar.setFixedWidth(180)
        self.cancel_button = configured(QToolButton(), text="Cancel")
        self.cancel_button.clicked.connect(self.cancel_newest)
        row = QWidget()
        row.setMinimumHeight(self.cancel_button.sizeHint().height())
        layout = configured(QHBoxLayout(row), spacing=12)
        layout.setContentsMargins(8, 0, 8, 0)
        for widget in (self.bar, self.cancel_button, self.label, self.device, self.saved):
            layout.addWidget(widget, int(widget is self.label))
        self.addPermanentWidget(row, 1)
        self._countdown = QTimer(self, interval=1000)
        self._countdown.timeout.connect(self._refresh)
        self._refresh()

    @property
    def busy(self) -> bool:
        return bool(self._jobs)

    def begin(self, job_id: str, label: str, cancel: Callable[[], None]) -> None:
        self._jobs[job_id] = _Running(cancel, Progress("load", label))
        self._refresh()
        self.jobs_changed.emit()

    def advance(self, job_id: str, progress: Progress) -> None:
        if job := self._jobs.get(job_id):
            job.progress = progress
            job.time_left.update(progress)
            self._refresh()

    def finish(self, job_id: str, outcome: str) -> None:
        self._jobs.pop(job_id, None)
        self.label.setText(outcome)
        self._refresh()
        self.jobs_changed.emit()

    def say(self, text: str) -> None:
        self.label.setText(text)

    def cancel_newest(self) -> None:
        if self._jobs:
            next(reversed(self._jobs.values())).cancel()

    def cancel_all(self) -> None:
        for job in list(self._jobs.values()):
            job.cancel()

    def _refresh(self) -> None:
        self.bar.setVisible(self.busy)
        self.cancel_button.setVisible(self.busy)
        if not self._jobs:
            self._countdown.stop()
            return
        self._countdown.start()
        job = next(reversed(self._jobs.values()))
        self.bar.setRange(0, 1000 if job.progress.total else 0)
        self.bar.setValue(round(1000 * job.progress.done / (job.progress.total or 1)))
        self.label.setText(" · ".join(filter(None, (job.progress.label, job.time_left.describe()))))


class Banner(QFrame):
    """Stays until it is dismissed, but never blocks the window."""

    def __init__(self) -> None:
        super().__init__()
        self.setObjectName("notice")
        self.notices: list[str] = []
        self._label = plain_label(wrap=True)
        self._label.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self._label.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        dismiss = configured(QToolButton(), text="Dismiss", autoRaise=True)
        dismiss.clicked.connect(self.dismiss)
        layout = QHBoxLayout(self)
        layout.setContentsMargins(12, 6, 6, 6)
        layout.addWidget(self._label, 1)
        layout.addWidget(dismiss, 0, Qt.AlignmentFlag.AlignTop)
        self.hide()

    def add(self, text: str) -> None:
        self.notices = [*(notice for notice in self.notices if notice != text), text]
        earlier = len(self.notices) - _MOST_NOTICES
        more = [f"({earlier} earlier; point here to see them)"] if earlier > 0 else []
        self._label.setText("\n".join([*more, *self.notices[-_MOST_NOTICES:]]))
        self.setToolTip(plain_tip("\n".join(self.notices[-40:])) if more else "")
        self.show()

    def dismiss(self) -> None:
        self.notices = []
        self.hide()
