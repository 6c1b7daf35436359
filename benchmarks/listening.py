"""How well commentary keeps off a video's own speech, and how many of the gaps it uses.

Read passages are laid at known times over a reel and over a film clip. The third video is a scene of nearly unbroken
dialogue, which has no gap and should get no line.
"""

import argparse
import subprocess
import tempfile
from dataclasses import dataclass
from itertools import cycle
from pathlib import Path

import numpy as np
import soundfile

import commentary_studio
from benchmarks.common import DATA
from commentary_studio.core.domain.commentary import Span, Track
from commentary_studio.core.domain.quiet import Quiet, joined_spans
from commentary_studio.core.media.reader import probe
from commentary_studio.core.media.samples import PER_MS
from commentary_studio.core.media.sound_reader import read_mono

GAPS_MS = (5000, 2500, 8000, 4000, 1000, 6000, 4500)  # Between the passages, in turn.
LONG_GAP_MS = 4000
BATTLE = DATA / "dialogue/tears-of-steel-battle-clip-medium.webm"
_STEP_MS = 10
_AUDIBLE = 0.003
_LONGEST_PAUSE_MS = 400  # A pause within a line counts as part of it.


@dataclass(frozen=True)
class Case:
    video: Path
    speech: tuple[Span, ...]


def with_passages(picture: Path, folder: Path, background: np.ndarray | None = None) -> Case:
    """The read passages at known times. Over a background, they are as loud as it is."""
    sound = np.zeros(probe(picture).duration_ms * PER_MS, np.float32)
    spans = []
    position = 0
    for gap_ms, file in zip(cycle(GAPS_MS), cycle(sorted(DATA.glob("speech/*.flac")))):
        passage = read_mono(file)
        position += gap_ms * PER_MS
        if position + len(passage) > len(sound):
            break
        sound[position : position + len(passage)] = passage * (0.08 / passage.std())
        spans.append((position // PER_MS, (position + len(passage)) // PER_MS))
        position += len(passage)
    if background is not None:
        sound += np.resize(background, len(sound)) * (0.08 / background.std())
    soundfile.write(folder / "sound.wav", sound, 1000 * PER_MS, "FLOAT")
    video = folder / f"{picture.stem} with passages.mkv"
    streams = ["-map", "0:v", "-map", "1:a", "-c:v", "copy", "-c:a", "flac"]
    subprocess.run(["ffmpeg", "-v", "error", "-i", picture, "-i", folder / "sound.wav", *streams, video], check=True)
    return Case(video, tuple(spans))


def spoken_spans(track: Track, video: Path, folder: Path) -> tuple[Span, ...]:
    """Where the voice is heard in an export of the narration alone."""
    commentary_studio.write(track, folder / "lines.json")
    command = ["commentary-studio", "speak", folder / "lines.json", "--video", video, "--sound", "speech"]
    subprocess.run([*command, "-o", folder / "voice.wav"], check=True, stderr=subprocess.DEVNULL)
    sound = np.abs(read_mono(folder / "voice.wav"))
    step = _STEP_MS * PER_MS
    loud = np.flatnonzero(sound[: len(sound) // step * step].reshape(-1, step).max(1) > _AUDIBLE) * _STEP_MS
    return joined_spans(((start, start + _STEP_MS) for start in loud.tolist()), _LONGEST_PAUSE_MS)


def measure(case: Case, dialogue: str, folder: Path) -> np.ndarray:
    """Milliseconds spoken, those of them over speech, the long gaps, and those of them with a line."""
    track = commentary_studio.generate(case.video, dialogue=dialogue)
    spoken = spoken_spans(track, case.video, folder) if track.utterances else ()
    known = Quiet(case.speech)
    spoken_ms = sum(end - start for start, end in spoken)
    clear_ms = sum(end - start for span in spoken for start, end in known.gaps(*span))
    gaps = [gap for gap in known.gaps(0, probe(case.video).duration_ms) if gap[1] - gap[0] >= LONG_GAP_MS]
    used = sum(any(start <= line.start_ms < end for line in track.utterances) for start, end in gaps)
    for line in track.utterances:
        print(f"  {line.start_ms / 1000:6.1f}  {line.text}")
    return np.array([spoken_ms, spoken_ms - clear_ms, len(gaps), used])


def describe(name: str, figures: np.ndarray) -> str:
    spoken_ms, over_ms, gaps, used = figures.tolist()
    overlap = f"{over_ms / 1000:.2f} s of {spoken_ms / 1000:.1f} s over speech ({over_ms / max(1, spoken_ms):.1%})"
    return f"{name}: {overlap}; {used} of {gaps} long gaps have a line"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--dialogue", default="avoid", choices=("auto", "avoid", "ignore"))
    parser.add_argument("--picture", type=Path, help="lay the passages over this video alone, for tuning")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        if options.picture:
            cases = [with_passages(options.picture, folder)]
        else:
            [subtitles] = commentary_studio.read(DATA / "dialogue/friday.vtt")[0].tracks
            said = joined_spans((line.start_ms, line.end_ms) for line in subtitles.utterances)
            cases = [
                with_passages(DATA / "reels/reel1.mp4", folder),
                with_passages(BATTLE, folder, read_mono(BATTLE)),
                Case(DATA / "dialogue/friday.mp4", said),
            ]
        total = np.zeros(4, int)
        for case in cases:
            figures = measure(case, options.dialogue, folder)
            total += figures
            print(describe(case.video.name, figures), flush=True)
        print(describe("In all", total))


if __name__ == "__main__":
    main()
