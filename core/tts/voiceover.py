"""A track spoken to a file: sound alone, or mixed into its video."""

from collections.abc import Iterator, Mapping
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

import av
import numpy as np
import soundfile

from commentary_studio.core.base.errors import StudioError
from commentary_studio.core.base.files import check_writable, refuse_overwriting, replacing
from commentary_studio.core.base.timecodes import short_clock
from commentary_studio.core.domain.commentary import Track, without_rejected
from commentary_studio.core.jobs.messages import Notice, Progress, Report
from commentary_studio.core.media.loudness import background_gain, limited
from commentary_studio.core.media.reader import VideoReader
from commentary_studio.core.media.samples import PER_MS, RATE, Samples, at_speed, stereo_blocks
from commentary_studio.core.tts.muxing import VIDEO_OUTPUTS, write_video
from commentary_studio.core.tts.pronunciation import as_spoken
from commentary_studio.core.tts.schedule import Slot, ducking, schedule
from commentary_studio.core.tts.speaker import Clip, Speaker, is_speakable
from commentary_studio.core.tts.voice_choice import voice_of

AUDIO_OUTPUTS = (".wav", ".flac")
_BLOCK_MS = 5000
_BLOCK_SAMPLES = _BLOCK_MS * PER_MS
_LONGEST_WAV_MS = 6 * 3_600_000  # Its header counts to 4 GB.


@dataclass(frozen=True)
class Voiceover:
    track: Track
    output: Path
    video: Path | None = None
    pronunciations: Mapping[str, str] = field(default_factory=dict)
    with_video_sound: bool = True


class _SpokenLine(NamedTuple):
    slot: Slot
    clip: Clip


def write_voiceover(job: Voiceover, speaker: Speaker, report: Report) -> None:
    job = replace(job, track=without_rejected(job.track))
    _check(job)
    with VideoReader(job.video) if job.video else nullcontext() as reader:
        video_ms = reader.info.duration_ms if reader else None
        spoken = _speak_lines(job, speaker, video_ms, report)
        last = spoken[-1].slot
        length_ms = max(video_ms or 0, last.end_ms, last.line.end_ms)
        if job.output.suffix.lower() == ".wav" and length_ms > _LONGEST_WAV_MS:
            raise StudioError(f"{job.output}: WAV cannot hold more than six hours; use .flac")
        _write(job, _mix(job, spoken, reader, length_ms, report), reader, report)


def _write(job: Voiceover, blocks: Iterator[Samples], reader: VideoReader | None, report: Report) -> None:
    with replacing(job.output) as temporary:
        try:
            if reader and job.output.suffix.lower() in VIDEO_OUTPUTS:
                with_text = tuple(line for line in job.track.utterances if line.text.strip())
                subtitles = replace(job.track, utterances=with_text)
                write_video(reader, blocks, subtitles, temporary, warn=lambda text: report(Notice(text)))
            else:
                _write_audio(blocks, temporary)
        except (av.FFmpegError, soundfile.SoundFileError) as error:
            raise StudioError(f"{job.output}: cannot be written: {getattr(error, 'strerror', error)}") from error


def _check(job: Voiceover) -> None:
    suffix = job.output.suffix.lower()
    if suffix not in (*AUDIO_OUTPUTS, *VIDEO_OUTPUTS):
        raise StudioError(f"{job.output}: speech is written as {', '.join((*AUDIO_OUTPUTS, *VIDEO_OUTPUTS))}")
    if suffix in VIDEO_OUTPUTS and job.video is None:
        raise StudioError(f"{job.output}: a voiced video needs the video's file (--video)")
    if not any(is_speakable(line.text) for line in job.track.utterances):
        raise StudioError(f"The track “{job.track.name}” has no words to speak.")
    refuse_overwriting(job.output, job.video)
    check_writable(job.output)


