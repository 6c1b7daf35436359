"""What the decoder may not say. A prompt cannot keep a small model from naming and guessing; a ban can."""

import re
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence

import torch

from commentary_studio.models.backends.smolvlm_files import Tokenizer
from commentary_studio.models.language.words import ADJECTIVES, forms_of

# Sentences open on one of these, so that the first word, which has a capital anyway, is never a name.
_OPENERS = {"A", "An", "The", "Two", "Several", "Some", "Someone", "People", "Children", "Players", "Hands"}
_ABOUT_THE_FOOTAGE = (
    "image images picture photo photograph frame frames screenshot clip scene footage depicts depicting depicted "
    "captures captured showcases seen shown visible displayed"
)
_GUESSING = (
    "likely possibly probably perhaps seemingly appears appear appearing seems seem suggesting indicating might may"
)
_READING_OUT = "reads says titled labeled labelled named called caption subtitle subtitles watermark logo"
_PAST_TENSE = "was were had"
_NUMBERS = "three four five six seven eight nine ten eleven twelve twenty thirty forty fifty hundred thousand"
_BANNED_WORDS = frozenset(f"{_ABOUT_THE_FOOTAGE} {_GUESSING} {_READING_OUT} {_PAST_TENSE} {_NUMBERS}".split())
# What usually follows each of these pieces. A wrong guess costs only a little time.
_USUAL_NEXT = {
    " A": ":",
    " man": " A",
    " is": " man| woman| person",
    " a": " in| on| with| at| of| to| holding| wearing| playing| using| riding| into",
    " of": " front| group| top| piece| view",
}
_SHORTEST_CLAUSE = 5  # Tokens.
_PLAIN_PIECE = re.compile(r" ?[a-z]+|'s|[-,.]| TV")  # No capitals and no digits, so no names and no numbers.


class Vocabulary:
    def __init__(self, tokenizer: Tokenizer, size: int, device: torch.device) -> None:
        self._tokenizer = tokenizer
        pieces = tokenizer.pieces()
        pieces += [""] * (size - len(pieces))
        # What the model writes after its first clause is mostly scenery or invention.
        self.stops = [pieces.index(piece) for piece in (".", ",", " while")]
        self._comma = pieces.index(",")
        self._adjectives = {token for token, piece in enumerate(pieces) if piece[:1] == " " and piece[1:] in ADJECTIVES}
        numbers = {piece: token for token, piece in enumerate(pieces)}
        pairs = ((piece, guess) for guess, before in _USUAL_NEXT.items() for piece in before.split("|"))
        self._guesses = {numbers[piece]: numbers[guess] for piece, guess in pairs if {piece, guess} <= numbers.keys()}
        self._openers = torch.tensor([piece[:1] == " " and piece[1:] in _OPENERS for piece in pieces], device=device)
        self._plain = torch.tensor([_is_plain(piece) for piece in pieces], device=device)

    def spell(self, text: str) -> list[int]:
        """The tokens of `text` as it stands after a space."""
        return self._tokenizer.encode(f" {text}", literal=True)

    def rules(self, avoid: Sequence[str], *, is_begun: bool = False) -> "Rules":
        banned = [*self._avoided(avoid), self.spell("The video"), self.spell("the video")]
        # A comma ends a draft, so one in "A dark, wet street" or "A chef, in white, cooks" would leave nothing said.
        banned += [[adjective, self._comma] for adjective in self._adjectives]
        if is_begun:
            return Rules(self._plain, self._plain, banned, self._guesses)
        return Rules(self._openers, self._plain, banned, self._guesses, too_early=[self._comma])

    def free_rules(self, avoid: Sequence[str], stop: int) -> "Rules":
        """For a model that has been taught what to say: anything but the tokenizer's own marks."""
        words = torch.ones_like(self._plain)
        words[self._tokenizer.marks] = False
        words_or_stop = words.index_fill(0, torch.tensor(stop, device=words.device), True)
        return Rules(words, words_or_stop, self._avoided(avoid), self._guesses)

    def _avoided(self, avoid: Sequence[str]) -> list[list[int]]:
        return [self.spell(form) for phrase in avoid if phrase.strip() for form in forms_of(phrase.lower())]


class Rules:
    def __init__(
        self,
        openers: torch.Tensor,
        plain: torch.Tensor,
        banned_phrases: Sequence[list[int]],
        guesses: Mapping[int, int],
        too_early: Collection[int] = (),
    ) -> None:
        self._openers = openers
        self._plain = plain
        self._banned_after: dict[tuple[int, ...], list[int]] = defaultdict(list)
        for *start, last in banned_phrases:
            self._banned_after[tuple(start)].append(last)
        self.guesses = guesses  # By the token before.
        self._too_early = list(too_early)

    def allowed_after(self, tokens: list[int]) -> torch.Tensor:
        allowed = (self._plain if tokens else self._openers).clone()
        if len(tokens) < _SHORTEST_CLAUSE:
            allowed[self._too_early] = False
        for start in range(len(tokens) + 1):
            if banned := self._banned_after.get(tuple(tokens[start:])):
                allowed[banned] = False
        return allowed


def _is_plain(piece: str) -> bool:
    return _PLAIN_PIECE.fullmatch(piece) is not None and not (piece[0] == " " and piece[1:] in _BANNED_WORDS)
