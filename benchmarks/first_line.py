"""The wait in the window from Generate to the first line, with the models on disk and nothing loaded or cached."""

import argparse
import os
import tempfile
import time
from pathlib import Path

from PySide6.QtCore import QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from benchmarks.common import DATA
from commentary_studio.app.shell.launch import open_window
from commentary_studio.core.base.folders import HOME_VARIABLE
from commentary_studio.core.generation.settings import GenerationSettings


def measure(video: Path, choosing_seconds: float) -> str:
    with tempfile.TemporaryDirectory() as home:
        os.environ[HOME_VARIABLE] = home
        app = open_window([video])
        QTest.qWait(1500)  # For the filmstrip to be drawn.
        QTimer.singleShot(round(1000 * choosing_seconds), lambda: QApplication.activeModalWidget().accept())
        app.generating.generate(GenerationSettings(device="cpu"))
        began = time.perf_counter()
        while app.jobs.busy and not app.session.track:
            QTest.qWait(20)
        seconds = time.perf_counter() - began
        track = app.session.track
        app.window.close()
    if track is None:
        return "no line"
    return f"{seconds:.1f} s, for the line at {track.utterances[0].start_ms / 1000:.1f} s"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    usual = [*sorted(DATA.glob("videos/*.mp4")), *sorted(DATA.glob("reels/*.mp4"))]
    parser.add_argument("videos", nargs="*", type=Path, default=usual)
    parser.add_argument("--choosing", type=float, default=0, help="seconds for which the Generate dialog is open")
    options = parser.parse_args()
    application = QApplication([])
    for video in options.videos:
        print(f"{video.name}: {measure(video, options.choosing)}", flush=True)
    application.quit()


if __name__ == "__main__":
    main()
