"""SmolVLM2 with a LoRA on its decoder, which has taken on a commentator's wording. Nothing rewords what it writes."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import peft
import torch
from torch.nn import functional

from commentary_studio.core.base.errors import StudioError
from commentary_studio.core.base.files import fingerprint
from commentary_studio.core.catalogue.downloads import model_folder
from commentary_studio.core.domain.commentary import Notes
from commentary_studio.core.evaluation.sentence_encoder import SentenceEncoder
from commentary_studio.core.generation.settings import Precision
from commentary_studio.core.jobs.messages import Report
from commentary_studio.core.runs.config import AdapterConfig
from commentary_studio.core.runs.models import find_model
from commentary_studio.core.runs.run import Run
from commentary_studio.models.backends.base import DESCRIBE, with_topic
from commentary_studio.models.backends.decoding import Attempt, attempts_at, write
from commentary_studio.models.backends.engines import TorchEngine
from commentary_studio.models.backends.int8.llama import ROOT
from commentary_studio.models.backends.smolvlm import SmolVlm
from commentary_studio.models.backends.writer import Proposal, Request
from commentary_studio.models.runtime.conversion import Change
from commentary_studio.models.runtime.weights import load_tensors

LORA = "lora_"
_LAYERS = ("q_proj", "k_proj", "v_proj", "o_proj", "gate_proj", "up_proj", "down_proj")
_GAIN = 2  # LoRA's alpha over its rank.
_MOST_TOKENS = 40
_LONGEST_CONTEXT = 400  # Characters of the previous lines.


def _read_adapter(file: Path) -> Change:
    tensors, _ = load_tensors(file)
    factors = {}
    for name, down in tensors.items():
        layer, is_down, rest = name.partition(f".{LORA}A.")
        up = tensors.get(f"{layer}.{LORA}B.{rest}")
        if is_down and up is not None:
            factors[f"{ROOT}.{layer}.weight"] = up.float() * _GAIN, down.float()
    if not factors or 2 * len(factors) != len(tensors):
        raise StudioError(f"{file}: is damaged: it does not hold a whole adapter")
    return Change(f"-{fingerprint(file)[:12]}", factors)


class AdaptedVlm:
    def __init__(
        self, base: SmolVlm, encoder: SentenceEncoder, config: AdapterConfig, change: Change | None = None
    ) -> None:
        self.base = base
        self.config = config
        self.picture_size = base.picture_size
        self._encoder = encoder
        self._change = change
        [self._end_token] = base.tokenizer.encode("<end_of_utterance>")

    @classmethod
    def load(cls, folder: Path, device: torch.device, encoder: SentenceEncoder) -> "AdaptedVlm":
        config = Run(folder).card().config
        assert isinstance(config, AdapterConfig)
        change = _read_adapter(folder / "adapter.safetensors")
        base = SmolVlm(model_folder(find_model(config.base, "utterance"), lambda event: None), device)
        return cls(base, encoder, config, change)

    @property
    def network(self) -> Any:
        """The torch network, for training, which the 8-bit engine cannot do."""
        assert isinstance(self.base.engine, TorchEngine)
        return self.base.engine.network

    @property
    def decoder(self) -> Any:
        return self.network.model.text_model

    def prepare(self, precision: Precision, report: Report) -> str:
        return self.base.prepare(precision, report, self._change)

    def add_lora(self) -> peft.LoraModel:
        rank = self.config.rank
        tuner = peft.LoraModel(
            self.decoder, peft.LoraConfig(r=rank, lora_alpha=_GAIN * rank, target_modules=list(_LAYERS)), "default"
        )
        for name, parameter in self.decoder.named_parameters():
            if LORA in name:
                parameter.data = parameter.data.float()
        return tuner

    def question(self, notes: Notes, previous: Sequence[str]) -> str:
        said = " ".join(previous[max(0, len(previous) - self.config.previous_lines) :])[-_LONGEST_CONTEXT:]
        question = with_topic(DESCRIBE, notes.topic)
        return f"The previous line was: {said}\n{question}" if said else question

    def loss(self, batch: Sequence[tuple[list[torch.Tensor], str, str]]) -> torch.Tensor:
        """Each example is some frames' tokens, a question, and the line that answers it."""
        network = self.network
        rows = []
        answers = []
        for frames, question, line in batch:
            ids = self.base.vocabulary.spell(line)
            answers.append(torch.tensor([*ids[: _MOST_TOKENS - 1], self._end_token], device=network.device))
            text = torch.tensor([*self.base.asking(question), *answers[-1][:-1].tolist()], device=network.device)
            rows.append(torch.cat([self.base.showing(frames), network.get_input_embeddings()(text)]))
        # Padding comes last, where a causal model never sees it.
        states = self.decoder(inputs_embeds=torch.nn.utils.rnn.pad_sequence(rows, batch_first=True), use_cache=False)[0]
        said = torch.cat(
            [own[len(row) - len(answer) : len(row)] for own, row, answer in zip(states, rows, answers, strict=True)]
        )
        losses = functional.cross_entropy(network.lm_head(said).float(), torch.cat(answers), reduction="none")
        return torch.stack([part.mean() for part in losses.split(list(map(len, answers)))]).mean()

    def propose(self, request: Request, on_step: Callable[[], None]) -> Proposal:
        base = self.base
        question = self.question(request.notes, request.previous)
        rules = base.vocabulary.free_rules(request.notes.avoid, self._end_token)
        on_step()
        attempts = attempts_at(base.asking(question), rules, request.drafts, request.seed)
        write(base.new_tree(base.see(request.pictures)), attempts, [self._end_token], _MOST_TOKENS, on_step)
        return Proposal(self._ranked(attempts), question)

    def _ranked(self, attempts: list[Attempt]) -> list[str]:
        """The drafts that agree most with the others come first. One that never ended counts only if none did."""
        ended = [attempt for attempt in attempts if attempt.tokens[-1] == self._end_token] or attempts
        decoded = (self.base.tokenizer.decode(attempt.tokens).strip() for attempt in ended)
        texts = [text for text in decoded if text]
        if not texts:
            return []
        vectors = self._encoder.embed(texts)
        order = np.argsort(-(vectors @ vectors.mean(0)), kind="stable")
        return list(dict.fromkeys(texts[index] for index in order))
