"""Putting details to a back end, and writing down what it found."""

import re
from collections.abc import Callable, Iterable, Sequence
from statistics import fmean
from typing import TypeVar

from msgspec.structs import replace

from commentary_studio.core.domain.evidence import Finding
from commentary_studio.models.backends.chat import judge_all
from commentary_studio.models.language import words
from commentary_studio.models.observers.base import Context
from commentary_studio.models.observers.claims.confidence import USUAL_SUPPORT, chance, log_odds
from commentary_studio.models.observers.claims.details import Detail
from commentary_studio.models.observers.framing import Crop

_Name = TypeVar("_Name", bound=str)
_DENIED = re.compile(r"(\b(no|not|never|without)\b|n['’]t\b)[^.,;]*", re.IGNORECASE)


class ClaimJudge:
    def __init__(self, context: Context, hint: str = "") -> None:
        """The topic and the `hint` are fact, whatever the model makes of them."""
        assert context.judge, "a model that takes no pictures cannot be asked about them"
        self._stated = words.content_lemmas(_DENIED.sub("", f"{context.notes.topic}. {hint}"))
        self._backend = context.judge
        self._on_step = context.on_step

    def examine(
        self, details: Iterable[Detail], crops: Sequence[Crop], support: Callable[[str], float] | None = None
    ) -> dict[Detail, Finding]:
        """All of one frame's details are judged in one pass. `support` is the share of drafts that have a text."""
        wanted = list(dict.fromkeys(details))
        claims = list(dict.fromkeys(claim for detail in wanted for claim in detail.claims))
        if not claims:
            return {}
        by_frame = judge_all(self._backend, [crop.picture for crop in crops], claims, self._on_step)
        verdicts = [dict(zip(claims, own, strict=True)) for own in by_frame]
        found = {}
        for detail in wanted:
            share = support(detail.label) if support else USUAL_SUPPORT
            odds = fmean(log_odds(detail, own, share) for own in verdicts)
            found[detail] = Finding(
                claim=detail.label,
                confidence=chance(odds),
                checked_ms=tuple(crop.time_ms for crop in crops),
                box=crops[0].box,
            )
            if self._is_stated(detail):
                found[detail] = replace(found[detail], confidence=1, witness="user")
        return found

    def _is_stated(self, detail: Detail) -> bool:
        """A choice, such as a posture, is about one moment, so a topic does not settle it."""
        said = words.content_lemmas(detail.label) - {"person", "visible"}
        return bool(said) and said <= self._stated and not detail.rivals

    def likeliest(self, choices: dict[_Name, Detail], crop: Crop) -> tuple[_Name, Finding]:
        found = self.examine(choices.values(), [crop])
        best = max(choices, key=lambda name: found[choices[name]].confidence)
        return best, found[choices[best]]
