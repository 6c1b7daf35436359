"""`train`."""

from pathlib import Path
from typing import Annotated

import typer

from commentary_studio.app.cli import options
from commentary_studio.app.cli.console import warn
from commentary_studio.app.cli.process_group import ProcessGroup
from commentary_studio.app.cli.training_run import carry_out
from commentary_studio.core.base.errors import StudioError
from commentary_studio.core.runs.config import AnyConfig, Kind, make_config, read_settings
from commentary_studio.core.runs.data import Selection
from commentary_studio.core.runs.datasets import read_dataset
from commentary_studio.core.runs.run import Run, folder_named
from commentary_studio.core.runs.setting_help import settings_file


def train(
    kind: Annotated[
        Kind | None, typer.Argument(metavar="KIND", help="timing, utterance, adapter, soccer or spotter.")
    ] = None,
    data: Annotated[
        Path | None, typer.Option(help="A project, a table, ActivityNet Captions JSON or a SoccerNet tree.")
    ] = None,
    valid: Annotated[
        Path | None,
        typer.Option(
            help="The lines to validate on, less any test videos among them. By default some of --data is held out."
        ),
    ] = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="The run's folder. By default the window lists it.")
    ] = None,
    preset: Annotated[
        str | None, typer.Option(help="The settings to start from. --show-settings lists each kind's presets.")
    ] = None,
    config: Annotated[Path | None, typer.Option(help="TOML or JSON, with settings to change.")] = None,
    show_settings: Annotated[
        bool,
        typer.Option("--show-settings", help="Only print the settings with their meanings, as a file for --config."),
    ] = False,
    init: Annotated[Path | None, typer.Option(help="Start from this run's weights and settings.")] = None,
    resume: Annotated[Path | None, typer.Option(help="Go on with this run, from its last checkpoint.")] = None,
    videos: Annotated[
        Path | None, typer.Option(help="A folder of videos or .npy features, named by their ids.")
    ] = None,
    feature_fps: options.FeatureFps = None,
    soccernet: options.SoccerNet = None,
    track: Annotated[
        list[str] | None, typer.Option(help="Only tracks of this name, even references; repeat it for more.")
    ] = None,
    annotator: Annotated[list[str] | None, typer.Option(help="Only this annotator's tracks.")] = None,
    rounds: Annotated[list[int] | None, typer.Option("--round", help="Only tracks of this round.")] = None,
    unreviewed: Annotated[
        bool, typer.Option("--unreviewed", help="Also machine text that nobody has checked.")
    ] = False,
    include_failed: Annotated[
        bool, typer.Option("--include-failed", help="Also takes that fail the paper's filters.")
    ] = False,
    queue: Annotated[bool, typer.Option("--queue", help="Wait for other queued runs first.")] = False,
    device: options.Device = "auto",
    seed: Annotated[int | None, typer.Option(help="The same seed gives the same weights.")] = None,
    encoding: options.Encoding = "",
    column: options.Columns = None,
    unit: options.TimeUnit = None,
    fps: options.Fps = None,
    start_timecode: options.StartTimecode = None,
) -> None:
    """Train a model. Ctrl+C stops it, and --resume goes on."""
    reading = options.for_reading(encoding, column, unit, fps, start_timecode)
    selection = Selection(
        tracks=tuple(track or ()),
        annotators=tuple(annotator or ()),
        rounds=tuple(rounds or ()),
        unreviewed=unreviewed,
        include_failed=include_failed,
    )

    def find_run() -> Path:
        assert resume
        if kind or data or valid or output or preset or config or init or seed is not None:
            raise StudioError("--resume takes a run as it is; to change anything, start a new run from it with --init")
        return resume

    def chosen_settings(kind: Kind) -> AnyConfig:
        inherited = Run(init).card().config.as_dict() if init and not preset else {}
        from_file = read_settings(config, encoding) if config else {}
        return make_config(kind, preset, inherited, from_file, _given(seed=seed, feature_fps=feature_fps))

    def create_run() -> Path:
        if kind is None or data is None:
            raise StudioError("give a KIND and --data, or --resume a run")
        settings = chosen_settings(kind)
        folder = output or folder_named(kind)
        dataset = read_dataset(
            settings, data, valid, soccernet if kind == "soccer" else videos, selection, warn, init, reading
        )
        return Run.create(folder, settings, dataset, device, init).folder

    if show_settings:
        if not (settings := Run(resume).plan.config if resume else chosen_settings(kind) if kind else None):
            raise StudioError("give the KIND whose settings to show")
        print(settings_file(settings))
        return
    with ProcessGroup(Run(resume).plan.device if resume else device) as group:
        run = Run(group.from_leader(find_run if resume else create_run))
        carry_out(run, group, queue=queue)


def _given(**settings: float | None) -> dict[str, float]:
    return {name: value for name, value in settings.items() if value is not None}
