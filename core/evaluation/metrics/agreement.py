"""How far two annotators agree (open-domain paper, 3.2 and A.2), and what a data set holds (its Table 1)."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import product

import numpy as np

from commentary_studio.core.domain.commentary import Track, Video, extent_ms, without_rejected
from commentary_studio.core.domain.takes import annotator_of
from commentary_studio.core.evaluation.metrics.evaluation import Scorer
from commentary_studio.core.evaluation.metrics.sacre import SacreBleu
from commentary_studio.core.evaluation.metrics.scores import Measure, Numbers, Score, Unscorable, attempt, mean_of
from commentary_studio.core.evaluation.metrics.timing import agreement_tiou, spans_of
from commentary_studio.core.jobs.messages import Progress, Report


def content_matrix(one: Track, other: Track, sacre: SacreBleu) -> Numbers:
    """sacreBLEU of each of `one`'s lines, as the hypothesis, against each of `other`'s."""
    cells = [sacre.of_line(line.text, reference.text) for line in one.utterances for reference in other.utterances]
    return np.reshape(cells, (len(one.utterances), len(other.utterances)))


def agreement(
    pairs: Sequence[tuple[Track, Track]], scorer: Scorer, report: Report
) -> tuple[list[Score], list[Numbers]]:
    """The scores as means over the videos, and each video's content matrix. Every track must have lines."""
    matrices = []
    tious = []
    for number, (one, other) in enumerate(pairs):
        report(Progress("score", "Comparing annotators", number, len(pairs)))
        matrices.append(content_matrix(one, other, scorer.sacre))
        tious.append(agreement_tiou(one, other))
    scores = [
        Score("tiou", "tIoU, %", 100 * float(np.mean(tious))),
        Score("sacrebleu", "sacreBLEU (BLEU-4)", float(np.mean([matrix.mean() for matrix in matrices]))),
    ]
    if scorer.settings.spice:
        scores.append(attempt("spice", "SPICE", partial(_spice, pairs, scorer)))
    return scores, matrices


def _spice(pairs: Sequence[tuple[Track, Track]], scorer: Scorer) -> Measure:
    """All videos go in one call, since SPICE is slow to start."""
    texts = []
    references = []
    for one, other in pairs:
        for line, reference in product(one.utterances, other.utterances):
            texts.append(line.text)
            references.append([reference.text])
    values = scorer.measure("spice", texts, references).each
    video_edges = np.cumsum([len(one.utterances) * len(other.utterances) for one, other in pairs])[:-1]
    return mean_of([video.mean() for video in np.split(values, video_edges)])


@dataclass(frozen=True)
class _Annotation:
    """One track's lines for one video."""

    video_id: str
    video_seconds: float
    annotator: str
    spans: Numbers  # In seconds.

    @property
    def gaps(self) -> Numbers:
        """The time before each line but the first, which is negative where the line overlaps an earlier one."""
        return np.asarray(self.spans[1:, 0] - np.maximum.accumulate(self.spans[:-1, 1]))

    @property
    def coverage(self) -> float:
        spoken_seconds = self.spans[:, 1].max() - self.spans[0, 0] - self.gaps.clip(0).sum()
        return min(1, float(spoken_seconds) / self.video_seconds)


def statistics(videos: Sequence[Video]) -> list[Score]:
    annotations = [annotation for video in videos for annotation in _annotations(video)]
    if not annotations:
        return [Score("videos", "Videos", None, "there are no lines")]
    lengths = list({each.video_id: each.video_seconds for each in annotations}.values())
    annotators = {each.annotator.casefold() for each in annotations if each.annotator}
    line_count = sum(len(each.spans) for each in annotations)
    overlapping = [(each.gaps < 0).any() for each in annotations]
    return [
        Score("videos", "Videos", len(lengths)),
        Score("hours", "Total duration, h", sum(lengths) / 3600),
        Score("longest", "Longest video, s", max(lengths)),
        Score("shortest", "Shortest video, s", min(lengths)),
        Score("annotations", "Annotations", len(annotations)),
        Score("annotators", "Annotators", len(annotators) or None, "" if annotators else "none is named"),
        Score("annotated_hours", "Annotated duration, h", sum(each.video_seconds for each in annotations) / 3600),
        Score("lines", "Lines", line_count),
        Score("lines_per_annotation", "Lines an annotation", line_count / len(annotations)),
        Score("with_overlap", "Annotations with overlap, %", 100 * float(np.mean(overlapping))),
        attempt("silence", "Mean silence, s", partial(_mean_silence, annotations)),
        Score("coverage", "Video covered, %", 100 * float(np.mean([each.coverage for each in annotations]))),
    ]


def _annotations(video: Video) -> list[_Annotation]:
    """A video whose length is not known counts up to its last line."""
    seconds = (video.duration_ms or extent_ms(video)) / 1000
    tracks = [track for track in map(without_rejected, video.tracks) if track.utterances]
    return [_Annotation(video.id, seconds, annotator_of(track), spans_of(track) / 1000) for track in tracks]


def _mean_silence(annotations: Sequence[_Annotation]) -> float:
    silences = np.concatenate([each.gaps for each in annotations]).clip(0)
    if not len(silences):
        raise Unscorable("no annotation has two lines")
    return float(silences.mean())
