"""The process that is killed: the real window, and someone at work in it who says what has been acknowledged."""

import hashlib
import os
import random
import sys
import time
from pathlib import Path

import msgspec
from PySide6.QtCore import QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from commentary_studio.app.features.record.recorder import TakePlan
from commentary_studio.app.shell.launch import open_window
from commentary_studio.core.base.errors import StudioError
from commentary_studio.core.domain.edits import Edit, Row
from commentary_studio.core.domain.takes import recorded_track
from commentary_studio.core.export.job import Export
from commentary_studio.core.generation.settings import GenerationSettings
from commentary_studio.core.project.project import Project
from commentary_studio.core.recording.settings import RecordingSettings

_EDITS = ("later", "earlier", "accept", "unreview", "tag 1", "next_line", "previous_line", "type", "type", "undo")


class Told(msgspec.Struct):
    what: str
    at: float
    rows: dict[str, str | None] = {}  # For an edit, each row's digest, or None if it is removed.
    text: str = ""


def digest(row: Row) -> str:
    return hashlib.sha256(msgspec.json.encode([row.item, row.parent_id], order="sorted")).hexdigest()[:16]


class User:
    def __init__(self, project: Path, pipe: int, seed: int) -> None:
        self._pipe = pipe
        self._dice = random.Random(seed)
        self._folder = project.parent
        self._report_edits()
        self._application = QApplication([])
        sys.excepthook = lambda kind, error, trace: self._tell_error(error)
        self._tell("open")
        self._app = open_window([project])
        self._app.preferences.recording = RecordingSettings(annotator="A", count_in_seconds=0, transcribe=False)
        self._session = self._app.session
        self._mine = self._session.contents.videos[0].tracks[0].id
        self._timer = QTimer(interval=40)

    def work(self, activity: str) -> None:
        QTimer.singleShot(0, getattr(self, f"_{activity}"))
        self._application.exec()

    def _tell(self, what: str, **facts: object) -> None:
        os.write(self._pipe, msgspec.json.encode(Told(what, time.monotonic(), **facts)) + b"\n")

    def _tell_error(self, error: BaseException) -> None:
        if not isinstance(error, StudioError):
            self._tell("error", text=repr(error))

    def _report_edits(self) -> None:
        apply = Project.apply

        def reported(project: Project, edit: Edit, **options: bool) -> None:
            rows = {row.item.id: None for row in edit.before} | {row.item.id: digest(row) for row in edit.after}
            self._tell("saving", rows=rows)
            try:
                apply(project, edit, **options)
            except StudioError:
                self._tell("refused")
                raise
            self._tell("saved", text=edit.label)

        Project.apply = reported

    def _edit(self) -> None:
        self._session.select(self._mine, [self._session.contents.track(self._mine).utterances[1].id])
        self._timer.timeout.connect(self._edit_once)
        self._timer.start()
        self._tell("busy")

    def _edit_once(self) -> None:
        name = self._dice.choice(_EDITS)
        if name == "type":
            QTest.keyClicks(self._app.script.editor.box, self._dice.choice("abc"))
        elif name != "undo" or self._session.history.undo_label not in ("Record", "Generate"):
            self._app.menus.actions[name].trigger()

    def _generate(self) -> None:
        self._app.generating.start(GenerationSettings(device="cpu", utterance_model="smolvlm2-256m"))
        self._timer.setInterval(300)
        self._edit()

    def _export(self) -> None:
        def again() -> None:
            if not self._app.jobs.busy:
                track = self._session.contents.track(self._mine)
                self._app.publishing.start(Export(track, self._folder / "voiced.mp4", self._app.playback.reader.path))

        self._timer.timeout.connect(again)
        self._timer.setInterval(300)
        self._edit()

    def _record(self) -> None:
        def tell_state() -> None:
            tape = recorder.tape
            self._tell("busy" if tape else "silent", text=tape.folder.name[-8:] if tape else "")

        recorder = self._app.recorder
        recorder.changed.connect(tell_state)
        recorder.begin(TakePlan(self._app.preferences.recording, recorded_track("A", 1), 0))

    def _rest(self) -> None:
        """Closing stores every take that was left unfinished."""
        self._app.window.close()
        self._application.quit()
