"""The built-in timing by itself, as if every cue had got a line. It is for comparing with trained timing."""

import torch

from commentary_studio.core.base.timecodes import short_clock
from commentary_studio.core.domain.commentary import Span
from commentary_studio.core.jobs.messages import Notice, Progress, Report
from commentary_studio.core.media.reader import VideoReader
from commentary_studio.models.observers.loading import load_detectors
from commentary_studio.models.observers.stream import ObservationStream
from commentary_studio.models.pipeline.planner import Planner
from commentary_studio.models.pipeline.watching import Watching


def event_spans(reader: VideoReader, talkativeness: float, device: torch.device, report: Report) -> list[Span]:
    def on_step(time_ms: int) -> None:
        report(Progress("watch", f"Watching {short_clock(time_ms, 0)}", time_ms, reader.info.duration_ms))

    stream = ObservationStream(reader, load_detectors(device, report), on_step, lambda text: report(Notice(text)))
    spans = []
    with Watching(stream, reader.info.width / reader.info.height) as watching:
        planner = Planner(watching.timeline, talkativeness, 0)
        for cue in watching.cues(planner, 0, reader.info.duration_ms):
            spans.append(cue.span)
            planner.spoke(cue.span[1])
    return spans
