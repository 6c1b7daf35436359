"""Composing a match's commentary. It needs no model, so a mark gets its line in the same step."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from commentary_studio.core.domain.commentary import CALLER, Utterance
from commentary_studio.core.domain.details import Details, details_of, with_details
from commentary_studio.core.domain.line_edits import shifted
from commentary_studio.core.domain.origin import Origin
from commentary_studio.core.review.edits import is_replaceable
from commentary_studio.core.sports.composer import Composer, MatchNews
from commentary_studio.core.sports.jobs import COMPOSED, OPENING, CaptionJob
from commentary_studio.core.sports.planning import BREATH_MS, Slot, slots_for
from commentary_studio.core.sports.sport import ALWAYS_SAID, soccer, sport_of
from commentary_studio.core.sports.stories import Story

_MOST_ROUTINE_RANK = 2  # Throw-ins, goal kicks and the like.
# A routine restart is told only after so long with nothing else to say.
_LULL_MS_BY_TALKATIVENESS = {0: 600_000, 0.5: 75_000, 1: 0}
_LEAST_TALKATIVENESS_FOR_OUT = 0.8  # Below this, a ball that goes out is left to the restart to tell.
_USUAL_TALKATIVENESS = 0.5


def composed_origin(job: CaptionJob) -> Origin:
    return Origin(
        soccer_model=COMPOSED,
        title="Match story, two voices" if job.two_voices else "Match story",
        talkativeness=job.talkativeness,
        seed=job.seed,
        two_voices=job.two_voices or None,
    )


def action_lines(job: CaptionJob, story: Story) -> list[Utterance]:
    composer = Composer(job.half.match, job.seed, (*job.said, *job.replaced))
    digests = {own.action.id: own.digests for own in story.news}
    news = [replace(own, remarks=()) for own in story.news] if job.two_voices else story.news
    lines = (_by_rank if sport_of(job.half.match).is_soccer else _in_turn)(job, news, composer)
    return [
        with_details(
            replace(line, speaker=line.speaker or (CALLER if job.two_voices else "")),
            Details(tells=digests[details_of(line).action_id or ""]),
        )
        for line in lines
    ]


def _by_rank(job: CaptionJob, news: Sequence[MatchNews], composer: Composer) -> Iterator[Utterance]:
    """Soccer has more actions than are worth telling, and a goal interrupts."""
    if job.wanted is None:
        news = _worth_telling(news, job.talkativeness)
    else:
        news = [replace(own, keys=own.keys or (own.action.label,)) for own in news if own.action.id in job.wanted]
    by_id = {own.action.id: own for own in news}
    ranked = [replace(own.action, label=OPENING) if own.is_opening else own.action for own in news]
    for slot in slots_for(ranked, job.talkativeness, job.said, all_wanted=job.wanted is not None):
        if line := composer.line_for(by_id[slot.action.id], slot):
            yield line


def _worth_telling(news: Sequence[MatchNews], talkativeness: float) -> list[MatchNews]:
    actions = soccer().actions
    lull_ms = np.interp(talkativeness, list(_LULL_MS_BY_TALKATIVENESS), list(_LULL_MS_BY_TALKATIVENESS.values()))
    will_be_told = [own for own in news if own.action.visible or actions[own.action.label].rank >= ALWAYS_SAID]
    covered = {action_id for own in will_be_told for action_id in own.covers}
    kept: list[MatchNews] = []
    last_ms = 0
    for own in news:
        action = own.action
        rank = actions[action.label].rank
        is_too_soon = rank <= _MOST_ROUTINE_RANK and action.time_ms - last_ms < lull_ms
        is_out = rank == 0 and talkativeness < _LEAST_TALKATIVENESS_FOR_OUT
        if own.keys and not (action.id in covered or is_too_soon or is_out):
            kept.append(own)
            last_ms = action.time_ms if action.visible else last_ms
    return kept


def _in_turn(job: CaptionJob, news: Sequence[MatchNews], composer: Composer) -> Iterator[Utterance]:
    """Scores are heard in the order in which they came, so a line waits for the one before it.

    A machine's line that a new one runs into is made shorter, or is moved on.
    """
    kinds = sport_of(job.half.match).actions
    least_rank = np.interp(job.talkativeness, (0, _USUAL_TALKATIVENESS), (ALWAYS_SAID, 0))
    said = {details_of(line).action_id: line for line in job.said}
    if job.wanted is None:
        wanted = {
            own.action.id for own in news if own.is_opening or own.score or kinds[own.action.label].rank >= least_rank
        }
    else:
        wanted = set(job.wanted)
    told = [own for own in news if own.action.id in wanted or own.action.id in said]
    free_ms, has_moved = 0, False
    for own, following in zip(told, [*told[1:], None], strict=False):
        next_ms = following.action.time_ms if following else job.half.end_ms or math.inf
        start_ms = max(own.action.time_ms, free_ms)
        line = old = said.get(own.action.id)
        if old is None:
            line = composer.line_in_full(own, Slot(own.action, start_ms, True, next_ms - start_ms - BREATH_MS))
        elif is_replaceable(old):
            line = shifted(old, free_ms - old.start_ms) if has_moved and old.start_ms < free_ms else old
            if following and following.action.id in wanted and line.end_ms > next_ms:
                shorter = composer.line_in_full(own, Slot(own.action, line.start_ms, True, next_ms - line.start_ms))
                line = min(line, shorter, key=lambda each: each.end_ms)
        assert line
        free_ms, has_moved = line.end_ms + BREATH_MS, line is not old
        yield from [line] if has_moved else ()
