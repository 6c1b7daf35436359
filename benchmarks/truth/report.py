"""Prints a folder's figures for each split, and the lines behind them."""

import json
from pathlib import Path

from benchmarks.truth import figures
from benchmarks.truth.results import Line, Tracks, all_lines, exchanges_path, read_costs
from benchmarks.truth.story import story_figures
from benchmarks.truth.verdicts import Verdict
from benchmarks.truth.videos import Split, duration_ms, in_split

NAME_WIDTH = 40
CELL_WIDTH = 22


def print_figures(folder: Path, tracks: Tracks, verdicts: dict[str, Verdict], split: Split) -> None:
    splits: list[Split] = ["tuning", "held-out", "all"] if split == "all" else [split]
    columns = [_figures(folder, within(tracks, each), verdicts) for each in splits]
    print(f"\n{folder}")
    _print_row("", list(splits))
    for name in columns[-1]:
        _print_row(name, [column.get(name, "-") for column in columns])


def within(tracks: Tracks, split: Split) -> Tracks:
    return {case: lines for case, lines in tracks.items() if in_split(case.name, split)}


def _figures(folder: Path, tracks: Tracks, verdicts: dict[str, Verdict]) -> figures.Figures:
    originals = figures.of_kind(tracks, "original")
    return {
        **figures.truth_figures(originals, verdicts),
        **story_figures(originals),
        **_request_figures(folder, originals),
        **figures.pace_figures(originals),
        **figures.event_figures(originals),
        **figures.cost_figures(originals, read_costs(folder)),
        **figures.copy_figures(tracks),
    }


def _request_figures(folder: Path, tracks: Tracks) -> figures.Figures:
    relayed = [case for case in tracks if exchanges_path(folder, case).is_file()]
    requests = sum(len(json.loads(exchanges_path(folder, case).read_bytes())) for case in relayed)
    minutes = sum(duration_ms(case.path) for case in relayed) / 60_000
    return {"Requests a minute of video": f"{requests / minutes:.1f}"} if relayed else {}


def _print_row(name: str, cells: list[str]) -> None:
    print((name.ljust(NAME_WIDTH) + "".join(cell.ljust(CELL_WIDTH) for cell in cells)).rstrip())


def print_faults(tracks: Tracks, verdicts: dict[str, Verdict]) -> None:
    kept_sides = [line for line, swapped in figures.side_swaps(tracks).items() if swapped is False]
    _print_lines("Falls named where there is none", figures.false_fall_lines(tracks), verdicts)
    _print_lines("Falls named in other videos, for a verdict to settle", figures.unchecked_fall_lines(tracks), verdicts)
    _print_lines("Sides that the mirrored copy does not swap", kept_sides, verdicts)
    _print_lines("Events in a panned still", figures.panned_event_lines(tracks), verdicts)


def print_all_lines(tracks: Tracks, verdicts: dict[str, Verdict]) -> None:
    _print_lines("Lines", all_lines(tracks), verdicts)


def _print_lines(title: str, lines: list[Line], verdicts: dict[str, Verdict]) -> None:
    if lines:
        print(f"\n{title}:")
    for line in lines:
        print(f"  {line}  [{_describe(verdicts.get(line.key))}]")


def _describe(verdict: Verdict | None) -> str:
    if verdict is None:
        return "unlabelled"
    parts = [verdict.verdict]
    if verdict.grammar == "wrong":
        parts.append("wrong grammar")
    if verdict.why:
        parts.append(verdict.why)
    return "; ".join(parts)
