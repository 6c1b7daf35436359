"""What the recipes for wording share."""

from collections.abc import Iterable, Sequence
from typing import TypeVar

from commentary_studio.core.base.errors import StudioError
from commentary_studio.core.evaluation.metrics.evaluation import Scorer, ScoringSettings
from commentary_studio.core.evaluation.metrics.systems import Pair
from commentary_studio.core.jobs.messages import Report
from commentary_studio.core.runs.data import Line, Sample
from commentary_studio.models.training.loop import Validation

_Item = TypeVar("_Item")
SHOWN_SAMPLES = 8  # A validation keeps so many lines for the user to read.


def in_context(sample: Sample, count: int) -> Iterable[tuple[Line, tuple[str, ...]]]:
    """Each line, with the annotator's own lines before it."""
    for index, line in enumerate(sample.lines):
        yield line, tuple(earlier.text for earlier in sample.lines[max(0, index - count) : index])


def spread(items: Sequence[_Item], most: int) -> list[_Item]:
    """At most `most` of the items, evenly spaced."""
    count = min(most, len(items))
    return [items[index * len(items) // count] for index in range(count)]


def judged(made: Sequence[str], wanted: Sequence[str], report: Report) -> Validation:
    """Similarity picks the checkpoint: on a few dozen lines CIDEr and BLEU are mostly noise, and reward bland ones."""
    pairs = [Pair(number, text, (other,)) for number, (text, other) in enumerate(zip(made, wanted, strict=True))]
    scores = Scorer(ScoringSettings(), report).of_pairs(pairs)
    if scores["similarity"].value is None:
        raise StudioError(f"The run cannot be validated: {scores['similarity'].why}")
    known = (scores[name] for name in ("similarity", "cider", "sacrebleu"))
    figures = {score.title: score.value for score in known if score.value is not None}
    return Validation(figures, spread(list(zip(wanted, made, strict=True)), SHOWN_SAMPLES))
