"""Writing commentary files, in the format that a name or a suffix chooses."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path

from commentary_studio.core.base.errors import StudioError
from commentary_studio.core.base.guard import Guard
from commentary_studio.core.base.wording import counted
from commentary_studio.core.domain.choosing import listing
from commentary_studio.core.domain.commentary import Video
from commentary_studio.core.formats.base import Format
from commentary_studio.core.formats.file_names import paths_by_match, paths_by_video
from commentary_studio.core.formats.fitting import content_of
from commentary_studio.core.formats.known import WRITABLE
from commentary_studio.core.formats.limits import check_readable
from commentary_studio.core.formats.replacing import files_of, output_kind
from commentary_studio.core.media.suffixes import VIDEO_SUFFIXES


def writer_for(path: Path, name: str | None = None) -> Format:
    """The format with this name. Without a name, it is the first with the path's suffix."""
    suffix = path.suffix.lower()
    if suffix in (*VIDEO_SUFFIXES, ".commentary"):
        raise StudioError(f"{path}: commentary text is never written to a video's or a project's name")
    if name:
        return _writer_named(name)
    for kind in WRITABLE:
        if suffix in kind.suffixes:
            return kind
    suffixes = ", ".join(dict.fromkeys(kind.suffixes[0] for kind in WRITABLE))
    raise StudioError(f"{path}: its suffix names no format that can be written; use one of {suffixes}")


def _writer_named(name: str) -> Format:
    by_name = {kind.name: kind for kind in WRITABLE}
    if name.lower() not in by_name:
        raise StudioError(f"{name!r} is not a format that can be written; choose {', '.join(by_name)}")
    return by_name[name.lower()]


def check_output(path: Path, name: str | None, guard: Guard, main: Path | None = None) -> None:
    """Whatever would keep commentary from being written there is an error now, before slow work."""
    guard.check(path, output_kind(writer_for(path, name)), main)


def write_commentary(
    videos: Sequence[Video],
    path: Path,
    name: str | None,
    warn: Callable[[str], None],
    guard: Guard = Guard(),
    main: Path | None = None,
    *,
    in_timecode: bool | None = None,
) -> None:
    """With `in_timecode`, the file counts in frames. By default, only a script of a video with a stated start does."""
    kind = writer_for(path, name)
    with guard.reading(*files_of(videos)).replacing(path, output_kind(kind), main) as temporary:
        content = _encoded(content_of(videos, path, kind, warn, in_timecode=in_timecode), kind)
        check_readable(videos, content, path)
        temporary.write_bytes(content)


def names_folder(target: str) -> bool:
    """Whether an output that the user typed is a folder, or is meant to become one."""
    return target.endswith(("/", os.sep)) or os.path.isdir(target)  # noqa: PTH112 (It raises for no name.)


def write_each(
    videos: Sequence[Video],
    folder: Path,
    name: str,
    warn: Callable[[str], None],
    guard: Guard = Guard(),
    *,
    in_timecode: bool | None = None,
) -> list[Path]:
    """Writes a file for each video, or for each track if the format holds only one, and returns their paths.

    SoccerNet's formats get one for each match. Whatever would keep one from being written is an error before any is.
    """
    kind = _writer_named(name)
    filled = [video for video in videos if video.tracks]
    are_matches = kind.holds_match and all(video.match and video.match.game for video in filled)
    parts = (paths_by_match if are_matches else paths_by_video)(filled, folder, kind)
    if not parts:
        raise StudioError(f"{folder}: there is no track to write")
    if bare := [video for video in videos if not video.tracks]:
        warn(f"No file is written for {counted(len(bare), 'video')} with no track: {listing(bare)}.")
    guard = guard.reading(*files_of(videos))
    contents = {}
    for path, own in parts.items():
        guard.check(path, output_kind(kind), folder)
        contents[path] = _encoded(content_of(own, path, kind, warn, in_timecode=in_timecode), kind)
        check_readable(own, contents[path], path)
    for path, content in contents.items():
        guard.write(path, output_kind(kind), content, folder)
    return list(contents)


def commentary_text(videos: Sequence[Video], path: Path, name: str | None, warn: Callable[[str], None]) -> str:
    """What a file at `path` would hold."""
    kind = writer_for(path, name)
    content = content_of(videos, path, kind, warn)
    if not isinstance(content, str):
        raise StudioError(f"the format {kind.name} is not text, and can only be written to a file; name one with -o")
    return content


def _encoded(content: str | bytes, kind: Format) -> bytes:
    """A file with a NUL in it is not text, and could not be read again."""
    return content.replace("\0", "\ufffd").encode(kind.encoding, "replace") if isinstance(content, str) else content
