"""Whether steps rest on evidence: what is called under a wrong playbook, on a still picture, and live."""

import argparse
import random
import subprocess
import tempfile
import time
import warnings
from pathlib import Path

import commentary_studio
from benchmarks.truth.videos import GROUPS, Case, duration_ms, list_cases
from commentary_studio import Utterance
from commentary_studio.core.domain.details import details_of
from commentary_studio.core.domain.evidence import evidence_of
from commentary_studio.core.generation.playbooks import shipped_playbooks
from commentary_studio.core.jobs.lines import Collector
from commentary_studio.core.live.jobs import LiveJob
from commentary_studio.models.pipeline.live import comment_live

WRONG_PLAYBOOKS = 3  # For each video, all of other groups than the one that is recognised in it.
LIVE_GOAL_MS = 2500


def steps_in(lines: tuple[Utterance, ...], playbook: str) -> list[Utterance]:
    family = shipped_playbooks()[playbook].family or playbook
    return [line for line in lines if any(key.startswith(f"{family} ") for key in details_of(line).tells or ())]


def lines_of(path: Path, playbook: str | None = None) -> tuple[Utterance, ...]:
    return commentary_studio.generate(path, playbook=playbook, dialogue="ignore").utterances


def still_of(case: Case, folder: str) -> Path:
    """Its middle frame, held for 10 s."""
    path = Path(folder, f"{case.name}.mp4")
    middle = ["-ss", f"{duration_ms(case.path) // 2}ms", "-i", case.path, "-an"]
    held = ["-vf", "trim=end_frame=1,loop=-1:1,setpts=N/25/TB,scale=640:-2", "-t", "10", "-r", "25"]
    subprocess.run(["ffmpeg", "-v", "error", *middle, *held, path], check=True)
    return path


def live_delays_ms(case: Case, playbook: str) -> list[int]:
    """The video plays in real time. A delay runs from the first frame that shows a step to the start of its line."""
    began: list[float] = []

    def playhead() -> int:
        began[:] = began or [time.monotonic()]
        return round(1000 * (time.monotonic() - began[0]))

    comment_live(LiveJob(str(case.path)), made := Collector(lambda event: None), playhead)
    steps = steps_in(tuple(made.lines), playbook)
    return [line.start_ms - evidence_of(line).findings[0].checked_ms[0] for line in steps]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--split", choices=("tuning", "held-out"), default="held-out")
    split = parser.parse_args().split
    warnings.simplefilter("ignore")
    playbooks = shipped_playbooks()
    draws = random.Random(0)
    wrong = [0, 0]  # The steps that were called, and those that could have been.
    still = [0, 0]
    delays_ms = []
    cases = [case for case in list_cases(split, copies=False) if case.name.startswith(GROUPS["sport-and-how-to"])]
    with tempfile.TemporaryDirectory() as folder:
        for case in cases:
            names = [name for line in lines_of(case.path) if (name := details_of(line).activity)]
            right = playbooks.get(names[-1]) if names else None
            print(f"{case.name}: {', '.join(dict.fromkeys(names)) or 'nothing'}", flush=True)
            others = [
                name
                for name, own in playbooks.items()
                if own.steps and own.say and own.group != (right and right.group)
            ]
            for name in draws.sample(others, WRONG_PLAYBOOKS):
                wrong[0] += len(steps_in(lines_of(case.path, name), name))
                wrong[1] += len(playbooks[name].steps)
            if right:
                still[0] += len(steps_in(lines_of(still_of(case, folder), names[-1]), names[-1]))
                still[1] += len(right.steps or playbooks.get(right.family, right).steps)
                delays_ms += live_delays_ms(case, names[-1])
    print(f"Under a wrong playbook: {wrong[0]} of {wrong[1]} steps. On a still picture: {still[0]} of {still[1]}.")
    print(
        f"Live: {sum(own <= LIVE_GOAL_MS for own in delays_ms)} of {len(delays_ms)} steps in time:", sorted(delays_ms)
    )


if __name__ == "__main__":
    main()
