"""Giving the selected lines other words."""

import random
from collections.abc import Callable
from dataclasses import dataclass, replace

import msgspec

from commentary_studio.app.services.commands import Commands
from commentary_studio.app.services.dialogs import Dialogs
from commentary_studio.app.services.jobs import Jobs
from commentary_studio.app.services.model_tasks import ModelTask
from commentary_studio.app.services.session import Session
from commentary_studio.core.base.errors import StudioError
from commentary_studio.core.domain import line_edits
from commentary_studio.core.domain.commentary import Track, Utterance
from commentary_studio.core.generation.jobs import Rewording, RewordJob
from commentary_studio.core.jobs.messages import Ended, Event, Job
from commentary_studio.core.media.videos import unchanged_file
from commentary_studio.core.preferences import Preferences
from commentary_studio.core.runs.model_choice import settings_for_rewording

MOST_URGENT_LINES = 3
_EARLIER_MS = 60_000
_LONGEST_HINT = 300


class RewriteTask(ModelTask):
    """Puts each line that the job makes in the place of the one with its span."""

    def __init__(
        self,
        session: Session,
        jobs: Jobs,
        job: Job,
        lines: list[Utterance],
        label: str,
        success: str,
        then: Callable[[], None] = lambda: None,
    ) -> None:
        super().__init__(session, jobs, job)
        self._waiting = list(lines)
        self._label = label
        self._success = success
        self._then = then

    def _hear(self, event: Event) -> None:
        super()._hear(event)
        if isinstance(event, Ended) and not event.error:
            with self._session.messages.reporting():
                self._then()

    def _take(self, line: Utterance) -> None:
        asked = next(old for old in self._waiting if (old.start_ms, old.end_ms) == (line.start_ms, line.end_ms))
        self._waiting.remove(asked)
        self._session.settling.emit()
        if asked.id in self._session.contents:
            edit = line_edits.take_regenerated(self._session.contents, asked, line, self._label)
            self._session.do(edit, self._gesture)


@dataclass(kw_only=True, eq=False)
class RewordCommands(Commands):
    jobs: Jobs
    dialogs: Dialogs
    preferences: Preferences

    def shorten(self) -> None:
        self.start("shorter")

    def vary(self) -> None:
        self.start("another")

    def hint(self) -> None:
        line_edits.check_unlocked(self._track)
        question = "What should the line mention? A capable model also takes a wish, such as “more excited”."
        if hint := self.dialogs.text("Reword with a hint", question):
            self.start("hint", hint)

    def start(self, kind: Rewording, hint: str = "") -> None:
        line_edits.check_unlocked(self._track)
        self.session.settling.emit()
        lines = [line for line in self.session.selected if line.text.strip()]
        if not lines:
            raise StudioError("There are no words to change. Regenerate Lines writes some.")
        if len(hint) > _LONGEST_HINT:
            raise StudioError(f"A hint may have at most {_LONGEST_HINT} characters.")
        job = self._job_for(self._track, lines, kind, hint)
        RewriteTask(self.session, self.jobs, job, lines, "Reword", "Reworded").start()

    def shorten_for(self, track: Track, lines: list[Utterance], gesture: str, then: Callable[[], None]) -> None:
        """For another command, whose step of Undo it joins. `then` is called if it ends well."""
        job = msgspec.structs.replace(self._job_for(track, lines, "shorter", ""), job_id=gesture)
        RewriteTask(self.session, self.jobs, job, lines, "Reword", "Shortened", then).start()

    def _job_for(self, track: Track, lines: list[Utterance], kind: Rewording, hint: str) -> RewordJob:
        video = self._contents.video(self._contents.parent_id(track.id))
        near = range(lines[0].start_ms - _EARLIER_MS, lines[-1].start_ms)
        settings = settings_for_rewording(track, self.preferences.generation)
        return RewordJob(
            str(unchanged_file(video)) if video.path else "",
            tuple(lines),
            kind,
            hint,
            replace(settings, seed=random.randrange(2**31)),
            video.notes,
            said=tuple(replace(line, details={}) for line in track.utterances if line.start_ms in near),
            urgent=len(lines) <= MOST_URGENT_LINES,
        )
