"""A boundary-based proposal generator, in DBG's place (section 4.1): it judges a span by its start, end and inside."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from commentary_studio.core.evaluation.metrics.timing import tiou
from commentary_studio.core.runs.config import TimingConfig

_LAGS = (1, 2, 3, 4, 6, 8)  # A step is compared with those this many steps before it and after it.
_SIGMA = 0.4  # The width of soft-NMS's Gaussian.
_RELATIVE_LENGTH = 4  # What is left of a step's features, less the window's mean, is scaled to about this.
_CONSIDERED = 1500  # Soft-NMS looks at only this many of the surest spans.


class StepEncoder(nn.Module):
    """A step's features, and how like its neighbours it is: change looks alike in any video, and content does not."""

    def __init__(self, config: TimingConfig, dimension: int, width: int) -> None:
        super().__init__()
        self.content = nn.Linear(dimension, width)
        self.change = nn.Linear(2 * len(_LAGS) + 2, width)
        self.place = nn.Linear(2, width, bias=False) if config.relative else None
        self._dropout = config.feature_dropout

    def forward(self, features: Tensor) -> Tensor:
        """(steps, dimension) to (steps, width)."""
        unit = functional.normalize(features, dim=1)
        steps = torch.arange(len(features), device=features.device)
        others = steps[:, None] + steps.new_tensor([sign * lag for lag in _LAGS for sign in (-1, 1)])
        distances = (1 - unit @ unit.T).gather(1, others.clamp(0, len(features) - 1))
        edges = torch.stack([steps == 0, steps == len(features) - 1], 1)
        if self.place:  # Most of a feature is the scene, which is the same all through and drowns what happens in it.
            unit = _RELATIVE_LENGTH * functional.normalize(unit - unit.mean(0), dim=1, eps=0.1)
        content = self.content(functional.dropout(unit, self._dropout, self.training))
        if self.training:  # Whole windows go without content, or a few videos would be learnt by heart.
            content = content * (torch.rand(()) >= self._dropout)
        hidden = content + self.change(torch.cat([4 * distances, edges], 1))
        if self.place:
            from_middle = (2 * steps + 1) / len(features) - 1
            hidden = hidden + self.place(torch.stack([from_middle, from_middle.abs()], 1))
        return torch.relu(hidden)


