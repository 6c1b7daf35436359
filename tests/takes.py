"""Takes of lines, made of tones or of synthetic speech."""

import io
import subprocess
from functools import cache

import numpy as np
import soundfile
import soxr

from commentary_studio.core.domain import line_edits
from commentary_studio.core.domain.line_takes import with_new_take
from commentary_studio.core.media.samples import PER_MS, RATE, in_blocks
from commentary_studio.core.project.sounds import Sounds, as_pcm
from commentary_studio.core.recording.microphone import Block
from commentary_studio.core.recording.readings import store_take
from commentary_studio.core.recording.tape import TapeLabel, TapeWriter


def tones(*spans_ms, length_ms, pitch=440, level=0.05, noise=0.0003):
    """A tone in each span, over a room's faint noise."""
    sound = np.random.default_rng(0).normal(0, noise, length_ms * PER_MS)
    for start_ms, end_ms in spans_ms:
        places = np.arange(start_ms * PER_MS, end_ms * PER_MS)
        sound[places] += level * np.sin(places * 2 * np.pi * pitch / RATE)
    return sound.astype(np.float32)


def take_edit(project, line, *spans_ms, pitch=440):
    """The edit that gives the line a take. The spans are on the video's clock."""
    with Sounds(project.path) as sounds:
        take = store_take(sounds, line, tones(*spans_ms, length_ms=spans_ms[-1][1] + 1000, pitch=pitch), 0)
    return line_edits.rewrite(project.contents, "Record", [with_new_take(project.contents.line(line.id), take)])


@cache
def spoken(text, words_a_minute=160):
    """Synthetic speech, with no silence around it."""
    command = ["espeak-ng", "--stdout", "-s", str(words_a_minute), text]
    sound, rate = soundfile.read(
        io.BytesIO(subprocess.run(command, check=True, capture_output=True).stdout), dtype="float32"
    )
    loud = np.flatnonzero(np.abs(sound) > 0.005)
    return soxr.resample(sound[loud[0] : loud[-1]], rate, RATE) / 2


def write_tape(project, lines, sound, start_ms, rate=RATE, latency_ms=0):
    """The folder of a tape on which the project's first track was read."""
    [video] = project.contents.videos
    label = TapeLabel(video=video, track=video.tracks[0], rate=rate, lines=lines, latency_ms=latency_ms)
    writer = TapeWriter(project.path, label, start_ms)
    for number, block in enumerate(in_blocks([as_pcm(soxr.resample(sound, RATE, rate))], rate // 10), 1):
        writer.add(Block(block, 100 + number / 10, overflowed=False))
        writer.sight(start_ms + number * 100, 100 + number / 10)
    writer.close()
    return writer.folder
