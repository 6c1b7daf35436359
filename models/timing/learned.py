"""The trained timing model: proposals and the selector, window by window."""

from collections.abc import Iterable, Iterator
from functools import reduce
from pathlib import Path
from typing import Any, Literal

import numpy as np
import torch

from commentary_studio.core.domain.commentary import Span
from commentary_studio.core.runs.config import TimingConfig
from commentary_studio.core.runs.run import Run
from commentary_studio.models.features.base import Features
from commentary_studio.models.features.series import Series, check_fits
from commentary_studio.models.runtime.weights import load_weights
from commentary_studio.models.timing.proposals import ProposalNetwork
from commentary_studio.models.timing.selector import Selector

Output = Literal["resolved", "pointer", "proposals"]

_MARGIN = 0.1  # A span that ends in this last share of a window may go on beyond it, so it waits for the next.


class LearnedTiming:
    def __init__(self, config: TimingConfig, facts: dict[str, Any], device: torch.device) -> None:
        self.config = config
        self.facts = facts
        self._device = device
        self.proposer = ProposalNetwork(config, facts["features"]["dimension"]).to(device).eval()
        self.selector = Selector(config, facts["features"]["dimension"]).to(device).eval()
        self._window_ms = config.window_steps * config.step_ms

    @classmethod
    def load(cls, folder: Path, device: torch.device) -> "LearnedTiming":
        card = Run(folder).card()
        assert isinstance(card.config, TimingConfig)
        model = cls(card.config, card.facts, device)
        load_weights(model.proposer, folder / "proposals.safetensors")
        load_weights(model.selector, folder / "selector.safetensors")
        return model

    def window(self, series: Series, start_ms: int, steps: int | None = None) -> torch.Tensor:
        features = series.at_steps(start_ms, self.config.step_ms, steps or self.config.window_steps)
        return torch.from_numpy(features).to(self._device)

    def propose(self, features: torch.Tensor) -> tuple[np.ndarray, np.ndarray]:
        return self.proposer.propose(features, self.config.proposals)

    def spans(self, chunks: Iterable[Features], talkativeness: float, scores: dict[int, float]) -> Iterator[Span]:
        """It speaks as often as its data did, whatever the talkativeness."""
        held: list[Features] = []
        start_ms = 0
        for chunk in chunks:
            if not held:
                start_ms = int(chunk.times_ms[0])
            held = [*(earlier for earlier in held if earlier.end_ms > start_ms), chunk]
            while chunk.end_ms > start_ms + self._window_ms:
                series = Series.of(reduce(Features.followed_by, held))
                found, start_ms = self._in_window(series, start_ms, "resolved", scores)
                yield from found
        if held:
            series = Series.of(reduce(Features.followed_by, held))
            yield from self.find(series, "resolved", start_ms, scores)

    def find(
        self, series: Series, output: Output, start_ms: int = 0, scores: dict[int, float] | None = None
    ) -> list[Span]:
        spans: list[Span] = []
        if scores is None:
            scores = {}
        while start_ms < series.end_ms - self.config.step_ms:
            found, start_ms = self._in_window(series, start_ms, output, scores)
            spans += found
        return spans

    def _in_window(
        self, series: Series, start_ms: int, output: Output, scores: dict[int, float]
    ) -> tuple[list[Span], int]:
        """The spans, and where the next window begins."""
        check_fits(series, self.facts["features"], "The video")
        features = self.window(series, start_ms)
        step_ms = self.config.step_ms
        proposals, start_odds = self.propose(features)
        for step, odds in enumerate(start_odds):
            scores[(start_ms + step * step_ms) // 1000 * 1000] = float(odds)
        chosen = self._choose(features, proposals, output)  # Rows of start, end and confidence.
        is_last = start_ms + self._window_ms >= series.end_ms
        limit = len(features) if is_last else int(len(features) * (1 - _MARGIN))
        chosen = chosen[chosen[:, 1] <= limit]
        onward = limit if is_last else max(chosen[:, 1].max(initial=0), limit - self.config.longest_steps, limit // 4)
        steps = without_overlaps(chosen) if output == "resolved" else sorted(chosen[:, :2].tolist())
        spans = [(start_ms + round(start * step_ms), start_ms + round(end * step_ms)) for start, end in steps]
        return spans, start_ms + int(onward) * step_ms

    def _choose(self, features: torch.Tensor, proposals: np.ndarray, output: Output) -> np.ndarray:
        if output != "proposals":
            return self.selector.select(features, proposals)
        # With no selector, it keeps as many of the surest as the training data had lines in so long a time.
        count = max(1, round(len(features) * self.config.step_ms / self.facts["ms_per_line"]))
        return np.asarray(proposals[np.argsort(-proposals[:, 2])[:count]])


def without_overlaps(chosen: np.ndarray) -> list[tuple[float, float]]:
    """The surer of two spans keeps their overlap, and one that loses half of itself so is dropped."""
    kept: list[tuple[float, float]] = []
    for start, end, _ in chosen[np.argsort(-chosen[:, 2], kind="stable")].tolist():
        free_start, free_end = _longest_free_part(start, end, kept)
        if free_end - free_start > (end - start) / 2:
            kept.append((free_start, free_end))
    return sorted(kept)


def _longest_free_part(start: float, end: float, taken: list[tuple[float, float]]) -> tuple[float, float]:
    edges = [start]
    for taken_start, taken_end in sorted(taken):
        if taken_start < end and start < taken_end:
            edges += [taken_start, taken_end]
    edges.append(end)
    return max(zip(edges[::2], edges[1::2], strict=True), key=lambda part: part[1] - part[0])
