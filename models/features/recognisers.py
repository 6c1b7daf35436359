"""The two models that match words to what is seen: SigLIP 2 for a frame, and X-CLIP for a few seconds of movement."""

import hashlib
from collections.abc import Callable, Sequence
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import safetensors
import safetensors.numpy
import torch
from tokenizers import Tokenizer

from commentary_studio.core.catalogue.downloads import weights_key
from commentary_studio.core.jobs.messages import Report
from commentary_studio.core.media.reader import Picture
from commentary_studio.models.features.base import Floats
from commentary_studio.models.runtime.cache import ArrayCache
from commentary_studio.models.runtime.conversion import Weights
from commentary_studio.models.runtime.exporting import Network
from commentary_studio.resources import FOLDER

SIDE = 224  # Both models take a frame squashed to a square of this many pixels.
CLIP_FRAMES = 8
SHIPPED_VECTORS = FOLDER / "activities" / "vectors"

_SIGLIP_TOKENS = 64  # It was trained on texts padded to this length, and reads their sense off the last token.
_XCLIP_TOKENS = 24
_IMAGENET_MEAN = (0.485, 0.456, 0.406)
_IMAGENET_DEVIATION = (0.229, 0.224, 0.225)


class Phrases:
    """A text tower's vectors. Those of the shipped playbooks come with the studio, since they take minutes to make."""

    def __init__(self, folder: Path, network: Network, inputs: Callable[[str], Sequence[np.ndarray]]) -> None:
        self.shipped_file = SHIPPED_VECTORS / f"{weights_key(folder)}.safetensors"
        self._network = network
        self._inputs = inputs
        self._cache = ArrayCache("phrases", network.cache_key)
        self.vector = lru_cache(maxsize=10_000)(self._vector)

    def vectors(self, texts: Sequence[str]) -> Floats:
        return np.stack([self.vector(text) for text in texts])

    def mean(self, texts: Sequence[str]) -> Floats:
        """One unit vector for several captions of the same thing."""
        total = self.vectors(texts).sum(0)
        return np.asarray(total / np.linalg.norm(total))

    def is_shipped(self, text: str) -> bool:
        return text_number(text) in self._shipped

    def packed(self, texts: Sequence[str]) -> bytes:
        """The content of `shipped_file`, with a byte for each dimension."""
        vectors = self.vectors(texts)
        scales = np.abs(vectors).max(1, keepdims=True) / 127
        numbers = np.array([text_number(text) for text in texts])
        return safetensors.numpy.save(
            {"texts": numbers, "scales": scales, "bytes": np.rint(vectors / scales).astype("i1")}
        )

    @cached_property
    def _shipped(self) -> dict[int, Floats]:
        # There is none if another commit of the model is on disk.
        return shipped_vectors(self.shipped_file) if self.shipped_file.is_file() else {}

    def _vector(self, text: str) -> Floats:
        if self.is_shipped(text):
            return self._shipped[text_number(text)]
        return self._cache.get(text.encode(errors="replace"), lambda: self._network.run([self._inputs(text)])[0])


class ImageTextModel:
    def __init__(self, folder: Path, device: torch.device) -> None:
        self._folder = folder
        self._weights = Weights(folder)
        self._scale = float(np.exp(self._weights["logit_scale"][0]))
        self._bias = float(self._weights["logit_bias"][0])
        self._eyes = Network(folder, device, "SiglipVisionModel", _siglip_frame, [np.zeros((SIDE, SIDE, 3), "u1")])
        self._tower = Network(folder, device, "SiglipTextModel", _siglip_text, [np.zeros((_SIGLIP_TOKENS, 768), "f4")])
        self._cache = ArrayCache("frame-vectors", self._eyes.cache_key)
        self.phrases = Phrases(folder, self._tower, self._text_inputs)

    def prepare(self, report: Report) -> None:
        self._eyes.prepare(report)

    def prepare_for_text(self, report: Report) -> None:
        """Otherwise this is done at the first phrase that is in no shipped playbook."""
        self._tower.prepare(report)
        self._text_inputs("")

    def embed(self, pictures: Sequence[Picture]) -> Floats:
        """Unit vectors."""
        found = [self._cache.find(picture.tobytes()) for picture in pictures]
        new = [index for index, vector in enumerate(found) if vector is None]
        for index, vector in zip(new, self._eyes.run([[pictures[index]] for index in new]), strict=True):
            found[index] = self._cache.keep(pictures[index].tobytes(), vector)
        return np.array(found)

    def logits(self, frames: Floats, texts: Floats) -> Floats:
        """The log-odds that each text is the caption of each frame: (frames, texts). Both are vectors."""
        return frames @ texts.T * np.float32(self._scale) + np.float32(self._bias)

    @cached_property
    def _tokenizer(self) -> Tokenizer:
        return _tokenizer(self._folder, _SIGLIP_TOKENS)

    def _text_inputs(self, text: str) -> list[np.ndarray]:
        # The table of tokens is half the model, so only the rows that are needed are read.
        tokens = self._tokenizer.encode(text.lower()).ids
        return [self._weights.rows("text_model.embeddings.token_embedding.weight", tokens)]


