"""Real files, commands and a real sound server for the tests."""

import os
import subprocess
from pathlib import Path

import numpy as np
import pytest

from commentary_studio import Track, Utterance
from commentary_studio.core.launch import own_command

DATA = Path(os.environ.get("COMMENTARY_STUDIO_TEST_DATA", Path(__file__).parents[2] / "shared" / "data"))
needs_data = pytest.mark.skipif(not DATA.is_dir(), reason=f"the public test data is not at {DATA}")
SMALL_MODEL = "smolvlm2-256m"


def ffmpeg(*arguments):
    return subprocess.run(
        ["ffmpeg", "-v", "error", "-y", *map(str, arguments)], check=True, stdout=subprocess.PIPE
    ).stdout


def clock_video(path, *options, seconds=6, sound=False):
    """Its brightness tells the time: see `second_shown`."""
    picture = f"color=s=160x90:r=10:d={seconds},format=yuv420p,geq=lum='30+20*mod(floor(T+0.001),10)':cb=128:cr=128"
    tone = ["-f", "lavfi", "-i", f"sine=f=6000:d={seconds}"] if sound else []
    ffmpeg("-f", "lavfi", "-i", picture, *tone, *options, path)
    return path


def second_shown(brightness):
    return round((brightness * 219 / 255 + 16 - 30) / 20)


def studio(*arguments, **environment):
    return subprocess.run(
        own_command(*map(str, arguments)), capture_output=True, text=True, env=os.environ | environment
    )


def track_of(*lines, name="Track", **options):
    return Track(name, tuple(Utterance(*line) for line in lines), **options)


def cues(track):
    return [(line.start_ms, line.end_ms, line.text) for line in track.utterances]


def heard(path, *filters):
    """Mono samples at 16 kHz, as another program decodes them."""
    return np.frombuffer(ffmpeg("-i", path, "-vn", *filters, "-ac", 1, "-ar", 16_000, "-f", "f32le", "-"), np.float32)


def onsets_ms(samples, threshold=0.02):
    """Where sound begins after at least half a second of quiet."""
    loud = np.flatnonzero(np.abs(samples) > threshold)
    return (loud[np.diff(loud, prepend=-16_000) > 8000] / 16).tolist()
