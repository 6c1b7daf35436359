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
from commentary_studio.core.domain.library_edits import add_tracks
from commentary_studio.core.domain.line_edits import rewrite, swap_lines, with_text
from commentary_studio.core.domain.origin import origin_of
from commentary_studio.core.review.edits import is_replaceable
from commentary_studio.core.soccer.halves import Half
from commentary_studio.core.soccer.planning import line_for
from commentary_studio.core.soccer.wording import ALWAYS_SAID, words_for


def commentary_track(video: Video) -> Track | None:
    """The newest track that the captioner made, of those that are shown and can be changed."""
    for track in reversed(video.tracks):
        if origin_of(track).soccer_model is not None and not track.locked and not track.hidden:
            return track
    return None


def add_action(contents: Contents, video: Video, action: Action) -> Edit:
    if track := actions_track(video):
        return swap_lines(contents, "Mark action", track.id, (), [action.as_line()])
    return add_tracks(contents, video.id, [Track("Actions", (action.as_line(),), kind="actions")], "Mark action")


def change_action(contents: Contents, action: Action) -> Edit:
    return rewrite(contents, "Change action", [action.as_line()])


def delete_actions(contents: Contents, video: Video, actions: Sequence[Utterance]) -> Edit:
    """The lines that told of them go too, unless someone has reviewed those."""
    edit = swap_lines(contents, "Delete", contents.parent_id(actions[0].id), old=actions, new=())
    ids = {action.id for action in actions}
    for track in video.tracks:
        if not track.locked:
            told = [line for line in track.utterances if details_of(line).action_id in ids and is_replaceable(line)]
            edit = edit.then(swap_lines(contents, "", track.id, old=told, new=()))
    return edit


def later_goals(half: Half, lines: Sequence[Utterance], changed: Sequence[Action]) -> list[str]:
    """The ids of the goals whose lines may give the wrong score, now that an earlier goal has changed."""
    since_ms = min((action.time_ms for action in changed if action.label == GOAL), default=math.inf)
    told = {details_of(line).action_id for line in lines}
    goals = [action for action in half.actions if action.label == GOAL]
    return [goal.id for goal in goals if goal.time_ms > since_ms and goal.id in told]


def is_current(contents: Contents, line: Utterance) -> bool:
    """Whether the line's action is still there, and was not relabelled while the line was being written."""
    details = details_of(line)
    if details.action_id is None or details.action_id not in contents:
        return False
    action = action_of(contents.line(details.action_id))
    return action is not None and action.label == details.action


def take_offered(contents: Contents, video_id: str, new_track: Track, line: Utterance) -> Edit:
    """A new line replaces machine lines for its action, and minor ones in its way. A person's line is kept."""
    track = commentary_track(contents.video(video_id))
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
    return rewrite(contents, "Name the player", [named])


def _text_with_player(half: Half, action: Action, line: Utterance, player: str) -> str:
    """A line that a person has changed is patched as it stands, so that their other changes stay."""
    details = details_of(line)
    if line.text == line.machine_text and details.raw is not None:
        return line_for(half, action, details.raw, line.start_ms, player).text
    if details.player and details.player in line.text:
        return line.text.replace(details.player, player)
    team = re.escape(half.team(action.side))
    text, count = re.subn(rf"\b[Aa]n? (?:{team} )?player\b", lambda _: player, line.text, count=1)
    return text if count else f"{text} It's {player}."
