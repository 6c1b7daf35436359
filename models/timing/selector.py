"""The open-domain paper's selector (section 4.1, equations 1 to 6): a pointer network that picks until EOS."""

from collections.abc import Iterable, Iterator
from itertools import accumulate, islice, takewhile

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from commentary_studio.core.evaluation.metrics.timing import tiou
from commentary_studio.core.runs.config import TimingConfig
from commentary_studio.models.timing.proposals import StepEncoder

_EOS = 0  # The index of the choice that ends the selection. Proposals are numbered from 1.
_GAP_EDGES = (-16, -8, -4, -2, -1, 0, 1, 2, 3, 5, 9, 17, 33)  # Bins for the steps since the last chosen span's end.


class Selector(nn.Module):
    def __init__(self, config: TimingConfig, dimension: int) -> None:
        super().__init__()
        width = config.width
        self._config = config
        self.encoder = StepEncoder(config, dimension, width)
        self.segment = nn.GRU(width, width, batch_first=True)
        self.context = nn.GRU(2 * width, width)
        self.eos = nn.Parameter(torch.zeros(1, 2 * width + config.location_size + 1))
        self.pointer = nn.GRUCell(self.eos.shape[1], width)
        self.key = nn.Linear(self.eos.shape[1], width)
        self.query = nn.Linear(width, width, bias=False)
        self.confidence = nn.Linear(1, width, bias=False)
        self.gap = nn.Embedding(2 * (len(_GAP_EDGES) + 1), width)
        self.v = nn.Linear(width, 1, bias=False)
        self.stop_shift: Tensor
        self.register_buffer("stop_shift", torch.zeros(()), persistent=config.fitted_stop)

    def loss(self, features: Tensor, proposals: np.ndarray, wanted: np.ndarray) -> Tensor:
        """Equation 6, as a mean over the steps. At each it is led on by the proposal that fits best."""
        vectors, keys, state = self._begin(features, proposals)
        targets = np.pad(tiou(wanted, proposals[:, :2]), ((0, 1), (1, 0)))
        targets[-1, _EOS] = 1
        chosen: list[int] = []
        losses = []
        for target in targets:
            free = self._unchosen(chosen, len(keys))
            scores = self._scores(keys, state, proposals, chosen, len(features))
            odds = scores[free].float().softmax(0).clamp(1e-6, 1 - 1e-6)
            fits = odds.new_tensor(target[free].astype(np.float32))
            losses.append(-(fits * odds.log() + (1 - fits) * (-odds).log1p()).sum())
            best = int((target * free).argmax())
            if best != _EOS:
                chosen.append(best)
                state = self.pointer(vectors[best], state)
        return torch.stack(losses).mean()

    @torch.no_grad()
    def select(self, features: Tensor, proposals: np.ndarray) -> np.ndarray:
        picks = takewhile(lambda pick: pick[1] > float(self.stop_shift), self._picks(features, proposals))
        return proposals[[index for index, _ in picks]]

    @torch.no_grad()
    def fit_stop(self, windows: Iterable[tuple[Tensor, np.ndarray, int]]) -> None:
        """Each window is its features, its proposals and its true number of spans.

        Like proposals share their odds, and the end mark shares with none, so unshifted it wins too early.
        """
        leads: list[float] = []
        wanted = 0
        for features, proposals, count in windows:
            picks = islice(self._picks(features, proposals), 2 * count + 2)
            leads += accumulate((lead for _, lead in picks), min)
            wanted += count
        leads.sort(reverse=True)
        self.stop_shift.fill_(float(np.mean(leads[max(0, min(wanted, len(leads)) - 1) : wanted + 1])))

    def _picks(self, features: Tensor, proposals: np.ndarray) -> Iterator[tuple[int, float]]:
        """Each next proposal's index, with its score's lead over the end mark's."""
        vectors, keys, state = self._begin(features, proposals)
        chosen: list[int] = []
        while len(chosen) < len(proposals):
            scores = self._scores(keys, state, proposals, chosen, len(features)).float().cpu().numpy()
            best = int(np.where(self._unchosen([_EOS, *chosen], len(keys)), scores, -np.inf).argmax())
            yield best - 1, float(scores[best] - scores[_EOS])
            chosen.append(best)
            state = self.pointer(vectors[best], state)

    def _begin(self, features: Tensor, proposals: np.ndarray) -> tuple[Tensor, Tensor, Tensor]:
        """EOS and each proposal as a vector, (1 + proposals, size), and as a key; and the pointer's first state."""
        steps = self.encoder(features)
        spans = torch.as_tensor(proposals[:, :2].astype(np.int64), device=features.device)
        lengths = spans[:, 1] - spans[:, 0]
        starts, rows = spans[:, 0].unique(return_inverse=True)  # Proposals that start together share one reading.
        inside = (starts[:, None] + torch.arange(int(lengths.max()), device=steps.device)).clamp(max=len(steps) - 1)
        states = self.segment(functional.embedding(inside, steps))[0]  # Equation 1.
        segments = torch.cat([states[rows, 0], states[rows, lengths - 1]], 1)
        size = self._config.location_size
        places = (torch.arange(size, device=steps.device) + 0.5) * len(steps) / size
        locations = (spans[:, :1] <= places) & (places < spans[:, 1:])
        confidences = self.eos.new_tensor(proposals[:, 2:].astype(np.float32))
        vectors = torch.cat([self.eos, torch.cat([segments, locations, confidences], 1)])
        keys = self.key(vectors) + functional.pad(self.confidence(confidences.clamp(min=1e-4).log() / 2), (0, 0, 1, 0))
        return vectors, keys, self.context(segments)[1][0]  # Equation 2.

    def _scores(self, keys: Tensor, state: Tensor, proposals: np.ndarray, chosen: list[int], steps: int) -> Tensor:
        """Equation 3, with the projections that it leaves out."""
        joined = keys + self.query(state)
        if self._config.gaps:
            last_end = proposals[chosen[-1] - 1, 1] if chosen else 0
            gaps = np.digitize(np.append(steps, proposals[:, 0]) - last_end, _GAP_EDGES)
            gaps[_EOS] += len(_GAP_EDGES) + 1
            joined = joined + self.gap(torch.as_tensor(gaps, device=keys.device))
        scores: Tensor = self.v(joined.tanh())[:, 0]
        return scores

    @staticmethod
    def _unchosen(chosen: list[int], count: int) -> np.ndarray:
        return ~np.isin(np.arange(count), chosen)
