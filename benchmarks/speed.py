"""The time and memory of generating on the CPU, by stage, and beside the plain transformers way at the same spans."""

import argparse
import multiprocessing
import os
import resource
import shutil
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import median
from typing import TypeVar

import numpy as np
import torch

from benchmarks.common import DATA, Cost
from commentary_studio import Utterance
from commentary_studio.core.base.folders import HOME_VARIABLE, cache_folder
from commentary_studio.core.catalogue.downloads import model_folder
from commentary_studio.core.catalogue.models import DEFAULT_UTTERANCE
from commentary_studio.core.domain.commentary import Span
from commentary_studio.core.generation.jobs import GenerateJob
from commentary_studio.core.generation.settings import GenerationSettings
from commentary_studio.core.jobs.lines import Collector, LineMade
from commentary_studio.core.media.reader import VideoReader, probe
from commentary_studio.core.media.sample_video import sample_video
from commentary_studio.core.runs.models import find_model
from commentary_studio.models.backends.base import DESCRIBE
from commentary_studio.models.observers.loading import load_detectors
from commentary_studio.models.observers.pose import pose_model
from commentary_studio.models.pipeline.generation import generate_lines
from commentary_studio.models.runtime.loading import load_network
from commentary_studio.models.runtime.stopwatch import SECONDS

CPU = torch.device("cpu")
SETTINGS = GenerationSettings(device="cpu")
PLAIN_FRAMES = 2  # As many as we draft from and check against.
PLAIN_TOKENS = 16  # The most that one of our drafts has.
PLAIN_SIZE = 512, 512
PLAIN_IMAGE = f"<fake_token_around_image><global-img>{'<image>' * 64}<fake_token_around_image>"

_Result = TypeVar("_Result")


@dataclass(frozen=True)
class Run:
    lines: list[Utterance]
    seconds: float
    first_line_seconds: float | None
    stage_seconds: dict[str, float]
    peak_gigabytes: float

    @property
    def spans(self) -> tuple[Span, ...]:
        return tuple((line.start_ms, line.end_ms) for line in self.lines)


@dataclass(frozen=True)
class Runs:
    whole: Run
    regenerated: list[Run]
    at_spans: Run | None


def ignore(event: object) -> None:
    pass


def peak_gigabytes() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9


def in_new_process(work: Callable[..., _Result], *arguments: object) -> _Result:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(work, *arguments).result()


def run(job: GenerateJob) -> Run:
    line_seconds = []

    def note_line(event: object) -> None:
        if isinstance(event, LineMade):
            line_seconds.append(time.perf_counter() - began)

    made = Collector(note_line)
    SECONDS.clear()
    began = time.perf_counter()
    generate_lines(job, made)
    seconds = time.perf_counter() - began
    return Run(made.lines, seconds, min(line_seconds, default=None), dict(SECONDS), peak_gigabytes())


def run_with_empty_cache(job: GenerateJob) -> Run:
    shutil.rmtree(cache_folder(), ignore_errors=True)
    return run(job)


def warm_up() -> None:
    """Some observers load only once a video calls for them."""
    load_detectors(CPU, ignore).extractor()
    pose_model()
    run(GenerateJob(str(sample_video()), SETTINGS, spans=((0, 4000),)))


def measure_ours(video: Path, wants_spans: bool) -> Runs:
    with tempfile.TemporaryDirectory() as home:
        os.environ[HOME_VARIABLE] = home
        warm_up()
        whole = run_with_empty_cache(GenerateJob(str(video), SETTINGS))
        regenerated = [
            run(GenerateJob(str(video), replace(SETTINGS, seed=1), spans=(span,), said=tuple(whole.lines)))
            for span in whole.spans[::3]
        ]
        if not (wants_spans and whole.lines):
            return Runs(whole, regenerated, None)
        return Runs(whole, regenerated, run_with_empty_cache(GenerateJob(str(video), SETTINGS, spans=whole.spans)))


def measure_plain(video: Path, spans: tuple[Span, ...]) -> Cost:
    """One greedy, unchecked sentence a span. The inputs are built by hand, as the processor needs torchvision."""
    from transformers import AutoModelForImageTextToText, AutoTokenizer

    folder = model_folder(find_model(DEFAULT_UTTERANCE, "utterance"), ignore)
    network = load_network(AutoModelForImageTextToText, folder, CPU, torch.float32)
    tokenizer = AutoTokenizer.from_pretrained(folder)
    prompt = f"<|im_start|>User:{PLAIN_IMAGE * PLAIN_FRAMES}{DESCRIBE}<end_of_utterance>\nAssistant:"
    given = tokenizer(prompt, add_special_tokens=False, return_tensors="pt")
    stops = tokenizer.convert_tokens_to_ids([".", "<end_of_utterance>"])

    def describe(reader: VideoReader, span: Span) -> None:
        times_ms = np.linspace(*span, PLAIN_FRAMES, endpoint=False)
        pictures = np.stack([reader.picture_at(int(time_ms), PLAIN_SIZE) for time_ms in times_ms])
        pixels = torch.from_numpy(pictures).permute(0, 3, 1, 2)[None] / 127.5 - 1
        network.generate(**given, pixel_values=pixels, max_new_tokens=PLAIN_TOKENS, do_sample=False, eos_token_id=stops)

    with VideoReader(video) as reader:
        describe(reader, spans[0])  # To warm it.
        began = time.perf_counter()
        for span in spans:
            describe(reader, span)
        return Cost(time.perf_counter() - began, peak_gigabytes())


def stage_shares(made: Run) -> str:
    stages = sorted(made.stage_seconds.items(), key=lambda stage: -stage[1])
    stages.append(("other", made.seconds - sum(made.stage_seconds.values())))
    return ", ".join(f"{name} {seconds / made.seconds:.0%}" for name, seconds in stages)


def report_ours(video: Path, runs: Runs) -> None:
    whole = runs.whole
    length = probe(video).duration_ms / 1000
    print(f"{video.name}: {length:.0f} s, {len(whole.lines)} lines")
    print(f"  Made in {whole.seconds:.1f} s, {whole.seconds / length:.0%} of its length, {whole.peak_gigabytes:.2f} GB")
    print(f"  Stages: {stage_shares(whole)}", flush=True)
    if whole.lines:
        again = [each.seconds for each in runs.regenerated]
        print(f"  First line after {whole.first_line_seconds:.1f} s")
        print(f"  Regenerating, of {len(again)}: median {median(again):.2f} s, slowest {max(again):.2f} s", flush=True)


def report_comparison(ours: Run, plain: Cost, spans: int) -> None:
    print(f"  A line at given spans, with an empty cache: {ours.seconds / spans:.2f} s ({stage_shares(ours)})")
    print(f"  The plain way, unchecked: {plain.seconds / spans:.2f} s, {plain.peak_gigabytes:.2f} GB")
    print(f"  Ours is {plain.seconds / ours.seconds:.2f} times as fast", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    reels = sorted(DATA.glob("reels/*.mp4"))
    parser.add_argument("videos", nargs="*", type=Path, default=reels, help="by default, the test reels")
    parser.add_argument("--skip-plain", action="store_true", help="leave out the comparison at given spans")
    options = parser.parse_args()
    for video in options.videos:
        runs = in_new_process(measure_ours, video, not options.skip_plain)
        report_ours(video, runs)
        if runs.at_spans:
            spans = runs.whole.spans
            report_comparison(runs.at_spans, in_new_process(measure_plain, video, spans), len(spans))


if __name__ == "__main__":
    main()
