"""ActivityNet Captions JSON: many videos by id, each with its timestamps and sentences."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from commentary_studio.core.base.errors import ParseError
from commentary_studio.core.base.timecodes import parse_time
from commentary_studio.core.base.wording import distinct_names
from commentary_studio.core.domain.commentary import Utterance, Video, extent_ms
from commentary_studio.core.formats.base import Format, Source
from commentary_studio.core.formats.json_text import dump_json, is_json_object, load_json


def _recognises(text: str) -> bool:
    return is_json_object(text) and re.search(r'"(timestamps|sentences)"\s*:', text) is not None


def _read(source: Source) -> list[Video]:
    videos = []
    for key, entry in load_json(source.text).items():
        try:
            videos.append(_video(source, key, entry))
        except ParseError as error:
            line = source.text.count("\n", 0, max(0, source.text.find(f'"{key}"'))) + 1
            raise ParseError(f"video {key}: {error}", line) from error
    return videos


def _video(source: Source, key: str, entry: Any) -> Video:
    spans = entry.get("timestamps") if isinstance(entry, dict) else None
    sentences = entry.get("sentences") if isinstance(entry, dict) else None
    if not isinstance(spans, list) or not isinstance(sentences, list):
        raise ParseError('it needs the lists "timestamps" and "sentences"')
    if len(spans) != len(sentences):
        raise ParseError(f"it has {len(spans)} timestamps but {len(sentences)} sentences")
    lines = [_utterance(source, key, span, sentence) for span, sentence in zip(spans, sentences, strict=True)]
    duration_ms = parse_time(str(entry["duration"])) if entry.get("duration") else None
    return Video(key, (source.track(lines),), key=key, duration_ms=duration_ms)


def _utterance(source: Source, key: str, span: Any, sentence: Any) -> Utterance | None:
    if not isinstance(span, list) or len(span) != 2 or not isinstance(sentence, str):
        raise ParseError(f"{str(span)[:40]} and {str(sentence)[:40]!r} are not a start, an end and a sentence")
    start_ms, end_ms = (parse_time(str(time)) for time in span)
    if end_ms < start_ms:  # The published files have a few, and must open.
        source.warn(f"video {key}: the times {span} are in the wrong order, and were swapped")
    return source.utterance(min(start_ms, end_ms), max(start_ms, end_ms), sentence)


def entry_for(video: Video) -> dict[str, Any]:
    lines = video.tracks[0].utterances
    return {
        "duration": (video.duration_ms or extent_ms(video)) / 1000,
        "timestamps": [[line.start_ms / 1000, line.end_ms / 1000] for line in lines],
        "sentences": [line.text for line in lines],
    }


def _write(videos: Sequence[Video], path: Path) -> str:
    keys = distinct_names(video.key or video.name for video in videos)
    return dump_json(dict(zip(keys, map(entry_for, videos), strict=True)))


FORMAT = Format(
    name="activitynet",
    title="ActivityNet Captions JSON",
    suffixes=(".json",),
    recognises=_recognises,
    read=_read,
    write=_write,
    many_videos=True,
    whose_json="ActivityNet Captions'",
)
