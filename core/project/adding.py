"""Adding videos and commentary to a project, as the window, the command and Python all do."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import KW_ONLY, dataclass, field, replace
from itertools import groupby
from pathlib import Path
from typing import NamedTuple, get_args

from commentary_studio.core.base.errors import StudioError
from commentary_studio.core.domain.choosing import choose, is_same_video
from commentary_studio.core.domain.commentary import Video, with_timecode
from commentary_studio.core.domain.contents import Contents
from commentary_studio.core.domain.edits import Edit
from commentary_studio.core.domain.library_edits import add_videos, find_video, set_timecode
from commentary_studio.core.formats import is_table, read_commentary
from commentary_studio.core.formats.soccernet_matches import MatchOptions, read_matches
from commentary_studio.core.formats.timing import Timing, given_timing, with_timing
from commentary_studio.core.media.videos import describe_video, expand_folders, videos_in
from commentary_studio.core.project import matching
from commentary_studio.core.project.importing import has_commentary_suffix, notes_for, read_any, tracks_for, with_files
from commentary_studio.core.project.matching import Author, Placement
from commentary_studio.core.project.project import Project

COLUMNS = ("video", "start", "end", "duration", "text", "speaker", "track", "annotator")
_MOST_LISTED = 10


class Addition(NamedTuple):
    edit: Edit
    videos: list[Video]  # With only their new tracks.
    remarks: list[str]  # One for each name of a track that the project has already.


def plan_addition(contents: Contents, videos: Sequence[Video], label: str, author: Author | None = None) -> Addition:
    """A track that the project has is not added again, but with `author` it becomes that author's work."""
    new, known_names = matching.without_known(contents, videos)
    edit = add_videos(contents, new, label)
    for name in known_names:
        if author:
            edit = edit.then(matching.set_author(contents, name, author))
    whose = f", and it counts as the work of a {author}" if author else ""
    return Addition(edit, new, [f"The project has “{name}” already{whose}." for name in known_names])


def add_to_project(
    path: Path, videos: Sequence[Video], author: Author | None, timing: Timing | None = None
) -> Addition:
    """The project is created if need be. A start timecode that the user gave takes the place of a video's own."""
    with Project(path, create=True) as project:
        addition = plan_addition(project.contents, videos, "Add video", author)
        project.apply(addition.edit)
        for video in videos if (timing or given_timing()).start else ():
            if known := find_video(project.contents, video):
                project.apply(set_timecode(project.contents, known.id, video.notes.start_timecode or ""))
    return addition


def stored_videos(project: Path) -> list[Video]:
    if not project.exists():
        return []
    with Project(project, read_only=True) as opened:
        return opened.contents.videos


def with_stored_timecodes(videos: Sequence[Video], stored: Sequence[Video]) -> list[Video]:
    """A video that the project has already brings the timecode that it has there."""
    finder = matching.VideoFinder(stored)
    timed = []
    for video in videos:
        same = [known for known in finder.candidates(video, is_whole_file=False) if is_same_video(known, video)]
        timed.append(replace(video, notes=with_timecode(video.notes, same[0].notes)) if same else video)
    return timed


