"""Edits to actions, and to the lines that tell of them."""

import math
import re
from collections.abc import Sequence
from dataclasses import replace

from commentary_studio.core.domain.actions import GOAL, Action, action_of, actions_track
from commentary_studio.core.domain.commentary import Track, Utterance, Video, time_to_say_ms
from commentary_studio.core.domain.contents import Contents
from commentary_studio.core.domain.details import Details, details_of, with_details
from commentary_studio.core.domain.edits import Edit
from commentary_studio.core.domain.library_edits import add_tracks, change
from commentary_studio.core.domain.line_edits import rewrite, swap_lines, with_text
from commentary_studio.core.domain.origin import origin_of
from commentary_studio.core.review.edits import is_replaceable, set_review
from commentary_studio.core.soccer.halves import Half
from commentary_studio.core.soccer.jobs import OPENING, SUMMARY, Spotted
from commentary_studio.core.soccer.planning import line_for, with_name
from commentary_studio.core.soccer.wording import ALWAYS_SAID, words_for


def commentary_tracks(video: Video) -> list[Track]:
    """The tracks of soccer lines that are shown and can be changed."""
    shown = (track for track in video.tracks if not (track.locked or track.hidden))
    return [track for track in shown if origin_of(track).soccer_model is not None]


def commentary_track(video: Video, chosen_id: str = "") -> Track | None:
    """The chosen one of those, or else the newest."""
    usable = commentary_tracks(video)
    return next((track for track in usable if track.id == chosen_id), usable[-1] if usable else None)


def add_action(contents: Contents, video: Video, action: Action) -> Edit:
    if track := actions_track(video):
        return swap_lines(contents, "Mark action", track.id, (), [action.as_line()])
    return add_tracks(contents, video.id, [Track("Actions", (action.as_line(),), kind="actions")], "Mark action")


def take_spotted(contents: Contents, video_id: str, found: Spotted) -> Edit:
    """What an earlier search found is hidden, so that commentary follows the new track."""
    edit = change(contents, video_id, "Find actions", match=found.match)
    for track in contents.video(video_id).tracks:
        if origin_of(track).spotter is not None:
            edit = edit.then(change(contents, track.id, "", hidden=True))
    return edit.then(add_tracks(contents, video_id, [found.track], "Find actions"))


def change_action(contents: Contents, action: Action) -> Edit:
    review = contents.line(action.id).review
    return rewrite(contents, "Change action", [replace(action.as_line(), review=review)])


def delete_actions(contents: Contents, video: Video, actions: Sequence[Utterance]) -> Edit:
    edit = swap_lines(contents, "Delete", contents.parent_id(actions[0].id), old=actions, new=())
    return edit.then(_untell(contents, video, actions))


def judge_actions(contents: Contents, video: Video, actions: Sequence[Utterance], *, is_right: bool) -> Edit:
    """A rejected action stays on its track, struck out, and no longer counts."""
    if is_right:
        return set_review(contents, actions, "accepted", "Confirm action")
    return set_review(contents, actions, "rejected", "Reject action").then(_untell(contents, video, actions))


def _untell(contents: Contents, video: Video, actions: Sequence[Utterance]) -> Edit:
    """The lines that told of them go, unless someone has reviewed those."""
    edit = Edit("")
    ids = {action.id for action in actions}
    for track in video.tracks:
        if not track.locked:
            told = [line for line in track.utterances if details_of(line).action_id in ids and is_replaceable(line)]
            edit = edit.then(swap_lines(contents, "", track.id, old=told, new=()))
    return edit


def outdated(lines: Sequence[Utterance], changed: Sequence[Action]) -> list[str]:
    """The actions whose lines give a score or a count that may be wrong, now that earlier actions have changed."""
    since_ms = min((action.time_ms for action in changed), default=math.inf)
    is_new_score = any(action.label == GOAL for action in changed)
    later = [details_of(line) for line in lines if line.start_ms > since_ms]
    return [
        own.action_id for own in later if own.action_id and (own.remembers or (is_new_score and own.action == GOAL))
    ]


