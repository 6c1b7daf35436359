"""Making takes, by recording or importing, and looking after them."""

import sys
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QCoreApplication, QEventLoop, QMicrophonePermission, Qt

from commentary_studio.app.features.record.record_dialog import RecordDialog
from commentary_studio.app.features.record.recorder import TakePlan
from commentary_studio.app.features.record.take_dialogs import ImportTakeDialog, TakeDialog
from commentary_studio.app.services import dialogs
from commentary_studio.app.services.commands import Commands
from commentary_studio.core.base.errors import StudioError
from commentary_studio.core.base.timecodes import short_clock
from commentary_studio.core.base.wording import counted
from commentary_studio.core.domain.commentary import Span, Track, Video, new_id
from commentary_studio.core.domain.line_edits import check_unlocked
from commentary_studio.core.domain.takes import Take
from commentary_studio.core.jobs.messages import Report
from commentary_studio.core.media.samples import sound_facts
from commentary_studio.core.media.suffixes import SOUND_SUFFIXES
from commentary_studio.core.recording import storing, take_edits
from commentary_studio.core.recording.microphone import list_microphones
from commentary_studio.core.recording.mixdown import write_raw, write_recording
from commentary_studio.core.recording.tape import Tape, unfinished_tapes
from commentary_studio.core.review.edits import set_review

if TYPE_CHECKING:
    from commentary_studio.app.shell.window import MainWindow

_ROOM_MS = 2000  # How far a range that is recorded again may grow into the silence after it.


