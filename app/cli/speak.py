"""`speak`."""

from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer

from commentary_studio.app.cli import options
from commentary_studio.app.cli.console import ProgressBar, say, warn
from commentary_studio.core.base.errors import StudioError
from commentary_studio.core.base.guard import (
    Guard,
)
from commentary_studio.core.base.timecodes import parse_span, parse_time
from commentary_studio.core.domain.choosing import choose, only_track
from commentary_studio.core.domain.commentary import Track
from commentary_studio.core.domain.quiet import Dialogue
from commentary_studio.core.export.planning import plan_export, track_to_speak
from commentary_studio.core.export.settings import VIDEO_OUTPUTS, PresetName, SoundChoice, settings_from
from commentary_studio.core.formats import files_of
from commentary_studio.core.project.connection import is_project
from commentary_studio.core.project.importing import for_video, read_any
from commentary_studio.core.project.quiet import GivenQuiet
from commentary_studio.core.tts.pronunciation import read_pronunciations
from commentary_studio.models import speaking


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
    settings = settings_from(
        preset,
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
    found = read_any(commentary, warn)
    videos = choose(for_video(found, video, commentary), None, track)
    chosen = track_to_speak(only_track(videos, commentary), parse_time(offset) if offset else 0, language, warn)
    speakers = chosen.voice.speakers | _speaker_voices(speaker_voice or [], chosen)
    chosen = replace(
        chosen, voice=replace(chosen.voice, speakers=speakers, **_given(name=voice, rate=rate, volume=volume))
    )
    stored = read_pronunciations(commentary) if is_project(commentary) else {}
    job = plan_export(
        chosen,
        output,
        videos[0],
        settings,
        uses_file=bool(video) or output.suffix.lower() in VIDEO_OUTPUTS,
        span=parse_span(span) if span else None,
        quiet=GivenQuiet.read(quiet_from, warn, keep_quiet, sound_stream),
        dialogue=dialogue,
        pronunciations=stored | (read_pronunciations(pronunciations) if pronunciations else {}),
        guard=Guard().reading(commentary, pronunciations, *files_of(found)),
    )
    with ExitStack() as stack:
        if settings.burn_in:
            from commentary_studio.app.widgets.subtitle_painting import with_painter

            job = stack.enter_context(with_painter(job, warn))
        exported = speaking.speak(job, stack.enter_context(ProgressBar()), say, fit=fit, server=server)
    say(f"Wrote {exported.summary}")


def _given(**values: object) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None}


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
