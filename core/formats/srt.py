"""SubRip."""

import re
from collections.abc import Sequence
from pathlib import Path

from commentary_studio.core.base.timecodes import full_clock
from commentary_studio.core.domain.commentary import Video
from commentary_studio.core.formats.ass_text import guard_commands
from commentary_studio.core.formats.base import Format, Source, tidy
from commentary_studio.core.formats.cue_tracks import texts_to_write, track_of_cues, with_name_rows
from commentary_studio.core.formats.cues import (
    JOINER,
    Cue,
    guard_entities,
    guard_timing_rows,
    has_cues,
    keep_blank_rows,
    scan_cues,
    without_stray_entities,
)
from commentary_studio.core.formats.rolling import without_highlights

_STYLING = re.compile(r"</?(?:[bius]|em|strong|font(?:\s[^<>]*)?)>|\{\\[^{}]*\}", re.IGNORECASE)
_BREAK = re.compile(r"<br ?/?>\n?", re.IGNORECASE)
_TEAMS = re.compile(r"\s*\d:\d:\d\d?\.\d+ --> ")  # Its transcripts as text, with a name under each pair of times.
_MARKUP_START = re.compile(r"<(?=[^<]*>|[/a-zA-Z])|--(?=>)")


def _read(source: Source) -> list[Video]:
    cues = [_without_markup(cue) for cue in without_highlights(scan_cues(source, webvtt=False), _STYLING)]
    return track_of_cues(source, with_name_rows(cues) if _TEAMS.match(source.text) else cues)


def _without_markup(cue: Cue) -> Cue:
    return cue.with_text(without_stray_entities(_STYLING.sub("", _BREAK.sub("\n", cue.text))))


def escape(text: str) -> str:
    """The text as it must be written for players, and the studio, to show it as it is."""
    guarded = _MARKUP_START.sub(rf"\g<0>{JOINER}", guard_entities(guard_commands(tidy(text))))
    return keep_blank_rows(guard_timing_rows(guarded))


def _write(videos: Sequence[Video], path: Path) -> str:
    lines = videos[0].tracks[0].utterances
    return "".join(
        f"{number}\n{full_clock(line.start_ms, ',')} --> {full_clock(line.end_ms, ',')}\n{escape(text)}\n\n"
        for number, (line, text) in enumerate(zip(lines, texts_to_write(lines), strict=True), 1)
    )


FORMAT = Format(name="srt", title="SubRip subtitles", suffixes=(".srt",), recognises=has_cues, read=_read, write=_write)
