"""The job of commentating on a half's actions: composed from the match's story, or written by a captioner."""

from collections.abc import Sequence
from dataclasses import replace

import msgspec
import numpy as np

from commentary_studio.core.catalogue.models import DEFAULT_SOCCER
from commentary_studio.core.domain.origin import Origin
from commentary_studio.core.jobs.lines import LineMade, Started
from commentary_studio.core.jobs.messages import Report
from commentary_studio.core.soccer.jobs import COMPOSED, OPENING, CaptionJob
from commentary_studio.core.soccer.planning import slots_for
from commentary_studio.core.soccer.wording import ALWAYS_SAID, words_for
from commentary_studio.models.soccer.match_story import MatchNews, news_of
from commentary_studio.models.soccer.match_wording import MatchTeller

_MOST_ROUTINE_RANK = 2  # Throw-ins, goal kicks and the like.
# A routine restart is told only after so long with nothing else to say.
_LULL_MS_BY_TALKATIVENESS = {0: 600_000, 0.5: 75_000, 1: 0}
_LEAST_TALKATIVENESS_FOR_OUT = 0.8  # Below this, a ball that goes out is left to the restart to tell.


def comment_on_half(job: CaptionJob, report: Report) -> None:
    if job.model != COMPOSED or job.details:
        from commentary_studio.models.soccer.captioning import caption_half  # It needs torch, and composing does not.

        caption_half(msgspec.structs.replace(job, model=DEFAULT_SOCCER if job.model == COMPOSED else job.model), report)
        return
    report(
        Started(
            Origin(
                soccer_model=COMPOSED, title="Match story", talkativeness=job.talkativeness, seed=job.seed
            ).as_mapping()
        )
    )
    news = list(news_of(job.half))
    if job.wanted is None:
        news = _worth_telling(news, job.talkativeness)
    else:
        news = [replace(own, keys=own.keys or (own.action.label,)) for own in news if own.action.id in job.wanted]
    by_id = {own.action.id: own for own in news}
    ranked = [replace(own.action, label=OPENING) if own.is_opening else own.action for own in news]
    teller = MatchTeller(job.seed, (*job.said, *job.replaced))
    for slot in slots_for(ranked, job.talkativeness, job.said, all_wanted=job.wanted is not None):
        if line := teller.line_for(by_id[slot.action.id], slot):
            report(LineMade(line))


def _worth_telling(news: Sequence[MatchNews], talkativeness: float) -> list[MatchNews]:
    lull_ms = np.interp(talkativeness, list(_LULL_MS_BY_TALKATIVENESS), list(_LULL_MS_BY_TALKATIVENESS.values()))
    will_be_told = [own for own in news if own.action.visible or words_for(own.action.label).rank >= ALWAYS_SAID]
    covered = {action_id for own in will_be_told for action_id in own.covers}
    kept: list[MatchNews] = []
    last_ms = 0
    for own in news:
        action = own.action
        rank = words_for(action.label).rank
        is_too_soon = rank <= _MOST_ROUTINE_RANK and action.time_ms - last_ms < lull_ms
        is_out = rank == 0 and talkativeness < _LEAST_TALKATIVENESS_FOR_OUT
        if own.keys and not (action.id in covered or is_too_soon or is_out):
            kept.append(own)
            last_ms = action.time_ms if action.visible else last_ms
    return kept
