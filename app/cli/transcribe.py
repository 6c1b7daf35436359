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
from commentary_studio.core.domain.commentary import Video, parse_notes
from commentary_studio.core.formats import check_output, write_commentary
from commentary_studio.core.media.videos import describe_video
from commentary_studio.core.recording.settings import TranscriptionSettings
from commentary_studio.models.asr.files import transcribe_file


def transcribe(
    audio: Annotated[Path, typer.Argument(help="A sound file, or a video whose sound is the commentary.")],
    output: options.Output,
    format_name: options.FormatName = None,
    model: Annotated[
        str, typer.Option(help="whisper-tiny, whisper-base, whisper-small, or a Whisper's folder or Hugging Face id.")
    ] = DEFAULT_SPEECH,
    language: Annotated[str, typer.Option(help="The language spoken, such as en or ja. auto detects it.")] = "auto",
    video: Annotated[Path | None, typer.Option(help="The video commented on, to check the lengths against.")] = None,
    topic: Annotated[str, typer.Option(help="What the video is about.")] = "",
    names: Annotated[str, typer.Option(help="Names to spell this way, separated by commas.")] = "",
    device: options.Device = "auto",
    sound_stream: options.SoundStream = None,
) -> None:
    """Turn speech into timed lines."""
    guard = Guard().reading(audio, video)
    check_output(output, format_name, guard)
    subject = describe_video(video) if video else Video(audio.stem)
    settings = TranscriptionSettings(model=model, language=language, device=device)
    notes = replace(parse_notes(topic, names, ""), sound_stream=sound_stream)
    with ProgressBar() as bar:
        track = transcribe_file(audio, settings, notes, bar, video_ms=subject.duration_ms)
    write_commentary([replace(subject, tracks=(track,))], output, format_name, warn, guard)
    say(f"Wrote {counted(len(track.utterances), 'line')} to {output}")
