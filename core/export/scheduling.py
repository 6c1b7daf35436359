"""Speaking an export's lines and timing them, once for all of its files."""

import unicodedata
from collections.abc import Iterator
from dataclasses import replace

from commentary_studio.core.base.errors import StudioError
from commentary_studio.core.base.timecodes import LONGEST_MS, short_clock
from commentary_studio.core.base.wording import counted
from commentary_studio.core.domain.commentary import Track, Utterance, without_rejected
from commentary_studio.core.domain.line_edits import shifted
from commentary_studio.core.domain.origin import origin_of
from commentary_studio.core.domain.quiet import NOWHERE
from commentary_studio.core.domain.subtitles import as_subtitles, find_profile
from commentary_studio.core.export.job import Export
from commentary_studio.core.export.mixing import Mix
from commentary_studio.core.export.settings import SUBTITLE_OUTPUTS, ExportSettings
from commentary_studio.core.export.timing import Cut, following_speech, schedule_with_holds
from commentary_studio.core.jobs.messages import Notice, Report
from commentary_studio.core.listening.soundtrack import find_quiet
from commentary_studio.core.media.reader import VideoReader
from commentary_studio.core.media.sound_reader import Sound
from commentary_studio.core.tts.lengths import render_lines
from commentary_studio.core.tts.schedule import Slot, schedule
from commentary_studio.core.tts.speaker import Clip, Speaker, spoken_lines
from commentary_studio.core.tts.voice_choice import SYSTEM

_PADDING_MS = 150  # Sound codecs add up to so much at the end.
_HOUR_MS = 3_600_000
_HOURS_OF_TIMECODE = 24
_LONGEST_SILENCE_HOURS = 6
_LONGEST_TAIL_MS = 60_000
_MOST_PROBLEMS = 8  # Any more are only counted.


