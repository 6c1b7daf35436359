"""Where a narrow crop of a wide video should be at each moment, so that the action stays in it.

A first pass over small pictures finds what moves once the camera's own motion is taken out, and what stands out from
its ground. Each shot then gets the path that sees most of that for the least panning, so the crop rests while it can,
and jumps only at a cut.
"""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from commentary_studio.core.domain.commentary import Span
from commentary_studio.core.jobs.messages import Progress, Report
from commentary_studio.core.media.reader import Picture, VideoReader

_Floats = NDArray[np.floating[Any]]

_WIDTH = 192  # Of the pictures that are looked at. A skier on a wide slope is still a few pixels.
_STEP_MS = 125
_LONGEST_FRAME_MS = 1000
_POSITIONS = 65  # An odd number, so that one is the centre.
_GRID = 6  # The camera's motion is fitted to every sixth pixel's.
_CUT_CHANGE = 14  # Of 255, on average over a thumbnail.
_CUT_RATIO = 2.5  # A cut changes so many times more than the frames about it, which a fast pan does not.
_CUT_NEIGHBOURS = 4  # On each side. Converted footage repeats some frames, and drops others.
_NOISE_PIXELS = 0.3  # Slower motion than this, in a step, is the codec's.
_FAST_PIXELS = 3  # Faster motion counts for no more, or a passer-by at the lens would outweigh the subject.
_NOISE_LEVELS = 4
_CLEAR_LEVELS = 48  # Any less, and what a poor fit of the camera leaves behind counts as much as a figure does.
_CLEAR_CONTRAST = 60  # Between a figure and its ground, in OpenCV's Lab.
_LEAST_CONTRAST = 9  # What moves counts for something even if it has the colour of its ground.
_NOISE_CONTRAST = 4
_BLACK_BAR = 20
_FAINT_ACTION = 12  # In pixels that clearly move. Less than this is weak evidence of where to look.
_CENTRE_SPREAD = 0.4  # In picture widths. Whoever filmed it kept the subject near the middle.
_TOP_AND_BOTTOM_WEIGHTS = 1.6, 0.4  # A face matters more than the hands below it.
_WELL_FRAMED = 0.35  # In crop widths from its middle. Within this a subject can move, and the crop need not.
_PAN_COST = 0.55  # Panning by a crop's width must gain as much as this many seconds of all the action.
_FASTEST_PAN = 2.0  # In crop widths a second.
_EASING_MS = 400
_FIRST_SIGHT = 0.3  # A shot should open on its subject, so its first moment counts this many seconds more.
_STILL_WEIGHT = 0.05  # Against action. In a busy picture, what merely stands out says little.
_LONE_WIDTH = _WIDTH // 4
_LONE_SHARES = 0.6, 0.85  # With so much of all that stands out within that width, it may be, and is, a lone figure.


@dataclass
class _Shot:
    start_ms: int
    salience: _Floats  # For each column of the first picture, which may be the only one.
    is_lit: NDArray[np.bool_]  # For each column: whether it is ever more than a black bar.
    times_ms: list[float] = field(default_factory=list)
    interest: list[_Floats] = field(default_factory=list)  # For each of those times, and each column.

    @property
    def step_ms(self) -> float:
        """It is a whole number of frames, so it is longer than was asked for where they are few."""
        return float(np.diff(self.times_ms).mean()) if self.times_ms[1:] else _STEP_MS


def crop_share(size: tuple[int, int]) -> float:
    """How much of the width of a picture of this size a 9:16 crop of its whole height takes."""
    return 9 * size[1] / (16 * size[0])


class CropPath:
    """The crop's centre over the given spans of a video. `share` is the crop's width, as a part of the picture's."""

    def __init__(self, reader: VideoReader, spans: Sequence[Span], share: float, report: Report) -> None:
        self._starts_ms: list[int] = []
        self._paths: list[tuple[_Floats, _Floats]] = []
        total_ms = sum(end_ms - start_ms for start_ms, end_ms in spans)
        done_ms = 0
        for span in spans:
            watcher = _Watcher()
            for time_ms, picture, is_cut in _with_cuts(_small_pictures(reader, span)):
                if watcher.see(time_ms, picture, is_cut=is_cut):
                    report(Progress("watch", "Finding the action", done_ms + time_ms - span[0], total_ms))
            done_ms += span[1] - span[0]
            for shot in watcher.shots:
                self._starts_ms.append(shot.start_ms)
                self._paths.append((np.array(shot.times_ms or [0.0]), _eased(_best_path(shot, share), shot.step_ms)))

    def centre_at(self, time_ms: int) -> float:
        """From 0 at the picture's left edge to 1 at its right."""
        if not self._paths:
            return 0.5
        return float(np.interp(time_ms, *self._paths[max(0, bisect_right(self._starts_ms, time_ms) - 1)]))


