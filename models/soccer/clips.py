"""An action's clip as the paper's features: 30 frames at 2 fps of small pictures, optical flow and the VAE's latent."""

from collections.abc import Callable, Sequence
from functools import cache, cached_property, lru_cache
from pathlib import Path

import cv2
import numpy as np
import torch

from commentary_studio.core.base.errors import StudioError
from commentary_studio.core.base.files import fingerprint
from commentary_studio.core.domain.actions import Action
from commentary_studio.core.media.reader import Picture, VideoReader
from commentary_studio.core.runs.config import SoccerConfig
from commentary_studio.core.sports.halves import FEATURE_FILES, Half
from commentary_studio.models.features.series import read_array
from commentary_studio.models.runtime.cache import ArrayCache
from commentary_studio.models.runtime.weights import Tensors, load_tensors, load_weights
from commentary_studio.models.soccer.flow import Flow, flow_by, reduced
from commentary_studio.models.soccer.inpainting import FRAME_SIZE, InpaintingVae
from commentary_studio.models.soccer.network import Clips

Moment = tuple[Half, Action]
FramePair = tuple[Picture, Picture]  # A frame and the one 0.1 s later, between which flow is measured.

FRAMES = 30
_STEP_MS = 500
_FLOW_GAP_MS = 100
_SMALL_SIZE = 64, 32
PCA_FILE = "flow.safetensors"
VAE_FILE = "vae.safetensors"
FITTED_FILES = {"flow": PCA_FILE, "vae": VAE_FILE}  # By the feature that needs each.


class ClipFeatures:
    """`folder` is the run's, which holds the PCA basis and the VAE that were fitted on its training data."""

    def __init__(self, config: SoccerConfig, folder: Path, device: torch.device) -> None:
        self._config = config
        self._folder = folder
        self._device = device
        self._fingerprint = cache(fingerprint)
        self._array = lru_cache(maxsize=8)(read_array)

    def of(self, moments: Sequence[Moment]) -> Clips:
        clips = [self._clip(*moment) for moment in moments]
        return {
            name: torch.from_numpy(np.stack([clip[name] for clip in clips])).to(self._device).float()
            for name in self._config.features
        }

    def frames(self, half: Half, action: Action, indices: Sequence[int] = range(FRAMES)) -> list[FramePair]:
        """Beyond the video's ends, its first and last frames stand in."""
        with VideoReader(self._video(half)) as reader:
            blank = np.zeros((*FRAME_SIZE[::-1], 3), np.uint8)
            last_ms = reader.info.duration_ms - 1

            def at(time_ms: int) -> Picture:
                picture = reader.picture_at(min(time_ms, last_ms), FRAME_SIZE)
                return blank if picture is None else picture

            times_ms = (self._start_ms(action) + index * _STEP_MS for index in indices)
            return [(at(time_ms), at(time_ms + _FLOW_GAP_MS)) for time_ms in times_ms]

    @cached_property
    def flow(self) -> Flow:
        return flow_by(self._config.flow, self._device)

    def _clip(self, half: Half, action: Action) -> dict[str, np.ndarray]:
        frames = cache(lambda: self.frames(half, action))  # They are decoded at most once, and only if needed.
        found: dict[str, np.ndarray] = {}
        for name in self._config.features:
            if name in FEATURE_FILES:
                found[name] = self._from_file(name, half, action)
            else:
                found[name] = self._from_video(name, half, action, frames)
        return found

    def _from_video(self, name: str, half: Half, action: Action, frames: Callable[[], list[FramePair]]) -> np.ndarray:
        source = f"{self._fingerprint(self._video(half))} {self._start_ms(action)} {self._config.flow}"
        version = self._fingerprint(self._folder / FITTED_FILES[name])[:12] if name in FITTED_FILES else "1"
        stored = ArrayCache("soccer-clips", f"{name}-{version}")
        return stored.get(source.encode(), lambda: self._compute(name, frames()))

    def _compute(self, name: str, pairs: list[FramePair]) -> np.ndarray:
        if name == "img":
            return np.stack([cv2.resize(first, _SMALL_SIZE, interpolation=cv2.INTER_AREA) for first, _ in pairs])
        if name == "flow":
            return reduced(np.stack([self.flow(*pair) for pair in pairs]), self._pca).astype(np.float16)
        return self._latent(np.stack([first for first, _ in pairs]))

    def _from_file(self, name: str, half: Half, action: Action) -> np.ndarray:
        """Each kind of file has its own rate, and is on the trimmed half's clock."""
        vectors = self._array(half.features_file(name))
        _, per_second = FEATURE_FILES[name]
        seconds = (self._start_ms(action) - half.offset_ms + np.arange(FRAMES) * _STEP_MS) / 1000
        return np.asarray(vectors[(seconds * per_second).astype(int).clip(0, len(vectors) - 1)])

    def _start_ms(self, action: Action) -> int:
        return action.time_ms - round(1000 * self._config.seconds_before)

    def _video(self, half: Half) -> Path:
        if not half.video or not Path(half.video).is_file():
            raise StudioError(
                f"{half.match.game or half.match.home}, half {half.match.half}: has no video, and this model needs one"
            )
        return Path(half.video)

    @torch.no_grad()
    def _latent(self, frames: np.ndarray) -> np.ndarray:
        return np.asarray(self._vae(torch.from_numpy(frames).to(self._device)).half().cpu())

    @cached_property
    def _vae(self) -> InpaintingVae:
        with torch.random.fork_rng([]):  # Building the network must not use up a training step's random numbers.
            network = InpaintingVae()
        load_weights(network, self._folder / VAE_FILE)
        return network.to(self._device).eval()

    @cached_property
    def _pca(self) -> Tensors:
        return {name: tensor.float() for name, tensor in load_tensors(self._folder / PCA_FILE)[0].items()}
