"""The memory that speaking takes as the lines grow in number. Every line is new to the voice, and must hurry."""

import argparse
import os
import subprocess
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil

import commentary_studio
from commentary_studio import Track, Utterance
from commentary_studio.core.base.folders import HOME_VARIABLE
from commentary_studio.core.base.processes import own_command

_LINE_MS = 2200


def measure(count: int, folder: Path) -> None:
    lines = (Utterance(own * _LINE_MS, (own + 1) * _LINE_MS, f"Up goes ball {own + 1001}.") for own in range(count))
    commentary_studio.write(Track("", tuple(lines)), folder / "lines.srt")
    command = own_command("speak", str(folder / "lines.srt"), "--voice", "system", "-o", str(folder / "spoken.wav"))
    most_bytes = most_threads = 0
    with psutil.Popen(command, env=os.environ | {HOME_VARIABLE: str(folder)}, stderr=subprocess.DEVNULL) as speaking:
        while speaking.poll() is None:
            with suppress(psutil.Error):
                both = [speaking, *speaking.children()]
                most_bytes = max(most_bytes, sum(own.memory_info().rss for own in both))
                most_threads = max(most_threads, sum(own.num_threads() for own in both))
            time.sleep(0.1)
    if speaking.returncode:
        raise SystemExit("speak failed")
    print(
        f"{count:,} lines: {most_bytes / 1e9:.2f} GB and {most_threads} threads, with the voice's process", flush=True
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--lines", type=int, nargs="+", default=[100, 2000])
    for count in parser.parse_args().lines:
        with tempfile.TemporaryDirectory() as folder:
            measure(count, Path(folder))


if __name__ == "__main__":
    main()
