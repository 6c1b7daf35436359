"""How far two annotators agree (open-domain paper, 3.2 and A.2), and what a data set holds (its Table 1)."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from commentary_studio.core.domain.commentary import Track, Video, extent_ms, without_rejected
from commentary_studio.core.domain.takes import annotator_of
from commentary_studio.core.evaluation.metrics.evaluation import Scorer
from commentary_studio.core.evaluation.metrics.sacre import SacreBleu
from commentary_studio.core.evaluation.metrics.scores import Measure, Numbers, Score, attempt, mean_of
from commentary_studio.core.evaluation.metrics.timing import agreement_tiou, spans_of
from commentary_studio.core.jobs.messages import Progress, Report


def content_matrix(one: Track, other: Track, sacre: SacreBleu) -> Numbers:
    """sacreBLEU of each of `one`'s lines, as the hypothesis, against each of `other`'s."""
    cells = [sacre.of_line(a.text, b.text) for a in one.utterances for b in other.utterances]
    return np.reshape(cells, (len(one.utterances), len(other.utterances)))


def agreement(
    pairs: Sequence[tuple[Track, Track]], scorer: Scorer, report: Report
) -> tuple[list[Score], list[Numbers]]:
    """Means over videos, and each video's matrix. Every track has lines."""
    matrices, fits = [], []
    for number, (one, other) in enumerate(pairs):
        report(Progress("score", "Comparing annotators", number, len(pairs)))
        matrices.append(content_matrix(one, other, scorer.sacre))
        fits.append(agreement_tiou(one, other))
    scores = [
        Score("tiou", "tIoU, %", 100 * float(np.mean(fits))),
        Score("sacrebleu", "sacreBLEU (BLEU-4)", float(np.mean([matrix.mean() for matrix in matrices]))),
    ]
    if scorer.settings.spice:
        scores.append(attempt("spice", "SPICE", partial(_spice, pairs, scorer)))
    return scores, matrices


def _spice(pairs: Sequence[tuple[Track, Track]], scorer: Scorer) -> Measure:
    cells = [(a.text, [b.text]) for one, other in pairs for a in one.utterances for b in other.utterances]
    each = scorer.measure("spice", *zip(*cells, strict=True)).each
    edges = np.cumsum([len(one.utterances) * len(other.utterances) for one, other in pairs])[:-1]
    return mean_of([video.mean() for video in np.split(each, edges)])


def statistics(videos: Sequence[Video]) -> list[Score]:
    """A video whose length is not known counts up to its last line."""
    tracks = [(v, kept) for v in videos for track in v.tracks if (kept := without_rejected(track)).utterances]
    if not tracks:
        return [Score("videos", "Videos", None, "there are no lines")]
    seconds = {video.id: (video.duration_ms or extent_ms(video)) / 1000 for video, _ in tracks}
    spans = [spans_of(track) / 1000 for _, track in tracks]
    gaps = [each[1:, 0] - np.maximum.accumulate(each[:-1, 1]) for each in spans]
    silences = np.concatenate(gaps).clip(0)
    covered = [each[:, 1].max() - each[0, 0] - gap.clip(0).sum() for each, gap in zip(spans, gaps, strict=True)]
    coverage = [min(1, time / seconds[video.id]) for time, (video, _) in zip(covered, tracks, strict=True)]
    annotators = {annotator_of(track).casefold() for _, track in tracks} - {""}
    return [
        Score("videos", "Videos", len(seconds)),
        Score("hours", "Total duration, h", sum(seconds.values()) / 3600),
        Score("longest", "Longest video, s", max(seconds.values())),
        Score("shortest", "Shortest video, s", min(seconds.values())),
        Score("annotations", "Annotations", len(tracks)),
        Score("annotators", "Annotators", len(annotators) or None, "" if annotators else "none is named"),
        Score("annotated_hours", "Annotated duration, h", sum(seconds[video.id] for video, _ in tracks) / 3600),
        Score("lines", "Lines", sum(map(len, spans))),
        Score("lines_per_annotation", "Lines an annotation", sum(map(len, spans)) / len(tracks)),
        Score("with_overlap", "Annotations with overlap, %", 100 * float(np.mean([(gap < 0).any() for gap in gaps]))),
        Score("silence", "Mean silence, s", float(silences.mean()))
        if len(silences)
        else Score("silence", "Mean silence, s", None, "no annotation has two lines"),
        Score("coverage", "Video covered, %", 100 * float(np.mean(coverage))),
    ]
