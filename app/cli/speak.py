"""`speak` and `voices`."""

from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from commentary_studio.app.cli import options
from commentary_studio.app.cli.console import ProgressBar, say, warn
from commentary_studio.core.base.files import refuse_overwriting
from commentary_studio.core.domain.choosing import choose, only_track
from commentary_studio.core.domain.commentary import Voice
from commentary_studio.core.domain.languages import language_code
from commentary_studio.core.domain.origin import Origin, with_origin
from commentary_studio.core.project.connection import is_project
from commentary_studio.core.project.importing import for_video, read_any
from commentary_studio.core.project.project import Project
from commentary_studio.core.tts.muxing import VIDEO_OUTPUTS
from commentary_studio.core.tts.pronunciation import SETTING, read_pronunciations
from commentary_studio.core.tts.speaker import Speaker
from commentary_studio.core.tts.voiceover import Voiceover, write_voiceover


def speak(
    commentary: Annotated[Path, typer.Argument(help="A commentary file or a project.")],
    output: Annotated[
        Path, typer.Option("--output", "-o", help=".wav or .flac; with a video, also .mp4, .mkv, .mov or .webm.")
    ],
    video: Annotated[str | None, typer.Option(help="The video to mix with: a file, or its name in COMMENTARY.")] = None,
    track: options.TrackName = None,
    voice: Annotated[str | None, typer.Option(help="A name from `voices`. By default the track's own.")] = None,
    rate: Annotated[float | None, typer.Option(min=0.5, max=2, help="The voice's speed, as a factor.")] = None,
    volume: Annotated[float | None, typer.Option(min=0, max=2, help="The voice's level, as a factor.")] = None,
    pronunciations: Annotated[Path | None, typer.Option(help="A file of `written = spoken` lines.")] = None,
    speech_only: Annotated[bool, typer.Option("--speech-only", help="Leave out the video's own sound.")] = False,
    language: Annotated[str | None, typer.Option(help="The lines' language, if their file does not store it.")] = None,
) -> None:
    """Speak commentary to an audio file, or mix it into the video."""
    found = read_any(commentary, warn)
    refuse_overwriting(output, *(other.path for other in found))
    videos = choose(for_video(found, video, commentary), None, track)
    chosen = only_track(videos, commentary)
    if language:
        chosen = with_origin(chosen, Origin(language=language_code(language)))
    chosen = replace(chosen, voice=_changed_voice(chosen.voice, name=voice, rate=rate, volume=volume))
    needs_video = bool(video) or output.suffix.lower() in VIDEO_OUTPUTS
    video_path = videos[0].path
    voiceover = Voiceover(
        track=chosen,
        output=output,
        video=Path(video_path) if needs_video and video_path else None,
        pronunciations=_all_pronunciations(commentary, pronunciations),
        with_video_sound=not speech_only,
    )
    with closing(Speaker()) as speaker, ProgressBar() as bar:
        write_voiceover(voiceover, speaker, bar)
    say(f"Wrote {output}")


def _changed_voice(voice: Voice, *, name: str | None, rate: float | None, volume: float | None) -> Voice:
    return Voice(
        name=voice.name if name is None else name,
        rate=voice.rate if rate is None else rate,
        volume=voice.volume if volume is None else volume,
    )


def _all_pronunciations(commentary: Path, file: Path | None) -> dict[str, str]:
    """Where a project and the file both have a word, the file wins."""
    pronunciations: dict[str, str] = {}
    if is_project(commentary):
        with Project(commentary, read_only=True) as project:
            pronunciations.update(project.setting(SETTING, {}))
    if file:
        pronunciations.update(read_pronunciations(file))
    return pronunciations


def voices() -> None:
    """List the voices that `speak` can use."""
    with closing(Speaker()) as speaker:
        titles, advice = speaker.voices()
    for name, title in titles.items():
        print(f"{name:32} {title}")
    for text in advice:
        say(text)
