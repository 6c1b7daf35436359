"""What a chat model and a captioner of transformers share: loading the network, and writing a batch of drafts."""

import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import torch
from PIL import Image

from commentary_studio.core.base.errors import StudioError
from commentary_studio.core.generation.settings import Precision
from commentary_studio.core.media.reader import Picture
from commentary_studio.models.backends.decoding import LEAST_ODDS, TEMPERATURE
from commentary_studio.models.runtime.devices import precision_for, precision_name
from commentary_studio.models.runtime.loading import load_network

THINKING_MARKS = "<think>", "</think>"
_LARGEST_SIDE = 768  # Qwen reads a token for each square of 32 pixels, so this is at most 576.
_CANDIDATES = 16  # A token is drawn from among this many of the likeliest.
# A model's own settings would make a draft depend on its batch's padding, or on PyTorch's global seed.
_PLAIN_SEARCH = {"do_sample": False, "num_beams": 1, "repetition_penalty": 1.0, "no_repeat_ngram_size": 0}


@dataclass
class Draft:
    opening: str
    most_tokens: int
    chance: np.random.Generator | None  # None for the likeliest draft.
    has_rows: bool = False  # A line break does not end it.
    tokens: list[int] = field(default_factory=list)
    text: str = ""  # Its opening included.
    has_ended: bool = False  # The model ended it, and it was not cut short.

    @property
    def is_over(self) -> bool:
        return self.has_ended or len(self.tokens) >= self.most_tokens


def chance_for(seed: int, draft: int, text: str, pictures: Sequence[Picture]) -> np.random.Generator | None:
    """A draft has draws of its own, so it is the same in any batch, and independent of other frames' drafts."""
    if draft == 0:
        return None
    contents = [text.encode(errors="replace"), *(picture.tobytes() for picture in pictures)]
    return np.random.default_rng([seed, draft, *map(zlib.crc32, contents)])


def as_image(picture: Picture, largest_side: int = _LARGEST_SIDE) -> Image.Image:
    image = Image.fromarray(picture)
    image.thumbnail((largest_side, largest_side))
    return image


class Pretrained:
    def __init__(self, folder: Path, device: torch.device, tokenizer: Any) -> None:
        self._folder = folder
        self._device = device
        self._tokenizer = tokenizer
        added = tokenizer.added_tokens_decoder
        self._marks = {token for token, own in added.items() if own.special}
        self._thinking = [token for token, own in added.items() if own.content in THINKING_MARKS]
        self.network: Any = None

    def prepare(self, precision: Precision) -> str:
        from transformers import AutoModelForImageTextToText

        device = self._device
        dtype = precision_for(device, precision)
        if self.network is None or self.network.dtype != dtype:
            self.network = None  # Frees its memory first.
            # The weights go straight to the device, since the main memory may be smaller than they are.
            self.network = load_network(AutoModelForImageTextToText, self._folder, device, dtype, device_map=device)
        return precision_name(dtype)

    def next_logits(self, inputs: Any) -> torch.Tensor:
        """(prompts, vocabulary). It is `generate` that knows each architecture's positions after padding."""
        output = self._generate(inputs, max_new_tokens=1, output_logits=True, return_dict_in_generate=True)
        return self._checked(output.logits[0].float())

    def write(self, inputs: Any, drafts: Sequence[Draft], on_step: Callable[[], None]) -> None:
        """Fills in one draft for each row of `inputs`, up to its end mark or the end of its first line."""

        def choose(tokens: torch.Tensor, logits: torch.Tensor) -> torch.Tensor:
            on_step()
            self._checked(logits)[:, self._thinking] = -torch.inf
            return torch.full_like(logits, -torch.inf).scatter(1, _draw(logits, drafts), 0)

        def are_over(tokens: torch.Tensor, logits: Any, **_: Any) -> torch.Tensor:
            for draft, token in zip(drafts, tokens[:, -1].tolist(), strict=True):
                if not draft.is_over:
                    self._extend(draft, token)
            return torch.tensor([draft.is_over for draft in drafts], device=tokens.device)

        longest = max(draft.most_tokens for draft in drafts)
        self._generate(inputs, max_new_tokens=longest, logits_processor=[choose], stopping_criteria=[are_over])

    @torch.inference_mode()
    def _generate(self, inputs: Any, **options: Any) -> Any:
        return self.network.generate(**inputs.to(self._device, self.network.dtype), **_PLAIN_SEARCH, **options)

    def _checked(self, logits: torch.Tensor) -> torch.Tensor:
        if not logits.amax(1).isfinite().all():
            name = precision_name(self.network.dtype)
            raise StudioError(f"{self._folder}: its numbers overflow in {name}. Try full precision, or another model.")
        return logits

    def _extend(self, draft: Draft, token: int) -> None:
        draft.tokens.append(token)
        # Tokenizers drop the space before a text's first word, so the new tokens are read after the opening's.
        opening = self._tokenizer.encode(draft.opening, add_special_tokens=False)
        written = self._read(opening + draft.tokens)[len(self._read(opening)) :]
        written = written if draft.opening else written.lstrip()
        line, line_break, _ = (written, "", "") if draft.has_rows else written.partition("\n")
        draft.text = f"{draft.opening}{line}".rstrip("\ufffd").strip()  # A character may take several tokens.
        # Qwen3.5's config does not list the mark that ends its turn, so any mark ends a draft that has begun.
        is_end = token == self._tokenizer.eos_token_id or (token in self._marks and bool(draft.text))
        draft.has_ended = is_end or bool(line_break)

    def _read(self, tokens: list[int]) -> str:
        return str(self._tokenizer.decode(tokens, skip_special_tokens=True, clean_up_tokenization_spaces=False))


def _draw(logits: torch.Tensor, drafts: Sequence[Draft]) -> torch.Tensor:
    """Each draft's next token, (drafts, 1). To add Gumbel noise and take the best is to sample."""
    best, tokens = (logits / TEMPERATURE).topk(min(_CANDIDATES, logits.shape[1]))
    best = best.masked_fill(best - best[:, :1] < np.log(LEAST_ODDS), -torch.inf)
    count = best.shape[1]
    noise = np.array([draft.chance.gumbel(size=count) if draft.chance else np.zeros(count) for draft in drafts])
    return tokens.gather(1, (best + torch.from_numpy(noise).float().to(best.device)).argmax(1, keepdim=True))