def _small_pictures(reader: VideoReader, span: Span) -> Iterator[tuple[int, Picture]]:
    """Every frame, since the crop must jump on the very frame of a cut."""
    size = _WIDTH, max(32, round(_WIDTH * reader.info.height / reader.info.width))
    time_ms, end_ms = span
    while time_ms < end_ms and (picture := reader.picture_at(time_ms, size)) is not None:
        yield time_ms, picture
        next_ms = reader.frame_start_ms(time_ms, step=1)
        time_ms = next_ms if next_ms > time_ms else time_ms + _LONGEST_FRAME_MS


def _with_cuts(pictures: Iterator[tuple[int, Picture]]) -> Iterator[tuple[int, Picture, bool]]:
    """Says of each picture whether it begins a shot."""
    waiting: list[tuple[int, Picture]] = []
    changes = [0.0] * _CUT_NEIGHBOURS  # Into the pictures before those that wait, and then into each of those.
    before = None

    def oldest() -> tuple[int, Picture, bool]:
        others = changes[:_CUT_NEIGHBOURS] + changes[_CUT_NEIGHBOURS + 1 :]
        is_cut = changes[_CUT_NEIGHBOURS] > max(_CUT_CHANGE, _CUT_RATIO * max(others))
        del changes[0]
        return *waiting.pop(0), is_cut

    for time_ms, picture in pictures:
        thumbnail = cv2.resize(picture, (48, 27), interpolation=cv2.INTER_AREA)
        changes.append(0 if before is None else float(cv2.absdiff(thumbnail, before).mean()))
        before = thumbnail
        waiting.append((time_ms, picture))
        if len(waiting) > _CUT_NEIGHBOURS:
            yield oldest()
    while waiting:
        yield oldest()


