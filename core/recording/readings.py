"""Making lines' takes of a script that was read aloud: finding the speech, and which line each part of it is."""

import math
from bisect import bisect_left
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
import soxr
from numpy.typing import NDArray

from commentary_studio.core.base.timecodes import LONGEST_MS
from commentary_studio.core.domain.commentary import Span, Utterance, new_id
from commentary_studio.core.domain.contents import Contents
from commentary_studio.core.domain.details import Excerpt, LineTake, details_of
from commentary_studio.core.domain.edits import Edit
from commentary_studio.core.domain.line_edits import rewrite
from commentary_studio.core.domain.line_takes import with_choice, with_new_take
from commentary_studio.core.jobs.messages import Progress, Report
from commentary_studio.core.listening import detector
from commentary_studio.core.media.loudness import as_gain
from commentary_studio.core.media.samples import PER_MS, RATE, Samples, in_blocks
from commentary_studio.core.project.sounds import FULL_SCALE, Sounds, as_pcm
from commentary_studio.core.recording.storing import take_of
from commentary_studio.core.recording.tape import Tape

Levels = NDArray[np.float64]  # In dB, one for each `_FRAME_MS`.

_FRAME_MS = 10
_BLOCK_MS = 5000
_ABOVE_NOISE_DB = 6
_BELOW_VOICE_DB = 45  # A breath, or an f, is about 30 dB below a vowel.
_PAUSE_DB = 30  # Below the voice.
_LEAST_PAUSE_MS = 50
_LEAD_IN_MS = 30
_TAIL_MS = 60
_FADE_MS = 10
_BREATH_MS = 350  # So much may be kept on either side of the words, if it is not silence.
_LIKELY_SPEECH = 0.35
_DETECTOR_DB = -15  # The loudest sound is brought to this, since the detector misses a faint voice.
_MOST_DETECTOR_BOOST_DB = 40
_PACES = (0.85, 1.0, 1.2, 1.45)  # A reader's, against the synthetic voice's.
_MOST_EARLY_MS = 2500
_MOST_LATE_MS = 8000
_LONGEST_INNER_PAUSE_MS = 2500
# What counts against a sharing of the speech. Each amount costs one point. They were set on simulated readings.
_EARLY_MS = 400
_LATE_MS = 500
_LATE_AFTER_OVERRUN_MS = 1500  # While the line before is still being read.
_LENGTH_RATIO = 1.2
_INNER_PAUSE_MS = 100  # Beyond `_USUAL_PAUSE_MS`.
_UNUSED_SPEECH_MS = 200
_USUAL_PAUSE_MS = 500
_LENGTH_SLACK_MS = 500  # A short line's length is less sure.
_UNREAD_COST = 5
_MOST_MISFIT = 5  # No more than the above, so that a line that is broken off or reworded is still kept.
_CUT_COST = 3  # For parting two words with no pause between them. It falls to nothing at `_USUAL_PAUSE_MS`.


class Reading(NamedTuple):
    line_id: str
    take: LineTake
    is_broken_off: bool  # The recording stopped in the middle of it.


class _Sharing(NamedTuple):
    """Its last line that was read, and the sharing of those before."""

    cost: float
    before: "_Sharing | None" = None
    line_index: int = 0
    span: Span = (0, 0)


