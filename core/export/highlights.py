"""A reel: the best moments of a match, or chosen ranges, joined into one video with their commentary."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from commentary_studio.core.base.errors import StudioError
from commentary_studio.core.base.timecodes import LONGEST_MS, short_clock
from commentary_studio.core.domain.actions import GOAL, actions_track
from commentary_studio.core.domain.commentary import Span, Track, Utterance, Video, time_to_say_ms, without_rejected
from commentary_studio.core.domain.details import details_of
from commentary_studio.core.domain.languages import ENGLISH
from commentary_studio.core.domain.line_edits import shifted
from commentary_studio.core.domain.origin import origin_of
from commentary_studio.core.domain.quiet import joined_spans
from commentary_studio.core.domain.scenes import REPLAY
from commentary_studio.core.export.job import Export
from commentary_studio.core.export.timing import Piece
from commentary_studio.core.jobs.lines import generated_track
from commentary_studio.core.sports.commentary import action_lines, composed_origin
from commentary_studio.core.sports.halves import half_of
from commentary_studio.core.sports.jobs import COMPOSED, OPENING, CaptionJob
from commentary_studio.core.sports.lulls import Lulls
from commentary_studio.core.sports.scene_calls import chances_in
from commentary_studio.core.sports.sport import sport_of
from commentary_studio.core.sports.stories import story_of

USUAL_LENGTH_MS = 120_000
_RUN_UP_MS = 5000
_GOAL_RUN_UP_MS = 10_000  # A goal takes longer to make than a basket or a rally.
_LEAST_RUN_UP_MS = 3000
_AFTER_MS = 3000
_BREATH_MS = 700
_LONGEST_REPLAY_MS = 10_000
_JOINED_WITHIN_MS = 2000  # A cut that saves less than this only jars.
_REPLAYED_WITHIN_MS = 45_000
_LEAST_WORTH = 6
_ESSENTIAL = 12  # Goals, and what ends a set or a match.


class Moment(NamedTuple):
    title: str
    time_ms: int
    span: Span
    worth: float
    label: str = ""  # Of its action.


class Highlights:
    def __init__(
        self, video: Video, videos: Sequence[Video] = (), time_text: Callable[[int], str] = short_clock
    ) -> None:
        """The match's other half may be among `videos`."""
        self._video = video
        self._time_text = time_text
        self._half, self.warning = half_of(video, videos, actions_track(video))
        self._story = story_of(self._half)
        self._end_ms = video.duration_ms or LONGEST_MS
        if late := [own for own in self._half.actions if own.time_ms >= self._end_ms]:
            at = time_text(self._end_ms)
            self.warning = f"The video ends at {at}, before {len(late):,} of its {len(self._half.actions):,} actions."
        self.has_score = bool(actions_track(video) and self._story.score_at(0))
        self.has_own_scoreboard = bool(self._half.scenes)
        match = video.match
        self.opening = f"Here are the highlights{f' of {match.home} against {match.away}' if match else ''}."

    def composed_track(self, *, two_voices: bool = False) -> Track:
        """For a match that has no commentary yet."""
        job = CaptionJob(self._half, two_voices=two_voices)
        lines = action_lines(job, self._story)
        return generated_track(composed_origin(job).as_mapping(), [*lines, *Lulls(job, self._story, lines).lines()])

    def moments(self, track: Track) -> list[Moment]:
        """In time order. Each lasts until its line has been said."""
        found = (*self._of_actions(track), *self._of_scenes())
        inside = (own for own in found if own.time_ms < self._end_ms)
        bounded = (own._replace(span=(max(0, own.span[0]), min(self._end_ms, own.span[1]))) for own in inside)
        return sorted((own for own in bounded if own.span[0] < own.span[1]), key=lambda own: own.time_ms)

    def _of_actions(self, track: Track) -> Iterator[Moment]:
        kinds = sport_of(self._half.match).actions
        ends_ms = {details_of(line).action_id: line.end_ms for line in track.utterances}
        leads = [own for own in self._story.news if own.score and own.score.key in ("lead change", "ahead")]
        is_timed = sport_of(self._half.match).scoring.set is None and not sport_of(self._half.match).is_soccer
        decider = leads[-1] if leads and is_timed else None
        for news in self._story.news:
            action = news.action
            if action.id == OPENING or not (action.visible or action.label == GOAL):
                continue
            kind = kinds[action.label]
            is_goal = kind.rank == 10
            end_ms = max(action.time_ms + _AFTER_MS, ends_ms.get(action.id, 0) + _BREATH_MS)
            span = action.time_ms - (_GOAL_RUN_UP_MS if is_goal else _RUN_UP_MS), end_ms
            is_result = news.score is not None and news.score.key in ("set", "match", "won", "shoot-out won")
            is_result |= news is decider
            worth = (
                _ESSENTIAL + 1 + bool(kind.points) if is_result else kind.rank + 3 * news.excitement + bool(news.stake)
            )
            worth -= 3 * (not (kind.points or news.excitement or is_result))
            score = self._story.score_at(action.time_ms) if kind.points else ""
            title = ", ".join(filter(None, (action.label, self._half.team(action.side), action.player)))
            worth = worth if is_goal or is_result else min(worth, _ESSENTIAL - 0.1)
            yield Moment(f"{title} ({score})" if score else title, action.time_ms, span, worth, action.label)

    def _of_scenes(self) -> Iterator[Moment]:
        """The director shows a goal again, and so too a good chance."""
        replays = [own for own in self._half.scenes if own.kind == REPLAY]
        for goal in (own for own in self._half.actions if own.label == GOAL):
            for replay in [own for own in replays if 0 < own.start_ms - goal.time_ms < _REPLAYED_WITHIN_MS][:1]:
                span = replay.start_ms, min(replay.end_ms, replay.start_ms + _LONGEST_REPLAY_MS)
                yield Moment("Replay of the goal", replay.start_ms, span, 9)
        for chance in chances_in(self._half):
            ends_ms = (own.end_ms for own in replays if own.end_ms < chance.start_ms)
            first_ms = max([chance.start_ms - _RUN_UP_MS, *ends_ms])
            yield Moment("A chance", chance.start_ms, (first_ms, chance.end_ms + 1000), 7)

    def reel(self, job: Export, ranges: Iterable[Span], opening: str, *, shows_score: bool) -> Export:
        """`job` is the export of the whole video. The reel has its lines that start in the ranges."""
        spans = self._spans(ranges)
        track = without_rejected(job.track)
        lines = [
            line
            for line in track.utterances
            if details_of(line).action_id != OPENING and any(first <= line.start_ms < last for first, last in spans)
        ]
        spans = joined_spans(self._hearing_out(span, lines) for span in spans)
        lines = sorted([*lines, *self._for_silent_clips(track, spans, lines)], key=lambda line: line.start_ms)
        opening_ms = time_to_say_ms(opening) + _BREATH_MS if opening.strip() else 0
        lines = [own for own in lines if not (details_of(own).fills_lull and own.start_ms < spans[0][0] + opening_ms)]
        pieces = _pieces(spans, opening_ms - (lines[0].start_ms - spans[0][0] if lines else opening_ms))
        moved = [
            shifted(line, piece.output_ms - piece.source_ms)
            for piece in pieces
            for line in lines
            if not piece.is_held and piece.source_ms <= line.start_ms < piece.source_ms + piece.length_ms
        ]
        first = [Utterance(0, opening_ms - _BREATH_MS, opening.strip())] if opening_ms else []
        scores = tuple(self._scores(pieces)) if shows_score else ()
        if shows_score and any(map(self._has_another_score, lines)):
            raise StudioError(f"“{track.name}” tells another score than the match now has. Generate it again.")
        return replace(job, track=replace(track, utterances=(*first, *moved)), clips=pieces, scores=scores)

    def _has_another_score(self, line: Utterance) -> bool:
        details = details_of(line)
        news = next((own for own in self._story.news if own.action.id == details.action_id), None)
        return bool(news and details.memory and details.tells and news.digests[1] not in details.tells)

    def _spans(self, ranges: Iterable[Span]) -> tuple[Span, ...]:
        spans = joined_spans(ranges, _JOINED_WITHIN_MS)
        if not spans:
            raise StudioError("There is nothing to put in the reel. Choose some actions, or give ranges.")
        if late := [first for first, _ in spans if first >= self._end_ms]:
            start, end = map(self._time_text, (late[0], self._end_ms))
            raise StudioError(f"A range starts at {start}, but the video ends at {end}.")
        return spans

    def _for_silent_clips(self, track: Track, spans: Sequence[Span], lines: Sequence[Utterance]) -> list[Utterance]:
        """A composed track passes over many scenes. One that is chosen for the reel is told after all."""
        silent = [span for span in spans if not any(span[0] <= line.start_ms < span[1] for line in lines)]
        origin = origin_of(track)
        if not silent or origin.soccer_model != COMPOSED or origin.language not in (None, ENGLISH):
            return []
        job = CaptionJob(self._half, talkativeness=1, two_voices=bool(origin.two_voices))
        made = Lulls(job, self._story, lines, silent).lines()
        return [line for line in made if any(first <= line.start_ms and line.end_ms <= last for first, last in silent)]

    def _hearing_out(self, span: Span, lines: Sequence[Utterance]) -> Span:
        ends_ms = (line.end_ms for line in lines if span[0] <= line.start_ms < span[1])
        return span[0], min(self._end_ms, max([span[1], *ends_ms]))

    def _scores(self, pieces: Sequence[Piece]) -> Iterator[Utterance]:
        if not self.has_score:
            raise StudioError(self.warning or f"{self._video.name}: has no actions from which to count a score")
        for piece in pieces:
            end_ms = piece.source_ms + piece.length_ms
            inside = (own.action.time_ms for own in self._story.news if piece.source_ms < own.action.time_ms < end_ms)
            times_ms = sorted({piece.source_ms, *(() if piece.is_held else inside)})
            for first, last in zip(times_ms, [*times_ms[1:], end_ms], strict=True):
                yield shifted(Utterance(first, last, self._story.score_at(first)), piece.output_ms - piece.source_ms)


