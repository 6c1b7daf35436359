"""The status bar: the newest running job, or else the last passing message."""

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QHBoxLayout, QProgressBar, QSizePolicy, QStatusBar, QToolButton, QWidget

from commentary_studio.app.services.jobs import Jobs
from commentary_studio.app.services.session import Session
from commentary_studio.app.widgets.building import configured, plain_label, plain_tip
from commentary_studio.core.base.wording import counted

_BAR_STEPS = 1000


class StatusBar(QStatusBar):
    def __init__(self, session: Session, jobs: Jobs) -> None:
        super().__init__(sizeGripEnabled=False)
        self._session = session
        self._jobs = jobs
        self.label = plain_label()
        self.device = plain_label(style="faint")
        self.saved = plain_label("Saved", "faint")
        self.bar = configured(QProgressBar(), textVisible=False, accessibleName="Progress")
        self.cancel_button = configured(QToolButton(), text="Cancel")
        self._countdown = QTimer(self, interval=1000)
        self._lay_out()
        self.cancel_button.clicked.connect(jobs.cancel_newest)
        session.messages.said.connect(self.label.setText)
        session.opened.connect(self._show_project)
        jobs.device_chosen.connect(lambda name: self.device.setText(name.upper()))
        for signal in (jobs.changed, jobs.advanced, self._countdown.timeout):
            signal.connect(self._show_newest_job)
        self._show_newest_job()

    def show_saving_failed(self, has_failed: bool) -> None:
        self.saved.setText("Not saved" if has_failed else "Saved")

    def _lay_out(self) -> None:
        self.label.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.bar.setFixedWidth(180)
        row = QWidget()
        row.setMinimumHeight(self.cancel_button.sizeHint().height())
        layout = configured(QHBoxLayout(row), spacing=12)
        layout.setContentsMargins(8, 0, 8, 0)
        for widget in (self.bar, self.cancel_button, self.label, self.device, self.saved):
            layout.addWidget(widget)
        layout.setStretchFactor(self.label, 1)
        self.addPermanentWidget(row, 1)

    def _show_project(self) -> None:
        self.saved.setToolTip(plain_tip(f"Every edit is saved as it is made, in\n{self._session.project.path}"))
        self.label.clear()

    def _show_newest_job(self) -> None:
        job = self._jobs.newest
        self.bar.setVisible(job is not None)
        self.cancel_button.setVisible(job is not None)
        if job is None:
            self._countdown.stop()
            return
        self._countdown.start()
        self.bar.setRange(0, _BAR_STEPS if job.progress.total else 0)
        self.bar.setValue(round(_BAR_STEPS * job.progress.done / (job.progress.total or 1)))
        others = counted(self._jobs.count - 1, "more job") if self._jobs.count > 1 else ""
        self.label.setText(" · ".join(filter(None, (job.progress.label, job.time_left.describe(), others))))
