"""Carrying out an export: its lines are spoken and timed, and then the file is written whole or not at all."""

import unicodedata
from collections.abc import Iterable
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path

import av
import soundfile

from commentary_studio.core.base.errors import StudioError
from commentary_studio.core.base.files import remove_abandoned_drafts
from commentary_studio.core.base.timecodes import LONGEST_MS, short_clock
from commentary_studio.core.base.wording import counted
from commentary_studio.core.domain.commentary import Track, Utterance, Video, without_rejected
from commentary_studio.core.domain.line_edits import shifted
from commentary_studio.core.domain.origin import origin_of
from commentary_studio.core.domain.quiet import NOWHERE
from commentary_studio.core.domain.subtitles import as_subtitles, find_profile
from commentary_studio.core.export.job import Export, Exported
from commentary_studio.core.export.mixing import BLOCK_MS, Mix
from commentary_studio.core.export.muxing import MixedSound, VideoWriter
from commentary_studio.core.export.settings import SUBTITLE_OUTPUTS, VIDEO_OUTPUTS
from commentary_studio.core.export.timing import Cut, following_speech, schedule_with_holds
from commentary_studio.core.formats import write_commentary
from commentary_studio.core.jobs.messages import Notice, Progress, Report
from commentary_studio.core.listening.soundtrack import find_quiet
from commentary_studio.core.media.loudness import Limiter
from commentary_studio.core.media.reader import VideoReader
from commentary_studio.core.media.samples import PER_MS, RATE, Samples, in_blocks
from commentary_studio.core.media.sound_reader import Sound
from commentary_studio.core.tts.lengths import render_lines
from commentary_studio.core.tts.schedule import Slot, schedule
from commentary_studio.core.tts.speaker import Clip, Speaker, spoken_lines
from commentary_studio.core.tts.voice_choice import SYSTEM

_MOST_WAV_BYTES = 2**32 - 1000  # Its header counts to 4 GB.
_PADDING_MS = 150  # Sound codecs add up to so much at the end.
_HOUR_MS = 3_600_000
_HOURS_OF_TIMECODE = 24
_LONGEST_SILENCE_HOURS = 6
_LONGEST_TAIL_MS = 60_000
_MOST_PROBLEMS = 8  # Any more are only counted.


def write_export(job: Export, speaker: Speaker, report: Report) -> Exported:
    job.check()
    with VideoReader(job.video) if job.video else nullcontext() as reader:
        return _Writing(job, reader, report).run(speaker)