def _speak_lines(job: Voiceover, speaker: Speaker, video_ms: int | None, report: Report) -> list[_SpokenLine]:
    voice = voice_of(job.track)
    speaker.prepare(voice, report)
    total = len(job.track.utterances)
    lines = []
    clips = []
    for index, line in enumerate(job.track.utterances):
        report(Progress("speak", f"Speaking line {index + 1} of {total}", index, total))
        if is_speakable(line.text):
            lines.append(line)
            clips.append(speaker.clip(as_spoken(line.text, job.pronunciations), voice))
        else:
            report(Notice(f"The line at {short_clock(line.start_ms)} has no words to speak."))
    slots = schedule(lines, [clip.length_ms for clip in clips], video_ms)
    _report_problems(slots, video_ms, report)
    return [_SpokenLine(slot, clip) for slot, clip in zip(slots, clips, strict=True)]


def _report_problems(slots: list[Slot], video_ms: int | None, report: Report) -> None:
    for slot in slots:
        subject = f"The line at {short_clock(slot.line.start_ms)}"
        if slot.problem:
            report(Notice(f"{subject}: {slot.problem}."))
        elif video_ms and slot.start_ms >= video_ms:
            report(Notice(f"{subject}: It starts after the video has ended."))


def _mix(
    job: Voiceover, spoken: list[_SpokenLine], reader: VideoReader | None, length_ms: int, report: Report
) -> Iterator[Samples]:
    """Mixes one block at a time, so that memory does not grow with the video's length."""
    background = None
    if reader and reader.info.has_audio and job.with_video_sound:
        background = _background(reader, length_ms, report)
    slots = [line.slot for line in spoken]
    for start_ms, speech in zip(range(0, length_ms, _BLOCK_MS), _speech_blocks(spoken), strict=False):
        report(Progress("speak", f"Writing {job.output.name}", start_ms, length_ms))
        mix = np.repeat(speech[:, None] * np.float32(job.track.voice.volume), 2, axis=1)
        if background:
            times_ms = start_ms + np.arange(len(mix)) / PER_MS
            mix += next(background) * ducking(slots, times_ms)[:, None]
        yield limited(mix[: (length_ms - start_ms) * PER_MS])


def _background(reader: VideoReader, length_ms: int, report: Report) -> Iterator[Samples]:
    """The video's own sound at an even loudness. It is read twice, the first time only to measure it."""

    def read() -> Iterator[Samples]:
        return stereo_blocks(reader.path, reader.origin_seconds, _BLOCK_SAMPLES)

    def read_with_progress() -> Iterator[Samples]:
        for start_ms, block in zip(range(0, length_ms, _BLOCK_MS), read(), strict=False):
            report(Progress("speak", "Measuring the video's loudness", start_ms / 1000, length_ms / 1000))
            yield block

    gain = np.float32(background_gain(read_with_progress()))
    return (block * gain for block in read())


def _speech_blocks(spoken: list[_SpokenLine]) -> Iterator[Samples]:
    """The speech in blocks, and then silence without end."""
    held = np.zeros(_BLOCK_SAMPLES, np.float32)
    held_from = 0  # The index, in the whole sound, of the first sample that is held.
    for slot, clip in spoken:
        start = slot.start_ms * PER_MS
        while start >= held_from + _BLOCK_SAMPLES:
            yield held[:_BLOCK_SAMPLES]
            held = _without_first_block(held)
            held_from += _BLOCK_SAMPLES
        speech = at_speed(clip.samples(), slot.speed)
        offset = start - held_from
        held = np.pad(held, (0, max(0, offset + len(speech) - len(held))))
        held[offset : offset + len(speech)] += speech
    while True:
        yield held[:_BLOCK_SAMPLES]
        held = _without_first_block(held)


def _without_first_block(held: Samples) -> Samples:
    """Silence fills the end, so that there is always a whole block."""
    return np.pad(held[_BLOCK_SAMPLES:], (0, _BLOCK_SAMPLES))


def _write_audio(blocks: Iterator[Samples], path: Path) -> None:
    with soundfile.SoundFile(path, "w", samplerate=RATE, channels=2, subtype="PCM_16") as file:
        for block in blocks:
            file.write(block)
