"""The frames that show a span best, cropped to its subject if it has only one.

Checking a claim on the whole frame is no more accurate than on the crop.
"""

from dataclasses import dataclass

from commentary_studio.core.domain.commentary import Span
from commentary_studio.models.observers.base import Context
from commentary_studio.models.observers.framing import Crop
from commentary_studio.models.observers.movement.objects import TrackedObject
from commentary_studio.models.observers.observation import STEP_MS, FrameObservation

_FRAMES = {"fast": 2, "best": 4}  # Half to draft from, and half to check against.
_APART_MS = 1000  # Between the first frame and the last: another moment, and still the same action.
_CODEC_NOISE = 12  # Levels of 255.


@dataclass(frozen=True)
class FrameSample:
    crops: tuple[Crop, ...]  # In time order.
    tracked: TrackedObject | None
    people: int

    @property
    def is_frozen(self) -> bool:
        """Its frames are one picture, so none can be a second witness to another."""
        first, last = (crop.picture.astype(int) for crop in (self.crops[0], self.crops[-1]))
        return first.shape == last.shape and bool(abs(first - last).max() <= _CODEC_NOISE)


def sample_frames(span: Span, context: Context, shift: int = 0) -> FrameSample | None:
    """None where there is nothing to see. `shift` moves the frames on by so many quarter seconds, if there is room."""
    timeline = context.timeline
    run = _longest_run(timeline.observations(span[0] - span[0] % STEP_MS, span[1]))
    if not run:
        return None
    times = _times(run, _FRAMES[context.preset], shift)
    tracked = timeline.lone_subject(times[0], times[-1])
    crops = [context.framer.crop(time_ms, tracked.box_at(time_ms) if tracked else None) for time_ms in times]
    return None if None in crops else FrameSample(tuple(filter(None, crops)), tracked, timeline.headcount(times[0]))


def _longest_run(observations: list[FrameObservation]) -> list[int]:
    runs: list[list[int]] = [[]]
    for observation in observations:
        if observation.is_cut or observation.is_blank:
            runs.append([])
        if not observation.is_blank:
            runs[-1].append(observation.time_ms)
    return max(runs, key=len)


def _times(run: list[int], count: int, shift: int) -> list[int]:
    reach = min(len(run) - 1, _APART_MS * count // 2 // STEP_MS)
    spare = len(run) - 1 - reach
    first = (spare // 2 + shift) % (spare + 1)
    return [run[first + round(index * reach / (count - 1))] for index in range(count)]
