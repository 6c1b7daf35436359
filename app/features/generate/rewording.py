"""Giving the selected lines other words."""

import random
from dataclasses import dataclass, replace

from commentary_studio.app.services.commands import Commands
from commentary_studio.app.services.dialogs import Dialogs
from commentary_studio.app.services.jobs import Jobs
from commentary_studio.app.services.model_tasks import ModelTask
from commentary_studio.app.services.session import Session
from commentary_studio.core.base.errors import StudioError
from commentary_studio.core.domain import line_edits
from commentary_studio.core.domain.commentary import Utterance
from commentary_studio.core.domain.origin import origin_of
from commentary_studio.core.generation.jobs import Rewording, RewordJob
from commentary_studio.core.generation.settings import DEFAULT_STYLE
from commentary_studio.core.jobs.messages import Job
from commentary_studio.core.media.videos import unchanged_file
from commentary_studio.core.preferences import Preferences
from commentary_studio.core.runs.model_choice import for_judging, settings_for_lines_of

MOST_URGENT_LINES = 3
_EARLIER_MS = 60_000
_LONGEST_HINT = 300


class RewriteTask(ModelTask):
    """Puts each line that the job makes in the place of the one with its span."""

    def __init__(
        self, session: Session, jobs: Jobs, job: Job, lines: list[Utterance], label: str, success: str
    ) -> None:
        super().__init__(session, jobs, job)
        self._waiting = list(lines)
        self._label = label
        self._success = success

    def _take(self, line: Utterance) -> None:
        asked = next(old for old in self._waiting if (old.start_ms, old.end_ms) == (line.start_ms, line.end_ms))
        self._waiting.remove(asked)
        self._session.settling.emit()
        if asked.id in self._session.contents:
            edit = line_edits.take_regenerated(self._session.contents, asked, line, self._label)
            self._session.do(edit, self._job.job_id)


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
        near = range(lines[0].start_ms - _EARLIER_MS, lines[-1].start_ms)
        settings = for_judging(settings_for_lines_of(self._track, self.preferences.generation))
        if not origin_of(self._track).utterance_model:
            settings = replace(settings, style=DEFAULT_STYLE)  # A person's lines are not put into the usual style.
        job = RewordJob(
            str(unchanged_file(self._video)),
            tuple(lines),
            kind,
            hint,
            replace(settings, seed=random.randrange(2**31)),
            self._video.notes,
            said=tuple(replace(line, details={}) for line in self._track.utterances if line.start_ms in near),
            urgent=len(lines) <= MOST_URGENT_LINES,
        )
        RewriteTask(self.session, self.jobs, job, lines, "Reword", "Reworded").start()
