"""Drift of a take against its video, through the real window, from a microphone whose clock is off.

It needs a running PulseAudio, and adds a source to it that this process feeds at the wrong rate.
"""

import argparse
import os
import subprocess
import tempfile
import threading
import time
from collections import deque
from contextlib import suppress
from pathlib import Path

import numpy as np
from PySide6.QtCore import QEventLoop, QTimer
from PySide6.QtWidgets import QApplication

from benchmarks.common import long_video
from commentary_studio.app.features.record.recorder import TakePlan
from commentary_studio.app.shell.launch import open_window
from commentary_studio.core.base.folders import HOME_VARIABLE
from commentary_studio.core.domain.takes import recorded_track
from commentary_studio.core.media.samples import PER_MS, RATE
from commentary_studio.core.recording.mixdown import sound_between
from commentary_studio.core.recording.settings import RecordingSettings

EVERY_MS = 10_000


def feed(pipe: Path, ppm: float, clicks: list[float], done: threading.Event) -> None:
    """Silence, but for a click at each moment that `clicks` comes to hold."""
    began, written, rate = time.monotonic(), 0, RATE * (1 + ppm / 1e6)
    with suppress(BrokenPipeError), pipe.open("wb", buffering=0) as microphone:
        while not done.wait(0.005):
            block = np.zeros(int((time.monotonic() - began) * rate) - written, np.int16)
            if clicks and (at := int((clicks[0] - began) * rate) - written) < len(block):
                block[max(0, at) :][:48] = 20_000
                clicks.pop(0)
            written += microphone.write(block.tobytes()) // 2


def run(folder: Path, minutes: int, clicks: list[float]) -> None:
    app, loop = open_window([long_video(folder, minutes)]), QEventLoop()
    due = list(range(EVERY_MS, minutes * 60_000, EVERY_MS))
    waiting, lags = list(due), deque(maxlen=12)

    def on_frame(frame: object) -> None:
        shown_ms = frame.startTime() / 1000
        lags.append(time.monotonic() - shown_ms / 1000)  # The least of a few, as any one frame may be shown late.
        if waiting and shown_ms >= waiting[0] - 200:
            clicks.append(min(lags) + waiting.pop(0) / 1000)
        elif not waiting and not clicks and shown_ms > due[-1] + 2000:
            QTimer.singleShot(0, app.recorder.stop)

    app.playback.file.player.videoSink().videoFrameChanged.connect(on_frame)
    app.preferences.recording = RecordingSettings(transcribe=False)
    app.recorder.begin(TakePlan(app.preferences.recording, recorded_track("Benchmark", 1), 0))
    app.jobs.changed.connect(lambda: app.session.takes and loop.quit())
    loop.exec()
    sounds, [take] = app.session.sounds, app.session.takes
    late = [sound_between(sounds, [take], ms - 1000, ms + 1000).argmax() / PER_MS - 1000 for ms in due]
    print(f"{len(late)} clicks, {min(late):.0f} to {max(late):.0f} ms from their frames; {take.dropouts} dropouts")
    print(f"From the first minute to the last: {np.median(late[-5:]) - np.median(late[:5]):+.0f} ms")
    app.window.close()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=int, default=10)
    parser.add_argument("--ppm", type=float, default=200)
    arguments, application = parser.parse_args(), QApplication()
    with tempfile.TemporaryDirectory() as name:
        folder, clicks, done = Path(name), [], threading.Event()
        os.environ |= {HOME_VARIABLE: name, "PULSE_SOURCE": "drifting"}
        shape = f"file={folder}/pipe", "source_name=drifting", "format=s16le", f"rate={RATE}", "channels=1"
        module = subprocess.check_output(["pactl", "load-module", "module-pipe-source", *shape], text=True).strip()
        feeder = threading.Thread(target=feed, args=(folder / "pipe", arguments.ppm, clicks, done))
        feeder.start()
        try:
            run(folder, arguments.minutes, clicks)
        finally:
            done.set()
            subprocess.run(["pactl", "unload-module", module], check=True)  # Frees a feeder that nothing reads.
            feeder.join()
    application.quit()


if __name__ == "__main__":
    main()
