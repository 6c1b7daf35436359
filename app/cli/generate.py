"""`generate`."""

import math
import sys
from dataclasses import replace
from getpass import getpass
from pathlib import Path
from typing import Annotated, Literal

import typer

from commentary_studio.app.cli import match_facts, options
from commentary_studio.app.cli.console import warn
from commentary_studio.app.cli.generate_matches import NO_HALF, generate_matches, halves_in, matches_and_files_in
from commentary_studio.app.cli.generate_source import generate_from_source
from commentary_studio.app.cli.generate_videos import are_several, generate_videos, timing_of
from commentary_studio.app.cli.model_choice import check_before_starting
from commentary_studio.app.cli.results import Destination
from commentary_studio.core.base.errors import StudioError
from commentary_studio.core.base.guard import (
    Guard,
)
from commentary_studio.core.catalogue.models import AUTOMATIC, DEFAULT_TIMING
from commentary_studio.core.domain.commentary import Video, parse_notes
from commentary_studio.core.domain.languages import is_english
from commentary_studio.core.domain.quiet import Dialogue
from commentary_studio.core.formats.soccernet_matches import MatchOptions
from commentary_studio.core.generation.jobs import GenerateJob
from commentary_studio.core.generation.playbooks import playbook_file
from commentary_studio.core.generation.settings import (
    DEFAULT_STYLE,
    DEFAULT_WAIT_MS,
    LONGEST_WAIT_MS,
    GenerationSettings,
)
from commentary_studio.core.generation.styles import style_file
from commentary_studio.core.generation.writers import AUTOMATIC_WRITER, DIRECT, WRITERS
from commentary_studio.core.live.jobs import CaptureJob, LiveJob
from commentary_studio.core.live.recording import usual_path
from commentary_studio.core.live.sources import Source, source_named, stream_at
from commentary_studio.core.project.connection import is_project
from commentary_studio.core.project.quiet import GivenQuiet
from commentary_studio.core.runs.models import find_model
from commentary_studio.core.sports.jobs import COMPOSED, CaptionJob, SpotJob

_QUIET_OPTIONS = "--dialogue avoid, --quiet-from and --keep-quiet"


