"""Recognising each scene's activity, from the video model and the image-text model together.

SigLIP 2 scores frames against each playbook's looks, X-CLIP scores clips against its names, and the scores are added.
Alone, X-CLIP takes a lathe for sausage-making, and SigLIP 2 takes a skate park for somersaults. The playbook "nothing
in particular" competes too, or a man who has fallen would be doing push-ups.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain, pairwise

import numpy as np

from commentary_studio.core.domain.commentary import Span
from commentary_studio.core.domain.evidence import DOUBTFUL_BELOW, Finding
from commentary_studio.core.generation.playbooks import NOTHING, Playbook, find_playbook, shipped_playbooks
from commentary_studio.models.features.base import Floats, softmax
from commentary_studio.models.features.recognisers import CLIP_FRAMES
from commentary_studio.models.language import words
from commentary_studio.models.language.blanks import as_text
from commentary_studio.models.observers.base import Context, Fact
from commentary_studio.models.observers.cast import PEOPLE_LOOKS, Cast
from commentary_studio.models.observers.frame_vectors import GRID_MS, FrameVectors
from commentary_studio.models.observers.scenes import ELSEWHERE, SceneChange
from commentary_studio.models.observers.second_opinion import SecondOpinion
from commentary_studio.models.runtime.stopwatch import timed

# These were set on the tuning videos and on training clips, many of which show no activity that is in the list.
_WEIGHT = 0.6  # Of each model's logits. The two often err together.
_SPORT_WEIGHTS = 0.3, 1.0  # Among the members of a family of sports, movement tells more than looks.
_LEAST_VIDEO_LOGIT = -6  # The video model knows few activities well, so its doubt counts only so far.
_NEUTRAL_VIDEO_LOGIT = -3  # For what it cannot judge, such as a place.
_FAMILY_FROM = 0.55, 0.8  # With the video model, and in a scene too short for it.
_MEMBER_FROM = 0.6, 0.85  # If both models put it first in its family, and if only one does.
_ASKED_FROM = 0.25  # From here up to those, the small model is asked.
_SECONDED_FROM = 0.66, 0.73  # For a family, and for a member.
_GROUP_FROM = 0.55
_STANDS_FOR = {"cooking": "preparing-food"}  # Dishes are easily confused, but they are all this.
_BY_A_STEP = 3  # A frame that shows one of its steps counts for an activity too, less this.
_BEST_OF_MANY = 1  # "Nothing in particular" has many looks, and the best of them would win too easily.
_SURE_FROM = 0.85
_GENERAL = 1
_KEPT_FROM = 0.1, 0.3  # For the name that the scene has, and for that of the scene before.
_LEAST_IMAGE_LOGIT = -8  # The best of a list that has nothing right is no answer, unless the video model is sure.
_SURE_VIDEO_LOGIT = -1
_CARRY_OVER = 1.5  # The next scene is likely to show the same activity.
_MENTIONED = 4  # The topic has its name among other words.
_NOTHING_FROM = 0.95  # Then the video model is not asked.

_CUT_AWAY = 0.3  # The novelty from which a cut begins a scene.
_FRAME_STEP_MS = {"fast": 2000, "best": 1000}
_MOST_FRAMES = 6  # The latest count, so that a scene can drift into another activity.
_MOST_CLIPS = 3
_SHORTEST_MS = 1500
_CLIP_MS = 2000, 8000
_OPENING_MS = 8000
_AHEAD_MS = 3000
SCENERY = ("places", "media")


@dataclass(eq=False)
class Scene:
    start_ms: int
    end_ms: int  # As far as it has been watched.
    name: str = ""  # Of its playbook. It is empty while that is not known.
    finding: Finding | None = None
    since_ms: int = 0  # From when it has gone by that name.
    frames_ms: list[int] = field(default_factory=list)
    clips: list[tuple[int, Floats]] = field(default_factory=list)  # Each one's end, and its logit for each playbook.


class Activities:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._scenes: list[Scene] = []

    def facts(self, span: Span) -> Iterator[Fact]:
        for scene in self.scenes(span):
            if scene.name and scene.finding:
                yield from self._facts_of(scene, scene.finding, span)

    def scenes(self, span: Span) -> list[Scene]:
        """Those that the span touches."""
        if not self._context.composes:
            return []
        # A file has been watched some way further, and more frames give a surer and an earlier name.
        ahead_ms = 0 if self._context.must_speak else min(_AHEAD_MS, self._context.timeline.reached_ms - span[1])
        self._watch((span[0], span[1] + max(0, ahead_ms)))
        return [own for own in self._scenes if own.start_ms < span[1] and own.end_ms > span[0]]

    def at(self, time_ms: int) -> Playbook | None:
        scene = next((own for own in reversed(self._scenes) if own.start_ms <= time_ms), None)
        return self._vectors.playbooks[scene.name] if scene and scene.name else None

    def _facts_of(self, scene: Scene, finding: Finding, span: Span) -> Iterator[Fact]:
        playbook = self._vectors.playbooks[scene.name]
        family = self._vectors.playbooks.get(playbook.family, playbook)
        start_ms = max(scene.since_ms, span[0]) if self._context.must_speak else scene.since_ms
        end_ms = min(scene.end_ms, start_ms + _OPENING_MS)
        if end_ms > span[0] and (playbook.say or playbook.plain or (self._stated and not playbook.steps)):
            yield Fact(
                span=(start_ms, end_ms),
                text=f"This is {playbook.title}.",
                source="recogniser",
                kind="state",
                key=opening_key(scene.name, playbook),
                confidence=finding.confidence,
                importance=0.72 if playbook.group in SCENERY or playbook.sight else 0.85,
                subject=self._context.shared(Cast).performer(playbook, (start_ms, end_ms)),
                spoken=playbook.say,
                plain=(playbook.plain or as_text(f"This is {playbook.title}."),),
                findings=(finding,),
                is_opening=True,
                activity=scene.name,
            )
        # Trivia about the wrong activity would be absurd.
        may_digress = playbook.group not in SCENERY and finding.confidence >= _SURE_FROM
        may_digress &= scene.end_ms > scene.since_ms + _OPENING_MS + _SHORTEST_MS
        for text in playbook.background or family.background if may_digress else ():
            yield Fact(
                span=(scene.since_ms + _OPENING_MS, scene.end_ms),
                text=text,
                source="playbook",
                kind="background",
                key=text,
                importance=0.3,
                spoken=(text,),
                findings=(finding, Finding(claim="general knowledge", confidence=1, witness="playbook")),
                activity=scene.name,
            )

    @cached_property
    def _vectors(self) -> FrameVectors:
        return self._context.shared(FrameVectors)

    def _watch(self, span: Span) -> None:
        """Carries the scenes on to the span's end."""
        last = self._scenes[-1] if self._scenes else None
        is_joined = last is not None and span[0] <= last.end_ms + _SHORTEST_MS
        first_ms = last.end_ms if last and is_joined else span[0]
        if first_ms >= span[1]:
            return
        changes = self._context.timeline.scenes.changes(first_ms, span[1])
        starts_ms = [own.time_ms for own in changes if _begins_scene(own)]
        for start_ms, end_ms in pairwise(dict.fromkeys([first_ms, *starts_ms, span[1]])):
            if start_ms in starts_ms or not is_joined:
                self._scenes = [*self._scenes[-20:], Scene(start_ms, start_ms)]
            is_joined = True
            self._extend(self._scenes[-1], end_ms)

    def _extend(self, scene: Scene, end_ms: int) -> None:
        scene.end_ms = end_ms
        length_ms = end_ms - scene.start_ms
        is_whole = self._context.must_speak or end_ms >= self._context.frames.info.duration_ms
        if self._context.recognisers is None or (length_ms < _SHORTEST_MS and not is_whole):
            return
        step_ms = _FRAME_STEP_MS[self._context.preset] if length_ms > 4000 else 1000
        first_ms = scene.frames_ms[-1] + step_ms if scene.frames_ms else -(-scene.start_ms // 1000) * 1000
        wanted = range(first_ms, end_ms, step_ms)[-_MOST_FRAMES:] or ([] if scene.frames_ms else [scene.start_ms])
        if new := self._vectors.at(wanted)[0]:
            scene.frames_ms = [*scene.frames_ms, *new][-_MOST_FRAMES:]
            self._recognise(scene)

    def _recognise(self, scene: Scene) -> None:
        if self._stated:
            name, confidence = self._stated, 1.0
        else:
            name, confidence = self._likeliest(scene)
        if name == scene.name:
            return
        since_ms = scene.frames_ms[-2:][0] if scene.name else scene.start_ms
        scene.name, scene.since_ms = name, max(since_ms, scene.end_ms - _OPENING_MS - _AHEAD_MS)
        if name:
            scene.finding = Finding(
                claim=f"this is {self._vectors.playbooks[name].title}",
                confidence=round(min(1, confidence), 3),
                witness="user" if self._stated else "recogniser",
                checked_ms=tuple(scene.frames_ms),
            )

    def _likeliest(self, scene: Scene) -> tuple[str, float]:
        """A playbook's name and its chance. The name is empty if none is likely."""
        names = list(self._vectors.playbooks)
        families = self._families
        nothing = names.index(NOTHING)
        frames = self._vectors.at(scene.frames_ms)[1]
        by_looks = self._vectors.activity_logits(frames)
        image = np.maximum(by_looks, self._vectors.step_logits(frames) - _BY_A_STEP).mean(0)
        image[nothing] -= _BEST_OF_MANY
        former = next((own.name for own in reversed(self._scenes[-3:]) if own.name), "")
        is_kin = families == (families[names.index(former)] if former else -1)
        prior = self._mentions + _CARRY_OVER * is_kin
        by_image = np.bincount(families, softmax(_WEIGHT * image + prior), len(names))
        is_settled = is_kin[by_image.argmax()] and ((scene.name and scene.clips) or by_image.max() >= _FAMILY_FROM[1])
        if not is_settled and by_image[nothing] < _NOTHING_FROM:
            self._watch_clip(scene)
        video = np.mean([own for _, own in scene.clips], 0) if scene.clips else np.zeros(len(names))
        chances = softmax(_WEIGHT * (image + video) + prior)
        by_family = np.bincount(families, chances, len(names))
        by_family[nothing] = 0
        family = int(by_family.argmax())
        likelihood = float(by_family[family])
        members = np.flatnonzero(families == family)
        is_seen = image[members].max() >= _LEAST_IMAGE_LOGIT
        is_seen |= bool(scene.clips) and video[members].max() >= _SURE_VIDEO_LOGIT
        clearest_ms = scene.frames_ms[int(by_looks[:, members].max(1).argmax())]
        if likelihood < _FAMILY_FROM[not scene.clips] or not is_seen:
            if (kin := float(chances[is_kin].sum())) >= _KEPT_FROM[not scene.name]:
                return former, max(kin, DOUBTFUL_BELOW)
            seconded = self._seconded(names[family], likelihood, scene, clearest_ms) if is_seen else 0
            return (names[family], seconded) if seconded >= _SECONDED_FROM[0] else self._by_group(chances)
        witnesses = np.array([by_looks.mean(0), video])
        name, share, is_sure = self._member(family, likelihood, witnesses)
        if not is_sure and not is_kin[family] and (ahead := self._clip_ahead(scene, members)) is not None:
            witnesses[1] = (video + ahead) / 2
            name, share, is_sure = self._member(family, likelihood, witnesses)
        if is_sure:
            return name, share
        if name != names[family] and (former == names[family] or not is_kin[family]):
            seconded = self._seconded(name, share, scene, clearest_ms)
            if seconded >= _SECONDED_FROM[1]:
                return name, seconded
        # A closer name that has been said stands.
        return former if is_kin[family] else names[family], likelihood

    def _member(self, family: int, likelihood: float, witnesses: np.ndarray) -> tuple[str, float, bool]:
        """The likeliest member, its chance, and whether that is enough. `witnesses` has each model's logits."""
        names = list(self._vectors.playbooks)
        members = np.flatnonzero(self._families == family)
        # A family's steps and general looks suit its members too, and so are no evidence against them.
        logits = witnesses[:, members] - _GENERAL * (members == family)
        is_sport = self._vectors.playbooks[names[family]].group == "sport" and witnesses[1].any()
        weights = _SPORT_WEIGHTS if is_sport else (_WEIGHT, _WEIGHT)
        shares = softmax(np.dot(weights, logits) + self._mentions[members]) * likelihood
        best = shares.argmax()
        is_agreed = (logits[:, best] >= logits.max(1)).all()
        is_sure = members[best] != family and shares[best] >= _MEMBER_FROM[0 if is_agreed else 1]
        return names[members[best]], float(shares[best]), bool(is_sure)

    def _seconded(self, name: str, likelihood: float, scene: Scene, clearest_ms: int) -> float:
        if likelihood < _ASKED_FROM:
            return 0
        playbook, span = self._vectors.playbooks[name], (scene.frames_ms[0], scene.end_ms)
        return self._context.shared(SecondOpinion).on_activity(playbook, likelihood, span, clearest_ms)

    def _by_group(self, chances: np.ndarray) -> tuple[str, float]:
        for group, name in _STANDS_FOR.items():
            share = float(chances[[own.group == group for own in self._vectors.playbooks.values()]].sum())
            if share >= _GROUP_FROM:
                return name, share
        return "", 0

    def _watch_clip(self, scene: Scene) -> None:
        start_ms = max(scene.clips[-1][0] if scene.clips else scene.start_ms, scene.end_ms - _CLIP_MS[1])
        is_long_enough = scene.end_ms - start_ms >= (_CLIP_MS[1] // 2 if scene.clips else _CLIP_MS[0])
        is_hopeless = len(scene.clips) >= _MOST_CLIPS and not scene.name
        if is_long_enough and not is_hopeless and (logits := self._clip_logits(start_ms, scene.end_ms)) is not None:
            scene.clips = [*scene.clips[1 - _MOST_CLIPS :], (scene.end_ms, logits)]

    def _clip_ahead(self, scene: Scene, members: np.ndarray) -> Floats | None:
        """What tells one lift or throw from another may be still to come. None if the family is no longer on show."""
        timeline = self._context.timeline
        end_ms = min(scene.end_ms + _CLIP_MS[1], self._context.frames.info.duration_ms)
        has_ended = any(_begins_scene(change) for change in timeline.scenes.changes(scene.end_ms, end_ms))
        if timeline.is_live or has_ended or len(members) < 2 or not scene.clips or end_ms < scene.end_ms + _CLIP_MS[0]:
            return None
        logits = self._clip_logits(scene.end_ms, end_ms)
        return logits if logits is not None and logits[members].max() >= _SURE_VIDEO_LOGIT else None

    def _clip_logits(self, start_ms: int, end_ms: int) -> Floats | None:
        """The video model's, for each playbook."""
        assert self._context.recognisers
        grid = range(-(-start_ms // GRID_MS) * GRID_MS, end_ms, GRID_MS)
        times_ms = [grid[len(grid) * index // CLIP_FRAMES] for index in range(CLIP_FRAMES)]
        clip = [picture for time_ms in times_ms if (picture := self._vectors.picture_at(time_ms)) is not None]
        if len(clip) < CLIP_FRAMES // 2:
            return None
        labels = {label: index for index, label in enumerate(video_labels(self._vectors.playbooks))}
        with timed("recognising"):
            logits = self._context.recognisers.video.logits(
                [*clip, *clip[-1:] * CLIP_FRAMES][:CLIP_FRAMES], list(labels)
            )
        self._context.on_step()
        logs = np.log(softmax(logits)).clip(_LEAST_VIDEO_LOGIT)
        by_playbook = [
            max(logs[labels[label]] for label in own.recognise)
            if own.recognise and own.group != "places"
            else _NEUTRAL_VIDEO_LOGIT
            for own in self._vectors.playbooks.values()
        ]
        return np.array(by_playbook)

    @cached_property
    def _families(self) -> np.ndarray:
        """For each playbook, the index of its family, which may be itself."""
        indexes = {name: index for index, name in enumerate(self._vectors.playbooks)}
        return np.array([indexes.get(own.family, indexes[name]) for name, own in self._vectors.playbooks.items()])

    @cached_property
    def _stated(self) -> str:
        """The playbook that the user chose, or whose name is the whole topic."""
        if self._context.playbook:
            return find_playbook(self._context.playbook, self._context.encoding)[0]
        topic = words.content_lemmas(self._context.notes.topic)
        named = (name for name, own in self._vectors.playbooks.items() if topic in _names_of(name, own)[:2])
        return next(named, "") if topic else ""

    @cached_property
    def _mentions(self) -> np.ndarray:
        topic = words.content_lemmas(self._context.notes.topic)
        playbooks = self._vectors.playbooks.items()
        found = [bool(topic) and any(own and own <= topic for own in _names_of(*each)) for each in playbooks]
        return np.where(found, _MENTIONED, 0)


def opening_key(name: str, playbook: Playbook) -> str:
    """That there is a horse is the same news, whichever observer has it."""
    return playbook.who.rpartition(" ")[2] if playbook.sight else name


def shipped_phrases() -> tuple[list[str], list[str]]:
    """Those that the image-text model and the video model are given in every run."""
    playbooks = shipped_playbooks()
    steps = (step.looks for own in playbooks.values() for step in own.steps)
    looks = chain(*(own.looks for own in playbooks.values()), *steps, *PEOPLE_LOOKS.values())
    return list(dict.fromkeys(looks)), video_labels(playbooks)


def video_labels(playbooks: Mapping[str, Playbook]) -> list[str]:
    return list(dict.fromkeys(label for own in playbooks.values() for label in own.recognise))


def _begins_scene(change: SceneChange) -> bool:
    return change.novelty >= (_CUT_AWAY if change.is_cut else ELSEWHERE)


def _names_of(name: str, playbook: Playbook) -> list[set[str]]:
    return [words.content_lemmas(own.replace("-", " ")) for own in (name, playbook.title, *playbook.recognise)]
