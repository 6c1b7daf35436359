"""Starting the window."""

import itertools
import os
import signal
import sys
import threading
from collections.abc import Sequence
from pathlib import Path

from PySide6.QtCore import QLoggingCategory
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QApplication

from commentary_studio.app.services import dialogs
from commentary_studio.app.shell.memory import keep_trim
from commentary_studio.app.shell.window import MainWindow
from commentary_studio.app.widgets.building import configured
from commentary_studio.app.widgets.theme import apply_theme
from commentary_studio.core.base.errors import StudioError, naming_file
from commentary_studio.core.base.files import can_write_beside
from commentary_studio.core.base.folders import data_folder
from commentary_studio.core.base.log import explain, start_log
from commentary_studio.core.generation.settings import GenerationSettings
from commentary_studio.core.preferences import Preferences
from commentary_studio.core.project.connection import SUFFIX
from commentary_studio.core.project.project import Project
from commentary_studio.resources import ICON


def run_window(paths: Sequence[Path], demo: GenerationSettings | None = None, *, only_soccer: bool = False) -> int:
    """With `demo`, the samples open and their commentary starts at once."""
    if sys.platform == "linux" and not any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"))):
        raise StudioError("there is no display for the window; without one, use `demo -o FILE` or `generate`")
    QLoggingCategory.setFilterRules("qt.multimedia.*=false")
    application = configured(QApplication(sys.argv[:1]), applicationName="Commentary Studio")
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Every edit is saved already.
    application.setWindowIcon(QIcon(str(ICON)))
    start_log()
    try:
        window = open_window(paths)
    except Exception as error:
        if getattr(sys, "frozen", False):  # Started by a click, it has no terminal to say why in.
            dialogs.tell("Commentary Studio cannot start", explain(error))
        raise
    _carry_on_after_errors(window)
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
    is_editable = named and can_write_beside(named)  # If not, opening it offers a copy.
    window = MainWindow(Project(named) if named and is_editable else _usual_project(preferences, notices), preferences)
    keep_trim(window)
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


def _carry_on_after_errors(window: MainWindow) -> None:
    def report(error: BaseException | None) -> None:
        if error:
            window.session.noticed.emit(explain(error))  # A signal, so that any thread may send it.

    sys.excepthook = lambda kind, error, trace: report(error.with_traceback(trace))
    threading.excepthook = lambda failure: report(failure.exc_value)
