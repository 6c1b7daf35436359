"""The subtitle tracks, fonts, chapters and title of the source video, carried into an export."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import av
from av.container import OutputContainer

from commentary_studio.core.domain.commentary import Span, Utterance
from commentary_studio.core.export.streams import Stream, TimedPacket, codec_of
from commentary_studio.core.export.subtitle_stream import MILLISECOND, subtitle_packets
from commentary_studio.core.export.timing import Cut
from commentary_studio.core.media.containers import open_media, packets_of
from commentary_studio.core.media.opening import readable
from commentary_studio.core.media.reader import VideoReader

_PICTURES = ("hdmv_pgs_subtitle", "dvd_subtitle", "dvb_subtitle")
# What each container takes unchanged. MP4's own subtitles are rewritten, since its gaps are packets too.
_COPIED = {".mkv": ("subrip", "ass", "webvtt", *_PICTURES), ".webm": ("webvtt",)}
_UNSTATED_LENGTH_MS = 3000


@dataclass(frozen=True, kw_only=True)
class SourceExtras:
    reader: VideoReader
    cut: Cut
    output: OutputContainer
    suffix: str
    resources: ExitStack
    warn: Callable[[str], None]

    def add(self) -> list[Stream]:
        """Returns the subtitle streams. The rest goes in the file's header."""
        container = self.resources.enter_context(open_media(self.reader.path))
        kept = (self._subtitles(index) for index in range(len(container.streams.subtitles)))
        streams = list(filter(None, kept))
        if self.suffix == ".mkv":  # Styled subtitles need their fonts.
            for attachment in container.streams.attachments:
                self.output.add_stream_from_template(attachment)
        self.output.set_chapters(list(self._chapters(container.chapters())))
        metadata = readable(container.metadata)
        if title := metadata.get("title") or metadata.get("TITLE"):  # The other tags may say where it was filmed.
            self.output.metadata["title"] = title
        return streams

    def _subtitles(self, index: int) -> Stream | None:
        container = self.resources.enter_context(open_media(self.reader.path))
        source: Any = container.streams.subtitles[index]
        codec = codec_of(source) if source.codec_context else ""
        packets = (packet for packet in packets_of(container, source) if packet.size and packet.pts is not None)
        if codec in _COPIED.get(self.suffix, ()):
            header: Any = self.output.add_stream_from_template(source, opaque=True)
            stream = Stream(header, self._copied(packets, header))
        elif codec and codec not in _PICTURES:
            if not (lines := list(self._lines(source, packets))):
                return None
            rewritten = subtitle_packets(lines, self.output, self.suffix, self.resources)
            stream = Stream(self.output.streams[-1], (TimedPacket(own.pts / 1000, own) for own in rewritten))
        else:
            why = f"is pictures, which {self.suffix} cannot hold and .mkv can" if codec else "cannot be decoded"
            self.warn(f"Subtitle track {index + 1} of {self.reader.path.name} {why}, so it is left out.")
            return None
        stream.label_like(source)
        stream.header.disposition = source.disposition
        return stream

    def _copied(self, packets: Iterator[Any], header: Any) -> Iterator[TimedPacket]:
        for packet in packets:
            if span := self._on_our_clock(packet.pts, packet.pts + (packet.duration or 0), packet.time_base):
                packet.stream = header
                packet.time_base = MILLISECOND
                packet.pts = packet.dts = span[0]
                packet.duration = span[1] - span[0]
                yield TimedPacket(span[0] / 1000, packet)

    def _lines(self, source: Any, packets: Iterator[Any]) -> Iterator[Utterance]:
        for packet in packets:
            length = packet.duration or round(_UNSTATED_LENGTH_MS * MILLISECOND / packet.time_base)
            span = self._on_our_clock(packet.pts, packet.pts + length, packet.time_base)
            text = ""
            with suppress(av.FFmpegError):  # A damaged cue is one that no player would show either.
                text = b"\n".join(part.dialogue for part in source.decode(packet)).decode(errors="replace").strip()
            if span and span[0] < span[1] and text:
                yield Utterance(*span, text)

    def _chapters(self, chapters: list[Any]) -> Iterator[Any]:
        for number, chapter in enumerate(chapters, 1):
            span = self._on_our_clock(chapter["start"], chapter["end"], chapter["time_base"] or MILLISECOND)
            if span:
                times = {"start": span[0], "end": span[1], "time_base": MILLISECOND}
                yield {"id": number, "metadata": readable(chapter["metadata"])} | times

    def _on_our_clock(self, start: int, end: int, time_base: Fraction) -> Span | None:
        """None if it lies outside the part that is exported."""
        start_ms, end_ms = (round((float(own * time_base) - self.reader.origin_seconds) * 1000) for own in (start, end))
        if start_ms >= self.cut.end_ms or (start_ms < self.cut.start_ms and end_ms <= self.cut.start_ms):
            return None
        ours_ms = self.cut.output_ms(start_ms)
        return ours_ms, max(ours_ms, self.cut.output_ms(end_ms, is_end=True))
