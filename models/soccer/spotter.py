"""The trained spotter: dilated convolutions over a video's features, which give each action's odds at each step."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import nn

from commentary_studio.core.domain.actions import LABELS, Action
from commentary_studio.core.jobs.messages import Report
from commentary_studio.core.runs.config import SpotterConfig
from commentary_studio.core.runs.models import find_model
from commentary_studio.core.runs.run import Run
from commentary_studio.models.features.series import Series, check_fits, read_series
from commentary_studio.models.runtime.devices import choose_device
from commentary_studio.models.runtime.loading import model_cache
from commentary_studio.models.runtime.weights import load_weights

_RARITY = -4.0  # It starts by giving every action these log-odds, since nearly no step has one.
_APART_MS = 5000  # Of two peaks of one action that are nearer than this, the lower is the same event.
_LEAST_CONFIDENCE = 0.01


class _Block(nn.Module):
    def __init__(self, config: SpotterConfig, dilation: int) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(config.width)
        self.look = nn.Conv1d(config.width, config.width, 3, padding="same", dilation=dilation)
        self.mix = nn.Sequential(nn.GELU(), nn.Dropout(config.dropout), nn.Linear(config.width, config.width))

    def forward(self, steps: torch.Tensor) -> torch.Tensor:
        seen = self.look(self.norm(steps).mT).mT
        return steps + self.mix(seen)  # type: ignore[no-any-return]


class Spotter(nn.Module):
    def __init__(self, config: SpotterConfig, features: dict[str, Any]) -> None:
        super().__init__()
        self.config = config
        self.features = features
        dimension = features["dimension"]
        self.mean = nn.Parameter(torch.zeros(dimension), requires_grad=False)  # Of the training videos' features.
        self.spread = nn.Parameter(torch.ones(dimension), requires_grad=False)
        self.entry = nn.Sequential(nn.Dropout(config.dropout), nn.Linear(dimension, config.width))
        self.blocks = nn.Sequential(*(_Block(config, 2**layer) for layer in range(config.layers)))
        self.norm = nn.LayerNorm(config.width)
        self.exit = nn.Linear(config.width, len(LABELS))
        nn.init.constant_(self.exit.bias, _RARITY)

    @classmethod
    def load(cls, folder: Path, device: torch.device) -> "Spotter":
        card = Run(folder).card()
        assert isinstance(card.config, SpotterConfig)
        model = cls(card.config, card.facts["features"]).to(device).eval()
        load_weights(model, folder / "spotter.safetensors")
        return model

    def forward(self, features: torch.Tensor) -> torch.Tensor:
        """From (step, feature) to log-odds in (step, action)."""
        steps = self.blocks(self.entry((features - self.mean) / self.spread))
        return self.exit(self.norm(steps))  # type: ignore[no-any-return]

    def steps_of(self, series: Series, start_ms: int = 0, count: int | None = None) -> torch.Tensor:
        step_ms = self.config.step_ms
        features = series.at_steps(series.start_ms + start_ms, step_ms, count or series.end_ms // step_ms + 1)
        return torch.from_numpy(features).to(self.mean.device)

    @torch.no_grad()
    def spot(self, series: Series) -> list[Action]:
        odds = self(self.steps_of(series)).sigmoid().float().cpu().numpy()
        return sorted(self._peaks(odds, series.start_ms), key=lambda action: action.time_ms)

    def _peaks(self, odds: np.ndarray, start_ms: int) -> Iterator[Action]:
        reach = max(1, _APART_MS // self.config.step_ms)
        for label, own in zip(LABELS, odds.T.copy(), strict=True):
            for step in np.argsort(-own, kind="stable").tolist():
                if own[step] >= _LEAST_CONFIDENCE:
                    yield Action(start_ms + step * self.config.step_ms, label, confidence=float(own[step]))
                    own[max(0, step - reach) : step + reach + 1] = 0


def spot_with_run(name: str, path: Path, device_name: str, report: Report) -> list[Action]:
    device = choose_device(device_name)
    model: Spotter = model_cache.get(find_model(name, "spotter"), device, report)
    series = read_series(path, model.features["fps"], device, report)
    check_fits(series, model.features, str(path))
    return model.spot(series)
