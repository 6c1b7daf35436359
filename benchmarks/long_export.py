"""Whether sound and picture are still together at the end of a long export, and the memory that it takes."""

import argparse
import subprocess
import tempfile
from pathlib import Path

import numpy as np

import commentary_studio
from benchmarks.common import run_cold
from commentary_studio import Track, Utterance

_RATE = 16_000
_FRAME_RATE = "30000/1001"
_SIZE = 16
_LINE_BEFORE_END_MS = 4000


def ffmpeg(*arguments: object) -> bytes:
    return subprocess.run(["ffmpeg", "-v", "error", *map(str, arguments)], check=True, stdout=subprocess.PIPE).stdout


def flashing_video(path: Path, seconds: int) -> None:
    """Synthetic: 8 s before its end, the picture turns white and a 6 kHz tone begins. Its sound is at 44.1 kHz."""
    picture = f"color=s={_SIZE}x{_SIZE}:r={_FRAME_RATE}:d={seconds},negate=enable='gte(t,{seconds - 8})'"
    sound = f"anullsrc=r=44100:cl=mono:d={seconds - 8}[quiet];sine=f=6000:r=44100:d=8[tone];[quiet][tone]concat=v=0:a=1"
    ffmpeg("-f", "lavfi", "-i", picture, "-f", "lavfi", "-i", sound, "-preset", "ultrafast", "-c:a", "alac", path)


def onset_ms(path: Path, from_seconds: int, band: str) -> float:
    decoded = ffmpeg("-ss", from_seconds, "-i", path, "-vn", "-af", band, "-ac", 1, "-ar", _RATE, "-f", "f32le", "-")
    return 1000 * (from_seconds + np.argmax(np.abs(np.frombuffer(decoded, np.float32)) > 0.01) / _RATE)


def flash_ms(path: Path, from_seconds: int) -> float:
    showing = "signalstats,metadata=select:key=lavfi.signalstats.YAVG:value=128:function=greater,metadata=print:file=-"
    printed = ffmpeg("-ss", from_seconds, "-i", path, "-an", "-vf", showing, "-frames:v", 1, "-f", "null", "-").decode()
    return 1000 * (from_seconds + float(printed.partition("pts_time:")[2].split()[0]))


def measure(minutes: int, folder: Path, options: list[str]) -> None:
    seconds = 60 * minutes
    video = folder / f"{minutes}.mp4"
    output = folder / f"{minutes} voiced.mp4"
    flashing_video(video, seconds)
    last_ms = 1000 * seconds - _LINE_BEFORE_END_MS
    starts = [*range(1000, last_ms - 20_000, 10_000), last_ms]
    commentary_studio.write(
        Track("", tuple(Utterance(own, own + 2000, "Up it goes.") for own in starts)), folder / "a.srt"
    )
    cost = run_cold("speak", folder / "a.srt", "--video", video, "--voice", "system", "-o", output, *options)
    tail = seconds - 10
    tone_ms = onset_ms(output, tail, "highpass=4000") - flash_ms(output, tail)
    own_ms = onset_ms(video, tail, "highpass=4000") - flash_ms(video, tail)
    line_ms = onset_ms(output, seconds - 6, "lowpass=1000,lowpass=1000") - last_ms
    print(
        f"{minutes} minutes: the video's sound has moved {tone_ms - own_ms:+.0f} ms against the picture, and the last "
        f"line starts {line_ms:+.0f} ms from its time; {cost.seconds:.0f} s and {cost.peak_gigabytes:.2f} GB",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, epilog="Other options are passed to `speak`.")
    parser.add_argument("--minutes", type=int, nargs="+", default=[5, 120])
    options, others = parser.parse_known_args()
    with tempfile.TemporaryDirectory() as folder:
        for minutes in options.minutes:
            measure(minutes, Path(folder), others)


if __name__ == "__main__":
    main()
