"""Remakes the manual's screenshots from the built-in sample. Run it under a 1366 by 768 display, such as Xvfb's."""

import argparse
import os
import tempfile
from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

import commentary_studio
from commentary_studio import Track, Utterance
from commentary_studio.app.shell.launch import open_window
from commentary_studio.app.shell.window import MainWindow
from commentary_studio.core.base.folders import HOME_VARIABLE
from commentary_studio.core.generation.settings import GenerationSettings
from commentary_studio.core.media.sample_video import sample_video

# A synthetic voice reads these in an annotator's place.
REMARKS = (
    "So a red car is driving along the road, past a row of trees.",
    "Now we are out at sea, and a little boat is sailing by in the sun.",
    "Here is a boy in a red shirt, and he kicks the ball towards the goal.",
    "At the end of the day, a rocket takes off into the night sky.",
)


def until(condition: Callable[[], object]) -> None:
    while not condition():
        QTest.qWait(50)


def commentator(window: MainWindow, folder: Path) -> None:
    window.generating.start(GenerationSettings())
    until(lambda: not window.status.busy)
    track = window.session.track
    line = track.utterances[1]
    window.session.select(track.id, [line.id])
    window.playback.seek((line.start_ms + line.end_ms) // 2)


def annotator(window: MainWindow, folder: Path) -> None:
    lines = tuple(Utterance(6000 * index + 700, 6000 * index + 5500, text) for index, text in enumerate(REMARKS))
    commentary_studio.speak(Track("", lines), voice := folder / "voice.wav")

    def fill() -> None:
        dialog = QApplication.activeModalWidget()
        dialog.who.annotator.setText("Synthetic voice")
        dialog.accept()

    QTimer.singleShot(0, fill)
    window.files.open_paths([voice])
    until(lambda: window.session.track.kind == "recorded" and not window.status.busy)
    box = window.script.editor.box
    box.setPlainText(REMARKS[0].replace("So a", "A"))
    for _ in range(2):
        window.menus.actions["accept"].trigger()
    window.session.select(window.session.track.id, [window.session.track.utterances[0].id])
    QTest.qWait(1500)
    window.playback.pause()


def researcher(window: MainWindow, folder: Path) -> None:
    window.reviewing.toggle()
    spans = tuple((line.start_ms, line.end_ms) for line in window.session.track.utterances)
    window.session.select(window.session.video.tracks[0].id)
    window.tracks.delete()
    for model in ("smolvlm2-500m", "smolvlm2-256m"):
        window.generating.start(GenerationSettings(utterance_model=model), spans)
    until(lambda: not window.status.busy)
    window.menus.actions["dismiss"].trigger()
    window.compare.show()
    until(lambda: window.compare.built and window.compare.built.comparison)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--into", type=Path, default=Path(__file__).parents[1] / "docs")
    parser.add_argument("--theme", choices=("light", "dark"), help="By default, they take turns.")
    options, application = parser.parse_args(), QApplication([])
    with tempfile.TemporaryDirectory() as home:
        os.environ[HOME_VARIABLE] = home
        window = open_window([sample_video()])
        window.setFixedSize(1366, 768)
        for stage, theme in ((commentator, "dark"), (annotator, "light"), (researcher, "dark")):
            window.set_theme(options.theme or theme)
            stage(window, Path(home))
            QTest.qWait(2000)
            window.grab().save(str(options.into / f"{stage.__name__}.png"))
        window.close()
    application.quit()


if __name__ == "__main__":
    main()
