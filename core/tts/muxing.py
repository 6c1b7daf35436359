"""Writing a video with new sound and a subtitle stream."""

import heapq
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from fractions import Fraction
from itertools import chain, pairwise
from pathlib import Path
from typing import Any

import av
from av.container import OutputContainer

from commentary_studio.core.domain.commentary import Track, Utterance
from commentary_studio.core.formats import srt, webvtt
from commentary_studio.core.media.reader import VideoReader, footage_stream, open_media, packets_of
from commentary_studio.core.media.samples import RATE, Samples, as_frame

Timed = Iterator[tuple[float, Any]]  # Packets, each with the second that it is due.

_MP4_CODECS = ("h264", "hevc", "av1", "vp9", "mpeg4", "mpeg2video")
# What each container can take unchanged; Matroska takes anything.
_COPIED = {
    ".mp4": _MP4_CODECS,
    ".mov": ("h264", "hevc", "mpeg4", "mpeg2video", "prores", "mjpeg"),
    ".webm": ("vp8", "vp9", "av1"),
}
VIDEO_OUTPUTS = (".mp4", ".mkv", ".mov", ".webm")
_SUBTITLE_HEADER = b"""[Script Info]
ScriptType: v4.00+

[V4+ Styles]
Format: Name, Fontname, Fontsize, PrimaryColour, Alignment
Style: Default,Arial,16,&Hffffff,2
"""
_MILLISECOND = Fraction(1, 1000)


def write_video(
    reader: VideoReader, sound: Iterable[Samples], track: Track, path: Path, warn: Callable[[str], None]
) -> None:
    """The output's clock starts at the first frame, like the commentary's."""
    suffix = path.suffix.lower()
    with ExitStack() as resources:
        # A muxer would otherwise hold everything back while it waits for the next subtitle.
        output = resources.enter_context(
            av.open(f"file:{path.absolute()}", "w", container_options={"max_interleave_delta": "1000000"})
        )
        source = footage_stream(resources.enter_context(open_media(reader.path)), reader.path)
        reason = _why_not_copied(reader, source, suffix)
        if reason:
            warn(f"The picture is being re-encoded, because {reason}.")
        picture = _encoded(reader, output, suffix) if reason else _copied(source, reader.origin_seconds, output)
        streams = picture, _sound(sound, output, suffix), _subtitles(track, output, suffix, resources)
        for _, packet in heapq.merge(*streams, key=lambda timed: timed[0]):
            output.mux(packet)


def _why_not_copied(reader: VideoReader, source: av.VideoStream, suffix: str) -> str | None:
    codec = source.codec_context.codec.canonical_name
    if suffix in _COPIED and codec not in _COPIED[suffix]:
        return f"{suffix} cannot hold {codec}; .mkv can"
    if source.container.format.name in ("avi", "mpeg") and source.codec_context.has_b_frames:
        return "its file does not say when each frame is shown"
    if suffix not in (".mp4", ".mov") and _has_hidden_start(reader.path):
        return f"it was trimmed in a way that {suffix} cannot express; .mp4 can"
    return None


def _has_hidden_start(path: Path) -> bool:
    """Trimming without re-encoding keeps the frames back to the last key frame, marked as not to be shown."""
    with open_media(path) as container:
        return bool(next(packets_of(container, footage_stream(container, path))).is_discard)


def _copied(source: av.VideoStream, origin_seconds: float, output: OutputContainer) -> Timed:
    stream = output.add_stream_from_template(source, opaque=True)
    shift = round(origin_seconds / (source.time_base or 1))

    def packets() -> Timed:
        for packet in packets_of(source.container, source):  # type: ignore[arg-type]
            if packet.size:
                packet.pts, packet.dts = (
                    None if stamp is None else stamp - shift for stamp in (packet.pts, packet.dts)
                )
                packet.stream = stream
                yield float((packet.dts or packet.pts or 0) * packet.time_base), packet

    return packets()


