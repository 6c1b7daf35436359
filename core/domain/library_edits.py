"""Edits to a project's videos and tracks."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, cast

from commentary_studio.core.base.wording import distinct_names
from commentary_studio.core.domain.choosing import is_same_video, outside_name
from commentary_studio.core.domain.commentary import Split, Track, Video, new_id
from commentary_studio.core.domain.contents import Contents
from commentary_studio.core.domain.edits import Edit, Row, track_rows


def find_video(contents: Contents, video: Video) -> Video | None:
    return next((known for known in contents.videos if is_same_video(known, video)), None)


def add_videos(contents: Contents, videos: Sequence[Video], label: str = "Add video") -> Edit:
    """Adds each video, or its tracks and file to the same video where the project has it already."""
    draft = Contents(row for video in contents.children(None) for row in (video, *contents.children(video.item.id)))
    index: dict[str | None, list[str]] = defaultdict(list)  # Data sets have thousands of videos.
    for known in draft.videos:
        _index(index, known)
    before: dict[str, Row] = {}
    after: dict[str, Row] = {}
    position = draft.next_position(None)
    for video in videos:
        similar = (draft.video(video_id) for mark in marks_of(video) for video_id in index[mark])
        same = next((other for other in similar if is_same_video(other, video)), None)
        if same is None:
            step = Edit(label, after=(Row(replace(video, tracks=()), None, position),))
            position += 1
            _index(index, video)
        else:
            step = change(draft, same.id, label, **_missing_facts(same, video))
        step = step.then(add_tracks(draft, (same or video).id, video.tracks))
        draft.apply(step)
        before |= {row.item.id: row for row in step.before if row.item.id not in after}
        after |= {row.item.id: row for row in step.after}
    return Edit(label, tuple(before.values()), tuple(after.values()))


def marks_of(video: Video) -> list[str]:
    return [mark for mark in (video.id, video.fingerprint, video.path, outside_name(video)) if mark]


def _index(index: dict[str | None, list[str]], video: Video) -> None:
    for mark in marks_of(video):
        index[mark].append(video.id)


def _missing_facts(known: Video, arriving: Video) -> dict[str, Any]:
    facts: dict[str, Any] = {"key": known.key or arriving.key, "duration_ms": known.duration_ms or arriving.duration_ms}
    facts["match"] = known.match or arriving.match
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
        if len(set(ids) - seen) < len(ids) or any(item_id in contents for item_id in ids):
            track = replace(track, id=new_id(), utterances=tuple(replace(u, id=new_id()) for u in track.utterances))
        seen.update(ids)
        names = distinct_names([*names, track.name])
        rows += track_rows(video_id, replace(track, name=names[-1]), position)
    return Edit(label, after=tuple(rows))


def change(contents: Contents, item_id: str, label: str, **changes: Any) -> Edit:
    row = contents.row(item_id)
    return Edit(label, (row,), (replace(row, item=replace(row.item, **changes)),))


def set_splits(contents: Contents, splits: Mapping[str, Split | None]) -> Edit:
    rows = [contents.row(video_id) for video_id in splits]
    changed = (replace(row, item=replace(cast(Video, row.item), split=splits[row.item.id])) for row in rows)
    return Edit("Set split", tuple(rows), tuple(changed))


def remove(contents: Contents, item_id: str, label: str) -> Edit:
    return Edit(label, before=tuple(contents.with_descendants(item_id)))


def duplicate_track(contents: Contents, track_id: str) -> Edit:
    edit = add_tracks(contents, contents.parent_id(track_id), [contents.track(track_id)], "Duplicate track")
    takes = enumerate(contents.takes(track_id))
    return edit.then(
        Edit("", after=tuple(Row(replace(take, id=new_id()), edit.after[0].item.id, n) for n, take in takes))
    )


def move_track(contents: Contents, track_id: str, steps: int) -> Edit:
    before = contents.children(contents.parent_id(track_id))
    order, index = list(before), [row.item.id for row in before].index(track_id)
    order.insert(max(0, index + steps), order.pop(index))
    return Edit(
        "Move track", tuple(before), tuple(replace(r, position=o.position) for r, o in zip(order, before, strict=True))
    )
