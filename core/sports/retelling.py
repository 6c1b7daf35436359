"""Keeping a match's commentary true as its actions, teams and players change."""

import random
import re
from collections.abc import Iterator, Sequence

import msgspec

from commentary_studio.core.domain.actions import GOAL, Action, action_of, actions_track
from commentary_studio.core.domain.commentary import Track, Utterance, Video
from commentary_studio.core.domain.contents import Contents
from commentary_studio.core.domain.details import Details, details_of, with_details
from commentary_studio.core.domain.edits import Edit
from commentary_studio.core.domain.line_edits import swap_lines
from commentary_studio.core.domain.origin import origin_of
from commentary_studio.core.jobs.lines import generated_track
from commentary_studio.core.review.edits import is_replaceable
from commentary_studio.core.sports.commentary import action_lines, composed_origin
from commentary_studio.core.sports.edits import commentary_tracks, take_offered
from commentary_studio.core.sports.halves import Half, half_of
from commentary_studio.core.sports.jobs import COMPOSED, CaptionJob
from commentary_studio.core.sports.lulls import Lulls, basis_at
from commentary_studio.core.sports.stories import Story, story_of

_CHANGED = "The match's actions have changed since this was written."
_SCORE = re.compile(r"\d ?[-–:] ?\d|\b(?:nil|lead|level|ahead|behind|goals?)\b", re.IGNORECASE)
_REFILLED_MS = 6000  # Around a line that has gone.


def touches_the_match(video: Video, edit: Edit) -> bool:
    """Whether it changed the video, one of its tracks as a whole, or one of its actions."""
    parents = {video.id, *(track.id for track in video.tracks if track.kind == "actions")}
    return video.match is not None and any(
        row.item.id == video.id or row.parent_id in parents for row in (*edit.before, *edit.after)
    )


def changed_actions(video: Video, edit: Edit) -> list[Action]:
    """As they were and as they are. One that was only moved counts if it passed another."""
    changed = []
    for track in (own for own in video.tracks if own.kind == "actions"):
        before, after = (
            {
                row.item.id: action
                for row in rows
                if row.parent_id == track.id and isinstance(row.item, Utterance)
                if (action := action_of(row.item, or_marker=True))
            }
            for rows in (edit.before, edit.after)
        )
        was = sorted(track.utterances, key=lambda line: before[line.id].time_ms if line.id in before else line.start_ms)
        passed = {line.id for line, old in zip(track.utterances, was, strict=True) if line is not old}
        for action_id in before | after:
            versions = [own[action_id] for own in (before, after) if action_id in own]
            if action_id in passed or len({(own.label, own.side) for own in versions}) != len(versions) - 1:
                changed += versions
    return changed


def half_for(contents: Contents, video: Video, track: Track, asked: Sequence[str] = ()) -> Half | None:
    """Of the track of actions that is asked about, or that its lines tell of, or else of the first that is shown."""
    told = (*asked, *(details_of(line).action_id or "" for line in track.utterances))
    parents = dict.fromkeys(contents.parent_id(own) for own in told if own in contents)
    sources = [own for parent in parents for own in video.tracks if own.id == parent]
    source = min(sources[:1] if asked else sources, key=lambda own: own.hidden, default=actions_track(video))
    return half_of(video, contents.videos, source)[0] if source else None


def job_for(half: Half, track: Track, wanted: Sequence[str]) -> CaptionJob:
    """Asks for lines in the manner of those on `track`, but unlike them."""
    origin = origin_of(track)
    lines = [line for line in track.utterances if not (details_of(line).fills_lull and is_replaceable(line))]
    return CaptionJob(
        half,
        model=origin.soccer_model or COMPOSED,
        talkativeness=0.5 if origin.talkativeness is None else origin.talkativeness,
        details=bool(origin.details),
        two_voices=bool(origin.two_voices),
        seed=random.randrange(2**31),
        wanted=tuple(wanted),
        said=tuple(line for line in lines if details_of(line).action_id not in wanted),
        replaced=tuple(line for line in lines if details_of(line).action_id in wanted),
    )


