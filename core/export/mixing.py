"""An export's sound, a block at a time, so that memory does not grow with the video's length."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, repeat

import numpy as np

from commentary_studio.core.export.settings import ExportSettings
from commentary_studio.core.export.timing import Cut
from commentary_studio.core.jobs.messages import Progress, Report
from commentary_studio.core.media.loudness import SILENT_LUFS, as_gain, background_gain, integrated_loudness
from commentary_studio.core.media.samples import PER_MS, RATE, Samples, in_blocks, silence
from commentary_studio.core.media.sound_reader import Sound
from commentary_studio.core.tts.schedule import Slot, ducking
from commentary_studio.core.tts.speaker import Clip

BLOCK_MS = 2000
_BLOCK_SAMPLES = BLOCK_MS * PER_MS
_FADE_SAMPLES = 15 * PER_MS  # Sound that stops dead for a hold would click.
_CENTRE = 2  # The channel that speech comes from in 5.1 and 7.1.


def sound_of_cut(sound: Sound, channels: int, cut: Cut, length_ms: int) -> Iterator[Samples]:
    """A video's sound on the export's clock, in whole blocks but for the last. `sound` starts at the first frame."""
    nothing = repeat(np.zeros((RATE, channels), np.float32))

    def tape_from(time_ms: int) -> _Tape:
        later = replace(sound, origin_seconds=(sound.origin_seconds or 0) + time_ms / 1000)
        return _Tape(chain(later.blocks(channels), nothing))

    def parts() -> Iterator[Samples]:
        source, reached_ms = tape_from(cut.start_ms), cut.start_ms
        for piece in cut.pieces():
            count = piece.length_ms * PER_MS
            if piece.is_held:
                yield from _Tape(nothing).take(count)
            else:
                source = source if piece.source_ms == reached_ms else tape_from(piece.source_ms)
                reached_ms = piece.source_ms + piece.length_ms
                yield from source.take(count) if cut.is_untouched else _faded(source.take(count), count)
        yield from source.take(length_ms * PER_MS) if cut.is_whole else ()  # Sound may outlast the picture.
        yield from nothing

    return in_blocks(_Tape(parts()).take(length_ms * PER_MS), _BLOCK_SAMPLES)


def spoken_samples(slot: Slot, clip: Clip) -> Samples:
    """A line's sound at its speed and its level, before the track's volume."""
    return clip.played(slot.speed, slot.level_db)[: slot.length_ms * PER_MS]


class _Tape:
    """Endless sound, from which exact amounts are taken in turn."""

    def __init__(self, blocks: Iterator[Samples]) -> None:
        self._blocks = blocks
        self._left: Samples = np.zeros(0, np.float32)

    def take(self, count: int) -> Iterator[Samples]:
        while count:
            block = self._left if len(self._left) else next(self._blocks)
            part = block[:count]
            self._left = block[count:]
            count -= len(part)
            yield part


def _faded(blocks: Iterable[Samples], count: int) -> Iterator[Samples]:
    position = 0
    for block in blocks:
        places = np.arange(position, position + len(block))
        position += len(block)
        yield block * (np.minimum(places, count - places) / _FADE_SAMPLES).clip(max=1).astype(np.float32)[:, None]


@dataclass(frozen=True, kw_only=True)
class Mix:
    slots: Sequence[Slot]
    clips: Sequence[Clip]
    volume: float
    background: Sound | None
    cut: Cut
    length_ms: int
    settings: ExportSettings
    report: Report

    @cached_property
    def channels(self) -> int:
        return self.background.facts().channels if self.background else 2

    def blocks(self) -> Iterator[Samples]:
        """At the loudness that was asked for. The measuring is done at once, and the mixing as blocks are taken."""
        gain = 1.0
        if self.background:
            gain = background_gain(self._measuring(self._background_blocks(), "Measuring the video's loudness"))
        gain *= as_gain(self.settings.video_level_db)
        if self.settings.loudness is None:
            return self._mixed(gain)
        level = integrated_loudness(self._measuring(self._mixed(gain), "Measuring the mix's loudness"))
        overall = np.float32(as_gain(self.settings.loudness - level) if level > SILENT_LUFS else 1)
        return (block * overall for block in self._mixed(gain))

    def _measuring(self, blocks: Iterable[Samples], label: str) -> Iterator[Samples]:
        for index, block in enumerate(blocks):
            self.report(Progress("speak", label, index * BLOCK_MS, self.length_ms))
            yield block

    def _background_blocks(self) -> Iterator[Samples]:
        assert self.background
        return sound_of_cut(self.background, self.channels, self.cut, self.length_ms)

    def _mixed(self, background_gain: float) -> Iterator[Samples]:
        placing = np.full(2, self.volume, np.float32)
        if self.channels > 2:
            placing = np.eye(self.channels, dtype=np.float32)[_CENTRE] * np.float32(self.volume * 2**0.5)
        background = self._background_blocks() if self.background else None
        ducked = as_gain(-self.settings.duck_db)
        speech = in_blocks(_Tape(self._speech()).take(self.length_ms * PER_MS), _BLOCK_SAMPLES)
        for index, block in enumerate(speech):
            mix = block[:, None] * placing
            if background:
                gains = ducking(self.slots, index * BLOCK_MS + np.arange(len(block)) / PER_MS, ducked)
                mix += next(background) * (background_gain * gains).astype(np.float32)[:, None]
            yield mix

    def _speech(self) -> Iterator[Samples]:
        """The lines at their times, and then silence without end."""
        position = 0
        for slot, clip in zip(self.slots, self.clips, strict=True):
            wait = max(0, slot.start_ms * PER_MS - position)
            yield from silence(wait, RATE, np.float32)
            spoken = spoken_samples(slot, clip)
            yield spoken
            position += wait + len(spoken)
        yield from repeat(np.zeros(RATE, np.float32))
