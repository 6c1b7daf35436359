"""`generate`."""

from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, NamedTuple

import msgspec
import typer

from commentary_studio.app.cli import matches, options
from commentary_studio.app.cli.console import ProgressBar, warn
from commentary_studio.app.cli.results import Results, outputs_for, recipe_of
from commentary_studio.app.cli.team import ProcessGroup
from commentary_studio.core.base.errors import StudioError
from commentary_studio.core.catalogue.models import DEFAULT_SOCCER, DEFAULT_TIMING, DEFAULT_UTTERANCE
from commentary_studio.core.domain.choosing import choose, only_track
from commentary_studio.core.domain.commentary import Match, Notes, Span, Track, Video, parse_notes
from commentary_studio.core.domain.library_edits import find_video
from commentary_studio.core.formats.soccernet_matches import MatchOptions, read_matches
from commentary_studio.core.generation.jobs import GenerateJob, LiveJob
from commentary_studio.core.generation.settings import DEFAULT_WAIT_MS, LONGEST_WAIT_MS, GenerationSettings
from commentary_studio.core.jobs.lines import Collector
from commentary_studio.core.media.videos import describe_video, expand_folders
from commentary_studio.core.project.importing import read_any, tracks_for
from commentary_studio.core.project.project import Project
from commentary_studio.core.runs.models import find_model
from commentary_studio.core.soccer.halves import Half
from commentary_studio.core.soccer.jobs import CaptionJob

_INTERRUPTED = 130


def generate(
    inputs: options.Inputs,
    output: Annotated[
        Path | None,
        typer.Option(
            "--output", "-o", help="A file, or a folder for several inputs. By default one input's SRT is printed."
        ),
    ] = None,
    project: Annotated[
        Path | None, typer.Option(help="Add the tracks to this project, creating it if need be.")
    ] = None,
    format_name: options.FormatName = None,
    timing_model: Annotated[str, typer.Option(help="A catalogue name or a run.")] = DEFAULT_TIMING,
    utterance_model: Annotated[str, typer.Option(help=options.MODEL_HELP)] = DEFAULT_UTTERANCE,
    timing_from: Annotated[
        Path | None, typer.Option(help="Take the spans from this commentary file or project.")
    ] = None,
    track: Annotated[str | None, typer.Option(help="Which track of --timing-from, or of a match's actions.")] = None,
    talkativeness: Annotated[float, typer.Option(help="From 0 (main events only) to 1; 0.5 is a person's pace.")] = 0.5,
    preset: options.PresetOption = "auto",
    topic: Annotated[str, typer.Option(help="What the video is about.")] = "",
    names: options.Names = "",
    avoid: Annotated[str, typer.Option(help="Words not to use in any form, parted by commas.")] = "",
    device: options.Device = "auto",
    seed: options.Seed = 0,
    half: Annotated[int | None, typer.Option(min=1, max=2, help="Only this half of a match.")] = None,
    soccer_model: Annotated[str, typer.Option(help="For matches: a catalogue name or a run.")] = DEFAULT_SOCCER,
    details: Annotated[bool, typer.Option("--details", help="For matches: allow details that may be false.")] = False,
    confidence: matches.Confidence = 0.5,
    video_size: matches.Size = "720p",
    precision: options.PrecisionOption = "auto",
    start: Annotated[
        float, typer.Option(min=0, max=1e7, help="Make the lines from this second on first, then the rest.")
    ] = 0,
    again: Annotated[bool, typer.Option("--again", help="Of several inputs, redo those that are finished.")] = False,
    live: Annotated[
        bool, typer.Option("--live", help="Comment as the file plays, from the frames shown so far.")
    ] = False,
    wait: Annotated[
        float,
        typer.Option(min=0, max=LONGEST_WAIT_MS / 1000, help="Live: seconds to wait after an event or a new scene."),
    ] = DEFAULT_WAIT_MS / 1000,
    silent: Annotated[bool, typer.Option("--silent", help="Live: do not speak the lines.")] = False,
) -> None:
    """Generate timed commentary for videos, or for the actions of SoccerNet matches."""
    settings = GenerationSettings(
        talkativeness=talkativeness,
        preset=preset,
        timing_model=timing_model,
        utterance_model=utterance_model,
        device=device,
        seed=seed,
        precision=precision,
    )
    find_model(timing_model, "timing"), find_model(utterance_model, "utterance")
    wanted = MatchOptions(size=video_size, least_confidence=confidence)
    found = [
        read_matches(path, wanted, warn)
        if path.is_dir()
        else matches.read_actions_file(path)
        if path.suffix == ".json"
        else []
        for path in inputs
    ]
    several = len(inputs) > 1 or inputs[0].is_dir()
    if live and (several or any(found) or timing_from or timing_model != DEFAULT_TIMING):
        raise StudioError("--live takes one video file, and chooses its own times")
    if any(found) or half:
        if not all(found):
            raise StudioError(f"{inputs[found.index([])]}: is not a SoccerNet match; give matches and videos apart")
        caption = CaptionJob(
            Half(Match(), ()), find_model(soccer_model, "soccer").name, talkativeness, details, device, seed
        )
        videos = [video for each in found for video in each]
        matches.generate_halves(videos, half, caption, track, output, project, format_name, again=again)
        return
    paths, notes = expand_folders(inputs), parse_notes(topic, names, avoid)
    outputs = outputs_for(paths, output, format_name, several=several, has_project=bool(project))
    timing = (timing_from, choose(read_any(timing_from, warn), None, track)) if timing_from else None
    like = (
        LiveJob("", settings, notes, round(wait * 1000))
        if live
        else GenerateJob("", settings, notes, start_ms=round(start * 1000))
    )
    with ProcessGroup(device) as team, ExitStack() as resources:
        store = resources.enter_context(Project(project, create=True)) if project and team.leads else None
        run = _Run(like, timing, Results(store, format_name), outputs, several and not again, not silent, team.leads)
        team.share_out(paths, run.plan, run.work, run.keep)


