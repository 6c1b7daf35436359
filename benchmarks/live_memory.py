"""The resident memory of `generate --live` over half an hour of a looped loopback stream."""

import argparse
import subprocess
import tempfile
import time
from pathlib import Path

import psutil

from benchmarks.common import DATA
from benchmarks.loopback import serving
from benchmarks.truth.videos import ONE_BY_ONE
from commentary_studio.core.base.processes import own_command

REPORTED_MINUTES = (2, 5, 10, 15, 20, 25, 30)


def main() -> None:
    argparse.ArgumentParser(description=__doc__).parse_args()
    with tempfile.TemporaryDirectory() as folder:
        video = Path(folder, "loop.mp4")
        inputs = ["-i", DATA / "videos" / f"{ONE_BY_ONE}.mp4", "-f", "lavfi", "-i", "sine=f=440"]
        # Four people come and go, and then the picture holds still for as long again.
        picture = "trim=duration=90,scale=384:216,tpad=stop_mode=clone:stop_duration=90"
        options = ["-vf", picture, "-preset", "ultrafast", "-g", "20", "-shortest"]
        subprocess.run(["ffmpeg", "-v", "error", *inputs, *options, video], check=True)
        with serving(video, "-stream_loop", "-1") as (url, _):
            watch(url, Path(folder))


def watch(url: str, folder: Path) -> None:
    recording = folder / "recording.mkv"
    files = ["--record-to", str(recording), "-o", str(folder / "lines.json")]
    with psutil.Popen(own_command("generate", "--live", url, "--silent", *files)) as process:
        while not recording.exists() and process.poll() is None:
            time.sleep(0.5)
        began = time.monotonic()
        for minutes in REPORTED_MINUTES:
            time.sleep(max(0, began + 60 * minutes - time.monotonic()))
            megabytes = process.memory_info().rss / 1e6
            print(f"{minutes} minutes: {megabytes:.0f} MB, {process.num_threads()} threads", flush=True)
        process.terminate()


if __name__ == "__main__":
    main()
