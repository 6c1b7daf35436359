"""A plain script, for a person to read from. It keeps its lines' starts to a tenth of a second, and not their ends."""

import re
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

from commentary_studio.core.base.timecodes import short_clock
from commentary_studio.core.domain.commentary import Track, Utterance, Video
from commentary_studio.core.formats.base import Format, Source
from commentary_studio.core.formats.cues import Cue
from commentary_studio.core.formats.timed_text import lines_of_starts

_ROW = re.compile(r"(\d[\d:]+\.\d)  ")
_OPENING = re.compile(rf"(?>(?!{_ROW.pattern})(?=.*: ).*\n\n+)+{_ROW.pattern}")  # A heading, and then a timed line.
_SNIFFED_CHARACTERS = 200_000


def _recognises(text: str) -> bool:
    """Every row must be as the studio writes it. A script that has been retyped is read as timed text."""
    rows = text.split("\n") if _OPENING.match(text[:_SNIFFED_CHARACTERS]) else []
    return bool(rows) and all(
        not row or _ROW.match(row) or (": " in row and not below) for row, below in pairwise([*rows, ""])
    )


def _read(source: Source) -> list[Video]:
    sections: list[tuple[str, list[Cue]]] = []
    for line, row in enumerate(source.text.split("\n"), 1):
        if timed := _ROW.match(row):
            start_ms = source.time(timed[1], line)
            sections[-1][1].append(Cue(line, start_ms, start_ms, [row[timed.end() :]], is_end_inferred=True))
        elif row:
            sections.append((row, []))
    tracks: dict[str, list[Track]] = {}
    for heading, cues in sections:
        video, _, name = heading.rpartition(": ")
        tracks.setdefault(video, []).append(source.track(lines_of_starts(source, cues), name))
    return [Video(video, tuple(own)) for video, own in tracks.items()]


def _row(line: Utterance) -> str:
    speaker = f"{line.speaker}: " if line.speaker else ""
    return f"{short_clock(line.start_ms)}  {speaker}{' '.join(line.text.split())}\n"


def _write(videos: Sequence[Video], path: Path) -> str:
    return "\n".join(
        f"{video.name}: {track.name}\n\n" + "".join(map(_row, track.utterances))
        for video in videos
        for track in video.tracks
    )


FORMAT = Format(
    name="script",
    title="Plain script",
    suffixes=(".txt",),
    recognises=_recognises,
    read=_read,
    write=_write,
    recognises_output=lambda text: bool(_OPENING.match(text)),
    many_tracks=True,
    many_videos=True,
    known_as="timed text",
)
