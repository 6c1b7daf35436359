"""`speak`."""

import os
import sys
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer

from commentary_studio.app.cli import options
from commentary_studio.app.cli.console import ProgressBar, say, warn
from commentary_studio.app.cli.fitting import with_fitted_lines
from commentary_studio.app.cli.quiet import GivenQuiet
from commentary_studio.core.base.errors import StudioError
from commentary_studio.core.base.guard import (
    Guard,
)
from commentary_studio.core.base.timecodes import parse_span, parse_time
from commentary_studio.core.base.wording import counted
from commentary_studio.core.domain.choosing import choose, only_track
from commentary_studio.core.domain.commentary import Track
from commentary_studio.core.domain.languages import language_code
from commentary_studio.core.domain.line_edits import shifted
from commentary_studio.core.domain.origin import Origin, with_origin
from commentary_studio.core.domain.quiet import Dialogue
from commentary_studio.core.export.job import Export, Painter
from commentary_studio.core.export.settings import PRESETS, VIDEO_OUTPUTS, ExportSettings, PresetName, SoundChoice
from commentary_studio.core.export.writing import write_export
from commentary_studio.core.formats import files_of
from commentary_studio.core.project.connection import is_project
from commentary_studio.core.project.importing import for_video, read_any
from commentary_studio.core.project.project import Project
from commentary_studio.core.tts.pronunciation import SETTING, read_pronunciations
from commentary_studio.core.tts.speaker import Speaker


def speak(
    commentary: Annotated[Path, typer.Argument(help="A commentary file or a project.")],
    output: Annotated[
        Path,
        typer.Option("--output", "-o", help=".wav, .flac, .srt or .vtt; with a video, also .mp4, .mkv, .mov or .webm."),
    ],
    video: Annotated[str | None, typer.Option(help="The video to mix with: a file, or its name in COMMENTARY.")] = None,
    track: options.TrackName = None,
    voice: Annotated[str | None, typer.Option(help="A name from `voices`. By default the track's own.")] = None,
    rate: Annotated[float | None, typer.Option(min=0.5, max=2, help="The voice's speed, as a factor.")] = None,
    volume: Annotated[float | None, typer.Option(min=0, max=2, help="The voice's level, as a factor.")] = None,
    pronunciations: Annotated[Path | None, typer.Option(help="A file of `written = spoken` lines.")] = None,
    language: Annotated[str | None, typer.Option(help="The lines' language, if their file does not store it.")] = None,
    speaker_voice: Annotated[
        list[str] | None, typer.Option(metavar="SPEAKER=VOICE", help="Another voice for a speaker. It may be repeated.")
    ] = None,
    preset: Annotated[PresetName | None, typer.Option(help="Start from these settings. Options change them.")] = None,
    sound: Annotated[
        SoundChoice | None,
        typer.Option(help="second-track keeps the video's sound untouched beside the mix; original has no speech."),
    ] = None,
    duck: Annotated[float | None, typer.Option(help="The dB that the video's sound drops by under speech: 12.")] = None,
    video_level: Annotated[float | None, typer.Option(help="Raise or lower the video's sound by so many dB.")] = None,
    loudness: Annotated[float | None, typer.Option(help="Bring the mix to this loudness in LUFS, such as -16.")] = None,
    burn_in: Annotated[bool, typer.Option("--burn-in", help="Draw the subtitles into the picture.")] = False,
    soft_subtitles: Annotated[bool | None, typer.Option(help="Add a subtitle track, as it does by default.")] = None,
    subtitle_profile: options.SubtitleProfile = None,
    vertical: Annotated[bool, typer.Option("--vertical", help="Make the picture 9:16, for a phone.")] = False,
    pause_video: Annotated[
        bool, typer.Option("--pause-video", help="Hold the picture for a line that cannot fit.")
    ] = False,
    fit: Annotated[bool, typer.Option("--fit", help="First move or shorten the lines that do not fit.")] = False,
    span: Annotated[
        str | None, typer.Option("--range", metavar="START-END", help="Only this part, as 1:05-1:30.")
    ] = None,
    dialogue: Annotated[
        Dialogue | None, typer.Option(help=f"{options.DIALOGUE_HELP} By default, as generated.")
    ] = None,
    quiet_from: options.QuietFrom = None,
    keep_quiet: options.KeepQuiet = "",
    sound_stream: options.SoundStream = None,
    offset: Annotated[
        str | None, typer.Option(metavar="TIME", help="The time in COMMENTARY of the video's start, such as 01:00:00.")
    ] = None,
    server: Annotated[str, typer.Option(metavar="URL", help="With --fit: the server that wrote the track.")] = "",
    encoding: options.Encoding = "",
) -> None:
    """Speak commentary to an audio file, or make a finished video with its speech and subtitles."""
    changes = _given(
        sound=sound,
        duck_db=duck,
        video_level_db=video_level,
        loudness=loudness,
        burn_in=burn_in or None,
        soft_subtitles=soft_subtitles,
        subtitle_profile=subtitle_profile,
        vertical=vertical or None,
        pause_video=pause_video or None,
    )
    settings = replace(PRESETS[preset].settings if preset else ExportSettings(), **changes)
    found = read_any(commentary, warn)
    videos = choose(for_video(found, video, commentary), None, track)
    chosen = only_track(videos, commentary)
    if chosen.kind == "actions":
        warn(f"“{chosen.name}” holds actions and not commentary, so their labels are what is spoken.")
    if offset:
        chosen = _counted_from(parse_time(offset), chosen)
    if language:
        chosen = with_origin(chosen, Origin(language=language_code(language)))
    speakers = chosen.voice.speakers | _speaker_voices(speaker_voice or [], chosen)
    chosen = replace(
        chosen, voice=replace(chosen.voice, speakers=speakers, **_given(name=voice, rate=rate, volume=volume))
    )
    subject = videos[0]
    needs_video = bool(video) or output.suffix.lower() in VIDEO_OUTPUTS
    job = Export(
        chosen,
        output,
        Path(subject.path) if needs_video and subject.path else None,
        settings=settings,
        notes=GivenQuiet.read(quiet_from, keep_quiet, sound_stream).added_to(subject.notes, subject),
        pronunciations=_all_pronunciations(commentary, pronunciations),
        span=parse_span(span) if span else None,
        dialogue=dialogue,
        guard=Guard().reading(commentary, quiet_from, pronunciations, *files_of(found)),
        video_ms=subject.duration_ms,
    )
    job.check()
    if settings.burn_in:
        job = replace(job, painter=_painter_for(chosen))
    with closing(Speaker()) as speaker, ProgressBar() as bar:
        if fit:
            job = with_fitted_lines(job, speaker, server, bar)
        exported = write_export(job, speaker, bar)
    say(f"Wrote {exported.summary}")


