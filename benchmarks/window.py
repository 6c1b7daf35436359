"""The window's start-up, and its speed with 10 tracks of 2,000 synthetic lines on a 90-minute video.

It is a hard case: nearly every line has a long number and is too long to say, and each edit works out again when all of
its track's lines would be spoken. It needs a display of 1920 by 1080.
"""

import os
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from statistics import median, quantiles

from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from benchmarks.common import long_video
from commentary_studio import Track, Utterance
from commentary_studio.app.shell.launch import open_window
from commentary_studio.app.shell.studio_app import StudioApp
from commentary_studio.core.base.folders import HOME_VARIABLE
from commentary_studio.core.domain import library_edits, line_edits
from commentary_studio.core.media.videos import describe_video
from commentary_studio.core.project.project import Project

_START = """
import os, pathlib, sys
import commentary_studio.app.entry
from commentary_studio.app.shell.launch import QApplication, open_window
from PySide6.QtTest import QTest
application = QApplication([])
app = open_window([pathlib.Path(name) for name in sys.argv[1:]])
QTest.qWaitForWindowExposed(app.window)
app.window.repaint()
os._exit(0)
"""


def make_project(folder: Path) -> Path:
    def track(number: int) -> Track:
        starts = (index * 2700 + number * 20 for index in range(2000))
        return Track(f"Track {number}", tuple(Utterance(at, at + 2300, f"She lifts bar {at} up high") for at in starts))

    video = replace(describe_video(long_video(folder, 90)), tracks=tuple(map(track, range(10))))
    with Project(folder / "large.commentary", create=True) as project:
        project.apply(library_edits.add_videos(project.contents, [video]))
    return project.path


def milliseconds(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return (time.perf_counter() - began) * 1000


def report(name: str, times: list[float]) -> None:
    slow = quantiles(times, n=20, method="inclusive")[-1]
    print(f"{name}: median {median(times):.1f} ms, 95th percentile {slow:.1f} ms, slowest {max(times):.1f} ms")


def measure_painting(app: StudioApp) -> None:
    timeline, dice, times = app.timeline, random.Random(0), []
    app.window.docks["Timeline"].setMinimumHeight(600)  # All ten tracks in view.
    QTest.qWait(300)
    timeline.zoom_to_fit()
    for _ in range(40):
        times.append(milliseconds(lambda: (timeline.zoom(1.2), timeline.viewport().repaint())))
        for _ in range(5):
            times.append(
                milliseconds(lambda: (timeline.scroll_to(dice.randrange(5_000_000)), timeline.viewport().repaint()))
            )
    report("Scroll or zoom, at every scale", times)


def measure_editing(app: StudioApp) -> None:
    session = app.session

    def move(index: int) -> None:
        session.do(line_edits.shift_lines(session.contents, [session.track.utterances[index]], 10), select=True)
        QApplication.processEvents()

    report("An edit, saved and shown", [milliseconds(lambda index=index: move(index)) for index in range(0, 2000, 20)])


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        os.environ[HOME_VARIABLE] = folder
        project = make_project(Path(folder))
        for name, paths in (("Start, empty", []), ("Start, on the large project", [project])):
            command = [sys.executable, "-c", _START, *paths]
            report(
                name,
                [
                    milliseconds(lambda run=command: subprocess.run(run, check=True, capture_output=True))
                    for _ in range(5)
                ],
            )
        application = QApplication([])
        app = open_window([project])
        measure_painting(app)
        measure_editing(app)
        app.window.close()
        application.quit()


if __name__ == "__main__":
    main()
