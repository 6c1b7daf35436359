"""How late speech starts in playback, heard on a PulseAudio sink's monitor."""

import os
import subprocess
import tempfile
import threading
import time
from pathlib import Path

import numpy as np
from PySide6.QtCore import QEventLoop, QTimer
from PySide6.QtWidgets import QApplication

import commentary_studio
from benchmarks.common import long_video
from commentary_studio import Track, Utterance
from commentary_studio.app.shell.launch import open_window
from commentary_studio.core.base.folders import HOME_VARIABLE

_RATE, _THRESHOLD = 16_000, 0.02


def wait(milliseconds: int) -> None:
    loop = QEventLoop()
    QTimer.singleShot(milliseconds, loop.quit)
    loop.exec()


def listen(recorder: subprocess.Popen, onsets: list[float]) -> None:
    """Notes when each sound arrives, so the recorder's own delay counts against us."""
    last_loud = 0.0
    while block := recorder.stdout.read(4 * _RATE // 200):
        if np.abs(np.frombuffer(block, np.float32)).max() > _THRESHOLD:
            if time.monotonic() - last_loud > 0.7:
                onsets.append(time.monotonic())
            last_loud = time.monotonic()


def measure_playback(video: Path, lines: Path) -> None:
    application, onsets, frames = QApplication([]), [], []
    app = open_window([video, lines])
    app.playback.set_muted(True)
    app.speaking.toggle()
    while not app.speech.plan.ready or app.speech.plan.waiting:
        wait(100)
    sink = app.player.picture.video_item.videoSink()
    sink.videoFrameChanged.connect(lambda frame: frames.append((time.monotonic(), frame.startTime() / 1000)))
    command = [
        "parec",
        "-d",
        "@DEFAULT_MONITOR@",
        "--latency-msec=5",
        "--format=float32le",
        "--channels=1",
        f"--rate={_RATE}",
    ]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as recorder:
        threading.Thread(target=listen, args=(recorder, onsets), daemon=True).start()
        wait(2000)
        for start_ms in (0, 60_500, 30_000):
            app.playback.seek(start_ms)
            app.playback.play()
            wait(8800 - start_ms % 1000)
        app.playback.pause()
        recorder.terminate()
    shown_ms = np.interp(onsets, *zip(*frames, strict=True))
    print(
        "Playback, ms after the line's frame was shown:", [round((time_ms + 500) % 3000 - 1500) for time_ms in shown_ms]
    )
    app.window.close()
    application.quit()


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        os.environ[HOME_VARIABLE], folder = name, Path(name)
        video = long_video(folder, 2)
        track = Track(
            "lines", tuple(Utterance(start, start + 2000, "Up it goes.") for start in range(1000, 90_000, 3000))
        )
        commentary_studio.write(track, folder / "lines.srt")
        measure_playback(video, folder / "lines.srt")


if __name__ == "__main__":
    main()
