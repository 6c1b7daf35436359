"""The steps of each scene's activity, as they are seen to happen."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from statistics import fmean

import numpy as np

from commentary_studio.core.domain.commentary import Span
from commentary_studio.core.domain.evidence import Finding
from commentary_studio.core.generation.playbooks import ANY_VIDEO, HANDIWORK, Pose, Step
from commentary_studio.models.backends.base import Claim
from commentary_studio.models.language.blanks import fill
from commentary_studio.models.language.grammar import sentence
from commentary_studio.models.observers.activity import Activities, Scene
from commentary_studio.models.observers.base import Context, Fact
from commentary_studio.models.observers.cast import NOT_PEOPLE, Cast
from commentary_studio.models.observers.frame_vectors import GRID_MS, FrameVectors
from commentary_studio.models.observers.movement.posture import poses_of
from commentary_studio.models.observers.observation import STEP_MS
from commentary_studio.models.observers.step_following import FrameEvidence, Occurrence, follow, is_promising

_HISTORY_MS = 30_000
_BEFORE_SPAN_MS = 3000
_BY_HAND = ("cooking", "crafts", "repair", "chores", "places")
# How many logits a step's looks may fall short of any activity's. General looks fit less closely, and more is asked
# of a step that no activity leads one to expect.
_ALLOWANCE = 0.5
_ALLOWANCES = {HANDIWORK: 1.5, ANY_VIDEO: -2}
_LEAST_LOGIT = -6.5  # Below this, no caption fits, and the best is only the least bad.
_LEAST_SPAN_MS = 3400  # So that a step may wait for the line before it.
_CLEAR_LOGIT = -3.25
_CLEAR_LEAD = 0.75
_FAINT_FIT = -1.5  # Too little to be called.
_DENIED_BELOW = -0.3  # The small model's log-odds for a yes. It seldom says no to what is so.
_SAME_MS = 1500  # After a shorter break, it is the same occurrence.
_AGAIN_MS = 12_000  # A lasting step is news again after so long.
_JUST_BEFORE = 2  # Steps.
_IMPORTANCE = {1: 0.55, 2: 0.7, 3: 0.9}
_LESSER = {HANDIWORK: 0.05, ANY_VIDEO: 0.2}
_ORDINALS = ("third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth", "tenth")


@dataclass
class _Progress:
    """How far one playbook has been followed."""

    name: str
    steps: Sequence[Step]
    seen: list[Occurrence] = field(default_factory=list)


class Steps:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._progress: dict[str, _Progress] = {}
        self._verdicts: dict[Step, tuple[int, bool]] = {}  # When each was last put to the small model, and its no.

    def facts(self, span: Span) -> Iterator[Fact]:
        for scene in self._context.shared(Activities).scenes(span) if self._context.recognisers else ():
            called_ms: list[int] = []
            for name in self._playbooks_for(scene, span):
                progress = self._follow(name, scene, span)
                first_ms = max(scene.start_ms, span[0] - _BEFORE_SPAN_MS)
                near = [
                    own for own in progress.seen if own.start_ms < min(span[1], scene.end_ms) and own.end_ms >= first_ms
                ]
                # The activity's own words for a moment say more than those of a general playbook.
                fresh = (own for own in near if all(abs(own.start_ms - time_ms) > _SAME_MS for time_ms in called_ms))
                called = [own for own in fresh if not self._is_denied(own, scene)]
                yield from (self._fact_of(own, progress, scene) for own in called)
                called_ms += [own.start_ms for own in called]

    def _playbooks_for(self, scene: Scene, span: Span) -> list[str]:
        timeline = self._context.timeline
        if playbook := self._context.shared(FrameVectors).playbooks.get(scene.name):
            return [scene.name, *([HANDIWORK] if playbook.group in _BY_HAND else []), ANY_VIDEO]
        times_ms = range(max(scene.start_ms, span[0]), min(scene.end_ms, span[1]), 2000)
        is_close = not any(own.has_shown_a_body for time_ms in times_ms for own in timeline.objects_at(time_ms))
        return [HANDIWORK, ANY_VIDEO] if is_close else [ANY_VIDEO]

    def _follow(self, name: str, scene: Scene, span: Span) -> _Progress:
        if name not in self._progress:
            playbooks = self._context.shared(FrameVectors).playbooks
            playbook = playbooks[name]
            self._progress[name] = _Progress(name, playbook.steps or playbooks.get(playbook.family, playbook).steps)
        progress = self._progress[name]
        if progress.steps:
            for found in follow(progress.steps, self._evidence(progress, self._frames_ms(progress, scene, span))):
                _note(found, progress.seen)
        return progress

    def _frames_ms(self, progress: _Progress, scene: Scene, span: Span) -> list[int]:
        """Those that have been seen already, and more around any in which a step may be under way."""
        vectors = self._context.shared(FrameVectors)
        history = max(scene.start_ms, span[0] - _HISTORY_MS), scene.end_ms
        if progress.name == ANY_VIDEO:  # Those steps are not worth frames of their own.
            return vectors.known(*history)
        step_ms = GRID_MS if any(own.quick for own in progress.steps) else 1000
        first_ms = -(-max(scene.start_ms, scene.since_ms, span[0]) // step_ms) * step_ms
        fine = range(first_ms, min(scene.end_ms, span[1]), step_ms)
        coarse = set(vectors.known(*history))
        for time_ms in fine:
            if not coarse & {time_ms - step_ms, time_ms + step_ms}:
                coarse.add(time_ms)
        promising = {own.time_ms for own in self._evidence(progress, sorted(coarse)) if is_promising(own)}
        return sorted(coarse | {own for own in fine if promising & {own - step_ms, own + step_ms}})

    def _evidence(self, progress: _Progress, wanted_ms: list[int]) -> list[FrameEvidence]:
        vectors = self._context.shared(FrameVectors)
        times_ms, frames = vectors.at(wanted_ms)
        if not times_ms:
            return []
        activities = vectors.activity_logits(frames)
        own = activities[:, list(vectors.playbooks).index(progress.name)]
        usual = np.maximum(own, activities.max(1) - _ALLOWANCES.get(progress.name, _ALLOWANCE)).clip(_LEAST_LOGIT)
        logits = vectors.logits(frames, [step.looks for step in progress.steps])
        # Looks that suit a frame only weakly must at least suit it better than any other step of any activity.
        is_faint = (logits < _CLEAR_LOGIT) & (logits < vectors.rival_logits(frames, logits) + _CLEAR_LEAD)
        fits = np.where(is_faint & [not step.pose for step in progress.steps], _FAINT_FIT, np.inf).clip(
            max=logits - usual[:, None]
        )
        return [
            FrameEvidence(time_ms, row, self._poses(progress.steps, time_ms), self._motion(time_ms))
            for time_ms, row in zip(times_ms, fits, strict=True)
        ]

    def _is_denied(self, found: Occurrence, scene: Scene) -> bool:
        """Looks win wherever their things are in view, even if they only lie about. The small model can tell that.

        It cannot see a quick movement or judge a pose, and a live step must not wait for it.
        """
        context, step = self._context, found.step
        if step.quick or step.pose or context.timeline.is_live or context.judge is None:
            return False
        if step not in self._verdicts or found.start_ms >= self._verdicts[step][0] + _AGAIN_MS:
            crop = context.framer.crop(min(found.start_ms + 1000, found.end_ms))
            playbook = context.shared(Activities).at(scene.start_ms)
            who = playbook.who if playbook and playbook.group in NOT_PEOPLE else "someone"
            claims = [Claim(sentence(step.looks[0])), Claim(fill(step.plain, who))]
            verdicts = context.judge.judge(crop.picture, claims, context.on_step) if crop else []
            self._verdicts[step] = found.start_ms, not crop or fmean(own.yes_logit for own in verdicts) < _DENIED_BELOW
        return self._verdicts[step][1]

    def _poses(self, steps: Sequence[Step], time_ms: int) -> np.ndarray:
        bodies = (tracked.body_at(time_ms) for tracked in self._context.timeline.objects_at(time_ms))
        body = next(filter(None, bodies), None) if any(step.pose for step in steps) else None
        known = poses_of(body) if body else {}
        return np.array([_pose_evidence(step, known) for step in steps])

    def _motion(self, time_ms: int) -> float:
        near = self._context.timeline.observations(time_ms - STEP_MS, time_ms + 2 * STEP_MS)
        return max((own.motion for own in near if not own.is_cut), default=0)

    def _fact_of(self, found: Occurrence, progress: _Progress, scene: Scene) -> Fact:
        step, start_ms, end_ms, confidence = found
        before = sum(own.step == step and own.start_ms < start_ms for own in progress.seen)
        # Only the pose marks off one repeat from the next well enough for them to be numbered.
        is_numbered = step.counted and bool(step.pose)
        count = 1 + (before if is_numbered else step.counted and before > 0)
        span = start_ms, max(end_ms + 500, start_ms + _LEAST_SPAN_MS * (not step.quick))
        finding = Finding(
            claim=step.looks[0], confidence=confidence, witness="recogniser", checked_ms=tuple({start_ms: 0, end_ms: 0})
        )
        return Fact(
            span=span,
            text=f"This is seen: {step.looks[0]}.",
            source="recogniser",
            kind="event" if step.quick or step.after else "state",
            key=f"{progress.name} {step.name} {count if is_numbered else ''}".strip(),
            repeat_ms=_AGAIN_MS // 3 if step.counted or step.quick else _AGAIN_MS,
            confidence=confidence,
            importance=_IMPORTANCE[step.importance] - _LESSER.get(progress.name, 0) - 0.05 * (count > 1),
            subject=self._context.shared(Cast).performer(self._context.shared(Activities).at(scene.start_ms), span),
            # "Up to the shoulders!" would be untrue of a pose that was held from the first frame.
            spoken=()
            if step.pose and not step.quick and start_ms <= scene.start_ms
            else (*_repeated(step.say, count), *step.say),
            plain=(*_repeated([step.plain], count), step.plain),
            findings=(finding,),
            activity=scene.name,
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
