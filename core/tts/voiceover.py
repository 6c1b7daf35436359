"""A track spoken to a file: sound alone, or mixed into its video."""

from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from pathlib import Path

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

AUDIO_OUTPUTS = (".wav", ".flac")
_BLOCK_MS = 5000
_LONGEST_WAV_MS = 6 * 3_600_000  # Its header counts to 4 GB.


@dataclass(frozen=True)
class Voiceover:
    track: Track
    output: Path
    video: Path | None = None
    pronunciations: Mapping[str, str] = field(default_factory=dict)
    with_video_sound: bool = True


def write_voiceover(job: Voiceover, speaker: Speaker, report: Report) -> None:
    job = replace(job, track=without_rejected(job.track))
    _check(job)
    with ExitStack() as resources:
        reader = resources.enter_context(VideoReader(job.video)) if job.video else None
        video_ms = reader.info.duration_ms if reader else None
        spoken = _spoken(job, speaker, video_ms, report)
        length_ms = max(video_ms or 0, spoken[-1][0].end_ms, spoken[-1][0].line.end_ms)
        if job.output.suffix.lower() == ".wav" and length_ms > _LONGEST_WAV_MS:
            raise StudioError(f"{job.output}: WAV cannot hold more than six hours; use .flac")
        blocks = _mix(job, spoken, reader, length_ms, report)
        temporary = resources.enter_context(replacing(job.output))
        try:
            if reader and job.output.suffix.lower() in VIDEO_OUTPUTS:
                subtitles = replace(
                    job.track, utterances=tuple(line for line in job.track.utterances if line.text.strip())
                )
                write_video(reader, blocks, subtitles, temporary, lambda text: report(Notice(text)))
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


def _spoken(job: Voiceover, speaker: Speaker, video_ms: int | None, report: Report) -> list[tuple[Slot, Clip]]:
    speaker.prepare(job.track.voice, report)
    lines, clips = [], []
    for number, line in enumerate(job.track.utterances):
        report(
            Progress(
                "speak", f"Speaking line {number + 1} of {len(job.track.utterances)}", number, len(job.track.utterances)
            )
        )
        if is_speakable(line.text):
            lines.append(line)
            clips.append(speaker.clip(as_spoken(line.text, job.pronunciations), job.track.voice))
        else:
            report(Notice(f"The line at {short_clock(line.start_ms)} has no words to speak."))
    slots = schedule(lines, [clip.length_ms for clip in clips], video_ms)
    for slot in slots:
        if problem := slot.problem or (
            "It starts after the video has ended" if slot.start_ms >= (video_ms or np.inf) else ""
        ):
            report(Notice(f"The line at {short_clock(slot.line.start_ms)}: {problem}."))
    return list(zip(slots, clips, strict=True))


def _background(job: Voiceover, reader: VideoReader | None, length_ms: int, report: Report) -> Iterator[Samples] | None:
    if reader is None or not reader.info.has_audio or not job.with_video_sound:
        return None

    def blocks(label: str | None) -> Iterator[Samples]:
        sound = stereo_blocks(reader.path, reader.origin_seconds, _BLOCK_MS * PER_MS)
        for start_ms, block in zip(range(0, length_ms, _BLOCK_MS), sound, strict=False):
            if label:
                report(Progress("speak", label, start_ms / 1000, length_ms / 1000))
            yield block

    gain = np.float32(background_gain(blocks("Measuring the video's loudness")))
    return (block * gain for block in blocks(None))


def _mix(
    job: Voiceover, spoken: list[tuple[Slot, Clip]], reader: VideoReader | None, length_ms: int, report: Report
) -> Iterator[Samples]:
    """A block at a time, so that memory does not grow with the video's length."""
    background, slots = _background(job, reader, length_ms, report), [slot for slot, _ in spoken]
    for start_ms, speech in zip(range(0, length_ms, _BLOCK_MS), _speech_blocks(spoken), strict=False):
        report(Progress("speak", f"Writing {job.output.name}", start_ms, length_ms))
        mix = np.repeat(speech[:, None] * np.float32(job.track.voice.volume), 2, axis=1)
        if background:
            mix += next(background) * ducking(slots, start_ms + np.arange(len(mix)) / PER_MS)[:, None]
        yield limited(mix[: (length_ms - start_ms) * PER_MS])


def _speech_blocks(spoken: list[tuple[Slot, Clip]]) -> Iterator[Samples]:
    size, start = _BLOCK_MS * PER_MS, 0
    held = np.zeros(size, np.float32)
    for slot, clip in spoken:
        while slot.start_ms * PER_MS >= start + size:
            yield held[:size]
            held, start = np.pad(held[size:], (0, size)), start + size
        speech, offset = at_speed(clip.samples(), slot.speed), slot.start_ms * PER_MS - start
        held = np.pad(held, (0, max(0, offset + len(speech) - len(held))))
        held[offset : offset + len(speech)] += speech
    while True:
        yield held[:size]
        held = np.pad(held[size:], (0, size))


def _write_audio(blocks: Iterator[Samples], path: Path) -> None:
    with soundfile.SoundFile(path, "w", RATE, 2, "PCM_16") as file:
        for block in blocks:
            file.write(block)
