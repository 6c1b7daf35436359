"""`highlights`."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Annotated, Literal

import typer

from commentary_studio.app.cli import match_facts, options
from commentary_studio.app.cli.console import ProgressBar, say, warn
from commentary_studio.app.cli.exporting import (
    CropOption,
    FileType,
    SubtitleColour,
    SubtitleFont,
    SubtitlePosition,
    SubtitleSize,
    batch_suffix,
    is_folder,
    run_batch,
    write_job,
)
from commentary_studio.core.base.errors import StudioError
from commentary_studio.core.base.guard import Guard
from commentary_studio.core.base.timecodes import parse_span, parse_time, short_clock
from commentary_studio.core.domain.actions import actions_track
from commentary_studio.core.domain.choosing import choose, is_same_video, listing, only_track
from commentary_studio.core.domain.commentary import Track, Video, commentary_of
from commentary_studio.core.export.batch import Batch, speakable_tracks, track_for_batch
from commentary_studio.core.export.choices import ProjectChoices
from commentary_studio.core.export.highlights import USUAL_LENGTH_MS, Highlights, Moment, best_moments
from commentary_studio.core.export.job import Exported
from commentary_studio.core.export.planning import plan_export, time_text_for
from commentary_studio.core.export.settings import VIDEO_OUTPUTS, settings_from
from commentary_studio.core.formats import files_of
from commentary_studio.core.formats.timing import with_timing
from commentary_studio.core.jobs.messages import Notice, Report
from commentary_studio.core.media.videos import describe_video
from commentary_studio.core.project.connection import is_project
from commentary_studio.core.project.importing import read_any
from commentary_studio.core.project.quiet import GivenQuiet
from commentary_studio.core.sports.marks import parse_label
from commentary_studio.core.sports.sport import sport_of
from commentary_studio.core.tts.pronunciation import read_pronunciations
from commentary_studio.core.tts.recordings import Recordings


def highlights(
    source: Annotated[
        Path, typer.Argument(metavar="INPUT", help="A project, a file of actions or marks, or a commentary file.")
    ],
    output: Annotated[
        Path, typer.Option("--output", "-o", help=".mp4, .mkv, .mov or .webm. A folder takes a reel of each match.")
    ],
    video: Annotated[str | None, typer.Option(help="The video to cut: a file, or its name in INPUT.")] = None,
    track: Annotated[
        str | None, typer.Option(help="The commentary to use. If a match has none, it is generated.")
    ] = None,
    length: Annotated[
        str, typer.Option(metavar="TIME", help="Choose the best moments that fit in this, as 90 or 1:30.")
    ] = str(USUAL_LENGTH_MS // 1000),
    action: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Take every action of this kind instead. It may be repeated."),
    ] = None,
    ranges: Annotated[
        list[str] | None,
        typer.Option("--range", metavar="START-END", help="Take this part instead. It may be repeated."),
    ] = None,
    opening: Annotated[str | None, typer.Option(help="The first line. An empty one leaves it out.")] = None,
    show_score: Annotated[bool, typer.Option("--show-score", help="Draw the score into the picture.")] = False,
    preset: Annotated[
        Literal["voiced", "subtitled", "short"], typer.Option(help="The preset, as in `speak`.")
    ] = "voiced",
    voice: Annotated[str | None, typer.Option(help="A name from `voices`. By default the track's own.")] = None,
    two_voices: match_facts.TwoVoices = False,
    sport: match_facts.SportName = "",
    teams: match_facts.Teams = "",
    team_sheet: match_facts.TeamSheet = None,
    score: match_facts.OpeningScore = "",
    sets: match_facts.OpeningSets = "",
    best_of: match_facts.BestOf = None,
    period: match_facts.Period = None,
    encoding: options.Encoding = "",
    column: options.Columns = None,
    unit: options.TimeUnit = None,
    sound_stream: options.SoundStream = None,
    crop: CropOption = None,
    subtitle_font: SubtitleFont = None,
    subtitle_size: SubtitleSize = None,
    subtitle_colour: SubtitleColour = None,
    subtitle_position: SubtitlePosition = None,
    file_type: FileType = None,
    fps: options.Fps = None,
    start_timecode: options.StartTimecode = None,
) -> None:
    """Join a match's best moments, or chosen ranges, into one video with their commentary."""
    reading = options.for_reading(encoding, column, unit, fps, start_timecode, video)
    facts = match_facts.MatchFacts(sport, teams, team_sheet, score, sets, best_of, period, reading=reading)
    found = facts.marks_in(source) or [facts.given_to(own) for own in read_any(source, warn, reading)]
    choices, timing, is_batch = ProjectChoices.read(source), reading.timing, is_folder(output, file_type)
    shows_timecode = True if fps or start_timecode else choices.shows_timecode
    look = {"font": subtitle_font, "size": subtitle_size, "colour": subtitle_colour, "position": subtitle_position}
    plan = partial(
        plan_export,
        settings=choices.with_look(settings_from(preset, crop=crop), **look),
        pronunciations=read_pronunciations(source) if is_project(source) else {},
        guard=Guard().reading(source, *facts.files, *files_of(found)),
        quiet=GivenQuiet(sound_stream=sound_stream),
        recordings=Recordings.read(source),
        main=output if is_batch else None,
        shows_timecode=shows_timecode,
    )

    def write(subject: Video, path: Path, report: Report) -> Exported:
        def notice(text: str) -> None:
            report(Notice(text))

        def likeliest(own: Video) -> Track:
            return track_for_batch(own, choices.current_tracks.get(own.id, ""), notice)

        subject = with_timing(subject, timing, notice)
        reel = Highlights(subject, found, time_text_for(subject, shows_timecode))
        if reel.warning:
            notice(reel.warning)
        commentary = _commentary(subject, track, source, reel, likeliest if is_batch else None, two_voices=two_voices)
        commentary = replace(commentary, voice=replace(commentary.voice, name=voice or commentary.voice.name))
        moments = reel.moments(commentary)
        if action or ranges:
            moments = _of_kinds(moments, action or [], subject)
        elif not (moments := best_moments(moments, parse_time(length))):
            raise StudioError(f"{source}: has no goals, points or chances to choose from; give --action or --range")
        spans = [*(own.span for own in moments), *map(parse_span, ranges or ())]
        first_line = reel.opening if opening is None else opening
        job = reel.reel(plan(commentary, path, subject), spans, first_line, shows_score=show_score)
        job.check()
        for moment in moments:
            say(f"{short_clock(moment.time_ms, 0):>8}  {moment.title}")
        return write_job(job, report, fit=False, server="")

    if is_batch:
        every = [] if video else [own for own in found if actions_track(own) or (ranges and own.tracks)]
        subjects = every or [_subject(found, video, source)]
        run_batch(Batch(subjects, output, "highlights", batch_suffix(file_type, VIDEO_OUTPUTS)), write)
        return
    with ProgressBar() as bar:
        exported = write(_subject(found, video, source), output, bar)
    say(f"Wrote {exported.summary}")


