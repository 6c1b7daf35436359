"""Hearing a voice by itself, away from the timeline."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QObject

from commentary_studio.app.services.background import BackgroundJob
from commentary_studio.core.base.errors import StudioError
from commentary_studio.core.jobs.messages import Event, Notice, Progress, Report
from commentary_studio.core.media.samples import Samples
from commentary_studio.core.media.sound_output import SpeechOutput
from commentary_studio.core.tts.speaker import Speaker
from commentary_studio.core.tts.voice_choice import Saying

_LEAD_MS = 200  # The sound device's own delay would otherwise swallow the first syllable.


class Audition:
    """One voice worker serves until `close`, so only the first line waits for the model."""

    def __init__(self, parent: QObject, tell: Callable[[str], None]) -> None:
        self._parent = parent
        self._tell = tell
        self._speaker = Speaker()
        self._job: BackgroundJob | None = None
        self._waiting: tuple[Saying, float] | None = None
        self._remark = ""
        self.output: SpeechOutput | None = None

    def play(self, saying: Saying, volume: float) -> None:
        self._waiting = saying, volume
        self._start_next()

    def _start_next(self) -> None:
        if self._job or self._waiting is None:
            return
        saying, volume = self._waiting
        self._waiting = None
        self._remark = f"“{saying.text[:120]}”"
        self._tell("Preparing the voice…")
        self._job = BackgroundJob(self._parent, partial(self._render, saying), lambda: None)
        self._job.reported.connect(self._hear)
        self._job.succeeded.connect(lambda samples: self._sound(samples, volume))
        self._job.failed.connect(self._finish)
        self._job.start()

    def _render(self, saying: Saying, report: Report) -> Samples:
        return self._speaker.clip(saying, report).samples()

    def _hear(self, event: Event) -> None:
        if isinstance(event, Notice):
            self._remark = event.text
        elif isinstance(event, Progress):
            self._tell(f"{event.label}: {event.done / event.total:.0%}" if event.total else event.label)

    def _sound(self, samples: Samples, volume: float) -> None:
        if self._job is None:  # It was closed meanwhile.
            return
        try:
            self.output = self.output or SpeechOutput()
        except StudioError as error:
            self._finish(str(error))
            return
        self.output.volume = volume
        self.output.ready = ((_LEAD_MS, samples),)
        self.output.follow(0, 1, jumped=True)
        self._finish(self._remark)

    def _finish(self, message: str) -> None:
        self._job = None
        self._tell(message)
        self._start_next()

    def close(self) -> None:
        self._waiting = None
        self._speaker.close()
        if self._job:
            self._job.cancel()
        self._job = None
        if self.output:
            self.output.close()
