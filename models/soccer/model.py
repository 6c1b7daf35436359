"""A trained soccer model: its own captions for scoring, and its ranking of lines that are known to be true."""

from collections import Counter
from collections.abc import Container, Sequence
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from commentary_studio.core.domain.actions import LABELS
from commentary_studio.core.evaluation.metrics.tokens import soccer_tokens
from commentary_studio.core.runs.config import SoccerConfig
from commentary_studio.core.runs.run import Run
from commentary_studio.core.sports.caption_wording import true_parts, words_for
from commentary_studio.core.sports.placeholders import as_template
from commentary_studio.models.runtime.weights import load_tensors, load_weights
from commentary_studio.models.soccer import consensus
from commentary_studio.models.soccer.clips import ClipFeatures, Moment
from commentary_studio.models.soccer.context import CONTEXT_SIZE, context_of
from commentary_studio.models.soccer.network import LONGEST, Captioner, FeatureTransform
from commentary_studio.models.soccer.vocabulary import END, FIRST_WORD, IGNORED, UNKNOWN, Vocabulary

NEIGHBOURS_FILE = "neighbours.safetensors"
_CAPTIONS_AT_ONCE = 512
_MOMENTS_AT_ONCE = 32
_CLIPS_AT_ONCE = 16
_MOST_TEMPLATES = 8  # For one action.
_LEAST_ODDS = 0.02  # A sampled token is at least this likely beside the likeliest.
_PHRASE_SAMPLES = 1500
_LEAST_PHRASE_COUNT = 2
_SAME_ACTION_BONUS = 4  # It outweighs any difference between two cosines.


