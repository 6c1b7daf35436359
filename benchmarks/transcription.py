"""Word error rate, timing, speed and memory of `transcribe`, on read passages laid out between silences."""

import argparse
import json
import tempfile
from pathlib import Path

import jiwer
import numpy as np
import soundfile
from transformers.models.whisper.english_normalizer import EnglishTextNormalizer

import commentary_studio
from benchmarks.common import DATA, run_cold
from commentary_studio.core.catalogue.downloads import model_folder
from commentary_studio.core.catalogue.models import DEFAULT_SPEECH
from commentary_studio.core.media.samples import PER_MS, RATE
from commentary_studio.core.media.sound_reader import read_mono
from commentary_studio.core.runs.models import find_model


def laid_out(seed: int = 0) -> tuple[np.ndarray, list[int], str]:
    """The sound, where each passage starts in it, and what is said. Silences last 1 to 3 s."""
    dice, parts, starts, texts = np.random.default_rng(seed), [], [], []
    for row in (DATA / "speech/transcripts.txt").read_text().splitlines():
        name, text = row.split("|")[:2]
        parts.append(np.zeros(int(dice.uniform(1, 3) * RATE), np.float32))
        starts.append(sum(map(len, parts)) // PER_MS)
        parts.append(read_mono(DATA / f"speech/{name}.flac"))
        texts.append(text)
    return np.concatenate([*parts, np.zeros(RATE, np.float32)]), starts, " ".join(texts)


def word_error_rate(said: str, written: str) -> float:
    """After Whisper's own normaliser, which writes numbers as digits."""
    folder = model_folder(find_model(DEFAULT_SPEECH, "speech"), lambda event: None)
    normalise = EnglishTextNormalizer(json.loads((folder / "normalizer.json").read_text()))
    return jiwer.wer(normalise(said), normalise(written))


def with_video_sound(voice: np.ndarray) -> np.ndarray:
    """The two games' sound, looped, 10 dB below the voice while it speaks."""
    games = np.concatenate([read_mono(DATA / f"videos/{name}.mp4") for name in ("baseball", "basketball")])
    return voice + np.resize(games, len(voice)) * voice[voice != 0].std() / games.std() * 10 ** (-10 / 20)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default=DEFAULT_SPEECH)
    parser.add_argument("--minutes", type=int, nargs="*", default=[], help="Also loop the passages to these lengths.")
    arguments = parser.parse_args()
    voice, starts, said = laid_out()
    noise = np.random.default_rng(0).normal(0, 0.1, 60 * RATE)
    cases = {"clean": voice, "video sound": with_video_sound(voice), "silence": noise * 0, "noise": noise}
    with tempfile.TemporaryDirectory() as folder:
        audio, output = Path(folder, "in.flac"), Path(folder, "out.json")
        for name, sound in (cases | dict.fromkeys(arguments.minutes)).items():
            with soundfile.SoundFile(audio, "w", RATE, 1) as file:  # In pieces: a child inherits our peak memory.
                while file.frames < (total := name * 60 * RATE if sound is None else len(sound)):
                    file.write((voice if sound is None else sound)[: total - file.frames].clip(-1, 1))
            cost = run_cold("transcribe", audio, "-o", output, "--model", arguments.model)
            lines = commentary_studio.read(output)[0].tracks[0].utterances
            report = f"{name}: {len(lines)} lines, {cost.seconds:.0f} s for {total / RATE:.0f} s"
            report += f", {cost.peak_gigabytes:.2f} GB"
            if name in ("clean", "video sound"):
                met = sum(any(abs(line.start_ms - start) <= 250 for line in lines) for start in starts)
                report += f", WER {word_error_rate(said, ' '.join(line.text for line in lines)):.1%}, starts {met}/16"
            print(report, flush=True)


if __name__ == "__main__":
    main()
