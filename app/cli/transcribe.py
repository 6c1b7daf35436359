"""`transcribe`."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from commentary_studio.app.cli import options
from commentary_studio.app.cli.console import ProgressBar, say, warn
from commentary_studio.core.base.guard import (
    Guard,
)
from commentary_studio.core.base.wording import counted
from commentary_studio.core.catalogue.models import DEFAULT_SPEECH
from commentary_studio.core.domain.commentary import Track, Video, parse_notes
from commentary_studio.core.domain.origin import Origin, with_origin
from commentary_studio.core.formats import check_output, write_commentary
from commentary_studio.core.jobs.lines import Collector
from commentary_studio.core.media.sound_reader import Sound
from commentary_studio.core.media.videos import describe_video
from commentary_studio.core.recording.checks import coverage_warnings, sound_warnings
from commentary_studio.core.recording.jobs import Listened, TranscribeJob
from commentary_studio.core.recording.settings import TranscriptionSettings
from commentary_studio.core.runs.models import find_model


def transcribe(
    audio: Annotated[Path, typer.Argument(help="A sound file, or a video whose sound is the commentary.")],
    output: options.Output,
    format_name: options.FormatName = None,
    model: Annotated[str, typer.Option(help=options.MODEL_HELP)] = DEFAULT_SPEECH,
    language: Annotated[str, typer.Option(help="auto, or a code such as en or ja.")] = "auto",
    video: Annotated[Path | None, typer.Option(help="The video commented on, to check the lengths against.")] = None,
    topic: Annotated[str, typer.Option(help="What the video is about.")] = "",
    names: Annotated[str, typer.Option(help="Names to spell this way, parted by commas.")] = "",
    device: options.Device = "auto",
) -> None:
    """Turn speech into timed lines."""
    guard = Guard().reading(audio, video)
    # Bad input should not have to wait for the model to load.
    check_output(output, format_name, guard)
    find_model(model, "speech")
    Sound(audio).facts()
    subject = describe_video(video) if video else Video(audio.stem)
    settings = TranscriptionSettings(model=model, language=language, device=device)
    made = _run(TranscribeJob(str(audio), settings, parse_notes(topic, names, "")))

    heard = made.latest(Listened)
    for text in sound_warnings(heard) + coverage_warnings(heard.length_ms, made.lines, subject.duration_ms):
        warn(text)
    track = Track(audio.stem, tuple(made.lines), kind="recorded", origin=made.origin)
    track = with_origin(track, Origin(file=audio.name, language=heard.language))
    write_commentary([replace(subject, tracks=(track,))], output, format_name, warn, guard)
    say(f"Wrote {counted(len(made.lines), 'line')} to {output}")


def _run(job: TranscribeJob) -> Collector:
    with ProgressBar() as bar:
        from commentary_studio.models.asr import transcription

        made = Collector(bar)
        transcription.transcribe(job, made)
    return made
