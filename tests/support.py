"""Real files, commands and a real sound server for the tests."""

import io
import json
import os
import re
import subprocess
import sys
from contextlib import closing, contextmanager
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest
import soundfile
from PIL import Image

from commentary_studio import Notes, Track, Utterance
from commentary_studio.core.base.processes import own_command
from commentary_studio.core.domain.edits import Edit, line_rows
from commentary_studio.core.domain.takes import recorded_track
from commentary_studio.core.domain.word_times import Word, line_of
from commentary_studio.core.export.job import Export
from commentary_studio.core.export.settings import ExportSettings
from commentary_studio.core.export.writing import write_export
from commentary_studio.core.jobs.messages import Notice
from commentary_studio.core.recording.storing import add_take, store_file
from commentary_studio.core.tts.speaker import Speaker

DATA = Path(os.environ.get("COMMENTARY_STUDIO_TEST_DATA", Path(__file__).parents[2] / "shared" / "data"))
needs_data = pytest.mark.skipif(not DATA.is_dir(), reason=f"the public test data is not at {DATA}")
FIXTURES = Path(__file__).with_name("fixtures")
KOKORO_VOICES = Path(sys.prefix, "kokoro")
SMALL_MODEL = "smolvlm2-256m"


def ffmpeg(*arguments):
    return subprocess.run(
        ["ffmpeg", "-v", "error", "-y", *map(str, arguments)], check=True, stdout=subprocess.PIPE
    ).stdout


def streams_of(path):
    """As another program reads them."""
    command = ["ffprobe", "-v", "error", "-show_streams", "-count_packets", "-of", "json", path]
    return json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)["streams"]


def frame_of(path, seconds=0):
    """Upright and in RGB, as another program decodes it."""
    return np.asarray(
        Image.open(
            io.BytesIO(
                ffmpeg(
                    "-i", path, "-ss", seconds, "-frames:v", 1, "-c:v", "png", "-pix_fmt", "rgb24", "-f", "image2", "-"
                )
            )
        ),
        int,
    )


def talking_video(path, picture, *starts_ms, seconds, text="Tell me now, is the master of the house at home?"):
    """`picture` with synthetic speech of about 2.7 s at each start."""
    subprocess.run(["espeak-ng", "-w", voice := path.with_suffix(".wav"), text], check=True)
    delays = "".join(f"[1]adelay={start}[{start}ms];" for start in starts_ms) + "".join(
        f"[{start}ms]" for start in starts_ms
    )
    mixing = f"{delays}amix={len(starts_ms)}:normalize=0,apad=whole_dur={seconds}"
    ffmpeg("-i", picture, "-i", voice, "-filter_complex", mixing, "-c:v", "copy", "-t", seconds, path)
    return path


def export(track, output, video=None, *, span=None, notes=None, painter=None, **settings):
    """Returns what was written, and the notices."""
    events = []
    job = Export(
        track, output, video, settings=ExportSettings(**settings), span=span, notes=notes or Notes(), painter=painter
    )
    with closing(Speaker()) as speaker:
        exported = write_export(job, speaker, events.append)
    return exported, " ".join(event.text for event in events if isinstance(event, Notice))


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


def loudness_of(path, part="start=0"):
    """In LUFS, by another program's meter."""
    command = ["ffmpeg", "-i", path, "-vn", "-af", f"atrim={part},loudnorm=print_format=json", "-f", "null", "-"]
    return float(re.search(r'"input_i" : "(.*)"', subprocess.run(command, capture_output=True, text=True).stderr)[1])


def onsets_ms(samples, threshold=0.02):
    """Where sound begins after at least half a second of quiet."""
    loud = np.flatnonzero(np.abs(samples) > threshold)
    return (loud[np.diff(loud, prepend=-16_000) > 8000] / 16).tolist()


def passages(count=16):
    """Read passages: each one's file and transcript."""
    rows = [row.split("|") for row in (DATA / "speech/transcripts.txt").read_text().splitlines()]
    return [(DATA / f"speech/{name}.flac", text) for name, text, *_ in rows[:count]]


def spoken_line(start_ms, text, **options):
    """A line as transcribing makes it: a word each half second, lasting 400 ms."""
    words = [Word(f" {word}", start_ms + 500 * n, start_ms + 500 * n + 400) for n, word in enumerate(text.split())]
    return replace(line_of(words), **options)


def recorded(project, video, annotator, lines, round_number=1, seconds=10):
    """Adds a track whose take is a tone, with a click at 1 s."""
    sound = 0.05 * np.sin(np.arange(seconds * 22_050) / 10)
    sound[22_050] = 0.9
    soundfile.write(file := project.path.with_suffix(".wav"), sound, 22_050)
    track, take = recorded_track(annotator, round_number), store_file(project.path, file, 0, ignore)
    project.apply(add_take(project.contents, video, track, take).then(Edit("", after=line_rows(track.id, lines))))
    return project.contents.track(track.id)


def ignore(event):
    pass


TINY_TIMING = (
    "window_steps = 48\nlongest_steps = 14\nproposals = 30\nwidth = 16\nproposal_width = 16\nlearning_rate = 0.01\n"
)


def write_shots(folder, name, videos, shots, seed, size=12):
    """Synthetic features at 2 fps that hold still within each span."""
    dice, rows = np.random.default_rng(seed), ["video,start,end,text"]
    for video in range(videos):
        seconds = dice.integers(4, 12, shots)
        vectors = np.repeat(dice.normal(size=(shots, size)), 2 * seconds, 0)
        np.save(folder / f"{name}{video}.npy", vectors + dice.normal(0, 0.1, vectors.shape))
        rows += [f"{name}{video}.npy,{start},{end},shot" for start, end in pairwise([0, *seconds.cumsum()])]
    (table := folder / f"{name}.csv").write_text("\n".join(rows))
    return table


@contextmanager
def full_disk():
    """No file of this process can take another byte."""
    resource = pytest.importorskip("resource")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (0, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


def studio_without_rights(*arguments):
    """Root gives up its right to ignore permissions."""
    modest = ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override"] if os.geteuid() == 0 else []
    return subprocess.run([*modest, *own_command(*map(str, arguments))], capture_output=True, text=True)
