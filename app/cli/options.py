"""Options that several commands share."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Argument, Context, Option

from commentary_studio.core.evaluation.metrics.tokens import TokenizerName
from commentary_studio.core.formats.decoding import reading_as
from commentary_studio.core.formats.soccernet_matches import VideoSize
from commentary_studio.core.formats.timing import given_timing, timed_by
from commentary_studio.core.generation.settings import Precision, Preset
from commentary_studio.core.project.importing import timing_for

MODEL_HELP = "A catalogue name, a run, a folder or a Hugging Face id."

Output = Annotated[Path, Option("--output", "-o", help="The file to write.")]
FormatName = Annotated[
    str | None,
    Option(
        "--format",
        help="Such as srt, json, activitynet or labels-v2. By default the suffix decides.",
    ),
]
TrackName = Annotated[str | None, Option("--track", help="Only this track, by name or id.")]
Device = Annotated[str, Option(help="auto, cpu, cuda, cuda:N or mps.")]
Names = Annotated[str, Option(help="Who is who: 'Ana' for a lone person, or 'Ana: woman in red; Rex: dog'.")]
Seed = Annotated[int, Option(help="The same seed gives the same wording.")]
PresetOption = Annotated[
    Preset,
    Option(help="fast drafts from one frame and checks against another; best uses two of each; auto is best on a GPU."),
]
UtteranceModel = Annotated[
    str, Option(help=f"{MODEL_HELP} With --server, one of its models. auto is the largest that suits this computer.")
]
Server = Annotated[
    str, Option(metavar="URL", help="Use this OpenAI-compatible server, such as http://localhost:8080/v1.")
]
FeatureFps = Annotated[float | None, Option(min=0.001, help="How many vectors a second the .npy files hold.")]
SoccerNet = Annotated[Path | None, Option(help="The SoccerNet folder that has a soccer table's games.")]
Inputs = Annotated[list[Path], Argument(metavar="INPUT...", help="Videos, or folders of them.")]
PrecisionOption = Annotated[Precision, Option(help="auto is 8-bit on a CPU and half on CUDA; full is float32.")]
MatchVideoSize = Annotated[VideoSize, Option("--video-size", help="Of a match's videos, if it has that size.")]
LeastConfidence = Annotated[float, Option(min=0, max=1, help="The least that a spotted action needs.")]
AsJson = Annotated[bool, Option("--json", help="Print JSON.")]
Spice = Annotated[bool, Option("--spice", help="Also SPICE, which needs Java and the `java` extra.")]
Tokenize = Annotated[
    TokenizerName, Option(help="auto is soccer for soccer captions, else words. none splits at spaces.")
]
QuietFrom = Annotated[
    Path | None, Option(metavar="FILE", help="Keep lines off the spans of this file, such as the video's subtitles.")
]
KeepQuiet = Annotated[str, Option(metavar="SPANS", help="Keep lines off these spans, such as 0:10-0:15,1:02-1:30.")]
SoundStream = Annotated[int | None, Option(min=1, help="Which of the video's sound streams to use, from 1.")]
SubtitleProfile = Annotated[
    str | None,
    Option(
        metavar="PROFILE",
        help="Wrap and split subtitles: standard (42 characters, 2 lines, 20 a second), broadcast, narrow, none, "
        "or three numbers such as 42,2,20.",
    ),
]
DIALOGUE_HELP = "auto keeps lines off the video's speech unless it has hardly a gap; avoid always does; ignore never."


def _use_encoding(context: Context, name: str) -> str:
    context.with_resource(reading_as(name))
    return name


# It holds for the whole of the command, so the function that takes it has nothing to do with it.
Encoding = Annotated[
    str, Option(metavar="NAME", callback=_use_encoding, help="Of the text files that are read, such as cp1250.")
]


def _use_fps(context: Context, fps: str | None) -> str | None:
    context.with_resource(timed_by(replace(given_timing(), fps=fps)))
    return fps


def _use_start(context: Context, start: str | None) -> str | None:
    context.with_resource(timed_by(replace(given_timing(), start=start)))
    return start


def use_video(context: Context, name: str | None) -> str | None:
    context.with_resource(timed_by(timing_for(name)))
    return name


# These three hold for every file that the command reads, and `given_timing` has them.
Fps = Annotated[
    str | None,
    Option(
        "--fps",
        metavar="RATE",
        callback=_use_fps,
        help="The frame rate of timecodes, where no video gives it, such as 25, 23.976 or 29.97df.",
    ),
]
StartTimecode = Annotated[
    str | None,
    Option(
        "--start-timecode",
        metavar="TIMECODE",
        callback=_use_start,
        help="The timecode of the video's first frame, such as 01:00:00:00.",
    ),
]
VideoName = Annotated[str | None, Option("--video", callback=use_video, help="Only this video, by name, file or id.")]
