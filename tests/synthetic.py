"""Made-up bodies, observations, videos and a scripted back end, for testing commentary without a neural model."""

from dataclasses import dataclass, field

import av
import numpy as np
from msgspec.structs import replace

from commentary_studio import Notes
from commentary_studio.models.backends.base import Verdict
from commentary_studio.models.language.words import words_of
from commentary_studio.models.observers.base import Context
from commentary_studio.models.observers.observation import (
    STEP_MS,
    Body,
    Box,
    Camera,
    Detection,
    FrameObservation,
    Joint,
)
from commentary_studio.models.observers.timeline import Timeline
from commentary_studio.models.pipeline.planner import LOOK_AHEAD_MS, Planner

ASPECT = 16 / 9
OFF_LEFT, MIDDLE, OFF_RIGHT = -0.2, ASPECT / 2, ASPECT + 0.2
POSTURES = {"standing", "sitting", "lying", "crouching"}
PLACES = {"floor", "bed", "couch", "chair"}
RED, BLUE = (1.0, 0.0), (0.0, 1.0)  # Clothes with no colour in common.

# The nose, shoulders, hands, hips, knees and ankles of someone who faces right.
STANDING = (0, 0.26), (0, 0.35), (0, 0.57), (0, 0.55), (0, 0.72), (0, 0.9)
SEATED = (0, 0.43), (0, 0.52), (0.1, 0.7), (0, 0.72), (0.17, 0.72), (0.17, 0.9)
BENT = (0.26, 0.44), (0.18, 0.47), (0.18, 0.68), (0, 0.55), (0, 0.72), (0, 0.9)
LYING = (-0.29, 0.86), (-0.2, 0.87), (0, 0.88), (0, 0.88), (0.17, 0.88), (0.35, 0.88)
ARMS_UP = (0, 0.26), (0, 0.35), (0, 0.14), (0, 0.55), (0, 0.72), (0, 0.9)


class Actor:
    """Where one person's joints are at each observation. Its methods chain."""

    def __init__(self, x=MIDDLE, pose=STANDING):
        self._x = x
        self.joints = [np.add(pose, (x, 0))]

    def waits(self, seconds):
        return self._moves_to(self.joints[-1], seconds)

    def walks_to(self, x, seconds):
        self._x = x
        return self.takes(STANDING, seconds)

    def takes(self, pose, seconds):
        return self._moves_to(np.add(pose, (self._x, 0)), seconds)

    def _moves_to(self, joints, seconds):
        self.joints += list(np.linspace(self.joints[-1], joints, round(seconds * 1000 / STEP_MS) + 1)[1:])
        return self


def film(actor, *, is_mirrored=False, is_camera=False, label="person"):
    """What the observers would note. With `is_camera`, the actor keeps still and it is the camera that moves."""
    observations = []
    for index, joints in enumerate(actor.joints):
        before = actor.joints[max(0, index - 1)]
        if is_mirrored:
            joints, before = (own * (-1, 1) + (ASPECT, 0) for own in (joints, before))
        step = joints - before
        has_moved = bool(np.abs(step).max() > 1e-6)
        body = _body(joints)
        found = (Detection(label, 0.9, body.box, RED),) if body else ()
        observations.append(
            FrameObservation(
                index * STEP_MS,
                motion=0.1 * has_moved,
                camera=Camera(*step[0].tolist()) if is_camera else Camera(),
                moving=(body.box,) if body and has_moved and not is_camera else (),
                detections=found if index % 2 == 0 else None,
                body=body if label == "person" else None,
            )
        )
    return observations


def _body(joints):
    """None for someone who is out of the picture."""
    (left, top), (right, bottom) = (joints.min(0) - 0.08).tolist(), (joints.max(0) + 0.08).tolist()
    if right <= 0 or left >= ASPECT:
        return None
    nose, *rest = (Joint(x, y, float(0 <= x <= ASPECT)) for x, y in joints.tolist())
    pairs = ((own._replace(x=own.x - 0.03), own._replace(x=own.x + 0.03)) for own in rest)
    return Body(Box(max(0, left), max(0, top), min(ASPECT, right), min(1, bottom)), nose, *pairs)


