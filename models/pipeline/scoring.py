"""The job that checks a track's lines against the picture."""

from pathlib import Path

from commentary_studio.core.base.errors import StudioError
from commentary_studio.core.base.timecodes import short_clock
from commentary_studio.core.base.wording import counted
from commentary_studio.core.domain.evidence import NO_PICTURE, Evidence
from commentary_studio.core.generation.jobs import CheckJob, LineChecked
from commentary_studio.core.jobs.messages import Event, Notice, Progress, Report
from commentary_studio.core.media.reader import VideoReader
from commentary_studio.models.observers.stream import ObservationStream, WatchedFrames
from commentary_studio.models.pipeline.model_set import ModelSet
from commentary_studio.models.pipeline.watching import Watching


def check_lines(job: CheckJob, report: Report) -> None:
    path = Path(job.video_path)
    lines = sorted((line for line in job.lines if line.text.strip()), key=lambda line: line.start_ms)
    done = 0
    unseen = 0

    def on_step(*_: int) -> None:
        report(Progress("write", f"Checking line {done + 1} of {len(lines)}", done, len(lines)))

    with VideoReader(path) as watcher, VideoReader(path) as fetcher:
        models = ModelSet(job.settings, job.notes, report)
        if models.judge is None:
            raise StudioError(f"{job.settings.utterance_model}: takes no pictures, so it cannot check lines")
        stream = ObservationStream(watcher, models.detectors, on_step, models.warn)
        with Watching(stream, fetcher.info.width / fetcher.info.height) as watching:
            loop = models.loop(WatchedFrames(fetcher, stream), watching.timeline, on_step, only_checks=True)
            for line in lines:
                on_step()
                watching.cover((line.start_ms, line.end_ms))
                models.prepare()
                evidence = loop.verify(line)
                report(LineChecked(line.id, evidence))
                unseen += evidence.findings == (NO_PICTURE,)
                done += 1
        models.warn_of_lost_answers()
        length_ms = fetcher.info.duration_ms
        if late := sum(line.start_ms >= length_ms for line in lines):
            which = f"{counted(late, 'line')} {'starts' if late == 1 else 'start'}"
            report(Notice(f"{which} after {path.name} ends, at {short_clock(length_ms, 0)}. Is it the right video?"))
        if (blank := unseen - late) > 0:
            report(Notice(f"The picture is blank during {counted(blank, 'line')}, so nothing can bear that out."))


def evidence_by_line(job: CheckJob, report: Report) -> dict[str, Evidence]:
    found = {}

    def gather(event: Event) -> None:
        if isinstance(event, LineChecked):
            found[event.line_id] = event.evidence
        report(event)

    check_lines(job, gather)
    return found
