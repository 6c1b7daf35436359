"""Writing a video with new sound and a subtitle stream."""

import heapq
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from fractions import Fraction
from pathlib import Path
from typing import Any, NamedTuple

import av
from av.container import OutputContainer

from commentary_studio.core.domain.commentary import Track
from commentary_studio.core.media.reader import VideoReader, footage_stream, open_media, packets_of
from commentary_studio.core.media.samples import RATE, Samples, as_frame
from commentary_studio.core.tts.subtitle_stream import MILLISECOND, subtitle_packets

VIDEO_OUTPUTS = (".mp4", ".mkv", ".mov", ".webm")
# These are the codecs that each container can take unchanged. Matroska takes anything.
_COPIED = {
    ".mp4": ("h264", "hevc", "av1", "vp9", "mpeg4", "mpeg2video"),
    ".mov": ("h264", "hevc", "mpeg4", "mpeg2video", "prores", "mjpeg"),
    ".webm": ("vp8", "vp9", "av1"),
}
_SOUND_BITS_PER_SECOND = 160_000
_LARGEST_RATE_DENOMINATOR = 1001  # As in NTSC's 30000/1001.


class _TimedPacket(NamedTuple):
    due_seconds: float
    packet: Any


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
            picture = _encoded_picture(reader, output, suffix)
        else:
            picture = _copied_picture(source, reader.origin_seconds, output)
        audio = _encoded_sound(sound, output, suffix)
        subtitles = (
            _TimedPacket(packet.pts / 1000, packet) for packet in subtitle_packets(track, output, suffix, resources)
        )
        for timed in heapq.merge(picture, audio, subtitles, key=lambda timed: timed.due_seconds):
            output.mux(timed.packet)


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


# Every stream must exist before the first packet is written. So each function below adds its stream at once, and
# returns a generator for the packets.


def _copied_picture(source: av.VideoStream, origin_seconds: float, output: OutputContainer) -> Iterator[_TimedPacket]:
    stream = output.add_stream_from_template(source, opaque=True)
    shift = round(origin_seconds / (source.time_base or 1))

    def packets() -> Iterator[_TimedPacket]:
        for packet in packets_of(source.container, source):  # type: ignore[arg-type]
            if not packet.size:
                continue
            if packet.pts is not None:
                packet.pts -= shift
            if packet.dts is not None:
                packet.dts -= shift
            packet.stream = stream
            yield _TimedPacket(float((packet.dts or packet.pts or 0) * packet.time_base), packet)

    return packets()


def _encoded_picture(reader: VideoReader, output: OutputContainer, suffix: str) -> Iterator[_TimedPacket]:
    size = (_even(reader.info.width), _even(reader.info.height))
    stream = _add_picture_stream(output, suffix, reader.info.frames_per_second, size)

    def packets() -> Iterator[_TimedPacket]:
        time_ms = 0
        previous_ms = -1
        while time_ms > previous_ms:  # The time stops growing at the last frame.
            picture = reader.picture_at(time_ms, size)
            if picture is None:
                break
            frame = av.VideoFrame.from_ndarray(picture, "rgb24")
            frame.pts = time_ms
            frame.time_base = MILLISECOND
            for packet in stream.encode(frame):
                yield _TimedPacket(time_ms / 1000, packet)
            previous_ms = time_ms
            time_ms = reader.frame_start_ms(time_ms, step=1)
        for packet in stream.encode():
            yield _TimedPacket(time_ms / 1000, packet)

    return packets()


def _even(pixels: int) -> int:
    """The encoders keep colour at half size, so they take only even sizes."""
    return max(2, pixels // 2 * 2)


def _add_picture_stream(output: OutputContainer, suffix: str, frames_per_second: float, size: tuple[int, int]) -> Any:
    rate = Fraction(frames_per_second).limit_denominator(_LARGEST_RATE_DENOMINATOR)
    stream: Any
    if suffix == ".webm":
        stream = output.add_stream("libvpx-vp9", rate, {"crf": "30", "cpu-used": "5"})
    else:
        stream = output.add_stream("libx264", rate, {"crf": "18", "preset": "veryfast"})
    stream.width, stream.height = size
    stream.codec_context.time_base = MILLISECOND
    stream.bit_rate = 0  # The quality, crf, then decides the size.
    return stream


def _encoded_sound(blocks: Iterable[Samples], output: OutputContainer, suffix: str) -> Iterator[_TimedPacket]:
    codec = "libopus" if suffix == ".webm" else "aac"
    stream: Any = output.add_stream(codec, RATE, layout="stereo", bit_rate=_SOUND_BITS_PER_SECOND)

    def packets() -> Iterator[Any]:
        position = 0
        for block in blocks:
            yield from stream.encode(as_frame(block, position))
            position += len(block)
        yield from stream.encode(None)

    return (_TimedPacket(float(packet.pts * packet.time_base), packet) for packet in packets())
