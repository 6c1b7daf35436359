"""The bench and the correction queue on a large data set, and the memory that scoring takes."""

import gc
import os
import random
import tempfile
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from PySide6.QtCore import QEventLoop, Qt, QTimer
from PySide6.QtMultimedia import QVideoFrame
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

import commentary_studio
from benchmarks.common import DATA, run_cold
from benchmarks.truth.videos import list_cases
from benchmarks.window import milliseconds, report
from commentary_studio import Track, Utterance, Video
from commentary_studio.app.shell.launch import open_window
from commentary_studio.app.shell.studio_app import StudioApp
from commentary_studio.core.base.folders import HOME_VARIABLE
from commentary_studio.core.domain.evidence import Evidence, with_evidence
from commentary_studio.core.domain.library_edits import add_videos
from commentary_studio.core.media.videos import describe_video
from commentary_studio.core.project.matching import by_author
from commentary_studio.core.project.project import Project

_VERDICTS = 60
_PATIENCE_MS = 600_000


def make_project(path: Path) -> Path:
    """ActivityNet's second annotators stand in for a system. The unedited videos get synthetic doubtful lines."""
    first, second = (commentary_studio.read(DATA / f"activitynet/val_{number}.json") for number in (1, 2))
    systems = {video.key: by_author(video.tracks[0], "machine") for video in second}
    videos = [replace(own, tracks=(*own.tracks, systems[own.key])) for own in first if own.key in systems]
    dice = random.Random(0)
    for case in list_cases("all", copies=False, eventful=False):
        video = describe_video(case.path)
        lines = []
        for start_ms in range(0, video.duration_ms - 2000, 3000):
            evidence = Evidence(text="A line.", span=(start_ms, start_ms + 2000), confidence=dice.random() / 3)
            lines.append(with_evidence(Utterance(*evidence.span, evidence.text), evidence))
        videos.append(replace(video, tracks=(Track("val_2", tuple(lines), kind="generated"),)))
    print(f"{len(videos):,} videos and {len(commentary_studio.rows(videos)):,} lines")
    with Project(path, create=True) as project:
        project.apply(add_videos(project.contents, videos))
    return path


def wait_until(is_done: Callable[[], object]) -> None:
    """Unlike QTest's waiting, an event loop lets the other threads run."""
    loop = QEventLoop()
    timer = QTimer(interval=2)
    timer.timeout.connect(lambda: loop.quit() if is_done() else None)
    timer.start()
    QTimer.singleShot(_PATIENCE_MS, loop, loop.quit)
    loop.exec()
    assert is_done(), "it never happened"


def measure_bench(app: StudioApp) -> None:
    began = time.perf_counter()
    panel = app.compare.show()
    panel.scope.setCurrentIndex(panel.scope.findData("project"))
    table = panel.results.rows
    wait_until(lambda: len(table.rows) > 1000)
    table.viewport().repaint()
    print(f"The lines are on show after {time.perf_counter() - began:.2f} s")
    wait_until(lambda: table.rows[0].scores)
    print(f"They have their first scores after {time.perf_counter() - began:.1f} s")
    table.setCurrentIndex(table.model().index(3, 1))

    def sort(number: int) -> None:
        panel.order.setCurrentIndex(number % panel.order.count())
        table.viewport().repaint()

    def measure_sorting(title: str) -> None:
        report(title, [milliseconds(lambda number=number: sort(number)) for number in range(1, 21)])

    measure_sorting("Sorting while the metrics are computed")
    wait_until(lambda: panel.comparison.evaluation.settings)
    print(f"The table of scores is there after {time.perf_counter() - began:.0f} s")
    wait_until(lambda: panel.comparison.is_whole)
    print(f"Each line has its similarity after {time.perf_counter() - began:.0f} s")
    measure_sorting("Sorting")


def measure_queue(app: StudioApp) -> None:
    def judge() -> None:
        QTest.keyClick(app.queue_panel.built.box, Qt.Key.Key_Return)
        shown = []
        start_ms, end_ms = app.playback.loop

        def note(frame: QVideoFrame) -> None:
            if frame.isValid() and start_ms - 100 <= frame.startTime() / 1000 < end_ms and app.playback.playing:
                shown.append(frame.startTime())

        sink = app.playback.file.player.videoSink()
        sink.videoFrameChanged.connect(note)
        if app.playback.file.own_picture:  # The studio decodes an unusual video itself.
            app.playback.file.own_picture.arrived.connect(lambda: shown.append(start_ms))
        wait_until(lambda: shown)
        sink.videoFrameChanged.disconnect(note)

    app.menus.actions["queue"].trigger()
    times = []
    for _ in range(_VERDICTS):
        later = time.monotonic() + 0.5
        wait_until(lambda later=later: time.monotonic() > later)
        times.append(milliseconds(judge))
    report("From the key to the next line's first frame", times)


def measure_scoring(folder: Path) -> None:
    dice = random.Random(0)
    words = [f"word{number}" for number in range(500)]
    for count in (5000, 50_000):
        for name in ("system", "reference"):
            starts = (3000 * number + dice.randrange(500) for number in range(count))
            lines = tuple(Utterance(at, at + 2000, " ".join(dice.choices(words, k=8))) for at in starts)
            commentary_studio.write(Video("long", (Track(name, lines),)), folder / f"{name}.csv")
        cost = run_cold("evaluate", folder / "system.csv", "--reference", folder / "reference.csv", "--no-similarity")
        print(f"Scoring {count:,} lines of one track takes {cost.seconds:.0f} s and {cost.peak_gigabytes:.2f} GB")


def main() -> None:
    gc.set_threshold(50_000)  # As in the program.
    with tempfile.TemporaryDirectory() as folder:
        os.environ[HOME_VARIABLE] = folder
        measure_scoring(Path(folder))
        project = make_project(Path(folder, "large.commentary"))
        application = QApplication([])
        began = time.perf_counter()
        app = open_window([project])
        QTest.qWaitForWindowExposed(app.window)
        print(f"The project opens in {time.perf_counter() - began:.1f} s")
        measure_queue(app)
        app.queue.stop()
        measure_bench(app)
        app.window.close()
        application.quit()


if __name__ == "__main__":
    main()
