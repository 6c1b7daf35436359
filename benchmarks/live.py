"""The delay of live commentary in the real window, with the voice on, over ten minutes of reels."""

import os
import subprocess
import tempfile
from pathlib import Path

import numpy as np
from PySide6.QtWidgets import QApplication

from benchmarks.common import DATA
from commentary_studio.app.shell.launch import open_window
from commentary_studio.core.base.folders import HOME_VARIABLE
from commentary_studio.core.generation.settings import DEFAULT_WAIT_MS, GenerationSettings

SECONDS = 600


def main() -> None:
    reels = sorted(DATA.glob("reels/*.mp4"))
    with tempfile.TemporaryDirectory() as home:
        os.environ[HOME_VARIABLE], video = home, Path(home, "reels.mp4")
        inputs = [part for reel in reels * 2 for part in ("-i", reel)]
        # The second time round is mirrored, so that no frame's tokens are cached.
        joining = f"concat=n={2 * len(reels)}:v=1:a=0,hflip=enable='gte(t,450)'"
        options = ["-filter_complex", joining, "-an", "-t", str(SECONDS), "-preset", "ultrafast", "-g", "50"]
        subprocess.run(["ffmpeg", "-v", "error", *inputs, *options, video], check=True)
        application = QApplication([])
        app = open_window([video])
        app.live.start(GenerationSettings(), DEFAULT_WAIT_MS)
        app.jobs.changed.connect(lambda: app.live.is_on or application.exit())
        application.exec()
        lines = app.session.track.utterances
        print(*app.banner.notices, sep="\n")
        app.window.close()
    starts, delays = np.array([(line.start_ms, line.details["delay_ms"]) for line in lines]).T / 1000
    print(
        f"{len(lines)} lines: median delay {np.median(delays):.2f} s,",
        f"longest {delays.max():.2f} s, {np.mean(delays <= 4):.0%} within 4 s",
    )
    print(
        "Median by two minutes:", *(f"{np.median(delays[starts // 120 == part]):.2f}" for part in range(SECONDS // 120))
    )


if __name__ == "__main__":
    main()
