"""The job that makes lines shorter, words them another way, or follows a hint."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from commentary_studio.core.base.timecodes import short_clock
from commentary_studio.core.domain.commentary import Utterance
from commentary_studio.core.generation.jobs import RewordJob
from commentary_studio.core.jobs.lines import LineMade
from commentary_studio.core.jobs.messages import Notice, Progress, Report
from commentary_studio.core.media.reader import VideoReader
from commentary_studio.core.runs.model_choice import check_can_tell, is_built_in
from commentary_studio.models.observers.cues import Cue
from commentary_studio.models.observers.stream import ObservationStream
from commentary_studio.models.pipeline.model_set import ModelSet, local_model
from commentary_studio.models.pipeline.watching import Watching
from commentary_studio.models.requests import Instruction
from commentary_studio.models.runtime.devices import choose_device
from commentary_studio.models.writers.built_in.rewording import by_rule

_Reworder = Callable[[Utterance], Utterance | None]

_FAILURES = {
    "shorter": "No shorter wording was found for",
    "another": "No other wording was found for",
    "hint": "No wording that follows the hint passed the check against the picture for",
}
_MOST_NAMED = 3


def reword_lines(job: RewordJob, report: Report) -> None:
    lines = sorted(job.lines, key=lambda line: line.start_ms)
    unchanged = []
    done = 0

    def on_step(*_: int) -> None:
        report(Progress("write", f"Rewording line {done + 1} of {len(lines)}", done, len(lines)))

    with _reworder(job, report, on_step) as reword:
        for line in lines:
            on_step()
            if new := reword(line):
                report(LineMade(new))
            else:
                unchanged.append(short_clock(line.start_ms))
            done += 1
    if unchanged:
        more = f" and {len(unchanged) - _MOST_NAMED} more" if len(unchanged) > _MOST_NAMED else ""
        which = "line" if len(unchanged) == 1 else "lines"
        times = ", ".join(unchanged[:_MOST_NAMED])
        report(Notice(f"{_FAILURES[job.kind]} the {which} at {times}{more}.", is_passing=True))


@contextmanager
def _reworder(job: RewordJob, report: Report, on_step: Callable[..., None]) -> Iterator[_Reworder]:
    settings = job.settings
    row = None if settings.server else local_model(settings, choose_device(settings.device), report)
    if row and is_built_in(row) and job.kind != "hint":  # No model need be loaded for this.
        check_can_tell(row, settings)
        yield lambda line: by_rule(Instruction(line, job.kind), job.notes)
        return
    with VideoReader(Path(job.video_path)) as watcher, VideoReader(Path(job.video_path)) as fetcher:
        models = ModelSet(settings, job.notes, report)
        stream = ObservationStream(watcher, models.detectors, on_step, models.warn)
        with Watching(stream, fetcher.info.width / fetcher.info.height) as watching:
            loop = models.loop(fetcher, watching.timeline, on_step, only_checks=True, recognises=False)

            def reword(line: Utterance) -> Utterance | None:
                span = line.start_ms, line.end_ms
                watching.cover(span)
                models.prepare()
                loop.start_from(other for other in job.said if other.start_ms < line.start_ms)
                instruction = Instruction(line, job.kind, job.hint)
                return next(iter(loop.lines_for(Cue(span, "given"), instruction=instruction)), None)

            yield reword
        models.warn_of_lost_answers()
