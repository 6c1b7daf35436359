"""The memory of the window and its workers over an hour of scripted use.

It needs a running PulseAudio whose default source is the monitor of a null sink called microphone.
"""

import argparse
import os
import random
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import psutil
from PySide6.QtCore import QEventLoop, QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

import commentary_studio
from commentary_studio import Track, Utterance
from commentary_studio.app.shell.launch import open_window
from commentary_studio.app.shell.studio_app import StudioApp
from commentary_studio.core.base.folders import HOME_VARIABLE
from commentary_studio.core.export.job import Export
from commentary_studio.core.generation.settings import GenerationSettings
from commentary_studio.core.media.sample_video import sample_video

DIALOGS = ("generate", "live", "preferences", "models", "keys", "voice", "statistics", "scoring", "new_run")


def wait(milliseconds: int) -> None:
    loop = QEventLoop()
    QTimer.singleShot(milliseconds, loop.quit)
    loop.exec()


class User:
    def __init__(self, app: StudioApp, folder: Path) -> None:
        self._app, self._session, self._folder, self._dice = app, app.session, folder, random.Random(0)
        app.matches.open_sample()
        self._cartoon, self._match = (video.id for video in self._session.contents.videos)
        commentary_studio.speak(
            Track("", (Utterance(0, 3000, "The red car drives along the road."),)), folder / "voice.wav"
        )

    def go_round(self) -> None:
        app, session = self._app, self._session
        session.show_video(self._cartoon)
        app.playback.seek(0)
        app.generating.start(GenerationSettings(seed=self._dice.randrange(1000)))
        self._settle()
        session.select(session.video.tracks[-1].id)
        self._do("speak", "play", pause_ms=3000)
        self._do("play", "speak", "next_line", "regenerate")
        self._settle()
        self._edit()
        self._record()
        self._do("compare", "runs", "script", pause_ms=2000)
        for name in DIALOGS:
            self._answer(name, lambda dialog: dialog.reject())
        session.select(session.video.tracks[0].id)
        app.publishing.start(Export(app.session.track, self._folder / "voiced.mp4", app.playback.reader.path))
        self._settle()
        self._keep_newest(4)
        session.show_video(self._match)
        app.marking.start()
        self._settle()
        self._do("play", "mark Corner", "play", "undo", "undo", pause_ms=2000)
        self._keep_newest(1)
        self._do("light_theme", "dark_theme", "dismiss")

    def _edit(self) -> None:
        for _ in range(10):
            self._app.playback.seek(self._dice.randrange(24_000))
            self._do("next_line", "edit_text")
            QTest.keyClicks(self._app.script.editor.box, " so")
            self._do("accept", "undo", "redo", "zoom_in", "zoom_out", "frame_on")

    def _record(self) -> None:
        def fill(dialog: object) -> None:
            dialog.annotator_fields.annotator.setText("A")
            dialog.count_in.setValue(0)
            dialog.accept()

        self._answer("record", fill)
        with psutil.Popen(["paplay", "-d", "microphone", self._folder / "voice.wav"]):
            wait(5000)
        self._do("record")
        self._settle()

    def _keep_newest(self, count: int) -> None:
        for track in [track for track in self._session.video.tracks if track.kind != "actions"][:-count]:
            self._session.select(track.id)
            self._do("delete_track")

    def _answer(self, name: str, respond: Callable[[object], None]) -> None:
        QTimer.singleShot(500, lambda: respond(QApplication.activeModalWidget()))
        self._do(name)

    def _do(self, *names: str, pause_ms: int = 200) -> None:
        for name in names:
            self._app.menus.actions[name].trigger()
            wait(pause_ms)

    def _settle(self) -> None:
        wait(200)
        while self._app.jobs.busy:
            wait(200)


def megabytes() -> tuple[float, float]:
    own = psutil.Process()
    return own.memory_info().rss / 1e6, sum(child.memory_info().rss for child in own.children()) / 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=60)
    minutes, application = parser.parse_args().minutes, QApplication([])
    with tempfile.TemporaryDirectory() as home:
        os.environ[HOME_VARIABLE] = home
        app, began, readings = open_window([sample_video()]), time.monotonic(), []
        app.session.messages.noticed.connect(lambda text, _: "Something went wrong" in text and print(text))
        user = User(app, Path(home))
        while time.monotonic() - began < 60 * minutes:
            user.go_round()
            readings.append((spent := (time.monotonic() - began) / 60, *megabytes()))
            print("{:.1f} min: the window has {:.0f} MB, and its workers {:.0f} MB".format(*readings[-1]), flush=True)
        app.window.close()
    early = min(readings, key=lambda reading: abs(reading[0] - 5))
    growth = [late / first - 1 for first, late in zip(early[1:], readings[-1][1:], strict=True)]
    print(
        f"From minute {early[0]:.0f} to {spent:.0f}, in {len(readings)} rounds:",
        f"window {growth[0]:+.1%}, workers {growth[1]:+.1%}",
    )
    # The system may take back the pages of mapped files, which would hide growth from the last reading.
    peaks = [max(reading[part] for reading in readings if reading >= early) / early[part] - 1 for part in (1, 2)]
    print(f"At their highest: window {peaks[0]:+.1%}, workers {peaks[1]:+.1%}")
    application.quit()


if __name__ == "__main__":
    main()
