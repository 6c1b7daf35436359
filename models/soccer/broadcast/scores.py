"""How the score changed, from readings of a board that is sometimes misread, hidden or replayed."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import groupby

from commentary_studio.core.domain.actions import SIDES, Score
from commentary_studio.models.soccer.broadcast.viewing import Reading

_LEAST_READINGS = 3
_LEAST_ODDS = 0.6
_LEAST_SECONDS_TAKEN_BACK = 5  # A higher score that went sooner than this was misread.
_LONGEST_REPLAY_SECONDS = 12  # Without a clock to tell by, a lower score that stays longer is a goal taken back.
_CLOCK_SLACK_SECONDS = 3
_SECONDS_FOR_A_GOAL = 20  # Each further goal in one step needs the board to be away so long.
_MOST_GOALS_IN_A_STEP = 4


@dataclass
class _Run:
    score: Score
    readings: list[Reading]

    @property
    def seconds(self) -> int:
        return self.readings[-1].second - self.readings[0].second

    @property
    def clocks(self) -> list[int]:
        return [reading.board.clock_s for reading in self.readings if reading.board.clock_s is not None]


@dataclass(frozen=True)
class Change:
    sides: tuple[str, ...]  # One for each goal. Their order is not known.
    score: Score
    last_before: int  # The last second with the old score.
    first_after: int


@dataclass
class ScoreHistory:
    opening: Score
    goals: list[Change] = field(default_factory=list)
    taken_back: list[Change] = field(default_factory=list)
    live: list[Reading] = field(default_factory=list)  # The readings that are neither wrong nor from a replay.
    doubted: list[tuple[int, Score]] = field(default_factory=list)  # Scores that held, but that no goal explains.


def history_of(readings: Sequence[Reading]) -> ScoreHistory | None:
    """None if no score held for long enough."""
    runs = _steady_runs(readings)
    while len(runs) > 1 and _is_a_preview(runs[0], runs[1:]):
        del runs[0]
    if not runs:
        return None
    standing = [runs[0]]  # The last is the score now.
    history = ScoreHistory(runs[0].score, live=[*runs[0].readings])
    for run in runs[1:]:
        now = standing[-1]
        if run.score == now.score:
            now.readings += run.readings
        elif _can_follow(now, run):
            sides = [side for side, old, new in zip(SIDES, now.score, run.score, strict=True) for _ in range(new - old)]
            history.goals.append(Change(tuple(sides), run.score, now.readings[-1].second, run.readings[0].second))
            standing.append(run)
        elif _is_one_less(run.score, now.score) and not _is_a_replay(now, run, is_last=run is runs[-1]):
            _take_back(history, standing, run)
        else:
            if min(run.score[0] - now.score[0], run.score[1] - now.score[1]) >= 0 and run is runs[-1]:
                history.doubted.append((run.readings[0].second, run.score))
            continue
        history.live += run.readings
    return history


def _steady_runs(readings: Sequence[Reading]) -> list[_Run]:
    """A stray reading is dropped before the runs are counted, so that it does not break one."""
    kept = [reading for reading in readings if reading.board.odds >= _LEAST_ODDS]
    for least in range(2, _LEAST_READINGS + 1):
        kept = [reading for run in _runs(kept) if len(run.readings) >= least for reading in run.readings]
    return _runs(kept)


def _runs(readings: Sequence[Reading]) -> list[_Run]:
    return [_Run(score, list(own)) for score, own in groupby(readings, lambda reading: reading.board.score)]


def _is_a_preview(first: _Run, later: list[_Run]) -> bool:
    """Highlights may open on the final score, or on a goal from later in the match."""
    second = later[0]
    is_lower = second.score[0] < first.score[0] or second.score[1] < first.score[1]
    if not is_lower:
        return not _can_follow(first, second) and len(first.readings) < len(second.readings)
    is_review = _is_one_less(second.score, first.score) and first.clocks and not _clock_goes_back(first, second)
    return not is_review and first.seconds <= second.seconds


def _can_follow(before: _Run, after: _Run) -> bool:
    steps = [new - old for old, new in zip(before.score, after.score, strict=True)]
    away_seconds = after.readings[0].second - before.readings[-1].second
    if before.clocks and after.clocks:
        away_seconds = max(away_seconds, after.clocks[0] - before.clocks[-1])
    return min(steps) >= 0 and sum(steps) <= min(_MOST_GOALS_IN_A_STEP, 1 + away_seconds // _SECONDS_FOR_A_GOAL)


def _is_one_less(score: Score, other: Score) -> bool:
    return sorted(high - low for low, high in zip(score, other, strict=True)) == [0, 1]


def _clock_goes_back(before: _Run, after: _Run) -> bool:
    if not (before.clocks and after.clocks):
        return False
    return sorted(after.clocks[:3])[len(after.clocks[:3]) // 2] < sorted(before.clocks[-3:])[0] - _CLOCK_SLACK_SECONDS


def _is_a_replay(now: _Run, lower: _Run, *, is_last: bool) -> bool:
    if _clock_goes_back(now, lower):
        return True
    if is_last or (now.clocks and lower.clocks):
        return lower.seconds < _LEAST_SECONDS_TAKEN_BACK
    return lower.seconds < _LONGEST_REPLAY_SECONDS and lower.seconds < now.seconds + _LEAST_SECONDS_TAKEN_BACK


def _take_back(history: ScoreHistory, standing: list[_Run], lower: _Run) -> None:
    higher = standing.pop()
    side = SIDES[higher.score[0] == lower.score[0]]
    if not standing:
        history.opening = lower.score
    elif standing[-1].score == lower.score:
        history.goals.pop()
        standing.pop()
    else:  # It is not the last goal that went, so the score was misread.
        standing.append(higher)
        return
    standing.append(lower)
    if higher.seconds >= _LEAST_SECONDS_TAKEN_BACK:
        history.taken_back.append(Change((side,), lower.score, higher.readings[-1].second, lower.readings[0].second))