def scenery(seconds, *, is_moving=False, is_blank=False):
    """A shot with nobody in it. What moves is small and stays in its place, as a flag does."""
    moving = (Box(0.8, 0.4, 0.9, 0.5),) * is_moving
    times = range(0, round(seconds * 1000), STEP_MS)
    return [FrameObservation(time_ms, 0.2 * is_moving, is_blank=is_blank, moving=moving) for time_ms in times]


def cut_together(*shots, places=None):
    """Shots that share a number in `places` look alike; by default each is unlike every other."""
    places = places or range(len(shots))
    views = [tuple(row) for row in np.eye(max(places) + 1)[list(places)].tolist()]
    observations = list(shots[0])
    for index, shot in enumerate(shots[1:], 1):
        first = replace(shot[0], motion=1, is_cut=True, view=views[index], former_view=views[0] if index == 1 else ())
        start_ms = len(observations) * STEP_MS
        observations += [replace(own, time_ms=start_ms + own.time_ms) for own in (first, *shot[1:])]
    return observations


def timeline_of(observations):
    timeline = Timeline(ASPECT)
    for observation in observations:
        timeline.add(observation)
    timeline.end_shot()
    return timeline


def planned(observations, timeline, speak, talkativeness=0.5):
    """Every cue, with the timeline ahead as for a file. `speak` gives a line's end, or None for silence."""
    planner, waiting, cues = Planner(timeline, talkativeness, 0), list(reversed(observations)), []
    end_ms = len(observations) * STEP_MS
    for ready_ms in range(0, end_ms + 1000, 1000):
        while waiting and timeline.reached_ms < ready_ms + LOOK_AHEAD_MS:
            timeline.add(waiting.pop())
            if not waiting:
                timeline.end_shot()
        while cue := planner.next_cue(min(ready_ms, end_ms - 1), end_ms):
            cues.append(cue)
            if spoken_ms := speak(cue):
                planner.spoke(spoken_ms)
    return cues


def write_video(path, pictures):
    """One picture for each observation."""
    with av.open(path, "w") as container:
        stream = container.add_stream("mpeg4", 1000 // STEP_MS, height=pictures[0].shape[0], width=pictures[0].shape[1])
        for picture in pictures:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(picture, format="rgb24")))
        container.mux(stream.encode())
    return path


@dataclass
class Scripted:
    """A back end that always gives the same draft, and is sure of every claim that has none of the `false` words."""

    draft: str
    false: tuple[str, ...] = ()
    described: list = field(default_factory=list)  # The pictures that it was shown.
    judged: list = field(default_factory=list)  # Each picture, with a statement about it.

    def prepare(self, precision, report):
        return "float32"

    def describe(self, picture, questions, sampling, on_step):
        self.described.append(picture)
        return [[self.draft] * sampling.drafts for question in questions]

    def judge(self, picture, claims, on_step):
        self.judged += [(picture, claim.statement) for claim in claims]
        return [self.verdict(claim) for claim in claims]

    def verdict(self, claim):
        return Verdict(-12, -12) if {*self.false} & {*words_of(claim.statement)} else Verdict(12, 0)


def woman(draft, *false, posture="", place=""):
    """She is in no posture and on no furniture but those given."""
    return Scripted(draft, ("man", *false, *POSTURES - {posture}, *PLACES - {place}))


def context_for(video, backend, timeline, **options):
    usual = {"notes": Notes(), "preset": "fast", "seed": 0, "on_step": lambda: None}
    return Context(model=backend, judge=backend, frames=video, timeline=timeline, **usual | options)


def noise(path, seconds=20):
    """A video in which no two frames are alike."""
    cells = np.random.default_rng(0).integers(0, 256, (4 * seconds, 9, 16, 3), np.uint8)
    return write_video(path, cells.repeat(10, 1).repeat(10, 2))
