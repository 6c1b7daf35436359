"""Launching and managing training runs. Each is a process of its own, known only by its folder."""

from dataclasses import replace
from typing import TYPE_CHECKING

from PySide6.QtCore import QTimer

from commentary_studio.app.features.train.dialogs import NewRunDialog
from commentary_studio.app.services import dialogs
from commentary_studio.app.services.commands import Commands
from commentary_studio.core.base.errors import StudioError
from commentary_studio.core.domain.actions import actions_track
from commentary_studio.core.domain.commentary import Split
from commentary_studio.core.domain.library_edits import set_splits
from commentary_studio.core.runs.run import Run, State, folder_named

if TYPE_CHECKING:
    from commentary_studio.app.shell.window import MainWindow

_SPLITS: dict[str, Split | None] = {
    "Decided at the next run": None,
    "Train": "train",
    "Validation": "valid",
    "Test: never trained on": "test",
}


class TrainingCommands(Commands):
    def __init__(self, window: "MainWindow") -> None:
        super().__init__(window)
        self._watched: list[Run] = []
        self._timer = QTimer(window, interval=2000)
        self._timer.timeout.connect(self._tell_of_ended)

    def chosen(self, *states: State) -> list[Run]:
        """The runs selected in the panel that are in one of `states`."""
        panel = self._window.runs.built
        return [run for run in panel.chosen if panel.states[run.name].state in states] if panel else []

    @property
    def usable(self) -> list[Run]:
        return [run for run in self.chosen("finished", "stopped", "failed", "running") if run.has_model]

    def new_run(self) -> None:
        dialog = NewRunDialog(self._window, self._contents.videos, self._session.project.path.stem)
        if dialog.ask() and (order := dialog.order):
            self._session.do(set_splits(self._contents, order.splits))
            device = self._window.preferences.generation.device
            self._launch(Run.create(folder_named(dialog.name.text()), order.config, order.dataset, device, order.init))

    def stop(self) -> None:
        for run in self.chosen("queued", "running"):
            run.ask_to_stop()
        self._window.status.say("Stopping, once a checkpoint is saved.")

    def resume(self) -> None:
        for run in self.chosen("stopped", "failed"):
            self._launch(run)

    def delete(self) -> None:
        runs = self.chosen("finished", "stopped", "failed")
        question = (
            f"Delete {', '.join(f'“{run.name}”' for run in runs)} and the trained weights? This cannot be undone."
        )
        if dialogs.confirm(self._window, "Delete runs", question, "Delete"):
            for run in runs:
                run.delete()
            self._window.runs.show().refresh()

    def use(self) -> None:
        self._window.show_script()
        if soccer := [run for run in self.usable if run.card().config.kind == "soccer"]:
            if not actions_track(self._video):
                raise StudioError("A soccer model needs a video with actions.")
            self._window.soccer.generate(str(soccer[0].folder))
            return
        settings = self._window.preferences.generation
        for run in self.usable:
            is_timing = run.card().config.kind == "timing"
            settings = (
                replace(settings, timing_model=str(run.folder))
                if is_timing
                else replace(settings, utterance_model=str(run.folder))
            )
        self._window.generating.generate(settings)

    def choose_split(self) -> None:
        video = self._video
        current = list(_SPLITS.values()).index(video.split)
        index = dialogs.one_of(self._window, "Split", "When training, this video is for", list(_SPLITS), current)
        if index is not None:
            self._session.do(set_splits(self._contents, {video.id: list(_SPLITS.values())[index]}))

    def _launch(self, run: Run) -> None:
        run.launch()
        self._watched.append(run)
        self._timer.start()
        self._window.runs.show().refresh(run)
        self._window.status.say("The run goes on even if you close the window.")

    def _tell_of_ended(self) -> None:
        for run in list(self._watched):
            if not (status := run.status()).is_live:
                self._watched.remove(run)
                tell = self._session.notify if status.state == "failed" else self._window.status.say
                tell(f"The run “{run.name}” has {status.state}. {status.message}")
        if not self._watched:
            self._timer.stop()