class RecordingCommands(Commands):
    def __init__(self, window: "MainWindow") -> None:
        super().__init__(window)
        window.recorder.tape_ended.connect(self._store)
        self._session.opened.connect(self._recover)
        self._is_closing = False

    def toggle(self) -> None:
        if self._window.recorder.active:
            self._window.recorder.stop()
        elif booking := self._ask(None):
            self._window.recorder.begin(booking)

    def record_again(self) -> None:
        """From the end of the line before the selection, or nearly, up to the start of the line after it."""
        check_unlocked(self._track)
        lines, others = (
            self._session.selected,
            [u for u in self._track.utterances if u.id not in self._session.selection],
        )
        first_ms, last_ms = lines[0].start_ms, max(line.end_ms for line in lines)
        start_ms = max([0, first_ms - 200, *(line.end_ms for line in others if line.end_ms <= first_ms)])
        end_ms = min([last_ms + _ROOM_MS, *(line.start_ms for line in others if line.start_ms >= last_ms)])
        if booking := self._ask((start_ms, end_ms)):
            self._window.recorder.begin(booking)

    def import_take(self) -> None:
        sounds = [dialogs.file_filter("Sound", SOUND_SUFFIXES)]
        for path in dialogs.files_to_open(self._window, self._window.preferences, "Import a recording", sounds):
            self.import_file(path)

    def import_file(self, path: Path) -> None:
        sound_facts(path)
        if self._session.video is None:
            raise StudioError(f"{path}: is a recording; open the video that it comments on first")
        video, preferences = self._video, self._window.preferences
        dialog = ImportTakeDialog(self._window, path, video, preferences)
        if dialog.ask():
            preferences.transcription = dialog.fields.settings
            track = replace(dialog.who.track, origin=dialog.who.track.origin | {"file": path.name})
            work = partial(storing.store_file, self._session.project.path, path, dialog.start_ms)
            self._in_background("Importing the recording", work, partial(self._add_imported, video, track))

    def edit_take(self) -> None:
        track, gesture = self._track, new_id()
        check_unlocked(track)
        dialog = TakeDialog(self._window, self._video, track, self._session.takes)
        if dialog.ask():
            self._session.do(take_edits.set_annotator(self._contents, track.id, *dialog.who.answer), gesture)
            self._session.do(take_edits.nudge(self._contents, track.id, dialog.nudge.value()), gesture)

    def nudge(self, by_ms: int) -> None:
        self._session.do(take_edits.nudge(self._contents, self._track.id, by_ms), f"nudge {self._track.id}")
        self._window.status.say(f"The take starts at {self._session.takes[0].start_ms / 1000:.3f} s.")

    def export(self) -> None:
        kinds = [(title, suffix) for title in ("In time with the video", "Raw takes") for suffix in (".wav", ".flac")]
        suggestion = self._window.files.suggestion(f"{self._video.name} {self._track.name}")
        if answer := dialogs.file_to_write(self._window, "Export recording", suggestion, kinds):
            self.export_to(answer[0], raw=answer[1] > 1)

    def export_to(self, path: Path, *, raw: bool) -> None:
        project, takes = self._session.project.path, self._session.takes
        if path.suffix.lower() not in (".wav", ".flac"):
            raise StudioError(f"{path}: a recording is written as .wav or .flac")

        def write(report: Report) -> None:
            if not raw:
                write_recording(project, takes, path, report)
            for number, take in enumerate(takes if raw else (), 1):
                write_raw(project, take, path if number == 1 else path.with_stem(f"{path.stem} {number}"))

        self._in_background("Exporting the recording", write, lambda _: f"Exported {path}")

    def wind_up(self) -> None:
        """A project at rest is whole in its one file, so closing waits for its takes."""
        self._is_closing = True
        self._window.recorder.stop()
        self._window.status.cancel_all()
        for folder in unfinished_tapes(self._session.project.path):
            with self._session.reporting():
                if tape := self._unkept(folder):
                    self._add_recorded(tape, storing.store_tape(self._session.project.path, tape, lambda event: None))
        self._is_closing = False

    def _ask(self, span: Span | None) -> TakePlan | None:
        _ask_for_the_microphone()
        self._playback.pause()
        self._window.show_script()
        self._window.speech.stop()
        self._window.take_playback.release()
        preferences, track = self._window.preferences, self._session.track
        continued = track if track and self._session.takes and not track.locked else None
        position_ms, microphones = self._playback.position_ms, list_microphones(rescan=True)
        dialog = RecordDialog(self._window, self._video, preferences, microphones, position_ms, continued, span)
        if not dialog.ask():
            return None
        preferences.recording, preferences.transcription = dialog.booking.settings, dialog.fields.settings
        preferences.save()
        return dialog.booking

    def _recover(self) -> None:
        for folder in unfinished_tapes(self._session.project.path):
            self._store(folder, recovered=True)

    def _unkept(self, folder: Path) -> Tape | None:
        tape = Tape(folder)
        if tape.samples and tape.label.take_id not in self._contents:
            return tape
        tape.discard()
        return None

    def _store(self, folder: Path, *, recovered: bool = False) -> None:
        def add(take: Take) -> str:
            assert tape
            self._add_recorded(tape, take)
            where = f"“{tape.label.track.name}” of {tape.label.video.name}"
            if recovered:
                self._session.notify(f"An unfinished take, {where}, was recovered up to {short_clock(take.end_ms)}.")
            if take.dropouts:
                count = counted(take.dropouts, "dropout")
                self._session.notify(
                    f"{where} had {count}. Silence stands in for what was lost, so the rest is in time."
                )
            if self._window.preferences.recording.transcribe and take.end_ms > 0:
                self._window.transcribing.start(tape.label.track.id, (max(0, take.start_ms), take.end_ms))
            return "The take is saved."

        with self._session.reporting():
            if not self._is_closing and (tape := self._unkept(folder)):
                safe = f"The take is safe in {tape.sound_file}, and joins the project when that is next opened."
                work = partial(storing.store_tape, self._session.project.path, tape)
                self._in_background("Storing the take", work, add, otherwise=safe)

    def _add_recorded(self, tape: Tape, take: Take) -> None:
        label = tape.label
        self._session.do(storing.add_take(self._contents, label.video, label.track, take), label.track.id)
        tape.discard()
        track = self._contents.track(label.track.id)
        covered = [
            line for line in track.utterances if take.start_ms <= (line.start_ms + line.end_ms) / 2 < take.end_ms
        ]
        # What was approved was the old sound's wording.
        self._session.attempt(lambda: set_review(self._contents, covered, "unreviewed", "Record"), track.id)

    def _add_imported(self, video: Video, track: Track, take: Take) -> str:
        self._session.do(storing.add_take(self._contents, video, track, take, "Import recording"), select=True)
        if self._window.preferences.recording.transcribe:
            self._window.transcribing.start(track.id)
        return "The recording is imported."


def _ask_for_the_microphone() -> None:
    """On macOS, a program that has not asked records silence. A terminal asks for itself."""
    application, permission = QCoreApplication.instance(), QMicrophonePermission()
    if application is None or sys.platform != "darwin" or not getattr(sys, "frozen", False):
        return
    if application.checkPermission(permission) == Qt.PermissionStatus.Undetermined:
        waiting = QEventLoop()
        application.requestPermission(permission, waiting, lambda *_: waiting.quit())
        waiting.exec()
    if application.checkPermission(permission) != Qt.PermissionStatus.Granted:
        raise StudioError("Allow Commentary Studio in System Settings ▸ Privacy & Security ▸ Microphone.")
