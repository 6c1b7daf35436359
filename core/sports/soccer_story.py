"""The story of a soccer match: what each action means, given all that went before it and nothing that comes after."""

import math
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

from commentary_studio.core.base.wording import counted
from commentary_studio.core.domain.actions import (
    ADDED_TIME,
    END_OF_HALF,
    GOAL,
    HALF_MS,
    KICK_OFF,
    REDS,
    RULED_OUT,
    SUBSTITUTION,
    YELLOW,
    Action,
    Score,
    other_side,
    score_from_goals,
    score_text,
)
from commentary_studio.core.sports.composer import LARGEST_ORDINAL, MatchNews, Remark, number_word, ordinal
from commentary_studio.core.sports.halves import Half
from commentary_studio.core.sports.jobs import OPENING, SUMMARY
from commentary_studio.core.sports.sides import Sides
from commentary_studio.core.sports.soccer_memory import SHOTS, soccer_memories, standing_of
from commentary_studio.core.sports.sport import sport_of

_ATTACKS = (*SHOTS, "Corner")
_SET_PIECES = ("Corner", "Direct free-kick", "Penalty")
_MINUTE_MS = 60_000
_SPELL_MS = 5 * _MINUTE_MS
_RUN_MS = 6000  # A shot or a goal this soon after a set piece came of it.
_CARD_MS = 20_000  # After its foul.
_SAME_BREATH_MS = 5000  # An action this soon before the one that it leads to gets no line of its own.
_SAME_STOPPAGE_MS = 60_000
_SAME_CARD_MS = 2 * _MINUTE_MS  # One sending-off may be labelled twice.
_REVIEW_MS = 3 * _MINUTE_MS
_RECAP_MINUTES = (15, 30, 60, 75)
_RECAPPED_AT = ("Foul", "Corner", "Offside", "Shots off target")  # Play stops after these.
_OPENING_MS = 2 * _MINUTE_MS
_SUMMARY_MS = 9000


def _frame_of(half: Half) -> Iterator[Action]:
    """A video that starts in mid-match is introduced, and a whole half from a data set is summed up at its end."""
    opens_itself = any(own.label == KICK_OFF and own.time_ms < _OPENING_MS for own in half.actions)
    if half.match.opening_score and not opens_itself:
        yield Action(0, OPENING, id=OPENING)
    last_ms = max((action.time_ms for action in half.actions), default=0)
    if half.earlier is not None and not half.markers and last_ms - half.offset_ms >= HALF_MS - _MINUTE_MS:
        latest_ms = (half.end_ms or last_ms + 2 * _SUMMARY_MS) - _SUMMARY_MS
        yield Action(
            max(last_ms + 1, min(latest_ms, last_ms + _SUMMARY_MS)), END_OF_HALF, id=SUMMARY, half=half.match.half
        )


