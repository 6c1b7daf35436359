"""Matching commentary files with videos by their names, as one system's or one person's work."""

import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from commentary_studio.core.base.errors import StudioError
from commentary_studio.core.base.timecodes import short_clock
from commentary_studio.core.base.wording import counted, distinct_names
from commentary_studio.core.domain.choosing import is_same_video, outside_name, shorter_names
from commentary_studio.core.domain.commentary import Track, Video, with_timecode
from commentary_studio.core.domain.contents import Contents
from commentary_studio.core.domain.edits import Edit, Row, track_rows
from commentary_studio.core.domain.library_edits import lookup_keys
from commentary_studio.core.domain.origin import origin_of
from commentary_studio.core.domain.whole_video import is_untimed
from commentary_studio.core.formats import read_commentary, ttml
from commentary_studio.core.formats.base import as_machines_track
from commentary_studio.core.formats.decoding import EncodingNeeded, skim_source
from commentary_studio.core.formats.options import ReadOptions
from commentary_studio.core.formats.sheet import ChoiceNeeded
from commentary_studio.core.formats.timing import Timing, TimingNeeded, timing_needed
from commentary_studio.core.formats.video_lists import read_video_list
from commentary_studio.core.media.suffixes import VIDEO_SUFFIXES
from commentary_studio.core.media.videos import existing_file
from commentary_studio.core.project.importing import has_commentary_suffix

Author = Literal["person", "machine"]

_SLACK_MS = 5000  # Or a twentieth of the video, if that is more.


@dataclass(frozen=True)
class Placement:
    """Where one video's worth of a file goes."""

    file: Path
    found: Video
    target: Video | None
    problem: str = ""  # Why it has no target, or what looks wrong.
    needed: TimingNeeded | None = None  # What the user must say before the file can be read.
    choice: ChoiceNeeded | None = None  # Likewise, of a table's columns or unit.
    encoding: EncodingNeeded | None = None


def commentary_files(folder: Path) -> list[Path]:
    files = (file for file in folder.rglob("*") if has_commentary_suffix(file) and file.is_file())
    return sorted(file for file in files if not file.name.startswith(".") and not _is_other_xml(file))


def _is_other_xml(file: Path) -> bool:
    """Cameras and editing programs leave XML files beside their videos."""
    if file.suffix.lower() != ".xml":
        return False
    with suppress(StudioError, OSError):
        return not ttml.recognises(skim_source(file).text)
    return True


class VideoFinder:
    def __init__(self, videos: Iterable[Video]) -> None:
        self._by_key: dict[str, list[Video]] = defaultdict(list)
        self._by_name: dict[str, dict[str, Video]] = defaultdict(dict)
        for video in videos:
            for key in lookup_keys(video):
                self._by_key[key].append(video)
            for name in (outside_name(video), video.name, Path(video.path or "").stem):
                self._by_name[_plain(name)][video.id] = video

    def candidates(self, found: Video, *, is_whole_file: bool) -> list[Video]:
        same = {
            own.id: own for key in lookup_keys(found) for own in self._by_key.get(key, ()) if is_same_video(own, found)
        }
        if same:
            return list(same.values())
        name = found.name if has_own_number(found) else outside_name(found)
        shorter = shorter_names(name) if is_whole_file else []
        named = (self._by_name.get(_plain(own)) for own in (name, *shorter) if own)
        return list(next(filter(None, named), {}).values())

    def same(self, found: Video) -> list[Video]:
        """Those that are surely this video, and not only its namesakes."""
        return [own for own in self.candidates(found, is_whole_file=False) if is_same_video(own, found)]


def has_own_number(video: Video) -> bool:
    """Whether its key is a number that one COCO file gave it, and by which that file's results know it."""
    return bool(video.key and video.key.isdecimal() and video.key != video.name)


def timing_among(videos: Iterable[Video], fallback: Video | None = None, timing: Timing | None = None) -> Timing:
    """A file's timecodes count by whichever of these videos it goes to. `fallback` takes a file that names none."""
    finder = VideoFinder(videos)
    timing = timing or Timing()

    def find(named: Video, is_alone: bool) -> Video | None:
        candidates = finder.candidates(named, is_whole_file=is_alone)
        return candidates[0] if len(candidates) == 1 else None

    return replace(timing, find=find, video=fallback or timing.video)


