"""`generate --live` on a camera, a screen or a stream."""

import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

import msgspec
import typer

from commentary_studio.app.cli.console import EXIT_INTERRUPTED, ProgressBar, say, warn
from commentary_studio.app.cli.live import play_source
from commentary_studio.app.cli.process_group import ProcessGroup
from commentary_studio.app.cli.results import Autosave, Destination, Results, open_results, outputs_for, unfinished_file
from commentary_studio.core.base.errors import StudioError
from commentary_studio.core.base.guard import (
    free_name,
)
from commentary_studio.core.base.timecodes import short_clock
from commentary_studio.core.domain.commentary import Video
from commentary_studio.core.formats import writer_for
from commentary_studio.core.jobs.lines import Collector, LineMade, Started
from commentary_studio.core.jobs.messages import Cancelled, Event
from commentary_studio.core.live.connection import Disconnected, connected
from commentary_studio.core.live.devices import device_for
from commentary_studio.core.live.jobs import CaptureJob, RecordingEnded
from commentary_studio.core.live.recording import check_recordable
from commentary_studio.core.live.sources import Source
from commentary_studio.core.media.videos import with_file

_ENDING_SIGNALS = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]


def generate_from_source(job: CaptureJob, destination: Destination, *, aloud: bool) -> None:
    recording = Path(job.video_path)
    check_recordable(recording)
    if recording.resolve() in [own.resolve() for own in (destination.output, destination.project) if own]:
        raise StudioError(f"{recording}: cannot hold both the recording and its commentary; choose another name")
    output = outputs_for([recording], destination, several=False)[recording]
    job = msgspec.structs.replace(job, source=_located(job.source))
    with ProcessGroup(job.settings.device) as group, open_results(destination, group) as results:
        if not group.is_leader:
            return
        run = _Run(job, results, output)
        with _on_ending_signals(run.stop):
            try:
                run.play(aloud=aloud)
            finally:
                if run.made.origin:
                    run.keep()
    if run.failure:
        raise StudioError(run.failure)
    if not run.made.origin:
        raise typer.Exit(EXIT_INTERRUPTED)


class _Run:
    def __init__(self, job: CaptureJob, results: Results, output: Path | None) -> None:
        self._job = job
        self._results = results
        self._output = output
        recording = Path(job.video_path)
        self._video = Video(recording.stem, path=str(recording.resolve()), notes=job.notes)
        self._beside = None
        if not (output or results.project):  # It is printed too, but a live track cannot be made again.
            suffix = writer_for(Path("printed.srt"), results.format_name).suffixes[0]
            self._beside = free_name(recording.with_suffix(suffix))
        self._autosave = Autosave(results, self._video, self._beside or unfinished_file(output))
        self._bar = ProgressBar(quiet_in_logs=True)
        self.made = Collector(self._hear)
        self.failure = ""
        self._is_playing = True

    def play(self, *, aloud: bool) -> None:
        try:
            with suppress(Cancelled), self._bar:
                play_source(self._job, self.made, aloud=aloud)
        finally:
            self._is_playing = False

    def stop(self, *_: object) -> None:
        """It interrupts only once, so that an impatient second Ctrl+C cannot lose the track."""
        if self._is_playing:
            self._is_playing = False
            raise Cancelled

    def keep(self) -> None:
        recording = Path(self._job.video_path)
        video = with_file(self._video, recording)
        lines = tuple(line for line in self.made.lines if line.start_ms < (video.duration_ms or 0))
        if len(lines) < len(self.made.lines):
            warn("The last line was due only after the recording had ended, so it is not on the track.")
        track = replace(self.made.track, utterances=lines)
        if self._beside:
            self._results.keep(video, track, self._beside)
        self._results.keep(video, track, self._output)
        self._autosave.discard(self._beside or self._output)
        say(f"Recorded {short_clock(video.duration_ms or 0, 0)} to {recording}")

    def _hear(self, event: Event) -> None:
        if isinstance(event, Started):
            say(f"{self._job.source.title} is being recorded to {self._job.video_path}. Press Ctrl+C to stop.")
        elif isinstance(event, LineMade):
            self._autosave.save(self.made.track)
        elif isinstance(event, RecordingEnded) and event.has_failed:
            self.failure = event.problem
        elif isinstance(event, RecordingEnded) and event.problem:
            warn(event.problem)
        self._bar(event)


@contextmanager
def _on_ending_signals(stop: Callable[..., None]) -> Iterator[None]:
    heeded = (number for number in _ENDING_SIGNALS if signal.getsignal(number) != signal.SIG_IGN)  # As under nohup.
    former = {number: signal.signal(number, stop) for number in heeded}
    try:
        yield
    finally:
        for number, handler in former.items():
            signal.signal(number, handler)


def _located(source: Source) -> Source:
    """A device that is not there is an error now, before the models are loaded."""
    if source.kind == "stream":
        return source
    device_for(source)
    if source.kind == "camera" or source.number is None:
        return source
    try:
        with connected(Source("screen")):  # Qt would abort on a display that it cannot open.
            pass
    except Disconnected as error:
        raise StudioError(f"{source.title} cannot be opened: {error}.") from None
    from PySide6.QtGui import QGuiApplication

    from commentary_studio.app.services.screens import with_region

    application = QGuiApplication(["", "-platform", "xcb"] if sys.platform == "linux" else [""])
    try:
        return with_region(source)
    finally:
        application.shutdown()
