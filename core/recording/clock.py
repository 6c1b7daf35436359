"""Laying recorded samples on the video's clock, from when they arrived and what was on screen then.

Sound only ever arrives late, by varying amounts. So the least lateness is the truth: its slope is the drift between the
clocks, and a lasting step in it is sound that was lost.
"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from commentary_studio.core.domain.takes import WANDER_STEP_MS

Series = NDArray[np.float64]

_MOST_DRIFT = 0.002
_LEAST_GAP_SECONDS, _LEAST_REPORTED_GAP_SECONDS = 0.04, 0.004
_SETTLING_SECONDS = 0.5  # At the very end, lateness that would have been made up looks like a loss.
_LEAST_SECONDS_FOR_DRIFT = 30
_NEAR = 40  # Blocks.


@dataclass(frozen=True)
class Alignment:
    start_ms: int
    rate: float  # Samples in a second of video.
    gaps: dict[int, int]  # How many samples were lost before which.
    wander_ms: tuple[int, ...] = ()


def align(rate: int, arrivals: Series, sightings: Series) -> Alignment:
    """`arrivals` are rows of a time, the samples so far, and whether the device reported a loss.

    `sightings` are rows of a time and the video's position in seconds. The first is only where it was asked to start.
    """
    times, counts, overflowed = arrivals.T
    lateness = times - counts / rate
    allowance = _MOST_DRIFT * (times - times[0])
    floor = np.minimum.accumulate((lateness + allowance)[::-1])[::-1] - allowance
    steps = np.diff(floor, prepend=floor[0])
    is_reported = np.convolve(overflowed, np.ones(2 * _NEAR + 1))[_NEAR:-_NEAR] > 0
    is_gap = steps > np.where(is_reported, _LEAST_REPORTED_GAP_SECONDS, _LEAST_GAP_SECONDS)
    is_gap &= counts < counts[-1] - _SETTLING_SECONDS * rate
    for earlier, index in pairwise([0, *np.flatnonzero(is_gap)]):  # The last block before a gap may itself be late.
        steps[index] = floor[index] - floor[max(earlier, index - _NEAR) : index].min()
    lost = np.cumsum(steps * is_gap)
    sound_began, sound_drift = _trend(counts / rate + lost, floor - lost, 0.1)

    # A player's position is that of the last frame shown, so it too is only ever late.
    seen, positions = (sightings[1:] if len(sightings) > 1 else sightings).T
    elapsed = seen - sound_began
    lead, video_drift = _trend(elapsed, positions - elapsed, 0.9)
    wander_ms = _wander_ms(elapsed, positions - lead - elapsed * (1 + video_drift))
    gaps = {int(counts[index - 1]): round(steps[index] * rate) for index in np.flatnonzero(is_gap)}
    return Alignment(round(lead * 1000), rate / ((1 + sound_drift) * (1 + video_drift)), gaps, wander_ms)


def _wander_ms(times: Series, residues: Series) -> tuple[int, ...]:
    """A player keeps its picture in step with its own sound by small jumps, which no straight line follows."""
    step = WANDER_STEP_MS / 1000
    edges = np.searchsorted(times, np.arange(-step / 2, times[-1] + step, step))
    parts = [residues[first:end] for first, end in pairwise(edges)]
    known = [index for index, part in enumerate(parts) if len(part) >= _NEAR]
    if len(known) < 3:
        return ()
    values = np.interp(range(len(parts)), known, [np.quantile(parts[index], 0.9) for index in known])
    return tuple((1000 * values.clip(-step / 10, step / 10)).round().astype(int).tolist())


def _trend(times: Series, offsets: Series, quantile: float) -> tuple[float, float]:
    """The value at time 0, and the slope, of a line along one edge of the offsets."""
    slope = 0.0
    if times[-1] - times[0] >= _LEAST_SECONDS_FOR_DRIFT and len(times) >= 30:
        early, _, late = np.array_split(np.arange(len(times)), 3)
        for _ in range(2):  # The edge of a sloping cloud is blurred, so the second pass looks at a level one.
            level = offsets - slope * times
            rise = np.quantile(level[late], quantile) - np.quantile(level[early], quantile)
            slope = float(np.clip(slope + rise / (times[late].mean() - times[early].mean()), -_MOST_DRIFT, _MOST_DRIFT))
    return float(np.quantile(offsets - slope * times, quantile)), slope
