"""A boundary-based proposal generator, in DBG's place: it judges every span by its start, end and inside."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from commentary_studio.core.evaluation.metrics.timing import tiou
from commentary_studio.core.runs.config import TimingConfig

_LAGS = (1, 2, 3, 4, 6, 8)  # A step is compared with those this many steps before it and after it.
_SIGMA = 0.4  # The width of soft-NMS's Gaussian.
_CONSIDERED = 1500  # Soft-NMS looks at only this many of the surest spans.


class StepEncoder(nn.Module):
    """A step's features, and how like its neighbours it is: change looks alike in any video, and content does not."""

    def __init__(self, dimension: int, width: int, dropout: float) -> None:
        super().__init__()
        self.content = nn.Linear(dimension, width)
        self.change = nn.Linear(2 * len(_LAGS) + 2, width)
        self._dropout = dropout

    def forward(self, features: Tensor) -> Tensor:
        """(steps, dimension) to (steps, width)."""
        unit = functional.normalize(features, dim=1)
        steps = torch.arange(len(features), device=features.device)
        others = steps[:, None] + steps.new_tensor([sign * lag for lag in _LAGS for sign in (-1, 1)])
        distances = (1 - unit @ unit.T).gather(1, others.clamp(0, len(features) - 1))
        edges = torch.stack([steps == 0, steps == len(features) - 1], 1)
        content = self.content(functional.dropout(unit, self._dropout, self.training))
        if self.training:  # Whole windows go without content, or a few videos would be learnt by heart.
            content = content * (torch.rand(()) >= self._dropout)
        return torch.relu(content + self.change(torch.cat([4 * distances, edges], 1)))


class ProposalNetwork(nn.Module):
    def __init__(self, config: TimingConfig, dimension: int) -> None:
        super().__init__()
        width = config.proposal_width
        self._longest = config.longest_steps
        self.encoder = StepEncoder(dimension, width, config.feature_dropout)
        self.context = nn.ModuleList(nn.Conv1d(width, width, 3, padding=reach, dilation=reach) for reach in (1, 1, 2))
        self.boundaries = nn.Linear(width, 3)
        self.parts = nn.ModuleList(nn.Linear(width, width) for _ in range(4))
        self.length = nn.Parameter(torch.zeros(self._longest, width))
        self.completeness = nn.Sequential(nn.ReLU(), nn.Linear(width, width), nn.ReLU(), nn.Linear(width, 1))

    def forward(self, features: Tensor) -> tuple[Tensor, Tensor]:
        """Logits of a start, an end and speech at each boundary, (steps + 1, 3); and of spans, (steps, longest)."""
        hidden = functional.pad(self.encoder(features), (0, 0, 0, 1)).T
        for layer in self.context:
            hidden = hidden + torch.relu(layer(hidden))
        hidden = hidden.T  # (steps + 1, width)
        ahead = functional.pad(hidden, (0, 0, 0, self._longest - 1)).unfold(0, self._longest + 1, 1).transpose(1, 2)
        inside = functional.pad(ahead[:, 1:-1], (0, 0, 1, 0))  # (steps, longest, width)
        lengths = torch.arange(1, self._longest + 1, device=hidden.device)[:, None]
        parts = ahead[:, :1], ahead[:, 1:], inside.cumsum(1) / lengths, inside.cummax(1).values
        spans = sum((layer(part) for layer, part in zip(self.parts, parts, strict=True)), self.length)
        return self.boundaries(hidden), self.completeness(spans)[..., 0]

    def loss(self, features: Tensor, wanted: np.ndarray) -> Tensor:
        """`wanted` are rows of starts and ends, in steps."""
        boundaries, completeness = self(features)
        spans, possible = self._grid(len(features))
        fits = completeness.new_tensor(tiou(spans, wanted).max(1, initial=0))
        weights = 1 + 10 * fits**4  # Good spans are few.
        misses = functional.binary_cross_entropy_with_logits(completeness[possible], fits, reduction="none")
        targets = boundaries.new_tensor(_boundary_targets(len(features), wanted))
        boundary_loss = functional.binary_cross_entropy_with_logits(
            boundaries, targets, pos_weight=targets.new_tensor([4, 4, 1])
        )
        return boundary_loss.add((misses * weights).sum() / weights.sum())

    @torch.no_grad()
    def propose(self, features: Tensor, count: int) -> tuple[np.ndarray, np.ndarray]:
        """Rows of start, end and confidence, in time order; and the odds that each step is a start."""
        (boundaries, completeness) = self(features)
        (spans, possible) = self._grid(len(features))
        odds = boundaries.sigmoid().float().cpu().numpy()
        places = spans.astype(int)
        fits = completeness[possible].sigmoid().float().cpu().numpy()
        confidence = np.sqrt(odds[places[:, 0], 0] * odds[places[:, 1], 1]) * fits
        return soft_nms(spans, confidence, count), odds[:-1, 0]

    def _grid(self, steps: int) -> tuple[np.ndarray, np.ndarray]:
        """The spans that fit in so many steps, as rows of start and end; and their mask, (steps, longest)."""
        starts, lengths = np.mgrid[:steps, 1 : self._longest + 1]
        possible = starts + lengths <= steps
        return np.stack([starts[possible], (starts + lengths)[possible]], 1).astype(float), possible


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
