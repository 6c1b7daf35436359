"""How well `check` tells the labelled true lines from the false."""

from itertools import product

from benchmarks.truth.results import Line, Tracks
from benchmarks.truth.verdicts import Verdict
from benchmarks.truth.videos import Case, in_split
from commentary_studio import Notes, Utterance
from commentary_studio.core.domain.evidence import DOUBTFUL_BELOW
from commentary_studio.core.generation.jobs import CheckJob, LineChecked
from commentary_studio.core.generation.settings import GenerationSettings
from commentary_studio.core.jobs.messages import Event
from commentary_studio.models.pipeline.scoring import check_lines


def print_doubts(tracks: Tracks, verdicts: dict[str, Verdict], settings: GenerationSettings) -> None:
    settled = {key for key, own in verdicts.items() if own.verdict in ("true", "false")}
    wanted = {case: [line for line in lines if line.key in settled] for case, lines in tracks.items()}
    scored = [pair for case, lines in wanted.items() if lines for pair in confidences(case, lines, settings)]
    for split in ("tuning", "held-out", "all"):
        own = [(verdicts[line.key].verdict, confidence) for line, confidence in scored if in_split(line.video, split)]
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