class SoccerStory:
    """A score is said with the home side's goals first."""

    def __init__(self, half: Half) -> None:
        self._half = half
        self._is_whole = half.earlier is not None  # Only then is a total said.
        self._earlier = half.earlier or ()
        self._so_far: list[Action] = []
        self._pressure_ms = -math.inf
        self._recapped = 0  # The last of the minutes that has had its reminder of the score.
        self._sides = Sides(half)
        self._history: list[tuple[int, tuple[Action, ...]]] = [(-1, ())]  # The actions that stood, from each time on.
        self.news = []
        for action in sorted([*half.actions, *half.markers, *_frame_of(half)], key=lambda action: action.time_ms):
            self.news.append(self._news(action))
            self._history.append((action.time_ms, tuple(self._so_far)))

    def memories(self, time_ms: int) -> Iterator[Remark]:
        so_far, score = self._state_at(time_ms)
        return soccer_memories(self._half, self._sides, so_far, score, time_ms)

    def score_at(self, time_ms: int) -> str:
        _, score = self._state_at(time_ms)
        return f"{self._half.match.home} {score_text(score)} {self._half.match.away}" if score else ""

    def warnings(self) -> tuple[str, ...]:
        return ()  # Any soccer action may follow any other.

    def _state_at(self, time_ms: int) -> tuple[tuple[Action, ...], Score | None]:
        _, so_far = self._history[bisect_right(self._history, time_ms, key=lambda own: own[0]) - 1]
        return so_far, self._half.opening and score_from_goals(so_far, self._half.opening)

    def _news(self, action: Action) -> MatchNews:
        half = self._half
        slots = {
            "home": half.match.home,
            "away": half.match.away,
            "team": half.team(action.side),
            "other": half.opponent(action.side),
            "player": action.player,
            "assist": action.assist,
            "replaced": action.replaced,
        }
        news = MatchNews(
            action, (action.label,), slots, excitement=sport_of(half.match).actions[action.label].excitement
        )
        news = self._joined_to_its_run(news)
        self._so_far.append(action)
        if action.label == GOAL:
            return self._goal(news)
        if action.label in (KICK_OFF, OPENING):
            return self._kick_off(news)
        if action.label == END_OF_HALF:
            return self._summary(news)
        if action.label == RULED_OUT:
            return self._ruled_out(news)
        if action.label == ADDED_TIME:
            return replace(news, score=self._standing())
        return replace(news, remarks=tuple(self._remarks(action))) if action.side else news

    def _joined_to_its_run(self, news: MatchNews) -> MatchNews:
        action = news.action
        if action.label == SUBSTITUTION:
            return self._substitution(news)
        window_ms = _CARD_MS if action.label == YELLOW else _RUN_MS
        run = [own for own in self._since(action.time_ms - window_ms) if action.side and own.side == action.side]
        leads_to_it = {GOAL: _SET_PIECES, YELLOW: ("Foul",)} | dict.fromkeys(SHOTS, _SET_PIECES[:2])
        cause = next((own for own in reversed(run) if own.label in leads_to_it.get(action.label, ())), None)
        told_with_it = [own for own in run if own is cause or (action.label == GOAL and own.label in SHOTS)]
        covers = tuple(own.id for own in told_with_it if own.time_ms >= action.time_ms - _SAME_BREATH_MS)
        keys = (f"{action.label} after {cause.label}", action.label) if cause else news.keys
        return replace(news, keys=keys, covers=covers)

    def _substitution(self, news: MatchNews) -> MatchNews:
        """Two that have no names may be one that was labelled twice, so they are not called a double change."""
        action = news.action
        others = self._own(action, (SUBSTITUTION,), action.time_ms - _SAME_STOPPAGE_MS)
        if others and not action.player and not others[-1].player:
            return replace(news, keys=())
        if (
            len(others) == 1
            and action.player
            and others[0].player
            and others[0].time_ms >= action.time_ms - _SAME_BREATH_MS
        ):
            slots = news.slots | {"first": others[0].player}
            return replace(news, keys=("Two substitutions",), slots=slots, covers=(others[0].id,))
        return news

    def _goal(self, news: MatchNews) -> MatchNews:
        action = news.action
        keys = ("Goal with assist", *news.keys) if action.assist else news.keys
        news = replace(
            news, keys=("Own goal",) if action.is_own_goal else keys, remarks=tuple(self._goal_remarks(action))
        )
        score = self._score()
        if score is None:
            return news
        margin = (score[0] - score[1]) * (1 if action.side == "home" else -1)
        key = {0: "equaliser", 1: "opener" if sum(score) == 1 else "ahead"}.get(
            margin, "further ahead" if margin > 0 else "one back"
        )
        return replace(
            news, score=Remark(key, standing_of(self._half, score).slots), excitement=1 if margin in (0, 1) else 0.8
        )

    def _goal_remarks(self, goal: Action) -> Iterator[Remark]:
        before = [*self._earlier, *self._so_far[:-1]]
        goals = [own for own in before if own.label == GOAL and own.side == goal.side]
        if goal.player and not goal.is_own_goal:
            count = 1 + sum(own.player == goal.player and not own.is_own_goal for own in goals)
            is_exact = self._is_whole and all(own.player for own in goals)
            if count > 1:
                yield Remark({2: "brace", 3: "hat-trick"}.get(count, "again") if is_exact else "again")
            if any(own.label == SUBSTITUTION and own.player == goal.player for own in before):
                yield Remark("from the bench")
        recent = [own for own in self._so_far[:-1] if own.label == GOAL and _minutes_between(own, goal) <= 5]
        if len(recent) == 1 and goal.side and recent[0].side and self._half.opening:
            minutes = number_word(max(2, math.ceil(_minutes_between(recent[0], goal))))
            yield Remark("quick goal" if recent[0].side == goal.side else "quick reply", {"minutes": minutes})
        if 87 * _MINUTE_MS <= (goal.clock_ms or 0) < 90 * _MINUTE_MS:
            yield Remark("late")

    def _ruled_out(self, news: MatchNews) -> MatchNews:
        """A goal that does not stand is never spotted, so it is in the story only if someone has marked it."""
        goals = self._own(news.action, (GOAL,), news.action.time_ms - _REVIEW_MS)
        is_marked = bool(goals) and goals[-1].confidence is None
        if is_marked:
            self._so_far.remove(goals[-1])
        standing = self._standing()
        return replace(news, score=standing and replace(standing, key="back to" if is_marked else "still"))

    def _kick_off(self, news: MatchNews) -> MatchNews:
        action = news.action
        if action.label == OPENING:
            return replace(news, keys=("Joining",), score=self._standing(), is_opening=True)
        is_first = all(own.label not in (KICK_OFF, GOAL) for own in self._so_far[:-1])
        half = action.half or self._half.match.half
        if action.clock_ms is None:
            begins_half = is_first and not any(self._half.match.opening_score or ())
        else:
            is_after_goal = any(own.label == GOAL and own.half == action.half for own in self._so_far)
            is_repeat = any(own.label == KICK_OFF and own.half == action.half for own in self._so_far[:-1])
            begins_half = action.clock_ms - (half - 1) * HALF_MS < _OPENING_MS and not (is_after_goal or is_repeat)
        if not begins_half:
            return news
        if half == 1:
            return replace(news, keys=("First half",), is_opening=True, excitement=0.3)
        return replace(news, keys=("Second half",), score=self._standing(), is_opening=True)

    def _summary(self, news: MatchNews) -> MatchNews:
        half = news.action.half or self._half.match.half
        standing = self._standing()
        if standing and half == 2:
            standing = replace(standing, key="won" if standing.key == "leading" else "drawn")
        everything = [*self._earlier, *self._so_far]
        goals = [own for own in everything if own.label == GOAL]
        remarks = []
        if (
            standing
            and goals
            and len(goals) == sum(self._score() or ())
            and all(own.player and not own.is_own_goal for own in goals)
        ):
            *others, last = dict.fromkeys(own.player for own in goals)
            scorers = f"{', '.join(others)} and {last}" if others else last
            remarks.append(Remark("scorers" if goals[1:] else "scorer", {"scorers": scorers}))
        shots = [own.side for own in everything if own.label in SHOTS]
        if self._is_whole and all(shots):
            counts = {"home_shots": counted(shots.count("home"), "attempt"), "away_shots": str(shots.count("away"))}
            remarks.append(Remark("attempts", counts))
        return replace(news, keys=(f"End of half {min(2, half)}",), score=standing, remarks=tuple(remarks))

    def _remarks(self, action: Action) -> Iterator[Remark]:
        yield from self._recap(action)
        if action.label in REDS:
            yield from self._players_left(action)
        if action.label in _ATTACKS:
            yield from self._attack_remarks(action)
        if not self._is_whole:
            return
        of_the_match = [own for own in (*self._earlier, *self._so_far) if own.label in (YELLOW, *REDS)]
        own_cards = [own for own in of_the_match if own.side == action.side]
        if action.label == YELLOW and len(of_the_match) == 1:
            yield Remark("first booking")
        elif action.label == YELLOW and len(own_cards) > 1 and all(own.label == YELLOW for own in own_cards):
            yield from _counting("bookings", len(own_cards))
        count = len(self._own(action, (action.label,)))
        if action.label == "Offside" and count >= 3:
            yield from _counting("offsides", count)
        elif action.label == "Foul" and count in (5, 8, 11):
            yield from _counting("fouls", count)

    def _recap(self, action: Action) -> Iterator[Remark]:
        minute = (action.clock_ms or 0) // _MINUTE_MS
        due = max((own for own in _RECAP_MINUTES if own <= minute < own + 10), default=0)
        if due > self._recapped and action.label in _RECAPPED_AT and action.visible and (standing := self._standing()):
            self._recapped = due
            yield Remark(f"recap {standing.key}", standing.slots | {"minute": str(minute)})

    def _attack_remarks(self, action: Action) -> Iterator[Remark]:
        since_ms = action.time_ms - _SPELL_MS
        corners = len(self._own(action, ("Corner",), since_ms))
        if action.label == "Corner" and corners >= 3 and action.confidence is None:
            yield from _counting("corners", corners)
        answered = any(
            own.side == other_side(action.side) and own.label in (*_ATTACKS, GOAL) for own in self._since(since_ms)
        )
        if len(self._own(action, _ATTACKS, since_ms)) >= 4 and not answered and self._pressure_ms < since_ms:
            self._pressure_ms = action.time_ms
            yield Remark("pressure")
        if not self._is_whole:
            return
        of_the_match = [own for own in (*self._earlier, *self._so_far) if own.side == action.side]
        is_first = sum(own.label in (SHOTS[0], GOAL, "Penalty") for own in of_the_match) == 1
        if action.label == SHOTS[0] and is_first and (action.clock_ms or 0) > 15 * _MINUTE_MS:
            yield Remark("first on target")
        if action.label in SHOTS and (count := len(self._own(action, SHOTS))) in (5, 8, 10, 12):
            yield from _counting("shots", count)
        if action.label == "Corner" and (count := len(self._own(action, ("Corner",)))) >= 4:
            yield from _counting("corners of the half", count)

    def _players_left(self, action: Action) -> Iterator[Remark]:
        """In a clip, an earlier sending-off may be unknown, unless it is marked from the kick-off."""
        reds = [own for own in (*self._earlier, *self._so_far) if own.label in REDS and own.side == action.side]
        from_the_start = self._so_far[0].label == KICK_OFF and self._half.match.half == 1 and action.confidence is None
        is_known = self._is_whole or (from_the_start and not any(self._half.match.opening_score or ()))
        is_distinct = all(
            one.half != other.half or other.time_ms - one.time_ms > _SAME_CARD_MS for one, other in pairwise(reds)
        )
        if is_known and is_distinct and len(reds) <= 4:
            yield Remark("down to", {"men": number_word(11 - len(reds))})

    def _own(self, action: Action, labels: tuple[str, ...], since_ms: int = 0) -> list[Action]:
        return [own for own in self._since(since_ms) if own.label in labels and own.side == action.side]

    def _since(self, time_ms: int) -> list[Action]:
        return [own for own in self._so_far if own.time_ms >= time_ms]

    def _score(self) -> tuple[int, int] | None:
        return score_from_goals(self._so_far, self._half.opening) if self._half.opening else None

    def _standing(self) -> Remark | None:
        score = self._score()
        return score and standing_of(self._half, score)


def _counting(key: str, count: int) -> Iterator[Remark]:
    if count <= LARGEST_ORDINAL:
        yield Remark(key, {"count": number_word(count), "nth": ordinal(count)})


def _minutes_between(first: Action, second: Action) -> float:
    """By the match's clock, since highlights leave most of the time out."""
    if first.clock_ms is None or second.clock_ms is None or first.half != second.half:
        return math.inf
    return abs(second.clock_ms - first.clock_ms) / _MINUTE_MS
