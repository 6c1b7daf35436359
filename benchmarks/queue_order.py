"""How many false lines the correction queue's first 30% holds, over every line that has a model-labelled verdict."""

from benchmarks.truth.doubts import confidences
from benchmarks.truth.results import Line
from benchmarks.truth.verdicts import read_verdicts
from benchmarks.truth.videos import in_split, list_cases
from commentary_studio.core.generation.settings import GenerationSettings

_SHARE = 0.3


def main() -> None:
    by_line = {Line(own.video, own.start_ms, own.end_ms, own.text): own.verdict for own in read_verdicts().values()}
    scored = []
    for case in list_cases("all", copies=False, eventful=False):
        if lines := [line for line in by_line if line.video == case.name]:
            scored += confidences(case, lines, GenerationSettings())
    scored.sort(key=lambda pair: pair[1])
    for split in ("tuning", "held-out", "all"):
        queue = [by_line[line] for line, _ in scored if in_split(line.video, split)]
        first = queue[: round(_SHARE * len(queue))]
        caught = f"{first.count('false')} of the {queue.count('false')} false ones"
        print(f"{split}: the first {len(first)} of {len(queue)} lines hold {caught}")


if __name__ == "__main__":
    main()
