"""The paper's inpainting VAE (section 3.1.1). Its latent is one of a frame's three features."""

from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional

FRAME_SIZE = 398, 224
LATENT = 2000
_DILATIONS, _CHANNELS = (1, 1, 2, 4, 8), (3, 12, 24, 32, 48, 64)
_SEED = 8, 28, 50  # Three doublings from the frame's size.
_DIVERGENCE_WEIGHT = 1e-5


class InpaintingVae(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        convs = (
            nn.Conv2d(before, after, 4, 1 + (number < 4), 3 * reach // 2, reach)
            for number, ((before, after), reach) in enumerate(zip(pairwise(_CHANNELS), _DILATIONS, strict=True))
        )
        self.encoder = nn.Sequential(*(layer for conv in convs for layer in (conv, nn.ReLU())))
        self.mean, self.log_variance = nn.Linear(_CHANNELS[-1], LATENT), nn.Linear(_CHANNELS[-1], LATENT)
        self.seed = nn.Sequential(
            nn.Linear(LATENT, 64), nn.Linear(64, _SEED[0] * _SEED[1] * _SEED[2]), nn.Unflatten(1, _SEED)
        )
        self.decoder = nn.Sequential(
            *(
                layer
                for pair in pairwise((_SEED[0], 16, 8, 3))
                for layer in (nn.ReLU(), nn.ConvTranspose2d(*pair, 4, 2, 1))
            )
        )

    def forward(self, frames: Tensor) -> Tensor:
        """Bytes, (frames, height, width, 3), to means and deviations, (frames, latent, 2)."""
        pixels = frames.permute(0, 3, 1, 2) / 255
        pixels[:, :, -24:] = pixels[..., -48:] = pixels[:, :, 92:132, 179:219] = 0
        pooled = self.encoder(pixels).mean((2, 3))
        return torch.stack([self.mean(pooled), (self.log_variance(pooled) / 2).exp()], -1)

    def loss(self, frames: Tensor) -> Tensor:
        mean, deviation = self(frames).unbind(-1)
        latent = mean + deviation * torch.randn_like(mean) if self.training else mean
        painted = self.decoder(self.seed(latent))[..., : FRAME_SIZE[0]].sigmoid()
        divergence = torch.mean(((mean**2 + deviation**2 - 1) / 2 - deviation.log()).sum(1))
        return functional.l1_loss(painted, frames.permute(0, 3, 1, 2) / 255) + _DIVERGENCE_WEIGHT * divergence
