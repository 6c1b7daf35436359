"""Opening a media file, and finding its streams."""

import io
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import av
from av.container import InputContainer
from av.video.stream import VideoStream

from commentary_studio.core.base.errors import StudioError, naming_file
from commentary_studio.core.base.wording import counted
from commentary_studio.core.media import joined
from commentary_studio.core.media.opening import open_input, readable
from commentary_studio.core.media.stream_choice import sound_with, usual_picture

_NOT_FOOTAGE = ("tty", "image2", "_pipe", "hls", "dash")  # FFmpeg also "plays" text, stills and playlists.
_UNSEEN_STRETCH = 0.01  # Scaling to an even size leaves pixels such as 399:400, which nobody can tell from square.


def open_media(path: Path, what: str = "a video") -> InputContainer:
    """A file that is several recordings end to end is opened with one clock that runs through them all."""
    with naming_file(path), path.open("rb") as file:
        if not file.read(1):
            raise StudioError(f"{path}: the file is empty")
    try:
        # Only local files: a playlist posing as a video must not reach the network.
        container = _open(f"file:{path.absolute()}", None, protocol_whitelist="file")
        if is_joined(container):
            container.close()
            raise StudioError(f"{path}: is a list of other files, and not {what}")
        playlist = joined.playlist_of(path) if container.format.name in joined.FORMATS else None
        if playlist is None:
            return container
        container.close()
        return _open(io.BytesIO(playlist), "concat", protocol_whitelist="file,subfile", safe="0")
    except av.FFmpegError as error:
        raise StudioError(f"{path}: is not {what}, or is too damaged to open ({error.strerror})") from error


def _open(file: str | io.BytesIO, format_name: str | None, **options: str) -> InputContainer:
    return open_input(file, format=format_name, options=options)


def is_joined(container: InputContainer) -> bool:
    return container.format.name == "concat"


def footage_stream(container: InputContainer, path: Path) -> VideoStream:
    """The picture that a player would show."""
    is_footage = not container.format.name.endswith(_NOT_FOOTAGE)
    stream = usual_picture(container, path if is_footage else None)
    if stream is None and container.streams.audio:
        raise StudioError(f"{path}: has sound but no picture")
    if stream is None or not is_footage:
        raise StudioError(f"{path}: is not a video")
    if stream.codec_context is None:
        raise StudioError(f"{path}: its picture uses a codec that cannot be decoded")
    return stream


def has_shape_only_in_container(stream: VideoStream) -> bool:
    """Whether the picture would look stretched without its container, since its own data gives another pixel shape."""
    stretch = float(stream.sample_aspect_ratio or 1) / float(stream.codec_context.sample_aspect_ratio or 1)
    return abs(stretch - 1) > _UNSEEN_STRETCH


def sound_stream(container: InputContainer, path: Path, number: int | None = None) -> av.AudioStream | None:
    """`number` counts the sound streams from 1. Without it, this is the one that a player would choose."""
    streams = container.streams.audio
    if number is not None and not 1 <= number <= len(streams):
        raise StudioError(f"{path}: has {counted(len(streams), 'sound stream')}, and none is number {number}")
    if number is not None:
        return streams[number - 1]
    return sound_with(usual_picture(container, path), container) if streams[1:] else next(iter(streams), None)


def sound_stream_titles(container: InputContainer) -> tuple[str, ...]:
    def title(stream: av.AudioStream) -> str:
        metadata = readable(stream.metadata)
        language = "" if metadata.get("language") == "und" else metadata.get("language")
        layout = stream.codec_context.layout.name if stream.codec_context else "cannot be decoded"
        return ", ".join(filter(None, (metadata.get("title"), language, layout)))

    return tuple(map(title, container.streams.audio))


def stored_end_seconds(path: Path, index: int, from_seconds: float | None = None, usual_seconds: float = 0) -> float:
    """When a stream's last packet ends on the file's clock, or 0 if it has none. Nothing is decoded.

    Reading starts near `from_seconds` if it can. `usual_seconds` is the length of a packet that states none.
    """
    end = 0.0
    with open_media(path) as container:
        if from_seconds is not None:
            with suppress(av.FFmpegError):
                container.seek(round(from_seconds * av.time_base))
        for packet in packets_of(container, container.streams[index]):
            ticks = packet.dts if packet.pts is None else packet.pts
            if ticks is not None and packet.time_base:
                lasts = float((packet.duration or 0) * packet.time_base) or usual_seconds
                end = max(end, float(ticks * packet.time_base) + lasts)
    return end


def packets_of(container: InputContainer, stream: av.stream.Stream) -> Iterator[Any]:
    try:
        yield from container.demux(stream)
    except av.FFmpegError:
        return  # The file was cut short. Callers see that it ends before its stated length.
