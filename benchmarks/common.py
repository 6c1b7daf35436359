"""What the benchmarks share."""

import os
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from commentary_studio.core.base.folders import HOME_VARIABLE
from commentary_studio.core.base.processes import own_command

DATA = Path(os.environ.get("COMMENTARY_STUDIO_TEST_DATA", Path(__file__).parents[2] / "shared" / "data"))


@dataclass(frozen=True)
class Cost:
    seconds: float
    peak_gigabytes: float


def run_cold(*arguments: object) -> Cost:
    """Runs a command as a user would, in a process of its own and with an empty cache."""
    with tempfile.TemporaryDirectory() as home, tempfile.TemporaryFile("w+") as log:
        began = time.perf_counter()
        process = subprocess.Popen(
            own_command(*map(str, arguments)), env=os.environ | {HOME_VARIABLE: home}, stdout=log, stderr=log
        )
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode:
            log.seek(0)
            raise SystemExit(log.read()[-2000:])
        return Cost(time.perf_counter() - began, usage.ru_maxrss * 1024 / 1e9)


def long_video(folder: Path, minutes: int) -> Path:
    """A synthetic test pattern, with a quiet 6 kHz tone for sound."""
    piece, whole, ffmpeg = folder / "piece.mp4", folder / "long.mp4", ["ffmpeg", "-v", "error"]
    sources = ["-f", "lavfi", "-i", "testsrc=s=320x180:r=25:d=60", "-f", "lavfi", "-i", "sine=f=6000:d=60"]
    subprocess.run([*ffmpeg, *sources, "-pix_fmt", "yuv420p", "-preset", "ultrafast", "-g", "50", piece], check=True)
    subprocess.run([*ffmpeg, "-stream_loop", str(minutes - 1), "-i", piece, "-c", "copy", whole], check=True)
    return whole
