import gc
import threading

import pytest
from PySide6.QtCore import QEvent, QTimer
from PySide6.QtWidgets import QApplication

import commentary_studio
from commentary_studio.app.shell.launch import open_window
from commentary_studio.core.media.sound_output import SpeechOutput
from support import clock_video, track_of


@pytest.fixture
def launch(qtbot, sound_server):
    """Opens real windows, and checks that closing them leaves no thread or open sound device behind."""
    apps = []

    def open_one(*paths):
        apps.append(app := open_window(paths))
        app.window.activateWindow()
        qtbot.waitUntil(app.window.isActiveWindow)
        return app

    yield open_one
    for app in apps:
        app.window.close()
        app.window.deleteLater()
    qtbot.waitUntil(
        lambda: (
            not {"filmstrip", "speech preview", "own picture", "background job", "tape"}
            & {t.name for t in threading.enumerate()}
        )
    )
    outputs = [each for each in gc.get_objects() if type(each) is SpeechOutput]
    assert all(each._stream.closed for each in outputs if hasattr(each, "_stream"))  # One that failed to open has none.
    # No event loop runs to do this, and a later test's collection would take a window's parts in any order.
    QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    gc.collect()


@pytest.fixture
def app(launch, tmp_path):
    lines = (1000, 3000, "one two three four"), (4000, 6000, "<b>five</b> six"), (7000, 9000, "seven")
    commentary_studio.write(track_of(*lines), tmp_path / "lines.srt")
    return launch(clock_video(tmp_path / "clock.mp4", seconds=10), tmp_path / "lines.srt")


@pytest.fixture
def answer():
    """Fills in the next dialog, and accepts it."""

    def when_shown(fill=lambda dialog: None):
        def respond():
            dialog = QApplication.activeModalWidget()
            try:
                fill(dialog)
            finally:
                dialog.accept()

        QTimer.singleShot(0, respond)

    return when_shown
