"""How near the window's estimate of a line's length comes to the voice's own, with numbers in the line and without."""

import argparse
import random
from contextlib import closing

import numpy as np

from benchmarks.voice import captions
from commentary_studio.core.domain.commentary import Track, Utterance, Voice
from commentary_studio.core.tts.lengths import estimated_ms
from commentary_studio.core.tts.speaker import Speaker
from commentary_studio.core.tts.voice_choice import saying_of

# Synthetic lines. The blanks are a high score, a low one, a year, a distance and a shirt's number.
_PATTERNS = (
    "{high}",
    "It's {high} at the break.",
    "{high}, and the lead is growing!",
    "They lead {low}.",
    "Full time, and it ends {low} to the visitors.",
    "Their first title since {year}.",
    "A title card: London, {year}.",
    "That is {far}m, a personal best!",
    "No. {shirt} comes on after {minute} minutes.",
    "She has {shirt} points, and {minute}% of her shots have gone in.",
    "The clock shows {shirt}:{minute}.",
    "A crowd of {crowd:,} is on its feet.",
)
_CALLS = (
    "Goal!",
    "What a save!",
    "Up to the shoulders!",
    "She steadies herself.",
    "And overhead it goes!",
    "On the tee, he settles over the ball.",
    "Back goes the club, and through!",
    "First, into the cupboard.",
    "The door shuts again.",
    "Night. Rain streaks the window of a small, untidy kitchen.",
    "He turns, looks up, and shoots. Wide!",
    "Later, in the garden, Maria kneels beside a row of seedlings and presses the earth down with both hands.",
)


def with_numbers(seed: int) -> list[str]:
    dice = random.Random(seed)
    return [
        pattern.format(
            high=f"{dice.randint(20, 120)}-{dice.randint(20, 99)}",
            low=f"{dice.randint(1, 5)}-{dice.randint(0, 3)}",
            year=dice.randint(1900, 2030),
            far=dice.randint(600, 9000) / 100,
            shirt=dice.randint(2, 23),
            minute=dice.randint(10, 59),
            crowd=dice.randint(20, 800) * 100,
        )
        for pattern in _PATTERNS * 3
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--voice", default="kokoro:af_heart")
    parser.add_argument("--seed", type=int, default=1, help="The estimate was fitted to the lines of seed 0.")
    options = parser.parse_args()
    track = Track("", voice=Voice(name=options.voice))
    sets = {"With numbers": with_numbers(options.seed), "Without": [*captions(), *_CALLS]}
    with closing(Speaker()) as speaker:
        for name, texts in sets.items():
            true_ms = [speaker.clip(saying_of(track, Utterance(0, 1, text), {}), print).length_ms for text in texts]
            errors = np.array([estimated_ms(track, text) for text in texts]) / true_ms - 1
            print(f"{name}, {len(texts)} lines: mean error {np.abs(errors).mean():.0%}, bias {errors.mean():+.0%}")


if __name__ == "__main__":
    main()