class _Task(NamedTuple):
    video: Video
    job: GenerateJob | LiveJob
    output: Path | None
    recipe: str


@dataclass(frozen=True)
class _Run:
    like: GenerateJob | LiveJob  # Holds the settings and the given notes.
    timing: tuple[Path, list[Video]] | None
    results: Results
    outputs: dict[Path, Path | None]
    resumes: bool
    aloud: bool
    leads: bool

    def plan(self, path: Path) -> _Task | None:
        video, settings = self._with_notes(describe_video(path)), self.like.settings
        job = msgspec.structs.replace(self.like, video_path=str(path), notes=video.notes)
        if isinstance(job, LiveJob):
            return _Task(video, job, self.outputs[path], "")
        job = msgspec.structs.replace(job, spans=self._spans(video))
        rows = find_model(settings.timing_model, "timing"), find_model(settings.utterance_model, "utterance")
        parts = video.fingerprint, settings, video.notes, job.spans, job.start_ms, self.results.format_name
        recipe = recipe_of(*parts, [row.revision for row in rows])
        is_finished = self.resumes and self.results.has(video, recipe, self.outputs[path])
        return None if is_finished else _Task(video, job, self.outputs[path], recipe)

    def work(self, task: _Task, prefix: str) -> Track:
        bar = ProgressBar(prefix, quiet_in_logs=isinstance(task.job, LiveJob))
        made = Collector(bar)
        try:
            with bar:
                # Torch is slow to load: bad input fails first.
                from commentary_studio.app.cli.live import play_live
                from commentary_studio.models.pipeline.generation import generate_lines

                if isinstance(task.job, LiveJob):
                    play_live(task.job, made, aloud=self.aloud)
                else:
                    generate_lines(task.job, made)
        except KeyboardInterrupt:
            if made.lines and self.leads:
                self.results.keep(task.video, made.track, task.output and _beside(task.output))
            raise typer.Exit(_INTERRUPTED) from None
        return made.track

    def keep(self, task: _Task, track: Track) -> None:
        self.results.keep(task.video, track, task.output, task.recipe)

    def _with_notes(self, video: Video) -> Video:
        known = self.results.project and find_video(self.results.project.contents, video)
        stored, given = known.notes if known else Notes(), self.like.notes
        notes = Notes(
            topic=given.topic or stored.topic, names=given.names or stored.names, avoid=given.avoid or stored.avoid
        )
        return replace(video, notes=notes)

    def _spans(self, video: Video) -> tuple[Span, ...] | None:
        if self.timing is None:
            return None
        source, found = self.timing
        track = only_track([replace(video, tracks=tracks_for(video, found, source))], source)
        if not track.utterances:
            raise StudioError(f"{source}: has no spans")
        return tuple((line.start_ms, line.end_ms) for line in track.utterances)


def _beside(output: Path) -> Path:
    """Half a result never replaces a whole one."""
    return output.with_suffix(f".partial{output.suffix}") if output.exists() else output
