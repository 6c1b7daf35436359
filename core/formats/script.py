"""A plain script, for a person to read from. Write only."""

import re
from collections.abc import Sequence
from pathlib import Path

from commentary_studio.core.base.timecodes import short_clock
from commentary_studio.core.domain.commentary import Utterance, Video
from commentary_studio.core.formats.base import Format

_OPENING = re.compile(r"(?>.*: .*\n\n+)+\d[\d:]+\.\d  ")  # A heading, and then a timed line.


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
    write=_write,
    recognises_output=lambda text: bool(_OPENING.match(text)),
    many_tracks=True,
    many_videos=True,
)
