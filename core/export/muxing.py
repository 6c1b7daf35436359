"""Putting a video's picture, sound and subtitles into one file."""

import heapq
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import av
from av.container import OutputContainer
from av.stream import Disposition

from commentary_studio.core.domain.commentary import Utterance
from commentary_studio.core.domain.languages import three_letter_code
from commentary_studio.core.export import streams
from commentary_studio.core.export.frames import Frames
from commentary_studio.core.export.job import Export
from commentary_studio.core.export.mixing import sound_of_cut
from commentary_studio.core.export.source_extras import SourceExtras
from commentary_studio.core.export.streams import Stream, TimedPacket
from commentary_studio.core.export.subtitle_stream import subtitle_packets
from commentary_studio.core.export.timing import Cut
from commentary_studio.core.jobs.messages import Notice, Progress, Report
from commentary_studio.core.media.colour import is_hdr
from commentary_studio.core.media.containers import footage_stream, open_media
from commentary_studio.core.media.reader import VideoReader
from commentary_studio.core.media.samples import Samples
from commentary_studio.core.media.sound_reader import Sound
from commentary_studio.core.tts.voice_choice import spoken_language

_REPORTS_PER_SECOND = 2  # Of the video. A report is also when the export can be cancelled.
# MP4 stores the last two as one role, and only if it is given both.
_DESCRIBED = Disposition.default | Disposition.visual_impaired | Disposition.descriptions


class MixedSound(NamedTuple):
    blocks: Iterable[Samples]
    channels: int


@dataclass(frozen=True, kw_only=True)
class VideoWriter:
    """The output's clock starts at the first frame of the cut, like the commentary's."""

    job: Export
    reader: VideoReader
    cut: Cut
    length_ms: int
    cues: Sequence[Utterance]
    mix: MixedSound | None
    report: Report

    def write(self, path: Path) -> None:
        # A muxer would otherwise hold everything back while it waits for the next subtitle.
        options = {"max_interleave_delta": "1000000"}
        if self.job.suffix in streams.QUICKTIME:
            options["movflags"] = "+faststart"  # It can then play before it has all been downloaded.
        with ExitStack() as resources:
            output = resources.enter_context(av.open(f"file:{path.absolute()}", "w", container_options=options))
            parts = [self._picture(output, resources), *self._sounds(output, resources)]
            parts += self._subtitles(output, resources)
            if (clock := self.job.clock) and clock.start_frame:  # The script's timecodes then hold in this file.
                output.metadata["timecode"] = clock.start
            reported = 0
            for due_seconds, packet in heapq.merge(
                *(own.packets for own in parts), key=lambda timed: timed.due_seconds
            ):
                output.mux(packet)
                if (step := int(due_seconds * _REPORTS_PER_SECOND)) > reported:
                    reported = step
                    self.report(
                        Progress("store", f"Writing {self.job.output.name}", due_seconds, self.length_ms / 1000)
                    )

    def _picture(self, output: OutputContainer, resources: ExitStack) -> Stream:
        settings = self.job.settings
        reader = self.reader
        if self.cut.is_untouched and not (settings.burn_in or settings.vertical):
            container = resources.enter_context(open_media(reader.path))
            source = footage_stream(container, reader.path)
            reason = streams.why_not_copied(reader, source, self.job.suffix)
            if reason is None:
                return streams.copied(container, source, reader.origin_seconds, output, self.job.suffix)
            self.report(Notice(f"The picture is being re-encoded, because {reason}."))
        first = reader.frame_at(0)
        if first and is_hdr(first):
            self.report(Notice("The picture is HDR, and is being converted for ordinary screens."))
        frames = Frames(reader, self.cut, settings, self.report)
        pictures = frames.with_text(
            (self.cues, self.job.painter if settings.burn_in else None), (self.job.scores, self.job.score_painter)
        )
        return streams.encoded_picture(frames, pictures, reader.info.frames_per_second, output, self.job.suffix)

    def _subtitles(self, output: OutputContainer, resources: ExitStack) -> list[Stream]:
        """The commentary's come first, and then the source's own."""
        ours = []
        if self.job.settings.soft_subtitles and self.cues:
            packets = subtitle_packets(self.cues, output, self.job.suffix, resources, self.job.settings.look)
            ours.append(Stream(output.streams[-1], (TimedPacket(packet.pts / 1000, packet) for packet in packets)))
            ours[0].label(language=three_letter_code(spoken_language(self.job.track)))
        extras = SourceExtras(
            reader=self.reader,
            cut=self.cut,
            output=output,
            suffix=self.job.suffix,
            resources=resources,
            warn=lambda text: self.report(Notice(text)),
        )
        theirs = [] if self.cut.clips else extras.add()  # A reel has none of the chapters or subtitles of its source.
        if ours and theirs:
            ours[0].label(title="Commentary")
        return ours + theirs

    def _sounds(self, output: OutputContainer, resources: ExitStack) -> list[Stream]:
        """The one that players are to choose comes first. The file's other streams, such as languages, are kept."""
        choice = self.job.settings.sound
        chosen = self.job.notes.sound_stream or self.reader.info.usual_sound_stream
        others = [number for number in range(1, len(self.reader.info.sound_streams) + 1) if number != chosen]
        sounds = []
        if chosen and choice in ("second-track", "original"):
            sounds.append(self._kept_sound(chosen, output, resources))
        if self.mix:
            mix = streams.encoded_sound(*self.mix, output, self.job.suffix)
            if choice == "described":
                mix.label(title="Audio description")
            elif sounds or others:
                mix.label(title="Commentary")
            source = resources.enter_context(open_media(self.reader.path)).streams.audio[chosen - 1] if chosen else None
            stated = source.metadata.get("language") if source and choice == "mixed" else None
            spoken = three_letter_code(spoken_language(self.job.track))
            mix.header.metadata["language"] = spoken if stated in (None, "", "und") else stated
            sounds.append(mix)
        if chosen and choice == "described":
            sounds.append(self._kept_sound(chosen, output, resources))
        if choice != "speech":
            sounds += [self._kept_sound(number, output, resources) for number in others]
        kept = list(filter(None, sounds))
        if kept:
            kept[0].header.disposition |= _DESCRIBED if choice == "described" else Disposition.default
        return kept

    def _kept_sound(self, number: int, output: OutputContainer, resources: ExitStack) -> Stream | None:
        reader = self.reader
        suffix = self.job.suffix
        container = resources.enter_context(open_media(reader.path))
        source = container.streams.audio[number - 1]
        if source.codec_context is None or not source.codec_context.rate:
            self.report(Notice(f"Sound stream {number} of {reader.path.name} cannot be decoded, and is left out."))
            return None
        if self.cut.is_untouched and not reader.info.is_joined and streams.can_hold(suffix, source):
            stream = streams.copied(container, source, reader.origin_seconds, output, suffix)
        else:
            if self.cut.is_untouched:
                cannot_hold = f"{suffix} cannot hold {streams.codec_of(source)}"
                why = "its file is several recordings joined together" if reader.info.is_joined else cannot_hold
                self.report(Notice(f"The video's sound stream {number} is re-encoded, because {why}."))
            sound = Sound(reader.path, number, reader.origin_seconds)
            channels = sound.facts().channels
            blocks = sound_of_cut(sound, channels, self.cut, self.cut.length_ms)
            stream = streams.encoded_sound(blocks, channels, output, suffix)
        stream.label_like(source)
        stream.header.disposition = source.disposition & ~Disposition.default  # Its role, such as audio description.
        return stream
