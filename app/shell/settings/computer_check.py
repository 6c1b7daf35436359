"""Help ▸ Check This Computer. It runs `doctor` in a child process, since the checks load torch."""

from PySide6.QtCore import QProcess
from PySide6.QtWidgets import QFormLayout, QScrollArea, QWidget

from commentary_studio.app.widgets.building import plain_label
from commentary_studio.app.widgets.form_dialog import FormDialog
from commentary_studio.core.base.diagnosis import Finding, FindingState, exit_status_for, parse_finding
from commentary_studio.core.base.processes import own_command

_TITLE = "This computer"
_MARKS: dict[FindingState, str] = {"ok": "✓", "optional": "–", "missing": "✗"}
_STYLES: dict[FindingState, str] = {"ok": "plain", "optional": "faint", "missing": "warning"}
_STOPPED_EARLY = "The check stopped before it had finished. Run commentary-studio doctor in a terminal to see why."


def show_computer_check(parent: QWidget) -> None:
    findings = _FindingsView()
    dialog = FormDialog(parent, _TITLE, "Close", can_cancel=False)
    dialog.form.addRow(findings)
    dialog.resize(720, 480)
    findings.start()
    dialog.ask()
    findings.stop()


class _FindingsView(QScrollArea):
    """Adds a row for each finding as the child sends it."""

    def __init__(self) -> None:
        super().__init__(widgetResizable=True)
        self.setAccessibleName(_TITLE)
        self._findings: list[Finding] = []

        rows = QWidget()
        self._form = QFormLayout(rows, verticalSpacing=8)
        self._waiting = plain_label("Checking…", "faint")
        self._form.addRow(self._waiting)
        self.setWidget(rows)

        self._process = QProcess(self)
        self._process.readyReadStandardOutput.connect(self._read_findings)
        self._process.finished.connect(self._on_finished)
        self._process.errorOccurred.connect(self._on_error)

    def start(self) -> None:
        program, *arguments = own_command("doctor", "--json")
        self._process.start(program, arguments)

    def stop(self) -> None:
        self._process.kill()
        self._process.waitForFinished()

    def _read_findings(self) -> None:
        while self._process.canReadLine():
            finding = parse_finding(bytes(self._process.readLine().data()))
            if finding:
                self._add_row(finding)

    def _add_row(self, finding: Finding) -> None:
        self._findings.append(finding)
        title = f"{_MARKS[finding.state]} {finding.title}"
        text = plain_label(finding.text, _STYLES[finding.state], wrap=True)
        above_waiting = self._form.rowCount() - 1
        self._form.insertRow(above_waiting, title, text)

    def _on_finished(self, exit_code: int, exit_status: QProcess.ExitStatus) -> None:
        self._waiting.hide()
        has_crashed = exit_status == QProcess.ExitStatus.CrashExit
        if has_crashed or exit_code != exit_status_for(self._findings):
            self._say_stopped_early()

    def _on_error(self, error: QProcess.ProcessError) -> None:
        if error == QProcess.ProcessError.FailedToStart:  # A child that never started never finishes either.
            self._waiting.hide()
            self._say_stopped_early()

    def _say_stopped_early(self) -> None:
        self._form.addRow(plain_label(_STOPPED_EARLY, "warning", wrap=True))
