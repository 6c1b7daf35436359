"""The lines between a match's actions: what the broadcast shows, and then what the memory offers."""

import math
from bisect import insort
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from commentary_studio.core.domain.commentary import ANALYST, CALLER, Span, Utterance
from commentary_studio.core.domain.details import Details, details_of, with_details
from commentary_studio.core.domain.quiet import Quiet, joined_spans
from commentary_studio.core.domain.scenes import ATTACK, GOALMOUTH, REPLAY
from commentary_studio.core.sports.composer import BACKGROUND, Composer, Remark, digest
from commentary_studio.core.sports.halves import Half
from commentary_studio.core.sports.jobs import CaptionJob
from commentary_studio.core.sports.scene_calls import Call, calls_of
from commentary_studio.core.sports.sides import Sides
from commentary_studio.core.sports.sport import sport_of
from commentary_studio.core.sports.stories import Story

_BREATH_MS = 400
_LINE_MS = 3200  # The time that is kept for a line before its words are known.
_SHORTEST_MS = 1800
_QUIET_BELOW_RANK = 7
# By talkativeness: the silence that a scene needs around it for each rank below that, and the longest lull.
_TALKATIVENESS = (0, 0.5, 1)
_QUIET_MS = (20_000, 1200, 0)
_LULL_MS = (150_000, 20_000, 8000)
_SPARSE_LULLS = 2  # Soccer's actions are far apart. With only those, a lull must be so many times longer.
_TOPIC_REST_MS = 150_000
_PLAYER_REST_MS = 900_000
_LAST_WORD_MS = 12_000


def basis_at(half: Half, time_ms: int) -> str:
    """A digest of all that a line in a lull may rest on. The line is outdated when this changes."""
    so_far = (own for own in (*half.actions, *half.markers) if own.time_ms <= time_ms)
    sides = Sides(half)
    match = half.match
    known = match.home, match.away, match.home_kit, match.away_kit, match.sport, match.rules
    start = match.opening_score, match.opening_sets, match.best_of, match.half, half.opening
    marks = [(own.label, own.side, own.player) for own in so_far]
    return digest(known, start, marks, sides.end_attacked_by("home", 1))


