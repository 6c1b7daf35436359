"""How well Whisper base hears a voice, and how quickly that voice speaks.

Where the model hub lacks Kokoro's voices, run `scripts/get_kokoro_voices`, and set COMMENTARY_STUDIO_KOKORO to
.venv/kokoro.
"""

import argparse
import os
import tempfile
import time
from contextlib import closing
from pathlib import Path

import jiwer
import numpy as np
import soundfile

import commentary_studio
from benchmarks.common import DATA
from commentary_studio.core.base.folders import HOME_VARIABLE
from commentary_studio.core.domain.commentary import Track, Utterance, Voice
from commentary_studio.core.jobs.lines import Collector
from commentary_studio.core.media.samples import RATE
from commentary_studio.core.recording.jobs import TranscribeJob
from commentary_studio.core.tts.lengths import estimated_ms
from commentary_studio.core.tts.speaker import Speaker
from commentary_studio.core.tts.voice_choice import saying_of
from commentary_studio.models.asr.transcription import transcribe

LINES = 50
_AS_WORDS = jiwer.Compose(
    [jiwer.ToLowerCase(), jiwer.SubstituteRegexes({"-": " "}), jiwer.RemovePunctuation(), jiwer.RemoveMultipleSpaces()]
)


def captions() -> list[str]:
    """People's descriptions of the test clips, which are much like lines of commentary."""
    videos = commentary_studio.read(DATA / "clips/test.csv")
    return [f"{video.tracks[0].utterances[0].text.strip(' .').capitalize()}." for video in videos[:LINES]]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--voice", default="")
    track = Track("", voice=Voice(name=parser.parse_args().voice))
    texts = captions()
    with tempfile.TemporaryDirectory() as home:
        os.environ[HOME_VARIABLE] = home
        with closing(Speaker()) as speaker:
            print("The voice:", speaker.warm_up(track.voice.name, print))
            began = time.perf_counter()
            clips = [speaker.clip(saying_of(track, Utterance(0, 1, text), {}), print) for text in texts]
            seconds = time.perf_counter() - began
        soundfile.write(
            file := Path(home, "all.wav"), np.concatenate([np.pad(own.samples(), RATE) for own in clips]), RATE
        )
        transcribe(TranscribeJob(str(file)), made := Collector(lambda event: None))
    spoken = sum(clip.length_ms for clip in clips) / 1000
    print(f"{spoken:.0f} s of speech took {seconds:.0f} s to make, which is {seconds / spoken:.2f} of its length")
    errors = jiwer.process_words(_AS_WORDS(" ".join(texts)), _AS_WORDS(" ".join(line.text for line in made.lines)))
    print(f"Word errors: {errors.wer:.1%} of {len(errors.references[0])} words")
    print(jiwer.visualize_error_counts(errors))
    ratios = [estimated_ms(track, text) / clip.length_ms for text, clip in zip(texts, clips, strict=True)]
    print(f"The window's estimate is {np.mean(ratios):.2f} ± {np.std(ratios):.2f} of the true length")


if __name__ == "__main__":
    main()