def best_moments(moments: Sequence[Moment], length_ms: int) -> list[Moment]:
    """The worthiest that fit. Where the goals alone would not, each gets a shorter run-up before any is left out."""
    essential = [own for own in moments if own.worth >= _ESSENTIAL]
    is_tight = reel_length_ms(own.span for own in essential) > length_ms
    chosen: list[Moment] = []
    waiting = [own for own in moments if own.worth >= _LEAST_WORTH]
    while waiting:
        moment = max(waiting, key=lambda own: _merit(own, chosen))
        waiting.remove(moment)
        if is_tight:
            moment = moment._replace(span=(max(moment.span[0], moment.time_ms - _LEAST_RUN_UP_MS), moment.span[1]))
        if not chosen or reel_length_ms(own.span for own in (*chosen, moment)) <= length_ms:
            chosen.append(moment)
    return sorted(chosen, key=lambda own: own.time_ms)


def reel_length_ms(ranges: Iterable[Span]) -> int:
    return sum(last - first for first, last in joined_spans(ranges, _JOINED_WITHIN_MS))


def _merit(moment: Moment, chosen: Sequence[Moment]) -> tuple[float, int]:
    """Another of a kind is worth less, and of equals the one furthest from those chosen comes first."""
    alike = sum(own.label == moment.label for own in chosen) if moment.worth < _ESSENTIAL else 0
    return moment.worth - alike / 2, min((abs(own.time_ms - moment.time_ms) for own in chosen), default=0)


def _pieces(spans: Sequence[Span], lacking_ms: int) -> tuple[Piece, ...]:
    """The first clip starts earlier if the opening line lacks time. Before the video's start, its first frame waits."""
    (first_ms, last_ms), *others = spans
    first_ms -= max(0, lacking_ms)
    pieces = [Piece(0, 0, -first_ms, is_held=True)] if first_ms < 0 else []
    for start_ms, end_ms in ((max(0, first_ms), last_ms), *others):
        pieces.append(Piece(start_ms, sum(own.length_ms for own in pieces), end_ms - start_ms, is_held=False))
    return tuple(pieces)
