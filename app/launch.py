"""Starting the window."""

import itertools
import logging
import logging.handlers
import os
import signal
import sys
from collections.abc import Sequence
from pathlib import Path
from types import TracebackType

from PySide6.QtCore import QLoggingCategory
from PySide6.QtWidgets import QApplication

from commentary_studio.app.theme import apply_theme
from commentary_studio.app.widgets import configured
from commentary_studio.app.window import MainWindow
from commentary_studio.core.errors import StudioError, naming_file
from commentary_studio.core.folders import data_folder
from commentary_studio.core.jobs import GenerationSettings
from commentary_studio.core.preferences import Preferences
from commentary_studio.core.store.connection import SUFFIX
from commentary_studio.core.store.project import Project


def run_window(paths: Sequence[Path], demo: GenerationSettings | None = None, *, only_soccer: bool = False) -> int:
    """With `demo`, the samples open and their commentary starts at once."""
    if sys.platform == "linux" and not any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"))):
        raise StudioError("there is no display for the window; without one, use `demo -o FILE` or `generate`")
    QLoggingCategory.setFilterRules("qt.multimedia.*=false")
    application = configured(QApplication(sys.argv[:1]), applicationName="Commentary Studio")
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Every edit is saved already.
    log = _start_log()
    window = open_window(paths)
    sys.excepthook = lambda kind, error, trace: _report_crash(window, log, error, trace)
    if demo:
        with window.session.reporting():
            window.soccer.open_sample()
            window.soccer.start()
            if not only_soccer:
                match = window.session.video
                window.generating.open_sample()
                window.generating.start(demo)
                window.session.show_video(match.id if match else "")  # It is ready while the other's models download.
    return application.exec()


def open_window(paths: Sequence[Path] = ()) -> MainWindow:
    preferences, notices = Preferences.load(), list[str]()
    apply_theme(preferences.theme)
    named = next((path for path in paths if path.suffix == SUFFIX), None)
    window = MainWindow(Project(named) if named else _usual_project(preferences, notices), preferences)
    window.show()
    for notice in notices:
        window.session.notify(notice)
    window.files.open_paths(paths)
    return window


def _usual_project(preferences: Preferences, notices: list[str]) -> Project:
    """The last one used, else one in the data folder: there is always a project, so nothing is ever unsaved."""
    for recent in preferences.recent_projects[:1]:
        try:
            return Project(Path(recent))
        except StudioError as error:
            notices.append(f"The last project was not reopened. {error}")
    folder = data_folder() / "projects"
    with naming_file(folder, "created"):
        folder.mkdir(parents=True, exist_ok=True)
    for number in itertools.count(1):
        path = folder / f"My commentary{f' {number}' if number > 1 else ''}{SUFFIX}"
        existed = path.exists()
        try:
            return Project(path, create=True)
        except StudioError:
            if not existed:
                raise
    raise AssertionError


def _start_log() -> Path:
    path = data_folder() / "studio.log"
    with naming_file(path, "written"):
        path.parent.mkdir(parents=True, exist_ok=True)
        handler = logging.handlers.RotatingFileHandler(path, maxBytes=1_000_000, backupCount=1, encoding="utf-8")
    logging.basicConfig(handlers=[handler], format="%(asctime)s %(name)s: %(message)s")
    return path


def _report_crash(window: MainWindow, log: Path, error: BaseException, trace: TracebackType | None) -> None:
    logging.getLogger(__name__).error("Unexpected error", exc_info=error.with_traceback(trace))
    expected = isinstance(error, StudioError)
    window.session.notify(
        str(error) if expected else f"Something went wrong: {error!r}. Your work is saved; details are in {log}"
    )