def _plain(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold().removeprefix("v_")


def placements(
    files: Sequence[Path],
    videos: Sequence[Video],
    warn: Callable[[str], None],
    *,
    fallback: Video | None = None,
    options: ReadOptions | None = None,
) -> list[Placement]:
    """`fallback` takes a file that is about one video and names none. A file that cannot be read stops no other."""
    finder = VideoFinder(videos)
    options = options or ReadOptions()
    options = options.timed_by(timing_among(videos, fallback, options.timing))
    placed = []
    for file in files:
        try:
            content = read_or_list(file, finder, warn, options)
        except StudioError as error:
            problem = str(error).removeprefix(f"{file}: ")
            choice = error.__cause__ if isinstance(error.__cause__, ChoiceNeeded) else None
            encoding = error.__cause__ if isinstance(error.__cause__, EncodingNeeded) else None
            placed.append(Placement(file, Video(file.stem), None, problem, timing_needed(error), choice, encoding))
            continue
        placed += place(file, content, finder, fallback)
    return placed


def read_or_list(file: Path, finder: VideoFinder, warn: Callable[[str], None], options: ReadOptions) -> list[Video]:
    """A file's commentary or, if it lists any of the finder's videos or a video file, those with no tracks."""
    try:
        return read_commentary(file, warn, options)
    except StudioError as error:
        listed = []
        with suppress(StudioError):
            listed = read_video_list(file, options.encoding)
            if any(finder.candidates(video, is_whole_file=False) or existing_file(video) for video in listed):
                return listed
        names_files = all(Path(video.path or "").suffix.lower() in VIDEO_SUFFIXES for video in listed)
        if listed and names_files and not isinstance(error, ChoiceNeeded):
            raise StudioError(
                f"{file}: none of the videos that it lists is known here; add the videos first"
            ) from error
        raise


def is_list(content: Sequence[Video]) -> bool:
    """Whether a file only names videos, and has no commentary on them."""
    return bool(content) and not any(video.tracks or video.fingerprint or video.match for video in content)


def place(file: Path, content: Sequence[Video], finder: VideoFinder, fallback: Video | None = None) -> list[Placement]:
    placed = []
    for found in content:
        is_whole_file = len(content) == 1 and bool(found.tracks)  # A name in a list is taken as it stands.
        candidates = finder.candidates(found, is_whole_file=is_whole_file)
        if not candidates and fallback and is_whole_file:
            candidates = [fallback]
        if len(candidates) == 1:
            placed.append(Placement(file, found, candidates[0], overrun_warning(candidates[0], found.tracks)))
        else:
            placed.append(Placement(file, found, None, f"{len(candidates) or 'no'} videos have this name"))
    return placed


def overrun_warning(video: Video, tracks: Iterable[Track]) -> str:
    if video.duration_ms is None:
        return ""
    latest_ms = video.duration_ms + max(_SLACK_MS, video.duration_ms // 20)
    timed = (track for track in tracks if not is_untimed(track))
    late = [line.end_ms for track in timed for line in track.utterances if line.end_ms > latest_ms]
    if not late:
        return ""
    lengths = f"it lasts {short_clock(video.duration_ms, 0)}, and they run to {short_clock(max(late), 0)}"
    return f"{counted(len(late), 'line')} far past the end of {video.name}: {lengths}. Check its unit of time"


def as_videos(placed: Iterable[Placement], name: str, author: Author | None) -> list[Video]:
    """Each target, with just its new tracks, and with what its file told of its timecode, split and length."""
    return [
        replace(
            each.target,
            tracks=as_work_of(each.found.tracks, name, author),
            notes=with_timecode(each.target.notes, each.found.notes),
            split=each.found.split,
            key=each.target.key or (each.found.key if has_own_number(each.found) else None),
            duration_ms=each.target.duration_ms
            or (each.found.duration_ms if any(map(is_untimed, each.found.tracks)) else None),
        )
        for each in placed
        if each.target
    ]


def as_work_of(tracks: Sequence[Track], name: str, author: Author | None) -> tuple[Track, ...]:
    """One video's tracks. Where there are several, they keep their own names, unless those only number them."""
    names = [track.name for track in tracks]
    if name and names == distinct_names(names[:1] * len(names)):
        tracks = [replace(own, name=new) for own, new in zip(tracks, distinct_names([name] * len(names)), strict=True)]
    return tuple(by_author(track, author) if author else track for track in tracks)


def without_known(contents: Contents, videos: Sequence[Video]) -> tuple[list[Video], list[str]]:
    """The videos less the tracks that the project has under the same name and with the same lines; and those names."""

    def content(track: Track) -> tuple[object, ...]:
        if is_untimed(track):  # Its end depends on whether the video's length was known.
            return track.name, *(line.text for line in track.utterances)
        return track.name, *((line.start_ms, line.end_ms, line.text) for line in track.utterances)

    finder = VideoFinder(contents.videos)
    kept = []
    names: list[str] = []
    for video in videos:
        known = {content(track) for own in finder.same(video) for track in own.tracks}
        names += [track.name for track in video.tracks if content(track) in known]
        kept.append(replace(video, tracks=tuple(track for track in video.tracks if content(track) not in known)))
    return kept, list(dict.fromkeys(names))


def by_author(track: Track, author: Author) -> Track:
    """A machine's lines are never trained on or taken as references until a person has approved them."""
    if track.kind not in ("reference", "generated"):
        return track
    if author == "machine":
        return as_machines_track(track)
    lines = tuple(replace(line, machine_text=None) for line in track.utterances)
    return replace(track, kind="reference", utterances=lines)


def set_author(contents: Contents, name: str, author: Author) -> Edit:
    """For the imported tracks of that name, in every video."""
    before: list[Row] = []
    after: list[Row] = []
    for track in (own for video in contents.videos for own in video.tracks if own.name == name and is_imported(own)):
        row = contents.row(track.id)
        assert row.parent_id
        before += track_rows(row.parent_id, track, row.position)
        after += track_rows(row.parent_id, by_author(track, author), row.position)
    return Edit(f"Mark as a {author}'s work", tuple(before), tuple(after))


def is_imported(track: Track) -> bool:
    origin = origin_of(track)
    return track.kind in ("reference", "generated") and origin.utterance_model is None and origin.soccer_model is None
