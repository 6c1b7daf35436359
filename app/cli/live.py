"""`generate --live`: there is no picture, and lines are told and spoken as they come."""

import time
from contextlib import ExitStack, closing
from dataclasses import replace

from commentary_studio.app.cli.console import say, warn
from commentary_studio.core.base.errors import StudioError
from commentary_studio.core.base.timecodes import short_clock
from commentary_studio.core.domain.commentary import Track, Utterance, Voice
from commentary_studio.core.domain.details import details_of
from commentary_studio.core.jobs.lines import LineMade, Started
from commentary_studio.core.jobs.messages import Event, Report
from commentary_studio.core.live.jobs import CaptureJob, LiveJob, SourceMoved
from commentary_studio.core.media.sound_output import SpeechOutput
from commentary_studio.core.tts.preview import Plan, Script, SpeechPreview
from commentary_studio.core.tts.voice_choice import for_live


def play_live(job: LiveJob, onward: Report, *, aloud: bool) -> None:
    from commentary_studio.models.pipeline.live import comment_live

    with ExitStack() as resources:
        player = _LivePlayer(onward)
        if aloud:
            player.open_voice(resources)
        comment_live(job, player.report, player.playhead_ms)
        player.finish_speaking()


def play_source(job: CaptureJob, onward: Report, *, aloud: bool) -> None:
    from commentary_studio.models.pipeline.live_capture import comment_on_source

    with ExitStack() as resources:
        player = _LivePlayer(onward)
        if aloud:
            player.open_voice(resources)
        comment_on_source(job, player.report, lambda: False)


class _LivePlayer:
    """Stands in for the window's player: it keeps the playhead, and prints and speaks each line."""

    def __init__(self, onward: Report) -> None:
        self._onward = onward
        self._began_at = 0.0
        self._is_stalled = False
        # It holds the newest line and the one before, which may still be being spoken.
        self._recent = Track("", voice=for_live(Voice()))
        self._output: SpeechOutput | None = None
        self._preview: SpeechPreview | None = None

    def open_voice(self, resources: ExitStack) -> None:
        try:
            output = resources.enter_context(closing(SpeechOutput()))
        except StudioError as error:
            warn(f"The lines will not be spoken. {error}")
            return

        def play(plan: Plan) -> None:
            output.ready = plan.ready

        preview = SpeechPreview(publish=play, report=self._onward, fail=warn, warm=self._recent.voice)
        self._preview = resources.enter_context(closing(preview))
        self._output = output

    def playhead_ms(self) -> int:
        return round((time.monotonic() - self._began_at) * 1000)

    def report(self, event: Event) -> None:
        self._onward(event)
        if isinstance(event, Started):
            self._began_at = time.monotonic()
            self._recent = replace(self._recent, origin=event.origin)
            if self._output:
                self._output.follow(position_ms=0, rate=1)
        elif isinstance(event, SourceMoved):
            self._follow(event)
        elif isinstance(event, LineMade):
            self._tell(event.line)

    def finish_speaking(self) -> None:
        if self._output and self._recent.utterances:
            left_ms = self._recent.utterances[-1].end_ms - self.playhead_ms()
            time.sleep(max(0, left_ms) / 1000)

    def _follow(self, event: SourceMoved) -> None:
        self._began_at = time.monotonic() - event.position_ms / 1000
        if self._output and event.is_stalled:
            self._output.hush()
        elif self._output:
            self._output.follow(event.position_ms, rate=1)
        if event.is_stalled != self._is_stalled:
            self._is_stalled = event.is_stalled
            state = "has stopped, and is being waited for" if event.is_stalled else "is back"
            say(f"{short_clock(event.position_ms)}  (The picture {state}.)")

    def _tell(self, line: Utterance) -> None:
        delay_ms = details_of(line).delay_ms or 0
        say(f"{short_clock(line.start_ms)}  {line.text}  (delay {delay_ms / 1000:.1f} s)")
        self._recent = replace(self._recent, utterances=(*self._recent.utterances[-1:], line))
        if self._preview:
            script = Script(self._recent, end_ms=0, pronunciations={}, rate=1)
            self._preview.follow(script, self.playhead_ms())
