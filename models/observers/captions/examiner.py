"""Putting details to a back end, and writing down what it found."""

import re
from collections.abc import Callable, Iterable, Sequence
from statistics import fmean
from typing import TypeVar

from msgspec.structs import replace

from commentary_studio.core.domain.evidence import Finding
from commentary_studio.models.backends.base import Backend
from commentary_studio.models.backends.chat import judge_all
from commentary_studio.models.language import words
from commentary_studio.models.observers.captions.claims import Drafts
from commentary_studio.models.observers.captions.confidence import RECURRENCE, USUAL_SUPPORT, chance, log_odds
from commentary_studio.models.observers.captions.details import Detail
from commentary_studio.models.observers.framing import View

_Name = TypeVar("_Name", bound=str)
_DENIED = re.compile(r"(\b(no|not|never|without)\b|n['’]t\b)[^.,;]*", re.IGNORECASE)


class Examiner:
    def __init__(self, backend: Backend, on_step: Callable[[], None], stated: str = "") -> None:
        """What the user has `stated` is fact, whatever the model makes of it."""
        self._stated = words.content_lemmas(_DENIED.sub("", stated))
        self._backend = backend
        self._on_step = on_step

    def examine(
        self, details: Iterable[Detail], views: Sequence[View], drafts: Drafts | None = None
    ) -> dict[Detail, Finding]:
        """All of one frame's details are judged in one pass."""
        wanted = list(dict.fromkeys(details))
        claims = list(dict.fromkeys(claim for detail in wanted for claim in detail.claims))
        if not claims:
            return {}
        by_frame = judge_all(self._backend, [view.picture for view in views], claims, self._on_step)
        verdicts = [dict(zip(claims, own, strict=True)) for own in by_frame]
        found = {}
        for detail in wanted:
            support = drafts.support(detail.label) if drafts else USUAL_SUPPORT
            odds = fmean(log_odds(detail, own, support) for own in verdicts)
            if drafts and detail.role in ("verb", "noun") and drafts.has_recurred(detail.label):
                odds += RECURRENCE
            found[detail] = Finding(
                claim=detail.label,
                confidence=chance(odds),
                drafted_ms=drafts.frames_ms if drafts else (),
                checked_ms=tuple(view.time_ms for view in views),
                box=views[0].box,
            )
            if self._is_stated(detail):
                found[detail] = replace(found[detail], confidence=1, witness="user")
        return found

    def _is_stated(self, detail: Detail) -> bool:
        """A choice, such as a posture, is about one moment, so a topic does not settle it."""
        said = words.content_lemmas(detail.label) - {"person", "visible"}
        return bool(said) and said <= self._stated and not detail.rivals

    def likeliest(self, choices: dict[_Name, Detail], view: View) -> tuple[_Name, Finding]:
        found = self.examine(choices.values(), [view])
        best = max(choices, key=lambda name: found[choices[name]].confidence)
        return best, found[choices[best]]


def left_out(finding: Finding) -> Finding:
    return replace(finding, kept=False)
