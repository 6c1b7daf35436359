"""Putting together what the board, the captions and the sound show, as a match's actions."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from commentary_studio.core.base.timecodes import short_clock
from commentary_studio.core.domain.actions import (
    END_OF_HALF,
    GOAL,
    REDS,
    RULED_OUT,
    SUBSTITUTION,
    Action,
    other_side,
    score_text,
)
from commentary_studio.core.domain.commentary import Match
from commentary_studio.core.domain.scenes import CAPTION, SCORER, Scene
from commentary_studio.core.jobs.messages import Notice, Report
from commentary_studio.models.soccer.broadcast.captions import LISTED, NAME, Caption, captions_in
from commentary_studio.models.soccer.broadcast.clock import MatchClock
from commentary_studio.models.soccer.broadcast.crowd import Crowd
from commentary_studio.models.soccer.broadcast.goals import goals_of
from commentary_studio.models.soccer.broadcast.scores import ScoreHistory, history_of
from commentary_studio.models.soccer.broadcast.teams import is_same_team, main_board, with_teams
from commentary_studio.models.soccer.broadcast.viewing import Viewing

_SCORER_SECONDS = 120  # A scorer's caption comes within so long.
_MOST_ADDED_MINUTES = 10
_CELEBRATION_SECONDS = 35
_CHANGE_SECONDS = 120
_CAPTION_LAG = 3
_WHISTLE_REACH = 4
_SAME_END_MS = 600_000
_WORDED = 0.8
_ICON = 0.6
_RED_ICON = 0.4  # A team's colours can look like one, so it is told only if the speech or the user bears it out.


class Findings(NamedTuple):
    match: Match
    actions: list[Action]
    clock: MatchClock
    scenes: list[Scene]  # Those that the captions give.


def findings_of(viewing: Viewing, crowd: Crowd, known: Match | None, report: Report) -> Findings | None:
    """None if there is no scoreboard."""
    board = main_board(viewing.readings, len(viewing.grass))
    if board is None:
        return None
    teams, as_shown = board
    match, readings = with_teams(known, teams, as_shown)
    history = history_of(readings)
    if history is None:
        return None
    for second, score in history.doubted:
        at = short_clock(1000 * second, 0)
        report(
            Notice(f"From {at} the scoreboard seems to show {score_text(score)}, which no goal explains. Look there.")
        )
    captions = captions_in(viewing.graphics, match, teams if readings is as_shown else teams[::-1])
    clock = MatchClock(history.live, match.half)
    goals = _with_scorers(list(_goals(history, viewing, crowd)), captions, clock)
    actions = [
        *goals,
        *_reviews(history),
        *_stoppages(list(_with_lone_arrows(captions)), goals),
        *_landmarks(clock, captions, viewing, crowd),
    ]
    timed = [_on_the_clock(action, clock) for action in sorted(actions, key=lambda action: action.time_ms)]
    half = match.half if match.game else clock.at(0)[1]
    return Findings(
        replace(match, opening_score=history.opening, half=half), timed, clock, [*_captioned(captions, history)]
    )


def _captioned(captions: Sequence[Caption], history: ScoreHistory) -> Iterator[Scene]:
    """A list of names with minutes is known to be of the scorers if it has as many as the score has goals."""
    unlisted = set(range(1, 91))
    for caption in captions:
        span = 1000 * max(0, caption.second - 1), 1000 * (caption.second + _CAPTION_LAG)
        score = next(
            (own.score for own in reversed(history.goals) if own.first_after <= caption.second), history.opening
        )
        if caption.label == NAME:
            yield Scene(*span, CAPTION, name=caption.player, shows=caption.arrow)
        elif caption.label == LISTED and caption.goals == sum(score) and caption.minute in unlisted:
            unlisted.remove(caption.minute)
            yield Scene(*span, SCORER, name=caption.player, minute=caption.minute)


def _on_the_clock(action: Action, clock: MatchClock) -> Action:
    clock_ms, half = clock.at(action.time_ms / 1000)
    return replace(action, clock_ms=clock_ms, half=half)


def _goals(history: ScoreHistory, viewing: Viewing, crowd: Crowd) -> Iterator[Action]:
    """A goal comes after the board's last change, so the roar of one is never taken for the next."""
    changes = [change.first_after for change in (*history.goals, *history.taken_back)]
    for change in history.goals:
        earliest = max((second for second in changes if second <= change.last_before), default=0)
        yield from goals_of(change, earliest, viewing, crowd)


def _reviews(history: ScoreHistory) -> Iterator[Action]:
    for change in history.taken_back:
        witness = f"The scoreboard goes back to {score_text(change.score)}."
        yield Action(1000 * change.first_after, RULED_OUT, change.sides[0], confidence=0.7, witnesses=(witness,))


