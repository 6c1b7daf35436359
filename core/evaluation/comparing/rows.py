"""Tracks' lines aligned by time, a row for each moment."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Literal

import numpy as np

from commentary_studio.core.domain.commentary import UNSPACED_LETTERS, Span, Track, Video, without_rejected
from commentary_studio.core.evaluation.metrics.evaluation import Scorer
from commentary_studio.core.evaluation.metrics.scores import Numbers, Unscorable
from commentary_studio.core.evaluation.metrics.soccer import SignificantWords
from commentary_studio.core.evaluation.metrics.systems import System
from commentary_studio.core.evaluation.metrics.timing import spans_of, tiou
from commentary_studio.core.evaluation.metrics.tokens import words

Order = Literal["time", "worst", "different"]

REFERENCE_COLUMN = -1  # The systems' columns are numbered from 0.
# A word, or what lies between words.
_PIECE = re.compile(rf"\[\w+\]|[{UNSPACED_LETTERS}]|[\w'’-]+|[^\w\[]+|.", re.DOTALL)


@dataclass(frozen=True)
class Row:
    video: Video | None
    span: Span | None
    reference: str
    texts: tuple[str, ...]  # One for each system.
    scores: tuple[float | None, ...] = ()

    @property
    def unlikeness(self) -> float:
        """From 0 to 1, for the two systems that share the fewest words. A lone system is held against the reference."""
        texts = self.texts if len(self.texts) > 1 else (*self.texts, self.reference)
        word_sets = [set(words(text)) for text in texts]
        return max(1 - len(one & other) / max(1, len(one | other)) for one, other in combinations(word_sets, 2))

    def text_in(self, column: int) -> str:
        return self.reference if column == REFERENCE_COLUMN else self.texts[column]


def aligned_rows(video: Video, reference: Track | None, tracks: Sequence[Track | None]) -> list[Row]:
    """A line joins the row that it overlaps most, or begins its own. The reference's lines are placed first."""
    columns = [without_rejected(track or Track("")) for track in (reference, *tracks)]
    row_spans = np.zeros((0, 2))
    cells: list[list[list[str]]] = []  # The texts in each column of each row.
    for column, track in enumerate(columns):
        spans = spans_of(track)
        for line, span, fits in zip(track.utterances, spans, tiou(spans, row_spans), strict=True):
            if fits.any():
                cells[fits.argmax()][column].append(line.text)
            else:
                row_spans = np.vstack([row_spans, span])
                cells.append([[] for _ in columns])
                cells[-1][column].append(line.text)
    rows = []
    for (start_ms, end_ms), row_cells in zip(row_spans, cells, strict=True):
        reference_text, *texts = map(" ".join, row_cells)
        rows.append(Row(video, (int(start_ms), int(end_ms)), reference_text, tuple(texts)))
    return sorted(rows, key=lambda row: row.span or (0, 0))


def rows_of(systems: Sequence[System]) -> list[Row]:
    if any(system.cases for system in systems):
        return _rows_of_cases(systems)
    return _rows_of_pairs(systems)


def _rows_of_cases(systems: Sequence[System]) -> list[Row]:
    tracks_by_system = [{case.video.id: case.track for case in system.cases} for system in systems]
    cases = {case.video.id: case for system in systems for case in system.cases}
    rows = []
    for video_id, case in cases.items():
        rows += aligned_rows(case.video, case.references[0], [tracks.get(video_id) for tracks in tracks_by_system])
    return rows


def _rows_of_pairs(systems: Sequence[System]) -> list[Row]:
    texts_by_system = [{pair.key: pair.text for pair in system.pairs} for system in systems]
    pairs = {pair.key: pair for system in systems for pair in system.pairs}
    return [
        Row(pair.video, pair.span, pair.references[0], tuple(texts.get(key, "") for texts in texts_by_system))
        for key, pair in pairs.items()
    ]


def score_rows(rows: Sequence[Row], scorer: Scorer) -> tuple[list[Row], str]:
    """The rows with each line scored against the reference, from 0 to 1; and the title of that score."""
    texts = [text for row in rows for text in row.texts if text and row.reference]
    references = [[row.reference] for row in rows for text in row.texts if text and row.reference]
    values, title = _line_scores(texts, references, scorer)
    remaining = iter(values.tolist())
    scored = []
    for row in rows:
        scores = [next(remaining) if text and row.reference else None for text in row.texts]
        scored.append(replace(row, scores=tuple(scores)))
    return scored, title


def _line_scores(texts: Sequence[str], references: Sequence[Sequence[str]], scorer: Scorer) -> tuple[Numbers, str]:
    if texts and scorer.settings.similarity:
        with suppress(Unscorable):  # The table of scores says why.
            return scorer.measure("similarity", texts, references).each, "Similarity"
    return scorer.measure("rouge_l", texts, references).each / 100, "ROUGE-L"


def in_order(rows: Sequence[Row], order: Order) -> list[Row]:
    if order == "worst":
        return sorted(rows, key=lambda row: min((score for score in row.scores if score is not None), default=np.inf))
    if order == "different":  # Rows where a track is silent differ wholly, and tell the least.
        return sorted(rows, key=lambda row: (not all(row.texts), -row.unlikeness))
    return list(rows)


@dataclass(frozen=True)
class Piece:
    text: str
    differs: bool = False
    significant: bool = False


def marked(row: Row, column: int, significant: SignificantWords | None) -> list[Piece]:
    """A cell's text in pieces. A word differs if one of the texts that the cell is compared with lacks it."""
    word_sets = [set(words(other)) for other in _compared_with(row, column) if other]
    pieces = []
    for part in _PIECE.findall(row.text_in(column)):
        tokens = words(part)
        differs = any(token not in word_set for token in tokens for word_set in word_sets)
        is_significant = significant is not None and any(significant.group_of(token) is not None for token in tokens)
        pieces.append(Piece(part, differs=differs, significant=is_significant))
    return pieces


def _compared_with(row: Row, column: int) -> list[str]:
    """Several systems are compared with one another. A lone system and the reference are compared both ways."""
    is_reference = column == REFERENCE_COLUMN
    if len(row.texts) == 1:
        return [row.texts[0] if is_reference else row.reference]
    if is_reference:
        return []
    return [text for index, text in enumerate(row.texts) if index != column]