def generate(
    given: Annotated[
        list[str],  # A Path would lose a slash of an address.
        typer.Argument(
            metavar="INPUT...",
            help="Videos, folders of them, a project, or a match's actions or marks. "
            "With --live, also camera:N, screen[:N], a URL, or - to read a URL from stdin.",
        ),
    ],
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
    timing_model: Annotated[
        str, typer.Option(help="The model or training run that decides when to speak.")
    ] = DEFAULT_TIMING,
    utterance_model: options.UtteranceModel = AUTOMATIC,
    timing_from: Annotated[
        Path | None, typer.Option(help="Write a line at each line's time in this commentary file or project.")
    ] = None,
    track: Annotated[str | None, typer.Option(help="Which track of --timing-from, or of a match's actions.")] = None,
    talkativeness: Annotated[float, typer.Option(help="How much is said, from 0 for only the main events to 1.")] = 0.5,
    preset: options.PresetOption = "auto",
    topic: Annotated[str, typer.Option(help="What the video is about.")] = "",
    names: options.Names = "",
    avoid: Annotated[str, typer.Option(help="Words not to use in any form, separated by commas.")] = "",
    device: options.Device = "auto",
    seed: options.Seed = 0,
    half: Annotated[int | None, typer.Option(min=1, max=2, help="Only this half of a match.")] = None,
    soccer_model: Annotated[
        str,
        typer.Option(help="For matches: auto composes the lines. Name soccer or a run to have a captioner write them."),
    ] = COMPOSED,
    details: Annotated[bool, typer.Option("--details", help="For matches: allow details that may be false.")] = False,
    confidence: options.LeastConfidence = 0.5,
    video_size: options.MatchVideoSize = "720p",
    precision: options.PrecisionOption = "auto",
    start: Annotated[
        float, typer.Option(min=0, max=1e7, help="Make the lines from this second on first, then the rest.")
    ] = 0,
    again: Annotated[
        bool, typer.Option("--again", help="Also redo the inputs that an earlier command finished.")
    ] = False,
    live: Annotated[bool, typer.Option("--live", help="Comment as it happens, from the frames shown so far.")] = False,
    wait: Annotated[
        float,
        typer.Option(min=0, max=LONGEST_WAIT_MS / 1000, help="Live: seconds to wait after an event or a new scene."),
    ] = DEFAULT_WAIT_MS / 1000,
    silent: Annotated[bool, typer.Option("--silent", help="Live: do not speak the lines.")] = False,
    record_to: Annotated[
        Path | None, typer.Option(help="Live: record the source to this new .mkv file, and not to the Videos folder.")
    ] = None,
    duration: Annotated[
        float | None, typer.Option(min=0.1, max=1e7, help="Live: stop recording the source after so many seconds.")
    ] = None,
    server: options.Server = "",
    style: Annotated[str, typer.Option(help="A name that `styles` lists, or a file of your own.")] = DEFAULT_STYLE,
    language: Annotated[
        str, typer.Option(help="The lines' language, such as de or pt-BR. The built-in writer has only English.")
    ] = "en",
    writer: Annotated[
        str,
        typer.Option(
            help=f"Who writes the lines: {' or '.join(WRITERS)}. auto is direct if the model passes a short trial."
        ),
    ] = AUTOMATIC_WRITER,
    playbook: Annotated[
        str, typer.Option(help="What the video is of: a name that `playbooks` lists, or a file of your own.")
    ] = "",
    dialogue: Annotated[Dialogue, typer.Option(help=options.DIALOGUE_HELP)] = "auto",
    quiet_from: options.QuietFrom = None,
    keep_quiet: options.KeepQuiet = "",
    sound_stream: options.SoundStream = None,
    soccer: Annotated[bool, typer.Option("--soccer", help="Find a broadcast's actions, and comment on them.")] = False,
    spotter: Annotated[str, typer.Option(help="With --soccer: a finished `train spotter` run.")] = "",
    teams: match_facts.Teams = "",
    team_sheet: match_facts.TeamSheet = None,
    score: match_facts.OpeningScore = "",
    sport: match_facts.SportName = "",
    sets: match_facts.OpeningSets = "",
    best_of: match_facts.BestOf = None,
    period: match_facts.Period = None,
    kits: match_facts.Kits = "",
    home_attacks: Annotated[
        Literal["left", "right"] | None, typer.Option(help="The goal that the home side attacks as a broadcast begins.")
    ] = None,
    two_voices: match_facts.TwoVoices = False,
    encoding: options.Encoding = "",
    column: options.Columns = None,
    unit: options.TimeUnit = None,
    fps: options.Fps = None,
    start_timecode: options.StartTimecode = None,
) -> None:
    """Generate timed commentary for videos, or for the actions of matches."""
    reading = options.for_reading(encoding, column, unit, fps, start_timecode)
    settings = GenerationSettings(
        talkativeness=talkativeness,
        preset=preset,
        timing_model=timing_model,
        utterance_model=utterance_model,
        device=device,
        seed=seed,
        precision=precision,
        server=server,
        style=style,
        language=language,
        dialogue=dialogue,
        writer=writer,
        playbook=playbook,
        encoding=encoding,
    )
    check_before_starting(settings)
    facts = match_facts.MatchFacts(
        sport, teams, team_sheet, score, sets, best_of, period, kits, home_attacks or "", reading
    )
    guard = Guard().reading(timing_from, quiet_from, *facts.files, style_file(style), playbook_file(playbook), project)
    guard = guard.reading(timing_model, utterance_model, soccer_model, spotter)  # Each may be a folder.
    destination = Destination(output=output, project=project, format_name=format_name, redo_finished=again, guard=guard)
    if output and project and output.resolve() == project.resolve():
        raise StudioError(f"{output}: cannot be both the project and the output; choose another name")
    notes = parse_notes(topic, names, avoid)
    timing = timing_of(list(map(Path, given)), project, reading.timing) if quiet_from else reading.timing
    quiet = GivenQuiet.read(quiet_from, warn, keep_quiet, sound_stream, reading.timed_by(timing))
    must_listen = dialogue == "avoid" or quiet != GivenQuiet(sound_stream=sound_stream)
    if must_listen and (live or timing_from):
        raise StudioError(f"{_QUIET_OPTIONS} do not go with --live or --timing-from, which set the times themselves")
    if source := _source_among(given, live=live):
        if len(given) > 1 or half or timing_from or timing_model != DEFAULT_TIMING:
            raise StudioError("--live takes one source, and chooses its own times")
        recording = str(record_to or usual_path(source))
        wait_ms = round(wait * 1000)
        job = CaptureJob(source, recording, settings, notes, wait_ms, _limit_ms(duration), sound_stream=sound_stream)
        generate_from_source(job, destination, aloud=not silent)
        return
    if record_to or duration:
        raise StudioError("--record-to and --duration are for --live with a camera, a screen or a stream")

    inputs = [Path(text) for text in given]
    destination = destination.reading(*inputs)
    all_halves: list[Video] = []
    if len(inputs) == 1 and is_project(inputs[0]):
        destination = replace(destination, project=project or inputs[0])
        is_from_picture = bool(live or playbook or timing_from)
        all_halves, files = matches_and_files_in(inputs[0], track, from_picture=is_from_picture, spots=soccer)
        timing_from = timing_from or (inputs[0] if track and not all_halves else None)
        inputs = files
        all_halves = [facts.given_to(own) for own in all_halves]
    else:
        match_options = MatchOptions(size=video_size, least_confidence=confidence)
        found = [facts.marks_in(path) or halves_in(path, match_options, facts, spots=soccer) for path in inputs]
        if any(found) or half:
            all_halves, inputs = _only_matches(inputs, found), []
    has_matches = bool(all_halves)
    if (spotter and not soccer) or ((facts != match_facts.MatchFacts() or two_voices or half) and not has_matches):
        raise StudioError(
            "--sport, --teams, --team-sheet, --score, --two-voices, --spotter and the like are for matches; "
            "give a table of marks with --sport, or add --soccer for a broadcast"
        )
    if live and (has_matches or are_several(inputs) or timing_from or timing_model != DEFAULT_TIMING):
        raise StudioError("--live takes one video file, and chooses its own times")

    if has_matches and playbook:
        raise StudioError("--playbook is for videos; a match's lines follow its actions")
    if has_matches and not is_english(language):
        warn("A match is told in English, whatever --language says.")
    if has_matches and not inputs and (dialogue == "avoid" or quiet_from or keep_quiet):
        raise StudioError(f"{_QUIET_OPTIONS} are for videos; a match's lines follow its actions")
    if has_matches:
        model = COMPOSED if soccer_model == COMPOSED else find_model(soccer_model, "soccer").name
        spotting = SpotJob(
            "",
            model=spotter and find_model(spotter, "spotter").name,
            least_confidence=confidence,
            sound_stream=sound_stream,
            device=device,
        )
        caption = CaptionJob(
            NO_HALF,
            model,
            talkativeness=talkativeness,
            details=details,
            device=device,
            seed=seed,
            two_voices=two_voices,
            notes=notes,
            settings=settings if (server or writer == DIRECT) and model == COMPOSED and not details else None,
        )
        generate_matches(
            all_halves, caption, destination, only_half=half, actions_name=track, spotting=spotting if soccer else None
        )
    if not inputs:
        return

    template: GenerateJob | LiveJob
    if live:
        template = LiveJob("", settings, notes, wait_ms=round(wait * 1000))
    else:
        template = GenerateJob("", settings, notes, start_ms=round(start * 1000))
    generate_videos(
        inputs,
        template,
        destination,
        timing_from=timing_from,
        timing_track=track,
        reading=reading,
        quiet=quiet,
        aloud=not silent,
    )


def _source_among(given: list[str], *, live: bool) -> Source | None:
    if given == ["-"] and live:  # Other users of the computer can read a command's arguments.
        return stream_at(getpass("The stream's address: ") if sys.stdin.isatty() else sys.stdin.readline())
    source = next(filter(None, map(source_named, given)), None)
    if source and not live:
        raise StudioError(f"{source.title} is not a file. Add --live to comment on it.")
    return source


def _limit_ms(seconds: float | None) -> int | None:
    if seconds is not None and math.isnan(seconds):
        raise StudioError("--duration must be a number of seconds")
    return None if seconds is None else round(seconds * 1000)


def _only_matches(inputs: list[Path], halves_by_input: list[list[Video]]) -> list[Video]:
    all_halves = []
    for path, halves in zip(inputs, halves_by_input, strict=True):
        if not halves:
            raise StudioError(f"{path}: is not a match; give matches and videos apart")
        all_halves += halves
    return all_halves
