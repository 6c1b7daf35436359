"""Figures that need no reference. Each is a percentage over a system's videos."""

from collections.abc import Callable, Sequence

import numpy as np

from commentary_studio.core.base.errors import StudioError
from commentary_studio.core.domain.doubts import confidence_of
from commentary_studio.core.domain.quiet import joined_spans
from commentary_studio.core.evaluation.metrics.scores import Measure, Score, Unscorable, attempt, share
from commentary_studio.core.evaluation.metrics.systems import Case
from commentary_studio.core.evaluation.metrics.timing import overlapping, spans_of
from commentary_studio.core.evaluation.metrics.tokens import words
from commentary_studio.core.jobs.messages import Report
from commentary_studio.core.listening.soundtrack import listen
from commentary_studio.core.media.videos import existing_file

_RECENT_LINES = 10
_REPEAT_SHARE = 0.8  # Of the words that either of two lines has.

Counts = tuple[float, float]  # A part, and the whole that it is of.


def _supported(case: Case, threshold: float, report: Report) -> Counts:
    checked = [own for line in case.track.utterances if line.details and (own := confidence_of(line)) is not None]
    return sum(own >= threshold for own in checked), len(checked)


def _repeated(case: Case, threshold: float, report: Report) -> Counts:
    lines = [set(words(line.text)) for line in case.track.utterances if line.text.strip()]
    repeats = (
        any(
            len(own & other) >= _REPEAT_SHARE * len(own | other)
            for other in lines[max(0, index - _RECENT_LINES) : index]
        )
        for index, own in enumerate(lines)
    )
    return sum(repeats), len(lines)


def _over_speech(case: Case, threshold: float, report: Report) -> Counts:
    file = existing_file(case.video)
    if file is None:
        return 0, 0
    try:
        speech = listen(file, case.video.notes.sound_stream, report).speech
    except StudioError as error:
        raise Unscorable(str(error)) from error
    spans = spans_of(case.track)
    shared_ms = overlapping(spans, np.array(joined_spans(speech), float).reshape(-1, 2)).shared_ms
    return float(shared_ms.sum()), float(np.diff(spans).sum())


# By name: the title, how a video is counted, and why there may be nothing to count.
FIGURES: dict[str, tuple[str, Callable[[Case, float, Report], Counts], str]] = {
    "supported": ("Picture support", _supported, "the lines have not been checked against the picture"),
    "repetition": ("Repetition", _repeated, "there are no lines"),
    "over_speech": ("Speech overlap", _over_speech, "the videos' files are not at hand"),
}


def figure(name: str, cases: Sequence[Case], threshold: float, report: Report) -> Score:
    title, count, why = FIGURES[name]

    def measure() -> Measure:
        counts = np.array([count(case, threshold, report) for case in cases], float).reshape(-1, 2)
        if not counts[:, 1].any():
            raise Unscorable(why)
        return Measure(counts, lambda sums: 100 * share(sums[..., 0], sums[..., 1]))

    return attempt(name, title, measure, [case.video.id for case in cases])
