"""A captioning model of transformers, such as BLIP. It has no chat template, so it cannot be asked anything."""

import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import torch

from commentary_studio.core.generation.settings import Precision
from commentary_studio.core.jobs.messages import Report
from commentary_studio.core.media.reader import Picture
from commentary_studio.models.backends.base import Claim, Question, Sampling, Verdict
from commentary_studio.models.backends.pretrained import Draft, Pretrained, as_image, chance_for
from commentary_studio.models.language.grammar import capitalised, sentence
from commentary_studio.models.language.sentences import first_sentence
from commentary_studio.models.language.words import content_lemmas
from commentary_studio.models.runtime.devices import Batches

_MOST_TOKENS = 40
_CAPTIONS = 3
_NAMED = 4.0  # Its agreement with a claim whose words its captions use.
_UNNAMED = -2.0  # Its agreement with any other claim.
# BERT's tokenizer, which many captioners have, reads "3.5" back as "3 . 5" and "t-shirt" as "t - shirt".
_SPACED_MARK = re.compile(r"(?<=\d) ?([.:]) (?=\d)|(?<=\d) ?(,) (?=\d{3}\b)|(?<=\w) ([-/']) (?=\w)| ([.,!?%])")


class Captioner:
    def __init__(self, folder: Path, device: torch.device, processor: Any) -> None:
        self._processor = processor
        self._model = Pretrained(folder, device, processor.tokenizer)
        self._batches = Batches(_CAPTIONS)

    def prepare(self, precision: Precision, report: Report) -> str:
        return self._model.prepare(precision)

    def describe(
        self, picture: Picture, questions: Sequence[Question], sampling: Sampling, on_step: Callable[[], None]
    ) -> list[list[str]]:
        captions = self._captions(picture, sampling, on_step)
        return [list(captions) for _ in questions]

    def judge(self, picture: Picture, claims: Sequence[Claim], on_step: Callable[[], None]) -> list[Verdict]:
        named = content_lemmas(" ".join(self._captions(picture, Sampling(_CAPTIONS), on_step)))
        claimed = (content_lemmas(claim.keyword or claim.statement) for claim in claims)
        return [Verdict(_NAMED if lemmas <= named else _UNNAMED) for lemmas in claimed]

    def _captions(self, picture: Picture, sampling: Sampling, on_step: Callable[[], None]) -> list[str]:
        def write(ranks: Sequence[int]) -> list[str]:
            drafts = [Draft("", _MOST_TOKENS, chance_for(sampling.seed, rank, "", [picture])) for rank in ranks]
            inputs = self._processor(images=[as_image(picture)] * len(drafts), return_tensors="pt")
            self._model.write(inputs, drafts, on_step)
            return [_caption_of(draft) for draft in drafts]

        return self._batches.map(write, range(sampling.drafts))


def _caption_of(draft: Draft) -> str:
    """Captioners leave out the full stop, and a caption without one would be taken as cut short."""
    text = first_sentence(_SPACED_MARK.sub(lambda found: found[0].strip(), draft.text))
    return sentence(text) if text and draft.has_ended else capitalised(text)
