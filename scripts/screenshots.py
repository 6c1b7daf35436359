"""Remakes the manual's screenshots from the built-in sample. Run it under a 1366 by 768 display, such as Xvfb's."""

import argparse
import os
import tempfile
from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QEventLoop, QTimer
from PySide6.QtWidgets import QApplication

import commentary_studio
from commentary_studio import Track, Utterance
from commentary_studio.app.services.session import ANNOTATE, RESEARCH
from commentary_studio.app.shell.launch import open_window
from commentary_studio.app.shell.studio_app import StudioApp
from commentary_studio.core.base.folders import HOME_VARIABLE
from commentary_studio.core.generation.settings import GenerationSettings
from commentary_studio.core.media.sample_video import sample_video

# A synthetic voice reads these in an annotator's place.
REMARKS = (
    "So a red car is driving along the road, past a row of trees.",
    "Now we are out at sea, and a little boat is sailing by in the sun.",
    "Here is a boy in a red shirt, and he kicks the ball towards the goal.",
    "And now there is a rocket, standing on the launch pad.",
    "Off it goes, with a lot of fire and smoke.",
    "It is high above the clouds now, and it flies on past the moon and the stars.",
)


def wait(milliseconds: int) -> None:
    """Unlike `QTest.qWait`, this lets the window's threads run."""
    loop = QEventLoop()
    QTimer.singleShot(milliseconds, loop.quit)
    loop.exec()


def until(condition: Callable[[], object]) -> None:
    while not condition():
        wait(50)


def commentator(app: StudioApp, folder: Path) -> None:
    app.generating.start(GenerationSettings())
    until(lambda: not app.jobs.busy)
    track = app.session.track
    line = track.utterances[1]
    app.session.select(track.id, [line.id])
    app.playback.seek((line.start_ms + line.end_ms) // 2)


def annotator(app: StudioApp, folder: Path) -> None:
    app.session.show_workspace(ANNOTATE)
    lines = tuple(Utterance(6000 * index + 700, 6000 * index + 6400, text) for index, text in enumerate(REMARKS))
    commentary_studio.speak(Track("", lines), voice := folder / "voice.wav")

    def fill() -> None:
        dialog = QApplication.activeModalWidget()
        dialog.annotator_fields.annotator.setText("Synthetic voice")
        dialog.accept()

    QTimer.singleShot(0, fill)
    app.files.open_paths([voice])
    until(lambda: app.session.track.kind == "recorded" and not app.jobs.busy)
    box = app.script.editor.box
    box.setPlainText(REMARKS[0].replace("So a", "A"))
    for _ in range(2):
        app.menus.actions["accept"].trigger()
    app.session.select(app.session.track.id, [app.session.track.utterances[0].id])
    wait(1500)
    app.playback.pause()


def researcher(app: StudioApp, folder: Path) -> None:
    app.session.show_workspace(RESEARCH)
    spans = tuple((line.start_ms, line.end_ms) for line in app.session.track.utterances)
    app.session.select(app.session.video.tracks[0].id)
    app.tracks.delete()
    for model in ("smolvlm2-500m", "smolvlm2-256m"):
        app.generating.start(GenerationSettings(utterance_model=model), spans)
    until(lambda: not app.jobs.busy)
    app.compare.show()
    until(lambda: app.compare.built and app.compare.built.comparison)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--into", type=Path, default=Path(__file__).parents[1] / "docs")
    parser.add_argument("--theme", choices=("light", "dark"), help="By default, they take turns.")
    parser.add_argument("--size", type=int, nargs=2, default=(1366, 768), metavar=("WIDTH", "HEIGHT"))
    options, application = parser.parse_args(), QApplication([])
    with tempfile.TemporaryDirectory() as home:
        os.environ[HOME_VARIABLE] = home
        app = open_window([sample_video()])
        app.window.setFixedSize(*options.size)
        app.window.reset_layout()
        for stage, theme in ((commentator, "dark"), (annotator, "light"), (researcher, "dark")):
            app.settings.set_theme(options.theme or theme)
            stage(app, Path(home))
            app.menus.actions["dismiss"].trigger()
            wait(2000)
            app.window.grab().save(str(options.into / f"{stage.__name__}.png"))
        app.window.close()
    application.quit()


if __name__ == "__main__":
    main()
