"""Options that several commands share."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from commentary_studio.app.cli.console import say
from commentary_studio.core.base.errors import StudioError
from commentary_studio.core.evaluation.metrics.tokens import TokenizerName
from commentary_studio.core.formats.options import COLUMNS, ReadOptions, Unit, check_encoding
from commentary_studio.core.formats.soccernet_matches import VideoSize
from commentary_studio.core.formats.timing import Timing
from commentary_studio.core.generation.settings import Precision, Preset
from commentary_studio.core.project.importing import timing_for

MODEL_HELP = "A name from `models list`, a training run, a folder or a Hugging Face id."

Output = Annotated[Path, Option("--output", "-o", help="The file to write.")]
FormatName = Annotated[
    str | None,
    Option(
        "--format",
        help="The format to write, such as srt or activitynet. By default the suffix decides.",
    ),
]
TrackName = Annotated[str | None, Option("--track", help="Only this track, by name or id.")]
Device = Annotated[str, Option(help="Where models run: cpu, cuda, cuda:N or mps. auto prefers a GPU.")]
Names = Annotated[str, Option(help="Who is who: 'Ana' for a lone person, or 'Ana: woman in red; Rex: dog'.")]
Seed = Annotated[int, Option(help="The same seed gives the same wording.")]
PresetOption = Annotated[
    Preset,
    Option(help="best looks at twice as many frames as fast. auto is best on a GPU, and fast on a CPU."),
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
MatchVideoSize = Annotated[VideoSize, Option("--video-size", help="Which of a SoccerNet match's videos to use.")]
LeastConfidence = Annotated[float, Option(min=0, max=1, help="The least confidence that a spotted action needs.")]
AsJson = Annotated[bool, Option("--json", help="Print JSON.")]
Spice = Annotated[
    bool, Option("--spice", help="Also SPICE, which needs Java and the `java` extra, and downloads Stanford CoreNLP.")
]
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
Encoding = Annotated[
    str,
    Option(
        metavar="NAME", callback=check_encoding, help="The encoding of text files that are not Unicode, such as cp1250."
    ),
]
Columns = Annotated[
    list[str] | None,
    Option(
        "--column",
        metavar="COLUMN=HEADING",
        help="Which heading of a table is video, start, end, duration, text, speaker, track, annotator or split, "
        "as in text=output. It may be repeated.",
    ),
]
TimeUnit = Annotated[Unit | None, Option("--unit", help="The unit of a table's times, where their heading names none.")]
Fps = Annotated[
    str | None,
    Option(
        "--fps",
        metavar="RATE",
        help="The frame rate of timecodes, where no video gives it, such as 25, 23.976 or 29.97df.",
    ),
]
StartTimecode = Annotated[
    str | None,
    Option(
        "--start-timecode", metavar="TIMECODE", help="The timecode of the video's first frame, such as 01:00:00:00."
    ),
]
VideoName = Annotated[str | None, Option("--video", help="Only this video, by name, file or id.")]


def for_reading(
    encoding: str,
    column: list[str] | None,
    unit: Unit | None,
    fps: str | None,
    start: str | None,
    video: str | None = None,
) -> ReadOptions:
    """What these options say about every file that the command reads."""
    headings = {}
    for pair in column or ():
        name, is_pair, heading = (part.strip() for part in pair.partition("="))
        if not is_pair or name not in COLUMNS:
            raise StudioError(
                f"--column takes COLUMN=HEADING, where COLUMN is one of {', '.join(COLUMNS)}: got {pair!r}"
            )
        headings[name] = heading
    return ReadOptions(encoding=encoding, headings=headings, unit=unit, timing=timing_for(video, Timing(fps, start)))


def telling_layouts(reading: ReadOptions) -> ReadOptions:
    """The same options, which say what columns each table was read by, unless an earlier table had the same."""
    told = set()

    def tell(layout: str) -> None:
        if (columns := layout.partition(": ")[2]) not in told:
            told.add(columns)
            say(layout)

    return replace(reading, tell=tell)
