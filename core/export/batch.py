"""One kind of export for many videos, into one folder. A video that fails stops no other."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from commentary_studio.core.base.errors import StudioError
from commentary_studio.core.base.files import check_writable
from commentary_studio.core.base.log import explain
from commentary_studio.core.base.wording import counted
from commentary_studio.core.domain.commentary import Track, Video, commentary_of
from commentary_studio.core.export.settings import VIDEO_OUTPUTS
from commentary_studio.core.formats import file_stems
from commentary_studio.core.jobs.messages import Event, Notice, Progress, Report
from commentary_studio.core.tts.speaker import spoken_lines

# Roughly where each stage begins and ends, as a share of one video's export.
_STAGES = {"listen": (0, 0.1), "speak": (0.1, 0.4), "watch": (0.4, 0.5), "store": (0.5, 1)}


class Outcome(NamedTuple):
    folder: Path
    noun: str  # What each video gives, such as "SRT file".
    written: list[Path]
    failures: list[str]  # Each names its video.

    @property
    def summary(self) -> str:
        total = counted(len(self.written) + len(self.failures), self.noun)
        return f"{f'{len(self.written):,} of ' if self.failures else ''}{total} to {self.folder}"


@dataclass(frozen=True)
class Batch:
    videos: Sequence[Video]
    folder: Path
    word: str  # It ends each name, as in "Final voiced.mp4".
    suffix: str  # Without one, each video gets a folder.

    @property
    def outputs(self) -> list[Path]:
        stems = file_stems(f"{video.name} {self.word}" for video in self.videos)
        return [self.folder / f"{stem}{self.suffix}" for stem in stems]

    def check(self) -> None:
        check_writable(self.folder / "_")

    def run(self, write: Callable[[Video, Path, Report], object], report: Report) -> Outcome:
        """`write` exports one video to a path."""
        self.check()
        noun = "video" if self.suffix in VIDEO_OUTPUTS else f"{self.suffix[1:].upper()} file"
        outcome = Outcome(self.folder, noun if self.suffix else "folder", [], [])
        for index, (video, output) in enumerate(zip(self.videos, self.outputs, strict=True)):
            part = _PartOfBatch(report, video, index, len(self.videos))
            part(Progress("load", "Starting"))
            try:
                write(video, output, part)
                outcome.written.append(output)
            except Exception as error:
                outcome.failures.append(_naming(video, explain(error)))
        return outcome


@dataclass
class _PartOfBatch:
    """One video's report. Its progress is that of the whole batch, and never goes back."""

    report: Report
    video: Video
    index: int
    count: int
    share: float = 0

    def __call__(self, event: Event, /) -> None:
        if isinstance(event, Notice):
            event = Notice(_naming(self.video, event.text), event.is_passing)
        elif isinstance(event, Progress) and event.stage != "download":
            first, last = _STAGES.get(event.stage, (0, 0))
            self.share = max(self.share, first + (last - first) * min(1, event.done / (event.total or 1)))
            label = f"Video {self.index + 1} of {self.count}: {event.label}"
            event = Progress(event.stage, label, self.index + self.share, self.count)
        self.report(event)


def _naming(video: Video, text: str) -> str:
    """The text with the video's name before it, unless it has that already, and not only at the end of a path."""
    file = Path(video.path or "")
    is_named = text.startswith(f"{video.name}: ") or (file.stem == video.name and f" {file.name}" in f" {text}")
    return text if is_named else f"{video.name}: {text}"


def speakable_tracks(video: Video) -> list[Track]:
    return [track for track in commentary_of(video) if spoken_lines(track)]


def likeliest_first(tracks: Iterable[Track], current_id: str = "") -> list[Track]:
    """The one that was last current, and then the newest that is shown. Imported ones and actions come last."""
    likeliest = list(tracks)[::-1]
    likeliest.sort(key=lambda own: (own.kind == "actions", own.hidden, own.id != current_id, own.kind == "reference"))
    return likeliest


def likeliest_track(video: Video, current_id: str = "") -> Track:
    if not (tracks := speakable_tracks(video)):
        raise StudioError("There is no commentary to export.")
    return likeliest_first(tracks, current_id)[0]


def track_for_batch(video: Video, current_id: str, warn: Callable[[str], None]) -> Track:
    """For a command, which has no list in which to show what each video gives."""
    track = likeliest_track(video, current_id)
    if len(speakable_tracks(video)) > 1:
        why = "was last current in the window" if track.id == current_id else "is the newest"
        warn(f"Of its tracks, “{track.name}” is the one exported, since it {why}. Choose another with --track.")
    return track
