"""The window's side of one model job: it hears the worker's events, and turns them into edits."""

import re
from dataclasses import replace

from commentary_studio.app.services.jobs import Jobs
from commentary_studio.app.services.session import COMMENTATE, Session
from commentary_studio.core.base.errors import StudioError
from commentary_studio.core.base.wording import counted
from commentary_studio.core.domain import library_edits
from commentary_studio.core.domain.commentary import Track, Utterance, Video, Voice
from commentary_studio.core.domain.edits import Edit, line_rows
from commentary_studio.core.domain.languages import ENGLISH, is_english, language_name
from commentary_studio.core.domain.origin import Origin, origin_of, with_origin
from commentary_studio.core.jobs.lines import LineMade, Started, TimingScored, generated_track, with_second_voice
from commentary_studio.core.jobs.messages import Ended, Event, Job, Notice, Progress
from commentary_studio.core.tts.voice_choice import suited_to


class ModelTask:
    """A subclass says what becomes of each line, in `_take`."""

    _success = "Generated"

    def __init__(self, session: Session, jobs: Jobs, job: Job) -> None:
        self._session = session
        self._jobs = jobs
        self._job = job
        self._gesture = job.job_id  # All that the job changes is one step of Undo.
        self._lines_taken = 0
        self._remark = ""

    def start(self) -> None:
        self._session.history.begin_job(self._gesture)
        self._jobs.begin(self._job.job_id, "Starting the models", self.cancel)
        if self._jobs.may_run(self._job):
            self._jobs.worker.submit(self._job, self._hear)
        else:
            self.cancel()

    def cancel(self) -> None:
        self._jobs.worker.cancel(self._job.job_id)
        self._finish("Cancelled, keeping")

    def _hear(self, event: Event) -> None:
        match event:
            case Progress():
                self._jobs.advance(event.job_id, event)
            case Started():
                self._jobs.device_chosen.emit(origin_of(event).device or "")
                self._begin(event)
            case LineMade():
                self._take_or_cancel(event.line)
            case Notice(is_passing=True):
                self._remark = event.text
            case Notice():
                self._session.messages.notify(event.text)
            case Ended(error=None):
                self._finish(self._success)
            case Ended(error=str(error)):
                self._session.messages.notify_everywhere(error)
                self._finish("Stopped after")

    def _begin(self, event: Started) -> None:
        """Called once the models are loaded."""

    def _take(self, line: Utterance) -> None:
        raise NotImplementedError

    def _take_or_cancel(self, line: Utterance) -> None:
        try:
            self._take(line)
            self._lines_taken += 1
        except StudioError as error:
            self._session.messages.notify(str(error))
            self.cancel()

    def _finish(self, outcome: str) -> None:
        self._jobs.finish(self._job.job_id, f"{outcome} {counted(self._lines_taken, 'line')}. {self._remark}".strip())


class NewTrackTask(ModelTask):
    """Puts the job's lines on a new track."""

    _label = "Generate"

    def __init__(self, session: Session, jobs: Jobs, job: Job, video_id: str, voice: Voice) -> None:
        super().__init__(session, jobs, job)
        self._video_id = video_id
        self._track = Track("", voice=voice)
        self._is_for_commentator = session.workspace == COMMENTATE

    def _begin(self, event: Started) -> None:
        voice = suited_to(origin_of(event).language or ENGLISH, self._track.voice)
        voice = with_second_voice(voice) if origin_of(event).two_voices else voice
        self._track = replace(generated_track(event.origin, ()), voice=voice)

    def _hear(self, event: Event) -> None:
        if isinstance(event, TimingScored):
            self._add_to_origin(Origin(timing_scores=event.values))
        super()._hear(event)

    def _add_to_origin(self, changes: Origin) -> None:
        contents = self._session.contents
        if self._track.id in contents:
            origin = with_origin(contents.track(self._track.id), changes).origin
            self._session.attempt(
                lambda: library_edits.change(contents, self._track.id, self._label, origin=origin), self._gesture
            )

    def _take(self, line: Utterance) -> None:
        """The track comes with its first line, so that a job that fails early leaves nothing behind."""
        contents = self._session.contents
        if self._lines_taken == 0 and self._video_id in contents:
            track = replace(self._track, utterances=(line,))
            if self._is_for_commentator and track.kind == "generated":
                track = replace(track, name=_plain_name(track, contents.video(self._video_id)))
            edit = library_edits.add_tracks(contents, self._video_id, [track], self._label)
            self._session.do(edit, self._gesture, select=not self._session.selection)
        elif self._track.id in contents:
            self._session.do(Edit(self._label, after=line_rows(self._track.id, [line])), self._gesture)
        else:
            raise StudioError("The job stopped, because its track was removed.")


def _plain_name(track: Track, video: Video) -> str:
    """Such as "Play-by-play 2". A researcher's tracks are named after their models instead."""
    origin = origin_of(track)
    title = "Live" if origin.wait_ms is not None else origin.style_title or "Play-by-play"
    if not is_english(origin.language or ENGLISH):
        title = f"{title} in {language_name(origin.language or ENGLISH)}"
    numbered = (re.fullmatch(rf"{re.escape(title)} (\d{{1,6}})", other.name) for other in video.tracks)
    return f"{title} {1 + max((int(found[1]) for found in numbered if found), default=0)}"