class ProposalNetwork(nn.Module):
    def __init__(self, config: TimingConfig, dimension: int) -> None:
        super().__init__()
        width = config.proposal_width
        self._longest = config.longest_steps
        self.encoder = StepEncoder(config, dimension, width)
        reaches = (1, 1, 2, 4, 8) if config.relative else (1, 1, 2)
        self.context = nn.ModuleList(nn.Conv1d(width, width, 3, padding=reach, dilation=reach) for reach in reaches)
        self.boundaries = nn.Linear(width, 3)
        self.parts = nn.ModuleList(nn.Linear(width, width) for _ in range(4))
        self.length = nn.Parameter(torch.zeros(self._longest, width))
        self.completeness = nn.Sequential(nn.ReLU(), nn.Linear(width, width), nn.ReLU(), nn.Linear(width, 1))

    def forward(self, features: Tensor) -> tuple[Tensor, Tensor]:
        """Logits of a start, an end and speech at each boundary, (steps + 1, 3); and of each span of `_grid`."""
        hidden = functional.pad(self.encoder(features), (0, 0, 0, 1)).T
        for layer in self.context:
            hidden = hidden + torch.relu(layer(hidden))
        hidden = hidden.T  # (steps + 1, width)
        starts, ends = torch.as_tensor(self._grid(len(features)).astype(np.int64), device=hidden.device).T
        lengths = ends - starts
        # Linear layers go over the steps before the spans are gathered, since there are far fewer steps.
        at_start, at_end, of_mean, of_peak = self.parts
        assert isinstance(of_mean, nn.Linear)
        sums = functional.linear(hidden, of_mean.weight).cumsum(0)
        means = (_rows(sums, ends - 1) - _rows(sums, starts)) / lengths[:, None] + of_mean.bias
        peaks = of_peak(_peaks(hidden, starts + 1, ends))
        spans = _rows(at_start(hidden), starts) + _rows(at_end(hidden), ends) + _rows(self.length, lengths - 1)
        return self.boundaries(hidden), self.completeness(spans + means + peaks)[:, 0]

    def loss(self, features: Tensor, wanted: np.ndarray) -> Tensor:
        """`wanted` are rows of starts and ends, in steps."""
        boundaries, completeness = self(features)
        spans = self._grid(len(features))
        fits = completeness.new_tensor(tiou(spans, wanted).max(1, initial=0).astype(np.float32))
        weights = 1 + 10 * fits**4  # Good spans are few.
        misses = functional.binary_cross_entropy_with_logits(completeness, fits, reduction="none")
        targets = boundaries.new_tensor(_boundary_targets(len(features), wanted).astype(np.float32))
        boundary_loss = functional.binary_cross_entropy_with_logits(
            boundaries, targets, pos_weight=targets.new_tensor([4, 4, 1])
        )
        return boundary_loss.add((misses * weights).sum() / weights.sum())

    @torch.no_grad()
    def propose(self, features: Tensor, count: int) -> tuple[np.ndarray, np.ndarray]:
        """Rows of start, end and confidence, in time order; and the odds that each step is a start."""
        boundaries, completeness = self(features)
        spans = self._grid(len(features))
        odds = boundaries.sigmoid().float().cpu().numpy()
        places = spans.astype(int)
        fits = completeness.sigmoid().float().cpu().numpy()
        confidence = np.sqrt(odds[places[:, 0], 0] * odds[places[:, 1], 1]) * fits
        return soft_nms(spans, confidence, count), odds[:-1, 0]

    def _grid(self, steps: int) -> np.ndarray:
        """The spans that fit in so many steps, as rows of start and end."""
        starts, lengths = np.mgrid[:steps, 1 : self._longest + 1]
        possible = starts + lengths <= steps
        return np.stack([starts[possible], (starts + lengths)[possible]], 1).astype(float)


def _rows(table: Tensor, indices: Tensor) -> Tensor:
    """Unlike `table[indices]`, its gradient is quick and the same on every run."""
    return table.index_select(0, indices)


def _peaks(hidden: Tensor, firsts: Tensor, ends: Tensor) -> Tensor:
    """The largest value over each range of steps, and 0 at the least. Any range is two runs of a power of two steps."""
    counts = ends - firsts
    runs = [torch.zeros_like(hidden), hidden.relu()]
    while 2 ** (len(runs) - 1) <= counts.max():
        reach = 2 ** (len(runs) - 2)
        runs.append(torch.maximum(runs[-1], functional.pad(runs[-1][reach:], (0, 0, 0, reach))))
    levels = (counts + 0.5).log2().floor().long() + 1
    lasts = ends - 2 ** (levels - 1).clamp(min=0)
    table = torch.cat(runs)
    return torch.maximum(_rows(table, levels * len(hidden) + firsts), _rows(table, levels * len(hidden) + lasts))


def _boundary_targets(steps: int, wanted: np.ndarray) -> np.ndarray:
    """How near each boundary is to a start and to an end, and whether it is in speech, (steps + 1, 3)."""
    places = np.arange(steps + 1)[:, None]
    near = [(1 - np.abs(places - wanted[:, side])).clip(0).max(1, initial=0) for side in (0, 1)]
    speech = ((wanted[:, 0] <= places) & (places < wanted[:, 1])).any(1)
    return np.stack([*near, speech], 1)


def soft_nms(spans: np.ndarray, confidence: np.ndarray, count: int) -> np.ndarray:
    """Takes the surest span, lowers those that overlap it, and repeats."""
    best = np.argsort(-confidence, kind="stable")[:_CONSIDERED]
    spans = spans[best]
    remaining = confidence[best].astype(float)
    kept = []
    for _ in range(min(count, len(spans))):
        index = remaining.argmax()
        kept.append((*spans[index], remaining[index]))
        remaining *= np.exp(-(tiou(spans[index : index + 1], spans)[0] ** 2) / _SIGMA)
        remaining[index] = -np.inf
    return np.array(sorted(kept))
