"""Any image-text-to-text model of transformers, through its own processor and chat template."""

import re
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import torch
from PIL import Image
from transformers import AutoConfig

from commentary_studio.core.errors import StudioError
from commentary_studio.core.jobs import Precision, Report
from commentary_studio.models.backends.base import Proposal, Request, UtteranceModel
from commentary_studio.models.backends.decoding import LEAST_ODDS, TEMPERATURE
from commentary_studio.models.backends.ranking import rank, rank_whole
from commentary_studio.models.backends.smolvlm import FAMILY, SmolVlm, question_for
from commentary_studio.models.language.sentences import draft_of
from commentary_studio.models.runtime.devices import precision_for, precision_name
from commentary_studio.models.runtime.embedding import SentenceEmbedder
from commentary_studio.models.runtime.loading import load_network, load_part

_MOST_TOKENS = 40
_PREAMBLE = re.compile(
    r"^(in (the|this) (image|picture|video|scene)s?,|(the|this) (image|picture|video|scene)s? (shows?|depicts?)) ",
    re.IGNORECASE,
)


def load(folder: Path, device: torch.device, embedder: SentenceEmbedder) -> UtteranceModel:
    kind = SmolVlm if load_part(AutoConfig, folder).model_type in FAMILY else AnyVlm
    return kind(folder, device, embedder)


class AnyVlm:
    takes_context = False
    picture_size = (768, 768)

    def __init__(self, folder: Path, device: torch.device, embedder: SentenceEmbedder) -> None:
        from transformers import MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING, AutoProcessor

        if type(config := load_part(AutoConfig, folder)) not in MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING:
            raise StudioError(f"{folder}: is a {config.model_type} model; commentary needs an image-text-to-text one")
        self._folder, self._device, self._embedder = folder, device, embedder
        self._processor = load_part(AutoProcessor, folder)
        self._network: Any = None

    def prepare(self, precision: Precision, report: Report) -> str:
        from transformers import AutoModelForImageTextToText

        dtype = precision_for(self._device, precision)
        if self._network is None or self._network.dtype != dtype:
            self._network = None
            self._network = load_network(AutoModelForImageTextToText, self._folder, self._device, dtype)
        return precision_name(dtype)

    def propose(self, requests: Sequence[Request], on_step: Callable[[float], None]) -> list[Proposal]:
        proposals = []
        for done, request in enumerate(requests):
            question = question_for(request.notes)
            texts = self._drafts(request, question, partial(on_step, done / len(requests)))
            pieces = (re.findall(r"\s*[\w'-]+|[,.]", f" {text}") for text in texts)
            drafts = [draft_of(own, [float(piece in ".,") for piece in own]) for own in pieces if own]
            candidates = rank(drafts, self._embedder)
            # Another model may write what our grammar cannot take apart, or another language.
            proposals.append(Proposal(candidates, question, [] if candidates else rank_whole(texts, self._embedder)))
        return proposals

    @torch.inference_mode()
    def _drafts(self, request: Request, question: str, on_token: Callable[[], None]) -> list[str]:
        processor, network = self._processor, self._network
        images = [
            Image.fromarray(picture).resize(_upright(self.picture_size, request.aspect)) for picture in request.pictures
        ]
        if getattr(processor, "chat_template", None):
            content = [*({"type": "image"} for _ in images), {"type": "text", "text": self._as_plain_text(question)}]
            prompt = processor.apply_chat_template([{"role": "user", "content": content}], add_generation_prompt=True)
            has_start = bool(start := processor.tokenizer.bos_token) and prompt.startswith(start)
            inputs = processor(text=[prompt], images=[images], add_special_tokens=not has_start, return_tensors="pt")
        else:  # A captioner, which takes one picture and no question.
            inputs = processor(images=images[-1:], return_tensors="pt")
        is_echoed = "input_ids" in inputs and not network.config.is_encoder_decoder
        given = inputs["input_ids"].shape[1] if is_echoed else 0

        def has_ended(tokens: torch.Tensor, scores: Any, **_: Any) -> torch.Tensor:
            on_token()
            return torch.tensor(["." in text for text in processor.batch_decode(tokens[:, -1:])], device=tokens.device)

        torch.manual_seed(request.seed)
        written = network.generate(
            **inputs.to(network.device, network.dtype),
            do_sample=True,
            temperature=TEMPERATURE,
            min_p=LEAST_ODDS,
            num_return_sequences=request.drafts,
            max_new_tokens=_MOST_TOKENS,
            stopping_criteria=[has_ended],
        )
        texts = (
            " ".join(text.split()) for text in processor.batch_decode(written[:, given:], skip_special_tokens=True)
        )
        return [text[0].upper() + text[1:] for raw in texts if (text := _PREAMBLE.sub("", raw))]

    def _as_plain_text(self, text: str) -> str:
        """A topic that spells one of the tokenizer's marks must not act as one."""
        for mark in self._processor.tokenizer.get_added_vocab():
            text = text.replace(mark, " ") if mark.strip() else text
        return text


def _upright(size: tuple[int, int], aspect: float) -> tuple[int, int]:
    return max(1, round(size[0] * min(1, aspect))), max(1, round(size[1] / max(1, aspect)))