def _given(**values: object) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None}


def _counted_from(offset_ms: int, track: Track) -> Track:
    if early := [line for line in track.utterances if line.start_ms < offset_ms]:
        warn(f"Left out: {counted(len(early), 'line')} from before the offset.")
    return replace(track, utterances=tuple(shifted(line, -offset_ms) for line in track.utterances[len(early) :]))


def _speaker_voices(pairs: list[str], track: Track) -> dict[str, str]:
    known = sorted({line.speaker for line in track.utterances} - {""})
    voices = {}
    for pair in pairs:
        speaker, _, voice = (part.strip() for part in pair.partition("="))
        if not voice:
            raise StudioError(f"{pair!r} is not of the form SPEAKER=VOICE, such as Ana=kokoro:af_bella")
        if speaker not in known:
            raise StudioError(f"no line has the speaker {speaker!r}; the speakers are {', '.join(known) or 'none'}")
        voices[speaker] = voice
    return voices


def _painter_for(track: Track) -> Painter:
    from PySide6.QtGui import QGuiApplication

    from commentary_studio.app.widgets.subtitle_painting import missing_font_warning, paint_subtitle

    if QGuiApplication.instance() is None:
        if sys.platform == "linux":  # It then needs no display. Elsewhere that platform has no fonts.
            os.environ["QT_QPA_PLATFORM"] = "offscreen"
        QGuiApplication([])
    if warning := missing_font_warning(line.text for line in track.utterances):
        warn(warning)
    return paint_subtitle


def _all_pronunciations(commentary: Path, file: Path | None) -> dict[str, str]:
    """Where a project and the file both have a word, the file wins."""
    pronunciations: dict[str, str] = {}
    if is_project(commentary):
        with Project(commentary, read_only=True) as project:
            pronunciations.update(project.setting(SETTING, {}))
    if file:
        pronunciations.update(read_pronunciations(file))
    return pronunciations
