"""`transcribe`."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from commentary_studio.app.cli import options
from commentary_studio.app.cli.console import ProgressBar, say, warn
from commentary_studio.core.audio.samples import sound_facts
from commentary_studio.core.catalogue import DEFAULT_SPEECH, find_model
from commentary_studio.core.commentary import Track, Video, parse_notes
from commentary_studio.core.files import check_writable, refuse_overwriting
from commentary_studio.core.formats import write_commentary, writer_for
from commentary_studio.core.jobs import Collector, TranscribeJob, TranscriptionSettings
from commentary_studio.core.media.videos import describe_video
from commentary_studio.core.recording.checks import coverage_warnings, sound_warnings
from commentary_studio.core.wording import counted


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
    seed: Annotated[int, typer.Option(help="Has no effect: transcribing uses no chance.")] = 0,
) -> None:
    """Turn speech into timed lines."""
    refuse_overwriting(output, audio, video)
    writer_for(output, format_name), find_model(model, "speech"), sound_facts(audio)
    check_writable(output)
    about = describe_video(video) if video else Video(audio.stem)
    settings = TranscriptionSettings(model=model, language=language, device=device)
    with ProgressBar() as bar:
        from commentary_studio.models.asr.transcription import transcribe as run

        run(TranscribeJob(str(audio), settings, parse_notes(topic, names, "")), made := Collector(bar))
    assert made.listened
    for text in sound_warnings(made.listened) + coverage_warnings(
        made.listened.length_ms, made.lines, about.duration_ms
    ):
        warn(text)
    origin = made.origin | {"file": audio.name, "language": made.listened.language}
    track = Track(audio.stem, tuple(made.lines), kind="recorded", origin=origin)
    write_commentary([replace(about, tracks=(track,))], output, format_name, warn)
    say(f"Wrote {counted(len(made.lines), 'line')} to {output}")