class VideoTextModel:
    def __init__(self, folder: Path, device: torch.device) -> None:
        self._folder = folder
        example = np.zeros((CLIP_FRAMES, SIDE, SIDE, 3), "u1"), np.ones((2, 512), "f4")
        self._eyes = Network(folder, device, "XCLIPModel", _xclip_clip, example)
        self._cache = ArrayCache("clip-scores", self._eyes.cache_key)
        tower = Network(folder, device, "XCLIPModel", _xclip_text, [np.ones(_XCLIP_TOKENS, "i8")])
        self.phrases = Phrases(folder, tower, lambda text: [np.array(self._tokenizer.encode(text).ids, "i8")])

    def prepare(self, report: Report) -> None:
        self._eyes.prepare(report)

    def logits(self, clip: Sequence[Picture], labels: Sequence[str]) -> Floats:
        """For a softmax over the labels. The model adjusts each label's vector to the clip, so it takes both."""
        inputs = np.stack(clip), self.phrases.vectors(labels)
        return self._cache.get(b"".join(own.tobytes() for own in inputs), lambda: self._eyes.run([inputs])[0])

    @cached_property
    def _tokenizer(self) -> Tokenizer:
        return _tokenizer(self._folder, _XCLIP_TOKENS)


class Recognisers(NamedTuple):
    image: ImageTextModel
    video: VideoTextModel


def shipped_vectors(path: Path) -> dict[int, Floats]:
    """By the numbers of their texts."""
    stored = safetensors.numpy.load_file(path)
    return dict(zip(stored["texts"].tolist(), stored["bytes"] * stored["scales"], strict=True))


def text_number(text: str) -> int:
    return int.from_bytes(hashlib.sha256(text.encode(errors="replace")).digest()[:7])


def _tokenizer(folder: Path, length: int) -> Tokenizer:
    tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
    tokenizer.enable_truncation(length)
    tokenizer.enable_padding(length=length)
    return tokenizer


def _unit(vectors: torch.Tensor) -> torch.Tensor:
    return torch.nn.functional.normalize(vectors.float(), dim=-1)


def _siglip_frame(network: Any, pictures: torch.Tensor) -> torch.Tensor:
    pixels = pictures.permute(0, 3, 1, 2).to(network.dtype) / 127.5 - 1
    return _unit(network(pixel_values=pixels).pooler_output)


def _siglip_text(network: Any, embedded: torch.Tensor) -> torch.Tensor:
    tower = getattr(network, "text_model", network)
    states = tower.encoder(inputs_embeds=embedded + tower.embeddings.position_embedding.weight).last_hidden_state
    return _unit(tower.head(tower.final_layer_norm(states[:, -1])))


def _xclip_text(network: Any, tokens: torch.Tensor) -> torch.Tensor:
    vectors: torch.Tensor = network.text_projection(network.text_model(input_ids=tokens).pooler_output)
    return vectors


def _xclip_clip(network: Any, clips: torch.Tensor, labels: torch.Tensor) -> torch.Tensor:
    pixels = (clips.flatten(0, 1) / 255 - labels.new_tensor(_IMAGENET_MEAN)) / labels.new_tensor(_IMAGENET_DEVIATION)
    seen = network.vision_model(pixel_values=pixels.permute(0, 3, 1, 2).to(network.dtype))
    video = network.mit(network.visual_projection(seen[1]).unflatten(0, (-1, CLIP_FRAMES)))[1]
    patches = network.prompts_visual_layernorm(seen[0][:, 1:]) @ network.prompts_visual_projection
    adjusted = labels + network.prompts_generator(labels, patches.unflatten(0, (-1, CLIP_FRAMES)).mean(1))
    scale: torch.Tensor = network.logit_scale.exp()
    return (_unit(adjusted) * _unit(video)[:, None]).sum(-1) * scale
