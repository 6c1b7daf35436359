"""Mending the times of lines that do not fit when they are spoken."""

import math
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from commentary_studio.core.base.timecodes import LONGEST_MS
from commentary_studio.core.domain.commentary import Notes, Span, Utterance
from commentary_studio.core.domain.line_takes import as_heard, chosen_take
from commentary_studio.core.domain.quiet import MOST_SHIFT_MS, Quiet
from commentary_studio.core.jobs.messages import Event, Progress, Report
from commentary_studio.core.listening.soundtrack import find_quiet
from commentary_studio.core.media.reader import VideoReader
from commentary_studio.core.tts.schedule import BREATH_MS, fastest

MOST_SHORTENINGS = 3  # A line is told shorter, and measured again, at most so often.
_LEAST_ROOM_MS = 700  # Not even the shortest wording would fit in less.


class Fitting(NamedTuple):
    lines: list[Utterance]  # All of them, in their order, with their new times.
    too_long: list[Utterance]  # Each has all the room that there is, and needs fewer words.
    homeless: list[Utterance]  # There is no room near these, so they stay as they were.


class Room(NamedTuple):
    end_ms: int | None
    quiet: Quiet


def room_in(video: Path | None, notes: Notes, dialogue: str | None, report: Report) -> Room:
    def only_progress(event: Event) -> None:
        if isinstance(event, Progress):
            report(event)

    with VideoReader(video) if video else nullcontext() as reader:
        return Room(reader.info.duration_ms if reader else None, find_quiet(reader, notes, dialogue, only_progress))


def fit_lines(lines: Sequence[Utterance], lengths_ms: Sequence[int], end_ms: int | None, quiet: Quiet) -> Fitting:
    """A line first uses the gap after it, and then the voice's speed. Only if it still does not fit is it moved.

    A line with a take stays where it was spoken, in the words that were spoken.
    """
    fitting = Fitting([], [], [])
    free_ms = 0
    for line, following, length_ms in zip(lines, [*lines[1:], None], lengths_ms, strict=False):
        last_ms = min(as_heard(following).start_ms if following else LONGEST_MS, end_ms or LONGEST_MS)
        if chosen_take(line):
            start_ms = max(free_ms, as_heard(line).start_ms)
            free_ms = start_ms + length_ms
            if free_ms > last_ms or quiet.collision(start_ms, free_ms):
                fitting.homeless.append(line)
            fitting.lines.append(line)
            continue
        gaps = quiet.gaps(max(free_ms, line.start_ms - MOST_SHIFT_MS), last_ms)
        places = [_place_in(gap, line, length_ms) for gap in gaps if gap[0] <= line.start_ms + MOST_SHIFT_MS]
        best = min(places, key=lambda place: _faults(place, line, length_ms), default=None)
        if best is None or best[1] - best[0] < min(_LEAST_ROOM_MS, _quickest_ms(line, length_ms)):
            fitting.homeless.append(line)
        else:
            line = replace(line, start_ms=best[0], end_ms=best[1])
            free_ms = line.end_ms
            if best[1] - best[0] < _quickest_ms(line, length_ms):
                fitting.too_long.append(line)
        fitting.lines.append(line)
    return fitting


def _quickest_ms(line: Utterance, length_ms: int) -> int:
    return math.ceil(length_ms / fastest(line))


def _place_in(gap: Span, line: Utterance, length_ms: int) -> Span:
    first_ms, last_ms = gap
    start_ms = max(first_ms, line.start_ms)
    if last_ms - start_ms < _quickest_ms(line, length_ms):
        start_ms = max(first_ms, last_ms - length_ms - BREATH_MS)
    return start_ms, min(last_ms, max(start_ms + length_ms, line.end_ms + start_ms - line.start_ms))


def _faults(place: Span, line: Utterance, length_ms: int) -> tuple[int, int]:
    return max(0, _quickest_ms(line, length_ms) - (place[1] - place[0])), abs(place[0] - line.start_ms)
