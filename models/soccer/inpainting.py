"""The paper's inpainting VAE (section 3.1.1). Its latent is one of a frame's three features."""

import math
from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional

FRAME_SIZE = 398, 224
LATENT = 2000
_DILATIONS = (1, 1, 2, 4, 8)
_CHANNELS = (3, 12, 24, 32, 48, 64)
_SEED = 8, 28, 50  # The shape that the decoder starts from: three doublings bring it to the frame's size.
_DIVERGENCE_WEIGHT = 1e-5


class InpaintingVae(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.encoder = nn.Sequential()
        for number, (before, after) in enumerate(pairwise(_CHANNELS)):
            dilation = _DILATIONS[number]
            stride = 1 if number == len(_DILATIONS) - 1 else 2
            self.encoder.append(nn.Conv2d(before, after, 4, stride, padding=3 * dilation // 2, dilation=dilation))
            self.encoder.append(nn.ReLU())
        self.mean = nn.Linear(_CHANNELS[-1], LATENT)
        self.log_variance = nn.Linear(_CHANNELS[-1], LATENT)
        self.seed = nn.Sequential(nn.Linear(LATENT, 64), nn.Linear(64, math.prod(_SEED)), nn.Unflatten(1, _SEED))
        self.decoder = nn.Sequential()
        for before, after in pairwise((_SEED[0], 16, 8, 3)):
            self.decoder.append(nn.ReLU())
            self.decoder.append(nn.ConvTranspose2d(before, after, 4, stride=2, padding=1))

    def forward(self, frames: Tensor) -> Tensor:
        """Bytes, (frames, height, width, 3), to means and deviations, (frames, latent, 2)."""
        pixels = frames.permute(0, 3, 1, 2) / 255
        # The bottom, the right side and the centre are hidden, and the decoder learns to paint them back.
        pixels[:, :, -24:] = 0
        pixels[..., -48:] = 0
        pixels[:, :, 92:132, 179:219] = 0
        pooled = self.encoder(pixels).mean((2, 3))
        return torch.stack([self.mean(pooled), (self.log_variance(pooled) / 2).exp()], -1)

    def loss(self, frames: Tensor) -> Tensor:
        mean, deviation = self(frames).unbind(-1)
        latent = mean + deviation * torch.randn_like(mean) if self.training else mean
        painted = self.decoder(self.seed(latent))[..., : FRAME_SIZE[0]].sigmoid()
        divergence = torch.mean(((mean**2 + deviation**2 - 1) / 2 - deviation.log()).sum(1))
        return functional.l1_loss(painted, frames.permute(0, 3, 1, 2) / 255) + _DIVERGENCE_WEIGHT * divergence
