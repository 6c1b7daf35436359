"""`add`."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import Path
from typing import Annotated

import typer

from commentary_studio.app.cli import options
from commentary_studio.app.cli.console import say, warn
from commentary_studio.app.cli.exchange import summary_of
from commentary_studio.core.base.errors import StudioError
from commentary_studio.core.domain.choosing import choose
from commentary_studio.core.domain.commentary import Video
from commentary_studio.core.domain.library_edits import add_videos
from commentary_studio.core.formats import is_table, read_commentary
from commentary_studio.core.formats.soccernet_matches import MatchOptions, read_matches
from commentary_studio.core.media.videos import describe_video, expand_folders, videos_in
from commentary_studio.core.project import matching
from commentary_studio.core.project.importing import has_commentary_suffix, read_any, tracks_for, with_files
from commentary_studio.core.project.matching import Author, Placement
from commentary_studio.core.project.project import Project

_COLUMNS = ("video", "start", "end", "duration", "text", "speaker", "track", "annotator")
_MOST_LISTED = 10


def add(
    project: Annotated[Path, typer.Argument(help="Created if it does not exist.")],
    source: Annotated[Path, typer.Argument(metavar="INPUT", help="A video, a commentary file, or a folder of either.")],
    commentary: Annotated[list[Path] | None, typer.Argument(help="Files or folders of commentary for INPUT.")] = None,
    video: options.VideoName = None,
    track: options.TrackName = None,
    video_size: options.MatchVideoSize = "720p",
    confidence: options.LeastConfidence = 0.5,
    anonymised: Annotated[
        bool, typer.Option("--anonymised", help="Take a match's captions with placeholders.")
    ] = False,
    by: Annotated[Author | None, typer.Option(help="Whose work it is. Only a person's is trained on.")] = None,
    name: Annotated[str, typer.Option(help="What to call the tracks. By default, as their folder or file.")] = "",
    column: Annotated[
        list[str] | None, typer.Option(metavar="COLUMN=HEADING", help="Such as text=output. It may be repeated.")
    ] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="List what would go where, and add nothing.")] = False,
    encoding: options.Encoding = "",
) -> None:
    """Add videos and their commentary, or SoccerNet matches, to a project."""
    reading = _Reading(video, track, by, name, _headings(column or []), lists_all=dry_run)
    others = list(commentary or ())
    match_options = MatchOptions(size=video_size, anonymised=anonymised, least_confidence=confidence)
    halves = read_matches(source, match_options, warn) if source.is_dir() else []
    stored = _videos_of(project)
    is_commentary_folder = source.is_dir() and not halves and not videos_in(source)
    if (is_commentary_folder and matching.commentary_files(source)) or reading.is_for(source, stored):
        videos = list(reading.tracks_in([source, *others], stored))
    else:
        videos = choose(halves, video, track) if halves else reading.videos_in(source)
        videos += reading.tracks_in(others, videos)
        if stored and len(videos) == 1 and not (videos[0].path or videos[0].key or videos[0].match):
            advice = "If a column names the videos, give --column video=HEADING"
            warn(f"{source.name} names none of the project's videos, and is a new video with no file. {advice}.")
    if dry_run:
        return
    with Project(project, create=True) as opened:
        videos, known_names = matching.without_known(opened.contents, videos)
        opened.apply(add_videos(opened.contents, videos))
        for name in known_names:
            if by:
                opened.apply(matching.set_author(opened.contents, name, by))
            say(f"The project has “{name}” already{f', and it counts as the work of a {by}' if by else ''}.")
    say(f"Added {summary_of(videos)} to {project}")
    if by is None and not halves and any(own.kind == "reference" for each in videos for own in each.tracks):
        say("The commentary counts as a person's work, which training learns from. For a system's, give --by machine.")


def _videos_of(project: Path) -> list[Video]:
    if not project.exists():
        return []
    with Project(project, read_only=True) as opened:
        return opened.contents.videos


def _headings(pairs: list[str]) -> dict[str, str]:
    headings = {}
    for pair in pairs:
        column, is_pair, heading = (part.strip() for part in pair.partition("="))
        if not is_pair or column not in _COLUMNS:
            raise StudioError(
                f"--column takes COLUMN=HEADING, where COLUMN is one of {', '.join(_COLUMNS)}: got {pair!r}"
            )
        headings[column] = heading
    return headings


@dataclass(frozen=True)
class _Reading:
    video: str | None
    track: str | None
    author: Author | None
    name: str
    headings: dict[str, str]
    lists_all: bool

    def is_for(self, source: Path, stored: list[Video]) -> bool:
        """Whether it is a file about one video, whose name is that of a video in the project."""
        if not (stored and source.is_file() and has_commentary_suffix(source)) or self.video:
            return False
        placed = matching.placements([source], stored, lambda text: None, headings=self.headings)
        return len(placed) == 1 and placed[0].target is not None and not placed[0].found.path

    def videos_in(self, source: Path) -> list[Video]:
        if not has_commentary_suffix(source):
            return [describe_video(path, warn) for path in expand_folders([source])]
        found = with_files(self._read(source), warn)
        placed = [Placement(source, own, own, matching.overrun_warning(own, own.tracks)) for own in found]
        self._tell(placed)
        return matching.as_videos(placed, self.name, self.author)

    def tracks_in(self, sources: list[Path], videos: list[Video]) -> Iterator[Video]:
        """A folder is one system, and so are files from one folder that are each about another video."""
        if sources and not videos:
            raise StudioError(f"{sources[0]}: the project has no videos to match it with; add those first")
        for (folder, is_whole), group in groupby(
            sources, lambda own: (own, True) if own.is_dir() else (own.parent, False)
        ):
            files = matching.commentary_files(folder) if is_whole else list(group)
            if is_whole:
                placed = matching.placements(files, videos, warn, headings=self.headings)
                placed = [own for own in placed if self._is_chosen(own)]
            else:
                placed = [own for file in files for own in self._place(file, videos)]
            self._tell(placed)
            targets = [own.target.id for own in placed if own.target]
            if not targets:
                raise StudioError(
                    f"{folder if is_whole else files[0]}: names none of the {len(videos)} videos, by id or by file name"
                )
            is_one_system = is_whole or (len(files) > 1 and len(set(targets)) == len(targets))
            yield from matching.as_videos(
                placed, self.name or (folder.resolve().name if is_one_system else ""), self.author
            )

    def _is_chosen(self, placed: Placement) -> bool:
        return self.video is None or (
            placed.target is not None and self.video in (placed.target.name, placed.target.id)
        )

    def _read(self, file: Path) -> list[Video]:
        found = read_commentary(file, warn, self.headings) if is_table(file) else read_any(file, warn)
        return choose(found, self.video, self.track)

    def _place(self, file: Path, videos: list[Video]) -> list[Placement]:
        found = self._read(file)
        if len(videos) > 1:
            return matching.place(file, found, matching.VideoFinder(videos))
        own = replace(videos[0], tracks=tracks_for(videos[0], found, file))
        return [Placement(file, own, own, matching.overrun_warning(own, own.tracks))]

    def _tell(self, placed: list[Placement]) -> None:
        for own in placed if self.lists_all else ():
            print(
                f"{own.file}: {own.found.name} → {own.target.name if own.target else 'left out'}. {own.problem}".strip()
            )
        problems = [own for own in placed if own.problem and not self.lists_all]
        for own in problems[:_MOST_LISTED]:
            warn(
                f"{own.file.name}: {own.problem}."
                if own.target
                else f"{own.file.name}: {own.found.name} is left out: {own.problem}."
            )
        if len(problems) > _MOST_LISTED:
            warn(f"There are {len(problems) - _MOST_LISTED:,} more like these. --dry-run lists them all.")