class Lulls:
    """`said` are the lines to fit around. With `within`, only those stretches are filled."""

    def __init__(self, job: CaptionJob, story: Story, said: Sequence[Utterance], within: Sequence[Span] = ()) -> None:
        self._job = job
        self._half = job.half
        self._story = story
        self._composer = Composer(job.half.match, job.seed, said)
        self._taken: list[Span] = sorted((line.start_ms, line.end_ms) for line in said)
        self._said = said
        self._within = within
        self._last_told: dict[str, float] = {}

    def lines(self, *, calls_scenes: bool = True) -> list[Utterance]:
        lines = [*(self._scene_lines() if calls_scenes else ())]
        if self._job.two_voices:
            lines += self._remark_lines()
        if self._job.two_voices or self._half.scenes:
            lines += self._memory_lines(1, waits_for=(REPLAY, GOALMOUTH, ATTACK))
        if self._half.scenes:  # A silence that is still long cannot wait for play to leave the goal.
            lines += self._memory_lines(1.5, waits_for=(REPLAY,))
        return sorted(lines, key=lambda line: line.start_ms)

    def _scene_lines(self) -> Iterator[Utterance]:
        """The scenes that matter most are given their times first, and then all are worded in order."""
        per_rank_ms = np.interp(self._job.talkativeness, _TALKATIVENESS, _QUIET_MS)
        chosen: list[tuple[int, Call]] = []
        for call in sorted(calls_of(self._half, Sides(self._half)), key=lambda own: -own.weight.rank):
            rest_ms = 1000 * call.weight.rest_seconds
            if any(own.kind == call.kind and abs(own.start_ms - call.start_ms) < rest_ms for _, own in chosen):
                continue
            quiet_ms = _BREATH_MS + round(per_rank_ms * max(0, _QUIET_BELOW_RANK - call.weight.rank))
            start_ms = self._first_free(call.start_ms, call.latest_ms, quiet_ms)
            if start_ms is not None:
                chosen.append((start_ms, call))
                insort(self._taken, (start_ms, start_ms + min(_LINE_MS, self._room_ms(start_ms))))
        for start_ms, call in sorted(chosen):
            self._taken.remove(next(span for span in self._taken if span[0] == start_ms))
            if line := self._line(call.remarks, start_ms, CALLER):
                yield with_details(line, Details(excitement=call.weight.excitement or None))

    def _remark_lines(self) -> Iterator[Utterance]:
        """What one voice would have added to an action's line, the second says after it."""
        ends_ms = {details_of(line).action_id: line.end_ms for line in self._said}
        for news in self._story.news:
            end_ms = ends_ms.get(news.action.id)
            if end_ms and news.remarks and self._first_free(end_ms, end_ms + _BREATH_MS, _BREATH_MS):
                remarks = [Remark(own.key, news.slots | own.slots) for own in news.remarks]
                yield from filter(None, [self._line(remarks, end_ms + _BREATH_MS, ANALYST)])

    def _memory_lines(self, lulls: float, waits_for: Sequence[str]) -> Iterator[Utterance]:
        """For silences of so many usual lulls. None is said during scenes of the kinds that it waits for."""
        lull_ms = lulls * np.interp(self._job.talkativeness, _TALKATIVENESS, _LULL_MS)
        if sport_of(self._half.match).is_soccer and not self._half.scenes:
            lull_ms *= _SPARSE_LULLS
        busy = joined_spans((own.start_ms - _LINE_MS, own.end_ms) for own in self._half.scenes if own.kind in waits_for)
        for start_ms, end_ms in Quiet(chosen=joined_spans(self._taken)).gaps(0, self._end_ms):
            count = math.ceil((end_ms - start_ms + _LINE_MS) / (lull_ms + _LINE_MS)) - 1
            for number in range(1, count + 1):
                time_ms = start_ms + (end_ms - start_ms - _LINE_MS) * number // (count + 1)
                time_ms = next((last + _BREATH_MS for first, last in busy if first <= time_ms < last), time_ms)
                has_just_spoken = any(0 <= time_ms - last < lull_ms / 4 for _, last in self._taken)
                if self._first_free(time_ms, time_ms, _BREATH_MS) is not None and not has_just_spoken:
                    yield from filter(None, [self._memory_line(time_ms)])

    def _memory_line(self, time_ms: int) -> Utterance | None:
        """The topic that has rested longest. Background comes last, and only from a second voice."""
        remarks = sorted(
            self._story.memories(time_ms),
            key=lambda own: [self._last_told.get(topic, -math.inf) for topic in _topics(own)],
        )
        rested = [own for own in remarks if self._has_rested(own, time_ms)]
        if remarks and self._job.two_voices and time_ms - self._last_told.get(BACKGROUND, 0) >= _TOPIC_REST_MS:
            rested.append(Remark(BACKGROUND))
        for remark in (*rested, *(remarks if self._half.scenes else ())):
            if line := self._line([remark], time_ms, ANALYST):
                self._last_told |= dict.fromkeys(_topics(remark), time_ms)
                return line
        return None

    def _has_rested(self, remark: Remark, time_ms: int) -> bool:
        kind_ms, topic_ms = (time_ms - self._last_told.get(topic, -math.inf) for topic in _topics(remark))
        return kind_ms >= _TOPIC_REST_MS and (topic_ms >= _PLAYER_REST_MS or not remark.slots.get("player"))

    @property
    def _end_ms(self) -> int:
        """Past the last mark, the score is known only where a scoreboard was read."""
        half = self._half
        last_ms = max((own.end_ms for own in half.scenes), default=0)
        last_ms = last_ms or max((own.time_ms + _LAST_WORD_MS for own in half.actions), default=0)
        return min(last_ms, half.end_ms or last_ms)

    def _first_free(self, start_ms: int, latest_ms: int, quiet_ms: int) -> int | None:
        for begin, end in self._taken:
            if begin < start_ms + _SHORTEST_MS + quiet_ms and start_ms - quiet_ms < end:
                start_ms = end + quiet_ms
        is_wanted = not self._within or any(first <= start_ms < last for first, last in self._within)
        return start_ms if is_wanted and start_ms <= min(latest_ms, self._end_ms - _SHORTEST_MS) else None

    def _room_ms(self, start_ms: int) -> int:
        return min([self._end_ms, *(begin - _BREATH_MS for begin, _ in self._taken if begin > start_ms)]) - start_ms

    def _line(self, remarks: Sequence[Remark], start_ms: int, speaker: str) -> Utterance | None:
        line = self._composer.remark_line(remarks, start_ms, self._room_ms(start_ms))
        if line is None:
            return None
        insort(self._taken, (line.start_ms, line.end_ms))
        line = replace(line, speaker=speaker if self._job.two_voices else "")
        return with_details(line, Details(fills_lull=True, tells=[basis_at(self._half, start_ms)]))


def _topics(remark: Remark) -> tuple[str, str]:
    """Its kind, and that kind about one player or side."""
    return remark.key, f"{remark.key}: {remark.slots.get('player') or remark.slots.get('team')}"
