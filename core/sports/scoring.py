"""Keeping the score by a sport's rules: against the clock, or in games and sets."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

import msgspec

from commentary_studio.core.base.errors import StudioError
from commentary_studio.core.domain.actions import SIDES, Action, Score, other_side, score_text
from commentary_studio.core.domain.commentary import Match
from commentary_studio.core.sports.sport import Scoring, SportAction, sport_of

_NOTHING: Score = (0, 0)


@dataclass(frozen=True)
class Scoreboard:
    """Every pair has the home side's figure first."""

    points: Score = _NOTHING  # Of the match, or of the game or the set in play.
    games: Score = _NOTHING  # Of the set in play.
    sets: Score = _NOTHING
    set_scores: tuple[Score, ...] = ()  # Of the sets that ended in this video.
    period: int = 1
    is_break: bool = False  # Nothing has been scored in `period` yet, and its start has not been marked.
    shoot_out: Score | None = None
    server: str = ""  # In a tiebreak, whoever served first in it. Empty until a mark shows it.
    is_over: bool = False

    @property
    def winner(self) -> str:
        return leader_of(self.sets if any(self.sets) else self.points) if self.is_over else ""


class Stake(NamedTuple):
    """What a side would win with the next point."""

    kind: Literal["match", "set", "break"]
    side: str
    chances: int


def leader_of(score: Score) -> str:
    return "" if score[0] == score[1] else SIDES[score[1] > score[0]]


def seen_by(side: str, score: Score) -> Score:
    """With that side's figure first."""
    return (score[1], score[0]) if side == "away" else score


def _plus(score: Score, side: str, points: int = 1) -> Score:
    return score[0] + points * (side == "home"), score[1] + points * (side == "away")


def _is_won(score: Score, target: int, margin: int, cap: int = 0) -> bool:
    return max(score) >= target and (max(score) - min(score) >= margin or 0 < cap <= max(score))


