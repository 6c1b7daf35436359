"""A track's lines as the subtitle stream of a video that is being written."""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from fractions import Fraction
from itertools import pairwise
from pathlib import Path
from typing import Any

import av
from av.container import OutputContainer

from commentary_studio.core.domain.commentary import Utterance
from commentary_studio.core.formats import srt, webvtt
from commentary_studio.core.media.containers import open_media

MILLISECOND = Fraction(1, 1000)
_LONGEST_TIMED_TEXT_BYTES = 60_000  # Its length must fit in two bytes.
_TIMED_TEXT_HEADER = b"""[Script Info]
ScriptType: v4.00+

[V4+ Styles]
Format: Name, Fontname, Fontsize, PrimaryColour, Alignment
Style: Default,Arial,16,&Hffffff,2
"""
_SRT_TEMPLATE = "1\n00:00:00,000 --> 00:00:01,000\n.\n"
_WEBVTT_TEMPLATE = "WEBVTT\n"


def subtitle_packets(
    lines: Sequence[Utterance], output: OutputContainer, suffix: str, resources: ExitStack
) -> list[Any]:
    """Adds the kind of stream that the container takes, and returns its packets. Their times are in milliseconds."""
    if suffix in (".mp4", ".mov"):
        stream = _add_timed_text_stream(output)
        return [_packet(stream, line, _as_timed_text(line.text)) for line in _one_at_a_time(lines)]
    if suffix == ".webm":
        stream = _add_stream_like("template.vtt", _WEBVTT_TEMPLATE, output, resources)
        escape = webvtt.escape
    else:
        stream = _add_stream_like("template.srt", _SRT_TEMPLATE, output, resources)
        escape = srt.escape
    return [_packet(stream, line, escape(line.text).encode()) for line in lines]


def _add_timed_text_stream(output: OutputContainer) -> Any:
    stream: Any = output.add_stream("mov_text")
    stream.codec_context.subtitle_header = _TIMED_TEXT_HEADER
    stream.codec_context.time_base = MILLISECOND
    return stream


def _add_stream_like(file_name: str, content: str, output: OutputContainer, resources: ExitStack) -> Any:
    """The new stream copies its settings from that of a tiny subtitle file."""
    template = Path(resources.enter_context(tempfile.TemporaryDirectory()), file_name)
    template.write_text(content)
    container = resources.enter_context(open_media(template))
    return output.add_stream_from_template(container.streams[0], opaque=True)


def _as_timed_text(text: str) -> bytes:
    encoded = text.encode()[:_LONGEST_TIMED_TEXT_BYTES]
    return len(encoded).to_bytes(2) + encoded


def _one_at_a_time(lines: Sequence[Utterance]) -> Iterator[Utterance]:
    """MP4's timed text shows one cue at a time, so overlapping lines are cut into the stretches that they share."""
    edges = sorted({edge for line in lines for edge in (line.start_ms, line.end_ms)})
    shown: list[Utterance] = []
    upcoming = list(reversed(lines))
    for start_ms, end_ms in pairwise(edges):
        while upcoming and upcoming[-1].start_ms <= start_ms:
            shown.append(upcoming.pop())
        shown = [line for line in shown if line.end_ms > start_ms]
        if shown:
            yield Utterance(start_ms, end_ms, "\n".join(line.text for line in shown))


def _packet(stream: Any, line: Utterance, content: bytes) -> Any:
    packet: Any = av.Packet(content)
    packet.stream = stream
    packet.time_base = MILLISECOND
    packet.pts = line.start_ms
    packet.dts = line.start_ms
    packet.duration = line.end_ms - line.start_ms
    return packet
