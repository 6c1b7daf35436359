"""The job of commentating on a half's actions."""

import random
import zlib
from functools import partial
from pathlib import Path

from commentary_studio.core.base.errors import StudioError
from commentary_studio.core.domain.actions import Action
from commentary_studio.core.domain.origin import Origin
from commentary_studio.core.jobs.lines import LineMade, Started
from commentary_studio.core.jobs.messages import Progress, Report
from commentary_studio.core.runs.models import find_model
from commentary_studio.core.runs.run import Run
from commentary_studio.core.runs.soccer_data import game_fingerprint
from commentary_studio.core.soccer.jobs import CaptionJob
from commentary_studio.core.soccer.planning import slots_for, worded
from commentary_studio.core.soccer.wording import fitting, is_fair, words_for
from commentary_studio.models.runtime.devices import choose_device
from commentary_studio.models.runtime.loading import SHELF
from commentary_studio.models.soccer.model import NearestCaptioner, SoccerModel

_VARIETY = 2.0  # In log odds a word: enough that its favourite line is not every line.
_FREE_SAMPLES = 24


def caption_half(job: CaptionJob, report: Report) -> None:
    row, device = find_model(job.model, "soccer"), choose_device(job.device)
    model = SHELF.get(row, device, report)
    if isinstance(model, NearestCaptioner) and not job.details:
        raise StudioError(f"{row.title} only copies other clips' captions, so it needs unchecked details to be allowed")
    is_seen = game_fingerprint(job.half.match) in Run(Path(row.source or "")).card().trained_on
    origin = Origin(
        soccer_model=row.name,
        title=row.title,
        trained_on_this_video=is_seen,
        talkativeness=job.talkativeness,
        seed=job.seed,
        details=job.details,
        device=str(device),
    )
    report(Started(origin.as_mapping()))
    actions = [action for action in job.half.actions if job.wanted is None or action.id in job.wanted]
    slots = slots_for(actions, job.talkativeness, job.said, all_wanted=job.wanted is not None)
    for number, line in enumerate(worded(job.half, slots, partial(_templates, model, job), (*job.said, *job.replaced))):
        report(Progress("write", "Writing lines", number, len(slots)))
        report(LineMade(line))


def _templates(model: SoccerModel | NearestCaptioner, job: CaptionJob, action: Action) -> list[str]:
    moment, seed = (job.half, action), zlib.crc32(f"{job.seed} {action.time_ms} {action.label}".encode())
    known = fitting(words_for(action.label).plain, has_side=bool(action.side))
    if isinstance(model, NearestCaptioner):
        return [*(own for own in model.captions([moment])[0] if is_fair(own, action)), *known]
    known = fitting([*known, *model.phrases.get(action.label, ())], has_side=bool(action.side)) or list(
        words_for(action.label).plain
    )
    dice = random.Random(seed)
    odds = {
        own: odds + _VARIETY * dice.gauss() for own, odds in zip(known, model.likelihoods(moment, known), strict=True)
    }
    free = model.captions([moment], seed, _FREE_SAMPLES)[0] if job.details else []
    return [*(own for own in free if is_fair(own, action)), *sorted(known, key=odds.__getitem__, reverse=True)]
