"""Tracks' lines aligned by time, a row for each moment."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Literal

import numpy as np

from commentary_studio.core.domain.commentary import Span, Track, Video, without_rejected
from commentary_studio.core.evaluation.metrics.evaluation import Scorer
from commentary_studio.core.evaluation.metrics.scores import Unscorable
from commentary_studio.core.evaluation.metrics.soccer import SignificantWords
from commentary_studio.core.evaluation.metrics.systems import System
from commentary_studio.core.evaluation.metrics.timing import overlaps, spans_of
from commentary_studio.core.evaluation.metrics.tokens import words

Order = Literal["time", "worst", "different"]


@dataclass(frozen=True)
class Row:
    video: Video | None
    span: Span | None
    reference: str
    texts: tuple[str, ...]  # A system's each.
    scores: tuple[float | None, ...] = ()

    @property
    def unlikeness(self) -> float:
        """Of the two systems that share the fewest words; or of the only one and the reference."""
        texts = self.texts if len(self.texts) > 1 else (*self.texts, self.reference)
        return max(1 - len(a & b) / max(1, len(a | b)) for a, b in combinations((set(words(t)) for t in texts), 2))


def aligned_rows(video: Video, reference: Track | None, tracks: Sequence[Track | None]) -> list[Row]:
    """A line joins the row that it overlaps most, or begins its own. The reference's lines come first."""
    spans, cells = np.zeros((0, 2)), list[list[list[str]]]()
    for column, track in enumerate((reference, *tracks)):
        kept = without_rejected(track or Track(""))
        own = spans_of(kept)
        shared = overlaps(own, spans)
        fit = shared / (np.diff(own) + np.diff(spans).T - shared)
        for line, span, fits in zip(kept.utterances, own, fit, strict=True):
            if not fits.any():
                spans = np.vstack([spans, span])
                cells.append([[] for _ in range(len(tracks) + 1)])
            cells[fits.argmax() if fits.any() else -1][column].append(line.text)
    rows = [
        Row(video, (int(start), int(end)), " ".join(first), tuple(map(" ".join, others)))
        for (start, end), (first, *others) in zip(spans, cells, strict=True)
    ]
    return sorted(rows, key=lambda row: row.span or (0, 0))


def rows_of(systems: Sequence[System]) -> list[Row]:
    if any(system.cases for system in systems):
        tracks = [{case.video.id: case.track for case in system.cases} for system in systems]
        cases = {case.video.id: case for system in systems for case in system.cases}
        return [
            row
            for key, c in cases.items()
            for row in aligned_rows(c.video, c.references[0], [t.get(key) for t in tracks])
        ]
    texts = [{pair.key: pair.text for pair in system.pairs} for system in systems]
    pairs = {pair.key: pair for system in systems for pair in system.pairs}
    return [Row(p.video, p.span, p.references[0], tuple(own.get(key, "") for own in texts)) for key, p in pairs.items()]


def scored(rows: Sequence[Row], scorer: Scorer) -> tuple[list[Row], str]:
    """Each line against its row's reference, from 0 to 1; and the name of the score."""
    cells = [(text, [row.reference]) for row in rows for text in row.texts if text and row.reference]
    values, title = np.zeros(0), "ROUGE-L"
    if cells:
        texts, references = zip(*cells, strict=True)
        values = scorer.measure("rouge_l", texts, references).each / 100
        with suppress(Unscorable):  # The table of scores says why.
            if scorer.settings.similarity:
                values, title = scorer.measure("similarity", texts, references).each, "Similarity"
    found = iter(values.tolist())
    return [replace(r, scores=tuple(next(found) if t and r.reference else None for t in r.texts)) for r in rows], title


def in_order(rows: Sequence[Row], order: Order) -> list[Row]:
    if order == "worst":
        return sorted(rows, key=lambda row: min((s for s in row.scores if s is not None), default=np.inf))
    if order == "different":  # Rows where a track is silent differ wholly, and tell the least.
        return sorted(rows, key=lambda row: (not all(row.texts), -row.unlikeness))
    return list(rows)


@dataclass(frozen=True)
class Piece:
    text: str
    differs: bool = False
    significant: bool = False


def marked(row: Row, column: int, significant: SignificantWords | None) -> list[Piece]:
    """Column -1 is the reference. A word differs if another system lacks it, or with one, the other column."""
    text = (*row.texts, row.reference)[column]
    if len(row.texts) == 1:
        others = [row.texts[0] if column < 0 else row.reference]
    else:
        others = [] if column < 0 else [other for index, other in enumerate(row.texts) if index != column]
    known = [set(words(other)) for other in others if other]
    pieces = []
    for part in re.findall(r"\[\w+\]|[\u3040-\u30ff\u3400-\u9fff]|[\w'’-]+|[^\w\[]+|.", text, re.DOTALL):
        tokens = words(part)
        is_significant = significant is not None and any(significant.group_of(t) is not None for t in tokens)
        pieces.append(Piece(part, any(token not in other for token in tokens for other in known), is_significant))
    return pieces
