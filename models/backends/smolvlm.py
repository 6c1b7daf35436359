"""SmolVLM2, the built-in back end.

The vision tower and the decoder are driven apart, with a frame's tokens as the only thing between them. So either
can be quantised or given a LoRA by itself, tokens can be cached, and torchvision is not needed.
"""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import torch
from PIL import Image, ImageOps

from commentary_studio.core.generation.settings import Precision
from commentary_studio.core.jobs.messages import Report
from commentary_studio.core.media.reader import Picture
from commentary_studio.models.backends.base import DESCRIBE, Claim, Question, Sampling, Verdict, truth_question
from commentary_studio.models.backends.decoding import Tokens, TokenTree, attempts_at, write
from commentary_studio.models.backends.engines import Engine, Int8Engine, TorchEngine
from commentary_studio.models.backends.smolvlm_files import Tokenizer, config_in
from commentary_studio.models.backends.vocabulary import Vocabulary
from commentary_studio.models.runtime.cache import ArrayCache
from commentary_studio.models.runtime.conversion import Change
from commentary_studio.models.runtime.devices import precision_for, precision_name
from commentary_studio.models.runtime.stopwatch import timed

_MOST_TOKENS = 16  # Beyond this, the model only pads its sentence out.
_REMEMBERED_PICTURES = 3
# By the decoder's width. The 256M says no to nearly everything, so its log-odds are moved onto the 500M's scale.
_AGREEMENT_SHIFTS = {576: 3.0}


class SmolVlm:
    def __init__(self, folder: Path, device: torch.device) -> None:
        config = config_in(folder)
        self._config = config
        self._folder = folder
        self._device = device
        self.tokenizer = Tokenizer(folder)
        self.vocabulary = Vocabulary(self.tokenizer, config.text_config.vocab_size, device)
        side = config.vision_config.image_size  # Given a smaller picture, the model invents whole scenes.
        self.picture_size = side, side
        self._engine: Engine | None = None
        self._trees: dict[bytes, TokenTree] = {}

    @property
    def engine(self) -> Engine:
        assert self._engine, "prepare() comes first"
        return self._engine

    def prepare(self, precision: Precision, report: Report, change: Change | None = None) -> str:
        is_int8 = self._device.type == "cpu" and precision == "auto" and Int8Engine.suits(self._config)
        dtype = precision_for(self._device, precision)
        if self._engine is None or self._engine.number_format != ("int8" if is_int8 else precision_name(dtype)):
            self._engine = None  # Frees its memory first.
            self._trees = {}
            if is_int8:
                self._engine = Int8Engine(self._folder, self._config, report, change)
            else:
                self._engine = TorchEngine(self._folder, self._device, dtype, change)
        return self._engine.number_format

    def describe(
        self, picture: Picture, questions: Sequence[Question], sampling: Sampling, on_step: Callable[[], None]
    ) -> list[list[str]]:
        tree = self._tree_of(picture, on_step)
        groups = [
            attempts_at(
                self.asking(question.text, question.opening),
                self.vocabulary.rules(sampling.avoid, is_begun=bool(question.opening)),
                sampling.drafts,
                sampling.seed,
            )
            for question in questions
        ]
        with timed("writing"):
            attempts = [attempt for group in groups for attempt in group]
            write(tree, attempts, self.vocabulary.stops, _MOST_TOKENS, on_step)
        return [
            [self._text_of(question, attempt.tokens) for attempt in group]
            for question, group in zip(questions, groups, strict=True)
        ]

    def judge(self, picture: Picture, claims: Sequence[Claim], on_step: Callable[[], None]) -> list[Verdict]:
        tree = self._tree_of(picture, on_step)
        on_step()
        keyed = [claim for claim in claims if claim.keyword]
        asked = [self.asking(truth_question(claim.statement)) for claim in claims]
        begun = [self.asking(DESCRIBE, claim.statement.rpartition(f" {claim.keyword}")[0]) for claim in keyed]
        with timed("judging"):
            rows = tree.log_odds([*asked, *begun]).cpu()
        agreements = self._agreements(rows[: len(claims)])
        keyword_logprob = {
            claim: float(row[self.vocabulary.spell(claim.keyword)[0]])
            for claim, row in zip(keyed, rows[len(claims) :], strict=True)
        }
        return [
            Verdict(yes_logit, keyword_logprob.get(claim)) for claim, yes_logit in zip(claims, agreements, strict=True)
        ]

    def _agreements(self, rows: torch.Tensor) -> list[float]:
        """The log-odds of yes over no in each row, (claims, vocabulary)."""
        yes = [self.vocabulary.spell(word)[0] for word in ("yes", "Yes")]
        no = [self.vocabulary.spell(word)[0] for word in ("no", "No")]
        log_odds = rows[:, yes].logsumexp(1) - rows[:, no].logsumexp(1)
        shift = _AGREEMENT_SHIFTS.get(self._config.text_config.hidden_size, 0)
        return [value + shift for value in log_odds.tolist()]

    def see(self, pictures: Sequence[Picture]) -> list[torch.Tensor]:
        """Each frame's tokens, (64, width). The pictures are of `picture_size`."""
        cache = ArrayCache("image-tokens", self.engine.cache_key)
        keys = [picture.tobytes() for picture in pictures]
        found = {key: tokens for key in keys if (tokens := cache.find(key)) is not None}
        missing = {key: picture for key, picture in zip(keys, pictures, strict=True) if key not in found}
        with timed("seeing"):
            for key, tokens in zip(missing, self.engine.encode(list(missing.values())), strict=True):
                found[key] = cache.keep(key, tokens.astype(np.float16))
        return [torch.from_numpy(found[key]).to(self._device) for key in keys]

    def showing(self, frames: list[torch.Tensor]) -> torch.Tensor:
        """The start of a prompt, up to its question."""
        parts = [self._embed("<|im_start|>User:")]
        for frame in frames:
            parts += [
                self._embed("<fake_token_around_image><global-img>"),
                frame.to(parts[0].dtype),
                self._embed("<fake_token_around_image>"),
            ]
        return torch.cat(parts)

    def asking(self, question: str, opening: str = "") -> Tokens:
        """The rest of a prompt. Users' words in it stay words, whatever marks they spell."""
        asked = self.tokenizer.encode(question, literal=True)
        begun = self.vocabulary.spell(opening) if opening else []
        return *asked, *self.tokenizer.encode("<end_of_utterance>\nAssistant:"), *begun

    def new_tree(self, frames: list[torch.Tensor]) -> TokenTree:
        return TokenTree(self.engine.new_text(), self.engine.embed, self.showing(frames))

    def _tree_of(self, picture: Picture, on_step: Callable[[], None]) -> TokenTree:
        """The last few trees are kept, since a frame is often asked several things in turn."""
        square = np.asarray(ImageOps.pad(Image.fromarray(picture), self.picture_size, Image.Resampling.LANCZOS))
        key = square.tobytes()
        if key not in self._trees:
            on_step()
            tree = self.new_tree(self.see([square]))
            self._trees = dict([*self._trees.items(), (key, tree)][-_REMEMBERED_PICTURES:])
        return self._trees[key]

    def _text_of(self, question: Question, tokens: list[int]) -> str:
        has_ended = tokens[-1] in self.vocabulary.stops
        if has_ended:
            tokens = tokens[:-1]
        text = (question.opening + self.tokenizer.decode(tokens)).strip()
        return f"{text}." if has_ended else text

    def _embed(self, text: str) -> torch.Tensor:
        return self.engine.embed(torch.tensor(self.tokenizer.encode(text)))
