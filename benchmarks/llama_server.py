"""Running the llama.cpp server that scripts/get_llama_cpp sets up, on loopback."""

import os
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

import httpx2

FOLDER = Path(sys.prefix, "llama.cpp")
_START_SECONDS = 120


class Running(NamedTuple):
    url: str
    process: subprocess.Popen[bytes]


def is_set_up(build: str, model: str) -> bool:
    return (FOLDER / build / "bin" / "llama-server").exists() and (FOLDER / f"{model}-mmproj.gguf").exists()


@contextmanager
def llama_server(build: str, model: str, *options: str, sees: bool = True, key: str = "") -> Iterator[Running]:
    """`build` is "conda" or "native"."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [str(FOLDER / build / "bin" / "llama-server"), "--model", str(FOLDER / f"{model}.gguf"), "--alias", model]
    if sees:
        command += ["--mmproj", str(FOLDER / f"{model}-mmproj.gguf")]
    command += ["--host", "127.0.0.1", "--port", str(port), "--ctx-size", "4096", "--offline", "--no-warmup", *options]
    environment = os.environ | ({"LLAMA_API_KEY": key} if key else {})
    with subprocess.Popen(command, env=environment, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            _wait_until_ready(f"http://127.0.0.1:{port}/health", process)
            yield Running(f"http://127.0.0.1:{port}/v1", process)
        finally:
            process.kill()


def _wait_until_ready(url: str, process: subprocess.Popen[bytes]) -> None:
    deadline = time.monotonic() + _START_SECONDS
    while process.poll() is None and time.monotonic() < deadline:
        with suppress(httpx2.TransportError):
            if httpx2.get(url, trust_env=False).is_success:
                return
        time.sleep(0.1)
    raise RuntimeError(f"llama-server did not start: {process.args!r}")