class Rules:
    def __init__(self, match: Match) -> None:
        self._match = match
        self.sport = sport_of(match)
        scoring = self.sport.scoring
        self.scoring: Scoring = msgspec.structs.replace(scoring, best_of=match.best_of or scoring.best_of)

    def opening(self) -> Scoreboard:
        """Raises `StudioError` for a starting score that the rules do not allow."""
        match, scoring = self._match, self.scoring
        score = match.opening_score or _NOTHING
        if scoring.set is None:
            return Scoreboard(points=score, period=match.half, is_break=True)
        board = Scoreboard(sets=match.opening_sets or _NOTHING)
        if scoring.best_of % 2 == 0:
            raise StudioError(f"A match is the best of an odd number of sets, and not of {scoring.best_of}.")
        if 2 * max(board.sets) > scoring.best_of:
            raise StudioError(f"At {score_text(board.sets)} in sets, the best of {scoring.best_of} is over already.")
        if self._ends_set(score, board):
            unit = "games" if scoring.game else "points"
            raise StudioError(f"At {score_text(score)} the set is over already. Give the {unit} of the set in play.")
        return replace(board, games=score) if scoring.game else replace(board, points=score)

    def boards(self, actions: Sequence[Action]) -> Iterator[Scoreboard | None]:
        """The board after each action. It is None from the first points that have no side."""
        board: Scoreboard | None = self.opening()
        for action in actions:
            kind = self.sport.actions[action.label]
            board = board and (None if kind.points and not action.side else self.after(board, kind, action.side))
            yield board

    def after(self, board: Scoreboard, action: SportAction, side: str) -> Scoreboard:
        if board.is_over and not board.winner and self.scoring.overtime != "none":  # Overtime is played after all.
            is_resumed = action.points or action.period == "starts"
            board = self._in_overtime(board) if is_resumed else board
        if board.is_over:
            return board
        if action.serves and side and self.scoring.serve:
            board = replace(board, server=other_side(side) if self._has_serve_passed(board) else side)
        scorer = other_side(side) if action.to == "other" else side
        if self.scoring.set:
            return self._after_rally(board, scorer) if action.points else board
        if action.period == "ends half":
            return replace(board, period=max(board.period, self.scoring.periods // 2 + 1), is_break=True)
        if action.period in ("ends", "ends match"):
            return self._after_period(board, is_last=action.period == "ends match")
        if action.period == "starts" and not board.is_break:  # The end of the last one was not marked.
            board = self._after_period(board, is_last=False)
            return replace(board, is_break=False)
        if action.to == "shoot-out" and leader_of(board.points):
            return board  # There is none unless the scores are level.
        if action.to == "shoot-out":
            return replace(board, shoot_out=_plus(board.shoot_out or _NOTHING, side, action.points), is_break=False)
        board = replace(board, points=_plus(board.points, scorer, action.points))
        is_sudden = self.scoring.overtime == "sudden death" and board.period > self.scoring.periods
        is_break = board.is_break and not (action.points or action.period)
        return replace(board, is_over=is_sudden and bool(leader_of(board.points)), is_break=is_break)

    def serving(self, board: Scoreboard) -> str:
        """Who serves the next point."""
        return other_side(board.server) if self._has_serve_passed(board) else board.server

    def is_tiebreak(self, board: Scoreboard) -> bool:
        rule = self.scoring.set
        return bool(rule and rule.tiebreak_to and self.scoring.game) and min(board.games) >= self._set_target(board)

    def stake(self, board: Scoreboard) -> Stake | None:
        stakes = []
        for side in SIDES if self.scoring.set and not board.is_over else ():
            if kind := self._at_stake(board, side):
                chances, later = 1, self._after_rally(board, other_side(side))
                while self._at_stake(later, side) == kind and any(later.points):
                    chances, later = chances + 1, self._after_rally(later, other_side(side))
                stakes.append(Stake(kind, side, chances))
        return min(stakes, key=lambda own: ("match", "set", "break").index(own.kind), default=None)

    def _at_stake(self, board: Scoreboard, side: str) -> Literal["match", "set", "break"] | None:
        won = self._after_rally(board, side)
        if won.sets != board.sets:
            return "match" if won.is_over else "set"
        return "break" if won.games != board.games and board.server == other_side(side) else None

    def _has_serve_passed(self, board: Scoreboard) -> bool:
        """In a tiebreak it passes after the first point, and then after every two."""
        return self.is_tiebreak(board) and sum(board.points) % 4 in (1, 2)

    def _after_period(self, board: Scoreboard, *, is_last: bool) -> Scoreboard:
        if (
            board.shoot_out and not leader_of(board.points) and (winner := leader_of(board.shoot_out))
        ):  # A shoot-out counts as one goal.
            return replace(board, points=_plus(board.points, winner), is_over=True)
        is_decided = self.scoring.overtime == "none" or bool(leader_of(board.points))
        if is_last and not is_decided and self.scoring.overtime == "timed":
            return self._in_overtime(board)
        if is_last or (board.period >= self.scoring.periods and is_decided):
            return replace(board, is_over=True)
        return replace(board, period=board.period + 1, is_break=True)

    def _in_overtime(self, board: Scoreboard) -> Scoreboard:
        return replace(board, period=max(board.period, self.scoring.periods) + 1, is_break=True, is_over=False)

    def _after_rally(self, board: Scoreboard, winner: str) -> Scoreboard:
        game, rule = self.scoring.game, self.scoring.set
        assert rule
        points = _plus(board.points, winner)
        if self.scoring.serve == "winner":
            board = replace(board, server=winner)
        if game is None:
            if self._ends_set(points, board):
                return self._after_set(replace(board, server=""), points, winner)
            return replace(board, points=points)
        is_tiebreak = self.is_tiebreak(board)
        if not (_is_won(points, rule.tiebreak_to, 2) if is_tiebreak else _is_won(points, game.to, game.by)):
            return replace(board, points=points)
        games = _plus(board.games, winner)
        server = other_side(board.server) if self.scoring.serve == "each game" else board.server
        board = replace(board, points=_NOTHING, games=games, server=server)
        return self._after_set(board, games, winner) if self._ends_set(games, board) else board

    def _set_target(self, board: Scoreboard) -> int:
        rule = self.scoring.set
        assert rule
        return rule.deciding_to if rule.deciding_to and sum(board.sets) == self.scoring.best_of - 1 else rule.to

    def _ends_set(self, score: Score, board: Scoreboard) -> bool:
        rule = self.scoring.set
        assert rule
        target = self._set_target(board)
        return _is_won(score, target, rule.by, target + 1 if rule.tiebreak_to and self.scoring.game else rule.cap)

    def _after_set(self, board: Scoreboard, score: Score, winner: str) -> Scoreboard:
        sets = _plus(board.sets, winner)
        return Scoreboard(
            sets=sets,
            set_scores=(*board.set_scores, score),
            server=board.server,
            is_over=2 * max(sets) > self.scoring.best_of,
        )
