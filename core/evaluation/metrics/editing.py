"""How much people have changed of what a machine wrote. Only videos on which someone has begun are counted."""

from collections.abc import Callable, Sequence

import numpy as np

from commentary_studio.core.domain.commentary import Track, without_rejected
from commentary_studio.core.domain.originals import as_written
from commentary_studio.core.evaluation.metrics.scores import Measure, Score, Unscorable, attempt, share
from commentary_studio.core.evaluation.metrics.systems import Case, is_edited
from commentary_studio.core.evaluation.metrics.tokens import words


def word_distance(one: Sequence[str], other: Sequence[str]) -> int:
    """Levenshtein's, a row at a time, since a match has thousands of words."""
    numbers = {word: number for number, word in enumerate(other)}
    target = np.array([numbers[word] for word in other], np.int32)
    row = steps = np.arange(len(other) + 1, dtype=np.int32)
    for word in one:
        without_insertions = row + 1
        without_insertions[1:] = np.minimum(without_insertions[1:], row[:-1] + (target != numbers.get(word, -1)))
        row = np.minimum.accumulate(without_insertions - steps) + steps
    return int(row[-1])


def _edited_words(written: Track, corrected: Track) -> tuple[int, int]:
    before, after = ([word for line in own.utterances for word in words(line.text)] for own in (written, corrected))
    return 0 if before == after else word_distance(before, after), len(before)


def _edited_lines(written: Track, corrected: Track) -> tuple[int, int]:
    kept = {(line.start_ms, line.end_ms, line.text) for line in corrected.utterances}
    lines = written.utterances
    return sum((line.start_ms, line.end_ms, line.text) not in kept for line in lines), len(lines)


# By name: the title, and how a video's part and whole are counted.
FIGURES: dict[str, tuple[str, Callable[[Track, Track], tuple[int, int]]]] = {
    "edit_rate": ("Edit rate", _edited_words),
    "edited_lines": ("Edited lines", _edited_lines),
}


def reviewed(cases: Sequence[Case]) -> list[Case]:
    """The cases have their tracks as they are stored."""
    return [
        case
        for case in cases
        if case.track.kind == "generated"
        if any(line.review != "unreviewed" for line in case.track.utterances) or is_edited(case.track)
    ]


def figure(name: str, cases: Sequence[Case]) -> Score:
    title, count = FIGURES[name]

    def measure() -> Measure:
        if not cases:
            raise Unscorable("it has no machine's lines that someone has reviewed")
        counts = np.array([count(as_written(case.track), without_rejected(case.track)) for case in cases], float)
        return Measure(counts, lambda sums: 100 * share(sums[..., 0], sums[..., 1]))

    return attempt(name, title, measure, [case.video.id for case in cases])
