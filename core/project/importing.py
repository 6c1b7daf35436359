"""Deciding where the commentary in a file belongs."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from commentary_studio.core.base.errors import StudioError
from commentary_studio.core.domain.choosing import choose, is_same_video, listing
from commentary_studio.core.domain.commentary import Notes, Track, Video
from commentary_studio.core.formats import READABLE, read_commentary
from commentary_studio.core.formats.soccernet_matches import MatchOptions, read_matches
from commentary_studio.core.media.videos import describe_video, existing_file, with_file
from commentary_studio.core.project.connection import is_project
from commentary_studio.core.project.project import Project


def has_commentary_suffix(path: Path) -> bool:
    return path.suffix.lower() in {".txt", *(suffix for row in READABLE for suffix in row.suffixes)}


def read_any(path: Path, warn: Callable[[str], None]) -> list[Video]:
    """The videos of a commentary file, a project, or a folder of SoccerNet matches."""
    if path.is_dir() and (matches := read_matches(path, MatchOptions(), warn)):
        return matches
    if not is_project(path):
        return read_commentary(path, warn)
    with Project(path, read_only=True) as project:
        return project.contents.videos


def for_video(found: Sequence[Video], name: str | None, source: Path) -> list[Video]:
    """Narrows to what `--video` names: a video that `source` knows, or a file to lay its commentary on."""
    known_names = {known for video in found for known in (video.name, video.key, video.id, Path(video.path or "").name)}
    if name is None or (name in known_names and not Path(name).is_file()):
        return choose(found, name, None)
    video = describe_video(Path(name))
    notes = next((other.notes for other in found if len(found) == 1 or is_same_video(other, video)), Notes())
    return [replace(video, tracks=tracks_for(video, found, source), notes=notes)]


def tracks_for(video: Video, found: Sequence[Video], source: Path) -> tuple[Track, ...]:
    """A file about one video is taken at its word; one about many must name this video."""
    tracks = found[0].tracks if len(found) == 1 else tracks_naming(video, found)
    if not tracks:
        raise StudioError(f"{source}: has no commentary for {video.name!r}; its videos are {listing(found) or 'none'}")
    return tracks


def tracks_naming(video: Video, found: Sequence[Video]) -> tuple[Track, ...]:
    matching = [other for other in found if is_same_video(other, video)]
    matching = matching or [other for other in found if other.name == video.name]
    return tuple(track for other in matching for track in other.tracks)


def with_files(videos: Sequence[Video], warn: Callable[[str], None]) -> list[Video]:
    """Looks into the video files that a table or an export names, where they are present."""
    linked = []
    for video in videos:
        try:
            linked.append(with_file(video, path) if (path := existing_file(video)) else video)
        except StudioError as error:
            warn(str(error))
            linked.append(replace(video, path=None))
    return linked
