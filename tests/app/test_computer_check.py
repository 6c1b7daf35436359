"""Help ▸ Check This Computer shows the records that `doctor --json` sends."""

import sys

import pytest
from PySide6.QtWidgets import QLabel, QWidget

from commentary_studio.app.shell.settings import computer_check
from commentary_studio.app.widgets.form_dialog import FormDialog
from commentary_studio.core.base.diagnosis import Finding

STORAGE = Finding("Storage", "ok", "9 GB free in /données")
VOICE = Finding("Voice", "missing", "It has two lines.\nThis is the second.")


def child_that_sends(*findings, then):
    sent = b"a library's chatter\n" + b"".join(finding.as_json_line() for finding in findings)
    return [sys.executable, "-c", f"import os; os.write(1, {sent!r}); {then}"]


@pytest.fixture
def shown_for(qtbot, monkeypatch):
    """Opens the dialog on a child's command, or on the real one, and gives its texts once the child has ended."""

    def show(command=None):
        texts = []

        def read_when_done(dialog):
            waiting = next(label for label in dialog.findChildren(QLabel) if label.text() == "Checking…")
            qtbot.waitUntil(waiting.isHidden, timeout=180_000)
            texts.extend(label.text() for label in dialog.findChildren(QLabel) if label is not waiting)

        if command:
            monkeypatch.setattr(computer_check, "own_command", lambda *arguments: command)
        monkeypatch.setattr(FormDialog, "exec", read_when_done)
        parent = QWidget()
        qtbot.addWidget(parent)
        computer_check.show_computer_check(parent)
        return texts

    return show


@pytest.mark.slow
def test_the_real_checks_reach_the_window(shown_for):
    texts = shown_for()
    assert {"✓ Storage", "✓ Codecs", "✓ Processor"} <= set(texts)
    assert any(text.endswith(" Java") for text in texts)
    assert not any("stopped before" in text for text in texts)


def test_each_finding_is_shown_whole(shown_for):
    texts = shown_for(child_that_sends(STORAGE, VOICE, then="os._exit(1)"))
    assert texts == ["✓ Storage", STORAGE.text, "✗ Voice", VOICE.text]


@pytest.mark.parametrize("ending", ["os._exit(1)", "os.kill(os.getpid(), 9)"])
def test_a_child_that_dies_is_reported_below_its_findings(shown_for, ending):
    *rows, last = shown_for(child_that_sends(STORAGE, then=ending))
    assert rows == ["✓ Storage", STORAGE.text]
    assert "stopped before it had finished" in last


def test_a_child_that_cannot_start_is_reported(shown_for, tmp_path):
    (text,) = shown_for([str(tmp_path / "absent")])
    assert "stopped before it had finished" in text
