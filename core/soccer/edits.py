"""Edits to actions, and to the lines that tell of them."""

import re
from collections.abc import Sequence
from dataclasses import replace

from commentary_studio.core.domain.actions import GOAL, Action, action_of, actions_track
from commentary_studio.core.domain.commentary import Track, Utterance, Video, time_to_say_ms
from commentary_studio.core.domain.contents import Contents
from commentary_studio.core.domain.edits import Edit
from commentary_studio.core.domain.library_edits import add_tracks
from commentary_studio.core.domain.line_edits import rewrite, swap_lines, with_text
from commentary_studio.core.review.edits import is_replaceable
from commentary_studio.core.soccer.halves import Half
from commentary_studio.core.soccer.planning import line_for
from commentary_studio.core.soccer.wording import ALWAYS_SAID, words_for


def commentary_track(video: Video) -> Track | None:
    """The newest that the captioner made."""
    return next(
        (t for t in reversed(video.tracks) if "soccer_model" in t.origin and not t.locked and not t.hidden), None
    )


def add_action(contents: Contents, video: Video, action: Action) -> Edit:
    if track := actions_track(video):
        return swap_lines(contents, "Mark action", track.id, (), [action.as_line()])
    return add_tracks(contents, video.id, [Track("Actions", (action.as_line(),), kind="actions")], "Mark action")


def change_action(contents: Contents, action: Action) -> Edit:
    return rewrite(contents, "Change action", [action.as_line()])


def delete_actions(contents: Contents, video: Video, actions: Sequence[Utterance]) -> Edit:
    """With the lines that told of them, unless someone has reviewed those."""
    edit, ids = swap_lines(contents, "Delete", contents.parent_id(actions[0].id), actions, ()), {a.id for a in actions}
    for track in (track for track in video.tracks if not track.locked):
        told = [line for line in track.utterances if line.details.get("action_id") in ids and is_replaceable(line)]
        edit = edit.then(swap_lines(contents, "", track.id, told, ()))
    return edit


def later_goals(half: Half, lines: Sequence[Utterance], changed: Sequence[Action]) -> list[str]:
    """Those with a line whose score may be out of date."""
    since_ms = min((action.time_ms for action in changed if action.label == GOAL), default=None)
    told = {line.details.get("action_id") for line in lines}
    return [
        a.id for a in half.actions if since_ms is not None and a.label == GOAL and a.time_ms > since_ms and a.id in told
    ]


def is_current(contents: Contents, line: Utterance) -> bool:
    """Its action was not undone or changed while it was being written."""
    action = action_of(contents.line(line.details["action_id"])) if line.details["action_id"] in contents else None
    return action is not None and action.label == line.details["action"]


def take_offered(contents: Contents, video_id: str, new_track: Track, line: Utterance) -> Edit:
    """It replaces machine lines of the same action, or in its way. A person's line gains an alternative."""
    track = commentary_track(contents.video(video_id))
    if track is None:
        return add_tracks(contents, video_id, [replace(new_track, utterances=(line,))], "Offer a line")
    same = [old for old in track.utterances if old.details.get("action_id") == line.details["action_id"]]
    if kept := [old for old in same if not is_replaceable(old)]:
        offer = {"alternatives": [line.text, *line.details["alternatives"]], "note": f"Now offered: {line.text}"}
        return rewrite(contents, "Offer a line", [replace(old, details=old.details | offer) for old in kept])
    crossed = [
        old for old in track.utterances if old.start_ms < line.end_ms and line.start_ms < old.end_ms and old not in same
    ]
    minor = [
        old for old in crossed if is_replaceable(old) and words_for(old.details.get("action", GOAL)).rank <= ALWAYS_SAID
    ]
    return swap_lines(contents, "Offer a line", track.id, [*same, *minor], [line])


def name_player(contents: Contents, half: Half, action: Action, line: Utterance, player: str) -> Edit:
    """In the line as it now stands, so that a person's other changes stay."""
    named, anyone = line_for(half, action, line.details["raw"], line.start_ms, player), line.details.get("player")
    if line.text == line.machine_text:
        text = named.text
    elif anyone and anyone in line.text:
        text = line.text.replace(anyone, player)
    else:
        team = half.team(action.side)
        text, count = re.subn(rf"\b[Aa]n? (?:{re.escape(team)} )?player\b", lambda _: player, line.text, count=1)
        text = text if count else f"{text} It's {player}."
    later = [
        other.start_ms
        for other in contents.track(contents.parent_id(line.id)).utterances
        if other.start_ms >= line.end_ms
    ]
    end_ms = max(line.end_ms, min([line.start_ms + time_to_say_ms(text), *later]))
    return rewrite(
        contents,
        "Name the player",
        [replace(with_text(line, text), end_ms=end_ms, details=line.details | {"player": player})],
    )
