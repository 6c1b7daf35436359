"""Finding the actions of a broadcast that has no labels."""

from collections.abc import Callable
from dataclasses import dataclass

from commentary_studio.app.features.matches.dialogs import SpotDialog
from commentary_studio.app.services.commands import Commands
from commentary_studio.app.services.dialogs import Dialogs
from commentary_studio.app.services.jobs import Jobs
from commentary_studio.app.services.model_tasks import ModelTask
from commentary_studio.app.services.session import Session
from commentary_studio.core.base.wording import counted
from commentary_studio.core.jobs.messages import Event
from commentary_studio.core.preferences import Preferences
from commentary_studio.core.sports.edits import take_spotted
from commentary_studio.core.sports.jobs import SpotJob, Spotted


class _SpotTask(ModelTask):
    def __init__(self, session: Session, jobs: Jobs, job: SpotJob, take: Callable[[Spotted], None]) -> None:
        super().__init__(session, jobs, job)
        self._take_spotted = take
        self._found: Spotted | None = None

    def _hear(self, event: Event) -> None:
        if isinstance(event, Spotted):
            self._found = event
        super()._hear(event)

    def _finish(self, outcome: str) -> None:
        count = len(self._found.track.utterances) if self._found else 0
        self._jobs.finish(self._job.job_id, f"Found {counted(count, 'action')}." if self._found else "Stopped.")
        if self._found:
            with self._session.messages.reporting():
                self._take_spotted(self._found)


@dataclass(kw_only=True, eq=False)
class SpotCommands(Commands):
    jobs: Jobs
    dialogs: Dialogs
    preferences: Preferences
    review: Callable[[str], None]  # It is given the new track's id.
    offer_marking: Callable[[], None]

    def spot(self, model: str = "") -> None:
        video = self._video
        dialog = SpotDialog(self.dialogs.parent, model)
        if not dialog.ask():
            return
        job = SpotJob(
            video.path or "",
            video.match,
            model=dialog.model.currentData(),
            listens=dialog.listens.isChecked(),
            follows_play=dialog.follows_play.isChecked(),
            sound_stream=video.notes.sound_stream,
            device=self.preferences.generation.device,
        )
        _SpotTask(self.session, self.jobs, job, lambda found: self._take(video.id, found)).start()

    def _take(self, video_id: str, found: Spotted) -> None:
        if video_id not in self._contents:
            return
        is_in_view = self.session.video is not None and self.session.video.id == video_id
        if found.has_board or found.track.utterances:
            self.session.do(take_spotted(self._contents, video_id, found))
            if is_in_view:
                self.review(found.track.id)
        elif is_in_view:
            self.offer_marking()
        else:
            self.session.messages.notify(f"No scoreboard was found in {self._contents.video(video_id).name}.")
