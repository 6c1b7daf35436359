"""The steps of each scene's activity, as they are seen to happen.

A quick step, or one with a pose, is beyond the small model, so it is called on its looks, the joints and the motion.
Any other is only proposed, and needs the small model's second opinion, since looks win wherever their things are in
view. Whole frames are scored: neither a crop, X-CLIP nor the small model tells a bar at the shoulders from one overhead
any better, though the wrists' height does. No step is borrowed from another activity, since most such matches are
false.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from itertools import combinations

import numpy as np

from commentary_studio.core.domain.commentary import Span
from commentary_studio.core.domain.evidence import Finding
from commentary_studio.core.generation.playbooks import Pose, Step
from commentary_studio.models.features.base import Floats
from commentary_studio.models.language import words
from commentary_studio.models.language.blanks import fill
from commentary_studio.models.observers.activity import Activities, Scene
from commentary_studio.models.observers.base import Context, Fact
from commentary_studio.models.observers.cast import NOT_PEOPLE, Cast
from commentary_studio.models.observers.frame_vectors import GRID_MS, FrameVectors
from commentary_studio.models.observers.movement.posture import poses_of, sweep_of
from commentary_studio.models.observers.observation import STEP_MS
from commentary_studio.models.observers.second_opinion import SecondOpinion
from commentary_studio.models.observers.step_following import FrameEvidence, Occurrence, follow, is_promising, propose

_HISTORY_MS = 30_000
_BEFORE_SPAN_MS = 3000
_ALLOWANCE = 0.5  # How many logits a step's looks may fall short of any activity's.
_LEAST_LOGIT = -6.5  # Below this, no caption fits, and the best is only the least bad.
_LEAST_SPAN_MS = 3400  # So that a step may wait for the line before it.
_CLEAR_LOGIT = -3.25
_CLEAR_LEAD = 0.75
_FAINT_FIT = -1.5  # Too little to be called.
_CONFIRMED_FROM = 0.57  # About three in four of the proposals above this are true.
_SAME_MS = 1500  # After a shorter break, it is the same occurrence.
_AGAIN_MS = 12_000  # A lasting step is news again after so long.
_SWING, _STILL = 1.3, 0.3  # Torsos.
_JUST_BEFORE = 2  # Steps.
_IMPORTANCE = {1: 0.55, 2: 0.7, 3: 0.9}
_LESSER = 0.1  # For a step of a general playbook.
_ORDINALS = ("third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth", "tenth")


@dataclass(eq=False)
class _Progress:
    """How far some steps have been followed: those of one family, or the general ones of one group."""

    owners: dict[Step, str] = field(default_factory=dict)  # The name of each step's playbook.
    seen: list[Occurrence] = field(default_factory=list)


class Steps:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._families: dict[str, _Progress] = {}
        self._general: dict[str, _Progress] = {}
        self.facts = lru_cache(maxsize=1)(self._facts)  # The observer of lulls asks too.

    def _facts(self, span: Span) -> list[Fact]:
        facts = []
        for scene in self._context.shared(Activities).scenes(span) if self._context.recognisers else ():
            first_ms, last_ms = max(scene.start_ms, span[0] - _BEFORE_SPAN_MS), min(span[1], scene.end_ms)
            called: list[Occurrence] = []
            for progress, found in self._candidates(scene, span):
                for occurrence in found:
                    if not any(_gives_way(occurrence, other) for other in called):
                        self._note(occurrence, progress)
                near = [own for own in progress.seen if own.start_ms < last_ms and own.end_ms >= first_ms]
                facts += [self._fact_of(own, progress, scene) for own in near]
                called += near
        return facts

    @cached_property
    def _vectors(self) -> FrameVectors:
        return self._context.shared(FrameVectors)

    def _candidates(self, scene: Scene, span: Span) -> Iterator[tuple[_Progress, list[Occurrence]]]:
        """The activity's steps, and then the general ones, which are not worth frames of their own."""
        playbooks = self._vectors.playbooks
        playbook = playbooks.get(scene.name)
        recent = max(scene.start_ms, span[0] - _SAME_MS), min(scene.end_ms, span[1])
        if playbook and (steps := playbook.steps or playbooks.get(playbook.family, playbook).steps):
            progress = self._families.setdefault(playbook.family or scene.name, _Progress())
            progress.owners |= dict.fromkeys(steps, scene.name)
            evidence = self._evidence(steps, scene, self._frames_ms(steps, scene, span), is_strict=True)
            found = [own for own in follow(steps, evidence) if _is_movement(own.step)]
            proposed = propose(steps, self._evidence(steps, scene, self._vectors.known(*recent)))
            found += [own for own in proposed if not _is_movement(own.step)]
            yield progress, sorted(found, key=lambda own: own.start_ms)
        group = playbook.group if playbook else ""
        if group not in self._general:
            general = {
                name: own for name, own in playbooks.items() if own.during and (not group or group in own.during)
            }
            self._general[group] = _Progress({step: name for name, own in general.items() for step in own.steps})
        progress = self._general[group]
        if steps := tuple(progress.owners):
            proposed = propose(steps, self._evidence(steps, scene, self._vectors.known(*recent)))
            named = words.content_lemmas(f"{playbook.title} {fill(playbook.plain, 'someone')}") if playbook else set()
            yield progress, [own for own in proposed if not _gist(own.step) & named]

    def _note(self, found: Occurrence, progress: _Progress) -> None:
        """The latest frames are gone through again and again, and what was noted before stands."""
        seen = progress.seen
        # A movement may come in the midst of a lasting step.
        last = next((own for own in reversed(seen) if _is_movement(own.step) == _is_movement(found.step)), None)
        if last and found.step.name == last.step.name and found.start_ms <= last.end_ms + _SAME_MS:
            if _is_movement(found.step) or found.start_ms < last.start_ms + _AGAIN_MS:
                seen[seen.index(last)] = last._replace(end_ms=max(last.end_ms, found.end_ms))
                return
        elif last and (found.start_ms <= last.start_ms or found.end_ms <= last.end_ms):
            return
        just_seen = {own.step.name for own in seen[-_JUST_BEFORE:] if own.end_ms >= found.start_ms - _AGAIN_MS}
        if found.step.after and not just_seen & {*found.step.after}:
            return
        if progress in self._general.values() or not _is_movement(found.step):
            playbook = self._vectors.playbooks[progress.owners[found.step]]
            found = found._replace(confidence=self._context.shared(SecondOpinion).on_step(found, playbook))
        if found.confidence >= _CONFIRMED_FROM:
            seen.append(found)

    def _frames_ms(self, steps: Sequence[Step], scene: Scene, span: Span) -> list[int]:
        """Those that have been seen already, and more around any in which a step may be under way."""
        step_ms = GRID_MS if any(own.quick for own in steps) else 1000
        first_ms = -(-max(scene.start_ms, scene.since_ms, span[0]) // step_ms) * step_ms
        fine = range(first_ms, min(scene.end_ms, span[1]), step_ms)
        coarse = set(self._vectors.known(max(scene.start_ms, span[0] - _HISTORY_MS), min(scene.end_ms, span[1])))
        for time_ms in fine:
            if not coarse & {time_ms - step_ms, time_ms + step_ms}:
                coarse.add(time_ms)
        evidence = self._evidence(steps, scene, sorted(coarse), is_strict=True)
        promising = {own.time_ms for own in evidence if is_promising(own)}
        return sorted(coarse | {own for own in fine if promising & {own - step_ms, own + step_ms}})

    def _evidence(
        self, steps: Sequence[Step], scene: Scene, wanted_ms: list[int], *, is_strict: bool = False
    ) -> list[FrameEvidence]:
        times_ms, frames = self._vectors.at(wanted_ms)
        if not times_ms:
            return []
        activities = self._vectors.activity_logits(frames)
        own = activities[:, list(self._vectors.playbooks).index(scene.name)] if scene.name else -np.inf
        usual = np.maximum(own, activities.max(1) - _ALLOWANCE).clip(_LEAST_LOGIT)
        logits = self._vectors.logits(frames, [step.looks for step in steps])
        fits = logits - usual[:, None]
        if is_strict:
            fits = np.where(self._are_faint(steps, frames, logits), fits.clip(max=_FAINT_FIT), fits)
        return [
            FrameEvidence(time_ms, row, self._poses(steps, time_ms), self._motion(time_ms))
            for time_ms, row in zip(times_ms, fits, strict=True)
        ]

    def _are_faint(self, steps: Sequence[Step], frames: Floats, logits: Floats) -> np.ndarray:
        """Looks that suit a frame only weakly must at least suit it better than any other step of any activity."""
        is_faint = (logits < _CLEAR_LOGIT) & (logits < self._vectors.rival_logits(frames, logits) + _CLEAR_LEAD)
        return np.asarray(is_faint & [not step.pose for step in steps])

    def _poses(self, steps: Sequence[Step], time_ms: int) -> np.ndarray:
        bodies = (tracked.body_at(time_ms) for tracked in self._context.timeline.objects_at(time_ms))
        body = next(filter(None, bodies), None) if any(step.pose for step in steps) else None
        known = poses_of(body) if body else {}
        sweeps = self._sweeps(time_ms) if any("arms swinging" in step.pose for step in steps) else []
        # The joints are often lost in a blur, so only hands that are seen to keep still tell against a swing.
        if sweeps and not _STILL <= max(sweeps) < _SWING:
            known["arms swinging"] = max(sweeps) >= _SWING
        return np.array([_pose_evidence(step, known) for step in steps])

    def _sweeps(self, time_ms: int) -> list[float]:
        """Of the hands, between frames up to half a second apart."""
        near = self._context.timeline.observations(time_ms - 2 * STEP_MS, time_ms + 2 * STEP_MS)
        sweeps = (
            sweep_of(one.body, other.body)
            for one, other in combinations(near, 2)
            if one.body and other.body and time_ms <= other.time_ms <= one.time_ms + 2 * STEP_MS
        )
        return [] if any(own.is_cut for own in near[1:]) else [own for own in sweeps if own is not None]

    def _motion(self, time_ms: int) -> float:
        near = self._context.timeline.observations(time_ms - STEP_MS, time_ms + 2 * STEP_MS)
        return max((own.motion for own in near if not own.is_cut), default=0)

    def _fact_of(self, found: Occurrence, progress: _Progress, scene: Scene) -> Fact:
        step, start_ms, end_ms, confidence, _ = found
        owner = progress.owners[step]
        is_general = progress in self._general.values()
        activity = self._vectors.playbooks.get(scene.name)
        if is_general and activity and activity.group in NOT_PEOPLE:
            activity = None
        before = sum(own.step.name == step.name and own.start_ms < start_ms for own in progress.seen)
        # Only the pose marks off one repeat from the next well enough for them to be numbered.
        is_numbered = step.counted and bool({*step.pose} - {"arms swinging"})
        count = 1 + (before if is_numbered else step.counted and before > 0)
        span = start_ms, max(end_ms + 500, start_ms + _LEAST_SPAN_MS * (not step.quick))
        # "She gets set" is no longer true once she has begun.
        later_ms = [own.start_ms for own in progress.seen if own.start_ms > start_ms and _is_movement(own.step)]
        span = start_ms, min([span[1], *later_ms])
        finding = Finding(
            claim=step.looks[0], confidence=confidence, witness="recogniser", checked_ms=tuple({start_ms: 0, end_ms: 0})
        )
        return Fact(
            span=span,
            text=f"This is seen: {step.looks[0]}.",
            source="recogniser",
            kind="event" if step.quick or step.after else "state",
            key=f"{self._vectors.playbooks[owner].family or owner} {step.name} {count if is_numbered else ''}".strip(),
            repeat_ms=_AGAIN_MS // 4 if step.counted or step.quick else _AGAIN_MS,
            confidence=confidence,
            importance=_IMPORTANCE[step.importance] - _LESSER * is_general - 0.05 * (count > 1),
            subject=self._context.shared(Cast).performer(activity, span),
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


def _is_movement(step: Step) -> bool:
    """The small model can neither see a quick movement nor judge a pose."""
    return step.quick or bool(step.pose)


def _gives_way(general: Occurrence, own: Occurrence) -> bool:
    """The activity's own words for a moment say more than those of a general playbook."""
    is_during = own.start_ms - _SAME_MS <= general.start_ms <= own.end_ms + _SAME_MS
    return is_during and general.step.importance <= max(2, own.step.importance)


def _gist(step: Step) -> set[str]:
    return words.content_lemmas(fill(step.plain, "someone")) - {"someone", "something", "use", "be"}


def _repeated(wordings: Sequence[str], count: int) -> list[str]:
    if count < 2:
        return []
    ending = f"a {_ORDINALS[count - 3]} time" if 3 <= count < 3 + len(_ORDINALS) else "once more"
    return [f"{own[:-1]}, {ending}{own[-1]}" for own in wordings if own[-1] in ".!"]
