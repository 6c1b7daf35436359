import os
import shutil
import subprocess

import pytest
from huggingface_hub import constants
from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QAccessible
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractSpinBox,
    QApplication,
    QComboBox,
    QGraphicsView,
    QKeySequenceEdit,
    QTabBar,
    QWidget,
)

from commentary_studio.app.services.background import BackgroundJob
from commentary_studio.app.services.dialogs import Dialogs
from commentary_studio.app.shell.menu_item import items_of
from commentary_studio.app.shell.menu_rows import MENUS
from commentary_studio.app.shell.settings.models_dialog import ModelsDialog
from commentary_studio.core.base.processes import own_command
from commentary_studio.core.preferences import Preferences
from commentary_studio.core.project.project import Project
from support import SMALL_MODEL, ffmpeg, recorded, spoken_line, studio


def test_the_welcome_screen_opens_a_recent_project(app, qtbot, tmp_path):
    first = app.session.project.path
    app.session.open(Project(tmp_path / "new.commentary", create=True))
    recent = app.welcome.recent
    assert recent.isVisible() and recent.count() == 1
    qtbot.mouseClick(recent.viewport(), Qt.MouseButton.LeftButton, pos=recent.visualItemRect(recent.item(0)).center())
    qtbot.waitUntil(lambda: app.session.project.path == first)


def test_preferences_are_kept(app, answer):
    def fill(dialog):
        for box, value in ((dialog.theme, "light"), (dialog.device, "cpu")):
            box.setCurrentIndex(box.findData(value))
        dialog.model.setCurrentText("SmolVLM2 256M")
        dialog.voice.rate.setValue(1.2)

    answer(fill)
    app.menus.actions["preferences"].trigger()
    kept = Preferences.load()
    assert (kept.theme, kept.transcription.device, kept.generation.utterance_model, kept.voice.rate) == (
        "light",
        "cpu",
        SMALL_MODEL,
        1.2,
    )
    assert app.window.palette().window().color().lightness() > 200


@pytest.mark.slow
def test_doctor_names_what_is_missing_and_its_remedy(tmp_path, sound_server):
    (tmp_path / "sounddevice.py").write_text("raise OSError('PortAudio library not found')")
    result = studio("doctor", PYTHONPATH=str(tmp_path), HF_HUB_CACHE=str(tmp_path / "hub"))
    lines = {line.split()[1]: line for line in result.stdout.splitlines()[3:]}
    assert result.returncode == 1
    assert all(lines[name].startswith("ok") for name in ("Storage", "Window", "Codecs", "Voice", "Processor"))
    assert lines["Microphone"].startswith("MISSING") and "apt install libportaudio2" in lines["Microphone"]
    assert "models download smolvlm2-500m" in lines["Models"]


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("strace"), reason="strace is not installed")
def test_nothing_leaves_the_machine_once_the_models_are_on_it(tmp_path, sample):
    ffmpeg("-i", sample, "-t", 3, short := tmp_path / "short.mp4")
    assert studio("models", "download", SMALL_MODEL, "detr", "dinov2-small").returncode == 0
    (spans := tmp_path / "spans.csv").write_text("start,end,text\n0,3,anything\n")  # A given span always gets a line.
    command = own_command("generate", str(short), "--timing-from", str(spans), "--utterance-model", SMALL_MODEL)
    tracing = ["strace", "-f", "--seccomp-bpf", "-e", "trace=connect,sendto,sendmmsg", "-o", tmp_path / "calls"]
    as_shipped = {name: value for name, value in os.environ.items() if "TELEMETRY" not in name}
    assert "-->" in subprocess.run([*tracing, *command], capture_output=True, text=True, env=as_shipped).stdout
    assert "AF_INET" not in (tmp_path / "calls").read_text()


def unnamed_controls(holder):
    def is_a_part(widget):
        parent = widget.parentWidget()
        return parent is not None and (
            isinstance(parent, QAbstractSpinBox | QComboBox | QKeySequenceEdit | QGraphicsView) or is_a_part(parent)
        )

    def name(widget):
        spoken = QAccessible.queryAccessibleInterface(widget).text(QAccessible.Text.Name)
        return widget.accessibleName() if isinstance(widget, QComboBox) else spoken

    controls = [
        w
        for w in holder.findChildren(QWidget)
        if w.focusPolicy() & Qt.FocusPolicy.TabFocus or isinstance(w, QAbstractButton)
    ]
    ours = [w for w in controls if w.isVisibleTo(holder) and not is_a_part(w) and not w.objectName().startswith("qt_")]
    ours = [w for w in ours if not isinstance(w, QTabBar) or w.count()]  # Qt is about to delete an empty one.
    return [
        f"{holder.windowTitle()}: {w.parentWidget().__class__.__name__} > {w.__class__.__name__}"
        for w in ours
        if not name(w)
    ]


def test_every_control_has_a_name_and_every_dialog_fits_a_laptop(app, qtbot):
    track = recorded(app.session.project, app.session.video, "A", [spoken_line(1000, "um one two")])
    app.session.edited.emit()
    app.session.select(track.id, [track.utterances[0].id])
    faults, seen = [], []

    def inspect():
        if dialog := QApplication.activeModalWidget():
            if not type(dialog).__name__.startswith("Q"):
                seen.append(dialog.windowTitle())
                faults.extend(
                    unnamed_controls(dialog)
                    + [f"{seen[-1]} is too large"] * (dialog.width() > 1300 or dialog.height() > 690)
                )
            dialog.reject()

    (inspector := QTimer(interval=20)).timeout.connect(inspect)
    inspector.start()
    for row in items_of(MENUS):
        if row.text.endswith("…") or row.name in ("compare", "runs", "find", "script"):
            app.menus.actions[row.name].trigger()
            faults += unnamed_controls(app.window)
    inspector.stop()
    assert len(seen) >= 15
    assert not faults, "\n".join(sorted(set(faults)))


@pytest.mark.slow
def test_the_model_manager_downloads_copies_removes_and_adds(app, qtbot, tmp_path, monkeypatch):
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setattr(Dialogs, "confirm", lambda *_: True)
    monkeypatch.setattr(Dialogs, "folder_to_open", lambda *_: tmp_path / "stick")
    dialog, states = ModelsDialog(app.window, app.preferences), []
    for command in ("download", "export", "remove", "import"):
        dialog.list.topLevelItem(0).setSelected(True)
        dialog.commands[command].click()
        qtbot.waitUntil(lambda: not dialog.is_busy, timeout=120_000)
        states.append(dialog.list.topLevelItem(0).text(3))
    assert states == ["On this computer", "On this computer", "Not downloaded", "On this computer"]
    assert dialog.message.text() == "Added 1 model."
    qtbot.waitUntil(lambda: not dialog.findChildren(BackgroundJob))
