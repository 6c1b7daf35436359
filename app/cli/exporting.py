"""What `speak` and `highlights` share: the look and the crop, and writing one export or a folder of them."""

import re
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import Annotated

from typer import Option

from commentary_studio.app.cli.console import ProgressBar, exit_for_failures, say
from commentary_studio.core.base.errors import StudioError
from commentary_studio.core.domain.commentary import Video
from commentary_studio.core.export.batch import Batch
from commentary_studio.core.export.job import Export, Exported
from commentary_studio.core.export.settings import OUTPUTS, Crop
from commentary_studio.core.export.subtitle_look import Position
from commentary_studio.core.jobs.messages import Notice, Report
from commentary_studio.models import speaking

CropOption = Annotated[
    Crop | None, Option(help="Make the picture 9:16: cropped to follow the action, cropped in the centre, or whole.")
]
SubtitleFont = Annotated[str | None, Option(metavar="NAME", help="The subtitles' font.")]
SubtitleSize = Annotated[int | None, Option(metavar="PERCENT", help="The subtitles' size, from 50 to 200.")]
SubtitleColour = Annotated[
    str | None,
    Option(
        metavar="COLOUR", help="The subtitles' colour: white, yellow, cyan, green, black, or a code such as ffcc00."
    ),
]
SubtitlePosition = Annotated[Position | None, Option(help="Where in the picture the subtitles go.")]
FileType = Annotated[
    str | None, Option("--format", metavar="TYPE", help="The type of the files in a folder, such as mkv.")
]


def is_folder(output: Path, file_type: str | None) -> bool:
    """A name with an unknown suffix is more likely a slip than a new folder."""
    is_file = re.fullmatch(r"\.\d?[a-z]\w*", output.suffix.lower()) and not output.is_dir()
    if is_file and file_type:
        raise StudioError(f"{output}: its suffix gives its type; --format is for a folder")
    return not is_file


def batch_suffix(file_type: str | None, usual: tuple[str, ...]) -> str:
    """`usual` are the preset's suffixes. A package has none."""
    if file_type is None:
        return usual[0] if usual else ""
    suffix = f".{file_type.lower().removeprefix('.')}"
    if not usual:
        raise StudioError("this preset decides the types of its files, so it does not go with --format")
    if suffix not in OUTPUTS:
        raise StudioError(f"the format must be one of {', '.join(own[1:] for own in OUTPUTS)}, not {file_type!r}")
    return suffix


def write_job(job: Export, report: Report, *, fit: bool, server: str) -> Exported:
    with ExitStack() as stack:
        if job.settings.burn_in or job.scores:
            from commentary_studio.app.widgets.subtitle_painting import with_painter

            job = stack.enter_context(with_painter(job, lambda text: report(Notice(text))))
        return speaking.speak(job, report, say, fit=fit, server=server)


def run_batch(batch: Batch, write: Callable[[Video, Path, Report], Exported]) -> None:
    def write_and_tell(video: Video, path: Path, report: Report) -> None:
        say(f"Wrote {write(video, path, report).summary}")

    with ProgressBar() as bar:
        outcome = batch.run(write_and_tell, bar)
    for failure in outcome.failures:
        say(f"error: {failure}")
    if outcome.written:
        say(f"Exported {outcome.summary}")
    exit_for_failures(len(outcome.failures), len(batch.videos))
