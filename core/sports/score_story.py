"""The story of a match of any sport but soccer: what each mark does to the score, and what that brings to mind."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from commentary_studio.core.base.timecodes import short_clock
from commentary_studio.core.base.wording import counted
from commentary_studio.core.domain.actions import Action, Score, other_side, score_text
from commentary_studio.core.sports.composer import MatchNews, Remark, number_word, ordinal
from commentary_studio.core.sports.halves import Half
from commentary_studio.core.sports.jobs import OPENING
from commentary_studio.core.sports.scoring import Rules, Scoreboard, leader_of, seen_by

_OPENING_MS = 3000  # A first mark that comes sooner leaves no time to say who is playing.
_LEAST_COUNT = 3
_LEAST_LEAD_CHANGES = 3
_EXCITING = {"lead change": 0.7, "level": 0.5, "game broken": 0.7, "set": 0.8, "match": 1, "sudden death": 1}


class ScoreStory:
    """A score is said with the leader's figure first and the leader's name, as these sports have it."""

    def __init__(self, half: Half) -> None:
        self._half = half
        self._rules = Rules(half.match)
        self._scoring = self._rules.scoring
        opening = self._rules.opening()
        self._is_whole = not any((*opening.points, *opening.games, *opening.sets)) and opening.period == 1
        self._boards = [opening, *self._rules.boards(half.actions)]
        self._last_leader = leader_of(opening.points)
        self._lead_changes = 0
        self._biggest_lead = abs(opening.points[0] - opening.points[1])
        self._run: tuple[str, int] = ("", 0)
        self._totals: Counter[tuple[str, str]] = Counter()  # Points, by side and player.
        self._counts: Counter[tuple[str, str, str]] = Counter()  # By side, player and noun.
        self._memories: list[tuple[Remark, ...]] = [()]
        self.news = [*self._opening(), *map(self._news, half.actions, self._boards, self._boards[1:])]

    def memories(self, time_ms: int) -> list[Remark]:
        index = self._index_at(time_ms)
        board = self._boards[index]
        return [] if board is None or board.is_over else [*self._standing(board), *self._memories[index]]

    def score_at(self, time_ms: int) -> str:
        """For the screen, with the home side first. It is empty where the score is not known."""
        board, match = self._boards[self._index_at(time_ms)], self._half.match
        if board is None:
            return ""
        if self._scoring.set is None:
            shoot_out = f"  (shoot-out {score_text(board.shoot_out)})" if board.shoot_out else ""
            return f"{match.home} {score_text(board.points)} {match.away}{shoot_out}"
        if board.is_over:
            return f"{match.home} {score_text(board.sets)} {match.away}"
        if self._scoring.game is None:
            return f"{match.home} {score_text(board.points)} {match.away}  (sets {score_text(board.sets)})"
        points = f"  {'–'.join(self._calls(board, '0'))}" if any(board.points) else ""
        return f"{match.home} {score_text(board.games)} {match.away}{points}  (sets {score_text(board.sets)})"

    def warnings(self) -> Iterator[str]:
        """What the marks say that the rules do not allow."""
        late, out_of_turn = [], []
        for action, before in zip(self._half.actions, self._boards, strict=False):
            kind = self._rules.sport.actions[action.label]
            if before is None:
                continue
            if kind.points and not action.side:
                yield f"The score is left unsaid from {short_clock(action.time_ms)}, since that mark has no side."
            elif before.winner and kind.points:
                late.append(action)
            elif kind.points and kind.to == "shoot-out" and leader_of(before.points):
                yield f"The shoot-out goal at {short_clock(action.time_ms)} is left out, as the scores are not level."
            elif kind.serves and action.side and self._rules.serving(before) == other_side(action.side):
                out_of_turn.append(action)
        if late:
            advice = "Give the number of sets, or" if self._scoring.set else "Give the starting period, or"
            yield (
                f"By its rules the match is over before {short_clock(late[0].time_ms)}, so the score leaves out "
                f"{counted(len(late), 'later mark')}. {advice} correct the marks."
            )
        if out_of_turn:
            at = short_clock(out_of_turn[-1].time_ms)
            yield f"At {at}, {self._half.team(out_of_turn[-1].side)} should not be serving. A point may be missing."

    def _index_at(self, time_ms: int) -> int:
        return bisect_right(self._half.actions, time_ms, key=lambda action: action.time_ms)

    def _opening(self) -> Iterator[MatchNews]:
        board, actions = self._boards[0], self._half.actions
        if board and actions and actions[0].time_ms >= _OPENING_MS:
            score, stake, *_ = [*([] if self._is_whole else self._standing(board)), None, None]
            is_placed = board.period > 1 or any(board.sets)
            keys = ("opening" if self._is_whole else "joining in" if is_placed else "joining",)
            slots = {"home": self._half.match.home, "away": self._half.match.away, "period": self._period(board)}
            yield MatchNews(Action(0, OPENING, id=OPENING), keys, slots, score, stake, is_opening=True)

    def _news(self, action: Action, before: Scoreboard | None, after: Scoreboard | None) -> MatchNews:
        kind = self._rules.sport.actions[action.label]
        half = self._half
        slots = {"team": half.team(action.side), "other": half.opponent(action.side), "player": action.player}
        news = MatchNews(action, (action.label,), slots, excitement=kind.excitement)
        if before and after:
            slots["period"] = self._period(before if kind.period.startswith("ends") else after)
        if before and after and not (before.is_over and before == after):
            scorer = other_side(action.side) if kind.to == "other" else action.side
            remarks: list[Remark] = []
            if kind.points and kind.to == "shoot-out":
                is_held = after.shoot_out is not None and not leader_of(after.points)
                news = replace(news, score=self._lead("shoot-out", after.shoot_out or (0, 0)) if is_held else None)
            elif kind.points:
                news = self._scored(news, scorer, before, after)
                remarks = [*self._scoring_remarks(action, scorer, before, after)]
            elif kind.period and not (
                kind.period == "starts" and self._is_whole and after.period == 1 and not after.is_over
            ):
                news = replace(news, score=self._at_a_break(after))
            news = replace(news, remarks=(*remarks, *self._counted(action)))
        self._memories.append(tuple(self._looking_back()))
        return news

    def _scored(self, news: MatchNews, scorer: str, before: Scoreboard, after: Scoreboard) -> MatchNews:
        name = {"scorer": self._half.team(scorer)}
        stake = self._stake(after)
        if after.is_over and self._scoring.set:
            sets = [score_text(seen_by(scorer, own)) for own in after.set_scores]
            has_all = len(sets) == sum(after.sets)
            score = Remark("match", name | {"score": ", ".join(sets) if has_all else _in_sets(after.sets)})
        elif after.is_over:
            score = Remark("sudden death", self._lead_slots(after.points))
        elif after.sets != before.sets:
            slots = {"score": score_text(seen_by(scorer, after.set_scores[-1])), "nth": ordinal(sum(after.sets))}
            score, stake = Remark("set", name | slots), self._lead("sets", after.sets)
        elif after.games != before.games:
            key = {scorer: "game held", other_side(scorer): "game broken"}.get(before.server, "game")
            games = self._lead("games", after.games)
            score = Remark(key, name)
            stake = replace(games, key="tiebreak") if self._rules.is_tiebreak(after) else games
        elif self._has_calls(after):
            score = self._call(after)
        else:
            score = self._points(scorer, before.points, after.points)
        if not any(after.points):
            self._last_leader = ""
        excitement = max(news.excitement, _EXCITING.get(score.key, 0))
        return replace(news, score=score, stake=stake, excitement=excitement)

    def _points(self, scorer: str, before: Score, after: Score) -> Remark:
        leader = leader_of(after)
        if not leader:
            key = "level"
        elif leader != scorer:
            key = "closer"
        elif not any(before):
            key = "opener"
        elif self._last_leader == other_side(leader):
            key = "lead change"
            self._lead_changes += 1
        else:
            key = "further ahead" if leader_of(before) else "ahead"
        self._last_leader = leader or self._last_leader
        return Remark(key, self._lead_slots(after))

    def _has_calls(self, board: Scoreboard) -> bool:
        return bool(self._scoring.game and self._scoring.game.calls) and not self._rules.is_tiebreak(board)

    def _calls(self, board: Scoreboard, nothing: str = "") -> tuple[str, ...]:
        if not (self._has_calls(board) and self._scoring.game):
            return tuple(map(str, board.points))
        calls = (nothing or self._scoring.game.calls[0], *self._scoring.game.calls[1:], "AD")
        surplus = max(0, min(board.points) - len(calls) + 2)
        return tuple(calls[min(points - surplus, len(calls) - 1)] for points in board.points)

    def _call(self, board: Scoreboard) -> Remark:
        """The server's figure comes first, as an umpire calls it. With no known server, the leader is named."""
        assert self._scoring.game
        leader = leader_of(board.points)
        if min(board.points) >= self._scoring.game.to - 1:
            return Remark("advantage", {"leader": self._half.team(leader)}) if leader else Remark("deuce")
        home, away = self._calls(board)
        if not leader:
            return Remark("call level", {"each": home})
        call = f"{away}–{home}" if (board.server or leader) == "away" else f"{home}–{away}"
        if board.server:
            return Remark("call", {"call": call})
        return Remark("call leading", {"call": call, "leader": self._half.team(leader)})

    def _stake(self, board: Scoreboard) -> Remark | None:
        stake = self._rules.stake(board)
        if stake is None:
            return None
        slots = {"scorer": self._half.team(stake.side), "kind": stake.kind, "count": number_word(stake.chances)}
        return Remark("chances" if stake.chances > 1 else "chance", slots)

    def _scoring_remarks(self, action: Action, scorer: str, before: Scoreboard, after: Scoreboard) -> list[Remark]:
        scoring = self._scoring
        points = self._rules.sport.actions[action.label].points
        name = {"scorer": self._half.team(scorer)}
        remarks = []
        if (stake := self._rules.stake(before)) and stake.side != scorer and not self._rules.stake(after):
            remarks.append(Remark("saved", name | {"kind": stake.kind}))
        player = action.player if scorer == action.side else ""
        self._totals[scorer, player] += points
        total = self._totals[scorer, player]
        if player and self._has_totals(scorer):
            slots = {"count": number_word(total)}
            if self._rules.sport.remarks(f"total {total}"):
                remarks.append(Remark(f"total {total}", slots))
            elif scoring.milestone and total % scoring.milestone < points and total > 1:
                remarks.append(Remark("total", slots))
        self._run = scorer, points + self._run[1] * (self._run[0] == scorer)
        if 0 < scoring.run <= self._run[1] and self._run[1] % scoring.run < points:
            remarks.append(Remark("run", name | {"count": number_word(self._run[1])}))
        if after.sets != before.sets:
            self._run = "", 0
        lead = abs(after.points[0] - after.points[1])
        if scoring.set is None and self._is_whole and lead > self._biggest_lead:
            self._biggest_lead = lead
            if 0 < scoring.run < lead:
                remarks.append(Remark("biggest lead"))
        return remarks

    def _has_totals(self, side: str) -> bool:
        """Points whose scorer was not marked could be anyone's."""
        return self._is_whole and self._scoring.milestone > 0 and not self._totals[side, ""]

    def _counted(self, action: Action) -> Iterator[Remark]:
        noun = self._rules.sport.actions[action.label].counted_as
        if not (noun and action.side and self._is_whole):
            return
        self._counts[action.side, action.player, noun] += 1
        count = self._counts[action.side, action.player, noun]
        if action.player and not self._counts[action.side, "", noun]:
            who = action.player
        else:
            who = self._half.team(action.side)
            count = sum(own for (side, _, its), own in self._counts.items() if (side, its) == (action.side, noun))
        if count >= _LEAST_COUNT:
            yield Remark("count", {"who": who, "nth": ordinal(count), "noun": noun})

    def _looking_back(self) -> Iterator[Remark]:
        for side in ("home", "away"):
            totals = Counter({player: own for (its, player), own in self._totals.items() if its == side and player})
            (best, most), (_, next_most), *_ = [*totals.most_common(2), ("", 0), ("", 0)]
            if most > max(1, next_most) and self._has_totals(side):
                yield Remark("top scorer", {"player": best, "team": self._half.team(side), "count": number_word(most)})
        if self._is_whole and self._lead_changes >= _LEAST_LEAD_CHANGES:
            yield Remark("lead changes", {"count": number_word(self._lead_changes)})

    def _at_a_break(self, board: Scoreboard) -> Remark:
        if board.is_over:
            is_shoot_out = board.winner and board.winner == leader_of(board.shoot_out or (0, 0))
            key = "shoot-out won" if is_shoot_out else "won" if board.winner else "drawn"
            return Remark(key, self._lead_slots(board.sets if self._scoring.set else board.points))
        if board.is_break and board.period == self._scoring.periods + 1 and not leader_of(board.points):
            return Remark("overtime", self._lead_slots(board.points))
        return self._standing(board)[0]

    def _standing(self, board: Scoreboard) -> list[Remark]:
        sets = [self._lead("sets", board.sets)] if any(board.sets) else []
        if self._rules.is_tiebreak(board):
            return [*sets, Remark("in a tiebreak")]
        if self._scoring.game:
            return [*sets, *([self._lead("games", board.games)] if any(board.games) else [])] or [Remark("no games")]
        return [self._lead("standing", board.points) if any(board.points) else Remark("scoreless"), *sets]

    def _lead(self, what: str, score: Score) -> Remark:
        return Remark(f"{what} {'leading' if leader_of(score) else 'level'}", self._lead_slots(score))

    def _lead_slots(self, score: Score) -> dict[str, str]:
        leader = leader_of(score)
        return {
            "score": score_text(seen_by(leader, score)),
            "leader": self._half.team(leader),
            "trailer": self._half.opponent(leader),
            "margin": number_word(abs(score[0] - score[1])),
        }

    def _period(self, board: Scoreboard) -> str:
        if self._scoring.set:
            return f"the {ordinal(sum(board.sets) + 1)} set"
        if board.shoot_out:
            return "the shoot-out"
        return (
            "overtime"
            if board.period > self._scoring.periods
            else f"the {ordinal(board.period)} {self._scoring.period}"
        )


def _in_sets(sets: Score) -> str:
    return f"{max(sets)}–{min(sets)} in sets"
