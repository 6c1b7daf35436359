"""The benchmark's figures, each worded as a cell of the report's table."""

import math
import re
from collections import Counter
from collections.abc import Callable

from benchmarks.common import Cost
from benchmarks.truth import events
from benchmarks.truth.activity import active_ms, active_seconds, starts_while_active
from benchmarks.truth.results import Line, Tracks, all_lines
from benchmarks.truth.verdicts import Verdict
from benchmarks.truth.videos import Case, Kind, duration_ms

Figures = dict[str, str]
Z_95 = 1.96


def wilson_interval(hits: int, total: int) -> tuple[float, float]:
    """The 95% interval of a share."""
    middle = hits + Z_95**2 / 2
    spread = Z_95 * math.sqrt(hits * (total - hits) / total + Z_95**2 / 4)
    return max(0, (middle - spread) / (total + Z_95**2)), min(1, (middle + spread) / (total + Z_95**2))


def share_true(lines: list[Line], verdicts: dict[str, Verdict]) -> str:
    """Every line is in the denominator, so a line without a verdict counts against."""
    if not any(line.key in verdicts for line in lines):
        return f"? of {len(lines)}"
    hits = sum(line.key in verdicts and verdicts[line.key].verdict == "true" for line in lines)
    low, high = wilson_interval(hits, len(lines))
    return f"{hits}/{len(lines)} {hits / len(lines):.0%} ({low * 100:.0f}-{high * 100:.0f})"


def truth_figures(tracks: Tracks, verdicts: dict[str, Verdict]) -> Figures:
    lines = all_lines(tracks)
    judged = [verdicts[line.key] for line in lines if line.key in verdicts]
    counts = Counter(verdict.verdict for verdict in judged)
    return {
        "Videos, and those with no line": f"{len(tracks)}, {sum(not track for track in tracks.values())}",
        "Lines true (95% interval)": share_true(lines, verdicts),
        "  after each video's first": share_true([line for line in lines if line.earlier], verdicts),
        "False, cannot tell, generic": f"{counts['false']}, {counts['cannot tell']}, {counts['generic']}",
        "Unlabelled": str(len(lines) - len(judged)),
        "Wrong pronoun or agreement": f"{sum(verdict.grammar == 'wrong' for verdict in judged)} of {len(judged)}",
    }


def pace_figures(tracks: Tracks) -> Figures:
    active = {case: active_seconds(case.path) for case in tracks}
    total_ms = sum(duration_ms(case.path) for case in tracks)
    busy_ms = sum(active_ms(active[case], duration_ms(case.path)) for case in tracks)
    busy_lines = sum(starts_while_active(line, active[case]) for case, lines in tracks.items() for line in lines)
    return {
        "Lines a minute": _rate(len(all_lines(tracks)), total_ms),
        "  while something happens": _rate(busy_lines, busy_ms),
    }


def event_figures(tracks: Tracks) -> Figures:
    return {
        "Falls named within 2 s": _named(tracks, _fall_starts, events.FALL),
        "Falls named where there is none": str(len(false_fall_lines(tracks))),
        "Falls named in other videos": str(len(unchecked_fall_lines(tracks))),
        "Entrances named within 2 s": _named(tracks, events.known_entrances, events.ENTRANCE),
    }


def cost_figures(tracks: Tracks, costs: dict[str, Cost]) -> Figures:
    timed = [(costs[case.name], duration_ms(case.path) / 1000) for case in tracks if case.name in costs]
    if not timed:
        return {}
    seconds = sum(cost.seconds for cost, _ in timed)
    length = sum(length for _, length in timed)
    return {
        "Time as a share of length": f"{seconds / length:.2f} ({seconds:.0f} s)",
        "  in the slowest video": f"{max(cost.seconds / length for cost, length in timed):.2f}",
        "Peak memory, GB": f"{max(cost.peak_gigabytes for cost, _ in timed):.2f}",
    }


def copy_figures(tracks: Tracks) -> Figures:
    mirrored = of_kind(tracks, "mirrored")
    portrait = of_kind(tracks, "portrait")
    backwards = of_kind(tracks, "reversed")
    panned = of_kind(tracks, "panned")
    if not (mirrored or portrait or backwards or panned):
        return {}
    swaps = Counter(side_swaps(tracks).values())
    return {
        "Mirrored: sides swapped, kept, unsaid": f"{swaps[True]}, {swaps[False]}, {swaps[None]}",
        "Mirrored: falls named": _named(mirrored, _fall_starts, events.FALL),
        "Portrait: falls named": _named(portrait, _fall_starts, events.FALL),
        "Mirrored, portrait: entrances named": _named(mirrored | portrait, events.known_entrances, events.ENTRANCE),
        "Mirrored, portrait: false falls": str(len(false_fall_lines(mirrored | portrait))),
        "Reversed: false falls": f"{len(false_fall_lines(backwards))} in {len(backwards)} videos",
        "Reversed: entrances named": _named(backwards, events.known_entrances, events.ENTRANCE),
        "Reversed: exits named": _named(backwards, events.known_exits, events.EXIT),
        "Panned: event lines": f"{len(panned_event_lines(tracks))} of {len(all_lines(panned))} lines",
    }


def of_kind(tracks: Tracks, kind: Kind) -> Tracks:
    return {case: lines for case, lines in tracks.items() if case.kind == kind}


def false_fall_lines(tracks: Tracks) -> list[Line]:
    found = []
    for case, lines in tracks.items():
        falls = events.known_falls(case)
        if falls is not None:
            found += events.false_falls(lines, falls)
    return found


def unchecked_fall_lines(tracks: Tracks) -> list[Line]:
    """Lines that name a fall in a video with no event labels. Only their verdicts can settle them."""
    unlabelled = {case: lines for case, lines in tracks.items() if events.known_falls(case) is None}
    return events.false_falls(all_lines(unlabelled), [])


def panned_event_lines(tracks: Tracks) -> list[Line]:
    return [line for line in all_lines(of_kind(tracks, "panned")) if events.names_event(line)]


def side_swaps(tracks: Tracks) -> dict[Line, bool | None]:
    """For each line that says left or right and has a mirrored copy, whether the copy says the other."""
    swaps = {}
    for case, mirrored in of_kind(tracks, "mirrored").items():
        original = tracks.get(Case(case.source, "excerpt"), tracks.get(Case(case.source), []))
        swaps |= {line: events.sides_swap(line, mirrored) for line in original if events.sides(line)}
    return swaps


def _fall_starts(case: Case) -> list[int]:
    return [fall.start_ms for fall in events.known_falls(case) or []]


def _named(tracks: Tracks, times_of: Callable[[Case], list[int]], words: re.Pattern[str]) -> str:
    named = [events.is_named(time, words, lines) for case, lines in tracks.items() for time in times_of(case)]
    return f"{sum(named)} of {len(named)}" if named else "-"


def _rate(lines: int, length_ms: int) -> str:
    return f"{lines * 60_000 / length_ms:.1f} ({lines} in {length_ms / 1000:.0f} s)" if length_ms else "-"
