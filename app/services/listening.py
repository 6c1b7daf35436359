"""The current video's sound: its shape and its speech, found in the background as the video opens."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, Signal

from commentary_studio.app.services.background import BackgroundJob
from commentary_studio.app.services.playback import Playback
from commentary_studio.app.services.session import Session
from commentary_studio.core.jobs.messages import Event, Progress
from commentary_studio.core.listening.soundtrack import Soundtrack, listen


class Listening(QObject):
    changed = Signal()

    def __init__(self, session: Session, playback: Playback) -> None:
        super().__init__(session)
        self._session = session
        self._playback = playback
        self._source: tuple[Path, int | None] | None = None
        self._job: BackgroundJob | None = None
        self.soundtrack = Soundtrack()
        self.state = ""  # Why there is no waveform, while there is none.
        playback.changed.connect(self._follow)
        session.edited.connect(self._follow)
        session.closing.connect(self._stop)

    @property
    def is_busy(self) -> bool:
        return self._job is not None

    def _follow(self) -> None:
        reader = self._playback.reader
        source = (reader.path, self._playback.sound_stream) if reader and reader.info.has_audio else None
        if source != self._source:
            self._stop()
            self._source = source
            self._show(Soundtrack(), "Listening…" if source else "")
            if source:
                self._start(*source)

    def _start(self, path: Path, stream: int | None) -> None:
        job = BackgroundJob(self, partial(listen, path, stream), lambda: None)
        job.reported.connect(partial(self._hear, job))
        job.succeeded.connect(lambda found: self._finish(job, found, ""))
        job.failed.connect(lambda reason: self._finish(job, Soundtrack(), reason))
        self._job = job
        job.start()

    def _hear(self, job: BackgroundJob, event: Event) -> None:
        if job is self._job and isinstance(event, Progress):
            self._show(self.soundtrack, event.label)

    def _finish(self, job: BackgroundJob, found: Soundtrack, state: str) -> None:
        if job is self._job:
            self._job = None
            self._show(found, state)

    def _stop(self) -> None:
        if self._job:
            self._job.cancel()
        self._job = None
        self._source = None

    def _show(self, soundtrack: Soundtrack, state: str) -> None:
        self.soundtrack = soundtrack
        self.state = state
        self._session.diagnostics.set_video_speech(soundtrack.speech)
        self.changed.emit()