def _fits_the_minute(caption: Caption, clock_ms: int | None) -> bool:
    """A caption that gives another minute is about an earlier goal. A bare number may be a shirt's."""
    if caption.minute is None or clock_ms is None:
        return caption.is_worded or any(mark in caption.text for mark in "'’′")
    minute = clock_ms // 60_000 + 1
    is_added_time = caption.minute in (45, 90) and 0 < minute - caption.minute <= _MOST_ADDED_MINUTES
    return is_added_time or abs(caption.minute - minute) <= 1


def _with_scorers(goals: list[Action], captions: Sequence[Caption], clock: MatchClock) -> list[Action]:
    for caption in captions:
        before = [index for index, goal in enumerate(goals) if goal.time_ms <= 1000 * caption.second]
        if caption.label not in (GOAL, LISTED) or not before:
            continue
        goal = goals[before[-1]]
        if not _fits_the_minute(caption, clock.at(goal.time_ms / 1000)[0]):
            continue
        is_soon = caption.second - goal.time_ms / 1000 <= _SCORER_SECONDS
        if caption.label == LISTED:  # Two goals may be a minute apart, so only the list's last can be this one.
            rivals = (own.minute or 0 for own in captions if (own.label, own.second) == (LISTED, caption.second))
            is_soon = caption.minute == max(rivals) and clock.at(goal.time_ms / 1000)[0] is not None
        if is_soon and not goal.player and caption.side != other_side(goal.side):
            confidence = min(0.97, (goal.confidence or 0) + 0.1)
            witnesses = (*goal.witnesses, _quoted(caption))
            goals[before[-1]] = replace(
                goal, player=_in_full(caption.player, captions), confidence=confidence, witnesses=witnesses
            )
    return goals


def _in_full(surname: str, captions: Sequence[Caption]) -> str:
    """A list of scorers has surnames, where another caption may have had the whole name."""
    names = {own.player for own in captions if own.player.endswith(f" {surname}")}
    return names.pop() if len(names) == 1 else surname


def _with_lone_arrows(captions: Sequence[Caption]) -> Iterator[Caption]:
    """The two players of a change may get a caption each. They are a pair if no other arrow is near."""
    for caption in captions:
        near = {
            (own.arrow, own.player)
            for own in captions
            if own.arrow and abs(own.second - caption.second) <= _CHANGE_SECONDS
        }
        going = [player for arrow, player in near if arrow == "off"]
        replaced = going[0] if len(going) == 1 and len(near) == 2 else ""
        yield (
            replace(caption, label=SUBSTITUTION, replaced=replaced, is_worded=False)
            if caption.arrow == "on"
            else caption
        )


def _stoppages(captions: Sequence[Caption], goals: Sequence[Action]) -> Iterator[Action]:
    """A caption may be shown again, and nobody is given the same card or brought on twice."""
    told: list[Caption] = []
    for caption in captions:
        is_repeat = any(own.label == caption.label and is_same_team(own.player, caption.player) for own in told)
        if caption.label in (GOAL, END_OF_HALF, NAME, LISTED) or is_repeat or _is_a_team_colour(caption, goals):
            continue
        told.append(caption)
        by_icon = _RED_ICON if caption.label in REDS else _ICON
        yield Action(
            1000 * max(0, caption.second - _CAPTION_LAG),
            caption.label,
            caption.side,
            confidence=_WORDED if caption.is_worded else by_icon,
            player=caption.player,
            replaced=caption.replaced,
            witnesses=(_quoted(caption),),
        )


def _is_a_team_colour(caption: Caption, goals: Sequence[Action]) -> bool:
    """Just after a goal, a name with a patch of yellow or red is most likely the scorer's."""
    is_after_goal = any(0 <= caption.second - goal.time_ms / 1000 <= _CELEBRATION_SECONDS for goal in goals)
    return is_after_goal and not (caption.is_worded or caption.replaced)


def _landmarks(clock: MatchClock, captions: Sequence[Caption], viewing: Viewing, crowd: Crowd) -> list[Action]:
    actions = []
    for second, label in clock.landmarks(len(viewing.grass)):
        whistle = crowd.whistle_near(second, _WHISTLE_REACH)
        witnesses = ("The scoreboard's clock shows it.", *(() if whistle is None else ("A whistle is heard.",)))
        time_ms = round(1000 * (second if whistle is None else whistle))
        actions.append(Action(time_ms, label, confidence=0.8 if whistle is None else 0.9, witnesses=witnesses))
    for caption in captions:
        time_ms = 1000 * caption.second
        is_known = any(own.label == END_OF_HALF and abs(own.time_ms - time_ms) < _SAME_END_MS for own in actions)
        clock_ms, half = clock.at(caption.second)
        is_late = clock_ms is None or clock_ms >= (45 * half - 1) * 60_000
        if caption.label == END_OF_HALF and is_late and not is_known and viewing.readings[0].second < caption.second:
            actions.append(Action(time_ms, END_OF_HALF, confidence=_WORDED, witnesses=(_quoted(caption),)))
    return actions


def _quoted(caption: Caption) -> str:
    return f"A caption reads: “{caption.text}”"
