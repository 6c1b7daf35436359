"""Video files as a project knows them."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from commentary_studio.core.base.errors import StudioError
from commentary_studio.core.base.files import fingerprint
from commentary_studio.core.base.frame_clock import ZERO, FrameClock, FrameRate, parse_rate, standard_rate
from commentary_studio.core.domain.commentary import Video
from commentary_studio.core.jobs.messages import Notice, Progress, Report
from commentary_studio.core.media.reader import MediaInfo, VideoReader, probe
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


def frame_clock(video: Video, fps: str | None = None) -> FrameClock | None:
    """The video's timecode. The rate is its file's, or else the stored one, or else `fps`; without any there is none.

    The start is the stored one, or else the file's, and says whether frames are dropped. Without one, the rate says so.
    """
    stated = [parse_rate(text) for text in (video.notes.frame_rate, fps) if text]
    info = file_info(video)
    rates = [FrameRate(standard_rate(info.frames_per_second), None), *stated] if info else stated
    if not rates:
        return None
    start = stated_start(video)
    drop_frame = ";" in start if start else next((drop for _, drop in rates if drop is not None), False)
    return FrameClock.nearest(rates[0].rate, drop_frame, start or ZERO)


def stated_start(video: Video) -> str:
    """The start timecode that the user or the file gave. It is empty if neither did."""
    return video.notes.start_timecode or (info.start_timecode if (info := file_info(video)) else "")


def file_info(video: Video) -> MediaInfo | None:
    """None if the video has no file that can be read. A file is opened only once, so this is quick to call often."""
    with suppress(StudioError, OSError):
        if path := existing_file(video):
            facts = path.stat()
            return _probed(path, facts.st_mtime_ns, facts.st_size)
    return None


@lru_cache(maxsize=256)
def _probed(path: Path, *_version: int) -> MediaInfo:
    return probe(path)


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
