"""How well `check` tells the labelled true lines from the false."""

import csv
from collections import defaultdict
from itertools import product
from pathlib import Path

from benchmarks.truth.results import Line, Tracks, all_lines
from benchmarks.truth.verdicts import Verdict
from benchmarks.truth.videos import Case, in_split
from commentary_studio import Notes, Utterance
from commentary_studio.core.domain.evidence import DOUBTFUL_BELOW
from commentary_studio.core.generation.jobs import CheckJob, LineChecked
from commentary_studio.core.generation.settings import GenerationSettings
from commentary_studio.core.jobs.messages import Event
from commentary_studio.models.pipeline.scoring import check_lines

_MOST = 100  # Of the true lines, and of the false.


def sampled(cases: list[Case], verdicts: dict[str, Verdict], tracks: Tracks | None) -> dict[Case, dict[Line, str]]:
    """Lines that are true or false, with which they are."""
    by_name = {case.name: case for case in cases}
    keys = {line.key for line in all_lines(tracks)} if tracks else verdicts.keys()
    labelled = [verdicts[key] for key in sorted(keys & verdicts.keys()) if verdicts[key].video in by_name]
    found: dict[Case, dict[Line, str]] = defaultdict(dict)
    for verdict in ("true", "false"):
        for own in [own for own in labelled if own.verdict == verdict][:_MOST]:  # The keys are hashes.
            found[by_name[own.video]][Line(own.video, own.start_ms, own.end_ms, own.text)] = verdict
    return found


def written(cases: list[Case]) -> dict[Case, dict[Line, str]]:
    """True and false lines that a large model wrote for this test, so that the small models had no part in them."""
    by_name = {case.name: case for case in cases}
    found: dict[Case, dict[Line, str]] = defaultdict(dict)
    with Path(__file__).with_name("written-lines.csv").open(encoding="utf-8") as file:
        for row in (row for row in csv.DictReader(file) if row["video"] in by_name):
            line = Line(row["video"], int(row["start_ms"]), int(row["end_ms"]), row["text"])
            found[by_name[line.video]][line] = "false" if row["fault"] else "true"
    return found


def print_doubts(labelled: dict[Case, dict[Line, str]], settings: GenerationSettings) -> None:
    scored = [(case, *pair) for case, lines in labelled.items() for pair in confidences(case, list(lines), settings)]
    for split in ("tuning", "held-out", "all"):
        own = [(labelled[case][line], confidence) for case, line, confidence in scored if in_split(line.video, split)]
        true = [confidence for verdict, confidence in own if verdict == "true"]
        false = [confidence for verdict, confidence in own if verdict == "false"]
        if true and false:
            area = sum((a > b) + (a == b) / 2 for a, b in product(true, false)) / (len(true) * len(false))
            print(f"{split}: doubts {_doubted(false)} false and {_doubted(true)} true lines; area under ROC {area:.2f}")


def confidences(case: Case, lines: list[Line], settings: GenerationSettings) -> list[tuple[Line, float]]:
    by_id = {(said := Utterance(line.start_ms, line.end_ms, line.text)).id: (line, said) for line in lines}
    found = []

    def hear(event: Event) -> None:
        if isinstance(event, LineChecked):
            found.append((by_id[event.line_id][0], event.evidence.confidence))

    check_lines(CheckJob(str(case.path), tuple(said for _, said in by_id.values()), settings, Notes()), hear)
    return found


def _doubted(values: list[float]) -> str:
    return f"{sum(own < DOUBTFUL_BELOW for own in values)} of {len(values)}"