def _subject(found: list[Video], name: str | None, source: Path) -> Video:
    """A file about one video is taken at its word. One about many must know this video."""
    file = describe_video(Path(name)) if name and Path(name).is_file() else None
    videos = [own for own in found if own.tracks]
    if len(videos) > 1 and name:
        videos = [own for own in videos if file and is_same_video(own, file)] or choose(videos, name, None)
    elif name and not file:
        videos = choose(videos, name, None)
    if len(videos) != 1:
        raise StudioError(f"{source}: choose one video with --video, from {listing(videos) or 'none'}")
    return replace(videos[0], path=file.path, duration_ms=file.duration_ms) if file else videos[0]


def _commentary(
    video: Video,
    name: str | None,
    source: Path,
    reel: Highlights,
    likeliest: Callable[[Video], Track] | None,
    *,
    two_voices: bool,
) -> Track:
    """`likeliest` chooses among several tracks, which are otherwise an error."""
    made = tuple(own for own in commentary_of(video) if own.kind != "reference")
    if name is None and actions_track(video) and (two_voices or not made):
        return reel.composed_track(two_voices=two_voices)
    if two_voices:
        raise StudioError("--two-voices writes new commentary on a match's actions, so it does not go with a track")
    [video] = choose([video if name else replace(video, tracks=made or video.tracks)], None, name)
    return likeliest(video) if likeliest and speakable_tracks(video) else only_track([video], source)


def _of_kinds(moments: list[Moment], names: list[str], video: Video) -> list[Moment]:
    labels = {parse_label(name, sport_of(video.match)) for name in names}
    if missing := labels - {own.label for own in moments}:
        raise StudioError(f"{video.name}: has no action {min(missing)!r}")
    return [own for own in moments if own.label in labels]
