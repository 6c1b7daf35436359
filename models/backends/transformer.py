"""The open-domain paper's utterance model (section 4.2): an encoder of earlier lines and video, and a decoder."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional
from transformers import AutoConfig, AutoModel, AutoModelForSeq2SeqLM, AutoTokenizer, GenerationConfig
from transformers.modeling_outputs import BaseModelOutput

from commentary_studio.core.domain.commentary import Span
from commentary_studio.core.generation.settings import Precision
from commentary_studio.core.jobs.messages import Report
from commentary_studio.core.runs.config import UtteranceConfig
from commentary_studio.core.runs.run import Run
from commentary_studio.models.backends.writer import Proposal, Request
from commentary_studio.models.features.base import Floats
from commentary_studio.models.features.series import Series, check_fits
from commentary_studio.models.runtime.loading import load_part
from commentary_studio.models.runtime.weights import load_weights

Input = tuple[Floats, Sequence[str]]  # Video features, (frames, dimension), and the lines before.

_MOST_CONTEXT_TOKENS = 120
_MOST_TOKENS = 48
_IGNORED = -100  # Cross-entropy skips this label.
# What each place in the encoder's input holds. Padding is 0.
_WORD = 1
_FRAME = 2


def _untrained(kind: Any, folder: Path) -> Any:
    return kind.from_config(load_part(AutoConfig, folder), trust_remote_code=False)


class MultimodalTransformer(nn.Module):
    """`decoder` is a sequence-to-sequence model with no encoder layers of its decoder_config."""

    picture_size = None

    def __init__(
        self, config: UtteranceConfig, facts: dict[str, Any], encoder: Any, decoder: Any, tokenizers: Sequence[Any]
    ) -> None:
        super().__init__()
        self.config = config
        self.facts = facts
        self.encoder = encoder
        self.decoder = decoder
        self._encoder_tokenizer, self._decoder_tokenizer = tokenizers
        self._encoder_tokenizer.truncation_side = "left"
        width = encoder.get_input_embeddings().embedding_dim
        decoder_width = decoder.config.hidden_size
        self.video_in = nn.Linear(facts["features"]["dimension"], width)
        self.video_places = nn.Parameter(torch.zeros(config.most_frames, width))
        self.bridge = nn.Linear(encoder.config.hidden_size, decoder_width)
        self.shortcut = nn.Linear(facts["features"]["dimension"], decoder_width, bias=False)
        nn.init.zeros_(self.shortcut.weight)
        if config.decoder and config.pretrained_decoder:
            # BERT's states as they are would wreck what a pretrained decoder knows of language.
            nn.init.zeros_(self.bridge.weight)
            nn.init.zeros_(self.bridge.bias)

    @classmethod
    def load(cls, folder: Path, device: torch.device) -> "MultimodalTransformer":
        card = Run(folder).card()
        assert isinstance(card.config, UtteranceConfig)
        encoder = _untrained(AutoModel, folder / "encoder")
        decoder = _untrained(AutoModelForSeq2SeqLM, folder / "decoder")
        tokenizers = [load_part(AutoTokenizer, folder / role) for role in ("encoder", "decoder")]
        model = cls(card.config, card.facts, encoder, decoder, tokenizers)
        load_weights(model, folder / "transformer.safetensors")
        return model.to(device).eval()

    def prepare(self, precision: Precision, report: Report) -> str:
        return "float32"

    def video_span(self, span: Span) -> Span:
        start_ms, end_ms = span
        last_ms = end_ms if self.config.video == "span" else start_ms
        return max(0, start_ms - round(1000 * self.config.seconds_before)), last_ms

    def input_for(self, series: Series, span: Span, previous: Sequence[str]) -> Input:
        check_fits(series, self.facts["features"], "The video")
        most_frames = 0 if self.config.video == "none" else self.config.most_frames
        frames = series.between(*self.video_span(span), most_frames)
        return frames, previous[max(0, len(previous) - self.config.previous_lines) :]

    def loss(self, inputs: Sequence[Input], lines: Sequence[str]) -> Tensor:
        ids = self._decoder_tokenizer(
            list(lines), padding=True, truncation=True, max_length=_MOST_TOKENS, return_tensors="pt"
        )
        labels = ids.input_ids.masked_fill(ids.attention_mask == 0, _IGNORED).to(self.video_places.device)
        given = self.decoder.prepare_decoder_input_ids_from_labels(labels)
        logits = self.decoder(**self._encode(inputs), decoder_input_ids=given, use_cache=False).logits
        losses = functional.cross_entropy(logits.float().flatten(0, 1), labels.flatten(), reduction="none")
        return torch.mean(losses.view_as(labels).sum(1) / (labels >= 0).sum(1))

    @torch.no_grad()
    def write(self, inputs: Sequence[Input]) -> list[list[str]]:
        """Each input's beams, best first."""
        beams = self.config.beams
        decoder_config = self.decoder.config
        tokens = {
            name: getattr(decoder_config, name) for name in ("pad_token_id", "eos_token_id", "decoder_start_token_id")
        }
        self.decoder.generation_config = GenerationConfig(**tokens)  # Not the summarising habits that BART comes with.
        written = self.decoder.generate(
            **self._encode(inputs),
            num_beams=beams,
            num_return_sequences=beams,
            max_new_tokens=_MOST_TOKENS,
            no_repeat_ngram_size=3,
        )
        texts = [text.strip() for text in self._decoder_tokenizer.batch_decode(written, skip_special_tokens=True)]
        return [list(filter(None, texts[start : start + beams])) for start in range(0, len(texts), beams)]

    def propose(self, request: Request, on_step: Callable[[], None]) -> Proposal:
        assert request.series
        frames, previous = self.input_for(request.series, request.span, request.previous)
        [lines] = self.write([(frames, previous)])
        return Proposal(lines, " / ".join(previous))

    def _encode(self, inputs: Sequence[Input]) -> dict[str, Any]:
        device = self.video_places.device
        rows = []
        kinds = []
        shortcut_rows = []
        for frames, previous in inputs:
            ids = self._encoder_tokenizer(
                " ".join(previous), truncation=True, max_length=_MOST_CONTEXT_TOKENS
            ).input_ids
            words = self.encoder.get_input_embeddings()(torch.tensor(ids, device=device))
            unit = functional.normalize(torch.from_numpy(frames).to(device), dim=1)
            rows.append(torch.cat([words, self.video_in(unit) + self.video_places[: len(frames)]]))
            shortcut_rows.append(functional.pad(unit, (0, 0, len(words), 0)))
            kinds.append(torch.tensor([_WORD] * len(words) + [_FRAME] * len(frames), device=device))
        padded = nn.utils.rnn.pad_sequence(kinds, batch_first=True)
        segments = {}
        if getattr(self.encoder.config, "type_vocab_size", 0) > 1:
            segments["token_type_ids"] = (padded == _FRAME).long()
        embedded = nn.utils.rnn.pad_sequence(rows, batch_first=True)
        mask = (padded > 0).long()
        states = self.encoder(inputs_embeds=embedded, attention_mask=mask, **segments).last_hidden_state
        states = self.bridge(states)
        if self.config.shortcut:
            states = states + self.shortcut(nn.utils.rnn.pad_sequence(shortcut_rows, batch_first=True))
        return {"encoder_outputs": BaseModelOutput(last_hidden_state=states), "attention_mask": mask}
