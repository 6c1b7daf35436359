"""`generate --live`: the file plays on the clock, with no picture, and lines are told and spoken as they come."""

import time
from contextlib import ExitStack, closing
from dataclasses import replace

from commentary_studio.app.cli.console import say, warn
from commentary_studio.core.base.errors import StudioError
from commentary_studio.core.base.timecodes import short_clock
from commentary_studio.core.domain.commentary import Track, Utterance
from commentary_studio.core.generation.jobs import LiveJob
from commentary_studio.core.jobs.lines import LineMade, Started
from commentary_studio.core.jobs.messages import Event, Report
from commentary_studio.core.media.sound_output import SpeechOutput
from commentary_studio.core.tts.preview import Plan, Script, SpeechPreview


def play_live(job: LiveJob, onward: Report, *, aloud: bool) -> None:
    from commentary_studio.models.pipeline.live import comment_live

    with ExitStack() as resources:
        broadcast = _Broadcast(onward)
        if aloud:
            broadcast.open_voice(resources)
        comment_live(job, broadcast.hear, broadcast.playhead)
        broadcast.finish_speaking()


class _Broadcast:
    def __init__(self, onward: Report) -> None:
        self._onward, self._track, self._began_at = onward, Track(""), 0.0
        self._output: SpeechOutput | None = None
        self._rehearsal: SpeechPreview | None = None

    def open_voice(self, resources: ExitStack) -> None:
        try:
            output = self._output = resources.enter_context(closing(SpeechOutput()))
        except StudioError as error:
            warn(f"The lines will not be spoken. {error}")
            return

        def take(plan: Plan) -> None:
            output.ready = plan.ready

        self._rehearsal = resources.enter_context(
            closing(SpeechPreview(take, self._onward, warn, warm=self._track.voice))
        )

    def playhead(self) -> int:
        return round((time.monotonic() - self._began_at) * 1000)

    def hear(self, event: Event) -> None:
        self._onward(event)
        if isinstance(event, Started):
            self._began_at = time.monotonic()
            if self._output:
                self._output.follow(0, 1)
        elif isinstance(event, LineMade):
            self._tell(event.line)

    def finish_speaking(self) -> None:
        if self._output and self._track.utterances:
            time.sleep(max(0, self._track.utterances[-1].end_ms - self.playhead()) / 1000)

    def _tell(self, line: Utterance) -> None:
        say(f"{short_clock(line.start_ms)}  {line.text}  (delay {line.details['delay_ms'] / 1000:.1f} s)")
        self._track = replace(self._track, utterances=(*self._track.utterances[-1:], line))
        if self._rehearsal:
            self._rehearsal.follow(Script(self._track, 0, {}, 1), self.playhead())
