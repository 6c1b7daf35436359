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
from commentary_studio.core.soccer.placeholders import as_template
from commentary_studio.core.soccer.wording import true_parts, words_for
from commentary_studio.models.runtime.weights import load_tensors, load_weights
from commentary_studio.models.soccer import consensus
from commentary_studio.models.soccer.clips import ClipFeatures, Moment
from commentary_studio.models.soccer.context import CONTEXT_SIZE, context_of
from commentary_studio.models.soccer.network import LONGEST, Captioner, FeatureTransform
from commentary_studio.models.soccer.vocabulary import END, FIRST_WORD, IGNORED, UNKNOWN, Vocabulary

NEIGHBOURS_FILE = "neighbours.safetensors"
_AT_ONCE = 512  # Captions.
_LEAST_ODDS = 0.02  # Of a sampled token, beside the likeliest.
_PHRASE_SAMPLES, _LEAST_PHRASE_COUNT = 1500, 2


class SoccerModel:
    def __init__(self, config: SoccerConfig, facts: dict[str, Any], folder: Path, device: torch.device) -> None:
        self.config, self.facts, self._device = config, facts, device
        self.vocabulary = msgspec.convert(facts["vocabulary"], Vocabulary)
        self.phrases: dict[str, list[str]] = facts.get("phrases", {})  # Once its run has finished.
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
        count, found = samples or self.config.samples, []
        random, size = torch.Generator().manual_seed(seed), max(1, min(32, _AT_ONCE // count))
        for start in range(0, len(moments), size):
            batch = moments[start : start + size]
            context, seen = self.inputs(batch)
            drawn = self._sample([action.label for _, action in batch], context, seen, count, random)
            for own in (drawn[first : first + count] for first in range(0, len(drawn), count)):
                found.append(
                    [as_template(self.vocabulary.decode(c)) for c in consensus.ranked(own, self.vocabulary)[:8]]
                )
        return found

    @torch.no_grad()
    def likelihoods(self, moment: Moment, templates: Sequence[str]) -> list[float]:
        """The mean log odds of each one's words, as a caption's opening."""
        context, seen = self.inputs([moment])
        openings = [soccer_tokens(template)[:-1] for template in templates]
        given, wanted = (
            part.to(self._device) for part in self.vocabulary.encode([moment[1].label] * len(openings), openings)
        )
        wanted = wanted.masked_fill(wanted == END, IGNORED)
        losses = functional.cross_entropy(
            self.network(given, context, seen)[0].transpose(1, 2), wanted, reduction="none"
        )
        return list((-losses.sum(1) / (wanted != IGNORED).sum(1).clamp(min=1)).tolist())

    def safe_phrases(self, attested: Container[tuple[str, str]]) -> dict[str, list[str]]:
        """What it often says of each action that is true of any such action.

        So small a model garbles some lines, so only those count that people have written too, of that action.
        """
        random, context, found = torch.Generator().manual_seed(0), torch.zeros(1, CONTEXT_SIZE, device=self._device), {}
        for label in filter(lambda label: words_for(label).words, LABELS):
            drawn = self._sample([label], context, None, _PHRASE_SAMPLES, random)
            counts = Counter(part for caption in drawn for part in true_parts(self.vocabulary.decode(caption), label))
            found[label] = [
                own for own, count in counts.most_common() if count >= _LEAST_PHRASE_COUNT and (label, own) in attested
            ]
        return found

    @torch.no_grad()
    def _sample(
        self, labels: list[str], context: Tensor, seen: Tensor | None, count: int, random: torch.Generator
    ) -> list[consensus.Caption]:
        """`count` for each action; one alone is the likeliest word at each step."""
        tokens = torch.tensor([LABELS.index(label) for label in labels], device=self._device).repeat_interleave(count)
        context, seen = context.repeat_interleave(count, 0), None if seen is None else seen.repeat_interleave(count, 0)
        written, going, past = torch.full((len(tokens), LONGEST), END), torch.arange(len(tokens)), list[Tensor]()
        for step in range(LONGEST):
            logits = self.network(tokens[:, None], context, seen, past)[0][:, 0].float().cpu()
            logits[:, :END] = logits[:, UNKNOWN] = -torch.inf
            odds = (logits - logits.amax(1, keepdim=True)).exp()
            if count == 1:
                chosen = odds.argmax(1)
            else:
                sums = (odds * (odds >= _LEAST_ODDS)).cumsum(1)
                chosen = torch.searchsorted(sums, (1 - torch.rand(len(sums), 1, generator=random)) * sums[:, -1:])[:, 0]
            written[going, step], is_open = chosen, chosen != END
            if not is_open.any():
                break
            going, tokens, context = going[is_open], chosen[is_open].to(self._device), context[is_open]
            seen, past[:] = None if seen is None else seen[is_open], [part[is_open] for part in past]
        return [tuple(token for token in row if token >= FIRST_WORD) for row in written.tolist()]


class NearestCaptioner:
    """The paper's 1-NN: the caption of the nearest training clip in Model-FT's space, of the same action if it can."""

    def __init__(self, config: SoccerConfig, transform: FeatureTransform, clips: ClipFeatures) -> None:
        self.config, self.transform, self._clips = config, transform, clips
        self.vectors, self.known = torch.zeros(0, transform.size), list[tuple[str, str]]()  # Labels and captions.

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
        model.vectors, model.known = tensors["vectors"], [(label, caption) for label, caption in stored["known"]]
        return model

    def embed(self, moments: Sequence[Moment]) -> Tensor:
        return functional.normalize(self.transform(self._clips.of(moments)), dim=1)

    @torch.no_grad()
    def embed_all(self, moments: Sequence[Moment]) -> Tensor:
        return torch.cat([self.embed(moments[start : start + 16]).cpu() for start in range(0, len(moments), 16)])

    def captions(self, moments: Sequence[Moment], seed: int = 0) -> list[list[str]]:
        labels, found = np.array([label for label, _ in self.known]), []
        for vector, (_, action) in zip(self.embed_all(moments), moments, strict=True):
            nearness = (self.vectors @ vector).numpy() + 4 * (labels == action.label)
            found.append([self.known[index][1] for index in np.argsort(-nearness)[:8]])
        return found
