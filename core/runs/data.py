"""The lines that a run learns from, split by video."""

import hashlib
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import msgspec

from commentary_studio.core.base.errors import StudioError
from commentary_studio.core.base.files import fingerprint
from commentary_studio.core.base.wording import counted
from commentary_studio.core.domain.actions import Action
from commentary_studio.core.domain.commentary import Split, Track, Video, extent_ms
from commentary_studio.core.domain.takes import annotator_of, round_of
from commentary_studio.core.formats.table import video_file
from commentary_studio.core.media.suffixes import FEATURES_SUFFIX, VIDEO_SUFFIXES
from commentary_studio.core.project.importing import read_any
from commentary_studio.core.review.states import is_trusted, is_unintelligible
from commentary_studio.core.soccer.halves import Half

LEAST_LINES = 8
_VALID_SHARE = 0.15


class Line(msgspec.Struct, frozen=True, array_like=True):
    start_ms: int
    end_ms: int
    text: str


class Sample(msgspec.Struct, frozen=True):
    """One annotator's lines for one video, or one file of features."""

    path: str
    fingerprint: str
    duration_ms: int
    lines: tuple[Line, ...]
    whole_until_ms: int | None = None  # After this, lines were left out, so a gap is not a silence.
    half: Half | None = None
    subjects: tuple[Action, ...] = ()  # With `half`: the action that each line tells of.


class Dataset(msgspec.Struct, frozen=True):
    train: tuple[Sample, ...]
    valid: tuple[Sample, ...]

    @property
    def fingerprint(self) -> str:
        """The same wherever the files lie."""
        parts = [
            [(s.fingerprint, s.lines, [(a.label, a.side) for a in s.subjects]) for s in part]
            for part in (self.train, self.valid)
        ]
        return hashlib.sha256(msgspec.json.encode(parts)).hexdigest()[:16]

    def describe(self) -> str:
        def size(part: Sequence[Sample]) -> str:
            videos = len({sample.fingerprint for sample in part})
            return f"{counted(count_lines(part), 'line')} of {counted(videos, 'video')}"

        return f"{size(self.train)} to learn from, and {size(self.valid)} to check on"


@dataclass(frozen=True, kw_only=True)
class Selection:
    tracks: tuple[str, ...] = ()  # By name or id; none means all.
    annotators: tuple[str, ...] = ()
    rounds: tuple[int, ...] = ()
    unreviewed: bool = False

    def admits(self, track: Track) -> bool:
        return track.kind != "actions" and (
            (not self.tracks or track.name in self.tracks or track.id in self.tracks)
            and (not self.annotators or annotator_of(track).casefold() in map(str.casefold, self.annotators))
            and (not self.rounds or round_of(track) in self.rounds)
        )


def count_lines(samples: Iterable[Sample]) -> int:
    return sum(len(sample.lines) for sample in samples)


def read_videos(path: Path, folder: Path | None, warn: Callable[[str], None]) -> list[Video]:
    """Those that the file knows only by a key are looked for in `folder`, or beside it, as videos or else features."""
    videos = read_any(path, warn)
    if folder and not folder.is_dir():
        raise StudioError(f"{folder}: is not a folder")
    files = [file for file in (folder.rglob("*") if folder else ()) if not file.name.startswith(".")]
    by_name = {
        file.stem.removeprefix("v_"): file
        for suffixes in ((FEATURES_SUFFIX,), VIDEO_SUFFIXES)
        for file in sorted(files)
        if file.suffix.lower() in suffixes
    }

    def located(video: Video) -> Video:
        name = video.key or video.name
        if name.lower().endswith(FEATURES_SUFFIX):
            return replace(video, path=str(video_file(path, name).resolve()))
        found = None if video.path and Path(video.path).is_file() else by_name.get(name.removeprefix("v_"))
        return replace(video, path=str(found.resolve())) if found else video

    return list(map(located, videos))


