"""The stretches of speech in a recording. Whisper hears only those, since it makes words up for silence."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from commentary_studio.core.listening.detector import FRAME_MS, PER_MS, Frame, judged
from commentary_studio.core.media.samples import Samples

_SURE = 0.5  # Speech begins, or resumes, at this likelihood.
_DOUBTFUL = 0.35  # Speech pauses below this likelihood.
# These four are counts of frames.
_PAUSE = 10  # So long a silence ends a stretch.
_SHORTEST = 5
_LONGEST = 750  # A longer stretch is cut, so that it fits in Whisper's window.
_MARGIN = 5  # This much sound is kept on each side of the speech.


@dataclass(frozen=True)
class Stretch:
    """Unbroken speech. Its sound begins a little before it, and ends a little after."""

    start_ms: int
    end_ms: int
    sound_start_ms: int
    sound: Samples

    def halves(self) -> tuple["Stretch", "Stretch"]:
        """It is cut at the quietest tenth of a second in its middle third."""
        tenth = 100 * PER_MS
        cuts = range(len(self.sound) // 3, 2 * len(self.sound) // 3, 10 * PER_MS)
        cut = min(cuts, key=lambda at: float(np.square(self.sound[at - tenth // 2 : at + tenth // 2]).sum()))
        cut_ms = self.sound_start_ms + cut // PER_MS
        first = Stretch(self.start_ms, cut_ms, self.sound_start_ms, self.sound[:cut])
        return first, Stretch(cut_ms, self.end_ms, cut_ms, self.sound[cut:])


def find_speech(blocks: Iterable[Samples]) -> Iterator[Stretch]:
    held: list[Frame] = []
    first = 0  # The number of `held[0]` in the whole sound.
    began: int | None = None  # The index in `held` at which the present speech began.
    quiet = 0  # The frames since the speech paused.
    for frame in judged(blocks):
        held.append(frame)
        if began is not None:
            threshold = _SURE if quiet else _DOUBTFUL
            quiet = quiet + 1 if frame.likelihood < threshold else 0
        elif frame.likelihood >= _SURE:
            began = len(held) - 1
            quiet = 0

        done = 0
        if began is None:
            done = max(0, len(held) - _MARGIN)
        elif quiet >= _PAUSE:
            yield from _stretch(held, first, began, len(held) - quiet)
            began = None
            done = len(held) - _MARGIN
        elif len(held) >= _LONGEST:
            done = _quietest_cut(held)
            yield from _stretch(held[:done], first, began, done)
            began = 0
        held = held[done:]
        first += done
    if began is not None:
        yield from _stretch(held, first, began, len(held) - quiet)


def _quietest_cut(held: list[Frame]) -> int:
    """The index in the later half of a long stretch where a cut is least likely to split a word."""

    def speech_around(index: int) -> float:
        frames = held[index - 1 : index + 2]
        return float(np.mean([frame.likelihood * np.abs(frame.samples).mean() for frame in frames]))

    return min(range(_LONGEST // 2, len(held)), key=speech_around)


def _stretch(held: list[Frame], first: int, began: int, ended: int) -> Iterator[Stretch]:
    if ended - began >= _SHORTEST:
        yield Stretch(
            start_ms=(first + began) * FRAME_MS,
            end_ms=(first + ended) * FRAME_MS,
            sound_start_ms=first * FRAME_MS,
            sound=np.concatenate([frame.samples for frame in held[: ended + _MARGIN]]),
        )