class _Writing:
    def __init__(self, job: Export, reader: VideoReader | None, report: Report) -> None:
        self._job = job
        self._reader = reader
        self._report = report
        self._cut = self._first_cut()
        self._track = self._in_range(without_rejected(job.track))
        self._guard = job.guard.reading(job.video)
        self._slots: list[Slot] = []
        self._clips: list[Clip] = []

    def run(self, speaker: Speaker) -> Exported:
        job = self._job
        if not spoken_lines(self._track):
            where = " that start in that range" if job.span or job.clips else ""
            raise StudioError(f"The track “{job.track.name}” has no words to speak{where}.")
        self._leave_out_late_lines()
        lines = list(self._track.utterances)
        if job.settings.speaks:
            self._speak(speaker)
            lines = following_speech(self._slots)
        length_ms = self._length_ms(lines)
        if job.suffix in SUBTITLE_OUTPUTS:
            cues = self._cues(lines, length_ms)
            if not cues:
                raise StudioError(f"No line of “{job.track.name}” starts before the video ends.")
            subtitles = Video("", (replace(self._track, utterances=tuple(cues)),))
            write_commentary([subtitles], job.output, None, self._warn, self._guard)
            return Exported(job.output, max(cue.end_ms for cue in cues))
        limiter = Limiter()
        mix = self._mix(length_ms, limiter) if job.settings.speaks else None
        remove_abandoned_drafts(job.output.resolve().parent)
        with self._guard.replacing(job.output, job.kind) as temporary:
            try:
                self._write_media(temporary, lines, mix, length_ms)
            except (av.FFmpegError, soundfile.SoundFileError) as error:
                raise StudioError(f"{job.output}: cannot be written: {getattr(error, 'strerror', error)}") from error
        return Exported(job.output, length_ms, limiter.loudness if mix else None)

    def _leave_out_late_lines(self) -> None:
        lines = self._track.utterances
        if not self._end_ms:
            self._refuse_endless_silence()
            return
        late = [line for line in lines if line.start_ms >= self._end_ms]
        if not late:
            return
        first = self._clock(late[0])
        end = short_clock(self._cut.start_ms + self._end_ms)
        hours, after_ms = divmod(late[0].start_ms, _HOUR_MS)
        if len(late) == len(lines) and 0 < hours < _HOURS_OF_TIMECODE and after_ms < self._end_ms:
            raise StudioError(
                f"Every line starts after the video ends at {end}, and the first at {first}. The times seem to count "
                f"from {hours:02}:00:00, as an editor's timeline does. Give --offset {hours:02}:00:00, or in the "
                f"window choose Track ▸ Shift Track in Time, and give -{hours * 3600} seconds."
            )
        which = f"The line at {first} starts" if len(late) == 1 else f"{len(late):,} lines, from {first} on, start"
        self._warn(f"{which} after the video has ended at {end}, and {'is' if len(late) == 1 else 'are'} left out.")
        self._track = replace(self._track, utterances=lines[: -len(late)])

    def _refuse_endless_silence(self) -> None:
        """With no video to bound it, one mistyped hour would be written out as silence."""
        lines = self._track.utterances if self._job.suffix not in SUBTITLE_OUTPUTS else ()
        for before_ms, line in zip([0, *(line.start_ms for line in lines)], lines, strict=False):
            if line.start_ms - before_ms > _LONGEST_SILENCE_HOURS * _HOUR_MS:
                raise StudioError(
                    f"The line at {self._clock(line)} comes after more than {_LONGEST_SILENCE_HOURS} hours of silence. "
                    "Correct its time, or give the video or a range."
                )

    def _length_ms(self, lines: list[Utterance]) -> int:
        """A line may run on past the end of a range, but never past the end of the video."""
        spoken_ms = max((line.end_ms for line in lines), default=0) if self._job.settings.speaks else 0
        if not self._end_ms:
            if self._job.suffix not in SUBTITLE_OUTPUTS and self._slots:  # A line's own end may be mistyped too.
                spoken_ms = min(spoken_ms, self._slots[-1].end_ms + _LONGEST_TAIL_MS)
            return max(self._cut.length_ms, spoken_ms)
        held_ms = sum(hold.length_ms for hold in self._cut.holds)
        return max(self._cut.length_ms, self._sound_length_ms(), min(spoken_ms, self._end_ms + held_ms))

    @property
    def _end_ms(self) -> int:
        """Where the video ends, from the start of the range. It is 0 if that is not known."""
        if self._cut.clips:
            return self._cut.end_ms
        video_ms = self._reader.info.duration_ms if self._reader else self._job.video_ms or 0
        return max(0, video_ms - self._cut.start_ms)

    def _sound_length_ms(self) -> int:
        """A video's sound may outlast its picture."""
        reader = self._reader
        if not (reader and reader.info.has_audio and self._cut.is_whole) or self._job.settings.sound == "speech":
            return 0
        if reader.info.is_joined or reader.cut_short_warning():
            return 0
        stated_ms = Sound(reader.path, self._job.notes.sound_stream).facts().length_ms - reader.info.lead_ms
        longer_ms = stated_ms - reader.info.duration_ms
        return self._cut.length_ms + longer_ms if longer_ms > _PADDING_MS else 0

    def _first_cut(self) -> Cut:
        """Without a video or a range, it has no length, and the lines give the export its own."""
        reader = self._reader
        video_ms = reader.info.duration_ms if reader else self._job.video_ms or 0
        if reader and (warning := reader.cut_short_warning()):
            self._warn(warning)
        if clips := self._job.clips:
            return Cut(0, sum(clip.length_ms for clip in clips), is_whole=False, clips=clips)
        if self._job.span is None:
            return Cut(0, video_ms)
        start_ms, end_ms = self._job.span
        if video_ms and start_ms >= video_ms:
            raise StudioError(
                f"The range starts at {short_clock(start_ms)}, but the video ends at {short_clock(video_ms)}."
            )
        return Cut(start_ms, min(end_ms, video_ms or end_ms), is_whole=False)

    def _in_range(self, track: Track) -> Track:
        cut = self._cut
        if cut.is_whole:
            return track
        if any(line.start_ms < cut.start_ms < line.end_ms for line in track.utterances):
            self._warn("A line that begins before the range is left out, though it ends inside it.")
        inside = [line for line in track.utterances if cut.start_ms <= line.start_ms < cut.end_ms]
        lines = (shifted(replace(line, end_ms=min(line.end_ms, cut.end_ms)), -cut.start_ms) for line in inside)
        return replace(track, utterances=tuple(lines))

    def _speak(self, speaker: Speaker) -> None:
        job = self._job
        lines = spoken_lines(self._track)
        if self._end_ms:  # A line hurries to be over with the video, whatever its own end.
            lines = [replace(line, end_ms=min(line.end_ms, self._end_ms)) for line in lines]
        spoken_ids = {line.id for line in lines}
        for line in self._track.utterances:
            if line.id not in spoken_ids:
                self._warn(f"The line at {self._clock(line)} has no words to speak.")
        dialogue = job.dialogue or origin_of(job.track).dialogue
        if job.settings.pause_video and dialogue != "ignore":
            dialogue = "avoid"  # A film with hardly a gap is what holding the picture is for.
        if (
            any(map(_is_not_latin, lines))
            and origin_of(job.track).language is None
            and job.track.voice.name in ("", SYSTEM)
        ):
            self._warn(
                "Some lines are not in Latin letters, but the track is taken to be English. Give its --language."
            )
        reader = self._reader if lines else None  # With nothing to say, nobody is talked over.
        quiet = NOWHERE  # A reel's lines keep their places in their clips, where they were fitted around any speech.
        if not job.clips:
            quiet = find_quiet(reader, job.notes, dialogue, self._report).within(self._cut.start_ms, LONGEST_MS)
        self._clips = render_lines(self._track, lines, job.pronunciations, speaker, self._report)
        lengths_ms = [clip.length_ms for clip in self._clips]
        if job.settings.pause_video:
            self._slots, holds = schedule_with_holds(lines, lengths_ms, self._cut.length_ms or LONGEST_MS, quiet)
            self._cut = replace(self._cut, holds=holds)
            if holds:
                seconds = sum(hold.length_ms for hold in holds) / 1000
                self._warn(f"The video waits for {counted(len(holds), 'line')}, which makes it {seconds:.1f} s longer.")
        else:
            self._slots = schedule(lines, lengths_ms, self._cut.length_ms, quiet)
            self._report_problems()

    def _report_problems(self) -> None:
        end_ms = max(self._end_ms, self._sound_length_ms()) if self._end_ms else LONGEST_MS
        cut_off = [slot for slot in self._slots if slot.end_ms > end_ms]
        if cut_off:
            others = f", with {counted(len(cut_off) - 1, 'line')} after it" if cut_off[1:] else ""
            self._warn(
                f"The line at {self._clock(cut_off[0].line)} is cut off where the video ends{others}. "
                f"Move or shorten it{'' if self._cut.clips else ', or hold the picture with --pause-video'}."
            )
        problems = [f"The line at {self._clock(slot.line)}: {slot.problem}." for slot in self._slots if slot.problem]
        for problem in problems[:_MOST_PROBLEMS]:
            self._warn(problem)
        if more := problems[_MOST_PROBLEMS:]:
            self._warn(f"{counted(len(more), 'more line')} did not fit either.")

    def _cues(self, lines: list[Utterance], length_ms: int) -> list[Utterance]:
        end_ms = length_ms if self._cut.length_ms else None
        if end_ms:
            lines = [replace(line, end_ms=min(line.end_ms, end_ms)) for line in lines if line.start_ms < end_ms]
        return as_subtitles(lines, find_profile(self._job.settings.subtitle_profile), self._warn, end_ms)

    def _mix(self, length_ms: int, limiter: Limiter) -> MixedSound:
        job = self._job
        reader = self._reader
        has_background = reader and reader.info.has_audio and job.settings.sound != "speech"
        mix = Mix(
            slots=self._slots,
            clips=self._clips,
            volume=job.track.voice.volume,
            background=Sound(reader.path, job.notes.sound_stream, reader.origin_seconds)
            if reader and has_background
            else None,
            cut=self._cut,
            length_ms=length_ms,
            settings=job.settings,
            report=self._report,
        )
        if job.suffix == ".wav" and length_ms * PER_MS * mix.channels * 2 > _MOST_WAV_BYTES:
            raise StudioError(f"{job.output}: WAV cannot hold more than 4 GB, which is six hours of stereo; use .flac")
        return MixedSound(in_blocks(limiter(mix.blocks()), BLOCK_MS * PER_MS), mix.channels)

    def _write_media(self, path: Path, lines: list[Utterance], mix: MixedSound | None, length_ms: int) -> None:
        job = self._job
        if self._reader and job.suffix in VIDEO_OUTPUTS:
            cues = self._cues(lines, length_ms) if job.settings.burn_in or job.settings.soft_subtitles else []
            VideoWriter(
                job=job,
                reader=self._reader,
                cut=self._cut,
                length_ms=length_ms,
                cues=cues,
                mix=mix,
                report=self._report,
            ).write(path)
        elif mix:
            self._write_sound(path, *mix, length_ms)

    def _write_sound(self, path: Path, blocks: Iterable[Samples], channels: int, length_ms: int) -> None:
        kind = "WAVEX" if channels > 2 and self._job.suffix == ".wav" else None  # Only that names its channels.
        with soundfile.SoundFile(path, "w", RATE, channels, "PCM_16", format=kind) as file:
            for index, block in enumerate(blocks):
                self._report(Progress("store", f"Writing {self._job.output.name}", index * BLOCK_MS, length_ms))
                file.write(block)

    def _clock(self, line: Utterance) -> str:
        return short_clock(line.start_ms + self._cut.start_ms)

    def _warn(self, text: str) -> None:
        self._report(Notice(text))


def _is_not_latin(line: Utterance) -> bool:
    letters = [own for own in line.text if own.isalpha()]
    return 2 * sum(not unicodedata.name(own, "").startswith("LATIN") for own in letters) > len(letters)
