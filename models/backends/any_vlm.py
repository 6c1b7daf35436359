"""Any image-text-to-text model of transformers, through its own processor and chat template."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import torch
from PIL import Image
from transformers import AutoConfig

from commentary_studio.core.base.errors import StudioError
from commentary_studio.core.generation.settings import Precision
from commentary_studio.core.jobs.messages import Report
from commentary_studio.core.media.reader import Picture
from commentary_studio.models.backends.base import DESCRIBE, Backend, Claim, Question, Sampling, Verdict, truth_question
from commentary_studio.models.backends.decoding import LEAST_ODDS, TEMPERATURE
from commentary_studio.models.backends.smolvlm import FAMILY, SmolVlm
from commentary_studio.models.language.words import content_lemmas
from commentary_studio.models.runtime.devices import precision_for, precision_name
from commentary_studio.models.runtime.loading import load_network, load_part

_MOST_TOKENS = 40
_LARGEST_PICTURE = 768, 768
_CAPTIONS = 3
_NAMED = 4.0  # A captioner's agreement with a claim whose words its captions use.
_UNNAMED = -2.0  # Its agreement with any other claim.


def load(folder: Path, device: torch.device) -> Backend:
    kind = SmolVlm if load_part(AutoConfig, folder).model_type in FAMILY else AnyVlm
    return kind(folder, device)


class AnyVlm:
    def __init__(self, folder: Path, device: torch.device) -> None:
        from transformers import MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING, AutoProcessor

        config = load_part(AutoConfig, folder)
        if type(config) not in MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING:
            raise StudioError(f"{folder}: is a {config.model_type} model; commentary needs an image-text-to-text one")
        self._folder = folder
        self._device = device
        self._processor = load_part(AutoProcessor, folder)
        self._takes_questions = bool(getattr(self._processor, "chat_template", None))
        self._network: Any = None

    def prepare(self, precision: Precision, report: Report) -> str:
        from transformers import AutoModelForImageTextToText

        dtype = precision_for(self._device, precision)
        if self._network is None or self._network.dtype != dtype:
            self._network = None  # Frees its memory first.
            self._network = load_network(AutoModelForImageTextToText, self._folder, self._device, dtype)
        return precision_name(dtype)

    def describe(
        self, picture: Picture, questions: Sequence[Question], sampling: Sampling, on_step: Callable[[], None]
    ) -> list[list[str]]:
        return [self._answers(picture, question, sampling, on_step) for question in questions]

    @torch.inference_mode()
    def judge(self, picture: Picture, claims: Sequence[Claim], on_step: Callable[[], None]) -> list[Verdict]:
        if not self._takes_questions:
            return self._judge_by_captions(picture, claims, on_step)
        agreements = {}
        for statement in dict.fromkeys(claim.statement for claim in claims):
            on_step()
            agreements[statement] = self._agreement(picture, statement)
        return [Verdict(agreements[claim.statement]) for claim in claims]

    def _judge_by_captions(
        self, picture: Picture, claims: Sequence[Claim], on_step: Callable[[], None]
    ) -> list[Verdict]:
        captions = self._answers(picture, Question(DESCRIBE), Sampling(_CAPTIONS), on_step)
        named = content_lemmas(" ".join(captions))
        claimed = (content_lemmas(claim.keyword or claim.statement) for claim in claims)
        return [Verdict(_NAMED if lemmas <= named else _UNNAMED) for lemmas in claimed]

    def _agreement(self, picture: Picture, statement: str) -> float:
        """The log-odds of yes over no."""
        inputs = self._inputs(picture, Question(truth_question(statement)))
        output = self._network.generate(
            **inputs, do_sample=False, max_new_tokens=1, output_logits=True, return_dict_in_generate=True
        )
        logits = output.logits[0][0].float()
        return float(logits[self._spellings("yes")].logsumexp(0) - logits[self._spellings("no")].logsumexp(0))

    @torch.inference_mode()
    def _answers(
        self, picture: Picture, question: Question, sampling: Sampling, on_step: Callable[[], None]
    ) -> list[str]:
        processor = self._processor
        network = self._network
        inputs = self._inputs(picture, question)
        is_echoed = "input_ids" in inputs and not network.config.is_encoder_decoder
        prompt_length = inputs["input_ids"].shape[1] if is_echoed else 0

        def has_ended(tokens: torch.Tensor, scores: Any, **_: Any) -> torch.Tensor:
            on_step()
            return torch.tensor(["." in text for text in processor.batch_decode(tokens[:, -1:])], device=tokens.device)

        torch.manual_seed(sampling.seed)
        written = network.generate(
            **inputs,
            do_sample=True,
            temperature=TEMPERATURE,
            min_p=LEAST_ODDS,
            num_return_sequences=sampling.drafts,
            max_new_tokens=_MOST_TOKENS,
            stopping_criteria=[has_ended],
        )
        opening = question.opening if self._takes_questions else ""
        answers = processor.batch_decode(written[:, prompt_length:], skip_special_tokens=True)
        texts = (" ".join(f"{opening} {answer}".split()) for answer in answers)
        return [text[:1].upper() + text[1:] for text in texts]

    def _inputs(self, picture: Picture, question: Question) -> Any:
        processor = self._processor
        image = Image.fromarray(picture)
        image.thumbnail(_LARGEST_PICTURE)
        if self._takes_questions:
            content = [{"type": "image"}, {"type": "text", "text": self._as_plain_text(question.text)}]
            prompt = processor.apply_chat_template([{"role": "user", "content": content}], add_generation_prompt=True)
            if question.opening:
                prompt += question.opening if prompt[-1].isspace() else f" {question.opening}"
            start = processor.tokenizer.bos_token
            has_start = bool(start) and prompt.startswith(start)
            inputs = processor(text=[prompt], images=[[image]], add_special_tokens=not has_start, return_tensors="pt")
        else:
            inputs = processor(images=[image], return_tensors="pt")
        return inputs.to(self._network.device, self._network.dtype)

    def _spellings(self, word: str) -> list[int]:
        forms = (word, word.title(), f" {word}", f" {word.title()}")
        return sorted({self._processor.tokenizer.encode(form, add_special_tokens=False)[-1] for form in forms})

    def _as_plain_text(self, text: str) -> str:
        """A topic that spells one of the tokenizer's marks must not act as one."""
        for mark in self._processor.tokenizer.get_added_vocab():
            if mark.strip():
                text = text.replace(mark, " ")
        return text