def store_readings(project: Path, tape: Tape, report: Report) -> list[Reading]:
    """Stores a take for each of the tape's lines that was read. The tape is never in memory whole."""
    alignment = tape.alignment()

    def sound(rate: int) -> Iterator[Samples]:
        resampler = soxr.ResampleStream(tape.label.rate, rate, 1)
        for number, block in enumerate(in_blocks(tape.blocks(alignment.gaps), tape.label.rate * _BLOCK_MS // 1000)):
            report(Progress("store", "Finding the lines", number * _BLOCK_MS, tape.samples * 1000 // tape.label.rate))
            yield resampler.resample_chunk(block.astype(np.float32) / FULL_SCALE)
        yield resampler.resample_chunk(np.zeros(0, np.float32), last=True)

    levels = np.concatenate([_levels(block) for block in in_blocks(sound(RATE), _BLOCK_MS * PER_MS)])
    end_ms = len(levels) * _FRAME_MS
    whole = take_of(tape, alignment, end_ms * tape.label.rate // 1000, peak=1)
    video_ms = np.arange(whole.start_ms - 1000, whole.end_ms + 2000, 1000)
    tape_ms = [whole.sample_at(int(time_ms)) * 1000 / tape.label.rate for time_ms in video_ms]
    lines = tape.label.lines
    cues_ms = np.interp([line.start_ms for line in lines], video_ms, tape_ms, right=end_ms + _MOST_EARLY_MS)
    cues = [
        (round(at_ms), round(at_ms) + line.end_ms - line.start_ms) for line, at_ms in zip(lines, cues_ms, strict=True)
    ]
    spoken = share_out(_speech_in(levels, sound(detector.RATE)), cues, end_ms)
    spans = _with_breaths(list(spoken.values()), levels)
    readings = []
    with Sounds(project) as sounds:
        for (index, words), span, speech in zip(spoken.items(), spans, _cut_out(sound(RATE), spans), strict=True):
            line = lines[index]
            start_ms = round(np.interp(span[0], tape_ms, video_ms))
            take = store_take(sounds, line, speech, start_ms, f"{tape.label.take_id}/{index}")
            is_short = words[1] - words[0] < 0.8 * (line.end_ms - line.start_ms)
            readings.append(Reading(line.id, take, is_short and words[1] > end_ms - 2 * _TAIL_MS))
    return readings


def add_readings(contents: Contents, readings: Iterable[Reading]) -> Edit:
    """Each take is chosen, unless it was broken off. A line that has been deleted meanwhile gets none."""
    lines = []
    for reading in readings:
        if reading.line_id in contents:
            line = contents.line(reading.line_id)
            read = with_new_take(line, reading.take)
            lines.append(with_choice(read, details_of(line).take) if reading.is_broken_off else read)
    return rewrite(contents, "Record", lines)


def share_out(speech: Sequence[Span], cues: Sequence[Span], end_ms: int) -> dict[int, Span]:
    """When each line was read, by its index. `cues` say when each was due and about how long it takes.

    Each line gets a run of the `speech`, or none, by the sharing that costs least. Remarks far from any go to nobody.
    """
    sharing = min((_best_sharing(speech, cues, end_ms, pace) for pace in _PACES), key=_cost)
    spoken = {}
    while sharing.before:
        spoken[sharing.line_index] = sharing.span
        sharing = sharing.before
    return _with_nearby_speech(dict(reversed(spoken.items())), speech)


def _with_nearby_speech(spoken: dict[int, Span], speech: Sequence[Span]) -> dict[int, Span]:
    """A reader may wait for the picture in mid-line. To keep a stray remark does less harm than to lose those words."""
    starts_ms = [start_ms for start_ms, _ in speech]
    edges: list[Span] = [(-LONGEST_MS, -LONGEST_MS), *spoken.values(), (LONGEST_MS, LONGEST_MS)]
    for place in range(len(edges) - 1):
        before, after = edges[place], edges[place + 1]
        unused = deque(speech[bisect_left(starts_ms, before[1]) : bisect_left(starts_ms, after[0])])
        while unused:
            since_ms, until_ms = unused[0][0] - before[1], after[0] - unused[-1][1]
            if until_ms < min(since_ms, _USUAL_PAUSE_MS):
                after = unused.pop()[0], after[1]
            elif since_ms <= _LONGEST_INNER_PAUSE_MS:
                before = before[0], unused.popleft()[1]
            else:
                break
        edges[place : place + 2] = before, after
    return dict(zip(spoken, edges[1:-1], strict=True))


def _best_sharing(speech: Sequence[Span], cues: Sequence[Span], end_ms: int, pace: float) -> _Sharing:
    """The reader takes `pace` times as long as the cues say."""
    starts_ms = [start_ms for start_ms, _ in speech]
    spoken_before_ms = np.cumsum([0, *(last_ms - first_ms for first_ms, last_ms in speech)]).tolist()
    pauses_ms = [_USUAL_PAUSE_MS, *(later[0] - earlier[1] for earlier, later in pairwise(speech))]
    cut_costs = [_CUT_COST * max(0, 1 - pause_ms / _USUAL_PAUSE_MS) ** 2 for pause_ms in (*pauses_ms, _USUAL_PAUSE_MS)]
    # The best sharing so far, by how much of the speech is behind it. Its cost counts from leaving everything unused.
    best: dict[int, _Sharing] = {0: _Sharing(abs(math.log(pace, _LENGTH_RATIO)))}
    for index, (cue_ms, due_ms) in enumerate(cues):
        usual_ms = pace * (due_ms - cue_ms)
        found: dict[int, _Sharing] = {}
        earliest = bisect_left(starts_ms, cue_ms - _MOST_EARLY_MS)
        for first in range(earliest, bisect_left(starts_ms, cue_ms + _MOST_LATE_MS)):
            before = min((sharing for used, sharing in best.items() if used <= first), key=_cost)
            start_ms = starts_ms[first]
            free_ms = max(cue_ms, speech[first - 1][1]) if first else cue_ms
            cost = before.cost + cut_costs[first] - (_UNREAD_COST if cue_ms < end_ms else 0)
            cost += (max(0, cue_ms - start_ms) / _EARLY_MS) ** 2 + max(0, start_ms - free_ms) / _LATE_MS
            cost += (min(free_ms, max(start_ms, cue_ms)) - cue_ms) / _LATE_AFTER_OVERRUN_MS
            for last in range(first, bisect_left(starts_ms, start_ms + 2 * usual_ms + _MOST_LATE_MS)):
                cost += max(0, pauses_ms[last] - _USUAL_PAUSE_MS) / _INNER_PAUSE_MS if last > first else 0
                ratio = (speech[last][1] - start_ms + _LENGTH_SLACK_MS) / (usual_ms + _LENGTH_SLACK_MS)
                misfit = min(_MOST_MISFIT, math.log(ratio, _LENGTH_RATIO) ** 2)
                used = (spoken_before_ms[last + 1] - spoken_before_ms[first]) / _UNUSED_SPEECH_MS
                sharing = _Sharing(
                    cost + cut_costs[last + 1] + misfit - used, before, index, (start_ms, speech[last][1])
                )
                found[last + 1] = min(sharing, found.get(last + 1, sharing), key=_cost)
        for used, sharing in best.items():  # Or the line was not read. No later line can start before `earliest`.
            used = max(used, earliest)
            found[used] = min(sharing, found.get(used, sharing), key=_cost)
        best = found
    return min(best.values(), key=_cost)


def _cost(sharing: _Sharing) -> float:
    return sharing.cost


def store_take(sounds: Sounds, line: Utterance, speech: Samples, start_ms: int, sound_id: str = "") -> LineTake:
    """Stores one reading of the line without the silence around it. `start_ms` is where `speech` lies on the video."""
    levels = _levels(speech)
    heard = np.flatnonzero(levels >= _threshold(levels, _BELOW_VOICE_DB))
    first_ms = max(0, int(heard[0]) * _FRAME_MS - _LEAD_IN_MS)
    last_ms = min(len(speech) // PER_MS, (int(heard[-1]) + 1) * _FRAME_MS + _TAIL_MS)
    kept = speech[first_ms * PER_MS : last_ms * PER_MS]
    places = np.arange(len(kept))
    fades = (np.minimum(places, len(kept) - places) / (_FADE_MS * PER_MS)).clip(max=1)
    sound_id = sound_id or new_id()
    sounds.store(sound_id, [as_pcm((kept * fades).astype(np.float32))], RATE)
    at_ms = start_ms + first_ms - line.start_ms
    return LineTake(line.text, (Excerpt(sound_id, at_ms, last_ms - first_ms, pauses_ms=_pauses_ms(_levels(kept))),))


def _speech_in(levels: Levels, sound: Iterable[Samples]) -> list[Span]:
    """Words and runs of words. The detector tells them from coughs and keys, and the levels say where they end."""
    gain = np.float32(as_gain(min(_DETECTOR_DB - levels.max(), _MOST_DETECTOR_BOOST_DB)))
    likely = [frame.likelihood >= _LIKELY_SPEECH for frame in detector.judged(block * gain for block in sound)]
    near = np.convolve(likely, np.ones(7))[3:-3] > 0  # It is late for a word's start, and unsure at its end.
    is_speech = near[np.minimum(np.arange(len(levels)) * _FRAME_MS // detector.FRAME_MS, len(near) - 1)]
    if not is_speech.any():
        return []
    threshold = _threshold(levels, _PAUSE_DB, voice_db=float(np.quantile(levels[is_speech], 0.95)))
    spans: list[Span] = []
    for first_ms, last_ms in _runs(is_speech & (levels >= threshold)):
        if spans and first_ms - spans[-1][1] < _LEAST_PAUSE_MS:
            first_ms = spans.pop()[0]
        spans.append((first_ms, last_ms))
    return [span for span in spans if span[1] - span[0] >= _LEAST_PAUSE_MS]


def _with_breaths(spans: Sequence[Span], levels: Levels) -> list[Span]:
    """Neighbours that would meet are parted at the quietest moment between them."""
    edges_ms = [0]
    for (_, end_ms), (next_ms, _) in pairwise(spans):
        between = levels[end_ms // _FRAME_MS : next_ms // _FRAME_MS]
        is_apart = next_ms - end_ms >= 2 * _BREATH_MS
        edges_ms.append(end_ms + (_BREATH_MS if is_apart else int(between.argmin()) * _FRAME_MS))
    edges_ms.append(len(levels) * _FRAME_MS)
    return [
        (max(edges_ms[index], first_ms - _BREATH_MS), min(edges_ms[index + 1], last_ms + _BREATH_MS))
        for index, (first_ms, last_ms) in enumerate(spans)
    ]


def _cut_out(blocks: Iterator[Samples], spans: Iterable[Span]) -> Iterator[Samples]:
    """`spans` are in order, and do not overlap."""
    held: Samples = np.zeros(0, np.float32)
    reached = 0
    for first_ms, last_ms in spans:
        while reached < last_ms * PER_MS and (block := next(blocks, None)) is not None:
            held = np.concatenate([held[max(0, first_ms * PER_MS - reached + len(held)) :], block])
            reached += len(block)
        yield held[first_ms * PER_MS - reached + len(held) :][: (last_ms - first_ms) * PER_MS]


def _levels(sound: Samples) -> Levels:
    size = _FRAME_MS * PER_MS
    frames = np.pad(sound, (0, -len(sound) % size)).reshape(-1, size)
    return np.asarray(10 * np.log10(frames.var(axis=1, dtype=np.float64) + 1e-12))


def _threshold(levels: Levels, below_voice_db: float, voice_db: float | None = None) -> float:
    """What counts as sound: so far below the voice, or clear of the room's noise if that is louder."""
    voice_db = float(levels.max()) if voice_db is None else voice_db
    noise_db = float(np.quantile(levels, 0.1))
    return min(voice_db - 15, max(noise_db + _ABOVE_NOISE_DB, voice_db - below_voice_db))


def _runs(is_set: NDArray[np.bool_]) -> list[Span]:
    """The start and end, in milliseconds, of each run of frames."""
    edges = np.flatnonzero(np.diff(is_set, prepend=False, append=False)) * _FRAME_MS
    return [(int(start), int(end)) for start, end in edges.reshape(-1, 2)]


def _pauses_ms(levels: Levels) -> tuple[int, ...]:
    end_ms = len(levels) * _FRAME_MS
    inner = [(start, end) for start, end in _runs(levels < levels.max() - _PAUSE_DB) if start and end < end_ms]
    return tuple((start + end) // 2 for start, end in inner if end - start >= _LEAST_PAUSE_MS)
