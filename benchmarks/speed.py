"""Generating beside the plain transformers way and the machine's own limit, on the same videos, spans and frames."""

import argparse
import multiprocessing
import os
import resource
import shutil
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from pathlib import Path
from statistics import mean, median
from typing import Any

import numpy as np
import torch
from transformers import AutoConfig, AutoTokenizer

import commentary_studio
from benchmarks.common import DATA
from commentary_studio import Utterance
from commentary_studio.core.catalogue import DEFAULT_UTTERANCE, find_model
from commentary_studio.core.downloads import model_folder
from commentary_studio.core.folders import HOME_VARIABLE, cache_folder
from commentary_studio.core.jobs import Collector, GenerateJob, GenerationSettings, LineMade
from commentary_studio.core.media.reader import VideoReader
from commentary_studio.core.media.sample import sample_video
from commentary_studio.models.backends.engines import Int8Engine
from commentary_studio.models.backends.int8 import llama, tower
from commentary_studio.models.runtime import conversion
from commentary_studio.models.runtime.onnx_graph import Graph
from commentary_studio.models.features.dinov2 import Dinov2
from commentary_studio.models.pipeline.generation import generate_lines
from commentary_studio.models.runtime.loading import SHELF, load_network
from commentary_studio.models.runtime.stopwatch import SECONDS, timed

PLAIN_TOKENS = 24
CPU, SETTINGS = torch.device("cpu"), GenerationSettings(device="cpu")
WORK: Counter[str] = Counter()


def ignore(event: object) -> None:
    pass


def folder() -> Path:
    return model_folder(find_model(DEFAULT_UTTERANCE, "utterance"), ignore)


def peak_gigabytes() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9


def apart(work: Callable[..., Any], *arguments: object) -> Any:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(work, *arguments).result()


def count(owner: type, method: str, name: str, amount: Callable[[Any], int] = len) -> None:
    inner = getattr(owner, method)

    def counting(self: object, items: object, *others: object) -> object:
        WORK[name] += amount(items)
        return inner(self, items, *others)

    setattr(owner, method, counting)


def run(job: GenerateJob) -> tuple[list[Utterance], float, float]:
    """The lines, and the seconds to the first and to the end."""
    began, times = time.perf_counter(), []
    generate_lines(
        job, made := Collector(lambda event: isinstance(event, LineMade) and times.append(time.perf_counter()))
    )
    return made.lines, times[0] - began, time.perf_counter() - began


def ours(video: Path) -> dict[str, Any]:
    count(Dinov2, "embed", "watched"), count(Int8Engine, "encode", "seen")
    count(llama.Text, "add_prompt", "prompt"), count(llama.Text, "advance", "written")
    with tempfile.TemporaryDirectory() as home:
        os.environ[HOME_VARIABLE] = home
        run(GenerateJob(str(sample_video()), SETTINGS, spans=((0, 4000),)))  # Warms the worker.
        SECONDS.clear(), WORK.clear()
        lines, first, total = run(GenerateJob(str(video), SETTINGS))
        found = {"first": first, "total": total, "stages": dict(SECONDS), "work": Counter(WORK)}
        shutil.rmtree(cache_folder() / "image-tokens")
        found["lines"], _, found["at spans"] = run(
            GenerateJob(str(video), SETTINGS, spans=tuple((u.start_ms, u.end_ms) for u in lines))
        )
        again = [
            run(GenerateJob(str(video), replace(SETTINGS, seed=1), spans=((u.start_ms, u.end_ms),), said=tuple(lines)))[
                2
            ]
            for u in lines[1::3]
        ]
    return found | {
        "again": again,
        "watched again": WORK["watched"] - found["work"]["watched"],
        "peak": peak_gigabytes(),
    }


def plain(video: Path, lines: list[Utterance]) -> dict[str, Any]:
    """One greedy sentence at a time, in float32. The inputs are built by hand, as the processor needs torchvision."""
    from transformers import AutoModelForImageTextToText

    network, tokenizer = (
        load_network(AutoModelForImageTextToText, folder(), CPU),
        AutoTokenizer.from_pretrained(folder()),
    )
    frame, texts = f"<fake_token_around_image><global-img>{'<image>' * 64}<fake_token_around_image>", []
    with VideoReader(video) as reader:
        for index, line in enumerate([lines[0], *lines]):
            if index == 1:
                SECONDS.clear()  # The first was to warm it.
            with timed("fetching"):
                pictures = np.stack([reader.picture_at(time_ms, (512, 512)) for time_ms in line.details["frames_ms"]])
            with timed("generate()"):
                prompt = (
                    f"<|im_start|>User:{frame * len(pictures)}{line.details['prompt']}<end_of_utterance>\nAssistant:"
                )
                given = tokenizer(prompt, add_special_tokens=False, return_tensors="pt")
                pixels = torch.from_numpy(pictures).permute(0, 3, 1, 2)[None] / 127.5 - 1
                written = network.generate(**given, pixel_values=pixels, max_new_tokens=PLAIN_TOKENS, do_sample=False)
            texts.append(
                tokenizer.decode(written[0, given.input_ids.shape[1] :], skip_special_tokens=True).split(".")[0]
            )
    return {"texts": texts[1:], "stages": dict(SECONDS), "total": sum(SECONDS.values()), "peak": peak_gigabytes()}


