"""Peak memory for a video, and for the same video many times over."""

import subprocess
import tempfile
from pathlib import Path

import commentary_studio
from benchmarks.common import DATA, run_cold

SOURCE = DATA / "videos" / "one-by-one-person-detection.mp4"


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        for times in (1, 8):
            video, output = Path(folder, f"{times}.mp4"), Path(folder, "lines.json")
            subprocess.run(
                ["ffmpeg", "-v", "error", "-stream_loop", str(times - 1), "-i", SOURCE, "-c", "copy", video], check=True
            )
            cost = run_cold("generate", video, "-o", output)
            [made] = commentary_studio.read(output)
            lines = len(made.tracks[0].utterances)
            print(f"{made.duration_ms // 1000} s, {lines} lines: {cost.seconds:.0f} s and {cost.peak_gigabytes:.2f} GB")


if __name__ == "__main__":
    main()
