"""The stages before the soccer captioner's own: fitting the feature extractors, and Model-FT."""

import shutil
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import torch

from commentary_studio.core.evaluation.metrics.soccer import SignificantWords
from commentary_studio.core.evaluation.metrics.tokens import soccer_tokens
from commentary_studio.core.jobs.messages import Progress
from commentary_studio.core.runs.config import SoccerConfig
from commentary_studio.models.runtime.weights import save_tensors
from commentary_studio.models.soccer.clips import FRAMES, PCA_FILE, VAE_FILE, ClipFeatures, Moment
from commentary_studio.models.soccer.flow import fit_pca
from commentary_studio.models.soccer.inpainting import InpaintingVae
from commentary_studio.models.soccer.model import NearestCaptioner
from commentary_studio.models.training.loop import Stage, Validation
from commentary_studio.models.training.runner import Workbench
from commentary_studio.models.training.wording import spread

Example = tuple[Moment, str]

_MARGIN = 0.2
_MOST_RIVALS = 300  # The positive is the most alike of so many clips of its action.
_VALID_FRAMES = 16


def extractor_stages(
    bench: Workbench, config: SoccerConfig, clips: ClipFeatures, train: list[Example], valid: list[Example]
) -> Iterator[Stage]:
    """A run that starts from another keeps its extractors, since the ConvNets were fitted to their output."""
    folder = bench.run.folder
    wanted = [file for name, file in (("flow", PCA_FILE), ("vae", VAE_FILE)) if name in config.features]
    if bench.run.plan.init:
        for file in wanted if bench.is_main else ():
            shutil.copy(Path(bench.run.plan.init, file), folder)
        return

    @cache
    def pairs() -> list[tuple[np.ndarray, np.ndarray]]:
        dice, found = np.random.default_rng(config.seed), list[tuple[np.ndarray, np.ndarray]]()
        for moment, _ in (chosen := spread(train, config.fitting_frames)):
            bench.report(Progress("watch", "Sampling frames", len(found), config.fitting_frames))
            count = min(FRAMES, config.fitting_frames // len(chosen))
            found += clips.frames(*moment, sorted(dice.choice(FRAMES, count, replace=False).tolist()))
        return found

    if PCA_FILE in wanted and bench.is_main and not (folder / PCA_FILE).exists():
        save_tensors(folder / PCA_FILE, fit_pca(np.stack([clips.flow(*pair) for pair in pairs()])))
    if VAE_FILE in wanted:
        torch.manual_seed(config.seed)
        vae, unseen = (
            InpaintingVae(),
            [clips.frames(*moment, [FRAMES // 2])[0][0] for moment, _ in spread(valid, _VALID_FRAMES)],
        )

        def loss(frames: Sequence[np.ndarray]) -> torch.Tensor:
            return vae.loss(torch.from_numpy(np.stack(frames)).to(bench.device))

        yield Stage(
            name="vae",
            network=vae,
            examples=[first for first, _ in pairs()],
            loss=loss,
            validate=lambda: Validation({"Reconstruction": -float(loss(unseen))}),
            config=msgspec.structs.replace(config, epochs=config.vae_epochs, batch_size=8, learning_rate=1e-3),
        )
    bench.wait_for_the_others()


def triplet_stage(
    config: SoccerConfig, model: NearestCaptioner, train: list[Example], judge: Callable[[], Validation]
) -> Stage:
    significant, labels = SignificantWords(), np.array([action.label for (_, action), _ in train])
    tokens = [soccer_tokens(caption) for _, caption in train]
    bags: list[list[Counter[Any]]] = [[Counter(own), significant.within(own)] for own in tokens]

    @cache
    def likenesses(anchor: int) -> tuple[list[int], np.ndarray]:
        """Equation 2, to clips of the same action: no other can be as alike."""
        rivals = spread([int(n) for n in np.flatnonzero(labels == labels[anchor]) if n != anchor], _MOST_RIVALS) or [
            anchor
        ]
        return rivals, np.array([(sum(map(_bleu_1, bags[anchor], bags[n])) + 2) / 4 for n in rivals])

    def draw(choices: np.ndarray) -> int:
        return int(choices[int(torch.randint(len(choices), ()))])

    def loss(anchors: list[int]) -> torch.Tensor:
        positives, negatives = [], []
        for anchor in anchors:
            rivals, alike = likenesses(anchor)
            positives.append(rivals[draw(np.flatnonzero(alike == alike.max()))])
            others = np.flatnonzero(labels != labels[anchor])
            negatives.append(draw(others) if len(others) else rivals[draw(np.flatnonzero(alike == alike.min()))])
        own, near, far = model.embed([train[n][0] for n in (*anchors, *positives, *negatives)]).chunk(3)
        return torch.relu((own - near).square().sum(1) - (own - far).square().sum(1) + _MARGIN).mean()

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
        untuned=(lambda: validate().score) if config.nearest else None,
    )


def remember(model: NearestCaptioner, train: list[Example]) -> None:
    model.vectors = model.embed_all([moment for moment, _ in train])
    model.known = [(action.label, caption) for (_, action), caption in train]


def _bleu_1(wanted: Counter[Any], own: Counter[Any]) -> float:
    if not own:
        return 0
    return float((own & wanted).total() / own.total() * min(1, np.exp(1 - wanted.total() / own.total())))
