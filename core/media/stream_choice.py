"""Which of a file's streams a player would show and play."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path

import av
from av.container import InputContainer
from av.stream import Disposition

from commentary_studio.core.media.opening import open_input

_NOT_FOOTAGE = Disposition.attached_pic | Disposition.timed_thumbnails
_SIDE_TRACK = Disposition.comment | Disposition.visual_impaired | Disposition.hearing_impaired
_SAMPLED_FRAMES = 300
_STILL_SHARE = 0.1  # A stream with under this share of another's frames is a cover or a row of thumbnails.


def picture_streams(container: InputContainer) -> list[av.VideoStream]:
    """The video streams, without those that are flagged as a cover or as thumbnails."""
    return [stream for stream in container.streams.video if not stream.disposition & _NOT_FOOTAGE]


def usual_picture(container: InputContainer, path: Path | None = None) -> av.VideoStream | None:
    """A moving picture before a still, then the default, the largest and the first.

    Few containers say which stream is a still. `path` is the container's file, if it has one, in which to look.
    """
    streams = picture_streams(container)
    stills = _stills(path, streams) if path and len(streams) > 1 else {own.index for own in streams if own.frames == 1}

    def rank(stream: av.VideoStream) -> tuple[bool, bool, bool, int]:
        decoder = stream.codec_context
        area = decoder.width * decoder.height if decoder else 0
        return stream.index not in stills, area > 0, bool(stream.disposition & Disposition.default), area

    return max(streams, key=rank, default=None)


def sound_with(picture: av.VideoStream | None, container: InputContainer) -> av.AudioStream | None:
    """Of those that can be decoded and go with the picture: the default, one that is no side track, or the first."""
    own = _same_programme(picture, container) if picture else []

    def rank(stream: av.AudioStream) -> tuple[bool, bool, bool, bool]:
        is_decodable = bool(stream.codec_context and stream.codec_context.rate)
        flags = stream.disposition
        return is_decodable, stream in own, bool(flags & Disposition.default), not flags & _SIDE_TRACK

    return max(container.streams.audio, key=rank, default=None)


def _same_programme(picture: av.VideoStream, container: InputContainer) -> list[av.AudioStream]:
    """A playlist has several qualities, and a broadcast may have several channels. Each has its own sound."""
    sounds = container.streams.audio
    if quality := picture.metadata.get("variant_bitrate"):
        return [own for own in sounds if own.metadata.get("variant_bitrate") == quality]
    if container.format.name != "mpegts":
        return []
    # PyAV does not list the programmes, but FFmpeg's best picture for a sound is one of that sound's programme.
    return [own for own in sounds if container.streams.best("video", related=own) is picture]


def _stills(path: Path, streams: Sequence[av.VideoStream]) -> set[int]:
    """The indexes of those that have hardly any of the file's first frames."""
    indexes = {stream.index for stream in streams}
    counts: Counter[int] = Counter()
    options = {"protocol_whitelist": "file"}
    with suppress(av.FFmpegError), open_input(f"file:{path.absolute()}", options=options) as container:
        packets = container.demux([stream for stream in container.streams.video if stream.index in indexes])
        counts.update(islice((packet.stream.index for packet in packets if packet.size), _SAMPLED_FRAMES))
    least = max(2, _STILL_SHARE * max(counts.values(), default=0))
    return {index for index in indexes if counts[index] < least}
