"""Whom a cue is about, and which frames show it best."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial

from commentary_studio.core.domain.commentary import Span
from commentary_studio.models.observers.cues import Cue
from commentary_studio.models.observers.framing import Framer, View
from commentary_studio.models.observers.glance import STEP_MS, Glance
from commentary_studio.models.observers.movement.events import Event
from commentary_studio.models.observers.movement.figures import Figure
from commentary_studio.models.observers.timeline import Timeline, Upcoming

FRAMES = {"fast": 2, "best": 4}  # Half to draft from, and half to check against.
APART_MS = 1000  # Between the first frame and the last: another moment, and still the same action.
SETTLED_MS = 750  # After a movement's end, when Check looks at the new posture.
_OPENING_MS = 2500  # A planned line is about what is on show as it starts.
_CODEC_NOISE = 12  # Levels of 255.
_LEAST_SUBJECT = 0.25  # Of the picture's height. Anyone smaller is part of the scenery.
_LEAST_COMPANY = 0.15  # Of the subject's area.


@dataclass(frozen=True)
class Look:
    at_hand: tuple[View, ...]
    figure: Figure | None
    people: int  # That the detector saw, not counting specks.
    awaited: Callable[[], View] | None = None  # Live: waits for the frame to check against.

    @cached_property
    def views(self) -> tuple[View, ...]:
        """In time order, except in a live look at a new posture."""
        return (*self.at_hand, self.awaited()) if self.awaited else self.at_hand

    @property
    def drafting(self) -> tuple[View, ...]:
        return self.at_hand[::2]

    @property
    def checking(self) -> tuple[View, ...]:
        return self.views[1::2]

    @property
    def is_frozen(self) -> bool:
        """Its frames are one picture, so none can be a second witness to another."""
        first, last = (view.picture.astype(int) for view in (self.views[0], self.views[-1]))
        return first.shape == last.shape and bool(abs(first - last).max() <= _CODEC_NOISE)


def look_at(
    cue: Cue, timeline: Timeline, framer: Framer, frames: int, shift: int = 0, *, is_close: bool = False
) -> Look | None:
    """None where there is nothing to see. `shift` moves the frames on by so many glances, where there is room.

    With `is_close`, drafts are made from the upper body alone, which shows what is in the hands.
    """
    times = _times(_longest_run(timeline.glances(*_window(cue))), frames, shift)
    if not times:
        return None
    upcoming = None if cue.events else timeline.upcoming
    if upcoming:
        times = times[:1]
    elif timeline.is_live and cue.events and cue.events[0].move in ("sinks", "rises"):
        times = _with_posture_first(times, timeline.shot_end_ms(cue.events[0].end_ms), cue.events[0])
    present = timeline.figures_at(times[0])
    figure = cue.events[0].figure if cue.events else _lone_subject(present, times)
    views = [
        framer.view(time_ms, figure.upper_body_at(time_ms), is_close=True)
        if figure and is_close and index % 2 == 0
        else framer.view(time_ms, figure.box_at(time_ms) if figure else None)
        for index, time_ms in enumerate(times)
    ]
    if None in views:
        return None
    at_hand = tuple(filter(None, views))
    awaited = partial(_later_view, at_hand[0], figure, timeline, framer, upcoming) if upcoming else None
    return Look(at_hand, figure, headcount(present, times[0]), awaited)


def _with_posture_first(times: list[int], shot_end_ms: int, event: Event) -> list[int]:
    """The model has just seen the frame that shows the new posture, so asking it who that is costs no other."""
    seen_ms = min(event.end_ms + SETTLED_MS, shot_end_ms)
    return [seen_ms, *sorted(times, key=lambda own: own == seen_ms)][: len(times)]


def _later_view(first: View, figure: Figure | None, timeline: Timeline, framer: Framer, upcoming: Upcoming) -> View:
    """Of the same shot. If that had no other frame, the look is a frozen one."""
    upcoming.wait()
    time_ms = min(upcoming.time_ms, timeline.shot_end_ms(first.time_ms))
    return framer.view(time_ms, figure.box_at(time_ms) if figure else None) or first


def headcount(figures: list[Figure], time_ms: int) -> int:
    areas = [figure.box_at(time_ms).area for figure in figures if figure.kind == "person"]
    return sum(area >= _LEAST_COMPANY * max(areas) for area in areas)


def _window(cue: Cue) -> Span:
    start_ms, end_ms = cue.span
    if not cue.events:
        last_ms = end_ms if cue.reason == "given" else min(end_ms, start_ms + _OPENING_MS)
        return start_ms - start_ms % STEP_MS, last_ms
    event = cue.events[0]
    if event.move in ("leaves", "vanishes", "plunges"):
        return event.start_ms - APART_MS, event.start_ms + 2 * STEP_MS
    first_ms = event.end_ms + (STEP_MS if event.move == "enters" else 0)
    last_ms = min(first_ms + APART_MS, event.figure.gone_ms or first_ms + APART_MS)
    return min(first_ms, event.confirmed_ms - STEP_MS, last_ms - STEP_MS), last_ms + 1


def _longest_run(glances: list[Glance]) -> list[int]:
    runs: list[list[int]] = [[]]
    for glance in glances:
        if glance.is_cut or glance.is_blank:
            runs.append([])
        if not glance.is_blank:
            runs[-1].append(glance.time_ms)
    return max(runs, key=len)


def _times(run: list[int], count: int, shift: int) -> list[int]:
    if not run:
        return []
    reach = min(len(run) - 1, APART_MS * count // 2 // STEP_MS)
    spare = len(run) - 1 - reach
    first = (spare // 2 + shift) % (spare + 1)
    return [run[first + round(index * reach / (count - 1))] for index in range(count)]


def _lone_subject(present: list[Figure], times: list[int]) -> Figure | None:
    people = [figure for figure in present if figure.kind == "person"]
    figure = next(iter(people or present), None)
    if figure is None or headcount(present, times[0]) > 1 or (not people and present[1:]):
        return None
    box = figure.box_at(times[0])
    return figure if max(box.width, box.height) >= _LEAST_SUBJECT and figure.is_present(times[-1]) else None
