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

_MOST_DRIFT = 0.002  # Two clocks are taken never to differ in pace by more than this share.
_LEAST_GAP_SECONDS = 0.04
_LEAST_REPORTED_GAP_SECONDS = 0.004  # A smaller step counts where the device itself reported a loss.
_SETTLING_SECONDS = 0.5  # At the very end, lateness that would have been made up looks like a loss.
_LEAST_SECONDS_FOR_DRIFT = 30
_LEAST_POINTS_FOR_DRIFT = 30
_NEAR_BLOCKS = 40
_LEAST_SIGHTINGS_PER_STEP = 40
_LEAST_STEPS_FOR_WANDER = 3
# These quantiles follow the lower and the upper edge of a cloud of points, without trusting its outliers.
_LOWER_EDGE = 0.1
_UPPER_EDGE = 0.9


@dataclass(frozen=True)
class Alignment:
    start_ms: int
    rate: float  # Samples in a second of video.
    gaps: dict[int, int]  # How many samples were lost, by the index of the sample that follows them.
    wander_ms: tuple[int, ...] = ()


def align(rate: int, arrivals: Series, sightings: Series) -> Alignment:
    """`arrivals` are rows of a time, the samples so far, and whether the device reported a loss.

    `sightings` are rows of a time and the video's position in seconds. The first is only where it was asked to start.
    """
    times, counts, overflowed = arrivals.T
    floor = _least_lateness(times, times - counts / rate)
    lost_seconds, gap_indices = _find_losses(floor, counts, overflowed, rate)
    lost_so_far = np.cumsum(lost_seconds)
    sound_began, sound_drift = _trend(counts / rate + lost_so_far, floor - lost_so_far, _LOWER_EDGE)

    # A player's position is that of the last frame shown, so it too is only ever late.
    seen_at, positions = (sightings[1:] if len(sightings) > 1 else sightings).T
    elapsed = seen_at - sound_began
    lead, video_drift = _trend(elapsed, positions - elapsed, _UPPER_EDGE)
    return Alignment(
        start_ms=round(lead * 1000),
        rate=rate / ((1 + sound_drift) * (1 + video_drift)),
        gaps={int(counts[index - 1]): round(lost_seconds[index] * rate) for index in gap_indices},
        wander_ms=_wander_ms(elapsed, positions - lead - elapsed * (1 + video_drift)),
    )


def _least_lateness(times: Series, lateness: Series) -> Series:
    """For each block, the least lateness from then on, allowing for the drift between the clocks."""
    allowance = _MOST_DRIFT * (times - times[0])
    least_from_here = np.minimum.accumulate((lateness + allowance)[::-1])[::-1]
    return np.asarray(least_from_here - allowance)


def _find_losses(floor: Series, counts: Series, overflowed: Series, rate: int) -> tuple[Series, NDArray[np.intp]]:
    """Returns the seconds that were lost before each block, and the indices of the blocks that follow a loss."""
    steps = np.diff(floor, prepend=floor[0])
    is_near_report = np.convolve(overflowed, np.ones(2 * _NEAR_BLOCKS + 1))[_NEAR_BLOCKS:-_NEAR_BLOCKS] > 0
    is_gap = steps > np.where(is_near_report, _LEAST_REPORTED_GAP_SECONDS, _LEAST_GAP_SECONDS)
    is_gap &= counts < counts[-1] - _SETTLING_SECONDS * rate
    gap_indices = np.flatnonzero(is_gap)
    lost_seconds = np.zeros(len(floor))
    for earlier, index in pairwise([0, *gap_indices]):
        # The last block before a gap may itself be late, so the step is measured from the lowest of several.
        lost_seconds[index] = floor[index] - floor[max(earlier, index - _NEAR_BLOCKS) : index].min()
    return lost_seconds, gap_indices


def _wander_ms(times: Series, residues: Series) -> tuple[int, ...]:
    """A player keeps its picture in step with its own sound by small jumps, which no straight line follows."""
    step = WANDER_STEP_MS / 1000
    edges = np.searchsorted(times, np.arange(-step / 2, times[-1] + step, step))
    parts = [residues[first:end] for first, end in pairwise(edges)]
    known = [index for index, part in enumerate(parts) if len(part) >= _LEAST_SIGHTINGS_PER_STEP]
    if len(known) < _LEAST_STEPS_FOR_WANDER:
        return ()
    seconds = np.interp(range(len(parts)), known, [np.quantile(parts[index], _UPPER_EDGE) for index in known])
    limited = seconds.clip(-step / 10, step / 10)
    return tuple((1000 * limited).round().astype(int).tolist())


def _trend(times: Series, offsets: Series, quantile: float) -> tuple[float, float]:
    """The value at time 0, and the slope, of a line along one edge of the offsets."""
    slope = 0.0
    if times[-1] - times[0] >= _LEAST_SECONDS_FOR_DRIFT and len(times) >= _LEAST_POINTS_FOR_DRIFT:
        early, _, late = np.array_split(np.arange(len(times)), 3)
        for _ in range(2):  # The edge of a sloping cloud is blurred, so the second pass looks at a level one.
            level = offsets - slope * times
            rise = np.quantile(level[late], quantile) - np.quantile(level[early], quantile)
            run = times[late].mean() - times[early].mean()
            slope = float(np.clip(slope + rise / run, -_MOST_DRIFT, _MOST_DRIFT))
    return float(np.quantile(offsets - slope * times, quantile)), slope
