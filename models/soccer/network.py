"""The soccer paper's captioner (Figure 5 and Table 2): a Transformer block, ConvNets, and layers that fuse them."""

import math
from itertools import pairwise
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from commentary_studio.core.runs.config import SoccerConfig
from commentary_studio.models.soccer.context import CONTEXT_SIZE

Clips = dict[str, Tensor]  # By feature: (clips, 30 frames, ...).

LONGEST = 40
_CONVNET_SIZE = 20  # The size of each ConvNet's output.
_HEADS = 2


class AveragePool(nn.Module):
    """Adaptive average pooling, an axis at a time. Apple's GPUs lack torch's own in 3D, and for uneven sizes."""

    def __init__(self, sizes: tuple[int, ...]) -> None:
        super().__init__()
        self._sizes = sizes

    def forward(self, values: Tensor) -> Tensor:
        for size in self._sizes:  # Each axis in turn is moved to the end, so they finish in their first order.
            length = values.shape[2]
            shares = functional.adaptive_avg_pool1d(torch.eye(length), size)  # (length, size), made on the CPU.
            values = values.movedim(2, -1) @ shares.to(values)
        return values


class _ConvNet(nn.Module):
    """Time is averaged away last, and place is kept, since where the ball goes is what a caption tells."""

    def __init__(
        self, dimensions: int, channels: tuple[int, ...], pool: tuple[int, ...], kept: tuple[int, ...]
    ) -> None:
        super().__init__()
        conv, norm, shrink = (getattr(nn, f"{kind}{dimensions}d") for kind in ("Conv", "BatchNorm", "MaxPool"))
        layers: list[Any] = [norm(channels[0], momentum=0.3)]
        for before, after in pairwise(channels):
            layers += [
                conv(before, after, 3, padding=1),
                shrink(pool, ceil_mode=True),
                norm(after, momentum=0.3),
                nn.ReLU(),
            ]
        self.layers = nn.Sequential(
            *layers,
            AveragePool(kept),
            nn.Flatten(),
            nn.Dropout(0.5),
            nn.Linear(channels[-1] * math.prod(kept), _CONVNET_SIZE),
        )

    def forward(self, clips: Tensor) -> Any:
        return self.layers(clips.movedim(-1, 1))


def _convnet_for(feature: str, file_size: int) -> _ConvNet:
    if feature == "img":
        return _ConvNet(dimensions=3, channels=(3, 8, 16, 16), pool=(2, 2, 2), kept=(2, 4, 8))
    if feature == "flow":
        return _ConvNet(dimensions=2, channels=(2, 8, 16), pool=(2, 2), kept=(2, 64))
    if feature == "vae":
        return _ConvNet(dimensions=2, channels=(2, 4, 8, 8), pool=(2, 4), kept=(2, 32))
    return _ConvNet(dimensions=1, channels=(file_size, 64), pool=(2,), kept=(3,))


class FeatureTransform(nn.Module):
    """Model-FT: a clip's features as one vector, in which clips with like captions lie near."""

    def __init__(self, config: SoccerConfig, file_size: int) -> None:
        super().__init__()
        self.nets = nn.ModuleDict({name: _convnet_for(name, file_size) for name in config.features})
        self.size = _CONVNET_SIZE * len(self.nets)

    def forward(self, clips: Clips) -> Tensor:
        return torch.cat([net(clips[name]) for name, net in self.nets.items()], 1)


class Captioner(nn.Module):
    def __init__(self, config: SoccerConfig, tokens: int, groups: int, file_size: int = 0) -> None:
        super().__init__()
        width = config.width
        self.words = nn.Embedding(tokens, width)
        self.places = nn.Parameter(torch.randn(LONGEST + 1, width) * 0.1)
        nn.init.normal_(self.words.weight, std=0.1)
        self.context = nn.Sequential(
            nn.Linear(CONTEXT_SIZE, 64), nn.ReLU(), nn.Dropout(config.dropout), nn.Linear(64, width)
        )
        self.attention_in = nn.Linear(width, 3 * width)
        self.attention_out = nn.Linear(width, width)
        self.feed = nn.Sequential(nn.Linear(width, 2 * width), nn.GELU(), nn.Linear(2 * width, width))
        self.norms = nn.ModuleList(nn.LayerNorm(width) for _ in range(3))
        self.drop = nn.Dropout(config.dropout)
        self.transform = FeatureTransform(config, file_size) if config.features else None
        self.fc1 = nn.Linear(self.transform.size, groups) if self.transform else None
        self.fc2 = nn.Linear(width, tokens)
        self.fc3 = nn.Linear(tokens, width)
        self.fc4 = nn.Linear(width, tokens)
        self.fc3_seen = nn.Linear(groups, width, bias=False) if self.transform else None  # The rest of FC 3's input.

    def look(self, clips: Clips) -> Tensor | None:
        """Part B: a logit for each group of significant words, (clips, groups)."""
        return self.fc1(self.transform(clips)) if self.transform and self.fc1 else None

    def forward(
        self, tokens: Tensor, context: Tensor, seen: Tensor | None, past: list[Tensor] | None = None
    ) -> tuple[Tensor, Tensor]:
        """Logits of the next token, (captions, tokens, vocabulary): the fused ones, and part A's unfused.

        The first token is the action. `past` holds earlier tokens' keys and values, and is extended.
        """
        first = past[0].shape[2] if past else 0
        hidden = self.drop(
            self.words(tokens) + self.places[first : first + tokens.shape[1]] + self.context(context)[:, None]
        )
        hidden = hidden + self.drop(self._attend(self.norms[0](hidden), past))
        hidden = hidden + self.drop(self.feed(self.norms[1](hidden)))
        unfused = self.fc2(self.norms[2](hidden))
        fused = self.fc3(torch.relu(unfused))
        if seen is not None and self.fc3_seen:
            fused = fused + self.fc3_seen(torch.relu(seen))[:, None]
        return self.fc4(self.drop(torch.relu(fused))), unfused

    def _attend(self, hidden: Tensor, past: list[Tensor] | None) -> Tensor:
        # Each is (captions, heads, tokens, head size).
        queries, keys, values = self.attention_in(hidden).unflatten(-1, (3, _HEADS, -1)).permute(2, 0, 3, 1, 4)
        is_first_pass = not past
        if past:
            past_keys, past_values = past
            keys = torch.cat([past_keys, keys], 2)
            values = torch.cat([past_values, values], 2)
        if past is not None:
            past[:] = [keys, values]
        attended = functional.scaled_dot_product_attention(queries, keys, values, is_causal=is_first_pass)
        output: Tensor = self.attention_out(attended.transpose(1, 2).flatten(2))
        return output
