"""Checking a track against the picture, and going through its doubtful lines."""

from collections.abc import Container
from dataclasses import dataclass, field, replace

from commentary_studio.app.services.commands import Commands
from commentary_studio.app.services.jobs import Jobs
from commentary_studio.app.services.model_tasks import ModelTask
from commentary_studio.app.services.playback import Playback
from commentary_studio.app.services.session import Session
from commentary_studio.core.base.wording import counted
from commentary_studio.core.catalogue.models import DEFAULT_TIMING
from commentary_studio.core.domain.commentary import Utterance
from commentary_studio.core.domain.doubts import confidence_of
from commentary_studio.core.domain.evidence import Evidence
from commentary_studio.core.domain.evidence_wording import doubt_summary, percent
from commentary_studio.core.domain.languages import ENGLISH
from commentary_studio.core.generation.checking import checked_lines, lines_to_check, take_checked
from commentary_studio.core.generation.jobs import CheckJob, LineChecked
from commentary_studio.core.generation.settings import DEFAULT_STYLE
from commentary_studio.core.jobs.messages import Ended, Event
from commentary_studio.core.media.videos import unchanged_file
from commentary_studio.core.preferences import Preferences
from commentary_studio.core.runs.model_choice import for_judging


class _CheckTask(ModelTask):
    """Its results become one edit at the end, so that they undo as one whatever else is edited meanwhile."""

    def __init__(self, session: Session, jobs: Jobs, job: CheckJob) -> None:
        super().__init__(session, jobs, job)
        self._total = len(job.lines)
        self._found: dict[str, Evidence] = {}

    def cancel(self) -> None:
        self._jobs.worker.cancel(self._job.job_id)
        self._conclude("was cancelled")

    def _hear(self, event: Event) -> None:
        if isinstance(event, LineChecked):
            self._found[event.line_id] = event.evidence
        elif isinstance(event, Ended):
            if event.error:
                self._session.messages.notify(event.error)
            self._conclude("stopped" if event.error else "")
        else:
            super()._hear(event)

    def _conclude(self, interruption: str) -> None:
        contents = self._session.contents
        lines = checked_lines((contents.line(line_id) for line_id in self._found if line_id in contents), self._found)
        if not self._session.attempt(lambda: take_checked(contents, lines), self._gesture):
            self._jobs.finish(self._job.job_id, "The check could not be saved.")
            return
        sentences = []
        if interruption:
            sentences.append(f"The check {interruption} after {len(self._found):,} of {counted(self._total, 'line')}.")
        if lines:
            sentences.append(doubt_summary(lines, self._session.diagnostics.threshold))
        if changed := len(self._found) - len(lines):
            sentences.append(f"It skipped {counted(changed, 'line')} that changed meanwhile.")
        self._jobs.finish(self._job.job_id, " ".join(sentences))


@dataclass(kw_only=True, eq=False)
class CheckCommands(Commands):
    playback: Playback
    jobs: Jobs
    preferences: Preferences
    _visited_id: str = field(default="", init=False)  # Of the doubtful line last stepped to.

    def check_track(self) -> None:
        lines = lines_to_check(self._track)
        settings = for_judging(self.preferences.generation)
        # A check writes nothing, so no style or language may rule a model out.
        settings = replace(settings, timing_model=DEFAULT_TIMING, style=DEFAULT_STYLE, language=ENGLISH)
        job = CheckJob(str(unchanged_file(self._video)), lines, settings, self._video.notes)
        _CheckTask(self.session, self.jobs, job).start()

    def step(self, direction: int) -> None:
        """To the next or the previous doubtful line, going round at the track's end."""
        doubts = self.session.diagnostics.doubts(self._track)
        if not doubts:
            self.session.messages.say(self._why_none())
            return
        lines = self._track.utterances[::direction]
        line = next(line for line in (*self._beyond(lines, direction, doubts), *lines) if line.id in doubts)
        self._visited_id = line.id
        self.session.select(self._track.id, [line.id])
        self.playback.seek(line.start_ms)
        place = list(doubts).index(line.id) + 1
        self.session.messages.say(f"Doubtful line {place:,} of {len(doubts):,}: {percent(doubts[line.id])} confidence.")

    def _beyond(self, lines: tuple[Utterance, ...], direction: int, doubts: Container[str]) -> tuple[Utterance, ...]:
        """The selection counts before the playhead, which a click on a frame of evidence may have taken elsewhere."""
        if line := self.session.line:
            index = lines.index(line)
            # Accepting or rejecting has moved on by itself, perhaps to the very line that is due.
            has_moved_on = direction > 0 and index > 0 and lines[index - 1].id == self._visited_id
            if has_moved_on and self._visited_id not in doubts:
                return lines[index:]
            return lines[index + 1 :]
        return tuple(line for line in lines if (line.start_ms >= self.playback.position_ms) == (direction > 0))

    def _why_none(self) -> str:
        if any(confidence_of(line) is not None for line in self._track.utterances):
            return "No line of this track is doubtful."
        return "This track has not been checked. Choose Check Lines Against the Picture (Ctrl+Shift+K)."