def outdated(lines: Sequence[Utterance], changed: Sequence[Action]) -> list[str]:
    """For lines that do not say what they rest on: the actions whose lines may now give a wrong score or count."""
    ids = {action.id for action in changed}
    since_ms = min((action.time_ms for action in changed), default=float("inf"))
    is_new_score = any(action.label == GOAL for action in changed)
    return [
        own.action_id
        for line in lines
        if (own := details_of(line)).action_id and not own.tells
        if own.action_id in ids
        or (line.start_ms >= since_ms and (own.remembers or (is_new_score and own.action == GOAL)))
    ]


def retell(
    contents: Contents, video_id: str, track_id: str, asked: Sequence[str] = (), changed: Sequence[Action] = ()
) -> Iterator[Edit]:
    """Edits to a composed track, each of which must be applied before the next is taken.

    The actions in `asked` get new lines, on a new track if there is no `track_id`.
    """
    video = contents.video(video_id)
    track = contents.track(track_id) if track_id else Track("")
    half = half_for(contents, video, track, asked)
    if half is None:
        return
    story = story_of(half)
    wanted = [*asked, *outdated(track.utterances, changed), *_no_longer_true(track, story)]
    if wanted:
        job = job_for(half, track, wanted)
        new_track = generated_track(composed_origin(job).as_mapping(), ())
        yield take_offered(contents, video_id, track_id, new_track, action_lines(job, story))
    if track_id:
        yield _with_true_lulls(contents, contents.track(track_id), half, story)


def retell_all(contents: Contents, video: Video, edit: Edit) -> Iterator[Edit]:
    """What must follow an edit on every composed track. Each must be applied before the next is taken."""
    if touches_the_match(video, edit):
        changed = changed_actions(video, edit)
        for track in commentary_tracks(video):
            yield _without_lost_actions(contents, track, changed)
            if origin_of(track).soccer_model == COMPOSED:
                yield from retell(contents, video.id, track.id, changed=changed)


def _without_lost_actions(contents: Contents, track: Track, changed: Sequence[Action]) -> Edit:
    """The line of an action that was deleted or rejected goes too, unless it is a person's work."""
    lost = {own.id for own in changed if own.id not in contents or contents.line(own.id).review == "rejected"}
    old = [line for line in track.utterances if details_of(line).action_id in lost]
    kept = [_noted(line, "Its action is no longer there.") for line in old if not is_replaceable(line)]
    return swap_lines(contents, "", track.id, old, kept, by_machine=True)


def _no_longer_true(track: Track, story: Story) -> Iterator[str]:
    digests = {news.action.id: news.digests for news in story.news}
    for details in map(details_of, track.utterances):
        if details.tells and details.action_id in digests and list(details.tells) != digests[details.action_id]:
            yield details.action_id


def _with_true_lulls(contents: Contents, track: Track, half: Half, story: Story) -> Edit:
    """A model's line costs a request, so it is kept, with a note if it speaks of the score."""
    old, new, gaps = [], [], []
    for line in track.utterances:
        details = details_of(line)
        if details.fills_lull and list(details.tells or ()) != [basis := basis_at(half, line.start_ms)]:
            old.append(line)
            if is_replaceable(line) and not details.prompt:
                gaps.append((line.start_ms - _REFILLED_MS, line.end_ms + _REFILLED_MS))
            else:
                noted = _noted(line, _CHANGED) if _SCORE.search(line.text) else line
                new.append(with_details(noted, Details(tells=[basis])))
    if gaps:
        gone = {line.id for line in old} - {line.id for line in new}
        kept = [line for line in track.utterances if line.id not in gone]
        job = msgspec.structs.replace(job_for(half, track, ()), seed=origin_of(track).seed or 0)
        new += Lulls(job, story, kept, gaps).lines(calls_scenes=not origin_of(track).utterance_model)
    return swap_lines(contents, "", track.id, old, new, by_machine=True)


def _noted(line: Utterance, note: str) -> Utterance:
    earlier = details_of(line).note or ""
    return line if note in earlier else with_details(line, Details(note=f"{earlier} {note}".strip()))
