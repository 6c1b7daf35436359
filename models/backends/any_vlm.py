"""Any image-text-to-text model of transformers, through its own processor and chat template."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, TypeVar

import torch
from transformers import MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING, AutoConfig

from commentary_studio.core.base.errors import StudioError
from commentary_studio.core.generation.settings import Precision
from commentary_studio.core.jobs.messages import Report
from commentary_studio.core.media.reader import Picture
from commentary_studio.models.backends.base import Backend, Question, Sampling
from commentary_studio.models.backends.captioner import Captioner
from commentary_studio.models.backends.chat import ChatBackend, Prompt
from commentary_studio.models.backends.pretrained import Draft, Pretrained, chance_for
from commentary_studio.models.backends.processors import load_processor
from commentary_studio.models.backends.prompting import Prompter
from commentary_studio.models.language.grammar import capitalised
from commentary_studio.models.runtime.devices import Batches
from commentary_studio.models.runtime.loading import load_part

_Result = TypeVar("_Result")
_Row = tuple[Prompt, int]  # A prompt, and which of its drafts this is.

# How the types begin of models that were taught on several pictures at once. Others take them, and mix them up.
_READS_SEVERAL = ("qwen2_vl", "qwen2_5_vl", "qwen3", "gemma3", "gemma4", "internvl", "llava_onevision", "mistral3")
_MOST_PICTURES = 16
_GPU_BATCH = 16
_OTHER_BATCH = 4  # Only CUDA says when its memory runs out, and a job cannot be cancelled while a batch is read.


def load(folder: Path, device: torch.device) -> Backend:
    config = load_part(AutoConfig, folder)
    if type(config) not in MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING:
        raise StudioError(f"{folder}: is a {config.model_type} model; commentary needs an image-text-to-text one")
    processor = load_processor(folder, config)
    if not hasattr(processor, "tokenizer"):
        raise StudioError(f"{folder}: has no processor that takes both pictures and text")
    if not processor.chat_template:
        processor.chat_template = processor.tokenizer.chat_template  # Some models keep it only there.
    if not processor.chat_template:
        return Captioner(folder, device, processor)
    return AnyVlm(folder, device, processor, _MOST_PICTURES if config.model_type.startswith(_READS_SEVERAL) else 1)


class AnyVlm(ChatBackend):
    def __init__(self, folder: Path, device: torch.device, processor: Any, most_pictures: int) -> None:
        self.most_pictures = most_pictures
        self.batches = Batches(_GPU_BATCH if device.type == "cuda" else _OTHER_BATCH)
        self.model = Pretrained(folder, device, processor.tokenizer)
        self.prompter = Prompter(processor)
        self._folder = folder
        self._yes = _first_tokens(processor.tokenizer, "yes")
        self._no = _first_tokens(processor.tokenizer, "no")

    def prepare(self, precision: Precision, report: Report) -> str:
        return self.model.prepare(precision)

    def answer(self, prompts: Sequence[Prompt], sampling: Sampling, on_step: Callable[[], None]) -> list[list[str]]:
        def write(rows: Sequence[_Row]) -> list[str]:
            drafts = [_draft_for(prompt, rank + sampling.draws_all, sampling.seed) for prompt, rank in rows]
            self.model.write(self._inputs(rows, on_step), drafts, on_step)
            return [
                prompt.kept_of(draft.text, is_cut_off=not draft.has_ended)
                for (prompt, _), draft in zip(rows, drafts, strict=True)
            ]

        ranks = range(sampling.drafts)
        texts = self._in_batches(write, [(prompt, rank) for prompt in prompts for rank in ranks])
        return [[texts[prompt, rank] for rank in ranks] for prompt in prompts]

    def weigh(self, prompts: Sequence[Prompt], on_step: Callable[[], None]) -> list[float]:
        def log_odds(rows: Sequence[_Row]) -> list[float]:
            logits = self.model.next_logits(self._inputs(rows, on_step))
            return (logits[:, self._yes].logsumexp(1) - logits[:, self._no].logsumexp(1)).tolist()

        found = self._in_batches(log_odds, [(prompt, 0) for prompt in prompts])
        return [found[prompt, 0] for prompt in prompts]

    def describe_frames(
        self,
        pictures: Sequence[Picture],
        questions: Sequence[Question],
        sampling: Sampling,
        on_step: Callable[[], None],
    ) -> list[list[str]]:
        """A draft may become a line as it stands, and some models begin in lower case."""
        described = super().describe_frames(pictures, questions, sampling, on_step)
        return [[capitalised(text) for text in texts] for texts in described]

    def _inputs(self, rows: Sequence[_Row], on_step: Callable[[], None]) -> Any:
        on_step()
        try:
            return self.prompter.inputs([prompt for prompt, _ in rows])
        except Exception as error:  # A model's template or processor can fail with almost any error.
            cause = str(error).strip().partition("\n")[0][:200]
            raise StudioError(f"{self._folder}: its processor cannot prepare a prompt ({cause})") from error

    def _in_batches(self, work: Callable[[Sequence[_Row]], list[_Result]], rows: list[_Row]) -> dict[_Row, _Result]:
        """A batch's prompts have as many pictures each. That spares padding, and some processors take no mixture."""
        results: dict[_Row, _Result] = {}
        for count in sorted({len(prompt.pictures) for prompt, _ in rows}):
            alike = [(prompt, rank) for prompt, rank in rows if len(prompt.pictures) == count]
            results.update(zip(alike, self.batches.map(work, alike), strict=True))
        return results


def _draft_for(prompt: Prompt, rank: int, seed: int) -> Draft:
    chance = chance_for(seed, rank, prompt.text, prompt.pictures)
    return Draft(prompt.opening.strip(), prompt.most_tokens, chance, prompt.wants_whole_rows)


def _first_tokens(tokenizer: Any, word: str) -> list[int]:
    """Those with which an answer may begin the word. A space that is a token by itself begins any word."""
    forms = (word, word.title(), f" {word}", f" {word.title()}")
    spellings = (tokenizer.encode(form, add_special_tokens=False) for form in forms)
    return sorted({next(token for token in own if tokenizer.decode([token]).strip()) for own in spellings})
