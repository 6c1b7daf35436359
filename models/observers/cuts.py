"""Cuts, so that the frames on either side of one are not read as one movement."""

from collections.abc import Iterator
from dataclasses import dataclass

from commentary_studio.core.domain.commentary import Span
from commentary_studio.models.observers.base import Context, Fact
from commentary_studio.models.observers.scenes import ELSEWHERE


@dataclass
class Cuts:
    context: Context

    def facts(self, span: Span) -> Iterator[Fact]:
        for change in self.context.timeline.scenes.changes(*span):
            if change.is_cut:
                where = "somewhere new" if change.novelty >= ELSEWHERE else "another view"
                at = change.time_ms, change.time_ms + 1
                yield Fact(
                    span=at,
                    text=f"The picture cuts to {where}.",
                    source="cuts",
                    kind="hint",
                    importance=change.novelty / 2,
                )
