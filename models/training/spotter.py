"""Training a spotter on windows of features."""

import math
from collections.abc import Iterator

import numpy as np
import torch

from commentary_studio.core.domain.actions import LABELS, Action
from commentary_studio.core.evaluation.metrics.spotting import LOOSE, TIGHT, average_map
from commentary_studio.core.runs.config import SpotterConfig
from commentary_studio.core.runs.data import Sample
from commentary_studio.core.sports.halves import FEATURE_FILES
from commentary_studio.models.features.series import Series
from commentary_studio.models.soccer.spotter import Spotter
from commentary_studio.models.training.loop import Stage, Validation
from commentary_studio.models.training.runner import Workbench

_SPREAD_MS = 700  # A step's target falls off with its distance from the label, as a bell of this width.
_ACTION_WEIGHT = 4.0
_STEPS_FOR_SCALE = 200  # From each video.


def stages(bench: Workbench, config: SpotterConfig) -> Iterator[Stage]:
    task = _Task(bench, config)
    window_ms = config.window_steps * config.step_ms
    yield Stage(
        name="spotter",
        network=task.model,
        examples=[own for own in bench.data.train for _ in range(math.ceil(task.series[own.path].end_ms / window_ms))],
        loss=lambda batch: torch.stack([task.loss(sample) for sample in batch]).mean(),
        validate=task.validate,
        config=config,
        untuned=task.validate,
    )


class _Task:
    def __init__(self, bench: Workbench, config: SpotterConfig) -> None:
        self._valid = bench.data.valid
        self._config = config
        self.series = bench.series(FEATURE_FILES[config.features].fps if config.features in FEATURE_FILES else None)
        torch.manual_seed(config.seed)
        self.model = Spotter(config, bench.facts["features"]).to(bench.device)
        self._set_scale([self.series[sample.path] for sample in bench.data.train])

    def _set_scale(self, videos: list[Series]) -> None:
        some = [own.between(0, own.end_ms, _STEPS_FOR_SCALE) for own in videos]
        mean = np.mean([own.mean(0) for own in some], 0)
        variance = np.mean([np.square(own - mean).mean(0) for own in some], 0)
        self.model.mean.copy_(torch.from_numpy(mean))
        self.model.spread.copy_(torch.from_numpy(np.sqrt(variance) + 1e-3))

    def loss(self, sample: Sample) -> torch.Tensor:
        """Of a random window. One that would reach past either end is moved inside, so the ends are learnt too."""
        series = self.series[sample.path]
        step_ms = self._config.step_ms
        count = self._config.window_steps
        steps = max(1, (series.end_ms - series.start_ms) // step_ms)
        first = int(np.clip(int(torch.randint(steps, ())) - count // 2, 0, max(0, steps - count)))
        odds = self.model(self.model.steps_of(series, first * step_ms, count))
        times_ms = series.start_ms + (first + np.arange(len(odds))) * step_ms
        wanted = np.zeros(tuple(odds.shape), np.float32)
        for line in sample.lines:
            if times_ms[0] - 4 * _SPREAD_MS < line.start_ms < times_ms[-1] + 4 * _SPREAD_MS:
                column = wanted[:, LABELS.index(line.text)]
                np.maximum(column, np.exp(-0.5 * np.square((times_ms - line.start_ms) / _SPREAD_MS)), out=column)
        target = torch.from_numpy(wanted).to(odds.device)
        weight = 1 + (_ACTION_WEIGHT - 1) * target
        return torch.nn.functional.binary_cross_entropy_with_logits(odds.float(), target, weight) * len(LABELS)

    def validate(self) -> Validation:
        videos = []
        for sample in self._valid:
            labels = [Action(line.start_ms, line.text) for line in sample.lines]
            videos.append((self.model.spot(self.series[sample.path]), labels))
        return Validation({"Tight mAP": average_map(videos, TIGHT), "Loose mAP": average_map(videos, LOOSE)})