def _encoded(reader: VideoReader, output: OutputContainer, suffix: str) -> Timed:
    codec, options = (
        ("libvpx-vp9", {"crf": "30", "cpu-used": "5"})
        if suffix == ".webm"
        else ("libx264", {"crf": "18", "preset": "veryfast"})
    )
    stream: Any = output.add_stream(codec, Fraction(reader.info.frames_per_second).limit_denominator(1001), options)
    size = stream.width, stream.height = max(2, reader.info.width // 2 * 2), max(2, reader.info.height // 2 * 2)
    stream.codec_context.time_base, stream.bit_rate = _MILLISECOND, 0

    def packets() -> Timed:
        time_ms, previous_ms = 0, -1
        while time_ms > previous_ms and (picture := reader.picture_at(time_ms, size)) is not None:
            frame = av.VideoFrame.from_ndarray(picture, "rgb24")
            frame.pts, frame.time_base = time_ms, _MILLISECOND
            yield from ((time_ms / 1000, packet) for packet in stream.encode(frame))
            previous_ms, time_ms = time_ms, reader.frame_start_ms(time_ms, 1)
        yield from ((time_ms / 1000, packet) for packet in stream.encode())

    return packets()


def _sound(blocks: Iterable[Samples], output: OutputContainer, suffix: str) -> Timed:
    stream: Any = output.add_stream("libopus" if suffix == ".webm" else "aac", RATE, layout="stereo", bit_rate=160_000)

    def packets() -> Timed:
        position = 0
        for block in chain(blocks, [None]):
            for packet in stream.encode(None if block is None else as_frame(block, position)):
                yield float(packet.pts * packet.time_base), packet
            position += 0 if block is None else len(block)

    return packets()


def _subtitles(track: Track, output: OutputContainer, suffix: str, resources: ExitStack) -> Timed:
    """MP4's timed text shows one cue at a time, so overlapping lines are cut into the stretches that they share."""
    if suffix in (".mp4", ".mov"):
        stream: Any = output.add_stream("mov_text")
        stream.codec_context.subtitle_header, stream.codec_context.time_base = _SUBTITLE_HEADER, _MILLISECOND
        cues = [(start, end, _counted(text.encode()[:60_000])) for start, end, text in _one_at_a_time(track.utterances)]
    else:
        kind, escape = (webvtt.FORMAT, webvtt.escape) if suffix == ".webm" else (srt.FORMAT, srt.escape)
        template = Path(resources.enter_context(tempfile.TemporaryDirectory()), f"template{kind.suffixes[0]}")
        template.write_text("WEBVTT\n" if suffix == ".webm" else "1\n00:00:00,000 --> 00:00:01,000\n.\n")
        stream = output.add_stream_from_template(resources.enter_context(open_media(template)).streams[0], opaque=True)
        cues = [(line.start_ms, line.end_ms, escape(line.text).encode()) for line in track.utterances]
    return (_cue(stream, *cue) for cue in cues)


def _counted(text: bytes) -> bytes:
    return len(text).to_bytes(2) + text


def _one_at_a_time(lines: tuple[Utterance, ...]) -> Iterator[tuple[int, int, str]]:
    edges = sorted({edge for line in lines for edge in (line.start_ms, line.end_ms)})
    shown: list[Utterance] = []
    upcoming = list(reversed(lines))
    for start_ms, end_ms in pairwise(edges):
        while upcoming and upcoming[-1].start_ms <= start_ms:
            shown.append(upcoming.pop())
        if shown := [line for line in shown if line.end_ms > start_ms]:
            yield start_ms, end_ms, "\n".join(line.text for line in shown)


def _cue(stream: Any, start_ms: int, end_ms: int, content: bytes) -> tuple[float, Any]:
    packet: Any = av.Packet(content)
    packet.stream, packet.time_base = stream, _MILLISECOND
    packet.pts, packet.dts, packet.duration = start_ms, start_ms, end_ms - start_ms
    return start_ms / 1000, packet
