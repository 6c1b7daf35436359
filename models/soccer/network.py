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
_EACH = 20  # A ConvNet's output.
_HEADS = 2


class _ConvNet(nn.Module):
    """Time is averaged away last, and place is kept, since where the ball goes is what a caption tells."""

    def __init__(
        self, dimensions: int, channels: tuple[int, ...], pool: tuple[int, ...], kept: tuple[int, ...]
    ) -> None:
        super().__init__()
        conv, norm, shrink, squeeze = (
            getattr(nn, f"{kind}{dimensions}d") for kind in ("Conv", "BatchNorm", "MaxPool", "AdaptiveAvgPool")
        )
        layers: list[Any] = [norm(channels[0], momentum=0.3)]
        for before, after in pairwise(channels):
            layers += [
                conv(before, after, 3, padding=1),
                shrink(pool, ceil_mode=True),
                norm(after, momentum=0.3),
                nn.ReLU(),
            ]
        self.layers = nn.Sequential(
            *layers, squeeze(kept), nn.Flatten(), nn.Dropout(0.5), nn.Linear(channels[-1] * math.prod(kept), _EACH)
        )

    def forward(self, clips: Tensor) -> Any:
        return self.layers(clips.movedim(-1, 1))


class FeatureTransform(nn.Module):
    """Model-FT: a clip's features as one vector, in which clips with like captions lie near."""

    def __init__(self, config: SoccerConfig, file_size: int) -> None:
        super().__init__()
        shapes = {
            "img": lambda: _ConvNet(3, (3, 8, 16, 16), (2, 2, 2), (2, 4, 8)),
            "flow": lambda: _ConvNet(2, (2, 8, 16), (2, 2), (2, 64)),
            "vae": lambda: _ConvNet(2, (2, 4, 8, 8), (2, 4), (2, 32)),
        }
        self.nets = nn.ModuleDict(
            {name: shapes.get(name, lambda: _ConvNet(1, (file_size, 64), (2,), (3,)))() for name in config.features}
        )
        self.size = _EACH * len(self.nets)

    def forward(self, clips: Clips) -> Tensor:
        return torch.cat([net(clips[name]) for name, net in self.nets.items()], 1)


class Captioner(nn.Module):
    def __init__(self, config: SoccerConfig, tokens: int, groups: int, file_size: int = 0) -> None:
        super().__init__()
        width = config.width
        self.words, self.places = nn.Embedding(tokens, width), nn.Parameter(torch.randn(LONGEST + 1, width) * 0.1)
        nn.init.normal_(self.words.weight, std=0.1)
        self.context = nn.Sequential(
            nn.Linear(CONTEXT_SIZE, 64), nn.ReLU(), nn.Dropout(config.dropout), nn.Linear(64, width)
        )
        self.attention_in, self.attention_out = nn.Linear(width, 3 * width), nn.Linear(width, width)
        self.feed = nn.Sequential(nn.Linear(width, 2 * width), nn.GELU(), nn.Linear(2 * width, width))
        self.norms = nn.ModuleList(nn.LayerNorm(width) for _ in range(3))
        self.drop = nn.Dropout(config.dropout)
        self.transform = FeatureTransform(config, file_size) if config.features else None
        self.fc1 = nn.Linear(self.transform.size, groups) if self.transform else None
        self.fc2, self.fc3, self.fc4 = nn.Linear(width, tokens), nn.Linear(tokens, width), nn.Linear(width, tokens)
        self.fc3_seen = nn.Linear(groups, width, bias=False) if self.transform else None  # The rest of FC 3's input.

    def look(self, clips: Clips) -> Tensor | None:
        """Part B: a logit for each group of significant words, (clips, groups)."""
        return self.fc1(self.transform(clips)) if self.transform and self.fc1 else None

    def forward(
        self, tokens: Tensor, context: Tensor, seen: Tensor | None, past: list[Tensor] | None = None
    ) -> tuple[Tensor, Tensor]:
        """Logits of the next token, (captions, tokens, vocabulary): the fused ones, and part A's own.

        The first token is the action. `past` holds earlier tokens' keys and values, and is extended.
        """
        first = past[0].shape[2] if past else 0
        hidden = self.drop(
            self.words(tokens) + self.places[first : first + tokens.shape[1]] + self.context(context)[:, None]
        )
        query, *memory = self.attention_in(self.norms[0](hidden)).unflatten(-1, (3, _HEADS, -1)).permute(2, 0, 3, 1, 4)
        if past is not None:
            past[:] = memory = [torch.cat(pair, 2) for pair in zip(past, memory, strict=True)] if past else memory
        attended = functional.scaled_dot_product_attention(query, memory[0], memory[1], is_causal=not first)
        hidden = hidden + self.drop(self.attention_out(attended.transpose(1, 2).flatten(2)))
        hidden = hidden + self.drop(self.feed(self.norms[1](hidden)))
        own = self.fc2(self.norms[2](hidden))
        fused = self.fc3(torch.relu(own))
        if seen is not None and self.fc3_seen:
            fused = fused + self.fc3_seen(torch.relu(seen))[:, None]
        return self.fc4(self.drop(torch.relu(fused))), own