class SoccerModel:
    def __init__(self, config: SoccerConfig, facts: dict[str, Any], folder: Path, device: torch.device) -> None:
        self.config = config
        self.facts = facts
        self._device = device
        self.vocabulary = msgspec.convert(facts["vocabulary"], Vocabulary)
        self.phrases: dict[str, list[str]] = facts.get("phrases", {})  # There are none until its run has finished.
        self.clips = ClipFeatures(config, folder, device)
        self.network = Captioner(config, len(self.vocabulary), self.vocabulary.group_count, facts.get("file_size", 0))
        self.network.to(device).eval()

    @classmethod
    def load(cls, folder: Path, device: torch.device) -> "SoccerModel | NearestCaptioner":
        card = Run(folder).card()
        assert isinstance(card.config, SoccerConfig)
        if card.config.nearest:
            return NearestCaptioner.load(card.config, card.facts, folder, device)
        model = cls(card.config, card.facts, folder, device)
        load_weights(model.network, folder / "captioner.safetensors")
        return model

    def inputs(self, moments: Sequence[Moment]) -> tuple[Tensor, Tensor | None]:
        rows = [
            context_of(*moment) if self.config.context else np.zeros(CONTEXT_SIZE, np.float32) for moment in moments
        ]
        seen = self.network.look(self.clips.of(moments)) if self.config.features else None
        return torch.from_numpy(np.stack(rows)).to(self._device), seen

    @torch.no_grad()
    def captions(self, moments: Sequence[Moment], seed: int, samples: int | None = None) -> list[list[str]]:
        """Templates for each action, best first, with no check on their truth."""
        count = samples or self.config.samples
        random = torch.Generator().manual_seed(seed)
        batch_size = max(1, min(_MOMENTS_AT_ONCE, _CAPTIONS_AT_ONCE // count))
        found = []
        for start in range(0, len(moments), batch_size):
            batch = moments[start : start + batch_size]
            context, seen = self.inputs(batch)
            drawn = self._sample([action.label for _, action in batch], context, seen, count, random)
            found += [self._best_templates(drawn[first : first + count]) for first in range(0, len(drawn), count)]
        return found

    @torch.no_grad()
    def likelihoods(self, moment: Moment, templates: Sequence[str]) -> list[float]:
        """The mean log odds of each one's words, as a caption's opening."""
        context, seen = self.inputs([moment])
        openings = [soccer_tokens(template)[:-1] for template in templates]
        _, action = moment
        given, wanted = self.vocabulary.encode([action.label] * len(openings), openings)
        wanted = wanted.masked_fill(wanted == END, IGNORED).to(self._device)
        logits, _ = self.network(given.to(self._device), context, seen)
        losses = functional.cross_entropy(logits.transpose(1, 2), wanted, reduction="none")
        return list((-losses.sum(1) / (wanted != IGNORED).sum(1).clamp(min=1)).tolist())

    def safe_phrases(self, attested: Container[tuple[str, str]]) -> dict[str, list[str]]:
        """What it often says of each action that is true of any such action.

        So small a model garbles some lines, so only those count that people have written too, of that action.
        """
        random = torch.Generator().manual_seed(0)
        context = torch.zeros(1, CONTEXT_SIZE, device=self._device)
        phrases = {}
        for label in LABELS:
            if not words_for(label).words:
                continue
            drawn = self._sample([label], context, None, _PHRASE_SAMPLES, random)
            counts = Counter(part for caption in drawn for part in true_parts(self.vocabulary.decode(caption), label))
            frequent = (phrase for phrase, count in counts.most_common() if count >= _LEAST_PHRASE_COUNT)
            phrases[label] = [phrase for phrase in frequent if (label, phrase) in attested]
        return phrases

    def _best_templates(self, samples: list[consensus.Caption]) -> list[str]:
        best = consensus.ranked(samples, self.vocabulary)[:_MOST_TEMPLATES]
        return [as_template(self.vocabulary.decode(caption)) for caption in best]

    @torch.no_grad()
    def _sample(
        self, labels: list[str], context: Tensor, seen: Tensor | None, count: int, random: torch.Generator
    ) -> list[consensus.Caption]:
        """Writes `count` captions for each action. If that is one, it takes the likeliest word at each step."""
        tokens = torch.tensor([LABELS.index(label) for label in labels], device=self._device).repeat_interleave(count)
        context = context.repeat_interleave(count, 0)
        if seen is not None:
            seen = seen.repeat_interleave(count, 0)
        written = torch.full((len(tokens), LONGEST), END)
        open_rows = torch.arange(len(tokens))  # The captions that have not ended. Only they are computed.
        past: list[Tensor] = []
        for step in range(LONGEST):
            logits, _ = self.network(tokens[:, None], context, seen, past)
            chosen = _next_tokens(logits[:, 0].float().cpu(), random if count != 1 else None)
            written[open_rows, step] = chosen
            is_open = chosen != END
            if not is_open.any():
                break
            open_rows = open_rows[is_open]
            tokens = chosen[is_open].to(self._device)
            context = context[is_open]
            past = [part[is_open] for part in past]
            if seen is not None:
                seen = seen[is_open]
        return [tuple(token for token in row if token >= FIRST_WORD) for row in written.tolist()]


def _next_tokens(logits: Tensor, random: torch.Generator | None) -> Tensor:
    """A word or the end for each row of (captions, vocabulary). With no `random`, it is the likeliest."""
    logits[:, :END] = -torch.inf
    logits[:, UNKNOWN] = -torch.inf
    odds = (logits - logits.amax(1, keepdim=True)).exp()
    if random is None:
        return odds.argmax(1)
    sums = (odds * (odds >= _LEAST_ODDS)).cumsum(1)
    return torch.searchsorted(sums, (1 - torch.rand(len(sums), 1, generator=random)) * sums[:, -1:])[:, 0]


class NearestCaptioner:
    """The paper's 1-NN: the caption of the nearest training clip in Model-FT's space, of the same action if it can."""

    def __init__(self, config: SoccerConfig, transform: FeatureTransform, clips: ClipFeatures) -> None:
        self.config = config
        self.transform = transform
        self._clips = clips
        self.vectors = torch.zeros(0, transform.size)
        self.known: list[tuple[str, str]] = []  # The label and the caption of each vector's clip.

    @classmethod
    def load(
        cls, config: SoccerConfig, facts: dict[str, Any], folder: Path, device: torch.device
    ) -> "NearestCaptioner":
        model = cls(
            config,
            FeatureTransform(config, facts.get("file_size", 0)).to(device).eval(),
            ClipFeatures(config, folder, device),
        )
        load_weights(model.transform, folder / "triplet.safetensors")
        tensors, stored = load_tensors(folder / NEIGHBOURS_FILE)
        model.vectors = tensors["vectors"]
        model.known = [(label, caption) for label, caption in stored["known"]]
        return model

    def embed(self, moments: Sequence[Moment]) -> Tensor:
        return functional.normalize(self.transform(self._clips.of(moments)), dim=1)

    @torch.no_grad()
    def embed_all(self, moments: Sequence[Moment]) -> Tensor:
        starts = range(0, len(moments), _CLIPS_AT_ONCE)
        return torch.cat([self.embed(moments[start : start + _CLIPS_AT_ONCE]).cpu() for start in starts])

    def captions(self, moments: Sequence[Moment], seed: int = 0) -> list[list[str]]:
        labels = np.array([label for label, _ in self.known])
        captions = [caption for _, caption in self.known]
        found = []
        for vector, (_, action) in zip(self.embed_all(moments), moments, strict=True):
            nearness = (self.vectors @ vector).numpy() + np.where(labels == action.label, _SAME_ACTION_BONUS, 0)
            found.append([captions[index] for index in np.argsort(-nearness)[:_MOST_TEMPLATES]])
        return found