def limit(video: Path, work: Counter[str]) -> dict[str, float]:
    """Our multiplications at the rate of one large matrix product, and decoding the video with nothing done to it."""

    def rate(product: Callable[[], object]) -> float:
        times = []
        for _ in range(20):
            began, _ = time.perf_counter(), product()
            times.append(time.perf_counter() - began)
        return 2048**3 / min(times)

    square, graph = np.random.default_rng(0).normal(size=(2048, 2048)).astype("f4"), Graph()
    graph.output(graph.op("DynamicQuantizeMatMul", graph.input("x"), square.astype("i1"), np.ones(2048, "f4")))
    session, tensor = conversion.start(graph.serialise()), torch.from_numpy(square)
    narrow, wide = rate(lambda: session.run(None, {"x": square})), rate(lambda: tensor @ tensor)
    config = AutoConfig.from_pretrained(folder())
    eye, text = config.vision_config, config.text_config

    patches, early = (eye.image_size // eye.patch_size) ** 2, tower.LAYERS_BEFORE_MERGING

    def encoder(tokens: float, width: int, layers: int, matrix_rate: float) -> float:
        return layers * tokens * (12 * width**2 / matrix_rate + 2 * tokens * width / wide)

    attention = 2 * (text.num_attention_heads + text.num_key_value_heads) * text.head_dim
    token = text.num_hidden_layers * text.hidden_size * (attention + 3 * text.intermediate_size) / narrow
    began = time.perf_counter()
    with VideoReader(video) as reader:
        for time_ms in range(0, reader.info.duration_ms, 1000):
            reader.frame_start_ms(time_ms)
    print(f"  Matrix products: {2 * wide / 1e9:.0f} GFLOP/s in float32, {2 * narrow / 1e9:.0f} GOP/s in 8 bits")
    return {
        "decoding": time.perf_counter() - began,
        "watching": work["watched"] * encoder(193, 384, 12, wide),
        "seeing": work["seen"]
        * (
            encoder(patches, eye.hidden_size, early, narrow)
            + encoder(patches * tower.SHARE_KEPT, eye.hidden_size, eye.num_hidden_layers - early, narrow)
        ),
        "prompt": work["prompt"] * token,
        "writing": work["written"] * (token + text.hidden_size * text.vocab_size / narrow),
    }


def similarity(video: Path, lines: list[Utterance], texts: list[str]) -> str:
    """To the caption of the clip that each line starts in."""
    if not video.with_suffix(".srt").exists():
        return "no reference"
    clips = commentary_studio.read(video.with_suffix(".srt"))[0].tracks[0].utterances
    wanted = [next(clip.text for clip in reversed(clips) if clip.start_ms <= u.details["frames_ms"][0]) for u in lines]
    embedder = SHELF.get(find_model("minilm", "embedding"), CPU, ignore)
    return f"similarity {(embedder.embed(texts) * embedder.embed(wanted)).sum(1).mean():.3f}"


def stages(seconds: dict[str, float]) -> str:
    return ", ".join(f"{name} {value:.1f}" for name, value in seconds.items())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("videos", nargs="*", type=Path, default=sorted(DATA.glob("reels/*.mp4")))
    for video in parser.parse_args().videos:
        own = apart(ours, video)
        lines = own["lines"]
        other = apart(plain, video, lines)
        with VideoReader(video) as reader:
            print(f"{video.name}: {reader.info.duration_ms / 1000:.0f} s, {len(lines)} lines")
        least = limit(video, own["work"])
        quality = similarity(video, lines, [line.text for line in lines]), similarity(video, lines, other["texts"])
        print(f"  Ours:  {own['total']:.1f} s ({stages(own['stages'])}), {own['peak']:.2f} GB, {quality[0]}")
        print(f"  Plain: {other['total']:.1f} s ({stages(other['stages'])}), {other['peak']:.2f} GB, {quality[1]}")
        print(f"  Limit: {sum(least.values()):.1f} s ({stages(least)})")
        each = own["at spans"] / len(lines), other["total"] / len(lines)
        print(
            f"  A line at the same spans: {each[0]:.2f} s against {each[1]:.2f} s,",
            f"{each[1] / each[0]:.2f} times as fast",
        )
        print(f"  First line after {own['first']:.1f} s; {mean(len(u.text.split()) for u in lines):.1f} words a line")
        print(
            f"  Regenerating: median {median(own['again']):.2f} s, slowest {max(own['again']):.2f} s,",
            f"{own['watched again']} frames watched again",
            flush=True,
        )


if __name__ == "__main__":
    main()
