"""The stages before the soccer captioner's own: fitting the feature extractors, and Model-FT."""

import shutil
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import numpy as np
import torch

from commentary_studio.core.domain.actions import Action
from commentary_studio.core.evaluation.metrics.soccer import SignificantWords
from commentary_studio.core.evaluation.metrics.tokens import soccer_tokens
from commentary_studio.core.jobs.messages import Progress
from commentary_studio.core.runs.config import SoccerConfig
from commentary_studio.core.sports.halves import Half
from commentary_studio.models.runtime.weights import save_tensors
from commentary_studio.models.soccer.clips import (
    FITTED_FILES,
    FRAMES,
    PCA_FILE,
    VAE_FILE,
    ClipFeatures,
    FramePair,
    Moment,
)
from commentary_studio.models.soccer.flow import fit_pca
from commentary_studio.models.soccer.inpainting import InpaintingVae
from commentary_studio.models.soccer.model import NearestCaptioner
from commentary_studio.models.training.loop import Stage, Validation
from commentary_studio.models.training.runner import Workbench
from commentary_studio.models.training.wording import spread

_MARGIN = 0.2  # Of the triplet loss.
_MOST_RIVALS = 300  # The positive is the most alike of so many clips of its action.
_VALID_FRAMES = 16


class Example(NamedTuple):
    half: Half
    action: Action
    caption: str

    @property
    def moment(self) -> Moment:
        return self.half, self.action


def extractor_stages(
    bench: Workbench, config: SoccerConfig, clips: ClipFeatures, train: list[Example], valid: list[Example]
) -> Iterator[Stage]:
    """A run that starts from another keeps its extractors, since the ConvNets were fitted to their output."""
    folder = bench.run.folder
    wanted = [file for name, file in FITTED_FILES.items() if name in config.features]
    if bench.run.plan.init:
        if bench.is_main:
            for file in wanted:
                shutil.copy(Path(bench.run.plan.init, file), folder)
        return

    pairs = cache(lambda: _sample_frames(bench, config, clips, train))
    if PCA_FILE in wanted and bench.is_main and not (folder / PCA_FILE).exists():
        save_tensors(folder / PCA_FILE, fit_pca(np.stack([clips.flow(*pair) for pair in pairs()])))
    if VAE_FILE in wanted:
        torch.manual_seed(config.seed)
        vae = InpaintingVae()
        unseen = [_middle_frame(clips, example) for example in spread(valid, _VALID_FRAMES)]
        yield _vae_stage(bench, config, vae, [first for first, _ in pairs()], unseen)
    bench.wait_for_the_others()


def _sample_frames(
    bench: Workbench, config: SoccerConfig, clips: ClipFeatures, train: list[Example]
) -> list[FramePair]:
    dice = np.random.default_rng(config.seed)
    chosen = spread(train, config.fitting_frames)
    pairs: list[FramePair] = []
    for example in chosen:
        bench.report(Progress("watch", "Sampling frames", len(pairs), config.fitting_frames))
        count = min(FRAMES, config.fitting_frames // len(chosen))
        indices = sorted(dice.choice(FRAMES, count, replace=False).tolist())
        pairs += clips.frames(example.half, example.action, indices)
    return pairs


def _middle_frame(clips: ClipFeatures, example: Example) -> np.ndarray:
    [(frame, _)] = clips.frames(example.half, example.action, [FRAMES // 2])
    return frame


def _vae_stage(
    bench: Workbench, config: SoccerConfig, vae: InpaintingVae, train: list[np.ndarray], valid: list[np.ndarray]
) -> Stage:
    def loss(frames: Sequence[np.ndarray]) -> torch.Tensor:
        return vae.loss(torch.from_numpy(np.stack(frames)).to(bench.device))

    return Stage(
        name="vae",
        network=vae,
        examples=train,
        loss=loss,
        validate=lambda: Validation({"Reconstruction": -float(loss(valid))}),
        config=msgspec.structs.replace(config, epochs=config.vae_epochs, batch_size=8, learning_rate=1e-3),
    )


def triplet_stage(
    config: SoccerConfig, model: NearestCaptioner, train: list[Example], judge: Callable[[], Validation]
) -> Stage:
    triplets = _Triplets(train)

    def loss(anchors: list[int]) -> torch.Tensor:
        positives, negatives = zip(*map(triplets.draw, anchors), strict=True)
        anchor, near, far = model.embed([train[index].moment for index in (*anchors, *positives, *negatives)]).chunk(3)
        return torch.relu((anchor - near).square().sum(1) - (anchor - far).square().sum(1) + _MARGIN).mean()

    def validate() -> Validation:
        remember(model, train)
        return judge()

    return Stage(
        name="triplet",
        network=model.transform,
        examples=range(len(train)),
        loss=loss,
        validate=validate,
        config=config if config.nearest else msgspec.structs.replace(config, epochs=config.triplet_epochs),
        untuned=validate if config.nearest else None,
    )


def remember(model: NearestCaptioner, train: list[Example]) -> None:
    """Gives the model the training clips among which it finds neighbours."""
    model.vectors = model.embed_all([example.moment for example in train])
    model.known = [(example.action.label, example.caption) for example in train]


class _Triplets:
    """Chooses, for an anchor clip, a clip with a like caption and an unlike clip. Clips are given by their indices."""

    def __init__(self, train: list[Example]) -> None:
        significant = SignificantWords()
        tokens = [soccer_tokens(example.caption) for example in train]
        self._labels = np.array([example.action.label for example in train])
        self._bags: list[list[Counter[Any]]] = [[Counter(words), significant.within(words)] for words in tokens]
        self._likenesses = cache(self._measure_likenesses)

    def draw(self, anchor: int) -> tuple[int, int]:
        """The positive and the negative."""
        rivals, likeness = self._likenesses(anchor)
        positive = rivals[_any_of(np.flatnonzero(likeness == likeness.max()))]
        of_other_actions = np.flatnonzero(self._labels != self._labels[anchor])
        if len(of_other_actions):
            return positive, _any_of(of_other_actions)
        return positive, rivals[_any_of(np.flatnonzero(likeness == likeness.min()))]

    def _measure_likenesses(self, anchor: int) -> tuple[list[int], np.ndarray]:
        """Some clips of the same action, since no other can be as alike, and equation 2 for each."""
        same_action = [int(index) for index in np.flatnonzero(self._labels == self._labels[anchor]) if index != anchor]
        rivals = spread(same_action, _MOST_RIVALS) or [anchor]
        likeness = [(sum(map(_bleu_1, self._bags[anchor], self._bags[rival])) + 2) / 4 for rival in rivals]
        return rivals, np.array(likeness)


def _any_of(choices: np.ndarray) -> int:
    return int(choices[int(torch.randint(len(choices), ()))])


def _bleu_1(wanted: Counter[Any], written: Counter[Any]) -> float:
    if not written:
        return 0
    return float((written & wanted).total() / written.total() * min(1, np.exp(1 - wanted.total() / written.total())))