def chosen_lines(videos: Iterable[Video], selection: Selection) -> list[tuple[Video, Sample]]:
    found = []
    for video in videos:
        for track in filter(selection.admits, video.tracks):
            usable = [
                is_trusted(track, line)
                or (
                    selection.unreviewed
                    and line.review == "unreviewed"
                    and line.text.strip()
                    and not is_unintelligible(line)
                )
                for line in track.utterances
            ]
            pairs = list(zip(track.utterances, usable, strict=True))
            lines = tuple(Line(line.start_ms, line.end_ms, " ".join(line.text.split())) for line, ok in pairs if ok)
            until_ms = next((line.start_ms for line, ok in pairs if not ok and line.review == "unreviewed"), None)
            if lines:
                found.append(
                    (
                        video,
                        Sample(
                            video.path or "",
                            video.fingerprint or "",
                            video.duration_ms or extent_ms(video),
                            lines,
                            until_ms,
                        ),
                    )
                )
    return found


def with_files(found: Sequence[tuple[Video, Sample]], warn: Callable[[str], None]) -> list[tuple[Video, Sample]]:
    missing = dict.fromkeys(video.path or video.name for video, sample in found if not Path(sample.path).is_file())
    advice = f"such as {next(iter(missing), '')}. Relink them, or name their folder with --videos"
    if found and len(missing) == len({video.path or video.name for video, _ in found}):
        raise StudioError(f"The files of all {counted(len(missing), 'video')} are missing, {advice}.")
    if missing:
        warn(f"Left out: {counted(len(missing), 'video')} whose files are missing, {advice}.")
    return [
        (video, msgspec.structs.replace(sample, fingerprint=sample.fingerprint or fingerprint(Path(sample.path))))
        for video, sample in found
        if Path(sample.path).is_file()
    ]


def group_of(video: Video) -> str:
    """What is never split: a video, or a match, whose halves' keys end in a bar and their number."""
    return video.key.rpartition("|")[0] if video.key and "|" in video.key else video.fingerprint or video.id


def new_splits(videos: Sequence[Video], everything: Sequence[Video] = ()) -> dict[str, Split]:
    """For those of `videos` that have none, by id. A split that is stored never changes."""
    splits: dict[str, Split] = {group_of(video): video.split for video in (*everything, *videos) if video.split}
    groups = {group_of(video): hashlib.sha256((video.key or video.name).encode()).digest() for video in videos}
    fresh = sorted(groups.keys() - splits.keys(), key=lambda group: (groups[group], group))
    held = [splits.get(group) for group in groups]
    wanted = min(max(1, round(len(groups) * _VALID_SHARE)) - held.count("valid"), len(fresh) - ("train" not in held))
    splits |= {group: "valid" if number < wanted else "train" for number, group in enumerate(fresh)}
    return {video.id: splits[group_of(video)] for video in videos if not video.split}


def split_up(
    found: Sequence[tuple[Video, Sample]], splits: dict[str, Split], valid: Sequence[Sample] | None = None
) -> Dataset:
    """Test videos take no part. With `valid`, that is the whole of the validation data."""

    def part(*names: str) -> tuple[Sample, ...]:
        return tuple(sample for video, sample in found if (video.split or splits.get(video.id, "train")) in names)

    data = Dataset(part("train"), part("valid") if valid is None else tuple(valid))
    if shared := {sample.fingerprint for sample in data.train} & {sample.fingerprint for sample in data.valid}:
        name = next(
            sample.half.match.game if sample.half else sample.path
            for sample in data.valid
            if sample.fingerprint in shared
        )
        raise StudioError(f"{name}: is in both the training and the validation data, which are split by video")
    if count_lines(data.train) < LEAST_LINES or not data.valid:
        raise StudioError(
            f"There is too little data: {data.describe()}. A run needs {LEAST_LINES} approved lines to learn from, "
            "and another video's to check on; a few hundred teach much more."
        )
    return data
