"""The job of commentating on a match: composed from its story, with a capable model's open play, or by a captioner."""

import msgspec

from commentary_studio.core.base.errors import StudioError
from commentary_studio.core.catalogue.models import DEFAULT_SOCCER
from commentary_studio.core.jobs.lines import LineMade, Started
from commentary_studio.core.jobs.messages import Notice, Report
from commentary_studio.core.sports.commentary import action_lines, composed_origin
from commentary_studio.core.sports.jobs import COMPOSED, CaptionJob
from commentary_studio.core.sports.lulls import Lulls
from commentary_studio.core.sports.sport import sport_of
from commentary_studio.core.sports.stories import story_of


def comment_on_half(job: CaptionJob, report: Report) -> None:
    """The models are imported only where they are used, since composing needs no torch."""
    if job.model != COMPOSED or job.details:
        _check_captioner(job)
        from commentary_studio.models.soccer.captioning import caption_half

        caption_half(msgspec.structs.replace(job, model=DEFAULT_SOCCER if job.model == COMPOSED else job.model), report)
        return
    story = story_of(job.half)
    for warning in story.warnings():
        report(Notice(warning))
    lines = action_lines(job, story)
    if job.settings:
        from commentary_studio.models.soccer.open_play import call_open_play, can_call_open_play

        if can_call_open_play(job, report):
            call_open_play(job, story, lines, report)
            return
    report(Started(composed_origin(job).as_mapping()))
    for line in sorted([*lines, *Lulls(job, story, lines).lines()], key=lambda own: own.start_ms):
        report(LineMade(line))


def _check_captioner(job: CaptionJob) -> None:
    if not (sport := sport_of(job.half.match)).is_soccer:
        raise StudioError(f"The soccer captioner knows nothing of {sport.title.lower()}. Choose the match story.")
    if job.two_voices or job.settings:
        raise StudioError("Two voices, and a model for open play, go with the match story and not with a captioner.")