def reordered(contents: Contents, video: Video, edit: Edit) -> list[Action]:
    """The actions that the edit has moved past another, each put just before the earlier of its two times."""
    track = actions_track(video)
    if track is None:
        return []
    before = {row.item.id: row.item for row in edit.before if row.parent_id == track.id}
    starts_ms = {key: item.start_ms for key, item in before.items() if isinstance(item, Utterance) and key in contents}
    earlier_order = sorted(track.utterances, key=lambda line: starts_ms.get(line.id, line.start_ms))
    moved = [line for line, was in zip(track.utterances, earlier_order, strict=True) if line is not was]
    actions = filter(None, (action_of(line) for line in moved if line.id in starts_ms))
    return [replace(own, time_ms=min(own.time_ms, starts_ms[own.id]) - 1) for own in actions]


def is_current(contents: Contents, line: Utterance) -> bool:
    """Whether the line's action is still there, and was not relabelled while the line was being written."""
    details = details_of(line)
    if details.action_id is None or details.action_id not in contents:
        return details.action_id in (OPENING, SUMMARY)
    action = action_of(contents.line(details.action_id), or_marker=True)
    return action is not None and action.label == details.action


def take_offered(contents: Contents, video_id: str, track_id: str, new_track: Track, line: Utterance) -> Edit:
    """A new line replaces machine lines for its action, and minor ones in its way. A person's line is kept."""
    track = commentary_track(contents.video(video_id), track_id)
    if track is None:
        return add_tracks(contents, video_id, [replace(new_track, utterances=(line,))], "Offer a line")
    details = details_of(line)
    same_action = [old for old in track.utterances if details_of(old).action_id == details.action_id]
    if kept := [old for old in same_action if not is_replaceable(old)]:
        offer = Details(alternatives=[line.text, *(details.alternatives or ())], note=f"Now offered: {line.text}")
        return rewrite(contents, "Offer a line", [with_details(old, offer) for old in kept])
    overlapping = [old for old in track.utterances if old.start_ms < line.end_ms and line.start_ms < old.end_ms]
    in_the_way = [old for old in overlapping if old not in same_action and _gives_way(old)]
    return swap_lines(contents, "Offer a line", track.id, old=[*same_action, *in_the_way], new=[line])


def displaced_by(line: Utterance, edit: Edit) -> list[Utterance]:
    """The lines for other actions that an edit from `take_offered` removes."""
    removed = (row.item for row in edit.before if isinstance(row.item, Utterance))
    return [old for old in removed if details_of(old).action_id != details_of(line).action_id]


def _gives_way(line: Utterance) -> bool:
    """A line for a goal or a card does not, nor does a line for no known action."""
    label = details_of(line).action
    return is_replaceable(line) and label is not None and words_for(label).rank <= ALWAYS_SAID


def name_player(contents: Contents, half: Half, action: Action, line: Utterance, player: str) -> Edit:
    """The line grows to fit its new text, as far as the next line allows."""
    text = _text_with_player(half, action, line, player)
    track = contents.track(contents.parent_id(line.id))
    later_starts = [other.start_ms for other in track.utterances if other.start_ms >= line.end_ms]
    end_ms = max(line.end_ms, min([line.start_ms + time_to_say_ms(text), *later_starts]))
    named = with_details(replace(with_text(line, text), end_ms=end_ms), Details(player=player))
    return rewrite(contents, "Name the player", [named]).then(name_action(contents, action, player))


def name_action(contents: Contents, action: Action, player: str) -> Edit:
    """Every line that is written for the action from now on has the name."""
    return rewrite(contents, "Name the player", [with_details(contents.line(action.id), Details(player=player))])


def _text_with_player(half: Half, action: Action, line: Utterance, player: str) -> str:
    """A line that a person has changed is patched as it stands, so that their other changes stay."""
    details = details_of(line)
    if line.text == line.machine_text and details.raw:
        return line_for(half, action, details.raw, line.start_ms, player).text
    former = details.player or action.player
    if former and former in line.text:
        return line.text.replace(former, player)
    team = re.escape(half.team(action.side))
    text, count = re.subn(rf"\b[Aa]n? (?:{team} )?player\b", lambda _: player, line.text, count=1)
    return text if count else with_name(text, action, player)
