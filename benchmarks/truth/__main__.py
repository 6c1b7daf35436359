"""Measures how much of the commentary on unedited video is true, and whether it names what happens."""

import argparse
import shutil
from argparse import Namespace
from collections.abc import Callable
from pathlib import Path

from benchmarks.truth import story
from benchmarks.truth.generate import generate_all, generate_through_relay, start_relay
from benchmarks.truth.report import print_all_lines, print_faults, print_figures, within
from benchmarks.truth.results import all_lines, read_tracks
from benchmarks.truth.sheets import write_sheets
from benchmarks.truth.storyboards import write_storyboard
from benchmarks.truth.verdicts import read_labels, read_verdicts, write_verdicts
from benchmarks.truth.videos import GROUPS, in_split, list_cases
from commentary_studio.core.generation.settings import GenerationSettings


def generate(options: Namespace) -> None:
    """Writes each video's commentary into a folder, with the time and memory that it took."""
    cases = list_cases(options.split, copies=True)
    if unknown := set(options.only) - {case.name for case in cases}:
        raise SystemExit(f"Not among the videos of split {options.split!r}: {', '.join(sorted(unknown))}")
    names = options.only or [case.name for case in cases if case.kind == "original"]
    chosen = [case for case in cases if case.name in names or (options.copies and case.original in names)]
    if options.relay:
        generate_through_relay(chosen, options.folder, options.relay)
    else:
        generate_all(chosen, options.folder)


def storyboards(options: Namespace) -> None:
    """Draws whole videos, for their key moments to be written down in moments.json."""
    for case in list_cases(options.split, copies=False):
        write_storyboard(case, options.out)
    shutil.copyfile(Path(__file__).with_name("instructions-moments.txt"), options.out / "INSTRUCTIONS.txt")


def coverage(options: Namespace) -> None:
    """Writes a task for each commentary that has not been judged against its video's key moments."""
    for folder in options.folders:
        story.write_coverage_tasks(read_tracks(folder, list_cases(options.split, copies=False)), options.out)


def prefer(options: Namespace) -> None:
    """Counts the videos on which each folder's lines are preferred. With --out, writes the tasks in both orders."""
    first, second = (read_tracks(own, list_cases(options.split, copies=False)) for own in options.folders)
    if options.out:
        story.write_preference_tasks(first, second, options.out / "one")
        story.write_preference_tasks(second, first, options.out / "other")
    print(story.preference_figures(first, second))


def judged(options: Namespace) -> None:
    """Merges the answers to coverage and preference tasks into the judgements."""
    print(f"{sum(map(story.merge_judgements, options.folders))} judgements merged")


def sheets(options: Namespace) -> None:
    """Draws a contact sheet for each line that has no verdict yet."""
    verdicts = read_verdicts()
    cases = list_cases(options.split, copies=options.copies)
    unlabelled = {}
    for folder in options.folders:
        for case, lines in read_tracks(folder, cases).items():
            unlabelled |= {line: case for line in lines if line.key not in verdicts}
    print(f"{write_sheets(unlabelled, options.out)} sheets to label in {options.out}")


def label(options: Namespace) -> None:
    """Checks filled-in files, and merges them into the verdicts."""
    labels = [verdict for path in options.files for verdict in read_labels(path)]
    new = {verdict.sheet: verdict for verdict in labels if in_split(verdict.video, options.split)}
    old = read_verdicts()
    write_verdicts((old | new).values())
    print(f"{len(new.keys() - old.keys())} verdicts added and {len(new.keys() & old.keys())} replaced")


def prune(options: Namespace) -> None:
    """Drops the split's verdicts on lines that are in none of the folders."""
    cases = list_cases(options.split, copies=True)
    used = {line.key for folder in options.folders for line in all_lines(read_tracks(folder, cases))}
    verdicts = read_verdicts().values()
    kept = [verdict for verdict in verdicts if verdict.sheet in used or not in_split(verdict.video, options.split)]
    write_verdicts(kept)
    print(f"{len(verdicts) - len(kept)} verdicts dropped and {len(kept)} kept")


def report(options: Namespace) -> None:
    """Prints each folder's figures. Lines of held-out videos are quoted only when --split asks for them."""
    verdicts = read_verdicts()
    split = options.split or "all"
    for folder in options.folders:
        cases = [case for case in list_cases(split, copies=True) if case.name.startswith(GROUPS.get(options.group, ""))]
        tracks = read_tracks(folder, cases)
        quoted = within(tracks, options.split or "tuning")
        print_figures(folder, tracks, verdicts, split)
        print_faults(quoted, verdicts)
        if options.lines:
            print_all_lines(quoted, verdicts)


def doubts(options: Namespace) -> None:
    """Runs `check` on labelled lines, and prints how many of the true and of the false it doubts."""
    # The other commands also run on versions that have no `check`.
    from benchmarks.truth.doubts import print_doubts, sampled, written

    settings = GenerationSettings(server=start_relay(options.relay).url if options.relay else "")
    cases, verdicts = list_cases(options.split, copies=False), read_verdicts()
    tracks = read_tracks(options.folder, cases) if options.folder else None
    print_doubts(written(cases) if options.written else sampled(cases, verdicts, tracks), settings)


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.truth", description=__doc__)
    commands = parser.add_subparsers(required=True)

    def add(run: Callable[[Namespace], None]) -> argparse.ArgumentParser:
        command = commands.add_parser(run.__name__, help=run.__doc__, description=run.__doc__)
        command.add_argument("--split", choices=["tuning", "held-out", "all"], default="all")
        command.set_defaults(run=run)
        return command

    command = add(generate)
    command.add_argument("folder", type=Path)
    command.add_argument("--copies", action="store_true", help="also the mirrored, reversed, portrait and panned ones")
    command.add_argument("--only", nargs="+", default=[], metavar="NAME", help="room2-fall-12, room2-fall-12.panned")
    command.add_argument("--relay", type=Path, help="have a model answer the requests that appear in this folder")
    add(storyboards).add_argument("out", type=Path)
    command = add(coverage)
    command.add_argument("out", type=Path)
    command.add_argument("folders", type=Path, nargs="+")
    command = add(prefer)
    command.add_argument("folders", type=Path, nargs=2)
    command.add_argument("--out", type=Path)
    add(judged).add_argument("folders", type=Path, nargs="+")
    command = add(sheets)
    command.add_argument("out", type=Path)
    command.add_argument("folders", type=Path, nargs="+")
    command.add_argument("--copies", action="store_true", help="also for the lines on copies")
    command = add(label)
    command.add_argument("files", type=Path, nargs="+", help="CSV files in the folder of their sheets")
    command = add(prune)
    command.add_argument("folders", type=Path, nargs="+")
    command = add(doubts)
    command.add_argument("--relay", type=Path, help="have a model answer the requests that appear in this folder")
    command.add_argument("--written", action="store_true", help="check the lines of written-lines.csv instead")
    command.add_argument("folder", type=Path, nargs="?", help="without one, a sample of every writer's lines")
    command = add(report)
    command.add_argument("folders", type=Path, nargs="+")
    command.add_argument("--lines", action="store_true", help="also print each line with its verdict")
    command.add_argument("--group", choices=GROUPS, help="only the videos of one kind")
    command.set_defaults(split=None)
    return parser


if __name__ == "__main__":
    arguments = build_parser().parse_args()
    arguments.run(arguments)
