"""Runs the studio on the benchmark's videos, through its public API alone, so that any version can be measured."""

import json
import os
import resource
import tempfile
import time
from pathlib import Path

import commentary_studio
from benchmarks.common import DATA, Cost
from benchmarks.relay import Relay
from benchmarks.truth.copies import ensure_video
from benchmarks.truth.results import exchanges_path, lines_path, record_cost
from benchmarks.truth.videos import Case, duration_ms
from commentary_studio.core.base.folders import HOME_VARIABLE
from commentary_studio.core.servers import client

WARM_UP_VIDEO = DATA / "dialogue" / "friday.mp4"  # It shows people, so that the models for people load too.
_RELAY_PATIENCE_SECONDS = 3600


def generate_all(cases: list[Case], folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for case in cases:
        ensure_video(case)
    print(f"Measuring {Path(commentary_studio.__file__).parent}", flush=True)
    with tempfile.TemporaryDirectory() as home:
        os.environ[HOME_VARIABLE] = home
        commentary_studio.generate(WARM_UP_VIDEO)
        for case in cases:
            generate_one(case, folder)


def start_relay(requests: Path) -> Relay:
    client.PATIENCE_SECONDS = _RELAY_PATIENCE_SECONDS
    return Relay(requests)


def generate_through_relay(cases: list[Case], folder: Path, requests: Path) -> None:
    """Each video's requests and answers are kept beside its lines."""
    folder.mkdir(parents=True, exist_ok=True)
    relay = start_relay(requests)
    with tempfile.TemporaryDirectory() as home:
        os.environ[HOME_VARIABLE] = home
        commentary_studio.generate(WARM_UP_VIDEO, spans_ms=[], server=relay.url)  # The probes and the trial.
        for case in cases:
            relay.exchanges.clear()
            generate_one(case, folder, relay.url)
            exchanges_path(folder, case).write_text(json.dumps(relay.exchanges, indent=1), encoding="utf-8")


def generate_one(case: Case, folder: Path, server: str | None = None) -> None:
    began = time.perf_counter()
    track = commentary_studio.generate(case.path, server=server)
    cost = Cost(time.perf_counter() - began, _peak_gigabytes())
    length_ms = duration_ms(case.path)
    video = commentary_studio.Video(case.name, (track,), path=str(case.path), duration_ms=length_ms)
    commentary_studio.write(video, lines_path(folder, case))
    record_cost(folder, case, cost)
    print(
        f"{case.name}: {len(track.utterances)} lines for {length_ms / 1000:.0f} s in {cost.seconds:.1f} s", flush=True
    )


def _peak_gigabytes() -> float:
    """The most memory that this process has held so far."""
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9