class _Watcher:
    """Gathers the shots of one unbroken span."""

    def __init__(self) -> None:
        self.shots: list[_Shot] = []
        self._flow = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_FAST)
        self._flow.setFinestScale(0)  # Or small figures are lost.
        self._flow.setVariationalRefinementIterations(0)
        self._before = np.zeros(0, np.uint8)
        self._before_contrast: _Floats = np.zeros(0)
        self._before_ms = 0

    def see(self, time_ms: int, picture: Picture, *, is_cut: bool) -> bool:
        """Returns whether the picture was used."""
        is_first = is_cut or not self.shots
        if not is_first and time_ms < self._before_ms + _STEP_MS - 10:
            return False
        grey: Any = cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY)
        is_lit = grey.max(0) > _BLACK_BAR
        contrast = _contrast(picture)
        if is_first:
            self.shots.append(_Shot(time_ms, _salience(contrast), is_lit))
        else:
            action = self._action(self._before, grey, self._before_contrast)
            salience = (_salience(self._before_contrast) + _salience(contrast)) / 2
            self.shots[-1].is_lit |= is_lit
            self.shots[-1].times_ms.append((self._before_ms + time_ms) / 2)
            self.shots[-1].interest.append(action + (1 - action.sum()) * salience)
        self._before, self._before_contrast, self._before_ms = grey, contrast, time_ms
        return True

    def _action(self, before: Any, after: Any, contrast: _Floats) -> _Floats:
        """How much moves in each column, other than with the camera. It adds up to nearly 1 where something does."""
        height, width = before.shape
        flow = self._flow.calc(before, after, None)  # type: ignore[call-overload]
        places = np.dstack(np.meshgrid(np.arange(width), np.arange(height))).astype(np.float32)
        sources, targets = (points[::_GRID, ::_GRID].reshape(-1, 2) for points in (places, places + flow))
        camera, _ = cv2.findHomography(sources, targets, cv2.RANSAC, 0.7, maxIters=100)
        if camera is None:
            return np.zeros(width, np.float32)
        expected: Any = cv2.perspectiveTransform(places, camera)
        speed = np.linalg.norm(places + flow - expected, axis=2)
        # Flow is a guess on a plain wall or sky, so the picture must have changed there too.
        steadied = cv2.remap(after, expected, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        change = cv2.blur(cv2.absdiff(before, steadied).astype(np.float32), (3, 3))
        is_in_view = ((expected >= 0) & (expected <= (width - 1, height - 1))).all(2)
        moving = ((speed - _NOISE_PIXELS) / _FAST_PIXELS).clip(0, 1) ** 0.5
        changed = ((change - _NOISE_LEVELS) / _CLEAR_LEVELS).clip(0, 1)
        # Scratches on glass and the ground's own marks slip past the camera's fit too, but they are faint.
        distinct = contrast.clip(_LEAST_CONTRAST, _CLEAR_CONTRAST) / _CLEAR_CONTRAST
        by_row = np.linspace(*_TOP_AND_BOTTOM_WEIGHTS, height)
        columns = by_row @ (moving * changed * distinct * is_in_view) * _near_centre(width)
        return np.asarray(columns / (columns.sum() + _FAINT_ACTION), np.float32)


def _contrast(picture: Picture) -> _Floats:
    """How far each pixel's colour is from the usual one of its row."""
    coarse = cv2.resize(picture, None, fx=0.25, fy=0.25, interpolation=cv2.INTER_AREA)
    colours = cv2.cvtColor(coarse, cv2.COLOR_RGB2Lab).astype(np.float32)
    distances = np.linalg.norm(colours - np.median(colours, axis=1, keepdims=True), axis=2)
    return np.asarray(cv2.resize(distances, picture.shape[1::-1]))


def _salience(contrast: _Floats) -> _Floats:
    """How much stands out in each column. It adds up to 1 for a lone figure on a plain ground, and else to little."""
    columns = np.square(contrast).mean(0) + _NOISE_CONTRAST**2
    share = np.convolve(columns, np.ones(_LONE_WIDTH)).max() / columns.sum()
    columns *= _near_centre(len(columns)) ** 2
    return np.asarray(np.interp(share, _LONE_SHARES, (_STILL_WEIGHT, 1)) * columns / columns.sum(), np.float32)


def _near_centre(width: int) -> _Floats:
    return np.asarray(np.exp(-0.5 * (np.linspace(-0.5, 0.5, width) / _CENTRE_SPREAD) ** 2))


def _best_path(shot: _Shot, share: float) -> _Floats:
    """Viterbi's algorithm. A pan costs by its length, so none is made that gains little."""
    lit = np.flatnonzero(shot.is_lit if shot.is_lit.any() else ~shot.is_lit)
    left, right = lit[0] / _WIDTH, (lit[-1] + 1) / _WIDTH
    reach = max(0, right - left - share) / 2
    centres = ((left + right) / 2 + np.linspace(-reach, reach, _POSITIONS)).clip(share / 2, 1 - share / 2)
    off_centre = ((np.arange(_WIDTH) + 0.5)[:, None] / _WIDTH - centres) / share
    seen = np.exp(-0.5 * (off_centre / _WELL_FRAMED) ** 4)
    pans = np.abs(centres[:, None] - centres) / share
    costs = np.where(pans <= max(pans[0, 1], _FASTEST_PAN * shot.step_ms / 1000), _PAN_COST * pans, np.inf)
    scores = shot.salience @ seen * shot.step_ms / 1000
    origins = []
    for index, interest in enumerate(shot.interest):
        seconds = shot.step_ms / 1000 + (_FIRST_SIGHT if index == 0 else 0)
        options = scores - costs
        origins.append(options.argmax(1).astype(np.uint8))
        scores = options.max(1) + interest @ seen * seconds
    path = [int(scores.argmax())]
    for origin in origins[:0:-1]:
        path.append(int(origin[path[-1]]))
    return np.asarray(centres[path[::-1]])


def _eased(path: _Floats, step_ms: float) -> _Floats:
    """Pans start and stop gently."""
    smooth = cv2.GaussianBlur(path[None], (0, 0), _EASING_MS / step_ms, borderType=cv2.BORDER_REPLICATE)
    return np.asarray(smooth[0])
