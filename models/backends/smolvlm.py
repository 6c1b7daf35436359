"""SmolVLM2 as the utterance model.

The vision tower and the decoder are driven apart, with a frame's tokens as the only thing between them. So either
can be quantised or given a LoRA by itself, tokens can be cached, and torchvision is not needed.
"""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import torch
from transformers import AutoConfig, AutoTokenizer

from commentary_studio.core.commentary import Notes
from commentary_studio.core.errors import StudioError
from commentary_studio.core.jobs import Precision, Report
from commentary_studio.core.media.reader import Picture
from commentary_studio.models.backends.base import Proposal, Request
from commentary_studio.models.backends.decoding import Attempt, Prompt, Search
from commentary_studio.models.backends.engines import Engine, Int8Engine, TorchEngine
from commentary_studio.models.backends.int8.conversion import Change
from commentary_studio.models.backends.ranking import rank
from commentary_studio.models.backends.vocabulary import Rules, Vocabulary
from commentary_studio.models.language.sentences import Draft, draft_of
from commentary_studio.models.runtime.cache import ArrayCache
from commentary_studio.models.runtime.devices import precision_for, precision_name
from commentary_studio.models.runtime.embedding import SentenceEmbedder
from commentary_studio.models.runtime.loading import load_part
from commentary_studio.models.runtime.stopwatch import timed

# Asked to be a commentator, it invents names and small talk. So it is asked to describe, and the style comes after.
_QUESTION = "Describe what is happening in one short sentence."
FAMILY = ("smolvlm", "idefics3")
_LONGEST_TOPIC = 300
_SEEING_SHARE = 0.6  # Of a batch's time; the rest is decoding.


class SmolVlm:
    takes_context = False

    def __init__(self, folder: Path, device: torch.device, embedder: SentenceEmbedder) -> None:
        config = self._config = load_part(AutoConfig, folder)
        if config.model_type not in FAMILY:
            raise StudioError(f"{folder}: is a {config.model_type} model, and not one of the SmolVLM family")
        self._folder, self._device, self.embedder = folder, device, embedder
        self.tokenizer = load_part(AutoTokenizer, folder)
        self.vocabulary = Vocabulary(self.tokenizer, config.text_config.vocab_size, device)
        self.picture_size = (config.vision_config.image_size,) * 2  # Any smaller, and it invents whole scenes.
        self._engine: Engine | None = None

    @property
    def engine(self) -> Engine:
        assert self._engine, "prepare() comes first"
        return self._engine

    def prepare(self, precision: Precision, report: Report, change: Change | None = None) -> str:
        is_narrow = self._device.type == "cpu" and precision == "auto" and Int8Engine.suits(self._config)
        dtype = precision_for(self._device, precision)
        if self._engine is None or self._engine.number_format != ("int8" if is_narrow else precision_name(dtype)):
            self._engine = None  # Frees its memory first.
            self._engine = (
                Int8Engine(self._folder, self._config, report, change)
                if is_narrow
                else TorchEngine(self._folder, self._device, dtype, change)
            )
        return self._engine.number_format

    def propose(self, requests: Sequence[Request], on_step: Callable[[float], None]) -> list[Proposal]:
        questions = [question_for(request.notes) for request in requests]
        rules = [self.vocabulary.rules(request.notes) for request in requests]
        written = self.write(
            Search(self.engine.new_text(), self.engine.embed, self.vocabulary), requests, questions, rules, on_step
        )
        with timed("choosing"):
            drafts = [[self._draft(attempt) for attempt in attempts] for attempts in written]
            return [
                Proposal(rank(own, self.embedder), question) for own, question in zip(drafts, questions, strict=True)
            ]

    def write(
        self,
        search: Search,
        requests: Sequence[Request],
        questions: list[str],
        rules: list[Rules],
        on_step: Callable[[float], None],
    ) -> list[list[Attempt]]:
        pictures = [picture for request in requests for picture in request.pictures]
        frames, at_once = list[torch.Tensor](), self.engine.pictures_at_once
        for start in range(0, len(pictures), at_once):
            on_step(_SEEING_SHARE * start / len(pictures))
            with timed("seeing"):
                frames += self.see(pictures[start : start + at_once])
        for request, question, own in zip(requests, questions, rules, strict=True):
            on_step(_SEEING_SHARE)
            with timed("prompt"):
                search.add(Prompt(self.prompt([frames.pop(0) for _ in request.pictures], question), own, request.seed))
        count = max(request.drafts for request in requests)
        with timed("writing"):
            return search.write(count, lambda share: on_step(_SEEING_SHARE + (1 - _SEEING_SHARE) * share))

    def see(self, pictures: Sequence[Picture]) -> list[torch.Tensor]:
        """Each frame's tokens, (64, width)."""
        cache, keys = ArrayCache("image-tokens", self.engine.cache_key), [picture.tobytes() for picture in pictures]
        found = {key: tokens for key in keys if (tokens := cache.find(key)) is not None}
        missing = {key: picture for key, picture in zip(keys, pictures, strict=True) if key not in found}
        for key, tokens in zip(missing, self.engine.encode(list(missing.values())), strict=True):
            found[key] = cache.keep(key, tokens.astype(np.float16))
        return [torch.from_numpy(found[key]).to(self._device) for key in keys]

    def prompt(self, frames: list[torch.Tensor], question: str) -> torch.Tensor:
        parts = [self._embed("<|im_start|>User:")]
        for frame in frames:
            parts += [
                self._embed("<fake_token_around_image><global-img>"),
                frame.to(parts[0].dtype),
                self._embed("<fake_token_around_image>"),
            ]
        return torch.cat([*parts, self._embed(question, literal=True), self._embed("<end_of_utterance>\nAssistant:")])

    def _embed(self, text: str, *, literal: bool = False) -> torch.Tensor:
        tokens = self.tokenizer.encode(text, add_special_tokens=False, split_special_tokens=literal)
        return self.engine.embed(torch.tensor(tokens))

    def _draft(self, attempt: Attempt) -> Draft:
        return draft_of(self.tokenizer.batch_decode([[token] for token in attempt.tokens]), attempt.pause_odds)


def question_for(notes: Notes) -> str:
    topic = " ".join(notes.topic.split())[:_LONGEST_TOPIC].rstrip(".")
    return f"The topic is: {topic}. {_QUESTION}" if topic else _QUESTION
