"""Edits to a project's videos and tracks."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, cast

from commentary_studio.core.base.frame_clock import FrameClock, join_timecode, split_timecode
from commentary_studio.core.base.wording import distinct_names
from commentary_studio.core.domain.choosing import is_same_video, outside_name
from commentary_studio.core.domain.commentary import Span, Split, Track, Video, new_id, with_timecode
from commentary_studio.core.domain.contents import Contents
from commentary_studio.core.domain.edits import Edit, Row, track_rows
from commentary_studio.core.domain.quiet import joined_spans


def find_video(contents: Contents, video: Video) -> Video | None:
    return next((known for known in contents.videos if is_same_video(known, video)), None)


class _Draft:
    """A project's videos and tracks, without their lines, while more videos are being added to it."""

    def __init__(self, contents: Contents) -> None:
        videos = contents.children(None)
        self._contents = Contents(row for video in videos for row in (video, *contents.children(video.item.id)))
        self._next_position = contents.next_position(None)
        self._ids_by_key: dict[str, list[str]] = defaultdict(list)  # Data sets have thousands of videos.
        for video in self._contents.videos:
            self._index(video)

    def add(self, video: Video, label: str) -> Edit:
        known = self._find(video)
        if known:
            edit = change(self._contents, known.id, label, **_missing_facts(known, video))
        else:
            edit = Edit(label, after=(Row(replace(video, tracks=()), position=self._next_position),))
            self._next_position += 1
            self._index(video)
        edit = edit.then(add_tracks(self._contents, (known or video).id, video.tracks))
        self._contents.apply(edit)
        return edit

    def _find(self, video: Video) -> Video | None:
        similar = (self._contents.video(video_id) for key in lookup_keys(video) for video_id in self._ids_by_key[key])
        return next((other for other in similar if is_same_video(other, video)), None)

    def _index(self, video: Video) -> None:
        for key in lookup_keys(video):
            self._ids_by_key[key].append(video.id)


def add_videos(contents: Contents, videos: Sequence[Video], label: str = "Add video") -> Edit:
    """Adds each video. Where the project has it already, its tracks and its file go to that one."""
    draft = _Draft(contents)
    before: dict[str, Row] = {}
    after: dict[str, Row] = {}
    for video in videos:  # Joining the steps with `Edit.then` would take quadratic time.
        step = draft.add(video, label)
        before |= {row.item.id: row for row in step.before if row.item.id not in after}
        after |= {row.item.id: row for row in step.after}
    return Edit(label, tuple(before.values()), tuple(after.values()))


def lookup_keys(video: Video) -> list[str]:
    """Two videos that are the same share at least one of these, so they can be looked up by them."""
    return [key for key in (video.id, video.fingerprint, video.path, outside_name(video)) if key]


def _missing_facts(known: Video, arriving: Video) -> dict[str, Any]:
    facts: dict[str, Any] = {
        "key": known.key or arriving.key,
        "duration_ms": known.duration_ms or arriving.duration_ms,
        "match": known.match or arriving.match,
        "notes": with_timecode(known.notes, arriving.notes),
    }
    if arriving.fingerprint and Path(arriving.path or "").is_file():
        facts |= {"path": arriving.path, "fingerprint": arriving.fingerprint, "duration_ms": arriving.duration_ms}
    return facts


def add_tracks(contents: Contents, video_id: str, tracks: Iterable[Track], label: str = "Add track") -> Edit:
    """Each track gets a name of its own, and new ids if the project already has it."""
    names = [row.item.name for row in contents.children(video_id) if isinstance(row.item, Track)]
    rows: list[Row] = []
    seen: set[str] = set()
    for position, track in enumerate(tracks, contents.next_position(video_id)):
        ids = [track.id, *(line.id for line in track.utterances)]
        repeats_an_id = len(set(ids) - seen) < len(ids)
        if repeats_an_id or any(item_id in contents for item_id in ids):
            track = _with_new_ids(track)
        seen.update(ids)
        names = distinct_names([*names, track.name])
        rows += track_rows(video_id, replace(track, name=names[-1]), position)
    return Edit(label, after=tuple(rows))


def _with_new_ids(track: Track) -> Track:
    return replace(track, id=new_id(), utterances=tuple(replace(line, id=new_id()) for line in track.utterances))


def change(contents: Contents, item_id: str, label: str, **changes: Any) -> Edit:
    row = contents.row(item_id)
    return Edit(label, (row,), (replace(row, item=replace(row.item, **changes)),))


def set_quiet(contents: Contents, video_id: str, spans: Iterable[Span], label: str) -> Edit:
    quiet_ms = joined_spans(span for span in spans if span[0] < span[1])
    return change(contents, video_id, label, notes=replace(contents.video(video_id).notes, quiet_ms=quiet_ms))


def set_timecode(contents: Contents, video_id: str, start: str, fps: str = "") -> Edit:
    """An empty `start` brings back the file's own. With `fps`, the start is checked against it, and both are stored."""
    notes = contents.video(video_id).notes
    if start := start.strip():
        start = FrameClock.of(fps, start).start if fps else join_timecode(*split_timecode(start), ";" in start)
    frame_rate = FrameClock.of(fps, start).fps if fps else notes.frame_rate
    notes = replace(notes, start_timecode=start, frame_rate=frame_rate)
    return change(contents, video_id, "Set timecode", notes=notes)


def set_splits(contents: Contents, splits: Mapping[str, Split | None]) -> Edit:
    rows = [contents.row(video_id) for video_id in splits]
    changed = (replace(row, item=replace(cast(Video, row.item), split=splits[row.item.id])) for row in rows)
    return Edit("Set split", tuple(rows), tuple(changed))


def remove(contents: Contents, item_id: str, label: str) -> Edit:
    return Edit(label, before=tuple(contents.with_descendants(item_id)))


def duplicate_track(contents: Contents, track_id: str) -> Edit:
    edit = add_tracks(contents, contents.parent_id(track_id), [contents.track(track_id)], "Duplicate track")
    copy_id = edit.after[0].item.id
    takes = (replace(take, id=new_id()) for take in contents.takes(track_id))
    take_rows = tuple(Row(take, copy_id, position) for position, take in enumerate(takes))
    return edit.then(Edit("", after=take_rows))


def move_track(contents: Contents, track_id: str, steps: int) -> Edit:
    before = contents.children(contents.parent_id(track_id))
    index = [row.item.id for row in before].index(track_id)
    reordered = list(before)
    moved = reordered.pop(index)
    reordered.insert(max(0, index + steps), moved)
    after = (replace(row, position=old.position) for row, old in zip(reordered, before, strict=True))
    return Edit("Move track", tuple(before), tuple(after))
