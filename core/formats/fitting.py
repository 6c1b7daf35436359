"""Fitting commentary to what a format can hold."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from commentary_studio.core.base.errors import StudioError
from commentary_studio.core.base.wording import counted
from commentary_studio.core.domain.choosing import listing
from commentary_studio.core.domain.commentary import Track, Utterance, Video, commentary_of, without_rejected
from commentary_studio.core.domain.line_takes import takes_of
from commentary_studio.core.domain.whole_video import is_whole_video
from commentary_studio.core.formats import (
    captions,
    native,
)
from commentary_studio.core.formats.base import Format
from commentary_studio.core.formats.timing import states_start
from commentary_studio.core.media.videos import frame_clock


def content_of(
    videos: Sequence[Video], path: Path, kind: Format, warn: Callable[[str], None], *, in_timecode: bool | None = None
) -> str | bytes:
    """What a file of this format at `path` would hold. Whatever the format loses is a warning or an error."""
    if kind is not native.FORMAT:
        videos = [_as_exported(video, kind, warn) for video in without_systems(videos, kind, warn) if video.tracks]
        _check_fits(videos, kind, path)
        if kind.times == "needed":
            videos = with_times(videos, path)
        elif kind.times == "none":
            videos = _as_captions(videos, warn)
    elif any(takes_of(line) for video in videos for track in video.tracks for line in track.utterances):
        warn(f"The sound of lines' takes stays in the project: {path.name} holds only their times and words.")
    if in_timecode is None and kind.is_document:
        in_timecode = states_start(videos[0]) and frame_clock(videos[0]) is not None
    if in_timecode and not kind.counts_frames:
        raise StudioError(f"{path}: this format has no frame timecodes; those that do are csv, tsv, docx and xlsx")
    if in_timecode and (unrated := next((video for video in videos if not frame_clock(video)), None)):
        raise StudioError(f"{path}: timecodes need a frame rate, and {unrated.name} has none; give one with --fps")
    write = (in_timecode and kind.write_timecode) or kind.write
    assert write
    return write(videos, path)


def _as_exported(video: Video, kind: Format, warn: Callable[[str], None]) -> Video:
    """A format that holds one track takes the commentary rather than the actions."""
    tracks = video.tracks
    if not kind.many_tracks or kind.times == "none":
        tracks = commentary_of(video) or tracks
    return replace(video, tracks=tuple(_spoken(track, warn) for track in tracks))


def with_times(videos: Sequence[Video], path: Path) -> list[Video]:
    """The videos for a format that needs times. An untimed caption runs to its video's end, which must be known."""
    timed = list(map(captions.with_length, videos))
    unknown = [
        video
        for video in timed
        if not video.duration_ms and any(is_whole_video(own, line) for own in video.tracks for line in own.utterances)
    ]
    if unknown:
        raise StudioError(
            f"{path}: this format needs times, but the captions of {listing(unknown)} have none, and no length is "
            "known to give them. Add the videos' files to a project first, or write csv, jsonl or coco"
        )
    return timed


def without_systems(videos: Sequence[Video], kind: Format, warn: Callable[[str], None]) -> list[Video]:
    """In a file of captions every track is a reference, so a machine's is left out if there are people's."""
    tracks = [track for video in videos for track in commentary_of(video)]
    names = list(dict.fromkeys(track.name for track in tracks if track.kind == "generated"))
    if not (kind.times == "none" and kind.many_tracks and names) or all(own.kind == "generated" for own in tracks):
        return list(videos)
    warn(f"Left out, as a machine's work among references: {', '.join(map(repr, names))}.")
    return [replace(video, tracks=tuple(own for own in video.tracks if own.kind != "generated")) for video in videos]


def _as_captions(videos: Sequence[Video], warn: Callable[[str], None]) -> list[Video]:
    """Each track becomes one caption."""
    if joined := sum(len(track.utterances) > 1 for video in videos for track in video.tracks):
        warn(f"This format has no times, so the lines of {counted(joined, 'track')} were joined into one caption each.")

    def as_caption(track: Track) -> Track:
        lines = track.utterances
        whole = [Utterance(0, lines[-1].end_ms, " ".join(line.text for line in lines))] if lines else []
        return replace(track, utterances=tuple(whole))

    return [replace(video, tracks=tuple(map(as_caption, video.tracks))) for video in videos]


def _spoken(track: Track, warn: Callable[[str], None]) -> Track:
    track = without_rejected(track)
    lines = tuple(line for line in track.utterances if line.text.strip())
    if len(lines) < len(track.utterances):
        warn(f"{track.name}: {len(track.utterances) - len(lines)} of its lines have no text, and were left out")
    return replace(track, utterances=lines)


def _check_fits(videos: Sequence[Video], kind: Format, path: Path) -> None:
    if not videos:
        raise StudioError(f"{path}: there is no track to write")
    if len(videos) > 1 and not kind.many_videos:
        raise StudioError(f"{path}: this format holds one video; choose with --video from {listing(videos)}")
    for video in videos:
        if len(video.tracks) > 1 and not kind.many_tracks:
            raise StudioError(f"{path}: this format holds one track; choose with --track from {listing(video.tracks)}")
