"""Where `generate` puts its tracks, and how it knows which are there already."""

import hashlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path

import msgspec

from commentary_studio.app.cli.console import say, warn
from commentary_studio.app.cli.process_group import ProcessGroup
from commentary_studio.core.base.cache import used
from commentary_studio.core.base.errors import StudioError
from commentary_studio.core.base.files import check_writable, fingerprint, refuse_overwriting, write_atomically
from commentary_studio.core.base.folders import cache_folder
from commentary_studio.core.base.wording import counted, distinct_names
from commentary_studio.core.domain.commentary import Track, Utterance, Video
from commentary_studio.core.domain.details import details_of
from commentary_studio.core.domain.doubts import is_doubtful
from commentary_studio.core.domain.edits import Edit
from commentary_studio.core.domain.evidence_wording import doubt_summary
from commentary_studio.core.domain.library_edits import add_videos, find_video
from commentary_studio.core.domain.origin import Origin, origin_of, with_origin
from commentary_studio.core.formats import WRITABLE, write_commentary, writer_for
from commentary_studio.core.project.project import Project

_UNFINISHED = "unfinished:"
_UNNAMED = Path("printed.srt")  # Where no file's suffix chooses the format, this one's does.


@dataclass(frozen=True, kw_only=True)
class Destination:
    """What the options ask for. With neither an output nor a project, the track is printed."""

    output: Path | None
    project: Path | None
    format_name: str | None
    redo_finished: bool


def recipe_of(*ingredients: object) -> str:
    """A hash of all that a track is made from. A track with the same recipe need not be made again."""
    return hashlib.sha256(msgspec.json.encode(ingredients)).hexdigest()[:24]


@dataclass(frozen=True)
class Results:
    project: Project | None
    format_name: str | None

    def stored_video(self, video: Video) -> Video | None:
        return find_video(self.project.contents, video) if self.project else None

    def has(self, video: Video, recipe: str, output: Path | None) -> bool:
        """Whether a track with this recipe is in every place that was asked for."""
        if output and not _is_written(output, recipe):
            return False
        return not self.project or self._is_stored(video, recipe)

    def keep(self, video: Video, track: Track, output: Path | None, recipe: str = "") -> None:
        """Only a track that has a recipe counts as finished."""
        if recipe:
            track = with_origin(track, Origin(recipe=recipe))
        videos = [replace(video, tracks=(track,))]
        count = counted(len(track.utterances), "line")
        if self.project:
            self._drop_unfinished(video, recipe)
            self.project.apply(add_videos(self.project.contents, videos))
            say(f"Added {count} to {self.project.path}")
        if output:
            write_commentary(videos, output, self.format_name, warn)
            say(f"Wrote {count} to {output}")
            if recipe:
                _write_receipt(output, recipe)
        elif not self.project:
            self._print(videos)
        if any(map(is_doubtful, track.utterances)):
            say(f"{doubt_summary(track.utterances)} A .csv or .json file, or a project, shows which.")

    def keep_unfinished(self, video: Video, track: Track, output: Path | None, recipe: str) -> None:
        """In a project it has a name of its own, so that it is never scored as part of the finished system."""
        if self.project and recipe:
            self._drop_unfinished(video, recipe)
            track = with_origin(replace(track, name=f"{track.name}, unfinished"), Origin(recipe=_UNFINISHED + recipe))
        self.keep(video, track, output)

    def _drop_unfinished(self, video: Video, recipe: str) -> None:
        """Only if nobody has worked on it."""
        assert self.project
        for track in known.tracks if (known := self.stored_video(video)) else ():
            if origin_of(track).recipe == _UNFINISHED + recipe and all(map(_is_untouched, track.utterances)):
                self.project.apply(Edit("Finish", before=tuple(self.project.contents.with_descendants(track.id))))

    def _print(self, videos: list[Video]) -> None:
        write = writer_for(_UNNAMED, self.format_name).write
        assert write
        print(write(videos, _UNNAMED), end="")

    def _is_stored(self, video: Video, recipe: str) -> bool:
        known = self.stored_video(video)
        return known is not None and any(origin_of(track).recipe == recipe for track in known.tracks)


def _is_untouched(line: Utterance) -> bool:
    details = details_of(line)
    return line.review == "unreviewed" and line.text == line.machine_text and not (details.tags or details.note)


@contextmanager
def open_results(destination: Destination, group: ProcessGroup) -> Iterator[Results]:
    """Only the leader opens the project, since a project has one writer at a time."""
    if destination.project and group.is_leader:
        with Project(destination.project, create=True) as project:
            yield Results(project, destination.format_name)
    else:
        yield Results(None, destination.format_name)


def _receipt(output: Path) -> Path:
    """Most formats cannot hold a recipe, so a file in the cache holds it, with the fingerprint of the output."""
    return used(cache_folder() / "finished" / hashlib.sha256(bytes(output.resolve())).hexdigest()[:32])


def _write_receipt(output: Path, recipe: str) -> None:
    with suppress(StudioError):  # An output without its receipt is only made again.
        write_atomically(_receipt(output), (recipe + fingerprint(output)).encode())


def _is_written(output: Path, recipe: str) -> bool:
    try:
        return _receipt(output).read_text() == recipe + fingerprint(output)
    except (OSError, StudioError):
        return False


def outputs_for(paths: Sequence[Path], destination: Destination, *, several: bool) -> dict[Path, Path | None]:
    """The file for each input. Whatever would keep one from being written is an error now, before the slow work."""
    output = destination.output
    if several and not _holds_several(destination):
        raise StudioError("several inputs need a folder after -o, or --project")
    if output is None:
        writer_for(_UNNAMED, destination.format_name)
        return dict.fromkeys(paths)
    files = [output]
    if several or output.is_dir():
        suffix = writer_for(_UNNAMED, destination.format_name).suffixes[0]
        files = [output / f"{name}{suffix}" for name in distinct_names(path.stem for path in paths)]
    for file in files:
        refuse_overwriting(file, *paths)
        writer_for(file, destination.format_name)
        check_writable(file)
    return dict(zip(paths, files, strict=True))


def _holds_several(destination: Destination) -> bool:
    output = destination.output
    if output is None:
        return destination.project is not None
    has_format_suffix = any(output.suffix.lower() in row.suffixes for row in WRITABLE)
    return output.is_dir() or not has_format_suffix
