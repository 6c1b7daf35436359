"""The current video's shot changes. Finding them decodes every frame, so it gives way to all other work."""

import time
from bisect import bisect_left, bisect_right
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, QTimer, Signal

from commentary_studio.app.services.background import BackgroundJob
from commentary_studio.app.services.jobs import Jobs
from commentary_studio.app.services.playback import Playback
from commentary_studio.app.services.session import COMMENTATE, Session
from commentary_studio.core.base.wording import counted
from commentary_studio.core.jobs.messages import Event, Report
from commentary_studio.core.media.shots import find_shots, known_shots

_LONGEST_UNASKED_MS = 15 * 60_000
_SETTLE_MS = 700  # Someone who is leafing through videos starts nothing.
_REST_SECONDS = 0.1


class Shots(QObject):
    changed = Signal()

    def __init__(self, session: Session, playback: Playback, jobs: Jobs) -> None:
        super().__init__(session)
        self._session = session
        self._playback = playback
        self._jobs = jobs
        self._path: Path | None = None
        self._job: BackgroundJob | None = None
        self._is_known = False
        self.cuts_ms: tuple[int, ...] = ()
        self._soon = QTimer(self, singleShot=True, interval=_SETTLE_MS)
        self._soon.timeout.connect(self._start_unasked)
        playback.changed.connect(self._follow_file)
        session.workspace_changed.connect(self._soon.start)
        session.closing.connect(self._stop)

    def find(self) -> None:
        """At full speed, with its progress in the status bar."""
        path = self._path
        assert path
        self._stop()

        def take(cuts_ms: tuple[int, ...]) -> str:
            self._show(path, cuts_ms)
            return f"Found {counted(len(cuts_ms), 'shot change')}."

        self._jobs.run_in_background("Finding shot changes", partial(find_shots, path), take)

    def step(self, direction: int) -> None:
        now_ms = self._playback.position_ms
        index = bisect_right(self.cuts_ms, now_ms) if direction > 0 else bisect_left(self.cuts_ms, now_ms) - 1
        if 0 <= index < len(self.cuts_ms):
            self._playback.seek(self.cuts_ms[index])
        elif self._is_known:
            self._session.messages.say(f"There is no {'later' if direction > 0 else 'earlier'} shot change.")
        else:
            self._session.messages.say("The shot changes have not been found yet. Choose View ▸ Find Shot Changes.")

    def _follow_file(self) -> None:
        path = self._playback.reader.path if self._playback.reader else None
        if path != self._path:
            self._stop()
            self._path = path
            self._show(path, None)
            self._soon.start()

    def _start_unasked(self) -> None:
        reader = self._playback.reader
        if reader is None or self._job or self._is_known:
            return
        if (known := known_shots(reader.path)) is not None:
            self._show(reader.path, known)
        elif self._session.workspace == COMMENTATE and reader.info.duration_ms <= _LONGEST_UNASKED_MS:
            self._job = BackgroundJob(self, partial(self._find_when_idle, reader.path), lambda: None)
            self._job.succeeded.connect(partial(self._show, reader.path))
            self._job.start()

    def _find_when_idle(self, path: Path, report: Report) -> tuple[int, ...]:
        def give_way(event: Event) -> None:
            report(event)
            while self._playback.playing or self._session.is_recording or self._jobs.busy:
                time.sleep(_REST_SECONDS)
                report(event)

        return find_shots(path, give_way)

    def _show(self, path: Path | None, cuts_ms: tuple[int, ...] | None) -> None:
        if path == self._path:
            self._is_known = cuts_ms is not None
            self.cuts_ms = cuts_ms or ()
            self.changed.emit()

    def _stop(self) -> None:
        self._soon.stop()
        if self._job:
            self._job.cancel(wait=False)
        self._job = None
