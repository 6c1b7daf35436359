"""`train`."""

import os
import time
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Annotated

import typer

from commentary_studio.app.cli import options
from commentary_studio.app.cli.console import ProgressBar, say, warn
from commentary_studio.app.cli.team import ProcessGroup
from commentary_studio.core.base.errors import StudioError
from commentary_studio.core.base.log import explain
from commentary_studio.core.domain.commentary import Split, Video
from commentary_studio.core.domain.library_edits import set_splits
from commentary_studio.core.jobs.messages import Cancelled, Event, Progress
from commentary_studio.core.jobs.time_left import TimeLeft
from commentary_studio.core.project.connection import is_project
from commentary_studio.core.project.importing import read_any
from commentary_studio.core.project.project import Project
from commentary_studio.core.runs import data as training_data
from commentary_studio.core.runs.config import Kind, make_config, read_settings
from commentary_studio.core.runs.run import Run, folder_named, its_turn
from commentary_studio.core.runs.soccer_data import samples_from_table, samples_from_videos

_INTERRUPTED = 130
_STATUS_SECONDS = 0.5


def train(
    kind: Annotated[Kind | None, typer.Argument(metavar="KIND", help="timing, utterance, adapter or soccer.")] = None,
    data: Annotated[
        Path | None, typer.Option(help="A project, a table, ActivityNet Captions JSON or a SoccerNet tree.")
    ] = None,
    valid: Annotated[Path | None, typer.Option(help="Likewise. By default some of the videos are held out.")] = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="The run's folder. By default the window lists it.")
    ] = None,
    preset: Annotated[str | None, typer.Option(help="The docs list each kind's.")] = None,
    config: Annotated[Path | None, typer.Option(help="TOML or JSON, with settings to change.")] = None,
    init: Annotated[Path | None, typer.Option(help="Start from this run's weights.")] = None,
    resume: Annotated[Path | None, typer.Option(help="Go on with this run, from its last checkpoint.")] = None,
    videos: Annotated[
        Path | None, typer.Option(help="A folder of videos or .npy features, named by their ids.")
    ] = None,
    feature_fps: options.FeatureFps = None,
    soccernet: options.SoccerNet = None,
    track: Annotated[list[str] | None, typer.Option(help="Only tracks of this name; repeat it for more.")] = None,
    annotator: Annotated[list[str] | None, typer.Option(help="Only this annotator's tracks.")] = None,
    rounds: Annotated[list[int] | None, typer.Option("--round", help="Only tracks of this round.")] = None,
    unreviewed: Annotated[
        bool, typer.Option("--unreviewed", help="Also machine text that nobody has checked.")
    ] = False,
    queue: Annotated[bool, typer.Option("--queue", help="Wait for other queued runs first.")] = False,
    device: options.Device = "auto",
    seed: Annotated[int | None, typer.Option(help="The same seed gives the same weights.")] = None,
) -> None:
    """Train a model. Ctrl+C stops it, and --resume goes on."""

    def find_or_create() -> Path:
        if resume:
            if kind or data or valid or output or preset or config or init or seed is not None:
                raise StudioError(
                    "--resume takes a run as it is; to change anything, start a new run from it with --init"
                )
            return resume
        if kind is None or data is None:
            raise StudioError("give a KIND and --data, or --resume a run")
        given = {name: value for name, value in (("seed", seed), ("feature_fps", feature_fps)) if value is not None}
        inherited = Run(init).card().config.as_dict() if init and not preset else {}
        settings = make_config(kind, preset, inherited, read_settings(config) if config else {}, given)
        selection = training_data.Selection(
            tracks=tuple(track or ()),
            annotators=tuple(annotator or ()),
            rounds=tuple(rounds or ()),
            unreviewed=unreviewed,
        )
        return Run.create(
            output or folder_named(kind),
            settings,
            _dataset(kind, data, valid, soccernet if kind == "soccer" else videos, selection),
            device,
            init,
        ).folder

    with ProcessGroup(Run(resume).plan.device if resume else device) as team:
        run = Run(team.from_leader(find_or_create))
        if team.from_leader(lambda: run.status().state == "finished"):
            say(f"{run.folder}: it has finished already: {run.card().describe()}")
        elif team.leads:
            say(f"{run.folder}: {run.plan.data}")
            _carry_out(run, queue)
        else:
            from commentary_studio.models.training.runner import train as fit

            with suppress(Cancelled):
                fit(run, lambda event: None)


def _dataset(
    kind: Kind, data: Path, valid: Path | None, folder: Path | None, selection: training_data.Selection
) -> training_data.Dataset:
    def read(
        path: Path, chosen: training_data.Selection
    ) -> tuple[list[Video], list[tuple[Video, training_data.Sample]]]:
        if kind == "soccer" and path.suffix.lower() in (".csv", ".tsv"):
            return [], samples_from_table(path, folder, warn)
        if kind == "soccer":
            return (videos := read_any(path, warn)), samples_from_videos(videos, chosen)
        videos = training_data.read_videos(path, folder, warn)
        return videos, training_data.with_files(training_data.chosen_lines(videos, chosen), warn)

    everything, found = read(data, selection)
    if valid:
        return training_data.split_up(found, {}, [sample for _, sample in read(valid, training_data.Selection())[1]])
    splits = training_data.new_splits([video for video, _ in found], everything)
    dataset = training_data.split_up(found, splits)
    if splits and data.is_file() and is_project(data):
        _store(data, splits)
    return dataset


def _store(path: Path, splits: dict[str, Split]) -> None:
    try:
        with Project(path) as project:
            project.apply(set_splits(project.contents, splits))
    except StudioError as error:
        warn(f"The videos' splits are kept in the run, but not in the project. {error}")


def _carry_out(run: Run, queue: bool) -> None:
    with ExitStack() as resources:
        resources.enter_context(run.held(keep_stop=queue))
        try:
            if queue:
                resources.enter_context(its_turn(run))
                with suppress(AttributeError):
                    os.nice(10)  # The window comes first.
            report = _Reporter(run, resources.enter_context(ProgressBar()))
            report(Progress("load", "Starting"))
            from commentary_studio.models.training.runner import train as fit

            fit(run, report)
        except (Cancelled, KeyboardInterrupt) as error:
            run.set_status("stopped", "It can be resumed.")
            say(f"Stopped. Go on with: commentary-studio train --resume {run.folder}")
            raise typer.Exit(_INTERRUPTED * isinstance(error, KeyboardInterrupt)) from None
        except Exception as error:
            run.set_status("failed", explain(error))
            raise
        run.set_status("finished", run.card().describe(), 1)
    say(f"Finished: {run.card().describe()}")


class _Reporter:
    def __init__(self, run: Run, bar: ProgressBar) -> None:
        self._run, self._bar, self._time_left = run, bar, TimeLeft()
        self._written_at = self._done = 0.0

    def __call__(self, event: Event, /) -> None:
        if self._run.is_asked_to_stop:
            raise Cancelled
        is_aside = isinstance(event, Progress) and event.stage == "score"
        if not is_aside:
            self._bar(event)
        if isinstance(event, Progress):
            if not is_aside:
                self._time_left.update(event)
                self._done = event.done / (event.total or 1)
            if time.monotonic() - self._written_at > _STATUS_SECONDS:
                self._written_at = time.monotonic()
                self._run.set_status(
                    "running", ", ".join(filter(None, (event.label, self._time_left.describe()))), self._done
                )
