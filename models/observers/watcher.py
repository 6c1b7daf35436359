"""Which observer looks at which frame. Motion is measured on all; the dearer ones look only when it calls for them."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import cv2

from commentary_studio.core.media.reader import MediaInfo, Picture
from commentary_studio.models.features.base import Extractor
from commentary_studio.models.observers.detector import Detector
from commentary_studio.models.observers.motion import Change, Thumbnail
from commentary_studio.models.observers.observation import Body, Box, Detection, FrameObservation
from commentary_studio.models.observers.pose import Posed, Region, pose_model
from commentary_studio.models.runtime.stopwatch import timed

_PIXELS = 640 * 480
_SETTLING_MS = 750  # A shorter shot, or a briefer movement, is not worth the detector's time.
# These bound the time between the detector's looks, while anything moves.
_SOONEST_MS = 1000
_LATEST_MS = 5000
_VIEW_GAP_MS = 1500
_LEAST_BODY = 0.25  # Of the picture's height: the joints of anyone smaller are guesses.
_CROWD = 4
_SEARCH_MS = 1500  # For a body that was lost.
_SLOW_GAP_MS = 500  # Between poses, while the body hardly moves.
_BRISK = 0.015


@dataclass(frozen=True)
class Detectors:
    detector: Detector
    extractor: Callable[[], Extractor]  # Loaded only for a video whose view changes.


def watching_size(info: MediaInfo) -> tuple[int, int]:
    scale = min(1, math.sqrt(_PIXELS / (info.width * info.height)))
    return max(16, round(info.width * scale)), max(16, round(info.height * scale))


class Watcher:
    """It is given frames in time order, and knows nothing of later ones."""

    def __init__(self, observers: Detectors, first: Picture) -> None:
        self._observers = observers
        self._previous = Thumbnail(first)
        self._views = _Views(observers.extractor, first, self._previous)
        self._follower = _BodyFollower()
        self._known: list[Box] = []
        self._movers: list[Box] = []
        self._puzzled_ms: int | None = None  # Since when something has moved that is not the followed body.
        self._due_ms: int | None = 0  # When the detector must look, moving or not.
        self._detected_ms = -_LATEST_MS
        self._patience_ms = _SOONEST_MS

    def observe(self, time_ms: int, picture: Picture) -> FrameObservation:
        with timed("motion"):
            thumbnail = Thumbnail(picture)
            change = thumbnail.change_since(self._previous, self._follower.boxes or self._known, self._movers)
            self._previous = thumbnail
            self._movers = [] if change.camera.amount else [box for box in change.moving if box.area < 0.6]
        if change.is_cut:
            self._follower = _BodyFollower()
            self._known = []
            self._due_ms = time_ms + _SETTLING_MS
        if thumbnail.is_blank:
            return FrameObservation(time_ms, change.motion, change.is_cut, is_blank=True)
        with timed("pose"):
            had_body = bool(self._follower.boxes)
            self._follower.follow(time_ms, picture, change)
        if had_body and not self._follower.boxes:
            self._patience_ms = _SOONEST_MS
            self._due_ms = time_ms + 2 * _SETTLING_MS
        detections = self._detect(time_ms, picture) if self._should_detect(time_ms, change) else None
        with timed("views"):
            view, former_view = self._views.note(time_ms, picture, thumbnail, change.is_cut)
        motion, is_cut, camera, moving = change
        return FrameObservation(
            time_ms, motion, is_cut, False, camera, moving, detections, self._follower.body, view, former_view
        )

    def _should_detect(self, time_ms: int, change: Change) -> bool:
        followed = [box.grown(0.15) for box in self._follower.boxes]
        # What moves below a followed body is its shadow.
        is_puzzling = any(not any(_goes_with(box, own) for own in followed) for box in change.moving[:2])
        self._puzzled_ms = (self._puzzled_ms or time_ms) if is_puzzling else None
        if self._due_ms is not None and self._due_ms - time_ms <= _SETTLING_MS:
            return time_ms >= self._due_ms
        if not change.moving and change.camera.amount < 0.01:
            return False
        # Once things have come to rest it looks again, to learn who is left.
        self._due_ms = None if followed and not is_puzzling else time_ms + 2 * _SETTLING_MS
        waited_ms = time_ms - self._detected_ms
        if self._puzzled_ms is not None and change.camera.amount < 0.02:
            return waited_ms >= self._patience_ms and time_ms - self._puzzled_ms >= _SETTLING_MS
        return waited_ms >= _LATEST_MS

    def _detect(self, time_ms: int, picture: Picture) -> tuple[Detection, ...]:
        with timed("detecting"):
            detections = self._observers.detector.detect(picture)
        # Water, leaves and crowds move for ever, so each look that follows hard on another lengthens the wait.
        is_rested = self._puzzled_ms is None or self._puzzled_ms > self._detected_ms + _SOONEST_MS
        self._patience_ms = _SOONEST_MS if is_rested else min(_LATEST_MS, round(self._patience_ms * 1.4))
        self._detected_ms = time_ms
        self._due_ms = None
        self._known = [found.box for found in detections if found.kind]
        with timed("pose"):
            self._follower.correct(time_ms, picture, [found.box for found in detections if found.kind == "person"])
        return detections


def _goes_with(moved: Box, body: Box) -> bool:
    return moved.share_inside(body._replace(bottom=2)) >= 0.5


class _BodyFollower:
    """Follows the pose of the largest person. The pose model sees bodies in furniture, so the detector starts it."""

    def __init__(self) -> None:
        self.body: Body | None = None  # As measured on the latest frame.
        self._posed: Posed | None = None
        self._posed_ms = 0
        self._is_held = False
        self._is_brisk = True
        self._doubts = 0

    @property
    def boxes(self) -> list[Box]:
        return [self._posed.body.box] if self._posed and self._is_held else []

    def follow(self, time_ms: int, picture: Picture, change: Change) -> None:
        self.body = None
        if self._posed is None:
            return
        box = self._posed.body.box
        near = [moved for moved in change.moving if moved.overlap(box.grown(0.05)) > 0.2]
        if not self._is_held:
            if near and time_ms - self._posed_ms <= _SEARCH_MS:
                self._take(time_ms, pose_model().find(picture, Box.around([box, *near])))
        elif not near and change.camera.amount < 0.004 and time_ms - self._posed_ms < 4 * _SLOW_GAP_MS:
            self.body = None if self._is_brisk else self._posed.body
            self._is_brisk = False
        elif self._is_brisk or time_ms - self._posed_ms >= _SLOW_GAP_MS:
            posed = pose_model().follow(picture, self._posed.region)
            self._take(time_ms, posed or pose_model().find(picture, Box.around([box, *near])))

    def correct(self, time_ms: int, picture: Picture, people: list[Box]) -> None:
        large = [box for box in people if max(box.width, box.height) >= _LEAST_BODY]
        if any(held.likeness(box) > 0.35 for held in self.boxes for box in people):
            self._doubts = 0
        elif 0 < len(large) < _CROWD:
            box = max(large, key=lambda box: box.area)
            posed = pose_model().find(picture, box) or pose_model().follow(picture, Region.upright(box))
            self._take(time_ms, posed if posed and posed.body.box.likeness(box) > 0.35 else None)
        else:
            self._doubts += 1
            if self._doubts > 1:
                self._take(time_ms, None)

    def _take(self, time_ms: int, posed: Posed | None) -> None:
        self._is_held = posed is not None
        self.body = posed.body if posed else None
        if posed:
            self._is_brisk = not self._posed or math.dist(posed.region.crown, self._posed.region.crown) > _BRISK
            self._posed = posed
            self._posed_ms = time_ms


class _Views:
    """Embeds a frame only when it is plainly unlike the last that was embedded."""

    def __init__(self, extractor: Callable[[], Extractor], first: Picture, thumbnail: Thumbnail) -> None:
        self._extractor = extractor
        self._unembedded: Picture | None = first
        self._probe = thumbnail.probe
        self._noted_ms = -_VIEW_GAP_MS

    def note(
        self, time_ms: int, picture: Picture, thumbnail: Thumbnail, is_cut: bool
    ) -> tuple[tuple[float, ...], tuple[float, ...]]:
        """Its view and the former one, where they are new."""
        probe = thumbnail.probe
        has_drifted = probe.motion_since(self._probe) > 0.6 and probe.colour_change_since(self._probe) > 0.3
        if time_ms - self._noted_ms < (_VIEW_GAP_MS // 3 if is_cut else _VIEW_GAP_MS) or not (is_cut or has_drifted):
            return (), ()
        former = () if self._unembedded is None else self._embed(self._unembedded)
        self._unembedded = None
        self._probe = probe
        self._noted_ms = time_ms
        return self._embed(picture), former

    def _embed(self, picture: Picture) -> tuple[float, ...]:
        extractor = self._extractor()
        size = extractor.input_size(picture.shape[1], picture.shape[0])
        small: Picture = cv2.resize(picture, size, interpolation=cv2.INTER_AREA).astype("u1")
        return tuple(extractor.embed_roughly(small).tolist())
