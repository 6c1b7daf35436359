"""The steps of each scene's activity, as they are seen to happen."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from commentary_studio.core.domain.commentary import Span
from commentary_studio.core.domain.evidence import Finding
from commentary_studio.core.generation.playbooks import ANY_VIDEO, Playbook, Pose, Step
from commentary_studio.models.observers.activity import Activities, Scene
from commentary_studio.models.observers.base import Context, Fact
from commentary_studio.models.observers.cast import Cast
from commentary_studio.models.observers.frame_vectors import FrameVectors
from commentary_studio.models.observers.movement.posture import poses_of
from commentary_studio.models.observers.observation import STEP_MS
from commentary_studio.models.observers.step_following import FrameEvidence, Occurrence, follow

_HISTORY_MS = 30_000
_BEFORE_SPAN_MS = 3000
_OTHER_ACTIVITY = 0.5  # Another activity's looks must beat its own by so many logits to count against a step.
_LEAST_LOGIT = -6.5  # Below this, no caption fits, and the best is only the least bad.
_UNPROMPTED = 2  # More is asked of a step that no activity leads one to expect.
_SAME_MS = 1500  # After a shorter break, it is the same occurrence.
_AGAIN_MS = 12_000  # A lasting step is news again after so long.
_JUST_BEFORE = 2  # Steps.
_IMPORTANCE = {1: 0.55, 2: 0.7, 3: 0.9}
_ORDINALS = ("third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth", "tenth")


@dataclass
class _Progress:
    """How far one playbook has been followed."""

    name: str
    playbook: Playbook
    steps: Sequence[Step]
    seen: list[Occurrence] = field(default_factory=list)


class Steps:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._progress: dict[str, _Progress] = {}

    def facts(self, span: Span) -> Iterator[Fact]:
        for scene in self._context.shared(Activities).scenes(span) if self._context.recognisers else ():
            for name in filter(None, (scene.name, ANY_VIDEO)):
                progress = self._follow(name, scene, span)
                for index, own in enumerate(progress.seen):
                    is_near = own.start_ms < span[1] and own.end_ms >= max(scene.start_ms, span[0] - _BEFORE_SPAN_MS)
                    if is_near and (fact := self._fact_of(progress, index)):
                        yield fact

    def _follow(self, name: str, scene: Scene, span: Span) -> _Progress:
        if name not in self._progress:
            playbooks = self._context.shared(FrameVectors).playbooks
            playbook = playbooks[name]
            self._progress[name] = _Progress(
                name, playbook, playbook.steps or playbooks.get(playbook.family, playbook).steps
            )
        progress = self._progress[name]
        if progress.steps:
            for found in follow(progress.steps, self._evidence(progress, scene, span)):
                _note(found, progress.seen)
        return progress

    def _evidence(self, progress: _Progress, scene: Scene, span: Span) -> list[FrameEvidence]:
        vectors = self._context.shared(FrameVectors)
        first_ms = max(scene.start_ms, span[0] - _HISTORY_MS)
        if progress.name == ANY_VIDEO:  # These are not worth frames of their own.
            wanted = vectors.known(first_ms, scene.end_ms)
        else:
            step_ms = 500 if any(own.quick for own in progress.steps) else 1000
            start_ms = -(-max(scene.start_ms, scene.since_ms, span[0]) // step_ms) * step_ms
            wanted = sorted(
                {*vectors.known(first_ms, scene.end_ms), *range(start_ms, min(scene.end_ms, span[1]), step_ms)}
            )
        times_ms, frames = vectors.at(wanted)
        if not times_ms:
            return []
        activities = vectors.activity_logits(frames)
        own = activities[:, list(vectors.playbooks).index(progress.name)]
        allowance = -_UNPROMPTED if progress.name == ANY_VIDEO else _OTHER_ACTIVITY
        usual = np.maximum(own, activities.max(1) - allowance).clip(_LEAST_LOGIT)
        fits = vectors.logits(frames, [step.looks for step in progress.steps]) - usual[:, None]
        return [
            FrameEvidence(time_ms, row, self._poses(progress.steps, time_ms), self._motion(time_ms))
            for time_ms, row in zip(times_ms, fits, strict=True)
        ]

    def _poses(self, steps: Sequence[Step], time_ms: int) -> np.ndarray:
        bodies = (tracked.body_at(time_ms) for tracked in self._context.timeline.objects_at(time_ms))
        body = next(filter(None, bodies), None) if any(step.pose for step in steps) else None
        known = poses_of(body) if body else {}
        return np.array([_pose_evidence(step, known) for step in steps])

    def _motion(self, time_ms: int) -> float:
        near = self._context.timeline.observations(time_ms - STEP_MS, time_ms + 2 * STEP_MS)
        return max((own.motion for own in near if not own.is_cut), default=0)

    def _fact_of(self, progress: _Progress, index: int) -> Fact | None:
        """None for a repeat that is no news."""
        step, start_ms, end_ms, confidence = progress.seen[index]
        before = [own for own in progress.seen[:index] if own.step == step]
        # Only the pose marks off one repeat from the next well enough for them to be numbered.
        is_numbered = step.counted and bool(step.pose)
        least_ms = 0 if is_numbered else _AGAIN_MS // 4 if step.counted or step.quick else _AGAIN_MS
        if before and start_ms - before[-1].end_ms < least_ms and not self._context.must_speak:
            return None
        count = len(before) + 1 if is_numbered else 1 + (step.counted and bool(before))
        span = start_ms, end_ms + 500
        finding = Finding(
            claim=step.looks[0], confidence=confidence, witness="recogniser", checked_ms=tuple({start_ms: 0, end_ms: 0})
        )
        return Fact(
            span=span,
            text=f"This is seen: {step.looks[0]}.",
            source="recogniser",
            kind="event" if step.quick or step.after else "state",
            key=f"{progress.name} {step.name} {start_ms}",
            confidence=confidence,
            importance=_IMPORTANCE[step.importance] - 0.2 * (progress.name == ANY_VIDEO) - 0.05 * (count > 1),
            subject=self._context.shared(Cast).performer(progress.playbook, span),
            spoken=(*_repeated(step.say, count), *step.say),
            plain=(*_repeated([step.plain], count), step.plain),
            findings=(finding,),
            activity="" if progress.name == ANY_VIDEO else progress.name,
        )


def _pose_evidence(step: Step, known: dict[Pose, bool]) -> int:
    """That a body is as most bodies are is no evidence for anything."""
    verdicts = [known.get(pose) for pose in step.pose]
    return -1 if False in verdicts else int(all(verdicts) and bool({*step.pose} - {"standing", "hands low"}))


def _note(found: Occurrence, seen: list[Occurrence]) -> None:
    """The latest frames are gone through again and again, and what was noted before stands."""
    last = seen[-1] if seen else None
    if last and found.step == last.step and found.start_ms <= last.end_ms + _SAME_MS:
        seen[-1] = last._replace(end_ms=max(last.end_ms, found.end_ms))
    elif last is None or (found.start_ms > last.start_ms and found.end_ms > last.end_ms):
        just_seen = {own.step.name for own in seen[-_JUST_BEFORE:] if own.end_ms >= found.start_ms - _AGAIN_MS}
        if not found.step.after or just_seen & {*found.step.after}:
            seen.append(found)


def _repeated(wordings: Sequence[str], count: int) -> list[str]:
    if count < 2:
        return []
    ending = f"a {_ORDINALS[count - 3]} time" if 3 <= count < 3 + len(_ORDINALS) else "once more"
    return [f"{own[:-1]}, {ending}{own[-1]}" for own in wordings if own[-1] in ".!"]
