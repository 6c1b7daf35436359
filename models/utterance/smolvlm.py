"""SmolVLM2 as the utterance model.

The vision tower and the decoder are driven apart, with a frame's tokens as the only thing between them. So either
can be quantised or given a LoRA by itself, tokens can be cached, and torchvision is not needed.
"""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import torch
from transformers import AutoConfig, AutoModelForImageTextToText, AutoTokenizer

from commentary_studio.core.commentary import Notes
from commentary_studio.core.downloads import weights_key
from commentary_studio.core.errors import StudioError
from commentary_studio.core.media.reader import Picture
from commentary_studio.models.devices import precision_name
from commentary_studio.models.embedding import SentenceEmbedder
from commentary_studio.models.features.cache import ArrayCache
from commentary_studio.models.loading import load_network, load_part
from commentary_studio.models.utterance.base import Candidate, Proposal, Request
from commentary_studio.models.utterance.decoding import Attempt, Prompt, Search
from commentary_studio.models.utterance.sentences import draft_of, sentences_in
from commentary_studio.models.utterance.vocabulary import Vocabulary

# Asked to be a commentator, it invents names and small talk. So it is asked to describe, and the style comes after.
_QUESTION = "Describe what is happening in one short sentence."
_LONGEST_TOPIC = 300
_SEEING_SHARE = 0.7  # Of a batch's time; the rest is decoding.


class SmolVlm:
    takes_context = False

    def __init__(self, folder: Path, device: torch.device, embedder: SentenceEmbedder) -> None:
        config = load_part(AutoConfig, folder)
        if config.model_type not in ("smolvlm", "idefics3"):
            raise StudioError(f"{folder}: is a {config.model_type} model; commentary needs one of the SmolVLM family")
        self.embedder = embedder
        self.tokenizer = load_part(AutoTokenizer, folder)
        self.network = load_network(AutoModelForImageTextToText, folder, device)
        self.vocabulary = Vocabulary(self.tokenizer, config.text_config.vocab_size, device)
        self._tokens = ArrayCache("image-tokens", f"{weights_key(folder)}-{precision_name(self.network.dtype)}")
        self.picture_size = (config.vision_config.image_size,) * 2  # Any smaller, and it invents whole scenes.

    def propose(self, requests: Sequence[Request], on_step: Callable[[float], None]) -> list[Proposal]:
        search = Search(self.network.model.text_model, self.network.lm_head, self.vocabulary)
        seen, total = 0, sum(len(request.pictures) for request in requests)
        for request in requests:
            frames = []
            for picture in request.pictures:
                on_step(_SEEING_SHARE * seen / total)
                frames.append(self.see(picture))
                seen += 1
            search.add(
                Prompt(
                    self.prompt(frames, question_for(request.notes)), self.vocabulary.rules(request.notes), request.seed
                )
            )
        count = max(request.drafts for request in requests)
        written = search.write(count, lambda share: on_step(_SEEING_SHARE + (1 - _SEEING_SHARE) * share))
        return [
            Proposal(self._rank(attempts), question_for(r.notes)) for r, attempts in zip(requests, written, strict=True)
        ]

    def see(self, picture: Picture) -> torch.Tensor:
        """A frame's tokens, (64, width)."""
        tokens = self._tokens.get(picture.tobytes(), lambda: self._encode(picture))
        return torch.from_numpy(tokens).to(self.network.device, self.network.dtype)

    @torch.inference_mode()
    def _encode(self, picture: Picture) -> np.ndarray:
        model = self.network.model
        pixels = torch.from_numpy(picture).to(model.device).permute(2, 0, 1)[None] / 127.5 - 1
        tokens = model.connector(model.vision_model(pixel_values=pixels.to(model.dtype)).last_hidden_state)
        return np.asarray(tokens[0].half().cpu())

    def prompt(self, frames: list[torch.Tensor], question: str) -> torch.Tensor:
        parts = [self._embed("<|im_start|>User:")]
        for frame in frames:
            parts += [
                self._embed("<fake_token_around_image><global-img>"),
                frame,
                self._embed("<fake_token_around_image>"),
            ]
        return torch.cat([*parts, self._embed(question, literal=True), self._embed("<end_of_utterance>\nAssistant:")])

    def _embed(self, text: str, *, literal: bool = False) -> torch.Tensor:
        tokens = self.tokenizer.encode(text, add_special_tokens=False, split_special_tokens=literal)
        embedded: torch.Tensor = self.network.get_input_embeddings()(torch.tensor(tokens, device=self.network.device))
        return embedded

    def _rank(self, attempts: list[Attempt]) -> list[Candidate]:
        """What the drafts agree on is likelier to be in the picture than what one of them says."""
        drafts = [
            draft_of(self.tokenizer.batch_decode([[token] for token in a.tokens]), a.pause_odds) for a in attempts
        ]
        sources = {sentence: draft for draft in reversed(drafts) for sentence in sentences_in(draft)}
        if not sources:
            return []
        agreement = self.embedder.embed([s.text for s in sources]) @ self.embedder.embed([d.text for d in drafts]).T
        scores = agreement.mean(1).tolist()
        candidates = [
            Candidate(s, score, draft.text) for (s, draft), score in zip(sources.items(), scores, strict=True)
        ]
        return sorted(candidates, key=lambda candidate: -candidate.score)


def question_for(notes: Notes) -> str:
    topic = " ".join(notes.topic.split())[:_LONGEST_TOPIC].rstrip(".")
    return f"The topic is: {topic}. {_QUESTION}" if topic else _QUESTION
