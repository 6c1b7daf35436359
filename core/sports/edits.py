"""Edits to actions, and to the lines that tell of them."""

import re
from collections.abc import Sequence
from dataclasses import replace

from commentary_studio.core.domain.actions import Action, action_of, actions_track
from commentary_studio.core.domain.commentary import Track, Utterance, Video, time_to_say_ms
from commentary_studio.core.domain.contents import Contents
from commentary_studio.core.domain.details import Details, details_of, with_details, without_details
from commentary_studio.core.domain.edits import Edit
from commentary_studio.core.domain.library_edits import add_tracks, change
from commentary_studio.core.domain.line_edits import rewrite, swap_lines, with_text
from commentary_studio.core.domain.origin import origin_of
from commentary_studio.core.review.edits import is_replaceable, set_review
from commentary_studio.core.sports.halves import Half
from commentary_studio.core.sports.jobs import OPENING, SUMMARY, Spotted
from commentary_studio.core.sports.planning import line_for, with_name
from commentary_studio.core.sports.sport import ALWAYS_SAID, soccer, sport_of

_OFFER = "Offer a line"
_NOW_OFFERED = "Now offered: "


def commentary_tracks(video: Video) -> list[Track]:
    """The tracks of lines about the match that are shown and can be changed."""
    shown = (track for track in video.tracks if not (track.locked or track.hidden))
    return [track for track in shown if origin_of(track).soccer_model is not None]


def commentary_track(video: Video, chosen_id: str = "") -> Track | None:
    """The chosen one of those, or else the newest."""
    usable = commentary_tracks(video)
    return next((track for track in usable if track.id == chosen_id), usable[-1] if usable else None)


def add_action(contents: Contents, video: Video, action: Action) -> Edit:
    """A mark comes after those that were made at the same moment, since their order decides the score."""
    track = actions_track(video)
    if track is None:
        return add_tracks(contents, video.id, [Track("Actions", (action.as_line(),), kind="actions")], "Mark action")
    for line in track.utterances:
        action = replace(action, time_ms=action.time_ms + (line.start_ms == action.time_ms))
    return swap_lines(contents, "Mark action", track.id, (), [action.as_line()])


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


def judge_actions(contents: Contents, actions: Sequence[Utterance], *, is_right: bool) -> Edit:
    """A rejected action stays on its track, struck out, and no longer counts."""
    if is_right:
        return set_review(contents, actions, "accepted", "Confirm action")
    return set_review(contents, actions, "rejected", "Reject action")


def is_current(contents: Contents, line: Utterance) -> bool:
    """Whether the line's action is still there, and was not relabelled while the line was being written."""
    details = details_of(line)
    if details.action_id is None or details.action_id not in contents:
        return details.action_id in (OPENING, SUMMARY)
    action = action_of(contents.line(details.action_id), or_marker=True)
    return action is not None and action.label == details.action


def take_offered(
    contents: Contents, video_id: str, track_id: str, new_track: Track, lines: Sequence[Utterance]
) -> Edit:
    """New lines replace machine lines for their actions, and minor ones in their way. A person's line is kept."""
    track = commentary_track(contents.video(video_id), track_id)
    if track is None:
        return add_tracks(contents, video_id, [replace(new_track, utterances=tuple(lines))] if lines else [], _OFFER)
    offered = {details_of(line).action_id: line for line in lines}
    told = [(line, offered[own]) for line in track.utterances if (own := details_of(line).action_id) in offered]
    kept = [_with_offer(line, offer) for line, offer in told if not is_replaceable(line)]
    kept_actions = {details_of(line).action_id for line in kept}
    new = [line for action_id, line in offered.items() if action_id not in kept_actions]
    is_soccer = sport_of(contents.video(video_id).match).is_soccer
    in_the_way = [
        old
        for old in track.utterances
        if any(old.start_ms < line.end_ms and line.start_ms < old.end_ms for line in new)
        and details_of(old).action_id not in offered
        and _gives_way(old, is_soccer=is_soccer)
    ]
    replaced = [*(line for line, _ in told), *in_the_way]
    return swap_lines(contents, _OFFER, track.id, replaced, [*kept, *new], by_machine=True)


def _with_offer(line: Utterance, offer: Utterance) -> Utterance:
    """A person's words stay. Where they left the machine's score as it was, that alone is brought up to date."""
    old, new = details_of(line), details_of(offer)
    is_same_action = old.tells and new.tells and old.tells != new.tells and old.tells[0] == new.tells[0]
    if is_same_action and old.memory and line.text.endswith(old.memory):
        text = f"{line.text.removesuffix(old.memory)}{new.memory or ''}".strip()
        machine_text = f"{(line.machine_text or '').removesuffix(old.memory)}{new.memory or ''}".strip()
        updated = without_details(replace(line, text=text, machine_text=machine_text), "memory", "alternatives")
        return with_details(updated, Details(memory=new.memory, tells=new.tells))
    theirs = (old.note or "").partition(_NOW_OFFERED)[0]
    note = f"{theirs.strip()} {_NOW_OFFERED}{offer.text}".strip()
    return with_details(line, Details(alternatives=[offer.text, *(new.alternatives or ())], note=note, tells=new.tells))


def displaced_by(edit: Edit) -> list[Utterance]:
    """The lines that an edit from `take_offered` removes, and gives their actions no other."""
    told = {details_of(row.item).action_id for row in edit.after if isinstance(row.item, Utterance)} | {None}
    removed = (row.item for row in edit.before if isinstance(row.item, Utterance))
    return [old for old in removed if details_of(old).action_id not in told]


def _gives_way(line: Utterance, *, is_soccer: bool) -> bool:
    """A line for a goal or a card does not, nor does a line for no known action."""
    details = details_of(line)
    action = soccer().actions.get(details.action or "") if is_soccer else None
    return is_replaceable(line) and bool(details.fills_lull or (action and action.rank <= ALWAYS_SAID))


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
