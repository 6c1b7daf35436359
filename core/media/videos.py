"""Video files as a project knows them."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path

from commentary_studio.core.base.errors import StudioError
from commentary_studio.core.base.files import fingerprint
from commentary_studio.core.domain.commentary import Video
from commentary_studio.core.jobs.messages import Notice, Progress, Report
from commentary_studio.core.media.reader import VideoReader
from commentary_studio.core.media.suffixes import VIDEO_SUFFIXES


def describe_video(path: Path, warn: Callable[[str], None] | None = None) -> Video:
    return with_file(Video(path.stem), path, warn)


def with_file(video: Video, path: Path, warn: Callable[[str], None] | None = None) -> Video:
    """With `warn`, it also looks whether the file is cut short."""
    with VideoReader(path) as reader:
        duration_ms = reader.info.duration_ms
        if warn and (warning := reader.cut_short_warning()):
            warn(warning)
    return replace(video, path=str(path.resolve()), fingerprint=fingerprint(path), duration_ms=duration_ms)


def existing_file(video: Video) -> Path | None:
    return Path(video.path) if video.path and Path(video.path).is_file() else None


def videos_in(folder: Path) -> list[Path]:
    found = (path for path in folder.rglob("*") if path.suffix.lower() in VIDEO_SUFFIXES and path.is_file())
    return sorted(path for path in found if not path.name.startswith("."))


def expand_folders(inputs: Iterable[Path]) -> list[Path]:
    paths: list[Path] = []
    for path in inputs:
        found = videos_in(path) if path.is_dir() else [path]
        if not found:
            raise StudioError(f"{path}: holds no videos")
        paths += found
    return paths


def describe_folder(folder: Path, report: Report) -> list[Video]:
    """A file that cannot be read stops no other."""
    paths = expand_folders([folder])
    videos = []
    for number, path in enumerate(paths):
        report(Progress("store", f"Adding video {number + 1} of {len(paths)}", number, len(paths)))
        try:
            videos.append(describe_video(path, lambda text: report(Notice(text))))
        except StudioError as error:
            report(Notice(str(error)))
    return videos


def found_in(folder: Path, videos: Iterable[Video]) -> list[Video]:
    """Those missing videos that `folder` holds under the same name and with the same content, relinked."""
    relinked = []
    for video in videos:
        if video.path and not existing_file(video):
            candidate = folder / Path(video.path.replace("\\", "/")).name
            if candidate.is_file() and fingerprint(candidate) == video.fingerprint:
                relinked.append(replace(video, path=str(candidate.resolve())))
    return relinked


def unchanged_file(video: Video) -> Path:
    path = existing_file(video)
    if path is None:
        raise StudioError(
            f"{video.path or video.name}: is missing. Its commentary is safe; choose File ▸ Relink Video."
        )
    if video.fingerprint not in (None, fingerprint(path)):
        raise StudioError(f"{path}: has been replaced, so the lines may not fit it. Choose File ▸ Relink Video.")
    return path