@dataclass(frozen=True)
class Reading:
    """Reads files and folders as the videos, each with its tracks, that they would add to a project."""

    warn: Callable[[str], None]
    _: KW_ONLY
    video: str | None = None  # These two take only part of a file.
    track: str | None = None
    author: Author | None = None
    name: str = ""  # For the tracks.
    headings: Mapping[str, str] = field(default_factory=dict)  # A table's, by their `COLUMNS`.
    match_options: MatchOptions = field(default_factory=MatchOptions)
    show: Callable[[str], None] | None = None  # Is told where each file goes, in place of the warnings about some.

    def __post_init__(self) -> None:
        if self.author not in (None, *get_args(Author)):
            raise StudioError(f"commentary is by a person or a machine, not {self.author!r}")
        if unknown := [column for column in self.headings if column not in COLUMNS]:
            raise StudioError(f"a column is one of {', '.join(COLUMNS)}, not {unknown[0]!r}")

    def videos_for(self, project: Path, source: Path, others: Sequence[Path]) -> list[Video]:
        """`source` is a video, a commentary file, or a folder of either or of matches. `others` comment on it."""
        videos = self._videos_for(stored_videos(project), source, others)
        return [with_timing(video, given_timing(), self.warn) for video in videos]

    def _videos_for(self, stored: list[Video], source: Path, others: Sequence[Path]) -> list[Video]:
        halves = read_matches(source, self.match_options, self.warn) if source.is_dir() else []
        is_commentary_folder = source.is_dir() and not halves and not videos_in(source)
        if (is_commentary_folder and matching.commentary_files(source)) or self._is_for(source, stored):
            return list(self.tracks_in([source, *others], stored))
        videos = choose(halves, self.video, self.track) if halves else self._videos_in(source, stored)
        videos = with_stored_timecodes(videos, stored) if others else videos
        videos += self.tracks_in(others, videos)
        if stored and len(videos) == 1 and not (videos[0].path or videos[0].key or videos[0].match):
            advice = "If a column names the videos, give --column video=HEADING; if it is about one, give --video"
            self.warn(f"{source.name} names none of the project's videos, and is a new video with no file. {advice}.")
        return videos

    def _is_for(self, source: Path, stored: list[Video]) -> bool:
        """Whether it is a file about one video, whose name is that of a video in the project."""
        if not (stored and source.is_file() and has_commentary_suffix(source)) or self.video:
            return False
        placed = matching.placements([source], stored, lambda text: None, headings=self.headings)
        return len(placed) == 1 and placed[0].target is not None and not placed[0].found.path

    def _videos_in(self, source: Path, stored: list[Video]) -> list[Video]:
        if not has_commentary_suffix(source):
            return [describe_video(path, self.warn) for path in expand_folders([source])]
        chosen = self._chosen_among(stored)
        only = stored[0] if len(stored) == 1 and not given_timing().fps else None
        timing = matching.timing_among(stored, chosen or only)
        found = self._read_whole(source, timing)
        if chosen and len(found) == 1 and not (found[0].path or found[0].key):
            notes = with_timecode(chosen.notes, found[0].notes)
            found = [replace(chosen, tracks=found[0].tracks, notes=notes)]
        found = with_files(choose(found, self.video, self.track), self.warn)
        placed = [Placement(source, own, own, matching.overrun_warning(own, own.tracks)) for own in found]
        self._tell(placed)
        return matching.as_videos(placed, self.name, self.author)

    def tracks_in(self, sources: Sequence[Path], videos: list[Video]) -> Iterator[Video]:
        """A folder is one system, and so are files from one folder that are each about another video."""
        if sources and not videos:
            raise StudioError(f"{sources[0]}: the project has no videos to match it with; add those first")
        for (folder, is_whole), group in groupby(
            sources, lambda own: (own, True) if own.is_dir() else (own.parent, False)
        ):
            files = matching.commentary_files(folder) if is_whole else list(group)
            if is_whole:
                placed = matching.placements(files, videos, self.warn, headings=self.headings)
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

    def _chosen_among(self, stored: list[Video]) -> Video | None:
        """The project's video that `video` names. It takes a file that names none."""
        with suppress(StudioError):
            return choose(stored, self.video, None)[0] if self.video else None
        return None

    def _read_whole(self, file: Path, timing: Timing) -> list[Video]:
        if is_table(file):
            return read_commentary(file, self.warn, self.headings, timing)
        return read_any(file, self.warn, timing)

    def _place(self, file: Path, videos: list[Video]) -> list[Placement]:
        timing = matching.timing_among(videos, None if videos[1:] else videos[0])
        found = choose(self._read_whole(file, timing), self.video, self.track)
        if len(videos) > 1:
            return matching.place(file, found, matching.VideoFinder(videos))
        notes = with_timecode(videos[0].notes, notes_for(videos[0], found))
        own = replace(videos[0], tracks=tracks_for(videos[0], found, file), notes=notes)
        return [Placement(file, own, own, matching.overrun_warning(own, own.tracks))]

    def _tell(self, placed: list[Placement]) -> None:
        if self.show:
            for own in placed:
                target = own.target.name if own.target else "left out"
                self.show(f"{own.file}: {own.found.name} → {target}. {own.problem}".strip())
            return
        problems = [own for own in placed if own.problem]
        for own in problems[:_MOST_LISTED]:
            self.warn(
                f"{own.file.name}: {own.problem}."
                if own.target
                else f"{own.file.name}: {own.found.name} is left out: {own.problem}."
            )
        if len(problems) > _MOST_LISTED:
            self.warn(f"There are {len(problems) - _MOST_LISTED:,} more like these. --dry-run lists them all.")