class TimedExport:
    """Making one speaks the lines. `slots` and `clips` then have an entry for each line that is heard."""

    def __init__(self, job: Export, reader: VideoReader | None, speaker: Speaker, report: Report) -> None:
        self._job = job
        self._reader = reader
        self._report = report
        self.cut = self._first_cut()
        self._track = self._in_range(without_rejected(job.track))
        self.slots: list[Slot] = []
        self.clips: list[Clip] = []
        is_shown = job.settings.burn_in or job.suffix in SUBTITLE_OUTPUTS or (reader and job.settings.soft_subtitles)
        has_text = any(line.text.strip() for line in self._track.utterances)
        if not (spoken_lines(self._track, job.pronunciations) or (is_shown and has_text)):
            where = " that start in that range" if job.span or job.clips else ""
            raise StudioError(f"The track “{job.track.name}” has no words to speak{where}.")
        self._leave_out_late_lines()
        self._lines = list(self._track.utterances)
        if job.settings.speaks:
            self._speak(speaker)
            self._lines = sorted([*following_speech(self.slots), *self._silent_lines()], key=lambda line: line.start_ms)
        self.length_ms = self._length_ms(self._lines)

    def cues(self, *, for_screen: bool = False) -> list[Utterance]:
        """The subtitles, wrapped and split. Those `for_screen` are marked with their direction."""
        lines = self._lines
        end_ms = self.length_ms if self.cut.length_ms else None
        if end_ms:
            lines = [replace(line, end_ms=min(line.end_ms, end_ms)) for line in lines if line.start_ms < end_ms]
        profile = find_profile(self._job.settings.subtitle_profile)
        return as_subtitles(lines, profile, self._warn, end_ms, shown_from=self._job.track if for_screen else None)

    def mix(self, settings: ExportSettings) -> Mix:
        reader = self._reader
        background = None
        if reader and reader.info.has_audio and settings.sound != "speech":
            background = Sound(reader.path, self._job.notes.sound_stream, reader.origin_seconds)
        return Mix(
            slots=self.slots,
            clips=self.clips,
            volume=self._job.track.voice.volume,
            background=background,
            cut=self.cut,
            length_ms=self.length_ms,
            settings=settings,
            report=self._report,
        )

    def _silent_lines(self) -> Iterator[Utterance]:
        """Those that are shown but not spoken, such as "[door slams]", on the export's clock."""
        heard = {slot.line.id for slot in self.slots}
        for line in self._track.utterances:
            if line.id not in heard and line.text.strip():
                yield shifted(line, sum(hold.length_ms for hold in self.cut.holds if hold.at_ms <= line.start_ms))

    def _leave_out_late_lines(self) -> None:
        lines = self._track.utterances
        if not self._end_ms:
            self._refuse_endless_silence()
            return
        late = [line for line in lines if line.start_ms >= self._end_ms]
        if not late:
            return
        hours, after_ms = divmod(late[0].start_ms, _HOUR_MS)
        if len(late) == len(lines) and 0 < hours < _HOURS_OF_TIMECODE and after_ms < self._end_ms:
            first, end = (short_clock(self.cut.start_ms + own) for own in (late[0].start_ms, self._end_ms))
            raise StudioError(
                f"Every line starts after the video ends at {end}, and the first at {first}. The times seem to count "
                f"from {hours:02}:00:00, as an editor's timeline does. Give --offset {hours:02}:00:00, or in the "
                f"window choose Track ▸ Shift Track in Time, and give -{hours * 3600} seconds."
            )
        first, end = self._clock(late[0]), self._time_text(self._end_ms)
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
            if self._job.suffix not in SUBTITLE_OUTPUTS and self.slots:  # A line's own end may be mistyped too.
                spoken_ms = min(spoken_ms, self.slots[-1].end_ms + _LONGEST_TAIL_MS)
            return max(self.cut.length_ms, spoken_ms)
        held_ms = sum(hold.length_ms for hold in self.cut.holds)
        return max(self.cut.length_ms, self._sound_length_ms(), min(spoken_ms, self._end_ms + held_ms))

    @property
    def _end_ms(self) -> int:
        """Where the video ends, from the start of the range. It is 0 if that is not known."""
        if self.cut.clips:
            return self.cut.end_ms
        video_ms = self._reader.info.duration_ms if self._reader else self._job.video_ms or 0
        return max(0, video_ms - self.cut.start_ms)

    def _sound_length_ms(self) -> int:
        """A video's sound may outlast its picture."""
        reader = self._reader
        if not (reader and reader.info.has_audio and self.cut.is_whole) or self._job.settings.sound == "speech":
            return 0
        if reader.info.is_joined or reader.cut_short_warning():
            return 0
        sound = Sound(reader.path, self._job.notes.sound_stream, reader.origin_seconds)
        longer_ms = sound.ms_beyond(reader.info.duration_ms)
        return self.cut.length_ms + longer_ms if longer_ms > _PADDING_MS else 0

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
            start, end = map(self._job.time_text, (start_ms, video_ms))
            raise StudioError(f"The range starts at {start}, but the video ends at {end}.")
        return Cut(start_ms, min(end_ms, video_ms or end_ms), is_whole=False)

    def _in_range(self, track: Track) -> Track:
        cut = self.cut
        if cut.is_whole:
            return track
        if any(line.start_ms < cut.start_ms < line.end_ms for line in track.utterances):
            self._warn("A line that begins before the range is left out, though it ends inside it.")
        inside = [line for line in track.utterances if cut.start_ms <= line.start_ms < cut.end_ms]
        lines = (shifted(replace(line, end_ms=min(line.end_ms, cut.end_ms)), -cut.start_ms) for line in inside)
        return replace(track, utterances=tuple(lines))

    def _speak(self, speaker: Speaker) -> None:
        job = self._job
        lines = spoken_lines(self._track, job.pronunciations)
        if self._end_ms:  # A line hurries to be over with the video, whatever its own end.
            lines = [replace(line, end_ms=min(line.end_ms, self._end_ms)) for line in lines]
        spoken_ids = {line.id for line in lines}
        for line in self._track.utterances:
            if line.id not in spoken_ids and not line.text.strip():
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
            quiet = find_quiet(reader, job.notes, dialogue, self._report).within(self.cut.start_ms, LONGEST_MS)
        self.clips = render_lines(
            self._track, lines, job.pronunciations, speaker, self._report, job.recordings, self._time_text
        )
        lengths_ms = [clip.length_ms for clip in self.clips]
        if job.settings.pause_video:
            self.slots, holds = schedule_with_holds(lines, lengths_ms, self.cut.length_ms or LONGEST_MS, quiet)
            self.cut = replace(self.cut, holds=holds)
            if holds:
                seconds = sum(hold.length_ms for hold in holds) / 1000
                self._warn(f"The video waits for {counted(len(holds), 'line')}, which makes it {seconds:.1f} s longer.")
        else:
            self.slots = schedule(lines, lengths_ms, self.cut.length_ms, quiet)
            self._report_problems()

    def _report_problems(self) -> None:
        end_ms = max(self._end_ms, self._sound_length_ms()) if self._end_ms else LONGEST_MS
        cut_off = [slot for slot in self.slots if slot.end_ms > end_ms]
        if cut_off:
            others = f", with {counted(len(cut_off) - 1, 'line')} after it" if cut_off[1:] else ""
            is_for_editor = self._job.settings.package == "editor"  # Each line's file is whole.
            fault = "runs on after" if is_for_editor else "is cut off where"
            hold = "" if is_for_editor or self.cut.clips else ", or hold the picture with --pause-video"
            self._warn(
                f"The line at {self._clock(cut_off[0].line)} {fault} the video ends{others}. Move or shorten it{hold}."
            )
        problems = [f"The line at {self._clock(slot.line)}: {slot.problem}." for slot in self.slots if slot.problem]
        for problem in problems[:_MOST_PROBLEMS]:
            self._warn(problem)
        if more := problems[_MOST_PROBLEMS:]:
            self._warn(f"{counted(len(more), 'more line')} did not fit either.")

    def _clock(self, line: Utterance) -> str:
        return self._time_text(line.start_ms)

    def _time_text(self, time_ms: int) -> str:
        """A time of the range or the reel, as the time in the video at which the user will find it."""
        clip = next((own for own in reversed(self.cut.clips) if own.output_ms <= time_ms), None)
        return self._job.time_text(time_ms + (clip.source_ms - clip.output_ms if clip else self.cut.start_ms))

    def _warn(self, text: str) -> None:
        self._report(Notice(text))


def _is_not_latin(line: Utterance) -> bool:
    letters = [own for own in line.text if own.isalpha()]
    return 2 * sum(not unicodedata.name(own, "").startswith("LATIN") for own in letters) > len(letters)
