"""Which action each line of soccer commentary is about. Training and scoring both pair lines with actions by this."""

import re
from collections.abc import Iterable, Sequence

from commentary_studio.core.domain.actions import GOAL, REDS, SUBSTITUTION, YELLOW, Action, actions_in, actions_track
from commentary_studio.core.domain.commentary import (
    SAME_TIME_MS,
    Track,
    Utterance,
    Video,
    commentary_of,
    without_rejected,
)
from commentary_studio.core.domain.details import details_of
from commentary_studio.core.sports.caption_wording import words_for
from commentary_studio.core.sports.sport import sport_of

MOST_LAG_MS = 45_000  # How long after its action a line may start. SoccerNet's captions usually trail theirs.
_LAGS_MS = range(-10_000, MOST_LAG_MS + 1)
_CLASSED_LAGS_MS = range(-30_000, 90_001)  # A caption's class leaves no doubt of the kind, so it may be further off.
_SOCCERNET_LAG_MS = 12_000
# The actions that a caption of each of SoccerNet's classes can be about. One of any other class goes by its words.
_ACTIONS_BY_CLASS = {
    "soccer-ball": (GOAL,),
    "soccer-ball-own": (GOAL,),
    "y-card": (YELLOW,),
    "yr-card": REDS,
    "r-card": REDS,
    "substitution": (SUBSTITUTION,),
    "corner": ("Corner",),
    "penalty-missed": ("Penalty",),
    "time": (),
    "attendance": (),
}


def soccer_actions(video: Video) -> list[Action]:
    """The video's actions, or none if it shows no soccer match."""
    track = actions_track(video)
    if track is None or not sport_of(video.match).is_soccer:
        return []
    return [action for action in actions_in(track) if not action.sport]


def actions_told(track: Track, actions: list[Action]) -> dict[str, Action]:
    """The action that each line tells, by the line's id. A machine that names its actions is taken at its word."""
    if not actions:
        return {}
    named = [line for line in track.utterances if details_of(line).action] if track.kind == "generated" else []
    return subjects_of(named or track.utterances, actions)


def actions_told_by(video: Video, track_name: str) -> tuple[str, ...]:
    """The ids of the actions that the video's commentary of this name tells."""
    tracks = [without_rejected(track) for track in commentary_of(video) if track.name == track_name]
    told = (action.id for track in tracks for action in actions_told(track, soccer_actions(video)).values())
    return tuple(dict.fromkeys(told))


def subjects_of(lines: Iterable[Utterance], actions: Sequence[Action]) -> dict[str, Action]:
    """The action that each line of one track is about, by the line's id. A line about none of them is left out.

    The surest lines choose first, and two lines share an action only if the later one has no other.
    """
    by_id = {action.id: action for action in actions}
    found: dict[str, Action] = {}
    taken: set[str] = set()
    for line in sorted(lines, key=lambda line: (details_of(line).action_id not in by_id, not details_of(line).label)):
        action = by_id.get(details_of(line).action_id or "")
        action = action or min(_candidates(line, actions), key=lambda own: own.id in taken, default=None)
        if action:
            found[line.id] = action
            taken.add(action.id)
    return found


def _candidates(line: Utterance, actions: Sequence[Action]) -> list[Action]:
    """The likeliest comes first."""
    details = details_of(line)
    is_caption = details.anonymized is not None and details.action is None
    expected_ms = line.start_ms - (_SOCCERNET_LAG_MS if is_caption else 0)
    lags = _CLASSED_LAGS_MS if details.label in _ACTIONS_BY_CLASS else _LAGS_MS
    near = [action for action in actions if line.start_ms - action.time_ms in lags]
    near.sort(key=lambda action: abs(expected_ms - action.time_ms))
    if details.action:
        return [action for action in near if action.label == details.action]
    if details.label in _ACTIONS_BY_CLASS:
        return [action for action in near if action.label in _ACTIONS_BY_CLASS[details.label]]
    told = [action for action in near if re.search(words_for(action.label).telltale, line.text.lower())]
    told.sort(key=lambda action: -words_for(action.label).rank)
    if is_caption:
        return told
    # A format that keeps no action still keeps the time, and a system's line starts at its action.
    at_once = [action for action in near if abs(line.start_ms - action.time_ms) <= SAME_TIME_MS]
    return [action for action in told if action in at_once] or at_once or told
