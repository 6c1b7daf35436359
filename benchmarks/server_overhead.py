"""What the server back end adds to a llama.cpp server's own time. Run `scripts/get_llama_cpp --native` first."""

import argparse
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any
from unittest.mock import patch

import httpx2

import commentary_studio
from benchmarks.common import DATA
from benchmarks.llama_server import llama_server
from benchmarks.rivals import VIDEOS
from commentary_studio.core.catalogue.models import DEFAULT_UTTERANCE
from commentary_studio.models.backends.server import ServerBackend

SECONDS: Counter[str] = Counter()


def timing(method: Callable[..., Any]) -> Callable[..., Any]:
    def timed(*given: Any) -> Any:
        began = time.perf_counter()
        result = method(*given)
        SECONDS["back end"] += time.perf_counter() - began
        return result

    return timed


def noting(request: Callable[..., Any]) -> Callable[..., Any]:
    async def noted(*given: Any, **options: Any) -> httpx2.Response:
        response: httpx2.Response = await request(*given, **options)
        if timings := response.json().get("timings"):
            SECONDS["requests"] += 1
            SECONDS["answering"] += response.elapsed.total_seconds()
            SECONDS["inference"] += (timings["prompt_ms"] + timings["predicted_ms"]) / 1000
        return response

    return noted


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("videos", nargs="*", type=Path, default=[DATA / name for name in VIDEOS])
    videos = parser.parse_args().videos
    with (
        llama_server("native", DEFAULT_UTTERANCE, "--parallel", "1") as running,  # So that no two times overlap.
        patch.object(ServerBackend, "answer", timing(ServerBackend.answer)),
        patch.object(ServerBackend, "weigh", timing(ServerBackend.weigh)),
        patch.object(httpx2.AsyncClient, "request", noting(httpx2.AsyncClient.request)),
    ):
        commentary_studio.generate(
            videos[0], server=running.url, spans_ms=[]
        )  # It only finds out what the server can do.
        SECONDS.clear()
        for video in videos:
            for line in commentary_studio.generate(video, server=running.url, preset="fast").utterances:
                print(f"{video.name} {line.start_ms / 1000:5.1f}  {line.text}")
    whole = SECONDS["back end"]
    print(f"{SECONDS['requests']} requests took the back end {whole:.2f} s")
    for name, meaning in (
        ("answering", "from each request to its answer"),
        ("inference", "of inference, by its own clock"),
    ):
        print(f"That is {whole / SECONDS[name] - 1:.1%} more than the server's {SECONDS[name]:.2f} s {meaning}")


if __name__ == "__main__":
    main()
