"""Putting details to a back end, and writing down what it found."""

from collections.abc import Callable, Iterable, Sequence
from statistics import fmean

from msgspec.structs import replace

from commentary_studio.core.evidence import Finding
from commentary_studio.models.backends.base import Backend
from commentary_studio.models.pipeline.check.confidence import chance, log_odds
from commentary_studio.models.pipeline.check.details import Detail
from commentary_studio.models.pipeline.see.framing import View


class Examiner:
    def __init__(self, backend: Backend, on_step: Callable[[], None]) -> None:
        self._backend = backend
        self._on_step = on_step

    def examine(
        self, details: Iterable[Detail], views: Sequence[View], drafted_ms: tuple[int, ...] = ()
    ) -> dict[Detail, Finding]:
        """All of one frame's details are judged in one pass."""
        wanted = list(dict.fromkeys(details))
        claims = list(dict.fromkeys(claim for detail in wanted for claim in (detail.claim, *detail.rivals)))
        if not claims:
            return {}
        verdicts = [
            dict(zip(claims, self._backend.judge(view.picture, claims, self._on_step), strict=True)) for view in views
        ]
        return {
            detail: Finding(
                claim=detail.label,
                confidence=chance(fmean(log_odds(detail, own) for own in verdicts)),
                drafted_ms=drafted_ms,
                checked_ms=tuple(view.time_ms for view in views),
                box=views[0].box,
            )
            for detail in wanted
        }

    def likeliest(
        self, choices: dict[str, Detail], views: Sequence[View], drafted_ms: tuple[int, ...]
    ) -> tuple[str, Finding]:
        found = self.examine(choices.values(), views, drafted_ms)
        best = max(choices, key=lambda name: found[choices[name]].confidence)
        return best, found[choices[best]]


def left_out(finding: Finding) -> Finding:
    return replace(finding, kept=False)
