"""Time and peak memory for a 1080p, 30 fps video, and for one ten times as long in which no frame comes twice."""

import subprocess
import tempfile
from pathlib import Path

import commentary_studio
from benchmarks.common import DATA, run_cold

SECONDS = 40


def main() -> None:
    reels, ffmpeg = sorted(DATA.glob("reels/*.mp4")), ["ffmpeg", "-v", "error"]
    with tempfile.TemporaryDirectory() as folder:
        long, short, output = (Path(folder, name) for name in ("long.mp4", "short.mp4", "lines.json"))
        inputs = [part for reel in reels for part in ("-i", reel)]
        joining = f"concat=n={len(reels)}:v=1:a=0,scale=1920:1080:flags=fast_bilinear,fps=30"
        encoding = ["-an", "-t", str(10 * SECONDS), "-preset", "superfast", "-g", "60"]
        subprocess.run([*ffmpeg, *inputs, "-filter_complex", joining, *encoding, long], check=True)
        subprocess.run([*ffmpeg, "-i", long, "-t", str(SECONDS), "-c", "copy", short], check=True)
        for video in (short, long):
            cost = run_cold("generate", video, "-o", output)
            [made] = commentary_studio.read(output)
            lines = len(made.tracks[0].utterances)
            print(
                f"{made.duration_ms // 1000} s, {lines} lines: {cost.seconds:.0f} s and {cost.peak_gigabytes:.2f} GB",
                flush=True,
            )


if __name__ == "__main__":
    main()
